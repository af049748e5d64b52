"""Parsed blocks, kept in an unnamed temporary file so that a second pass need not parse them again."""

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

MOST_BYTES = 2e9


class BlockCache:
    """It is only a short cut: past its room, or on any failure to write, it gives up and the table is read again."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._lock = threading.Lock()
        self._size = 0
        self._places: list[list[tuple[int, int]]] = []  # of each part's blocks
        self._has_all_parts = False
        self._finished = 0  # parts
        self._room = 0.0
        with suppress(OSError):
            self._file = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as we do)
            weakref.finalize(self, self._file.close)
            self._room = min(MOST_BYTES, shutil.disk_usage(tempfile.gettempdir()).free / 4)

    def serves(self, request: Request) -> bool:
        kept = self._request
        has_columns = tuple(request.numeric) == tuple(kept.numeric) and set(request.others) <= set(kept.others)
        is_whole = self._has_all_parts and self._finished == len(self._places)  # a pass may have failed midway
        return is_whole and self._size <= self._room and has_columns

    def filled_from(self, parts: Iterable[Part]) -> Iterator[Part]:
        for part in parts:
            self._places.append([])
            yield partial(self._keeping, part, self._places[-1])
        self._has_all_parts = True

    def parts(self) -> Iterator[Part]:
        return (partial(self._kept, places) for places in self._places)

    def _keeping(self, part: Part, places: list[tuple[int, int]]) -> Iterator[Block]:
        for block in part():
            if self._size >= self._room or not self._keep(block, places):
                self._room = -1
            yield block
        with self._lock:
            self._finished += 1

    def _keep(self, block: Block, places: list[tuple[int, int]]) -> bool:
        data = pickle.dumps(block, pickle.HIGHEST_PROTOCOL)
        with self._lock:
            start = self._size
            self._size = self._size + len(data)
        places.append((len(data), start))
        with suppress(OSError):
            return os.pwrite(self._file.fileno(), data, start) == len(data)
        return False

    def _kept(self, places: list[tuple[int, int]]) -> Iterator[Block]:
        return (pickle.loads(os.pread(self._file.fileno(), *place)) for place in places)  # which only we have written
