"""Runs: one judge's verdicts from one scoring or import, frozen with everything that decided them."""

from calibration.runs.files import (
    VERDICTS,
    Basis,
    Kind,
    Run,
    list_runs,
    read_verdicts,
    verdict_table,
    write_run,
)

__all__ = ["VERDICTS", "Basis", "Kind", "Run", "list_runs", "read_verdicts", "verdict_table", "write_run"]
