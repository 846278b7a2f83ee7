"""docs/commands.md, from the commands' own help. Write it anew with `python -m tests.docs.commands_page`."""

import re
from itertools import groupby

import typer

from tests.docs.manual import ROOT
from workbench.cli.main import app

PAGE = ROOT / "docs" / "commands.md"
OPENING = """\
# Commands

`workbench [-C DIR] COMMAND`. `-C` names the workspace, if it is not the current folder or one above it. File
arguments are relative to where you stand. `workbench COMMAND --help` prints what this page says.

Each command takes `--json`, which prints one JSON object on standard output and all else on standard error.
An error is then `{"error": "…"}`.

| Exit status | Means |
|---|---|
| 0 | Done |
| 1 | An alarm, or a failed gate |
| 2 | Bad input. Nothing was changed. |
| 3 | Incomplete, such as judge calls that failed |
"""


def commands(group=None, path=()):
    """Each command that can be run, with the words that name it."""
    for name, command in (group or typer.main.get_command(app)).commands.items():
        inner = hasattr(command, "commands")
        if not inner or command.invoke_without_command:
            yield (*path, name), command
        if inner:
            yield from commands(command, (*path, name))


def page():
    top = typer.main.get_command(app).commands
    shared = _shared_options()
    parts = [OPENING, "These options mean the same wherever a command takes them.\n", _table(shared)]
    for panel, members in groupby(commands(), lambda each: top[each[0][0]].rich_help_panel):
        parts += [f"## {panel}\n", *(_section(path, command, shared) for path, command in members)]
    return "\n".join(parts)


def _shared_options():
    rows = [row for _, command in commands() for row in _rows(command) if row[0].startswith("`--")]
    return [row for row in dict.fromkeys(rows) if rows.count(row) >= 4]


def _section(path, command, shared):
    about, *examples = re.split(r"\s*Example: ", command.help)
    arguments = [_argument(each) for each in command.params if each.param_type_name == "argument"]
    parts = [f"### `{' '.join([*path, *arguments])}`\n", " ".join(about.split()) + "\n"]
    if examples:
        parts.append("```sh\n" + "".join(" ".join(each.split()) + "\n" for each in examples) + "```\n")
    if own := [row for row in _rows(command) if row not in shared]:
        parts.append(_table(own))
    if also := [name for name, meaning in _rows(command) if (name, meaning) in shared]:
        parts.append(f"Also {', '.join(also)}.\n")
    return "\n".join(parts)


def _argument(argument):
    name = argument.display_name_raw.upper() + "…" * (argument.nargs != 1)
    return name if argument.required else f"[{name}]"


def _rows(command):
    rows = []
    for each in command.params:
        if each.param_type_name == "argument":
            rows += [(f"`{each.display_name_raw.upper()}`", each.help)] if each.help else []
        elif each.opts != ["--json"]:
            name = ", ".join(each.opts + each.secondary_opts) + (f" {each.metavar}" if each.metavar else "")
            usual = each.default and each.show_default and not each.is_flag
            meaning = [each.help, each.required and "Required.", usual and f"Default: {each.default}."]
            rows.append((f"`{name}`", " ".join(filter(None, meaning))))
    return rows


def _table(rows):
    lines = [" | ".join(cell.replace("|", r"\|") for cell in row) for row in rows]
    return "| | |\n|---|---|\n" + "".join(f"| {line} |\n" for line in lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
