"""SQLite and PostgreSQL: connections, transactions, migrations, and their errors in plain words."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from labeling.errors import Incomplete, InputError
from labeling.folder import Folder

_MIGRATIONS = Path(__file__).parent / "migrations"
_WRITERS_LOCK = 0x776F726B
# PostgreSQL's codes for a table or schema that is missing or in the way, and for a write that is refused.
_WRONG_TABLES, _NOT_ALLOWED = ("42P01", "42P07", "3F000"), ("42501", "25006")


@contextmanager
def transaction(engine: sa.Engine, write: bool) -> Iterator[sa.Connection]:
    try:
        with engine.begin() as db:
            if engine.dialect.name == "sqlite":
                db.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
            elif write:
                db.execute(sa.select(sa.func.pg_advisory_xact_lock(_WRITERS_LOCK)))
            else:
                db.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            yield db
    except sa.exc.DatabaseError as error:
        if problem := _problem(engine, error):
            raise Incomplete(problem) from error
        raise


def _problem(engine: sa.Engine, error: sa.exc.DatabaseError) -> str | None:
    """What the user can mend, as against a fault in a statement."""
    code = getattr(error.orig, "sqlite_errorname", None) or getattr(error.orig, "sqlstate", None) or ""
    said = str(error.orig).strip().partition("\n")[0].rstrip(".")
    if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
        return (
            f"The live store {engine.url.database} is damaged ({said}). Restore it from a backup. Or move it "
            "away with its -wal and -shm files, and run `workbench recover` to go on from the newest version."
        )
    if code in _WRONG_TABLES or f'database "{engine.url.database}" does not exist' in said:
        return (
            f"The live store's database is not as Workbench left it ({said}). Restore it "
            "from a backup. Or make it again, empty, and run `workbench recover`."
        )
    if code.startswith(("SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY")):
        return f"The live store {engine.url.database} cannot be used: {said}. Is the disk full, or read-only?"
    is_unusable = isinstance(error, sa.exc.OperationalError) or code in _NOT_ALLOWED
    return f"The live store cannot be used: {said}." if is_unusable else None


def address(folder: Folder) -> sa.URL:
    given = os.environ.get("WORKBENCH_DATABASE_URL")
    # The sample's labels must never get among a team's own.
    if not given or folder.demo_note.exists():
        return sqlite_address(folder)
    with suppress(ValueError, sa.exc.ArgumentError):
        if given.startswith("postgres"):
            return sa.make_url(given).set(drivername="postgresql+psycopg")
    raise InputError("WORKBENCH_DATABASE_URL must look like postgresql://user:password@host/database.")


def sqlite_address(folder: Folder) -> sa.URL:
    return sa.URL.create("sqlite", database=str(folder.live / "store.sqlite"))


def file(engine: sa.Engine) -> Path:
    return Path(str(engine.url.database))


def connect(address: sa.URL) -> sa.Engine:
    if address.drivername == "sqlite":
        options = {"timeout": 120, "isolation_level": None}
        engine = sa.create_engine(address, connect_args=options, max_overflow=-1)
        sa.event.listen(engine, "connect", _make_durable)
        return engine
    try:
        return sa.create_engine(
            address, pool_pre_ping=True, max_overflow=-1, connect_args={"connect_timeout": 10}
        )
    except ImportError as error:
        raise InputError("PostgreSQL needs Workbench to be installed with its `postgres` extra.") from error


def prepare(engine: sa.Engine) -> None:
    _migrate(engine)
    if engine.dialect.name != "sqlite":
        return
    path, opened = file(engine), file(engine).stat()

    # An open connection would go on writing to a deleted file, and report lost labels as saved.
    @sa.event.listens_for(engine, "begin")
    def refuse_once_replaced(_db: sa.Connection) -> None:
        if not (path.exists() and os.path.samestat(opened, path.stat())):
            raise Incomplete(
                "The live store was deleted or replaced while Workbench was running. Start Workbench again."
            )


def _make_durable(connection: Any, _record: Any) -> None:
    connection.execute("PRAGMA journal_mode=WAL")
    connection.execute("PRAGMA synchronous=FULL")
    connection.execute("PRAGMA foreign_keys=ON")
    # Deleted text would otherwise stay in free pages, where `forget` cannot reach it.
    connection.execute("PRAGMA secure_delete=ON")


def _migrate(engine: sa.Engine) -> None:
    known = sorted(path.name.partition("_")[0] for path in _MIGRATIONS.glob("versions/[0-9]*.py"))
    # Asked without Alembic, which takes longer to import than most commands take to run.
    with transaction(engine, write=False) as db:
        migrated = sa.inspect(db).has_table("alembic_version")
        revision = db.scalar(sa.text("SELECT version_num FROM alembic_version")) if migrated else None
    if revision == known[-1]:
        return
    if revision is not None and revision not in known:
        raise InputError(f"The live store has format {revision}, from a newer Workbench. Upgrade to open it.")

    from alembic import command
    from alembic.config import Config

    with transaction(engine, write=True) as db:
        config = Config(attributes={"connection": db})
        config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
        command.upgrade(config, "head")
