"""Find the conversations in production that a regression set should hold, and offer them to a lead."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Unpack

import msgspec
import sqlalchemy as sa

from calibration.judges.rules import RuleJudge
from calibration.production import traffic
from calibration.production.floors import read_floors
from calibration.production.inputs import in_batches, read_input
from calibration.production.regression import signals
from calibration.production.regression.drafts import add_proposals, proposal, read_draft
from calibration.production.regression.sets import DEFAULT, Entry, Kind, checked_name
from calibration.production.scorers import load_scorers
from calibration.production.scores import read_scores
from labeling import store
from labeling.errors import InputError
from labeling.folder import Folder
from labeling.formats.choices import Choices, ReadOptions
from labeling.formats.sources import Paths
from labeling.imports.transactions import catch_up
from labeling.redaction import Redactor
from labeling.results import Progress, Result, silent
from labeling.rubric import load_rubric

_TESTS = {signals.LOOP: "loop_detection", signals.HAND_OFF: "human_escalation"}


@dataclass(frozen=True)
class Proposed(Result):
    set: str
    conversation_ids: list[str]
    reasons: dict[str, int]
    """How many of them show each sign."""
    more: int = 0
    """Those that show a sign too, and wait for the next call."""
    notes: tuple[str, ...] = ()


def propose(
    folder: Folder,
    name: str = DEFAULT,
    most: int = 50,
    low_satisfaction: float | None = None,
    progress: Progress = silent,
) -> Proposed:
    """Among all stored conversations that are real, those with the most signs first. No model is called."""
    name, rubric = checked_name(name), load_rubric(folder.rubric)
    if most < 1:
        raise InputError(f"The most to propose must be 1 or more, not {most}.")
    catch_up(folder)
    with store.reading(folder) as db:
        listed = traffic.list_real(db)
        metadata = {each.id: msgspec.json.decode(each.metadata) for each in listed}
        low = signals.dissatisfied(metadata, low_satisfaction)
        repeats, untimed = signals.came_back(metadata)
        failed, ruled_out = _judges_failures(folder, db, listed)
        draft = read_draft(folder, db, name)
        waiting = sorted(metadata.keys() - {*draft.members, *draft.proposed, *draft.rejected})
        signs: dict[str, list[str]] = {}
        others = {signals.LOW: low, signals.GUARDRAIL: ruled_out, signals.REPEAT: repeats}
        for done, part in enumerate(in_batches(waiting, 1000)):
            progress("Looking for signs", done * 1000, len(waiting))
            for each in traffic.read_conversations(db, part):
                if found := {*signals.own_signs(each), *(sign for sign in others if each.id in others[sign])}:
                    signs[each.id] = sorted(found)
        chosen = sorted(signs, key=lambda key: (-len(signs[key]), -len(failed[key]), key))[:most]
        entries = [
            proposal(each, signs[each.id], [key for key in rubric.dimensions if key in tested])
            for each in traffic.read_conversations(db, chosen)
            for tested in [{*failed[each.id], *map(_TESTS.get, signs[each.id])}]
        ]
    added = add_proposals(folder, entries, name).conversation_ids
    unclear = (
        f"{untimed:,} conversations were left out of the search for repeat contact: they have no start "
        "time, or one in which the day cannot be told from the month."
    )
    reasons = Counter(sign for key in added for sign in signs[key])
    return Proposed(name, added, dict(reasons), len(signs) - len(chosen), (unclear,) if untimed else ())


def propose_files(
    folder: Folder,
    paths: Paths,
    name: str = DEFAULT,
    kind: Kind | None = None,
    dimensions: Sequence[str] = (),
    *,
    redact: bool = False,
    **options: Unpack[ReadOptions],
) -> Proposed:
    """Every conversation in the files, such as adversarial ones that someone wrote or simulated."""
    tested = [load_rubric(folder.rubric)[each].name for each in dimensions]
    entries: dict[str, Entry] = {}
    for where, each in read_input(paths, Choices(**options), silent, Redactor(folder) if redact else None):
        entry = proposal(each, ["from a file"], tested, kind)
        if entries.setdefault(each.id, entry).conversation.text_hash != each.text_hash:
            raise InputError(
                f'{where}: the id "{each.id}" names two conversations. Tell them apart with --id.'
            )
    added = add_proposals(folder, entries.values(), name)
    return Proposed(added.set, added.conversation_ids, {"from a file": len(added.conversation_ids)})


def _judges_failures(
    folder: Folder, db: sa.Connection, listed: Sequence[traffic.Listed]
) -> tuple[dict[str, set[str]], set[str]]:
    """The dimensions on which any judge failed each conversation, and the conversations that broke a rule."""
    floors = read_floors(folder, load_rubric(folder.rubric))
    failed: dict[str, set[str]] = defaultdict(set)
    ruled_out = set()
    for scorer in load_scorers(folder):
        for name in scorer.dimensions.keys() & floors.keys():
            for each in read_scores(db, scorer, name, listed, reasons=False):
                if any(each.verdicts) and floors[name].grade(each.verdicts).below:
                    failed[each.conversation_id].add(name)
                    if isinstance(scorer.judge, RuleJudge):
                        ruled_out.add(each.conversation_id)
    return failed, ruled_out
