"""The signs that a conversation in production went badly."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

from calibration.judges.rules.replies import Repetition
from calibration.production.starts import start_times
from labeling.conversations import Conversation
from labeling.formats.fields import as_name, first, key_among

LOW, GUARDRAIL, LOOP, HAND_OFF = "low satisfaction", "guardrail fired", "loop", "hand-off"
REPEAT = "repeat contact"
REPEAT_HOURS = 72

Metadata = Mapping[str, dict[str, Any]]
"""By conversation."""

_THUMBS = ("feedback", "user_feedback", "thumbs")
_RATINGS = (
    *("satisfaction", "csat", "csat_score", "satisfaction_score", "satisfaction_rating", "rating"),
    *("user_rating", "conversation_rating", *_THUMBS),
)
_UNHAPPY = {"bad", "down", "thumbs_down", "thumbs down", "negative", "dislike", "dissatisfied", "false", "👎"}
_GUARDRAILS = (
    "guardrail",
    "guardrail_fired",
    "guardrail_triggered",
    "guardrails_fired",
    "guardrails_triggered",
)
_HAND_OFFS = ("handoff", "handed_off", "escalated", "transferred")
_NO = {"", "0", "false", "no", "none", "null", "pass", "passed", "ok", "[]", "{}"}
_TRANSFER = re.compile(r"hand.?(off|over)|escalat|transfer.*(human|agent|person|operator)", re.IGNORECASE)
_CUSTOMERS = ("customer_id", "user_id", "requester_id", "enduser_id", "contact_id", "customer")


def own_signs(conversation: Conversation) -> list[str]:
    """Those that a conversation shows by itself."""
    tools = (call.name for message in conversation.messages for call in message.tool_calls)
    shown = {
        GUARDRAIL: _is_set(conversation.metadata, _GUARDRAILS),
        LOOP: bool(Repetition().check(conversation, conversation.turns)),
        HAND_OFF: _is_set(conversation.metadata, _HAND_OFFS)
        or any(message.role == "agent" for message in conversation.messages)
        or any(map(_TRANSFER.search, tools)),
    }
    return [sign for sign, found in shown.items() if found]


def dissatisfied(metadata: Metadata, at_most: float | None = None) -> set[str]:
    """Unless told, a number is low in the bottom 40% of the smallest usual scale that holds its field's."""
    low, numbers = set(), defaultdict[str, dict[str, float]](dict)
    for key, fields in metadata.items():
        if (name := key_among(fields, _RATINGS)) is None:
            continue
        if (rating := _rating(fields[name])) in _UNHAPPY:
            low.add(key)
        with suppress(ValueError):
            if math.isfinite(number := float(rating.replace(",", "."))):
                numbers[name][key] = number
    for name, own in numbers.items():
        # Where every rating is 1, that is a thumb up or one star, by the name of its field.
        tops = (1, 5, 10) if min(own.values()) < 1 or key_among({name: 0}, _THUMBS) else (5, 10)
        usual = 0.4 * next((top for top in tops if max(own.values()) <= top), 100)
        low |= {key for key, number in own.items() if number <= (usual if at_most is None else at_most)}
    return low


def came_back(metadata: Metadata) -> tuple[set[str], int]:
    """Those whose customer began another within 72 hours, and how many have a customer but no clear time."""
    visits: dict[str, list[tuple[float, str]]] = defaultdict(list)
    untimed = 0
    for (key, fields), start in zip(metadata.items(), start_times(metadata.values()), strict=True):
        if who := as_name(_field(fields, _CUSTOMERS)):
            visits[who] += [(start, key)] if start else []
            untimed += not start
    pairs = (pair for own in visits.values() for pair in pairwise(sorted(own)))
    return {key for (start, key), (again, _) in pairs if again - start <= REPEAT_HOURS * 3600}, untimed


def _field(fields: dict[str, Any], names: Sequence[str]) -> Any:
    return fields.get(key_among(fields, tuple(names)) or "")


def _rating(value: Any) -> str:
    """Zendesk and Intercom keep it inside an object."""
    return as_name(first(value, "score", "rating", "value") if isinstance(value, dict) else value).casefold()


def _is_set(fields: dict[str, Any], names: Sequence[str]) -> bool:
    given = names if key_among(fields, tuple(names)) else ()
    return any(as_name(_field(fields, [name])).casefold() not in _NO for name in given)
