import re

import pytest

from tests.docs import commands_page
from tests.docs.manual import PAGES, ROOT
from workbench import Workspace

COMMANDS = dict(commands_page.commands())


def test_the_commands_page_says_what_the_help_says():
    assert commands_page.PAGE.read_text(encoding="utf-8") == commands_page.page(), commands_page.__doc__


def test_every_option_is_explained_and_names_its_value():
    options = [
        (*path, each.opts[0])
        for path, command in COMMANDS.items()
        for each in command.params
        if each.param_type_name == "option" and not (each.help and (each.is_flag or each.metavar))
    ]
    assert options == []


def test_the_python_page_lists_every_verb_and_each_has_help():
    verbs = {name for name in vars(Workspace) if not name.startswith("_")}
    page = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    assert set(re.findall(r"`(\w+)`", page.partition("## Verbs")[2])) == verbs
    assert sorted(name for name in verbs if not getattr(Workspace, name).__doc__) == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_commands_and_options_that_a_page_mentions_exist(page):
    text = page.read_text(encoding="utf-8")
    for mention in re.findall(r"`workbench (?:-C \S+ )?([a-z][^`]*)`", text):
        words = re.sub(r"\|\S*", "", mention).split()
        named = [
            command for path, command in COMMANDS.items() if path in (tuple(words[:1]), tuple(words[:2]))
        ]
        assert named, mention
        assert {word for word in words if word.startswith("--")} <= _options(named[-1]), mention
    every = set().union(*map(_options, COMMANDS.values()))
    assert set(re.findall(r"`(--[a-z-]+)", text.partition("python -m benchmarks")[0])) <= every


def _options(command):
    return {"--help", *(name for each in command.params for name in each.opts + each.secondary_opts)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_a_file_and_a_heading(page):
    for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_the_readme_leads_to_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
