"""Setting the process up for our work: all of it for the command, and a little for a Python caller."""

import ctypes
import gc
import os
import sys
from contextlib import suppress
from functools import cache
from traceback import walk_stack

_MALLOC_SETTINGS = {-8: 1, -3: 32 * 2**20, -1: 64 * 2**20}  # M_ARENA_MAX, M_MMAP_THRESHOLD, M_TRIM_THRESHOLD


def tune_process() -> None:
    """Before any library is loaded."""
    for library in ("OPENBLAS", "MKL", "BLIS"):
        os.environ[f"{library}_NUM_THREADS"] = "1"  # pca has threads of its own
    os.environ["VECLIB_MAXIMUM_THREADS"] = "1"
    os.environ.pop("MPLBACKEND", None)  # a notebook's backend would crash the import, and none is needed
    sys.meta_path.insert(0, _NoArrowForPandas())
    gc.set_threshold(200_000)  # imports make many objects and no garbage
    # Or each of glibc's threads reserves 64 MB of addresses, and gives blocks back only to fault them in again.
    with suppress(AttributeError):  # another C library
        for setting, value in _MALLOC_SETTINGS.items():
            ctypes.CDLL(None).mallopt(setting, value)


@cache
def prime_allocator() -> None:
    """The mild way, for a caller's process: glibc keeps freed blocks up to the largest that it has seen."""
    bytes(31 * 2**20)


class _NoArrowForPandas:
    """pandas loads pyarrow if it is installed. That takes an eighth of a short run, and only Parquet needs it."""

    def find_spec(self, name: str, *_: object) -> None:
        if name == "pyarrow" and any(frame.f_globals.get("__name__") == "pandas" for frame, _ in walk_stack(None)):
            raise ModuleNotFoundError(name=name)
