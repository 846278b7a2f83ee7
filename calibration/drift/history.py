"""A judge's agreement over time: after each of its runs, against today's gold."""

from dataclasses import dataclass, replace

import numpy as np

from calibration.agreement import Figure, kappa
from calibration.comparing import Comparison, scale_of
from calibration.drift.baselines import runs_of, scoring
from calibration.runs import Kind, list_runs
from labeling.folder import Folder

MOST_RUNS = 120


@dataclass(frozen=True)
class Moment:
    run: str
    kind: Kind
    at: float
    kappa: Figure


def history(folder: Folder, row: Comparison) -> list[Moment]:
    """A run that scored only some items keeps the others' verdicts from earlier runs with its prompt."""
    moments = []
    standing: dict[str, np.ndarray] = {}
    for run in runs_of(row, list_runs(folder))[-MOST_RUNS:]:
        basis = run.dimensions[row.dimension.name]
        then = replace(scoring(folder, row, [run]), studied=row.studied.union(basis.studied))
        value = np.where(np.isnan(then.value), standing.get(basis.hash, np.nan), then.value)
        standing[basis.hash] = value
        figure = kappa(replace(then.pairs, judge=value[then.pairs.item]), scale_of(row.dimension))
        moments.append(Moment(run.id, run.kind, run.at, figure))
    return moments
