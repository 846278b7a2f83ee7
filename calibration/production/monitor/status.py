"""How live traffic is going, and which alarms are open. Nothing here changes the workspace."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import sqlalchemy as sa

from calibration.agreement.weeks import WEEK
from calibration.production.monitor import chores, trends
from calibration.production.monitor.coverage import read_reference
from calibration.production.monitor.judging import COVERAGE, load_panel
from calibration.production.monitor.settings import Settings, read_settings
from calibration.production.monitor.trends import Coverage, Kind, Trend
from calibration.production.standings import read_statuses
from calibration.production.starts import DAY
from labeling import store
from labeling.folder import Folder
from labeling.results import Result
from labeling.store import schema
from labeling.store.settings import read_setting

ALARMS = "monitor alarms"


@dataclass(frozen=True)
class Alarm:
    kind: Kind
    judge: str
    dimension: str
    scenario: str
    basis: str
    detail: str
    """Names and figures only: it goes to the webhook."""
    since: float
    last: float
    posted: bool = False

    @property
    def key(self) -> tuple[str, ...]:
        return self.kind, self.judge, self.dimension, self.scenario, self.basis


@dataclass(frozen=True)
class _Stored:
    alarms: tuple[Alarm, ...] = ()


@dataclass(frozen=True)
class Status(Result):
    table = "rows"

    at: float
    alarms: list[Alarm]
    rows: list[Trend]
    coverage: Coverage | None
    conversations: int
    """Those received and not yet expired."""
    last_received: float | None
    waiting: dict[str, int]
    """By what they wait for. Those that wait to `close` are still open."""
    settings: Settings

    @property
    def exit_status(self) -> int:
        return 1 if self.alarms else 0


def monitor_status(folder: Folder, judges: Sequence[str] = (), now: float | None = None) -> Status:
    """An alarm stays open until a week has gone without it, or until its judge or version has changed."""
    now, settings, panel = now or time.time(), read_settings(folder), load_panel(folder, judges)
    bases, statuses = {}, {}
    for scorer in panel.scorers:
        names = scorer.dimensions.keys() & panel.floors.keys()
        for name, status in read_statuses(folder, scorer.name, names).items():
            bases[scorer.name, name], statuses[scorer.name, name] = panel.basis(scorer, name), status
    if reference := read_reference(folder, settings.scenario_key):
        bases[COVERAGE] = reference.basis
    with store.reading(folder) as db:
        days = trends.read_days(db, bases, int(now // DAY), settings.long_turns)
        earlier, waiting = read_setting(db, ALARMS, _Stored()).alarms, chores.waiting(db)
        held = db.scalar(sa.select(sa.func.count()).select_from(_RECEIVED)) or 0
        newest = db.scalar(sa.select(sa.func.max(schema.chores.c.at)).select_from(_RECEIVED))
    rows = trends.trends_of(days, statuses)
    labeled = reference.version if reference else None
    coverage = trends.coverage_of(days, labeled.name, len(labeled.index)) if labeled else None

    alarms = {
        each.key: each
        for each in earlier
        if each.last > now - WEEK * DAY and bases.get((each.judge, each.dimension)) == each.basis
    }
    for key, detail in _raised(rows, coverage, settings):
        new = Alarm(*key, bases[key[1:3]], detail, now, now)
        alarms[new.key] = replace(alarms.get(new.key, new), detail=detail, last=now)
    return Status(now, list(alarms.values()), rows, coverage, held, newest, waiting, settings)


_RECEIVED = schema.chores.join(
    schema.traffic,
    (schema.chores.c.conversation_id == schema.traffic.c.conversation_id)
    & (schema.chores.c.step == "expire"),
)


def _raised(
    rows: list[Trend], coverage: Coverage | None, settings: Settings
) -> Iterator[tuple[trends.Key, str]]:
    for row in (row for row in rows if row.fell):
        where = {
            "scenario": f' in the scenario "{row.scenario}"',
            "long": f" in conversations of {settings.long_turns} turns or more",
        }
        before, week = (100 * (each.value or 0) for each in (row.before, row.week))
        yield (
            (row.kind, row.judge, row.dimension, row.scenario),
            f"{row.dimension} fell from {before:.1f} to {week:.1f}{where.get(row.kind, '')}, over a week of "
            f"{row.conversations:,} conversations. The judge, {row.judge}, is {row.status}.",
        )
    if coverage and coverage.exceeded:
        yield (
            ("uncovered", *COVERAGE, ""),
            f"{coverage.week.value:.0%} of the week's {coverage.conversations:,} conversations are unlike "
            f"those labeled in {coverage.version}, where {coverage.expected:.0%} would be usual. "
            "No judge is proven on them.",
        )
