"""Download conversations, labels, gold or verdicts."""

import tempfile
from pathlib import Path

import streamlit as st

from calibration.runs.exports import export_verdicts
from labeling.exports import export_conversations, export_gold, export_labels
from labeling.folder import Folder
from labeling.versions import version_names
from workbench.app.text import explained
from workbench.words import count

_EXPORTS = {
    "Labels": (export_labels, "label"),
    "Conversations": (export_conversations, "conversation"),
    "Gold": (export_gold, "gold value"),
    "Verdicts": (export_verdicts, "verdict"),
}
_FORMATS = {"Excel": ".xlsx", "CSV": ".csv", "JSON Lines": ".jsonl", "Parquet": ".parquet"}


@st.fragment
def downloads(folder: Folder) -> None:
    st.subheader("Download")
    what, source, form, action = st.columns(4, vertical_alignment="bottom")
    kind = what.selectbox(
        "What to download", _EXPORTS, help="Gold is the ruling, or else the experts' consensus."
    )
    version = source.selectbox("From", ["Today's data", *reversed(version_names(folder))])
    extension = _FORMATS[form.selectbox("Format", _FORMATS)]
    if not action.button("Prepare the file", width="stretch"):
        return
    export, noun = _EXPORTS[kind]
    frozen = version if version.startswith("v") else None
    name = f"{kind.lower()}{f'-{frozen}' if frozen else ''}{extension}"
    with explained(), st.spinner("Writing"), tempfile.TemporaryDirectory(dir=folder.live) as scratch:
        done = export(folder, Path(scratch, name), frozen)
        label = f"Download {name} ({count(done.exported, noun)})"
        st.download_button(label, Path(done.file).read_bytes(), name, type="primary", on_click="ignore")
