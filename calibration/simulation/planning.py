"""Settle what a simulation will play, so that a slip is refused before any call."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict, Unpack

from calibration.models import Model
from calibration.simulation import stored
from calibration.simulation.assistants import Assistant, ModelAssistant
from calibration.simulation.reading import MOST_RUNS, chosen, read_file
from calibration.simulation.replays import replay_cells
from calibration.simulation.scenarios import Cell
from calibration.simulation.voice import Voice
from labeling.conversations import digest
from labeling.errors import InputError
from labeling.folder import Folder

File = str | os.PathLike[str]

MOST_CONVERSATIONS = 100_000


class Selection(TypedDict, total=False):
    """What to play. By default, all of the file."""

    assistant: str | None
    only: Sequence[str]
    """Scenarios."""
    personas: Sequence[str]
    replay: str | None
    """A regression set, to play in place of the file's scenarios."""
    adapt: bool


@dataclass(frozen=True)
class Plan:
    assistant: Assistant
    user: Model | None
    voice: Voice | None
    cells: list[Cell]
    runs: int

    def record(self, name: str, judge: str | None) -> stored.Saved:
        player, speech = self.user and self.user.identity(), self.voice and self.voice.identity()
        # A user's model is the same wherever it is served.
        alike = player and player | {"base_url": None}
        cells = [
            stored.Planned(
                each.scenario.name, each.persona, each.hash(speech, None if each.scenario.scripted else alike)
            )
            for each in self.cells
        ]
        key = digest([self.assistant.identity(), player, cells, self.runs])
        user = self.user.model if self.user else None
        return stored.Saved(name, key, str(self.assistant), user, judge, self.runs, cells)


def read_plan(folder: Folder, scenarios: File, runs: int | None, **selection: Unpack[Selection]) -> Plan:
    for name in selection.keys() - Selection.__annotations__:
        raise TypeError(f"A simulation takes no argument {name!r}.")
    file, replay, adapt = read_file(folder, Path(scenarios)), selection.get("replay"), selection.get("adapt")
    tested = file.assistant(selection.get("assistant"))
    if adapt and not replay:
        raise InputError("--adapt is for a replay. Name the regression set with --replay.")
    cells = replay_cells(folder, replay, bool(adapt)) if replay else file.cells
    cells = chosen(cells, selection.get("only", ()), selection.get("personas", ()))
    if not cells:
        raise InputError(
            f"{file.name} has no scenarios. `workbench scenarios new` writes some to start from."
        )
    if isinstance(tested, ModelAssistant) and not replay:
        for cell in cells:
            tested.check(cell.scenario, file.nodes[cell.scenario.name])
    if not 1 <= (runs := file.runs if runs is None else runs) <= MOST_RUNS:
        raise InputError(f"The runs of each cell must be from 1 to {MOST_RUNS:,}, not {runs}.")
    if len(cells) * runs > MOST_CONVERSATIONS:
        raise InputError(
            f"{len(cells):,} cells of {runs} runs pass the limit of {MOST_CONVERSATIONS:,} in all."
        )
    user = None if all(cell.scenario.scripted for cell in cells) else file.player()
    return Plan(tested, user, file.voice, cells, runs)
