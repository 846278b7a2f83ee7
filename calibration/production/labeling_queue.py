"""Put conversations that production singled out before the experts."""

from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from calibration.production import traffic
from calibration.production.inputs import in_batches
from labeling import store
from labeling.conversations import in_holdout
from labeling.errors import InputError
from labeling.folder import Folder
from labeling.queue.targets import add_targets
from labeling.results import Result
from labeling.store.schema import labels, targets

MOST = 1000


@dataclass(frozen=True)
class Queued(Result):
    conversation_ids: list[str]
    held_out: int
    """Labels that were asked for on purpose come from the dev half only."""
    known: int
    """Labeled or queued already."""


def queue_for_labels(folder: Folder, ids: Sequence[str], reason: str, count: int) -> Queued:
    """The first `count` that can be targeted. They join the workspace, and so outlast the retention."""
    if not 1 <= count <= MOST:
        raise InputError(f"Queue from 1 to {MOST:,} conversations at a time, not {count}.")
    with store.writing(folder) as db:
        real = {each.id for each in traffic.list_real(db, ids)}
        dev = [key for key in ids if key in real and not in_holdout(key)]
        known = {
            key
            for column in (labels.c.conversation_id, targets.c.conversation_id)
            for part in in_batches(dev)
            for key in db.scalars(sa.select(column).where(column.in_(part)))
        }
        chosen = [key for key in dev if key not in known][:count]
        traffic.bring_in(db, chosen)
        add_targets(db, [(key, -place, reason) for place, key in enumerate(chosen)])
    return Queued(chosen, len(real) - len(dev), len(known))
