"""What a simulation or a replay says of a conversation in its metadata."""

from collections.abc import Collection

from labeling import forgotten
from labeling.conversations import Conversation, canonical_json
from labeling.formats.fields import as_name

CRASHED = "assistant_crashed"
REPLAY_OF = "replay_of"
PARTIAL = "partial_simulation"
"""On each conversation of a file that lacks some of its simulation's runs. It says how many."""


def crashed(conversation: Conversation) -> bool:
    return str(conversation.metadata.get(CRASHED)).lower() == "true"


def names_of(conversation: Conversation) -> list[str]:
    """Its id, and for a replay that of the original."""
    return list(filter(None, [conversation.id, as_name(conversation.metadata.get(REPLAY_OF))]))


def is_forgotten(conversation: Conversation, gone: Collection[str]) -> bool:
    return bool(gone) and forgotten.is_forgotten(conversation.id, canonical_json(conversation.metadata), gone)


def marked_partial(conversation: Conversation, lack: str | None) -> Conversation:
    """With None, without the mark: it is true of one file, not of the conversation."""
    metadata = {key: value for key, value in conversation.metadata.items() if key != PARTIAL}
    return Conversation(conversation.id, conversation.messages, metadata | ({PARTIAL: lack} if lack else {}))
