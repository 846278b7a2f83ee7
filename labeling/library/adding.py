"""Add dimensions to a workspace's rubric, keeping its comments."""

from dataclasses import dataclass

from labeling import yaml_edits, yaml_files
from labeling.anchors import anchor_conversations
from labeling.errors import InputError
from labeling.folder import Folder
from labeling.results import Result
from labeling.rubric import load_rubric, parse_rubric


@dataclass(frozen=True)
class Added(Result):
    added: list[str]


def add_dimensions(folder: Folder, rubric: str, source: str = "the new dimensions") -> Added:
    """`rubric` is the text of a rubric. A dimension that the workspace has is never replaced."""
    new = parse_rubric(rubric, source)
    anchor_conversations(folder, new)
    with folder.writing():
        taken = {name.casefold() for name in load_rubric(folder.rubric).dimensions}
        for name in (name for name in new.dimensions if name.casefold() in taken):
            raise InputError(f"The rubric already has {name}. Nothing was added.")
        entries = yaml_files.parse(rubric, source).settings(["dimensions"])["dimensions"].entries()
        with yaml_edits.editing(folder.rubric) as document:
            section = next(value for key, value in document.items() if key.lower() == "dimensions")
            section.update({name: node.value for name, node in entries.items()})
    return Added(list(new.dimensions))
