"""A file or a pipe as UTF-8 bytes, decompressed, and from the start as often as is needed."""

import codecs
import io
import os
import stat
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from pca_cli.errors import PcaError, UsageError
from pca_cli.files.compression import decompressed
from pca_cli.running.progress import Advance

PIECE = 2**20
STANDARD_STREAM = "-"
ENCODING_REMEDY = (
    "Name its encoding with --encoding (such as cp1252, utf-16 or gbk). "
    "If it is a workbook or an archive, save the table as CSV."
)


def display_name(path: str) -> str:
    return "standard input" if path == STANDARD_STREAM else path


@contextmanager
def open_bytes(path: str) -> Iterator[tuple[BinaryIO, BinaryIO]]:
    """The file as it is stored and as it reads once decompressed: one object, if it is plain."""
    if path == STANDARD_STREAM and os.isatty(0):
        raise UsageError("'-' reads standard input, which is a terminal. Pipe the data in, or name a file.")
    try:
        # Given a descriptor, xopen goes by the content, and not by a suffix that may be out of date.
        descriptor = os.dup(0) if path == STANDARD_STREAM else os.open(path, os.O_RDONLY)
        with open(descriptor, "rb") as stored, decompressed(stored) as content:
            yield stored, content
    except (PcaError, MemoryError):
        raise
    except Exception as error:  # each decompressor has its own class
        cause = getattr(error, "strerror", None) or f"it is damaged or cut short ({error})"
        raise PcaError(f"Cannot read {display_name(path)}: {cause}.") from None


def _version(path: str) -> tuple[int, int, int] | None:
    """The size of a regular file, and what else changes when it is written or replaced. None for a pipe."""
    try:
        status = os.stat(path)
    except OSError as error:
        raise PcaError(f"Cannot read {path}: {error.strerror}.") from None
    return (status.st_size, status.st_mtime_ns, status.st_ino) if stat.S_ISREG(status.st_mode) else None


class Source:
    """A regular file is opened again for each reading. A pipe replays the part of it that was kept."""

    def __init__(self, path: str, encoding: str) -> None:
        self.path, self.name, self.encoding = path, display_name(path), encoding
        self._version = None if path == STANDARD_STREAM else _version(path)
        self.size = self._version and self._version[0]
        self.is_utf8 = codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")
        self.can_restart = True
        self._unread = self._decoded()
        self._kept = tempfile.SpooledTemporaryFile(max_size=16 * PIECE)  # noqa: SIM115 (lives as long as we do)
        weakref.finalize(self, self._kept.close)
        self._kept_sizes: list[int] = []

    def pieces(self, keep: bool = True, advance: Advance = lambda amount: None) -> Iterator[bytes]:
        """The text from the start. Unless `keep` is set, a pipe cannot be read again afterwards."""
        self.require_unchanged()
        for piece, stored_size in self._decoded() if self.size is not None else self._replayed(keep):
            advance(stored_size)
            yield piece
        self.require_unchanged()

    def require_unchanged(self) -> None:
        if self._version and _version(self.path) != self._version:
            raise PcaError(f"{self.name} changed while it was being read. Run again once it is whole.")

    def _replayed(self, keep: bool) -> Iterator[tuple[bytes, int]]:
        assert self.can_restart, "a pipe that was not kept is being read again"
        self.can_restart = keep
        try:
            self._kept.seek(0)
            for size in self._kept_sizes:
                yield self._kept.read(size), size
            for piece, size in self._unread:
                if keep:
                    self._kept_sizes.append(self._kept.write(piece))
                yield piece, size
        except OSError as error:
            raise PcaError(
                f"Cannot keep a copy of {self.name} for a second pass: {error.strerror}. "
                "Point TMPDIR at a folder with more room, or read from a file."
            ) from None

    def _decoded(self) -> Iterator[tuple[bytes, int]]:
        """Pieces of the text, each with the number of stored bytes that it took."""
        with open_bytes(self.path) as (stored, content):
            text = None if self.is_utf8 else io.TextIOWrapper(content, self.encoding, newline="")
            position, mark = 0, codecs.BOM_UTF8
            try:
                while piece := text.read(PIECE).encode() if text else content.read(PIECE):
                    before, position = position, stored.tell() if self.size else position + len(piece)
                    yield piece.removeprefix(mark), position - before
                    mark = b""
            except UnicodeError:
                raise PcaError(f"{self.name} is not {self.encoding} text. {ENCODING_REMEDY}") from None
