"""What a simulation would take at most, found without a call."""

from dataclasses import dataclass
from typing import Unpack

from calibration.models import Model, Request
from calibration.models.budget import likely_reply, price
from calibration.models.records import add_costs
from calibration.simulation.assistants import ModelAssistant
from calibration.simulation.planning import File, Selection, read_plan
from calibration.simulation.tools import Toolbox
from calibration.simulation.users import user_request
from labeling.conversations import Message
from labeling.folder import Folder
from labeling.results import Result

_SAID, _ANSWERED = "x" * 150, "x" * 480


@dataclass(frozen=True)
class SimulationQuote(Result):
    cells: int
    conversations: int
    calls: int
    """To the user's model and the assistant's, if every conversation lasts to its last turn."""
    cost: float | None
    """An estimate, without rounds of tool calls, audio and judges."""


def quote_simulation(
    folder: Folder, scenarios: File, runs: int | None = None, **selection: Unpack[Selection]
) -> SimulationQuote:
    """The most calls that `simulate` would make, and about what they would cost."""
    plan = read_plan(folder, scenarios, runs, **selection)
    tested, user = plan.assistant, plan.user
    calls: list[tuple[Model, Request]] = []
    for cell in plan.cells:
        scenario = cell.scenario
        for past in range(scenario.last_turn):
            if user and not scenario.line(past + 1):
                calls.append((user, user_request(cell, [(_SAID, _ANSWERED)] * past, 0)))
            if isinstance(tested, ModelAssistant):
                chat = [Message("user", (_SAID + _ANSWERED) * past + _SAID)]
                tools = Toolbox(tested.tools, scenario.tools, ()).declared
                calls.append((tested.model, tested.request(chat, tools)))
    cost = add_costs(*(price(model, likely_reply(model, request)) for model, request in calls))
    cells, times = len(plan.cells), plan.runs
    return SimulationQuote(cells, cells * times, len(calls) * times, cost and cost * times)
