"""Whether the server can save labels just now."""

import shutil
import sys
import time
from contextlib import suppress
from dataclasses import dataclass

from labeling import store
from labeling.errors import WorkbenchError
from labeling.folder import Folder
from labeling.store.settings import read_setting

_LEAST_FREE = 1_000_000
_REMEMBERED = 10
"""Seconds. A desk with unsent answers tries again more often, so this lasts for as long as saving fails."""


@dataclass
class Health:
    """It makes no trial write, which would wait behind a long import and look like an outage."""

    folder: Folder
    _cause: str = ""
    _until: float = 0

    def failed(self, error: Exception) -> None:
        """Note why a request could not use the store. The log gets it once, however often desks try."""
        now = time.monotonic()
        if str(error) != self._cause or now > self._until:
            # The log may be on the disk that is full.
            with suppress(OSError):
                print(error, file=sys.stderr, flush=True)
        self._cause, self._until = str(error), now + _REMEMBERED

    def problem(self) -> str:
        """Why not, or nothing."""
        try:
            disk = shutil.disk_usage(self.folder.live)
            # Some network drives report no size at all.
            if disk.total and disk.free < _LEAST_FREE:
                return "The server's disk is full."
            with store.reading(self.folder) as db:
                read_setting(db, "id", "")
        except (WorkbenchError, OSError) as error:
            return str(error)
        return self._cause if time.monotonic() < self._until else ""
