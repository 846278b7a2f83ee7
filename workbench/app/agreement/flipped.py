"""The items that flipped between two sides, each with both sides' answers around its conversation."""

import streamlit as st

from calibration.diff import Diff, DiffRow
from calibration.diff.flips import Answers
from calibration.reanchoring.review.rulings import note_judge_seen
from labeling.folder import Folder
from workbench import words
from workbench.app.picking import pick_row, show_item
from workbench.app.text import plain


def show_flips(folder: Folder, result: Diff, row: DiffRow) -> None:
    if not row.flips:
        st.caption("No item that both sides share has another gold or verdict.")
        return
    st.markdown(f"#### {words.count(row.flipped, 'item')} flipped")
    listed, read = st.columns([2, 3], gap="medium")
    with listed:
        rows = [
            {"Conversation": one.conversation_id, "Turn": one.turn or None, "Agreement": one.agreement}
            for one in row.flips
        ]
        flip = row.flips[pick_row(rows, height=280)]
        if row.flipped > len(rows):
            st.caption(f"The {len(rows):,} that lost most are listed.")
        # A ruling given after seeing the verdict is no longer blind, and must not count as if it were.
        note_judge_seen(folder, (flip.conversation_id, flip.turn, row.dimension))
        sides = (result.before, row.judge_before, flip.before), (result.after, row.judge, flip.after)
        for column, side in zip(st.columns(2, border=True), sides, strict=True):
            with column:
                _show_side(*side)
    with read:
        show_item(folder, flip.conversation_id, [flip.turn])


def _show_side(side: str, judge: str, answers: Answers) -> None:
    st.caption(plain(side))
    st.markdown(f"Experts: **{plain(' or '.join(answers.gold))}**")
    st.markdown(f"{plain(judge)}: **{plain(answers.verdict or 'no verdict')}**")
    if answers.reason:
        st.caption(plain(answers.reason))
