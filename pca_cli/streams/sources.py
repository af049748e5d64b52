"""A file or a pipe as UTF-8 bytes, decompressed, and from the start as often as is needed."""

import codecs
import io
import os
import stat
import tempfile
import weakref
import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property, partial
from typing import Any, BinaryIO

from pca_cli.errors import PcaError, UsageError
from pca_cli.running.progress import Advance, ignore
from pca_cli.settings.reading import COMMON_ENCODINGS
from pca_cli.streams.compression import decompressed
from pca_cli.wording import option

PIECE = 2**20
STANDARD_STREAM = "-"
SIGNATURE_SIZE = 512  # bytes, within which every format gives itself away

Opener = Callable[[], AbstractContextManager[tuple[BinaryIO, BinaryIO]]]


def encoding_remedy() -> str:
    return f"Name its encoding with {option('encoding')} (such as {COMMON_ENCODINGS}), or save the table as CSV."


def display_name(path: str) -> str:
    return "standard input" if path == STANDARD_STREAM else path


@contextmanager
def open_bytes(path: str) -> Iterator[tuple[BinaryIO, BinaryIO]]:
    """The file as it is stored and as it reads once decompressed: one object, if it is plain."""
    if path == STANDARD_STREAM and os.isatty(0):
        raise UsageError("'-' reads standard input, which is a terminal. Pipe the data in, or name a file.")
    with reading_errors(display_name(path)):
        # Given a descriptor, xopen goes by the content, and not by a suffix that may be out of date.
        descriptor = os.dup(0) if path == STANDARD_STREAM else os.open(path, os.O_RDONLY)
        with open(descriptor, "rb") as stored, decompressed(stored) as content:
            yield stored, content


@contextmanager
def reading_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (PcaError, MemoryError):
        raise
    except Exception as error:  # each decompressor and format has its own classes
        cause = getattr(error, "strerror", None) or f"it is damaged, cut short or of a kind that is not read ({error})"
        raise PcaError(f"Cannot read {name}: {cause}.") from None


def _version(path: str) -> tuple[int, int, int] | None:
    """The size of a regular file, and what else changes when it is written or replaced. None for a pipe."""
    try:
        status = os.stat(path)
    except OSError as error:
        raise PcaError(f"Cannot read {path}: {error.strerror}.") from None
    return (status.st_size, status.st_mtime_ns, status.st_ino) if stat.S_ISREG(status.st_mode) else None


class Source:
    """A regular file is opened again for each reading. A pipe replays the part of it that was kept."""

    def __init__(self, path: str, encoding: str, inside: tuple[Opener, int] | None = None) -> None:
        """`inside` is the opener and the size of something that is no file of its own."""
        self.path = path
        self.name = display_name(path)
        self.encoding = encoding
        self._open: Opener
        self.size: int | None
        if inside:
            self._version = None
            self._open, self.size = inside
        else:
            self._version = None if path == STANDARD_STREAM else _version(path)
            self._open = partial(open_bytes, path)
            self.size = self._version[0] if self._version else None
        self.is_utf8 = codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")
        self.can_restart = True
        self._unread = self._stored()
        self._kept_sizes = list[int]()

    @classmethod
    def of_bytes(cls, name: str, data: bytes) -> "Source":
        def opened() -> AbstractContextManager[tuple[BinaryIO, BinaryIO]]:
            stream = io.BytesIO(data)
            return nullcontext((stream, stream))

        return cls(name, "utf-8", (opened, len(data)))

    def member(self, name: str, size: int) -> "Source":
        """A file in this one, which is a zip archive."""

        @contextmanager
        def opened() -> Iterator[tuple[Any, BinaryIO]]:
            with self.seekable() as stream, reading_errors(self.name), zipfile.ZipFile(stream).open(name) as stored:
                yield stored, decompressed(stored)  # type: ignore[arg-type]

        return Source(f"{self.name} ({name})", self.encoding, (opened, size))

    @property
    def is_file(self) -> bool:
        return self._version is not None

    @cached_property
    def is_plain_file(self) -> bool:
        """Whether its bytes can be read from anywhere in it, by its path."""
        if not self.is_file:
            return False
        with self._open() as (stored, content):
            return content is stored

    @property
    def start(self) -> bytes:
        if self.size is None:
            return next(self._replayed(keep=True), (b"", 0))[0][:SIGNATURE_SIZE]
        with self._open() as (_, content):
            return content.read(SIGNATURE_SIZE)

    @contextmanager
    def seekable(self) -> Iterator[BinaryIO]:
        """For the formats that are read from their end. Anything but a plain file is copied once."""
        self.require_unchanged()
        with open(self.path if self.is_plain_file else os.dup(self._whole_copy.fileno()), "rb") as stream:
            stream.seek(0)
            yield stream

    def pieces(self, keep: bool = True, advance: Advance = ignore) -> Iterator[bytes]:
        """The text from the start. Unless `keep` is set, a pipe cannot be read again afterwards."""
        self.require_unchanged()
        decoder = None if self.is_utf8 else codecs.getincrementaldecoder(self.encoding)()
        mark = codecs.BOM_UTF8
        try:
            for piece, stored_size in self._stored() if self.size is not None else self._replayed(keep):
                advance(stored_size)
                yield (decoder.decode(piece).encode() if decoder else piece).removeprefix(mark)
                mark = b""
            if decoder:
                yield decoder.decode(b"", final=True).encode()
        except UnicodeError:
            raise PcaError(f"{self.name} is not {self.encoding} text. {encoding_remedy()}") from None
        self.require_unchanged()

    def require_unchanged(self) -> None:
        if self._version and _version(self.path) != self._version:
            raise PcaError(f"{self.name} changed while it was being read. Run again once it is whole.")

    @cached_property
    def _kept(self) -> Any:
        kept = tempfile.SpooledTemporaryFile(max_size=16 * PIECE)  # noqa: SIM115 (it lives as long as we do)
        weakref.finalize(self, kept.close)
        return kept

    @cached_property
    def _whole_copy(self) -> Any:
        for _ in self._replayed(keep=True):
            pass
        self._kept.rollover()
        self._kept.flush()
        return self._kept

    def _replayed(self, keep: bool) -> Iterator[tuple[bytes, int]]:
        if not self.can_restart:
            raise PcaError(f"{self.name} is a pipe, which cannot be read again. Save it as a file first.")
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

    def _stored(self) -> Iterator[tuple[bytes, int]]:
        """Decompressed pieces, each with the number of stored bytes that it took."""
        with self._open() as (stored, content):
            position = 0
            while piece := content.read(PIECE):
                before = position
                position = stored.tell() if self.size else position + len(piece)
                yield piece, position - before
