"""A progress bar for long work on a page."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from labeling.results import Progress
from workbench.app.text import plain


@contextmanager
def progress_bar() -> Iterator[Progress]:
    place = st.empty()

    def report(task: str, done: int, total: int | None) -> None:
        counts = f": {done:,} of {total:,}" if total else f": {done:,}" if done else ""
        place.progress(done / total if total else 0, plain(task + counts))

    try:
        yield report
    finally:
        place.empty()
