"""After `forget`, nothing that a judge wrote about the conversation is left, and no figure has moved."""

import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from calibration.calibrate import calibrate
from calibration.drift import check
from calibration.forgetting import forget
from calibration.models.cache import open_cache
from calibration.reanchoring.halves import split
from calibration.reanchoring.review.queues import View, review_queue
from calibration.sql import sql
from labeling import dvc
from labeling.folder import Folder
from tests import drifting
from tests.mishaps import after_each_mishap
from tests.mock_model import MockModel

KEYS = [f"c{n}" for n in range(12)]


def quoting(call):
    key = call.user.partition("question 1 of ")[2].split()[0]
    return {"reason": f"The user said secret-{key}.", "score": drifting.verdict(key, "kind", 0.5)}


def holders(folder, key):
    """Every file with the judge's words on a conversation, DVC's cache and SQLite's free pages included."""
    found = []
    for path in (path for path in folder.root.rglob("*") if path.is_file()):
        content = path.read_bytes()
        if content.startswith(b"PAR1"):
            content = str(pq.read_table(pa.BufferReader(content)).to_pylist()).encode()
        found += [path] * (f"secret-{key}.".encode() in content)
    return found


@pytest.fixture
def judged(new_workspace):
    def make(server):
        folder = new_workspace(drifting.rubric(["kind"]))
        drifting.add_version(folder, KEYS, ["kind"])
        drifting.use_model(folder, server)
        return folder, calibrate(folder).judges

    return make


def test_no_file_keeps_a_reason_and_later_scorings_add_none(judged, tmp_path):
    with MockModel(quoting) as server:
        folder, figures = judged(server)
        assert len(holders(folder, "c1")) == 3
        clone = Folder(shutil.copytree(folder.root, tmp_path / "clone"))

        assert len(forget(folder, ["c1"]).runs) == 1
        assert holders(folder, "c1") == [] and len(holders(folder, "c2")) == 2
        assert calibrate(folder, offline=True).judges == figures
        (run,) = folder.runs.glob("*/")
        assert dvc.tracked_hash(run) == dvc.folder_hash(run)

        check(folder)
        drifting.use_model(folder, server, "another")
        calibrate(folder)
        assert len(server.calls) == 36 and holders(folder, "c1") == []

    shutil.copy(folder.state, clone.state)
    with open_cache(clone):
        assert [path for path in holders(clone, "c1") if "live" in path.parts] == []


def test_it_is_offered_neither_for_review_nor_as_an_anchor(judged, untracked):
    with MockModel(quoting) as server:
        folder, _ = judged(server)
    key = review_queue(folder, View("judge")).disputes[0].conversation_id
    forget(folder, [key])
    assert key not in [each.conversation_id for each in review_queue(folder, View("judge"), True).disputes]
    assert key not in [each.conversation.id for each in split(folder, "main", "kind", True).examples.items]


def test_a_run_that_is_not_fetched_is_named(judged, untracked):
    with MockModel(quoting) as server:
        folder, _ = judged(server)
    (run,) = folder.runs.glob("*/")
    (run / "verdicts.parquet").unlink()
    assert forget(folder, ["c1"]).unchecked_versions == [f"run {run.name}"]


def test_a_stopped_forget_leaves_the_run_readable_and_is_finished_by_the_next(judged, untracked):
    with MockModel(quoting) as server:
        folder, _ = judged(server)
    for copy in after_each_mishap(folder, "forget", "c1", every=2):
        assert sql(copy, "select count(value) as n from runs").rows == [{"n": 12}]
        forget(copy, ["c1"])
        assert holders(copy, "c1") == []
