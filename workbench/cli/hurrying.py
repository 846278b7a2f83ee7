"""Cut what libraries do before a command's first call to a model: 0.3 of 1.5 seconds."""

import gc
import sys
from types import SimpleNamespace
from typing import Any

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


def _refuse_pandas(name: str, *_: object) -> None:
    if name == "pandas":
        raise ModuleNotFoundError(name)
