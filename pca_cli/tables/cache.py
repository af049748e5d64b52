"""A cache of parsed blocks in an unnamed temporary file, so that a second pass need not parse them again."""

import os
import pickle
import shutil
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial

from pca_cli.tables.blocks import Block, Part, Request

MAX_CACHE_BYTES = 2e9  # the largest size of a cache
MAX_SHARE_OF_FREE_SPACE = 0.25  # of the disk that holds the temporary folder


class BlockCache:
    """The blocks of one pass, stored for later passes.

    The cache only saves time. If it fills up or a write fails, it is abandoned and the table is read again.
    """

    def __init__(self, request: Request) -> None:
        self._request = request
        self._lock = threading.Lock()
        self._size = 0
        self._extents: list[list[tuple[int, int]]] = []  # for each part, the size and offset of each block
        self._has_all_parts = False
        self._finished_parts = 0
        self._capacity = 0.0
        with suppress(OSError):
            self._file = tempfile.TemporaryFile()  # noqa: SIM115 (it stays open as long as the cache exists)
            weakref.finalize(self, self._file.close)
            self._capacity = min(
                MAX_CACHE_BYTES, shutil.disk_usage(tempfile.gettempdir()).free * MAX_SHARE_OF_FREE_SPACE
            )

    def serves(self, request: Request) -> bool:
        """Return True if the cache is complete, and holds the columns that `request` asks for."""
        cached = self._request
        has_columns = tuple(request.numeric) == tuple(cached.numeric) and set(request.others) <= set(cached.others)
        is_whole = self._has_all_parts and self._finished_parts == len(self._extents)  # a pass may have failed midway
        return is_whole and self._size <= self._capacity and has_columns

    def filled_from(self, parts: Iterable[Part]) -> Iterator[Part]:
        """Yield parts that store their blocks in the cache as they are read."""
        for part in parts:
            self._extents.append([])
            yield partial(self._read_and_store, part, self._extents[-1])
        self._has_all_parts = True

    def parts(self) -> Iterator[Part]:
        return (partial(self._load, extents) for extents in self._extents)

    def _read_and_store(self, part: Part, extents: list[tuple[int, int]]) -> Iterator[Block]:
        for block in part():
            if self._size >= self._capacity or not self._store(block, extents):
                self._capacity = -1
            yield block
        with self._lock:
            self._finished_parts += 1

    def _store(self, block: Block, extents: list[tuple[int, int]]) -> bool:
        """Append a block to the file and its extent to `extents`. Return False if the write fails."""
        data = pickle.dumps(block, pickle.HIGHEST_PROTOCOL)
        with self._lock:
            start = self._size
            self._size = self._size + len(data)
        extents.append((len(data), start))
        with suppress(OSError):
            return os.pwrite(self._file.fileno(), data, start) == len(data)
        return False

    def _load(self, extents: list[tuple[int, int]]) -> Iterator[Block]:
        # Unpickling is safe here, because only this process has written to the file.
        return (pickle.loads(os.pread(self._file.fileno(), size, offset)) for size, offset in extents)
