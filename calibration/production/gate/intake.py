"""What a gate's input held, and what it lacked, noted as it streams by."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping

from calibration.production import marks
from calibration.production.regression.sets import Entry, with_end_state
from labeling.conversations import Conversation


class Intake:
    def __init__(self, members: Mapping[str, Entry], give_end_state: bool) -> None:
        self._members, self._give_end_state = members, give_end_state
        self.seen: set[str] = set()
        self.unreplayed = set(members)
        self.partial: set[str] = set()
        self.hash = hashlib.sha256()

    def distinct(self, conversations: Iterable[Conversation]) -> Iterator[Conversation]:
        """Two texts under one id are both judged, so that neither can hide the other."""
        for each in conversations:
            if (key := f"{each.text_hash}{each.id}") in self.seen:
                continue
            self.seen.add(key)
            self.hash.update(key.encode())
            if lack := each.metadata.get(marks.PARTIAL):
                self.partial.add(str(lack))
            if member := next(filter(None, map(self._members.get, marks.names_of(each))), None):
                self.unreplayed.discard(member.conversation.id)
                each = with_end_state(member, each) if self._give_end_state else each
            yield each
