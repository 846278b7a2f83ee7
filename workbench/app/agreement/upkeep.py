"""Overview's section on what is not backed up, and on the quarterly review."""

import time

import streamlit as st

from calibration.drift.schedule import schedule
from labeling import dvc
from labeling.errors import Incomplete
from labeling.folder import Folder
from labeling.versions import version_names
from labeling.versions.freezing import unfrozen_answers
from workbench import events, words
from workbench.app import widgets
from workbench.app.agreement.figures import stamp
from workbench.app.text import plain


def show_review(folder: Folder) -> None:
    st.markdown("#### Quarterly review")
    due = schedule(folder).next_review or 0
    late = due <= time.time()
    when = f"{'**was due**' if late else 'is due'} on {events.day(due)}"
    st.markdown(f"The review of the questions and the labeled conversations {when}.")
    st.caption("Do the questions still ask what matters, and do the labeled conversations look like today's?")
    if st.button("Mark as reviewed", type="primary" if late else "secondary"):
        schedule(folder, reviewed=True)
        st.rerun()


def show_backup(folder: Folder) -> None:
    st.markdown("#### Backup")
    if unfrozen := unfrozen_answers(folder):
        st.markdown(f"Not in any version yet: {words.count(unfrozen, 'new answer')}.")
        widgets.link("setup", "Freeze a version", section="Progress")
    try:
        lacking = _not_backed_up(folder, stamp(folder), dvc.has_remote(folder))
    except Incomplete as error:
        st.warning(plain(f"The storage could not be asked what it holds. {error}"))
        return
    if not lacking:
        st.markdown("Every version and run is backed up.")
        return
    versions = [name for name in version_names(folder) if name in lacking]
    runs = [words.count(len(lacking) - len(versions), "run")] if len(lacking) > len(versions) else []
    st.markdown(f"Not backed up yet: {', '.join(versions + runs)}.")
    if not dvc.has_remote(folder):
        st.caption("No storage is set. An engineer can set it with `workbench init --remote URL`.")
    elif st.button("Back up now"):
        with st.spinner("Backing up…"):
            problems = dvc.back_up(folder)
        _not_backed_up.clear()
        if not problems:
            st.rerun()
        st.error(plain(problems[0]))


@st.cache_data(ttl=600, max_entries=4, show_spinner="Asking the storage…")
def _not_backed_up(_folder: Folder, files: object, remote: bool) -> list[str]:
    return dvc.not_backed_up(_folder)
