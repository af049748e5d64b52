"""Setting the command's own process up for our work. A Python caller's process is left as it is."""

import ctypes
import gc
import os
from contextlib import suppress

# Or each of glibc's threads reserves 64 MB of addresses, and gives blocks back only to fault them in again.
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3
_M_ARENA_MAX = -8
_MALLOC_SETTINGS = {_M_ARENA_MAX: 1, _M_MMAP_THRESHOLD: 32 * 2**20, _M_TRIM_THRESHOLD: 64 * 2**20}


def tune_process() -> None:
    """Before any library is loaded."""
    for library in ("OPENBLAS", "MKL", "BLIS"):
        os.environ[f"{library}_NUM_THREADS"] = "1"  # pca has threads of its own
    os.environ["VECLIB_MAXIMUM_THREADS"] = "1"
    os.environ.pop("MPLBACKEND", None)  # a notebook's backend would crash the import, and none is needed
    gc.set_threshold(200_000)  # imports make many objects and no garbage
    with suppress(AttributeError):  # another C library
        for setting, value in _MALLOC_SETTINGS.items():
            ctypes.CDLL(None).mallopt(setting, value)
