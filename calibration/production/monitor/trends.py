"""The readings, summed by day: the last seven whole days, in UTC, against the four weeks before them."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
import sqlalchemy as sa

from calibration.agreement import Figure, weeks
from calibration.agreement.records import Floats
from calibration.production.monitor.coverage import rank_of
from calibration.production.monitor.judging import COVERAGE
from labeling.store.schema import readings

Kind = Literal["dimension", "scenario", "long", "uncovered"]
KINDS = 4
SPAN = weeks.BASELINE + weeks.WEEK + 1
_BEFORE, _WEEK, _TODAY = slice(weeks.BASELINE), slice(weeks.BASELINE, -1), slice(-1, None)

Key = tuple[Kind, str, str, str]
"""With the judge, the dimension and the scenario."""


@dataclass(frozen=True)
class Trend:
    """Mean scores from 0 to 1, with 1 best."""

    kind: Kind
    judge: str
    dimension: str
    scenario: str
    status: str
    conversations: int
    """Those scored in the week."""
    failed: int
    """Those without a usable verdict, in the week and today."""
    week: Figure
    before: Figure
    change: Figure
    today: Figure
    conversations_today: int
    fell: bool
    daily: list[float | None]
    """The oldest first, up to today."""


@dataclass(frozen=True)
class Coverage:
    """Shares of conversations unlike the labeled ones."""

    version: str
    conversations: int
    week: Figure
    today: Figure
    expected: float
    exceeded: bool


def read_days(
    db: sa.Connection, bases: Mapping[tuple[str, str], str], today: int, long_turns: int
) -> dict[Key, Floats]:
    """For each day: the count, sum and sum of squares of the scores, and the count of failed verdicts."""
    score, is_long = readings.c.score, (readings.c.turns >= long_turns).label("is_long")
    groups = [*readings.c["judge", "dimension", "basis", "scenario", "day"], is_long]
    sums = [sa.func.count(score), sa.func.sum(score), sa.func.sum(score * score), sa.func.count()]
    query = sa.select(*groups, *sums).where(readings.c.day.between(today - SPAN + 1, today)).group_by(*groups)
    days: dict[Key, Floats] = defaultdict(lambda: np.zeros((SPAN, 4)))
    for judge, name, basis, scenario, day, long, count, total, squares, rows in db.execute(query).all():
        if bases.get((judge, name)) == basis:
            keys: list[Key] = [("dimension" if judge else "uncovered", judge, name, "")]
            keys += [("scenario", judge, name, scenario)] if judge and scenario else []
            keys += [("long", judge, name, "")] if judge and long else []
            for key in keys:
                days[key][day - today - 1] += count, total or 0, squares or 0, rows - count
    return dict(days)


def trends_of(days: Mapping[Key, Floats], statuses: Mapping[tuple[str, str], str]) -> list[Trend]:
    """Each kind of alarm gets an equal part of the false alarms allowed, and shares it among its tests."""
    shifts = {
        key: weeks.week_shift(own[_BEFORE, :3], own[_WEEK, :3])
        for key, own in sorted(days.items())
        if key[0] == "dimension" or (key[0] != "uncovered" and own[:, 0].sum() >= weeks.FEWEST)
    }
    tested = [key[0] for key, shift in shifts.items() if shift.change.value is not None]
    return [
        Trend(
            *key,
            status=statuses[key[1:3]],
            conversations=int((own := days[key])[_WEEK, 0].sum()),
            failed=int(own[weeks.BASELINE :, 3].sum()),
            week=weeks.mean_score(own[_WEEK, :3]),
            before=weeks.mean_score(own[_BEFORE, :3]),
            change=shift.change,
            today=weeks.mean_score(own[_TODAY, :3]),
            conversations_today=int(own[-1, 0]),
            fell=shift.alarms(weeks.daily_level(KINDS, tested.count(key[0]))),
            daily=[total / count if count else None for count, total in own[:, :2].tolist()],
        )
        for key, shift in shifts.items()
    ]


def coverage_of(days: Mapping[Key, Floats], version: str, size: int) -> Coverage:
    """`size` counts the conversations of the version."""
    count, covered = days.get(("uncovered", *COVERAGE, ""), np.zeros((SPAN, 4))).T[:2]
    own = np.column_stack([count, count - covered, count - covered])
    seen, uncovered, _ = map(int, own[_WEEK].sum(axis=0))
    expected = rank_of(size) / (size + 1)
    exceeded = (
        seen >= weeks.FEWEST
        and uncovered / seen >= expected + weeks.DROP
        and weeks.p_uncovered(uncovered, seen, rank_of(size), size) <= weeks.daily_level(KINDS, 1)
    )
    shares = weeks.mean_score(own[_WEEK]), weeks.mean_score(own[_TODAY])
    return Coverage(version, seen, *shares, expected, exceeded)
