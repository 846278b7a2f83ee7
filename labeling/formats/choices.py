"""What the user settles about a file, and the error that asks them to."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypedDict

from labeling.errors import InputError


@dataclass(frozen=True)
class Choices:
    ids: Sequence[str] = ()
    """The fields that together name a conversation."""
    roles: Mapping[str, str] = field(default_factory=dict)
    """The role of each speaker. `*` stands for all other speakers."""
    fields: Mapping[str, str] = field(default_factory=dict)
    """The column or path that holds each part, such as `content`."""
    sheet: str | None = None

    def __post_init__(self) -> None:
        """From Python, one field comes as naturally by its name as in a list, and None for no choice."""
        ids = [self.ids] if isinstance(self.ids, str) else self.ids or ()
        vars(self).update(ids=ids, roles=self.roles or {}, fields=self.fields or {})


class ReadOptions(TypedDict, total=False):
    """`Choices` as the keyword arguments of each verb that reads files."""

    ids: Sequence[str]
    roles: Mapping[str, str]
    fields: Mapping[str, str]
    sheet: str | None


@dataclass(frozen=True)
class Question:
    option: Literal["id", "role", "field", "sheet", "labeler"]
    name: str
    """The speaker or the part that is asked about, if the option takes one."""
    candidates: Sequence[str]
    proposed: str

    def __str__(self) -> str:
        setting = f"{self.name}={self.proposed}" if self.name else self.proposed
        return f"--{self.option} {shlex.quote(setting)}"


class Undecided(InputError):
    """The file leaves something open. The terminal shows the options, and the upload page a menu for each."""

    def __init__(self, problem: str, questions: Sequence[Question]) -> None:
        super().__init__(f"{problem} For example: {' '.join(map(str, questions))}")
        self.problem = problem
        self.questions = questions


def listed(names: Iterable[str], most: int = 20) -> str:
    shown = [name[:60] for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most} more" if len(shown) > most else "")


def pairs(option: str, settings: Iterable[str], example: str = "") -> dict[str, str]:
    """Read the NAME=VALUE settings of an option such as `--role` or `--field`."""
    found: dict[str, str] = {}
    for setting in settings:
        # A speaker's name may hold "=", and so may a field's path.
        name, equals, value = setting.rpartition("=") if option == "--role" else setting.partition("=")
        if not (name.strip() and equals and value.strip()):
            example = example or ("Customer=user" if option == "--role" else "content=body")
            raise InputError(
                f'{option} takes a name and a value, such as {option} {example}, not "{setting}".'
            )
        if found.setdefault(name.strip(), value.strip()) != value.strip():
            raise InputError(f'{option} is given twice for "{name}", with different values.')
    return found
