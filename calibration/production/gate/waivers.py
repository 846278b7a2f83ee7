"""A lead's word that one conversation's failure shall not hold up a release, for a while."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from calibration.production.scorers import load_scorer
from labeling.errors import InputError
from labeling.folder import Folder
from labeling.results import Result
from labeling.state import changing_section, read_section

DAYS, MOST_DAYS, LONGEST_REASON = 30, 365, 300


@dataclass(frozen=True)
class Waiver:
    judge: str
    dimension: str
    conversation_id: str
    reason: str
    by: str
    until: float
    """A test keeps its id while the assistant changes, so a waiver without an end would hide new faults."""


@dataclass(frozen=True)
class Waivers(Result):
    waivers: list[Waiver]
    table = "waivers"


def list_waivers(folder: Folder) -> Waivers:
    """Those that still hold."""
    now = datetime.now(UTC).timestamp()
    return Waivers([each for each in read_section(folder, "waivers", list[Waiver], []) if each.until > now])


def waive(
    folder: Folder, conversation_id: str, dimension: str, judge: str, reason: str, by: str, days: int = DAYS
) -> Waivers:
    """Let one conversation's failure on one dimension through the gate, and that of its replays."""
    load_scorer(folder, judge, [dimension])
    if not (conversation_id and reason.strip() and by.strip()):
        raise InputError("A waiver needs the conversation's id, a reason, and the name of the lead.")
    if len(reason) > LONGEST_REASON or not 1 <= days <= MOST_DAYS:
        raise InputError(
            f"A waiver lasts 1 to {MOST_DAYS} days, with a reason of up to {LONGEST_REASON} characters."
        )
    until = round((datetime.now(UTC) + timedelta(days)).timestamp())
    with changing_section(folder, "waivers", list[Waiver], []) as waivers:
        new = Waiver(judge, dimension, conversation_id, reason.strip(), by.strip(), until)
        waivers[:] = [*_others(folder, conversation_id, dimension, judge), new]
    return list_waivers(folder)


def withdraw_waiver(folder: Folder, conversation_id: str, dimension: str, judge: str) -> Waivers:
    """End a waiver before its time."""
    with changing_section(folder, "waivers", list[Waiver], []) as waivers:
        waivers[:] = _others(folder, conversation_id, dimension, judge)
        if waivers == list_waivers(folder).waivers:
            raise InputError(f'"{conversation_id}" has no waiver for {judge} on {dimension}.')
    return list_waivers(folder)


def _others(folder: Folder, *key: str) -> list[Waiver]:
    return [
        each
        for each in list_waivers(folder).waivers
        if (each.conversation_id, each.dimension, each.judge) != key
    ]
