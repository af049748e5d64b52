"""Listing what a .mat file holds, at every depth, from the headers of its arrays.

SciPy lists only the top level, cannot name an object such as a table, and trusts the sizes and types that a file
declares. The layout is described in MathWorks' "MAT-File Format", under "Level 5".
"""

import struct
import zlib
from collections.abc import Iterator
from math import prod
from typing import BinaryIO

from pca_cli.running.machine import require_memory
from pca_cli.values import Value

HEADER_SIZE = 128
TAG_SIZE = 8
_MATRIX_TYPE = 14  # miMATRIX
_COMPRESSED_TYPE = 15  # miCOMPRESSED
# Bytes per value, by the code of the data type (miINT8, miUINT8, ...).
_ITEM_SIZES = {1: 1, 2: 1, 3: 2, 4: 2, 5: 4, 6: 4, 7: 4, 9: 8, 12: 8, 13: 8, 16: 1, 17: 2, 18: 4}
# The kind of array, by the code of its class (mxCELL_CLASS, ...). The other classes are numeric.
_KINDS = {1: "cell", 2: "struct", 3: "object", 4: "text", 5: "sparse", 16: "function", 17: "opaque"}
# These are bits of an array's flags.
_CLASS_BITS = 0xFF
_COMPLEX_FLAG = 1 << 11


class Array(Value):
    """The description of a MATLAB array, without its values."""

    name: str
    kind: str  # "numbers", or one of _KINDS
    shape: tuple[int, ...] = (0, 0)
    is_complex: bool = False
    class_name: str = ""  # set only for an opaque object, such as a table
    fields: tuple[str, ...] = ()
    members: tuple["Array", ...] = ()  # the cells, or each field of each struct, in column-major order


def list_variables(stream: BinaryIO, file: str) -> Iterator[tuple[Array, range]]:
    """Yield each top-level variable with the range of bytes that it occupies in the file."""
    end = stream.seek(0, 2)
    stream.seek(0)
    byte_order = "<" if stream.read(HEADER_SIZE)[-2:] == b"IM" else ">"
    if end < HEADER_SIZE:
        raise EOFError("it ends in its header")
    while (start := stream.tell()) < end:
        tag = stream.read(TAG_SIZE)
        element_type, size = struct.unpack(f"{byte_order}II", tag.ljust(TAG_SIZE, b"\0"))
        if start + TAG_SIZE + size > end:
            raise EOFError("it ends in the middle of a variable")
        _require_memory_for(size, file)
        content = memoryview(stream.read(size))
        if element_type == _COMPRESSED_TYPE:
            element_type, size = struct.unpack(f"{byte_order}II", zlib.decompressobj().decompress(content, TAG_SIZE))
            _require_memory_for(size, file)
            content = memoryview(zlib.decompressobj().decompress(content, TAG_SIZE + size))[TAG_SIZE:]
        yield _parse_array(element_type, content, byte_order), range(start, stream.tell())


def _require_memory_for(size: int, file: str) -> None:
    require_memory(2 * size, f"Reading {file}", "Save the table alone, or as CSV, which is streamed.")


def _split_elements(content: memoryview, byte_order: str) -> Iterator[tuple[int, memoryview]]:
    """Yield the type and the bytes of each data element."""
    position = 0
    while position + TAG_SIZE <= len(content):
        element_type, size = struct.unpack_from(f"{byte_order}II", content, position)
        if element_type >> 16:  # up to 4 bytes are stored in the tag itself
            yield element_type & 0xFFFF, content[position + 4 : position + 4 + (element_type >> 16)]
            position += TAG_SIZE
            continue
        position += TAG_SIZE
        if position + size > len(content):
            raise EOFError("an array is shorter than it declares")
        yield element_type, content[position : position + size]
        position += size + -size % 8  # each element is padded to a multiple of 8 bytes


def _parse_array(element_type: int, content: memoryview, byte_order: str) -> Array:
    """Parse a matrix element and its members. Raise ValueError if the element is malformed."""
    if element_type != _MATRIX_TYPE:
        raise ValueError("an array is not where it should be")
    if not content:
        return Array("", "numbers")
    elements = list(_split_elements(content, byte_order))  # flags, shape, name, and then the contents
    if len(elements) < 4 and not (len(elements) == 3 and 0 in _integers(elements[1][1], byte_order)):
        raise ValueError("an array has no contents")
    flags = _integers(elements[0][1], byte_order)[0]
    kind = _KINDS.get(flags & _CLASS_BITS, "numbers")
    if kind == "opaque":
        return Array(_text(elements[1][1]), kind, class_name=_text(elements[3][1]))
    shape = _integers(elements[1][1], byte_order)
    name = _text(elements[2][1])
    if len(shape) < 2 or min(shape) < 0:
        raise ValueError(f"an array has the shape {shape}")
    is_complex = bool(flags & _COMPLEX_FLAG)
    rest = elements[4:] if kind == "object" else elements[3:]  # an object starts with the name of its class
    fields: tuple[str, ...] = ()
    if kind in ("struct", "object"):
        (_, stored_width), (_, names), *rest = rest
        width = max(_integers(stored_width, byte_order)[0], 1)
        fields = tuple(_text(names[start : start + width]) for start in range(0, len(names), width))
    if kind not in ("cell", "struct", "object", "function"):
        _require_values(kind, shape, is_complex, rest)
        return Array(name, kind, shape, is_complex)
    members = tuple(_parse_array(*element, byte_order) for element in rest)
    if len(members) != prod(shape) * (len(fields) if kind in ("struct", "object") else 1):
        raise ValueError(f"a {kind} array declares {prod(shape):,} elements that it does not hold")
    return Array(name, kind, shape, fields=fields, members=members)


def _require_values(kind: str, shape: tuple[int, ...], is_complex: bool, parts: list[tuple[int, memoryview]]) -> None:
    """Raise ValueError if an array's values have an unknown type, a missing part or the wrong length.

    SciPy can crash on an unknown type or a missing part.
    """
    expected = (3 if kind == "sparse" else 1) + is_complex  # a sparse array also has row indices and column offsets
    if len(parts) != expected or any(data_type not in _ITEM_SIZES for data_type, _ in parts):
        raise ValueError("the values of an array are not of a known type")
    data_type, values = parts[0]
    if kind == "numbers" and len(values) != prod(shape) * _ITEM_SIZES[data_type]:
        raise ValueError(
            f"an array declares {prod(shape):,} values, and holds {len(values) // _ITEM_SIZES[data_type]:,}"
        )


def _integers(content: memoryview, byte_order: str) -> tuple[int, ...]:
    return struct.unpack(f"{byte_order}{len(content) // 4}i", content)


def _text(content: memoryview) -> str:
    return bytes(content).partition(b"\0")[0].decode("latin-1")
