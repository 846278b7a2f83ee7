"""The figures of one judge, or of the experts, on one dimension of one version."""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from calibration import agreement
from calibration.agreement import Figure, Status
from calibration.comparing import Comparison, ratings_of, scale_of
from labeling.gold import Gold
from labeling.versions import Version


@dataclass(frozen=True)
class JudgeRow:
    version: str
    judge: str
    dimension: str
    n: int
    """Items compared."""
    conversations: int
    failed: int
    missing: int
    kappa: Figure
    percent: Figure
    target: float
    status: Status


@dataclass(frozen=True)
class Expert:
    """One expert against the consensus of the others."""

    labeler: str
    n: int
    kappa: Figure
    out_of_line: bool


@dataclass(frozen=True)
class ExpertRow:
    version: str
    dimension: str
    n: int
    """Items with values from two or more experts."""
    alpha: Figure
    ties: int
    not_applicable: int
    experts: list[Expert]


def judge_row(comparison: Comparison) -> JudgeRow:
    dimension, pairs = comparison.dimension, comparison.pairs
    n, owed = int(comparison.compared.sum()), int(comparison.counted.sum())
    conversations = len(np.unique(comparison.gold.conversation[comparison.compared]))
    kappa = agreement.kappa(pairs, scale_of(dimension))
    return JudgeRow(
        version=comparison.version.name,
        judge=comparison.judge,
        dimension=dimension.name,
        n=n,
        conversations=conversations,
        failed=int(comparison.failed.sum()),
        missing=int(comparison.missing.sum()),
        kappa=kappa,
        percent=agreement.percent(pairs),
        target=dimension.target,
        status=agreement.status(kappa, dimension.target, conversations, (owed - n) / owed if owed else 1),
    )


def expert_row(version: Version, gold: Gold) -> ExpertRow:
    ratings = ratings_of(gold)
    return ExpertRow(
        version=version.name,
        dimension=gold.dimension.name,
        n=int((np.bincount(ratings.item) > 1).sum()),
        alpha=agreement.alpha(ratings, scale_of(gold.dimension)),
        ties=int(gold.tied.sum()),
        not_applicable=int(gold.not_applicable.sum()),
        experts=experts_of(gold),
    )


def experts_of(gold: Gold) -> list[Expert]:
    names = pc.unique(gold.labels["labeler"]).to_pylist()
    standings = agreement.expert_standings(ratings_of(gold), scale_of(gold.dimension))
    return [Expert(names[each.rater], each.items, each.kappa, each.out_of_line) for each in standings]
