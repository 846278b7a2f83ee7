"""The commands that freeze versions, list them, and go on from one."""

from typing import Annotated

import typer

from workbench import tables
from workbench.cli import terminal
from workbench.cli.terminal import Json, folder, progress_bars, say, show, table
from workbench.words import count

commands = typer.Typer()


@commands.command(rich_help_panel=terminal.LABEL)
def freeze(
    message: Annotated[
        str, typer.Option("--message", "-m", metavar="TEXT", help="What is new in this version.")
    ] = "",
    json: Json = False,
) -> None:
    """Freeze the labeled conversations as the next version, if anything changed.

    Example: workbench freeze -m "First 100 refund chats"
    """
    from labeling.versions.freezing import Frozen, freeze

    def describe(result: Frozen) -> None:
        if not result.created:
            return say(f"Nothing changed since {result.version}.")
        held = {"conversation": result.conversations, "label": result.labels, "ruling": result.rulings}
        counts = ", ".join(count(number, noun) for noun, number in held.items())
        say(f"Froze {result.version} ({result.hash[:12]}): {counts}.")
        say("Commit the workspace with git to share it. Next: `workbench calibrate`.")

    with progress_bars() as progress:
        frozen = freeze(folder(), message, progress)
    show(frozen, json, describe, frozen.problems)


@commands.command(rich_help_panel=terminal.LABEL)
def versions(
    verify: Annotated[bool, typer.Option("--verify", help="Check each version against its hash.")] = False,
    json: Json = False,
) -> None:
    """List the frozen versions.

    Example: workbench versions --verify
    """
    from labeling.versions import VersionList, list_versions

    def describe(result: VersionList) -> None:
        if not result.versions:
            return say("There is no version yet. Label some conversations, then run `workbench freeze`.")
        table(*tables.versions(result.versions))
        if result.verified:
            say("Every version matches its hash.")

    show(list_versions(folder(), verify), json, describe)


@commands.command(rich_help_panel=terminal.LABEL)
def recover(json: Json = False) -> None:
    """Go on from the newest version, after the live store was lost and no backup is left.

    Example: workbench recover
    """
    from labeling.versions.resuming import Recovered, recover

    def describe(result: Recovered) -> None:
        held = f"{count(result.conversations, 'conversation')} and {count(result.answers, 'answer')}"
        say(f"The live store has {held}{f', with all of {result.version}' if result.version else ''}.")
        say("If it is a new one, import the unlabeled conversations and invite the team again.")

    show(recover(folder()), json, describe)
