"""A judge of any kind as production uses it: on whole conversations, and with its remap."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import pyarrow as pa

from calibration.judges import Failure, Item, Judge, Scored, Verdict, load_judges
from calibration.judges.functions import Function
from calibration.judges.learned import LearnedJudge
from calibration.judges.python import PythonJudge
from calibration.judges.remaps import Remap, read_remaps, remapped
from calibration.runs import Basis, Run, list_runs
from calibration.runs.recorded import imported_judges, recorded
from labeling.conversations import WHOLE, Conversation
from labeling.errors import InputError, unknown
from labeling.folder import Folder
from labeling.results import Progress, silent
from labeling.rubric import Dimension, load_rubric

Verdicts = tuple[Verdict | None, ...]
"""On each turn in order, or just one on a whole conversation. None where there is none yet."""


class Judged(NamedTuple):
    conversation_id: str
    text_hash: str
    dimension: str
    verdicts: Verdicts


@dataclass(frozen=True)
class Batch:
    judged: list[Judged]
    """Conversation by conversation, each with all the dimensions."""
    usage: dict[str, Any] = field(default_factory=dict)
    stopped: str | None = None


@dataclass(frozen=True, eq=False)
class Scorer:
    folder: Folder
    name: str
    judge: Judge | None
    """None for imported scores, which can only be looked up."""
    dimensions: dict[str, Dimension]
    remaps: dict[str, Remap]
    runs: list[Run]

    @cached_property
    def bases(self) -> dict[str, str]:
        """For each dimension, a hash of all that decides the verdicts before the remap."""
        return {name: Basis.of(dimension, self.judge).hash for name, dimension in self.dimensions.items()}

    @cached_property
    def in_runs(self) -> dict[tuple[str, str, str], dict[int, Verdict]]:
        """What calibration or an import recorded, by conversation, text hash and dimension, then by turn."""
        found: dict[tuple[str, str, str], dict[int, Verdict]] = defaultdict(dict)
        for name, dimension in self.dimensions.items() if self.runs else ():
            table = recorded(self.folder, self.runs, dimension, self.bases[name] if self.judge else None)
            columns = ("conversation_id", "text_hash", "turn", "value", "failure", "reason", "doubt", "cited")
            for key, text, turn, *cells in zip(*(table[each].to_pylist() for each in columns), strict=True):
                if not isinstance((turns := found[key, text, name]).get(turn), Scored):
                    turns[turn] = verdict_of(*cells)
        return dict(found)

    @property
    def batch_size(self) -> int:
        """In conversations. A learned judge is trained anew for each batch."""
        return 10_000 if isinstance(self.judge, LearnedJudge) else 1000

    def silenced(self) -> "Scorer":
        """One that gives no verdict at all."""
        return replace(self, judge=None, runs=[])

    def turns(self, dimension: str, count: int) -> Sequence[int]:
        """The items of a conversation with so many turns."""
        return range(1, count + 1) if self.dimensions[dimension].level == "turn" else (WHOLE,)

    def from_runs(self, conversation_id: str, text_hash: str, dimension: str, turns: int) -> Verdicts:
        known = self.in_runs.get((conversation_id, text_hash, dimension), {})
        return tuple(map(known.get, self.turns(dimension, turns)))

    def score(
        self, conversations: Iterable[Conversation], progress: Progress = silent, fresh: bool = False
    ) -> Batch:
        """The verdicts as they count, after the remap. Nothing is stored but the model's replies."""
        held = list(conversations)
        known = [
            Judged(each.id, text, name, (None,) * len(verdicts) if fresh and self.judge else verdicts)
            for each in held
            for text, turns in [(each.text_hash, len(each.turns))]
            for name in self.dimensions
            for verdicts in [self.from_runs(each.id, text, name, turns)]
        ]
        batch = self.complete(held, known, progress, fresh)
        return replace(batch, judged=self.counting(batch.judged))

    def complete(
        self, conversations: Sequence[Conversation], known: list[Judged], progress: Progress, fresh: bool
    ) -> Batch:
        """Ask for each verdict that is missing or failed. `known` is in the order of `Batch.judged`."""
        places, items = [], []
        for at, each in enumerate(known if self.judge else ()):
            conversation, dimension = (
                conversations[at // len(self.dimensions)],
                self.dimensions[each.dimension],
            )
            for position, verdict in enumerate(each.verdicts):
                if not isinstance(verdict, Scored):
                    places.append((at, position))
                    items.append(Item(conversation, dimension, position + (dimension.level == "turn")))
        if not (self.judge and items):
            return Batch(known)
        scoring = self.judge.score(items, progress, fresh)
        verdicts = [list(each.verdicts) for each in known]
        for (at, position), verdict in zip(places, scoring.verdicts, strict=True):
            verdicts[at][position] = verdict or verdicts[at][position]
        judged = [Judged(*each[:3], tuple(own)) for each, own in zip(known, verdicts, strict=True)]
        return Batch(judged, scoring.usage, scoring.stopped)

    def counting(self, judged: list[Judged]) -> list[Judged]:
        """After the remap."""
        for name, remap in self.remaps.items():
            own = (each.verdicts for each in judged if each.dimension == name)
            given = list({each.value for verdicts in own for each in verdicts if isinstance(each, Scored)})
            moved = remapped(pa.table({"value": pa.array(given, pa.string())}), self.dimensions[name], remap)
            values = dict(zip(given, moved["value"].to_pylist(), strict=True))
            judged = [_renamed(each, values) if each.dimension == name else each for each in judged]
        return judged

    @contextmanager
    def ready(self) -> Iterator["Scorer"]:
        """For many batches: a Python judge's module is run once, not for each."""
        if not isinstance(self.judge, PythonJudge):
            yield self
            return
        with self.judge.function.loaded() as loaded:
            yield replace(
                self, judge=replace(self.judge, function=_Held(**vars(self.judge.function), held=loaded))
            )


def load_scorers(folder: Folder, judge: str | None = None, dimensions: Sequence[str] = ()) -> list[Scorer]:
    """Every judge, or the named one, on those of its dimensions that are named, or on all."""
    rubric, runs = load_rubric(folder.rubric), list_runs(folder)
    judges, remaps = load_judges(folder, rubric), read_remaps(folder, rubric)
    answered = imported_judges(runs) | {name: set(each.dimensions) for name, each in judges.items()}
    if judge is not None and judge not in answered:
        raise InputError(unknown("judge", judge, answered))
    for name in (rubric[name].name for name in dimensions):
        if judge is not None and name not in answered[judge]:
            raise InputError(f"{judge} does not score {name}, only {', '.join(sorted(answered[judge]))}.")
    scorers = []
    for name in [judge] if judge else dict.fromkeys([*judges, *answered]):
        own = {
            key: dimension
            for key, dimension in rubric.dimensions.items()
            if key in answered[name] and (key in dimensions or not dimensions)
        }
        moved = {key: remaps[name, key] for key in own if (name, key) in remaps}
        if own:
            scorers.append(
                Scorer(folder, name, judges.get(name), own, moved, [r for r in runs if r.judge == name])
            )
    return scorers


def load_scorer(folder: Folder, judge: str, dimensions: Sequence[str] = ()) -> Scorer:
    if not (found := load_scorers(folder, judge, dimensions) if judge else []):
        raise InputError(f'The judge "{judge}" scores no dimension of today\'s rubric.')
    return found[0]


def verdict_of(value: Any, failure: Any, reason: Any = "", doubt: Any = None, cited: Any = "") -> Verdict:
    """From the cells of a stored verdict."""
    if value is None:
        return Failure(failure, reason or "")
    return Scored(value, reason or "", doubt, tuple(map(int, cited.split(","))) if cited else ())


def _renamed(judged: Judged, values: Mapping[str, str]) -> Judged:
    verdicts = (
        Scored(values[each.value], each.reason, each.doubt, each.cited) if isinstance(each, Scored) else each
        for each in judged.verdicts
    )
    return Judged(*judged[:3], tuple(verdicts))


@dataclass(frozen=True)
class _Held(Function):
    held: Callable[..., Any]

    @contextmanager
    def loaded(self) -> Iterator[Callable[..., Any]]:
        yield self.held
