"""The part of Re-anchor where a lead looks for a fix, sees its proof, and applies it."""

import streamlit as st

from calibration.judges.model import ModelJudge
from calibration.reanchoring.anchors import picked_anchors
from calibration.reanchoring.applying import apply_proposal
from calibration.reanchoring.candidates import reads_rubric
from calibration.reanchoring.halves import Halves, split
from calibration.reanchoring.proposals import Proposal, last_proposal, standing_of
from calibration.reanchoring.quoting import Ceiling, quote_fix, quote_tuning
from calibration.reanchoring.reanchor import apply_tuning, reanchor, tune
from labeling.folder import Folder
from labeling.people import Person
from workbench import words
from workbench.app.agreement import widgets
from workbench.app.picking import pick_row, show_item
from workbench.app.progress import progress_bar
from workbench.app.text import plain
from workbench.charts.fixes import proof_chart, tuning_chart
from workbench.fix_words import at_most, candidates, trials


def show_fixing(folder: Folder, person: Person, judge: str, dimension: str) -> None:
    st.markdown("#### The fix")
    halves, proposal = split(folder, judge, dimension, offline=True), last_proposal(folder, judge, dimension)
    if proposal and not proposal.applied and proposal.standing != standing_of(halves):
        proposal = None
    if proposal:
        _show_proposal(folder, person, proposal)
    else:
        st.markdown(
            "Fixes are built on one half of the labeled conversations. The best is then tested once on the "
            "other half, which was held out. Nothing changes until you apply it."
        )
    ceiling = quote_fix(halves)
    if not proposal or proposal.applied or (proposal.candidates[:1] and proposal.candidates[0].kind == "own"):
        if st.button(
            "Look for another fix" if proposal else "Find a fix", type="secondary" if proposal else "primary"
        ):
            with progress_bar() as progress:
                reanchor(folder, judge, dimension, progress=progress)
            st.rerun()
        _show_cost(ceiling)
    if reads_rubric(halves.judge, dimension):
        with st.expander("Try your own edit"):
            _show_own_edit(folder, halves)
            _show_cost(ceiling)
    if isinstance(halves.judge, ModelJudge):
        with st.expander("Find cheaper or better settings"):
            _show_tuning(folder, halves)


def _show_proposal(folder: Folder, person: Person, proposal: Proposal) -> None:
    done = " It is applied." if proposal.applied else ""
    (st.success if proposal.accepted else st.warning)(plain(proposal.summary + done))
    if proposal.accepted and not proposal.applied and st.button("Apply this fix", type="primary"):
        with progress_bar() as progress:
            apply_proposal(folder, proposal.judge, proposal.dimension, person.name, progress)
        st.rerun()
    if proposal.after.value is not None:
        widgets.chart(proof_chart(proposal), "proof")
    if proposal.diff:
        if remap := proposal.candidates[0].edit.remap:
            moves = ", ".join(f"{old} as {new}" for old, new in remap.items())
            st.markdown(plain(f"The judge answers as before, and its values count differently: {moves}."))
        st.code(proposal.diff, "diff", wrap_lines=True)
    if moved := [("broken", each) for each in proposal.broken] + [("fixed", each) for each in proposal.fixed]:
        title = f"{words.count(len(proposal.fixed), 'held-out item')} fixed, {len(proposal.broken):,} broken"
        with st.expander(title):
            rows = [
                {
                    "Outcome": outcome,
                    "Conversation": each.conversation_id,
                    "Turn": each.turn or None,
                    "Experts": " or ".join(each.gold),
                    "Before": each.before,
                    "After": each.after,
                }
                for outcome, each in moved
            ]
            _, item = moved[pick_row(rows, height=240)]
            show_item(folder, item.conversation_id, [item.turn])
    if proposal.candidates:
        with st.expander("Details"):
            _show_details(proposal)


def _show_details(proposal: Proposal) -> None:
    if proposal.p is not None:
        st.markdown(
            f"Kappa on the hold-out changed by {words.figure(proposal.change, signed=True)}. The paired "
            f"one-sided test gives p = {proposal.p:.2g}, and needs {proposal.level:.2g} or less."
        )
    st.markdown(
        f"Ranking on the dev half took {proposal.spent:,} of a budget of {proposal.budget:,} verdicts."
    )
    widgets.table(candidates(proposal))


def _show_own_edit(folder: Folder, halves: Halves) -> None:
    judge, dimension = halves.dev.current.judge, halves.dev.current.dimension
    picked = picked_anchors(folder, dimension)
    with st.form(f"own edit {judge} {dimension.name}", border=False):
        guidance = st.text_area("Guidance", dimension.guidance).strip()
        label = f"With the {words.count(len(picked), 'anchor')} picked under Review"
        anchors = (
            [(each.conversation, each.turn) for each in picked] if picked and st.checkbox(label, True) else []
        )
        if not st.form_submit_button("Test my edit"):
            return
    if guidance == dimension.guidance and not anchors:
        st.warning("Change the guidance, or pick anchors under Review.")
        return
    with progress_bar() as progress:
        reanchor(folder, judge, dimension.name, guidance=guidance, anchors=anchors, progress=progress)
    st.rerun()


def _show_tuning(folder: Folder, halves: Halves) -> None:
    judge, dimension = halves.dev.current.judge, halves.dev.current.dimension.name
    key = f"tuning {judge} {dimension} {halves.dev.current.version.name}"
    st.markdown("Tries windows, samples and decomposition, and recommends the cheapest that is as good.")
    if st.button("Measure the settings"):
        with progress_bar() as progress:
            st.session_state[key] = tune(folder, judge, dimension, progress=progress)
    _show_cost(quote_tuning(halves))
    if tuning := st.session_state.get(key):
        st.info(plain(tuning.summary + (" It is applied." if tuning.applied else "")))
        widgets.chart(tuning_chart(tuning), "tuning")
        widgets.table(trials(tuning))
        if tuning.confirmed and tuning.changed and not tuning.applied:
            st.code(tuning.diff, "diff", wrap_lines=True)
            if st.button("Apply these settings", type="primary"):
                with progress_bar() as progress:
                    st.session_state[key] = apply_tuning(folder, tuning, progress)
                st.rerun()


def _show_cost(ceiling: Ceiling) -> None:
    st.caption(plain(at_most(ceiling.calls, ceiling.cost)))
