"""How large input may be. Each limit is far above real use, and is checked before the work that it bounds."""

from typing import Any

from labeling.errors import InputError

MB = 1_000_000

MESSAGE = 20 * MB
MESSAGES = 20_000
CONVERSATION = 50 * MB
LINE = 200 * MB
"""One line of JSON Lines or CSV, which may hold a whole batch of spans."""
DOCUMENT = 1000 * MB
"""A file that must be read whole: one JSON value, protobuf, a table, or what a workbook unpacks to."""
UNPACKED = 5000 * MB
UNPACKING_RATIO = 500
"""Conversations shrink about 5 times, and traces that repeat their history about 50 times."""
NESTING = 100
CELLS = 50_000_000
NAME = 500
"""Characters in an id or a labeler's name."""


def too_large(where: str, what: str, limit: int, advice: str = "") -> InputError:
    return InputError(f"{where}: {what} is larger than the limit of {limit // MB:,} MB. {advice}".strip())


def too_deep(where: str) -> InputError:
    return InputError(f"{where}: lists and objects are nested deeper than the limit of {NESTING} levels.")


def is_too_deep(value: dict[str, Any] | list[Any]) -> bool:
    level: list[Any] = [value]
    for _ in range(NESTING):
        inside = (each.values() if isinstance(each, dict) else each for each in level)
        if not (level := [held for each in inside for held in each if type(held) in (dict, list)]):
            return False
    return True
