"""Times as files spell them. Only their order matters, so a date is refused only if that is in doubt."""

import math
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

TIMES = (
    "time",
    "timestamp",
    "updated_at",
    "created_at",
    "sent_at",
    "submitted_at",
    "labeled_at",
    "datetime",
    "date",
)


def seconds(value: Any, day_first: bool = False) -> float | None:
    """Since 1970. A time without a zone is taken as UTC, and a large number as a finer unit."""
    with suppress(TypeError, ValueError):
        number = float(value)
        while math.isfinite(number) and number > 1e11:
            number /= 1000
        return number if math.isfinite(number) else None
    if not isinstance(value, str) or not 0 < len(value) < 80:
        return None
    try:
        moment = datetime.fromisoformat(value)
    except ValueError:
        from dateutil import parser

        try:
            moment = parser.parse(value, dayfirst=day_first and not value[:4].isdecimal(), ignoretz=True)
        except (ValueError, OverflowError):
            return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def exact_seconds(text: str) -> float | None:
    """Only of a time that names its zone, and so can be compared with this computer's clock."""
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
        # Some programs write the year 1, or 1970, for a time that they do not know.
        return moment.timestamp() if moment.tzinfo and moment.year > 1970 else None
    return None


def readings(values: Sequence[Any]) -> list[list[float]]:
    """The times with the month first and with the day first, or none if one of them is no time."""
    both = [[seconds(value, day_first) for value in values] for day_first in (False, True)]
    if None in both[0] + both[1]:
        return []
    return [[time or 0.0 for time in times] for times in both]
