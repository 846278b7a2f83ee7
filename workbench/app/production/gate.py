"""Did the last release pass its gate, and if not, why?"""

import streamlit as st

from calibration.production.gate.evidence import read_evidence
from calibration.production.gate.history import Series, read_history
from calibration.production.gate.waivers import DAYS, LONGEST_REASON, list_waivers, waive, withdraw_waiver
from calibration.production.standings import read_statuses
from labeling.folder import Folder
from labeling.people import Person
from workbench import events, gate_words, words
from workbench.app import view, widgets
from workbench.app.desk.component import show_conversation
from workbench.app.picking import pick_row
from workbench.app.text import explained, plain
from workbench.charts.quality import runs_chart
from workbench.glossary import explain
from workbench.report.rendering import TERMS_TITLE
from workbench.tables import Table


def show(folder: Folder, person: Person) -> None:
    if not (history := {(each.suite, each.judge): each for each in read_history(folder)}):
        st.subheader("No gate has run yet.")
        return
    answer, titles = st.container(), {key: ", judged by ".join(key) for key in history}
    series = history[view.choose(("suite", "judge"), "Suite", titles, width=440)]
    last = series.runs[-1]
    failed = f"failed: {words.count(last.failures, 'score')} fell short" if last.failures else "failed"
    answer.subheader(plain(f"The last gate on {series.suite} {'passed' if last.passed else failed}."))
    answer.caption(f"On {words.count(last.conversations, 'conversation')}, {events.moment(last.at)}.")
    widgets.lines(last.problems)
    table, chart = st.columns([2, 3], gap="large") if len(series.runs) > 1 else [st.container()] * 2
    with table, explained():
        statuses = read_statuses(folder, series.judge, last.levels)
        rows = [
            [name, words.number(level.mean), words.number(level.baseline), statuses[name]]
            for name, level in last.levels.items()
        ]
        widgets.blocks(Table(["Dimension", "Mean", "Baseline", "Judge is"], rows))
    if len(series.runs) > 1:
        with chart:
            widgets.chart(runs_chart(series.runs), "gate runs")
            st.caption("A cross marks a run that failed.")
    if last.failures:
        _show_failures(folder, person, series)
    _show_waivers(folder)
    widgets.details(explain(["Score", "Floor", "Mean", "Baseline", "Judge is"]), label=TERMS_TITLE)


def _show_failures(folder: Folder, person: Person, series: Series) -> None:
    if not (evidence := read_evidence(folder, series.suite, series.judge, series.runs[-1].input)):
        st.info("This gate ran elsewhere, or its failures have no conversation. Its own report lists them.")
        return
    listing, reading = st.columns([2, 3], gap="large")
    with listing:
        shown = gate_words.shortfalls(failure for failure, _ in evidence)
        failure, conversation = evidence[pick_row(shown.without("Why"), 285)]
        if series.runs[-1].failures > len(evidence):
            st.caption(f"The first {len(evidence):,} are listed. The gate's own report has them all.")
        st.text(gate_words.why(failure))
        if failure.of_the_assistant:
            with st.form(f"waive {failure.conversation_id} {failure.dimension}"), explained():
                reason = st.text_input(
                    "Why may it pass?",
                    max_chars=LONGEST_REASON,
                    help="This goes into git, so quote no conversation.",
                )
                if st.form_submit_button(f"Waive for {DAYS} days"):
                    waive(
                        folder, failure.conversation_id, failure.dimension, series.judge, reason, person.name
                    )
                    st.success("Waived. The next gate counts it, once state.yaml is committed.")
    with reading:
        show_conversation(conversation, filter(None, [failure.turn]))


def _show_waivers(folder: Folder) -> None:
    if not (waivers := list_waivers(folder).waivers):
        return
    with view.fold("waivers", words.count(len(waivers), "waiver")):
        for each in waivers:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.text(
                    f"{each.conversation_id} on {each.dimension}: {each.reason} "
                    f"({each.by}, until {events.day(each.until)})"
                )
                key = each.conversation_id, each.dimension, each.judge
                if st.button("Withdraw", key=f"withdraw {key}"):
                    withdraw_waiver(folder, *key)
                    st.rerun()
