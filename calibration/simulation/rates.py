"""Failure rates and their differences, from counts."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from calibration.agreement import Figure, undefined


class Counts(NamedTuple):
    failed: int
    passed: int
    unjudged: int = 0


def failure_rate(cells: Sequence[Counts]) -> Figure:
    """The mean over the cells, with Clopper and Pearson's exact interval.

    Cells of unequal size count as Kish's effective number of runs. A run without a verdict could have gone
    either way, so the lower bound takes it as passed, and the upper as failed.
    """
    from scipy.special import betaincinv

    if not (cells := [each for each in cells if sum(each)]):
        return undefined("no conversation was played")
    if any(each.unjudged > each.failed + each.passed for each in cells):
        return undefined("most conversations of a cell have no verdict")
    runs = len(cells) ** 2 / sum(1 / sum(each) for each in cells)
    least = runs * fmean(each.failed / sum(each) for each in cells)
    most = runs * fmean(1 - each.passed / sum(each) for each in cells)
    return Figure(
        fmean(each.failed / (each.failed + each.passed) for each in cells),
        float(betaincinv(least, runs - least + 1, 0.025)) if least else 0.0,
        float(betaincinv(most + 1, runs - most, 0.975)) if any(each.passed for each in cells) else 1.0,
    )


def fisher(before: Counts, after: Counts) -> float:
    """The two-sided p-value of Fisher's exact test. SciPy's takes longer to import than a page may wait."""
    old, new = before.failed + before.passed, after.failed + after.passed
    failed = before.failed + after.failed
    ways = [math.comb(old, count) * math.comb(new, failed - count) for count in range(min(old, failed) + 1)]
    return sum(each for each in ways if each <= ways[before.failed]) / sum(ways)
