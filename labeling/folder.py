"""Where each thing lives in a workspace folder, and the lock that writers share."""

import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from labeling.errors import InputError

_LIVE = Path("data", "live")
_ABANDONED = 3600
"""Seconds without a change, after which a part of a file is taken for what a killed command left."""


@dataclass(frozen=True)
class Folder:
    root: Path

    @classmethod
    def find(cls, start: str | os.PathLike[str] = ".") -> "Folder":
        """The workspace in a named folder, or else at or above the current one."""
        path = Path(start).resolve()
        if path.is_dir():
            for root in (path, *(path.parents if Path(start) == Path() else ())):
                if cls(root).rubric.is_file():
                    return cls(root)
        raise InputError(
            f"{path} is not a workspace: it has no rubric.yaml. Make one with `workbench init`, "
            "or name one with `workbench -C FOLDER`."
        )

    @property
    def rubric(self) -> Path:
        return self.root / "rubric.yaml"

    @property
    def judges(self) -> Path:
        return self.root / "judges.yaml"

    @property
    def state(self) -> Path:
        return self.root / "state.yaml"

    @property
    def pipeline(self) -> Path:
        return self.root / "dvc.yaml"

    @property
    def reports(self) -> Path:
        return self.root / "reports"

    @property
    def versions(self) -> Path:
        return self.root / "data" / "versions"

    @property
    def runs(self) -> Path:
        return self.root / "data" / "runs"

    @property
    def sets(self) -> Path:
        return self.root / "data" / "sets"

    @property
    def live(self) -> Path:
        """Private to this computer. It is made on first use, since a clone does not have it."""
        path = self.root / _LIVE
        # A kill or a full disk can leave it empty, and git would then be offered the store and the keys.
        if not (ignored := path / ".gitignore").exists() or not ignored.stat().st_size:
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
            ignored.write_text("*\n", encoding="utf-8")
        return path

    @property
    def store_note(self) -> Path:
        """Says which live store was in use. It is in no clone, and outlasts a deleted live folder."""
        dvc = self.root / ".dvc"
        return (dvc / "tmp" if dvc.is_dir() else self.live) / "workbench-store.json"

    @property
    def demo_note(self) -> Path:
        return self.root / _LIVE / "demo-started"

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Wait until no other thread or process writes to the workspace's files. Re-entrant."""
        from filelock import FileLock

        with FileLock(self.live / "write.lock", is_singleton=True):
            yield


def check_destination(path: Path) -> None:
    """Stop, before any work, at a file that the user named and that cannot be written."""
    if not path.parent.is_dir() or path.is_dir():
        raise InputError(f"{path} cannot be written: name a file in a folder that exists.")
    if not _is_stream(path) and not os.access(path.resolve().parent, os.W_OK):
        raise InputError(f"{path} cannot be written: its folder is read-only.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a path at which to make a file or folder, which takes the place of `path` once it is whole."""
    if _is_stream(path):
        yield path
        return
    target = path.resolve()
    partial = _out_of_sight(target) / f".unfinished-{uuid.uuid4().hex[:8]}{target.suffix}"
    try:
        remove_unfinished(partial.parent, older_than=_ABANDONED)
        yield partial
        for file in partial.iterdir() if partial.is_dir() else [partial]:
            with file.open("rb+") as written:
                os.fsync(written.fileno())
        if target.is_file():
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        if error.strerror and str(error.filename or partial).startswith(str(partial)):
            error.filename = str(path)
        raise
    finally:
        _remove(partial)


def write_text(path: Path, text: str) -> None:
    """Readers see the old text or the new, never a part."""
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="\n")


def _is_stream(path: Path) -> bool:
    """Such as /dev/stdout."""
    return path.is_char_device() or path.is_fifo()


def _out_of_sight(path: Path) -> Path:
    """In a workspace, its live folder, so that git never sees what a kill leaves. Else beside the file."""
    for root in path.parents:
        with suppress(OSError):
            # A file cannot be renamed onto another disk.
            if (root / _LIVE / ".gitignore").stat().st_dev == path.parent.stat().st_dev:
                return Folder(root).live
    return path.parent


def remove_unfinished(parent: Path, older_than: float = 0) -> None:
    with suppress(OSError):
        for partial in parent.glob(".unfinished-????????*"):
            if partial.stat().st_mtime <= time.time() - older_than:
                _remove(partial)


def _remove(path: Path) -> None:
    with suppress(OSError):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
