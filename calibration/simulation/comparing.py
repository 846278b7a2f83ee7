"""Two assistants on the same scenarios."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from calibration.agreement import Figure, holm
from calibration.agreement.comparison import LEVEL
from calibration.agreement.means import difference
from calibration.simulation.rates import Counts, failure_rate, fisher
from calibration.simulation.stored import Planned

Answer = Literal["better", "worse", "cannot tell"]


@dataclass(frozen=True)
class CellChange:
    scenario: str
    persona: str
    before: Figure
    after: Figure
    change: Figure
    answer: Answer
    """By Fisher's exact test, with Holm's correction for the number of cells."""


@dataclass(frozen=True)
class Comparison:
    against: str
    before: Figure
    after: Figure
    change: Figure
    """Of the failure rate, so less is better."""
    answer: Answer
    cells: list[CellChange]
    left_out: int
    """Cells that one side lacks, has no rate for, or played with another scenario, user or voice."""


def compare(against: str, before: Mapping[Planned, Counts], after: Mapping[Planned, Counts]) -> Comparison:
    rates = {
        cell: (failure_rate([before[cell]]), failure_rate([after[cell]])) for cell in after if cell in before
    }
    shared = [cell for cell, pair in rates.items() if None not in (pair[0].value, pair[1].value)]
    cells = []
    for cell, p_value in zip(
        shared, holm([fisher(before[each], after[each]) for each in shared]), strict=True
    ):
        change = difference(*rates[cell])
        answer = _answer(change) if p_value <= LEVEL else "cannot tell"
        cells.append(CellChange(cell.scenario, cell.persona, *rates[cell], change, answer))
    old, new = (failure_rate([side[cell] for cell in shared]) for side in (before, after))
    named = {(cell.scenario, cell.persona) for cell in (*before, *after)}
    change = difference(old, new)
    return Comparison(against, old, new, change, _answer(change), cells, len(named) - len(shared))


def _answer(change: Figure) -> Answer:
    return "worse" if (change.low or 0) > 0 else "better" if (change.high or 0) < 0 else "cannot tell"
