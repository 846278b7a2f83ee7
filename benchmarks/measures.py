"""What a command costs, and what a stretch of a running process costs. Linux only."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

# Through a small process, since a child's peak memory starts at that of its parent.
_METER = """
import resource, subprocess, sys, time
started = time.monotonic()
status = subprocess.call(sys.argv[1:])
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print("", status, time.monotonic() - started, used.ru_utime + used.ru_stime, used.ru_maxrss, end="")
"""


class Measure(NamedTuple):
    seconds: float
    megabytes: float
    cpu: float = 0
    output: str = ""

    def __str__(self) -> str:
        return f"{self.seconds:6.2f} s {self.cpu:6.2f} s CPU {self.megabytes:5.0f} MB"


def of_command(*command: object, **options: Any) -> Measure:
    """Exit status 1 passes only without a traceback, as an alarm or a failed gate."""
    metered = [sys.executable, "-c", _METER, *map(str, command)]
    done = subprocess.run(metered, capture_output=True, text=True, **options)
    output, status, seconds, cpu, kilobytes = done.stdout.rsplit(" ", 4)
    if status != "0" and (status != "1" or "Traceback" in done.stderr):
        sys.exit(f"{command} failed:\n{done.stderr}")
    return Measure(float(seconds), int(kilobytes) / 1024, float(cpu), output)


def of_workbench(folder: object, *arguments: object) -> Measure:
    return of_command(sys.executable, "-m", "workbench", "-C", folder, *arguments)


def peak_megabytes(process: int | str = "self") -> float:
    return int(Path(f"/proc/{process}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


class Stopwatch:
    """The peak is the whole process's while the watch ran, with what it held before."""

    def __init__(self, process: int | None = None) -> None:
        self._process = process or os.getpid()
        Path(f"/proc/{self._process}/clear_refs").write_text("5")
        self._started = time.monotonic()

    def read(self) -> Measure:
        return Measure(time.monotonic() - self._started, peak_megabytes(self._process))
