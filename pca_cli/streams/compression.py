"""Decompressing by content, with every stream of the file accounted for."""

import bz2
import io
import lzma
from collections.abc import Callable
from typing import Any, BinaryIO

from xopen import xopen


def decompressed(stored: io.BufferedReader) -> BinaryIO:
    """`stored` itself, if it is not compressed."""
    magic = stored.peek(10)[:10]
    if magic.startswith(b"\xfd7zXZ\0"):
        return io.BufferedReader(_Streams(stored, lambda: lzma.LZMADecompressor(lzma.FORMAT_XZ)))
    if magic.startswith(b"BZh") and magic[4:] in (b"1AY&SY", b"\x17rE8P\x90"):
        return io.BufferedReader(_Streams(stored, bz2.BZ2Decompressor))
    is_skippable_frame = magic[1:4] == b"\x2a\x4d\x18"  # with which pzstd starts
    return xopen(stored, "rb", threads=0, format="zst" if is_skippable_frame else None)


class _Streams(io.RawIOBase):
    """The standard readers of xz and bz2 end quietly at padding or damage between streams, and lose the rest."""

    def __init__(self, stored: BinaryIO, start: Callable[[], Any]) -> None:
        self._stored = stored
        self._start = start
        self._stream = start()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            if self._stream.eof:
                packed = self._stream.unused_data.lstrip(b"\0")
                while not packed and (more := self._stored.read(2**16)):
                    packed = more.lstrip(b"\0")
                if not packed:
                    return 0
                self._stream = self._start()
            elif not self._stream.needs_input:
                packed = b""
            elif not (packed := self._stored.read(2**16)):
                raise EOFError("the last stream has no end")
            data = self._stream.decompress(packed, len(buffer))
            if data:
                buffer[: len(data)] = data
                return len(data)
