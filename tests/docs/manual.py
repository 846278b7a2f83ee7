"""The manual's pages, and the examples on them."""

import re
from pathlib import Path
from textwrap import dedent

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    found = re.findall(
        r"^ *```(\w*)\n(.*?)^ *```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )
    return [dedent(text) for marked, text in found if marked == language]


def examples(language, starting=""):
    """For `parametrize`. The tutorial needs the public data, so it has a test of its own."""
    return [
        pytest.param(text, id=f"{page.stem}: {text.splitlines()[0][:60]}")
        for page in PAGES
        for text in blocks(page, language)
        if page.stem != "tutorial" and re.match(rf"(#.*\n)*{starting}", text)
    ]
