"""Replace personal data by placeholders such as [EMAIL_3fa91c07]. One value always gets the same one."""

import hmac
import os
import re
import secrets
from collections.abc import Container, Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from labeling import personal_data
from labeling.conversations import Conversation, Message, canonical_json
from labeling.folder import Folder
from labeling.formats import limits
from labeling.formats.fields import as_text, fold, unpacked
from labeling.whole_files import write_text

_PERSON = "(customer|user|client|contact|passenger|patient|requester|sender|author|billing|shipping)"
_FIELDS = {
    "name": re.compile(f"{_PERSON}?(first|last|full|given|family|sur)name|{_PERSON}name"),
    "address": re.compile(rf"({_PERSON}|street|home|postal)?address(line)?\d?|street"),
    "birthday": re.compile(f"{_PERSON}?(dob|birthday|birthdate|dateofbirth)"),
    "phone": re.compile(f"{_PERSON}?(phone|mobile|telephone)(number)?"),
    "ip": re.compile(f"{_PERSON}?ip(address)?"),
}
"""Data that no pattern can tell is known by the field that holds it, and then replaced wherever it stands."""
_PLACEHOLDER = re.compile(r"\[[A-Z]+_[0-9a-f]{8}\]")

Known = tuple[re.Pattern[str], dict[str, str]] | None


class Redactor:
    def __init__(self, folder: Folder) -> None:
        self._key = _key(folder)

    def conversation(self, conversation: Conversation) -> Conversation:
        """Ids of tool calls stay, and the conversation's own unless it holds an email address."""
        data = [call.arguments for message in conversation.messages for call in message.tool_calls]
        data += [message.content for message in conversation.messages if message.role == "tool"]
        known = self._known([conversation.metadata, *data])
        messages = tuple(self._message(message, known) for message in conversation.messages)
        return Conversation(self.id(conversation.id), messages, self.value(conversation.metadata, known))

    def id(self, name: str) -> str:
        return self.text(name) if "@" in name else name

    def text(self, text: str, known: Known = None) -> str:
        parts, position = [], 0
        for found in sorted(personal_data.find(text), key=lambda found: (found.start, -found.end)):
            if found.start >= position:
                parts += [text[position : found.start], self._placeholder(found.kind, found.bare)]
                position = found.end
        parts.append(text[position:])
        if known:
            pattern, placeholders = known
            parts[::2] = [pattern.sub(lambda match: placeholders[match[0]], part) for part in parts[::2]]
        return "".join(parts)

    def _placeholder(self, kind: str, bare: str) -> str:
        # Keyed, because a plain hash of a phone number is undone by trying them all.
        # Ten digits leave out a country or trunk code, so that each spelling of a number gets the same one.
        value = bare[-10:] if kind == "phone" else bare
        return f"[{kind.upper()}_{hmac.digest(self._key, value.encode(), 'sha256').hex()[:8]}]"

    def _known(self, data: list[Any]) -> Known:
        placeholders: dict[str, str] = {}
        for kind, value in _by_field(data):
            words = value.split() if kind == "name" else [value]
            for word in (word for word in words if len(word) > 1):
                placeholder = self._placeholder(kind, personal_data.bare(word))
                placeholders |= dict.fromkeys((word, word.upper(), word.title()), placeholder)
        if not placeholders:
            return None
        values = "|".join(map(re.escape, sorted(placeholders, key=len, reverse=True)))
        return re.compile(rf"(?<![A-Za-z0-9])(?:{values})(?![A-Za-z0-9])"), placeholders

    def _message(self, message: Message, known: Known) -> Message:
        is_person = message.name and message.role in ("user", "agent", "note")
        is_person = is_person and not _PLACEHOLDER.fullmatch(message.name)
        return replace(
            message,
            content=self.value(message.content, known),
            tool_calls=tuple(
                replace(call, arguments=self.value(call.arguments, known)) for call in message.tool_calls
            ),
            name=self._placeholder("name", personal_data.bare(message.name)) if is_person else message.name,
            context=tuple(self.value(passage, known) for passage in message.context),
            blocks=tuple(
                canonical_json(self.value(msgspec.json.decode(block), known)) for block in message.blocks
            ),
        )

    def value(self, value: Any, known: Known = None) -> Any:
        """Anything that JSON can hold."""
        if isinstance(value, dict):
            return {self.id(key): self.value(held, known) for key, held in value.items()}
        if isinstance(value, list):
            return [self.value(held, known) for held in value]
        if type(value) is int and value > 10**6:
            return value if (hidden := self.text(str(value), known)) == str(value) else hidden
        if not isinstance(value, str):
            return value
        # Inside JSON, an escape such as \n would hide where an address begins.
        if (inner := _unpacked(value)) is not value:
            return value if (changed := self.value(inner, known)) == inner else as_text(changed)
        return self.text(value, known)


def redacted_id(folder: Folder, name: str, among: Container[str]) -> str:
    """The id under which a conversation was stored, if that was redacted."""
    return hidden if "@" in name and (hidden := Redactor(folder).id(name)) in among else name


def _unpacked(value: Any) -> Any:
    """JSON in a string that is nested too deeply to be walked is treated as text."""
    inner = unpacked(value)
    return value if inner is not value and limits.is_too_deep(inner) else inner


def _by_field(value: Any, owner: str = "") -> Iterator[tuple[str, str]]:
    value = _unpacked(value)
    if isinstance(value, list):
        for each in value:
            yield from _by_field(each, owner)
    elif isinstance(value, dict):
        for key, held in value.items():
            names = (fold(key), fold(owner).removesuffix("s") + fold(key))
            kind = next((kind for kind, field in _FIELDS.items() if any(map(field.fullmatch, names))), None)
            if kind and type(held) in (str, int) and len(str(held)) < 200 and "@" not in str(held):
                yield kind, _PLACEHOLDER.sub("", str(held)).strip()
            else:
                yield from _by_field(held, key)


def _key(folder: Folder) -> bytes:
    if shared := os.environ.get("WORKBENCH_REDACTION_KEY"):
        return shared.encode()
    path = folder.live / "redaction.key"
    if not path.exists():
        with folder.writing():
            if not path.exists():
                write_text(path, secrets.token_hex(32))
    return path.read_bytes().strip()
