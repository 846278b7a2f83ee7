"""Is live traffic going as well as before?"""

import streamlit as st

from calibration.production.monitor.alarming import OFFERED, queue_uncovered, uncovered
from calibration.production.monitor.status import monitor_status
from labeling.folder import Folder
from labeling.people import Person
from workbench import monitor_words
from workbench.app import view, widgets
from workbench.app.picking import pick_row
from workbench.app.production.traffic import show_traffic
from workbench.app.text import explained, plain
from workbench.charts.traffic import daily_chart
from workbench.tables import Table

_LISTED = 200


def show(folder: Folder, person: Person) -> None:
    status = monitor_status(folder)
    st.subheader(plain(monitor_words.headline(status)))
    for alarm in status.alarms:
        st.error(plain(alarm.detail))
    st.caption(plain(monitor_words.activity(status)))
    if overall := [row for row in status.rows if row.kind == "dimension"]:
        widgets.chart(daily_chart(overall, status.at), "daily")
        st.caption("The shaded days are the week that is compared with the four weeks before it.")
        shown = [row for row in status.rows if row.fell or row.kind == "dimension"]
        widgets.blocks(monitor_words.trends(shown, status.settings.long_turns))
        widgets.link("production", "See how these conversations fail", section="failures")
    st.markdown(plain(monitor_words.coverage(status.coverage)))
    if status.coverage and (fold := view.fold("unlike", "Read the conversations that are unlike them")).open:
        with fold:
            _show_uncovered(folder)
    widgets.details(
        "The week is the last seven whole days in UTC. An alarm is a fall that chance does not explain, and "
        f"that may be 3 points or more. {monitor_words.FALSE_ALARMS} Changes come with their 95% intervals.",
        monitor_words.trends(
            (row for row in status.rows if row.kind != "dimension"), status.settings.long_turns
        ),
    )


def _show_uncovered(folder: Folder) -> None:
    if not (ids := uncovered(folder)[:_LISTED]):
        st.info("There are none.")
        return
    left, right = st.columns([2, 3], gap="medium")
    with left:
        if st.button(f"Queue up to {OFFERED} for labeling"):
            with explained():
                st.success(monitor_words.queued(queue_uncovered(folder)))
        key = ids[pick_row(Table(["Conversation"], [[key] for key in ids]), height=420)]
    with right:
        show_traffic(folder, key)
