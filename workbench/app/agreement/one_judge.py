"""One judge on one dimension: how it errs, where it is weak, and the conversations behind that."""

import streamlit as st

from calibration.calibrate import Calibration
from calibration.comparing import Comparison
from calibration.figures.details import DetailedRow
from calibration.figures.slices import SliceRow, slice_misses
from labeling.folder import Folder
from workbench import findings, tables, words
from workbench.app.agreement import widgets
from workbench.app.picking import pick_row, show_item
from workbench.app.shell import go_to
from workbench.app.text import plain
from workbench.charts.agreement import confusion_chart


def show_judge(folder: Folder, report: Calibration, row: DetailedRow, comparison: Comparison) -> None:
    key = row.judge, row.dimension
    where = {"judge": row.judge, "dimension": row.dimension, "version": row.version}
    slices = [part for part in report.slices if (part.judge, part.dimension) == key]
    told, drawn = st.columns([3, 2], gap="large")
    with told:
        st.caption(plain(comparison.dimension.question))
        matches = f" It matches them exactly on {words.share(row.percent)} of {words.count(row.n, 'item')}."
        st.markdown(
            f"**{row.status.capitalize()}.** " + plain(findings.standing(row) + (matches if row.n else ""))
        )
        rivals = (
            each
            for each in report.rivals
            if each.dimension == row.dimension and row.judge in (each.first, each.second)
        )
        widgets.lines([*filter(None, [findings.catching(row)]), *map(findings.rivalry, rivals)])
        widgets.link(
            "review", "Read where it differs from the experts", queue="judge", mode="browse", **where
        )
        widgets.link("review", "Read where the experts differ", queue="experts", dimension=row.dimension)
    with drawn:
        show_confusion(row, where)
    for part in (part for part in slices if part.weak):
        label = f"It is weaker where {part.key} is {part.value}: it matches on {words.share(part.percent)}."
        if (
            opened := st.expander(plain(label), key=f"weak {key} {part.key} {part.value}", on_change="rerun")
        ).open:
            with opened:
                _show_misses(folder, comparison, part)
    with st.expander("Details"):
        widgets.table(tables.judges([row]))
        widgets.lines([*findings.particulars(row), *findings.sampling([row])])
        widgets.table(tables.values(row))
        widgets.table(tables.experts(each for each in report.experts if each.dimension == row.dimension))
        widgets.table(tables.slices(slices))


def show_confusion(row: DetailedRow, where: dict[str, str]) -> None:
    """A click on a cell opens its items under Review, with `where` as the filters."""
    key = f"confusion {row.judge, row.dimension}"
    if row.confusion and row.n and (cell := widgets.clicked(confusion_chart(row), key)):
        gold, verdict = (row.values[int(cell[axis])].value for axis in "yx")
        go_to("review", queue="judge", gold=gold, verdict=verdict, **where)


def _show_misses(folder: Folder, comparison: Comparison, part: SliceRow) -> None:
    if not (misses := slice_misses(comparison, part.key, part.value)):
        return
    listed, read = st.columns([1, 3])
    with listed:
        rows = [{"Conversation": key, "Turn": turn or None} for key, turn in misses]
        key, turn = misses[pick_row(rows, height=480)]
    with read:
        show_item(folder, key, [turn], f"miss {part.key} {part.value}")
