"""How far the team has come, whether its members agree, and freezing their work."""

from datetime import UTC, datetime

import pandas as pd
import streamlit as st

from calibration.figures.live_agreement import expert_agreement
from labeling.folder import Folder
from labeling.people import Person
from labeling.queue.progress import TeamProgress, team_progress
from labeling.versions.freezing import freeze
from workbench.app.text import explained, plain
from workbench.queue_words import duration, progress_sentence
from workbench.words import count, figure, number


def show(folder: Folder, person: Person) -> None:
    progress = team_progress(folder)
    st.subheader(progress_sentence(progress))
    if not progress.conversations:
        st.markdown(
            "1. Upload conversations under **Data**.\n"
            "2. Write your questions under **Rubric**, or find them with a **Pilot**.\n"
            "3. Invite experts under **Team**. Each gets a link, and needs nothing else."
        )
        return
    st.progress(progress.finished / progress.conversations)
    figures = {
        "Fully labeled": f"{progress.finished:,}",
        "Waiting for another expert": f"{progress.need_another_expert:,}",
        "Time for a conversation": duration(progress.minutes),
        "Experts' time left": duration(None if progress.hours_left is None else progress.hours_left * 60),
    }
    for column, (label, value) in zip(st.columns(len(figures)), figures.items(), strict=True):
        column.metric(label, value, border=True)
    _people(progress)
    agreement = st.container()
    with explained():
        _freeze(folder)
    with agreement:
        _agreement(folder)


def _people(progress: TeamProgress) -> None:
    st.subheader("Work at the desk")
    rows = [
        {
            "Name": each.name,
            "Labeled": each.labeled,
            "Skipped": each.skipped,
            "Holding": each.holding,
            "Time for a conversation": duration(each.minutes),
            "Last seen": datetime.fromtimestamp(each.last_at, UTC) if each.last_at else None,
        }
        for each in progress.people
        if each.last_at or each.role == "expert"
    ]
    if not rows:
        st.markdown("Nobody has labeled here yet. Invite experts under **Team**.")
        return
    when = st.column_config.DatetimeColumn(format="distance")
    counts = {name: st.column_config.Column(alignment="left") for name in ("Labeled", "Skipped", "Holding")}
    st.dataframe(rows, hide_index=True, placeholder="–", column_config=counts | {"Last seen": when})


def _agreement(folder: Folder) -> None:
    st.subheader("Each expert against the rest")
    rows = expert_agreement(folder).rows
    if not any(row.items for row in rows):
        st.markdown("This shows once two experts have labeled the same conversations.")
        return
    for row in (row for row in rows if row.out_of_line):
        st.warning(
            plain(f"{row.name} answers {row.dimension} unlike the others. Go over the guidance together.")
        )
    st.caption(
        "1 is full agreement with the others, and 0 is no better than chance. In brackets: items shared."
    )
    grid: dict[str, dict[str, str]] = {}
    for row in rows:
        grid.setdefault(row.dimension, {})[row.name] = f"{number(row.kappa.value)} ({row.items:,})"
    st.dataframe(pd.DataFrame(grid).fillna("–").sort_index().rename_axis("Name"))
    with st.expander("Details"):
        st.caption(
            "Kappa against the consensus of the others, with its 95% interval. Targeted labels are left out."
        )
        details = [(row.name, row.dimension, row.items, figure(row.kappa)) for row in rows]
        st.dataframe(
            pd.DataFrame(details, columns=["Name", "Dimension", "Shared items", "Kappa"]), hide_index=True
        )


def _freeze(folder: Folder) -> None:
    st.subheader("Freeze a version")
    st.caption(
        "A version keeps today's labels for good, and judges are measured against it. Labeling goes on."
    )
    with st.form("freeze", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        message = st.text_input("What is new in it", placeholder="First 100 refund chats")
        pressed = st.form_submit_button("Freeze", type="primary")
    if pressed:
        with st.spinner("Freezing"):
            frozen = freeze(folder, message)
        holds = f"{count(frozen.conversations, 'conversation')} and {count(frozen.labels, 'label')}"
        if frozen.created:
            st.success(f"Froze {frozen.version} with {holds}. See how the judges do on it under Overview.")
        else:
            st.info(f"Nothing has changed since {frozen.version}.")
