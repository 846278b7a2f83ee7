"""Each command that writes, killed or out of disk at each step: run again, it ends as if undisturbed."""

import shutil

import pytest

from labeling.folder import Folder
from labeling.forgotten import read_forgotten
from labeling.versions import list_versions
from labeling.versions.freezing import freeze
from tests.building import add_chats, add_labels, chat, write_answers, write_jsonl
from tests.mishaps import MISHAPS, after_each_mishap, run_into
from tests.reading import labels, stored

pytestmark = pytest.mark.usefixtures("untracked")

COMMANDS = [
    "import conversations more.jsonl",
    "import labels more.csv",
    "import scores more.csv --judge theirs",
    "import rubric more.csv",
    "export labels out.csv",
    "export labels out.xlsx",
    "export gold out.parquet",
    "export conversations out.jsonl",
    "freeze",
    "forget a",
    "rubric add coherence",
]


@pytest.fixture
def folder(new_workspace, monkeypatch):
    monkeypatch.delenv("WORKBENCH_DATABASE_URL", raising=False)
    folder = new_workspace()
    add_chats(folder, map(chat, "abc"))
    add_labels(folder, [("a", "solved", "pass")])
    freeze(folder)
    add_labels(folder, [("b", "solved", "fail")])
    write_jsonl(folder.root / "more.jsonl", map(chat, "de"))
    write_answers(
        folder.root / "more.csv", [("c", "solved", "pass"), ("b", "solved", "pass", "expert-b")][:2]
    )
    return folder


def held(folder):
    files = {file.name: file.read_bytes() for file in folder.root.glob("*.*") if file.is_file()}
    files.pop("out.xlsx", None)
    hashes = [version.hash for version in list_versions(folder, verify=True).versions]
    return (
        stored(folder),
        labels(folder),
        hashes,
        read_forgotten(folder),
        len(list(folder.runs.glob("*/"))),
        files,
    )


def undisturbed(folder, command):
    return run_into(folder, *command.split(), mishap="kill", step=0)


@pytest.mark.parametrize("mishap", MISHAPS)
@pytest.mark.parametrize("command", COMMANDS)
def test_a_stopped_command_loses_nothing_and_works_when_run_again(folder, tmp_path, command, mishap):
    whole = Folder(shutil.copytree(folder.root, tmp_path / "whole"))
    assert undisturbed(whole, command).status == 0
    expected = held(whole)
    for copy in after_each_mishap(folder, *command.split(), mishap=mishap):
        again = undisturbed(copy, command)
        assert again.status == 0 or "already" in again.printed
        assert held(copy) == expected
