"""A writer of R's serialization format, for objects that rdata cannot write. Each object is made as bytes."""

import struct
from pathlib import Path

import numpy as np

NULL = struct.pack(">i", 254)
GLOBAL_ENVIRONMENT = struct.pack(">i", 253)
NA_INTEGER = -(2**31)
NA_REAL = np.array([0x7FF00000000007A2], np.uint64).view(np.float64)[0]


def ints(*values):
    return struct.pack(f">{len(values)}i", *values)


def chars(text):
    """Bytes are written with no declared encoding."""
    if text is None:
        return ints(9, -1)
    flags, stored = (9, text) if isinstance(text, bytes) else (9 | 8 << 12, text.encode())
    return ints(flags, len(stored)) + stored


def pairs(**members):
    return b"".join(ints(2 | 1 << 10, 1) + chars(name) + value for name, value in members.items()) + NULL


def item(type, body, **attributes):
    attributes = {name.rstrip("_").replace("_", "."): value for name, value in attributes.items()}
    return ints(type | bool(attributes) << 9) + body + (pairs(**attributes) if attributes else b"")


def vector(type, dtype, values, **attributes):
    values = np.asarray(values)
    if values.ndim > 1:
        attributes["dim"] = integers(values.shape)
    return item(type, ints(values.size) + values.astype(dtype).tobytes("F"), **attributes)


def reals(values, **attributes):
    return vector(14, ">f8", values, **attributes)


def integers(values, **attributes):
    return vector(13, ">i4", values, **attributes)


def logicals(values, **attributes):
    return vector(10, ">i4", values, **attributes)


def strings(*texts):
    return item(16, ints(len(texts)) + b"".join(map(chars, texts)))


def listed(*members, **attributes):
    return item(19, ints(len(members)) + b"".join(members), **attributes)


def sequence(length, start, step):
    about = ints(2, 1) + chars("compact_intseq") + NULL
    return ints(238) + about + reals([length, start, step]) + NULL


def function():
    return ints(3 | 1 << 10) + GLOBAL_ENVIRONMENT + NULL + reals([1])


def frame(names, columns, rows):
    row_names = integers([NA_INTEGER, -rows])
    return listed(*columns, names=strings(*names), class_=strings("data.frame"), row_names=row_names)


def save_rds(value, path="d.rds"):
    Path(path).write_bytes(b"X\n" + ints(2, 0x40000, 0x20300) + value)
    return path


def save_workspace(**objects):
    Path("d.RData").write_bytes(b"RDX2\nX\n" + ints(2, 0x40000, 0x20300) + pairs(**objects))
    return "d.RData"
