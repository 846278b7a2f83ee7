"""The change in kappa between two sides, split into its causes."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from calibration.agreement import Causes, Figure, Pairs, explain_change
from calibration.comparing import Comparison, scale_of
from calibration.diff.flips import Flip, flips
from calibration.diff.sides import match_sides, parse_side
from calibration.diff.version_changes import Changes, version_changes
from calibration.runs.recipes import recipe_changes, served_changes
from labeling.answers import positions
from labeling.folder import Folder
from labeling.results import Progress, Result, silent
from labeling.versions import read_version


@dataclass(frozen=True)
class DiffRow:
    judge: str
    """The judge after the change."""
    judge_before: str
    dimension: str
    before: Figure
    after: Figure
    change: Figure
    causes: Causes | None
    judge_changes: list[str]
    """What the runs' records say differs, where the verdicts do."""
    flipped: int
    flips: list[Flip]
    """The first 500, starting with those that lost most agreement."""


@dataclass(frozen=True)
class Diff(Result):
    before: str
    after: str
    changes: Changes
    rows: list[DiffRow]
    problems: list[str]
    table = "rows"

    @property
    def exit_status(self) -> int:
        return 3 if self.problems else 0


def diff(folder: Folder, before: str, after: str, progress: Progress = silent) -> Diff:
    """Each side is `v1`, `v1:JUDGE` or `v1:JUDGE@RUN`. No model is called."""
    matched, problems = match_sides(folder, before, after, progress)
    changes = version_changes(
        *(read_version(folder, parse_side(side)["version"]) for side in (before, after))
    )
    return Diff(before, after, changes, [diff_row(*pair) for pair in matched], problems)


def diff_row(before: Comparison, after: Comparison) -> DiffRow:
    old, new = _numbered_alike(before, after)
    change = explain_change(old, new, scale_of(after.dimension))
    causes, same_judge = change.causes, (before.judge, before.runs) == (after.judge, after.runs)
    if not same_judge and not np.isin(old.item, new.item).any():
        # Without a shared item, other verdicts cannot be told from other conversations.
        causes = None
    flipped, listed = flips(before, after)
    differs = any(flip.before.verdict != flip.after.verdict for flip in listed) or bool(
        causes and causes.judge
    )
    return DiffRow(
        after.judge,
        before.judge,
        after.dimension.name,
        change.before,
        change.after,
        change.change,
        causes,
        _judge_changes(before, after) if differs else [],
        flipped,
        listed,
    )


def _judge_changes(before: Comparison, after: Comparison) -> list[str]:
    if before.imported or after.imported:
        return ["other scores were imported" if before.judge == after.judge else "it is another judge"]
    changes = recipe_changes(before.recipe, after.recipe) + served_changes(before.runs[-1:], after.runs[-1:])
    changes += ["the remap changed"] if before.remap != after.remap else []
    return changes or ["nothing changed on our side"]


def _numbered_alike(*sides: Comparison) -> list[Pairs]:
    """Where a judge said `n/a` stays in, without a verdict: that is the judge's doing, not the data's."""
    keys = pc.unique(pa.chunked_array([side.gold.keys for side in sides]))
    ids = pc.unique(pa.concat_tables([side.gold.items for side in sides])["conversation_id"])
    numbered = []
    for side in sides:
        item, value, share = side.gold.rows
        pairs = Pairs(
            conversation=positions(side.gold.items["conversation_id"], ids)[item],
            item=positions(side.gold.keys, keys)[item],
            gold=value,
            judge=side.value[item],
            weight=share * side.gold.weight[item],
        )
        numbered.append(pairs.where(side.unseen[item]))
    return numbered
