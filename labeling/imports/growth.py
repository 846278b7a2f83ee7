"""Whether a conversation that arrives again goes on from the one that is stored."""

from labeling.conversations import GIVEN, Conversation
from labeling.formats.traces.history import key, new_messages
from labeling.formats.traces.rollup import TRACE_TURNS, trace_turns


def grown(old: Conversation, new: Conversation) -> Conversation | None:
    """The two as one, or None if they are different conversations."""
    shorter, longer = sorted((old, new), key=lambda each: len(each.messages))
    metadata = shorter.metadata | longer.metadata
    if whole := _with_traces(old, new):
        return whole
    if old.messages == new.messages:
        is_same = all(old.metadata[name] == metadata[name] for name in GIVEN if name in old.metadata)
        return Conversation(old.id, old.messages, metadata) if is_same else None
    if longer.messages[: len(shorter.messages)] == shorter.messages:
        return Conversation(old.id, longer.messages, metadata)
    return None


def _with_traces(old: Conversation, new: Conversation) -> Conversation | None:
    """Today's export of a session need not repeat yesterday's traces."""
    known, arrived = trace_turns(old.metadata), trace_turns(new.metadata)
    if not (known and arrived):
        return None
    if arrived.keys() < known.keys():
        return old
    began, begins = (str(each.metadata.get("started_at")) for each in (old, new))
    if known.keys() & arrived.keys() or begins <= began:
        return None
    # Only what the first new trace sent to the model can repeat what is known.
    cut = next((turn.reply for turn in new.turns if turn.number == min(arrived.values())), 0)
    before, sent = (
        [each for each in side if each.role != "system"] for side in (old.messages, new.messages[:cut])
    )
    added = [*new_messages(list(map(key, before)), sent), *new.messages[cut:]]
    whole = Conversation(old.id, (*old.messages, *added))
    shift = len(whole.turns) - len(new.turns)
    turns = known | {trace: turn + shift for trace, turn in arrived.items()}
    return Conversation(old.id, whole.messages, new.metadata | old.metadata | {TRACE_TURNS: turns})
