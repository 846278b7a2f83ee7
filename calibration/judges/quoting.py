"""What scoring would cost, found before any of it is spent."""

from collections.abc import Sequence
from dataclasses import dataclass

from calibration.judges.cascade import Cascade
from calibration.judges.model import ModelJudge
from calibration.judges.reading import load_judges
from calibration.judges.verdicts import Item, Judge
from calibration.models import Quote
from calibration.runs import Basis, list_runs
from calibration.runs.recorded import imported_judges, recorded
from calibration.runs.scoring import missing_items
from labeling.errors import InputError, unknown
from labeling.folder import Folder
from labeling.gold import version_gold
from labeling.results import Result
from labeling.rubric import load_rubric
from labeling.rubric.changes import read_decisions
from labeling.versions import read_version, required_versions


@dataclass(frozen=True)
class JudgeQuote(Quote):
    judge: str = ""
    items: int = 0


@dataclass(frozen=True)
class DryRun(Result):
    calls: int
    cost: float | None
    """An estimate in US dollars. None if a model's price is unknown."""
    judges: list[JudgeQuote]
    table = "judges"


def quote_items(work: Sequence[tuple[Judge, Sequence[Item]]], fresh: bool = False) -> DryRun:
    rows = []
    for judge, items in work:
        found = judge.quote(items, fresh) if items and isinstance(judge, ModelJudge | Cascade) else Quote()
        rows.append(JudgeQuote(**vars(found), judge=judge.name, items=len(items)))
    total = Quote.total(rows)
    return DryRun(total.calls, total.cost, rows)


def quote_calibration(folder: Folder, versions: Sequence[str] = (), judge: str | None = None) -> DryRun:
    """The calls that `calibrate` would make. Nothing is called or written."""
    rubric, decisions, runs = load_rubric(folder.rubric), read_decisions(folder), list_runs(folder)
    judges = load_judges(folder, rubric)
    if judge is not None and judge not in judges and judge not in imported_judges(runs):
        raise InputError(unknown("judge", judge, judges))
    every = required_versions(folder)
    golds = [
        (version, gold)
        for version in (read_version(folder, name) for name in versions or every)
        for dimension in rubric.dimensions.values()
        if (gold := version_gold(version, dimension, decisions))
    ]
    work = []
    for scorer in (scorer for name, scorer in judges.items() if judge in (None, name)):
        own = [run for run in runs if run.judge == scorer.name]
        known = {
            name: recorded(folder, own, rubric[name], Basis.of(rubric[name], scorer).hash)
            for name in scorer.dimensions
        }
        work.append(
            (scorer, missing_items([each for each in golds if each[1].dimension.name in known], known))
        )
    return quote_items(work)
