"""The pages' figures, computed once for each state of the workspace's files. No model is called."""

import streamlit as st

from calibration.calibrate import Calibration, summarize
from calibration.comparing import Compared, Comparison, compare
from calibration.diff import Diff, diff
from calibration.drift.history import Moment, history
from calibration.figures.rows import JudgeRow, judge_row
from labeling.folder import Folder
from labeling.versions import version_names


def stamp(folder: Folder) -> tuple[tuple[str, int], ...]:
    """Changes with the versions, the runs and each file at the workspace's top, such as a judge's code."""
    paths = [*folder.root.glob("*.*"), *folder.versions.glob("*/*"), *folder.runs.glob("*")]
    return tuple((str(path), path.stat().st_ctime_ns) for path in sorted(paths) if path.name[0] != ".")


def _key(folder: Folder) -> object:
    return str(folder.root), stamp(folder)


_kept = st.cache_resource(
    max_entries=4, ttl=600, show_spinner="Working out the figures…", hash_funcs={Folder: _key}
)


@_kept
def newest(folder: Folder) -> tuple[Compared, Calibration]:
    versions = version_names(folder)[-1:]
    compared = compare(folder, versions)
    return compared, summarize(folder, versions, compared)


@_kept
def over_versions(folder: Folder) -> list[JudgeRow]:
    return [judge_row(row) for name in version_names(folder) for row in compare(folder, [name]).comparisons]


@_kept
def over_time(folder: Folder, dimension: str) -> dict[str, list[Moment]]:
    rows: list[Comparison] = [row for row in newest(folder)[0].comparisons if row.dimension.name == dimension]
    return {row.judge: history(folder, row) for row in rows}


@_kept
def difference(folder: Folder, before: str, after: str) -> Diff:
    return diff(folder, before, after)
