"""Play many conversations side by side, and store each as it ends, so that a kill loses little."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from calibration.models.asking import run_async
from calibration.models.records import Stopped
from calibration.production import traffic
from calibration.simulation.planning import Plan
from calibration.simulation.playing import Stage, play
from calibration.simulation.scenarios import Cell
from calibration.simulation.troubles import SimulatorFailed
from calibration.simulation.voice import open_voice
from labeling import store
from labeling.conversations import Conversation
from labeling.folder import Folder
from labeling.results import Progress
from labeling.store.conversations import conversation_row

_SAVE_EVERY = 0.25


class Job(NamedTuple):
    cell: Cell
    run: int
    conversation_id: str


@dataclass
class Played:
    usage: dict[str, dict[str, Any]] = field(default_factory=dict)
    """For the user's model, and the assistant's if it is one."""
    failures: Counter[str] = field(default_factory=Counter)
    """Those of the simulator, by what went wrong."""
    stopped: str | None = None


def play_all(folder: Folder, plan: Plan, jobs: Sequence[Job], fresh: bool, progress: Progress) -> Played:
    from calibration.models.lines import Lines

    played, queue, done = Played(), iter(jobs), 0
    unsaved: list[Conversation] = []

    async def work(stage: Stage, lines: Lines) -> None:
        nonlocal done
        for job in queue:
            try:
                unsaved.append(await play(stage, *job))
            except SimulatorFailed as failure:
                played.failures[str(failure)] += 1
            except Stopped as stop:
                played.stopped = played.stopped or str(stop)
                lines.stop(played.stopped)
            if played.stopped:
                return
            done += 1

    async def everything() -> None:
        async with AsyncExitStack() as closing:
            lines = Lines(folder, closing)
            user = lines.open("user", plan.user, renew=fresh) if plan.user else None
            hear = open_voice(folder, plan.voice, closing) if plan.voice else None
            stage = Stage(plan.assistant, plan.assistant.open(lines, closing), user, hear)
            # Enough conversations that neither side idles while the other is slow.
            places = plan.assistant.concurrency + (plan.user.concurrency if plan.user else 0)
            workers = asyncio.gather(*(work(stage, lines) for _ in range(places)))
            closing.callback(workers.cancel)
            while not workers.done():
                await asyncio.wait([workers], timeout=_SAVE_EVERY)
                ended = unsaved[:]
                await asyncio.to_thread(_save, folder, ended)
                del unsaved[: len(ended)]
                progress("Simulating", done, len(jobs))
            workers.result()
            played.usage = {role: asdict(sender.usage) for role, sender in lines.senders.items()}

    try:
        run_async(everything())
    except Stopped as stop:
        played.stopped = str(stop)
    finally:
        _save(folder, unsaved)
    return played


def _save(folder: Folder, conversations: Sequence[Conversation]) -> None:
    if conversations:
        with store.writing(folder) as db:
            traffic.keep(folder, db, [(each.id, conversation_row(each)) for each in conversations])
