"""Results as tables of text: the same in the terminal, the pages and the reports."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from workbench.words import CAUSES, amount, figure, number, share

if TYPE_CHECKING:
    from calibration.diff import DiffRow
    from calibration.diff.flips import Flip
    from calibration.drift import CheckRow
    from calibration.figures.details import DetailedRow
    from calibration.figures.rows import ExpertRow
    from calibration.figures.slices import SliceRow
    from labeling.versions.format import Manifest


class Table(NamedTuple):
    columns: list[str]
    rows: list[list[str]]

    def without(self, *names: str) -> "Table":
        kept = [at for at, name in enumerate(self.columns) if name not in names]
        return Table([self.columns[at] for at in kept], [[row[at] for at in kept] for row in self.rows])


def judges(rows: Iterable["DetailedRow"]) -> Table:
    return Table(
        ["Judge", "Dimension", "Status", "Kappa (95%)", "Match", "Caught", "Ceiling", "Items", "Unscored"],
        [
            [
                row.judge,
                row.dimension,
                row.status,
                figure(row.kappa),
                share(row.percent),
                share(row.failures.recall) if row.failures else "–",
                number(row.ceiling.experts.value),
                f"{row.n:,}",
                f"{row.failed + row.missing:,}",
            ]
            for row in rows
        ],
    )


def experts(rows: Iterable["ExpertRow"]) -> Table:
    return Table(
        ["Dimension", "Alpha (95%)", "Shared items", "Ties", "n/a"],
        [
            [row.dimension, figure(row.alpha), f"{row.n:,}", f"{row.ties:,}", f"{row.not_applicable:,}"]
            for row in rows
        ],
    )


def values(row: "DetailedRow") -> Table:
    """The confusion matrix, with each value's recall and precision."""
    return Table(
        ["Experts said", *(f"Judge: {each.value}" for each in row.values), "Recall", "Precision"],
        [
            [each.value, *map(amount, cells), share(each.recall), share(each.precision)]
            for each, cells in zip(row.values, row.confusion or [], strict=True)
        ],
    )


def slices(rows: Iterable["SliceRow"]) -> Table:
    return Table(
        ["Judge", "Dimension", "Slice", "Kappa (95%)", "Match", "Conversations", "Weak"],
        [
            [
                row.judge,
                row.dimension,
                f"{row.key}: {row.value}",
                figure(row.kappa),
                share(row.percent),
                f"{row.conversations:,}",
                "weak" if row.weak else "",
            ]
            for row in rows
        ],
    )


def changes(rows: Iterable["DiffRow"]) -> Table:
    return Table(
        [
            "Judge",
            "Dimension",
            "Before",
            "After",
            "Change (95%)",
            "By conversations",
            "By labels",
            "By the judge",
            "Flipped",
        ],
        [
            [
                row.judge,
                row.dimension,
                number(row.before.value),
                number(row.after.value),
                figure(row.change, signed=True),
                *(number(getattr(row.causes, cause, None), signed=True) for cause in CAUSES),
                f"{row.flipped:,}",
            ]
            for row in rows
        ],
    )


def flips(rows: Iterable["Flip"]) -> Table:
    return Table(
        ["Conversation", "Turn", "Agreement", "Gold before", "Verdict before", "Gold after", "Verdict after"],
        [
            [
                row.conversation_id,
                str(row.turn or ""),
                row.agreement,
                *(
                    cell
                    for side in (row.before, row.after)
                    for cell in (" or ".join(side.gold), side.verdict or "none")
                ),
            ]
            for row in rows
        ],
    )


def checks(rows: Iterable["CheckRow"]) -> Table:
    return Table(
        ["Judge", "Dimension", "State", "Kappa now (95%)", "Change (95%)", "Smallest visible drop"],
        [
            [
                row.judge,
                row.dimension,
                row.state.replace("_", " "),
                figure(row.kappa),
                "–" if row.change.value is None else figure(row.change, signed=True),
                number(row.smallest_visible_drop),
            ]
            for row in rows
        ],
    )


def versions(rows: Iterable["Manifest"]) -> Table:
    return Table(
        ["Version", "Frozen", "Conversations", "Labels", "Rulings", "Hash", "Message"],
        [
            [
                row.version,
                row.frozen_at[:10],
                *(f"{count:,}" for count in (row.conversations, row.labels, row.rulings)),
                row.hash[:12],
                row.message,
            ]
            for row in rows
        ],
    )
