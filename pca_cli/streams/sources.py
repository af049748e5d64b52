"""Reading a file or a pipe as decompressed UTF-8 bytes, from the start and as often as needed."""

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

PIECE_SIZE = 2**20  # bytes that are read at a time
MAX_PIECES_IN_MEMORY = 16  # a longer copy of a pipe goes to disk
STANDARD_STREAM = "-"
SIGNATURE_SIZE = 512  # every format can be recognised from this many bytes

Opener = Callable[[], AbstractContextManager[tuple[BinaryIO, BinaryIO]]]


def encoding_remedy() -> str:
    """Return the advice that ends an error message about a wrong encoding."""
    return f"Name its encoding with {option('encoding')} (such as {COMMON_ENCODINGS}), or save it as UTF-8 CSV."


def display_name(path: str) -> str:
    return "standard input" if path == STANDARD_STREAM else path


@contextmanager
def open_bytes(path: str) -> Iterator[tuple[BinaryIO, BinaryIO]]:
    """Open a file, and yield its stored bytes and its decompressed content as two streams.

    The two are the same object if the file is not compressed.
    """
    if path == STANDARD_STREAM and os.isatty(0):
        raise UsageError("'-' reads standard input, which is a terminal. Pipe the data in, or name a file.")
    with reading_errors(display_name(path)):
        # Given a descriptor, xopen goes by the content, and not by a suffix that may be out of date.
        descriptor = os.dup(0) if path == STANDARD_STREAM else os.open(path, os.O_RDONLY)
        with open(descriptor, "rb") as stored, decompressed(stored) as content:
            yield stored, content


@contextmanager
def reading_errors(name: str) -> Iterator[None]:
    """Turn any error from reading the file `name` into a `PcaError` that names the file."""
    try:
        yield
    except (PcaError, MemoryError):
        raise
    except Exception as error:  # each decompressor and format has its own exception classes
        cause = getattr(error, "strerror", None) or f"it is damaged, cut short or of an unsupported kind ({error})"
        raise PcaError(f"Cannot read {name}: {cause}.") from None


def _version(path: str) -> tuple[int, int, int] | None:
    """Return a regular file's size, modification time and inode, which reveal any change. Return None for a pipe."""
    try:
        status = os.stat(path)
    except OSError as error:
        raise PcaError(f"Cannot read {path}: {error.strerror}.") from None
    return (status.st_size, status.st_mtime_ns, status.st_ino) if stat.S_ISREG(status.st_mode) else None


class Source:
    """An input that can be read more than once.

    A regular file is opened again for each pass. A pipe is replayed from a temporary copy of what has been read so far.
    """

    def __init__(self, path: str, encoding: str, inside: tuple[Opener, int] | None = None) -> None:
        """Prepare to read `path`. For a zip member or bytes in memory, `inside` gives the opener and the size."""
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
        self._unread = self._read_pieces()
        self._copied_sizes = list[int]()

    @classmethod
    def of_bytes(cls, name: str, data: bytes) -> "Source":
        def open_data() -> AbstractContextManager[tuple[BinaryIO, BinaryIO]]:
            stream = io.BytesIO(data)
            return nullcontext((stream, stream))

        return cls(name, "utf-8", (open_data, len(data)))

    def member(self, name: str, size: int) -> "Source":
        """Return a source for the file `name` inside this source, which must be a zip archive."""

        @contextmanager
        def open_member() -> Iterator[tuple[Any, BinaryIO]]:
            with self.seekable() as stream, reading_errors(self.name), zipfile.ZipFile(stream).open(name) as stored:
                yield stored, decompressed(stored)  # type: ignore[arg-type]

        return Source(f"{self.name} ({name})", self.encoding, (open_member, size))

    @property
    def is_file(self) -> bool:
        return self._version is not None

    @cached_property
    def is_plain_file(self) -> bool:
        """Whether this is an uncompressed regular file, which can be opened by its path and read at any position."""
        if not self.is_file:
            return False
        with self._open() as (stored, content):
            return content is stored

    @property
    def start(self) -> bytes:
        """The first bytes of the decompressed content, from which its format is recognised."""
        if self.size is None:
            return next(self._replay(will_reread=True), (b"", 0))[0][:SIGNATURE_SIZE]
        with self._open() as (_, content):
            return content.read(SIGNATURE_SIZE)

    @contextmanager
    def seekable(self) -> Iterator[BinaryIO]:
        """Yield a seekable stream, for the formats that are read from their end.

        Any source but a plain file is first copied to a temporary file, once.
        """
        self.require_unchanged()
        with open(self.path if self.is_plain_file else os.dup(self._whole_copy.fileno()), "rb") as stream:
            stream.seek(0)
            yield stream

    def pieces(self, will_reread: bool = True, advance: Advance = ignore) -> Iterator[bytes]:
        """Yield the text from the start, in pieces of UTF-8. A pipe can be read again only with `will_reread`."""
        self.require_unchanged()
        decoder = None if self.is_utf8 else codecs.getincrementaldecoder(self.encoding)()
        bom = codecs.BOM_UTF8
        try:
            raw_pieces = self._replay(will_reread) if self.size is None else self._read_pieces()
            for piece, stored_size in raw_pieces:
                advance(stored_size)
                yield (decoder.decode(piece).encode() if decoder else piece).removeprefix(bom)
                bom = b""
            if decoder:
                yield decoder.decode(b"", final=True).encode()
        except UnicodeError:
            raise PcaError(f"{self.name} is not {self.encoding} text. {encoding_remedy()}") from None
        self.require_unchanged()

    def require_unchanged(self) -> None:
        """Raise an error if the file has been written to or replaced since this source was created."""
        if self._version and _version(self.path) != self._version:
            raise PcaError(f"{self.name} changed while it was being read. Run again once it is completely written.")

    @cached_property
    def _copy(self) -> Any:
        """The temporary copy of the content that has been read so far."""
        file = tempfile.SpooledTemporaryFile(max_size=MAX_PIECES_IN_MEMORY * PIECE_SIZE)  # noqa: SIM115 (closed by finalize)
        weakref.finalize(self, file.close)
        return file

    @cached_property
    def _whole_copy(self) -> Any:
        """The temporary copy, completed and flushed to disk."""
        for _ in self._replay(will_reread=True):
            pass
        self._copy.rollover()
        self._copy.flush()
        return self._copy

    def _replay(self, will_reread: bool) -> Iterator[tuple[bytes, int]]:
        """Yield the pieces in the temporary copy, and then the unread ones, which `will_reread` adds to the copy."""
        if not self.can_restart:
            raise PcaError(f"{self.name} is a pipe, which cannot be read again. Save it as a file first.")
        self.can_restart = will_reread
        try:
            self._copy.seek(0)
            for size in self._copied_sizes:
                yield self._copy.read(size), size
            for piece, size in self._unread:
                if will_reread:
                    self._copied_sizes.append(self._copy.write(piece))
                yield piece, size
        except OSError as error:
            raise PcaError(
                f"Cannot keep a copy of {self.name} for a second pass: {error.strerror}. "
                "Point TMPDIR at a folder with more room, or read from a file."
            ) from None

    def _read_pieces(self) -> Iterator[tuple[bytes, int]]:
        """Yield the decompressed pieces, each with the number of stored bytes that it took up."""
        with self._open() as (stored, content):
            position = 0
            while piece := content.read(PIECE_SIZE):
                before = position
                position = stored.tell() if self.size else position + len(piece)
                yield piece, position - before
