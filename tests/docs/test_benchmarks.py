"""The benchmarks take too long for CI. This keeps them from falling behind the code and the manual."""

import importlib
import re
from pathlib import Path

import pytest

from benchmarks.every_feature.steps import STEPS
from tests.docs import commands_page
from tests.docs.manual import PAGES

NAMED = {name for page in PAGES for name in re.findall(r"python -m (benchmarks\.\w+)", page.read_text())}


@pytest.mark.parametrize("name", sorted(NAMED - {"benchmarks.gguf_from_hub"}))
def test_a_benchmark_that_the_manual_names_can_be_started(name):
    module = importlib.import_module(name)
    if Path(module.__file__).name == "__init__.py":
        module = importlib.import_module(f"{name}.__main__")
    assert 'if __name__ == "__main__":' in Path(module.__file__).read_text()


def test_every_command_is_timed():
    timed = [f"{step} " for step in STEPS]
    named = [" ".join(path) for path, _ in commands_page.commands()]
    missing = [name for name in named if not any(step.startswith(f"{name} ") for step in timed)]
    assert missing == ["demo", "init", "serve"], "those three are timed apart"
