"""Tuning the command's process for speed and memory. The process of a Python caller is left as it is."""

import ctypes
import gc
import os
from contextlib import suppress

# Parameters of glibc's mallopt. By default, each thread reserves 64 MB of address space,
# and freed blocks go back to the system only to be paged in again.
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3
_M_ARENA_MAX = -8
_MALLOC_SETTINGS = {_M_ARENA_MAX: 1, _M_MMAP_THRESHOLD: 32 * 2**20, _M_TRIM_THRESHOLD: 64 * 2**20}


def tune_process() -> None:
    """Configure BLAS, matplotlib, the garbage collector and malloc. Call this before any library is loaded."""
    for library in ("OPENBLAS", "MKL", "BLIS"):
        os.environ[f"{library}_NUM_THREADS"] = "1"  # pca has threads of its own
    os.environ["VECLIB_MAXIMUM_THREADS"] = "1"
    os.environ.pop("MPLBACKEND", None)  # a notebook's backend would crash the import, and none is needed
    gc.set_threshold(200_000)  # imports make many objects and no garbage
    with suppress(AttributeError):  # a C library other than glibc may have no mallopt
        for setting, value in _MALLOC_SETTINGS.items():
            ctypes.CDLL(None).mallopt(setting, value)
