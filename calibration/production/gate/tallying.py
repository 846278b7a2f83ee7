"""Grade conversations as they stream by, keeping only the failures and each cell's scores."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

from calibration.production import asking, marks
from calibration.production.cells import cell_of
from calibration.production.floors import Floor, Grade
from calibration.production.gate.confirming import Spent, Suspect, confirm
from calibration.production.gate.records import Cell, Shortfall
from calibration.production.judged import Judged
from calibration.production.scorers import Scorer
from labeling.conversations import Conversation
from labeling.results import Progress

_MOST_EVIDENCE = 200
_CRASHED = Grade(None, reason="The assistant crashed.", cause=marks.CRASHED)


@dataclass
class Tally:
    floors: Mapping[str, Floor]
    waivers: Mapping[tuple[str, str], str]
    """The reason, by conversation and dimension."""
    failures: list[Shortfall] = field(default_factory=list)
    waived: list[Shortfall] = field(default_factory=list)
    evidence: list[tuple[Shortfall, Conversation]] = field(default_factory=list)
    overturned: Counter[str] = field(default_factory=Counter)
    spent: Spent = field(default_factory=Spent)
    _scores: dict[tuple[str, str, str], list[float]] = field(default_factory=lambda: defaultdict(list))

    def add(self, scorer: Scorer, conversations: Sequence[Conversation], progress: Progress) -> None:
        known = [
            Judged(each.id, text, name, scorer.from_runs(each.id, text, name, turns))
            for each in conversations
            for text, turns in [(each.text_hash, len(each.turns))]
            for name in self.floors
        ]
        # A judge that has stopped is asked no more, and the rest count as unscored.
        batch = (
            asking.Batch(known)
            if self.spent.stopped
            else asking.complete(scorer, conversations, known, progress)
        )
        self.spent.add(batch.usage, batch.stopped)
        suspects = []
        for at, judged in enumerate(scorer.counting(batch.judged)):
            conversation, floor = conversations[at // len(self.floors)], self.floors[judged.dimension]
            grade = _CRASHED if marks.crashed(conversation) else floor.grade(judged.verdicts)
            if grade.below and not self._waiver(conversation, judged.dimension):
                suspects.append(Suspect(conversation, floor, list(judged.verdicts)))
            else:
                self._count(conversation, floor, grade, 1)
        confirm(scorer, suspects, self.spent, progress)
        for each in suspects:
            grade = each.floor.grade(each.verdicts)
            self.overturned[each.floor.dimension.name] += not grade.below
            self._count(each.conversation, each.floor, grade, each.scorings)

    def cells(self) -> list[Cell]:
        return [
            Cell(*key, len(own), fmean(own), sum(score < self.floors[key[2]].least for score in own))
            for key, own in sorted(self._scores.items())
        ]

    def mean(self, dimension: str) -> float | None:
        means = [each.mean for each in self.cells() if each.dimension == dimension]
        return round(fmean(means), 9) if means else None

    def _waiver(self, conversation: Conversation, dimension: str) -> str | None:
        """A replay has a new id in each run, so a waiver on its original covers it."""
        reasons = (self.waivers.get((name, dimension)) for name in marks.names_of(conversation))
        return next(filter(None, reasons), None)

    def _count(self, conversation: Conversation, floor: Floor, grade: Grade, scorings: int) -> None:
        name = floor.dimension.name
        if grade.below or grade.cause:
            cause = grade.cause or "below_floor"
            found = Shortfall(
                conversation.id, name, grade.score, floor.least, cause, grade.turn, grade.reason, scorings
            )
            # Nobody can vouch for a conversation on the strength of a verdict that was never given.
            if found.of_the_assistant and (waiver := self._waiver(conversation, name)):
                return self.waived.append(replace(found, waiver=waiver))
            self.failures.append(found)
            if len(self.evidence) < _MOST_EVIDENCE:
                self.evidence.append((found, conversation))
        if grade.score is not None:
            self._scores[*cell_of(conversation.metadata), name].append(grade.score)
