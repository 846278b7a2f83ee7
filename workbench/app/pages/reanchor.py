"""Re-anchor: what fixes this judge, and is the fix proven?"""

from datetime import UTC, datetime

import streamlit as st

from calibration.cases import Case, read_case_decisions
from calibration.comparing import Comparison
from calibration.figures.details import DetailedRow
from calibration.reanchoring.applying import dismiss_case, last_fix, open_case, roll_back
from calibration.reanchoring.evidence import find_patterns
from labeling.folder import Folder
from labeling.people import Person
from labeling.versions import version_names
from workbench import words
from workbench.app.agreement import figures, widgets
from workbench.app.agreement.one_judge import show_confusion
from workbench.app.fixing import show_fixing
from workbench.app.progress import progress_bar
from workbench.app.text import plain

_CAUSES = {
    "model": "The drift check found that the model behind it has shifted.",
    "prompt": "The drift check found that it got worse when its prompt changed.",
    "conversations": "The drift check found that it does worse on the newly added conversations.",
    "lead": "A lead opened this case.",
}


def show(folder: Folder, person: Person) -> None:
    compared, report = figures.newest(folder) if version_names(folder) else (None, None)
    if not compared or not report or not report.judges:
        st.subheader("There is no judge to re-anchor yet.")
        widgets.link("setup", "Freeze a version and add a judge", section="Judges")
        return
    cases = {(case.judge, case.dimension): case for case in report.cases}
    rows = {(row.judge, row.dimension): row for row in report.judges}
    comparisons = {(each.judge, each.dimension.name): each for each in compared.comparisons}
    st.subheader(
        f"{words.count(len(cases), 'case')} {'is' if len(cases) == 1 else 'are'} open."
        if cases
        else "No case is open."
    )

    # The worst first, and the same order on every run, so that the choice stays put.
    keys = sorted(rows, key=lambda key: (key not in cases, (rows[key].kappa.value or 0) - rows[key].target))
    asked = st.query_params.get("judge"), st.query_params.get("dimension")
    key = st.selectbox(
        "Judge and dimension",
        keys,
        keys.index(asked) if asked in keys else 0,
        lambda key: f"{key[0]} on {key[1]}" + (" (open case)" if key in cases else ""),
        key="case",
        width=440,
    )
    st.query_params.from_dict({"judge": key[0], "dimension": key[1]})
    evidence, fixing = st.columns([2, 3], gap="large")
    with evidence:
        _show_evidence(folder, rows[key], comparisons[key], cases.get(key))
        _show_decisions(folder, person, rows[key], key in cases)
    with fixing:
        show_fixing(folder, person, *key)


def _show_evidence(folder: Folder, row: DetailedRow, comparison: Comparison, case: Case | None) -> None:
    st.markdown("#### The evidence")
    st.caption(plain(comparison.dimension.question))
    if row.kappa.value is None:
        st.markdown(plain(f"The agreement of {row.judge} with the experts is {words.figure(row.kappa)}."))
    else:
        st.markdown(
            f"{plain(row.judge)} is **{row.status}**: its agreement with the experts is "
            f"{words.figure(row.kappa)} on {words.count(row.conversations, 'conversation')} of "
            f"{row.version}, and the target is {row.target:g}."
        )
    sentences = [_CAUSES[case.cause]] if case and case.cause in _CAUSES else []
    sentences += [pattern.sentence for pattern in find_patterns(folder, comparison)]
    widgets.lines(sentences)
    where = {"judge": row.judge, "dimension": row.dimension}
    widgets.link("review", "Review the disagreements", queue="judge", **where)
    show_confusion(row, where)


def _show_decisions(folder: Folder, person: Person, row: DetailedRow, is_open: bool) -> None:
    key = row.judge, row.dimension
    if last := read_case_decisions(folder).get(key):
        when = f"{datetime.fromtimestamp(last.at, UTC):%Y-%m-%d}"
        st.caption(
            plain(f"{last.action.capitalize()}{f' by {last.by}' if last.by else ''} on {when}. {last.reason}")
        )
    with st.container(horizontal=True):
        if last_fix(folder, *key) and st.button("Roll back the last fix"):
            with progress_bar() as progress:
                roll_back(folder, *key, person.name, progress)
            st.rerun()
        if not is_open and st.button("Open a case"):
            open_case(folder, *key, by=person.name)
            st.rerun()
        if is_open:
            with st.popover("Dismiss the case"), st.form(f"dismiss {key}", border=False):
                reason = st.text_input("Why?", help="This goes into git, so quote no conversation.")
                if st.form_submit_button("Dismiss"):
                    dismiss_case(folder, *key, reason, person.name)
                    st.rerun()
