"""Open a workspace's live store, and refuse one that is not the store it was using.

A new store is filled from the newest version. That is right in a clone, but where a store was lost it would
hide the loss. So a store gets an id with its first write, and the workspace notes it outside git.
"""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

import msgspec
import sqlalchemy as sa

from labeling.errors import Incomplete
from labeling.folder import Folder
from labeling.store import database
from labeling.store.settings import read_setting, unfrozen_count, write_setting
from labeling.whole_files import write_text


class _Noted(msgspec.Struct):
    id: str
    postgres: str
    """The server and database, or empty for SQLite."""
    root: str = ""


@contextmanager
def reading(folder: Folder) -> Iterator[sa.Connection]:
    """One consistent view of the store, which never waits for a writer."""
    with database.transaction(_opened(folder, database.address(folder)), write=False) as db:
        yield db


@contextmanager
def writing(folder: Folder) -> Iterator[sa.Connection]:
    """All or nothing. Writers take turns, so what one reads still holds when it writes."""
    engine = _opened(folder, database.address(folder))
    if not (noted := _noted(folder)) or noted.root != str(folder.root):
        noted = _note(folder, engine)
    with database.transaction(engine, write=True) as db:
        if read_setting(db, "id", "") != noted.id:
            raise _lost(folder, noted, engine.url)
        yield db


def accept(folder: Folder) -> None:
    """Go on with whatever store is there now, or a new one."""
    folder.store_note.unlink(missing_ok=True)
    _opened.cache_clear()


@cache
def _opened(folder: Folder, address: sa.URL) -> sa.Engine:
    engine, noted = database.connect(address), _noted(folder)
    # Before any table is made, which would be in the way of a backup that is restored.
    if noted and _id(engine) != noted.id:
        if noted.postgres or not _leaves_no_label(folder, noted, address):
            engine.dispose()
            raise _lost(folder, noted, address)
        folder.store_note.unlink(missing_ok=True)
    database.prepare(engine)
    return engine


def _noted(folder: Folder) -> _Noted | None:
    with suppress(OSError, msgspec.MsgspecError, UnicodeDecodeError):
        return msgspec.json.decode(folder.store_note.read_bytes(), type=_Noted)
    return None


def _note(folder: Folder, engine: sa.Engine) -> _Noted:
    with database.transaction(engine, write=True) as db:
        noted = _Noted(read_setting(db, "id", secrets.token_hex(6)), _postgres(engine.url), str(folder.root))
        write_setting(db, "id", noted.id)
    # A server may be allowed to write to the live folder alone, and must still save labels.
    with suppress(OSError):
        folder.store_note.parent.mkdir(exist_ok=True)
        write_text(folder.store_note, msgspec.json.encode(noted).decode())
    return noted


def _id(engine: sa.Engine) -> str:
    if engine.dialect.name == "sqlite" and not database.file(engine).exists():
        return ""
    with database.transaction(engine, write=False) as db:
        return read_setting(db, "id", "") if sa.inspect(db).has_table("settings") else ""


def _leaves_no_label(folder: Folder, noted: _Noted, address: sa.URL) -> bool:
    """SQLite may be left for PostgreSQL once all is frozen, and a copy made without it has lost nothing."""
    engine = database.connect(database.sqlite_address(folder))
    if not database.file(engine).exists():
        return noted.root != str(folder.root)
    if not (_postgres(address) and _id(engine)):
        return False
    with database.transaction(engine, write=False) as db:
        return not unfrozen_count(db)


def _postgres(address: sa.URL) -> str:
    return "" if address.drivername == "sqlite" else f"{address.host or 'localhost'}/{address.database}"


def _lost(folder: Folder, noted: _Noted, address: sa.URL) -> Incomplete:
    now = _postgres(address)
    if noted.postgres == now:
        store = f"The PostgreSQL database {now}" if now else f"The live store {address.database}"
        problem = f"{store} was deleted, emptied or replaced since this workspace last used it."
        remedy = "Restore it from a backup."
    elif noted.postgres:
        problem = f"This workspace has its live store in the PostgreSQL database {noted.postgres}."
        remedy = f"Set WORKBENCH_DATABASE_URL to that{f', not to {now}' if now else ''}."
    else:
        problem = f"This workspace has its live store in {folder.live}, not in PostgreSQL."
        remedy = "Unset WORKBENCH_DATABASE_URL, and run `workbench freeze` before you move."
    return Incomplete(
        f"{problem} {remedy} Or run `workbench recover` to go on from the newest version, without what was "
        "labeled or imported since, and with new sign-in links."
    )
