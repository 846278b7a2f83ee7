"""Act on the alarms: keep them, post the new ones, and offer uncovered traffic to the experts."""

from collections.abc import Sequence
from dataclasses import replace

import sqlalchemy as sa

from calibration.drift import webhook
from calibration.production.labeling_queue import Queued, queue_for_labels
from calibration.production.monitor.coverage import read_reference
from calibration.production.monitor.judging import COVERAGE
from calibration.production.monitor.settings import read_settings
from calibration.production.monitor.status import ALARMS, Alarm, Status, monitor_status
from labeling import store
from labeling.conversations import digest
from labeling.errors import InputError
from labeling.folder import Folder
from labeling.store.schema import readings, traffic
from labeling.store.settings import write_setting

OFFERED = 20
_LISTED = 1000


def look(
    folder: Folder, judges: Sequence[str], url: str | None, now: float | None = None
) -> tuple[Status, list[Alarm], str | None]:
    """The status, the alarms that are new in it, and why the webhook did not take them."""
    status = monitor_status(folder, judges, now)
    new = [each for each in status.alarms if each.since == status.at]
    if any(each.kind == "uncovered" for each in new):
        queue_uncovered(folder)
    _keep(folder, status.alarms)
    if not (url and (unposted := [each for each in status.alarms if not each.posted])):
        return status, new, None
    text = "\n".join([f"Workbench monitor of {folder.root.name}:", *(each.detail for each in unposted)])
    fields = ("judge", "dimension", "scenario", "detail")
    listed = [{"cause": each.kind} | {name: getattr(each, name) for name in fields} for each in unposted]
    if failure := webhook.post(url, text, alarms=listed):
        return status, new, f"The webhook did not take the alarm ({failure}). The next look tries again."
    _keep(folder, [replace(each, posted=True) for each in status.alarms])
    return status, new, None


def uncovered(folder: Folder) -> list[str]:
    """The newest conversations that are unlike the labeled ones, mixed so that the first few are a sample."""
    if not (reference := read_reference(folder, read_settings(folder).scenario_key)):
        raise InputError("There is no version with enough conversations to compare traffic with. Freeze one.")
    query = sa.select(readings.c.conversation_id).where(
        readings.c.conversation_id == traffic.c.conversation_id,
        readings.c.judge == COVERAGE[0],
        readings.c.basis == reference.basis,
        readings.c.score == 0,
    )
    with store.reading(folder) as db:
        return sorted(db.scalars(query.order_by(readings.c.day.desc()).limit(_LISTED)), key=digest)


def queue_uncovered(folder: Folder, count: int = OFFERED) -> Queued:
    """Queue live conversations that are unlike the labeled ones for the experts."""
    return queue_for_labels(folder, uncovered(folder), "unlike the labeled conversations", count)


def _keep(folder: Folder, alarms: list[Alarm]) -> None:
    with store.writing(folder) as db:
        write_setting(db, ALARMS, {"alarms": alarms})
