"""Decompressing input. The compression is recognised from the content, and every stream in the file is read."""

import bz2
import io
import lzma
from collections.abc import Callable
from typing import Any, BinaryIO

from xopen import xopen

READ_SIZE = 2**16  # bytes of compressed input

_MAGIC_SIZE = 10
_XZ_MAGIC = b"\xfd7zXZ\0"
_BZ2_MAGIC = b"BZh"
_BZ2_BLOCK_MAGICS = (b"1AY&SY", b"\x17rE8P\x90")  # the start of a block, and the end of the stream
_ZSTD_SKIPPABLE_MAGIC = b"\x2a\x4d\x18"  # bytes 1 to 3 of a skippable frame, with which pzstd starts its files


def decompressed(stored: io.BufferedReader) -> BinaryIO:
    """Return a reader of the decompressed content, or `stored` itself if it is not compressed."""
    magic = stored.peek(_MAGIC_SIZE)[:_MAGIC_SIZE]
    if magic.startswith(_XZ_MAGIC):
        return io.BufferedReader(_MultiStreamReader(stored, lambda: lzma.LZMADecompressor(lzma.FORMAT_XZ)))
    if magic.startswith(_BZ2_MAGIC):
        if magic[4:] not in _BZ2_BLOCK_MAGICS:  # text that starts with BZh, which xopen would take for bz2
            return stored
        return io.BufferedReader(_MultiStreamReader(stored, bz2.BZ2Decompressor))
    is_skippable_frame = magic[1:4] == _ZSTD_SKIPPABLE_MAGIC
    return xopen(stored, "rb", threads=0, format="zst" if is_skippable_frame else None)


class _MultiStreamReader(io.RawIOBase):
    """A reader for an xz or bz2 file that may hold several compressed streams.

    The standard library's readers stop silently at padding or damage between two streams, and lose the rest.
    """

    def __init__(self, stored: BinaryIO, new_decompressor: Callable[[], Any]) -> None:
        self._stored = stored
        self._new_decompressor = new_decompressor
        self._decompressor = new_decompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            if self._decompressor.eof:
                compressed = self._decompressor.unused_data.lstrip(b"\0")
                while not compressed and (more := self._stored.read(READ_SIZE)):
                    compressed = more.lstrip(b"\0")
                if not compressed:
                    return 0
                self._decompressor = self._new_decompressor()
            elif not self._decompressor.needs_input:
                compressed = b""
            elif not (compressed := self._stored.read(READ_SIZE)):
                raise EOFError("the last stream has no end")
            data = self._decompressor.decompress(compressed, len(buffer))
            if data:
                buffer[: len(data)] = data
                return len(data)
