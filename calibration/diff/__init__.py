"""Why agreement differs between two versions, judges or runs."""

from calibration.diff.explaining import Diff, DiffRow, diff

__all__ = ["Diff", "DiffRow", "diff"]
