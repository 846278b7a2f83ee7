"""Each judge's agreement on one dimension, over the versions and over time."""

from collections import defaultdict
from datetime import UTC, datetime

import streamlit as st

from calibration.agreement import Figure
from labeling.folder import Folder
from workbench.app import widgets
from workbench.app.agreement import figures
from workbench.app.shell import go_to
from workbench.app.text import plain
from workbench.charts.changes import band_chart


def show_trends(folder: Folder, dimension: str) -> None:
    if not (rows := figures.over_versions(folder, dimension)):
        return
    by_version: dict[str, list[tuple[object, Figure]]] = defaultdict(list)
    for row in rows:
        by_version[row.judge].append((row.version, row.kappa))
    by_time = {
        judge: [(datetime.fromtimestamp(each.at, UTC), each.kappa) for each in moments]
        for judge, moments in figures.over_time(folder, dimension).items()
    }
    left, right = st.columns(2, gap="large")
    with left:
        st.markdown(f"#### Agreement on {plain(dimension)}, over versions")
        if point := widgets.clicked(band_chart(by_version, rows[0].target), f"versions {dimension}"):
            # Each judge has two traces: its line and its band.
            judge = list(by_version)[point["curve_number"] // 2]
            go_to(
                "review", queue="judge", mode="browse", judge=judge, dimension=dimension, version=point["x"]
            )
        st.caption("The band is the likely range. Click a point to read where judge and experts differ.")
    with right:
        st.markdown("#### Over time")
        if any(len(points) > 1 for points in by_time.values()):
            widgets.chart(band_chart(by_time, rows[0].target), "time")
        else:
            st.caption("Each judge has been scored once. Later checks and imports will draw a line here.")
