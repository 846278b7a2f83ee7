"""The options of `import`, as menus. A menu appears when the file leaves its question open."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from labeling.formats.choices import Question, pairs
from workbench.app.text import plain

_ROLES = {
    "user": "The user",
    "assistant": "The assistant",
    "agent": "A human agent",
    "note": "An internal note",
    "system": "The system prompt",
    "tool": "A tool's result",
    "text": "No speaker, but part of the message",
}
_PARTS = {"messages": "the messages", "role": "the speaker", "content": "the text", "value": "the values"}
_CHANGED = {
    "refuse": "Stop and tell me",
    "skip": "Keep the stored text",
    "replace": "Replace it, unless it is labeled",
}


def chosen_options(kind: str, questions: Sequence[Question], key: str) -> dict[str, Any]:
    """The keyword arguments of the import."""
    menus = st.container(horizontal=True)
    options: dict[str, Any] = {}
    if kind == "Labels":
        label = "Labeler, if the file names none"
        options["labeler"] = (
            menus.text_input(label, placeholder="The file's name", key=f"{key} labeler", width=300) or None
        )
    if kind == "Scores":
        options["judge"] = menus.text_input(
            "Name of the judge that gave these scores", key=f"{key} judge", width=300
        ).strip()
    help = "Email addresses, phone, card and account numbers, and names that stand in a name field."
    options["redact"] = st.checkbox("Replace personal data before storing", help=help, key=f"{key} redact")

    with st.expander("More options"):
        ids = st.text_input("Columns that name a conversation, with commas between them", key=f"{key} ids")
        roles = st.text_area("Speakers, one to a line", placeholder="Customer=user", key=f"{key} roles")
        example = "content=body" if kind == "Conversations" else "empathy=Empathy score"
        fields = st.text_area("Columns or paths, one to a line", placeholder=example, key=f"{key} fields")
        options["sheet"] = st.text_input("Sheet", key=f"{key} sheet") or None
        if kind == "Conversations":
            label = "If a known conversation has other text"
            options["changed"] = st.selectbox(
                label, _CHANGED, format_func=_CHANGED.__getitem__, key=f"{key} changed"
            )

    answers: dict[str, dict[str, str]] = {"role": {}, "field": {}, "sheet": {}}
    with menus:
        for question in (each for each in questions if each.option in answers):
            if answer := _menu(question, f"{key} {question.option} {question.name}"):
                answers[question.option][question.name] = answer
        named = _id_menu([each for each in questions if each.option == "id"], key)
    return options | {
        "ids": [name.strip() for name in ids.split(",") if name.strip()] or named,
        "roles": answers["role"] | pairs("--role", filter(str.strip, roles.splitlines())),
        "fields": answers["field"] | pairs("--field", filter(str.strip, fields.splitlines())),
        "sheet": options["sheet"] or answers["sheet"].get(""),
    }


def _menu(question: Question, key: str) -> str | None:
    label = {
        "role": f"Who is “{plain(question.name)}”?",
        "field": f"Which column holds {_PARTS.get(question.name, plain(question.name))}?",
        "sheet": "Which sheet?",
    }[question.option]
    names = _ROLES if question.option == "role" else {name: name for name in question.candidates}
    # A wrong speaker shows in the preview. A wrong column of labels would not, so none is offered for it.
    is_shown = question.proposed in names and (question.option != "field" or question.name in _PARTS)
    index = list(names).index(question.proposed) if is_shown else None
    return st.selectbox(
        label, names, index, format_func=names.__getitem__, key=key, placeholder="None", width=260
    )


def _id_menu(questions: Sequence[Question], key: str) -> list[str]:
    if not questions:
        return []
    candidates = list(dict.fromkeys(name for each in questions for name in each.candidates))
    proposed = list(dict.fromkeys(each.proposed for each in questions if each.proposed in candidates))
    return st.multiselect(
        "Which columns name a conversation?", candidates, proposed, key=f"{key} id", width=400
    )
