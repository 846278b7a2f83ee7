"""Export the judges' verdicts."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from calibration.judges.remaps import read_remaps, remapped
from calibration.runs import list_runs
from calibration.runs.recorded import look_up, recorded
from labeling.answers import item_keys
from labeling.conversations import digest
from labeling.errors import InputError, unknown
from labeling.exports import ITEM_COLUMNS, Exported, File, export_items
from labeling.folder import Folder
from labeling.forgotten import read_forgotten
from labeling.results import Progress, silent
from labeling.rubric import load_rubric
from labeling.versions import read_version

_COLUMNS = pa.schema(
    ITEM_COLUMNS | dict.fromkeys(("judge", "value", "reason", "failure", "text_hash"), pa.string())
)


def export_verdicts(
    folder: Folder,
    file: File,
    version: str | None = None,
    judge: str | None = None,
    progress: Progress = silent,
) -> Exported:
    """Those of each judge as it last ran, after its remap. With a version, only on its conversations."""
    rubric, gone = load_rubric(folder.rubric), read_forgotten(folder)
    runs, remaps = list_runs(folder), read_remaps(folder, rubric)
    judges = sorted({run.judge for run in runs})
    if judge is not None and judge not in judges:
        raise InputError(unknown("judge with verdicts named", judge, judges))
    frozen = read_version(folder, version).index["text_hash"] if version else None

    def rows(name: str) -> Iterator[dict[str, Any]]:
        own = [run for run in runs if run.judge == name]
        for dimension in rubric.dimensions.values():
            last = next((run for run in reversed(own) if dimension.name in run.dimensions), None)
            if last is None:
                continue
            basis = None if last.kind == "imported" else last.dimensions[dimension.name].hash
            verdicts = recorded(folder, own, dimension, basis)
            if frozen is not None:
                verdicts = verdicts.filter(pc.is_in(verdicts["text_hash"], frozen))
            verdicts = look_up(verdicts, pc.unique(item_keys(verdicts)))
            verdicts = remapped(verdicts, dimension, remaps.get((name, dimension.name)))
            for row in verdicts.sort_by(
                [("conversation_id", "ascending"), ("turn", "ascending")]
            ).to_pylist():
                if not gone or digest(row["conversation_id"]) not in gone:
                    yield row | {"judge": name}

    every = (row for name in ([judge] if judge else judges) for row in rows(name))
    return export_items(file, _COLUMNS, every, progress)
