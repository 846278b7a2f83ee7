"""Review: where do experts, or experts and judge, disagree, and who is right?"""

from dataclasses import asdict, fields, replace

import msgspec
import streamlit as st

from calibration.judges import load_judges
from calibration.reanchoring.review.queues import Queue, View, review_queue
from calibration.runs import list_runs
from calibration.runs.recorded import imported_judges
from labeling.anchors import anchor_conversations
from labeling.folder import Folder
from labeling.people import Person
from labeling.rubric import Rubric, load_rubric
from labeling.versions import version_names
from labeling.versions.resuming import resume
from workbench import words
from workbench.app.desk import cards
from workbench.app.desk.component import mount_desk
from workbench.app.review_lists import show_disputes, show_rulings
from workbench.app.text import plain

_QUEUES = {"experts": "Experts who differ", "judge": "Judges against the experts", "rulings": "Rulings"}
_MODES = {"rule": "Rule", "browse": "Browse"}


def show(folder: Folder, person: Person) -> None:
    resume(folder)
    rubric, headline = load_rubric(folder.rubric), st.container()
    view, browsing = _filters(folder, rubric)
    if view.queue == "rulings":
        return show_rulings(folder, person, rubric, view.dimension, headline)
    queue = review_queue(folder, view, everything=browsing)
    headline.subheader(plain(_sentence(view, queue, browsing)))
    if browsing:
        show_disputes(folder, queue)
    elif queue.disputes:
        mount_desk(
            "review",
            folder,
            person,
            disputes=msgspec.to_builtins(queue.disputes),
            dimensions=cards.dimensions(rubric, anchor_conversations(folder, rubric)),
            judging=view.queue == "judge",
            waiting=queue.waiting,
        )
    elif view.queue == "experts":
        st.info("Items appear here when two experts answer differently, or one is unsure.")
    else:
        st.info(
            "Items appear here when a judge differs from the experts. Add and calibrate judges under Set-up."
        )


def _filters(folder: Folder, rubric: Rubric) -> tuple[View, bool]:
    """They live in the address, so that a link opens the same view."""
    asked = View(**{each.name: st.query_params.get(each.name, "") for each in fields(View)})
    mode = st.query_params.get("mode", "browse" if asked.gold else "rule")

    def choose(label: str, options: dict[str, str], chosen: str, width: int) -> str:
        index = list(options).index(chosen) if chosen in options else 0
        return st.selectbox(
            label, options, index, options.__getitem__, key=label, label_visibility="collapsed", width=width
        )

    with st.container(horizontal=True, vertical_alignment="center"):
        queue = choose("Queue", _QUEUES, asked.queue, 240)
        dimensions = {"": "All dimensions"} | {name: name for name in rubric.dimensions}
        view = View(queue, choose("Dimension", dimensions, asked.dimension, 180))
        if queue != "rulings":
            newest = "Newest version" if queue == "judge" else "Today's labels"
            versions = {"": newest} | {name: name for name in version_names(folder)}
            view = replace(view, version=choose("Version", versions, asked.version, 160))
        if queue == "judge":
            names = [*load_judges(folder, rubric), *imported_judges(list_runs(folder))]
            view = replace(
                view,
                judge=choose("Judge", {"": "All judges"} | {name: name for name in names}, asked.judge, 160),
            )
            if asked.gold and asked.verdict and view.dimension == asked.dimension != "":
                cell = plain(f"Experts {asked.gold}, judge {asked.verdict}")
                if st.checkbox(cell, True):
                    view = replace(view, gold=asked.gold, verdict=asked.verdict)
        if queue != "rulings":
            mode = choose("Mode", _MODES, mode, 110)
    address = {name: value for name, value in asdict(view).items() if value} | {"mode": mode}
    if address != st.query_params.to_dict():
        st.query_params.from_dict(address)
    return view, mode == "browse"


def _sentence(view: View, queue: Queue, browsing: bool) -> str:
    items = words.count(queue.total, "item")
    if view.queue == "experts":
        found = f"The experts differ or are unsure on {items}."
    elif view.gold:
        found = f"On {items} the experts say {view.gold} and {view.judge or 'a judge'} says {view.verdict}."
    else:
        found = f"{view.judge or 'A judge'} differs from the experts on {items}."
    if view.gold and queue.tied:
        found += f" On {queue.tied:,} of them the experts are tied, so those count in part."
    if browsing or not queue.total:
        return found
    held = f", and {queue.held_out:,} are held out for proving fixes" if queue.held_out else ""
    return f"{found} {queue.waiting:,} {'waits' if queue.waiting == 1 else 'wait'} for you{held}."
