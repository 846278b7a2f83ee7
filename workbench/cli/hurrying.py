"""Cut what libraries do before a command's first call to a model: 0.5 of 1.5 seconds."""

import gc
import sys
from collections.abc import Callable
from functools import wraps
from types import SimpleNamespace
from typing import Any, ParamSpec

Given = ParamSpec("Given")

_START_UP = 700_000
"""More objects than the imports make. None of them is garbage."""


def hurry() -> None:
    """For a command's own process only."""
    usual = gc.get_threshold()
    gc.set_threshold(_START_UP)
    gc.callbacks.append(lambda *_: gc.set_threshold(*usual))
    # httpx loads its own command line, with Click and Pygments, wherever it can.
    modules: dict[str, Any] = sys.modules
    modules.setdefault("httpx._main", None)

    import pyarrow as pa

    # At its first value Arrow loads pandas, only to see whether it was handed a Series. If that fails, it
    # waits until it is asked for a DataFrame.
    finder: Any = SimpleNamespace(find_spec=_refuse_pandas)
    sys.meta_path.insert(0, finder)
    try:
        pa.scalar(0)
    finally:
        sys.meta_path.remove(finder)


def roomy(command: Callable[Given, None]) -> Callable[Given, None]:
    """Run a command above one large frame, whose block of memory has room for all that it calls.

    CPython takes its stack in blocks of 16 kB, and gives each back on leaving it. Deep imports that call
    to and fro across the edge of one cause 20,000 page faults.
    """

    def run(*arguments: Given.args, **options: Given.kwargs) -> None:
        command(*arguments, **options)

    run.__code__ = run.__code__.replace(co_stacksize=70_000)
    return wraps(command)(run)


def _refuse_pandas(name: str, *_: object) -> None:
    if name == "pandas":
        raise ModuleNotFoundError(name)
