"""An extension of rdata's parser to the objects that it fails on, which a workspace may hold beside its tables.

The format is described under "Serialization Formats" in the manual R Internals.
"""

from typing import Any

import numpy as np
from rdata.parser import RData, RObject, RObjectType
from rdata.parser._ascii import ParserASCII
from rdata.parser._parser import BYTECODE_SPECIAL_SET, Parser, parse_r_object_info
from rdata.parser._xdr import ParserXDR

_TYPE_BITS = 0xFF
# R's pseudo-types PACKAGESXP, BASENAMESPACE_SXP and UNBOUNDVALUE_SXP.
_PACKAGE = 248
_BASE_NAMESPACE = 250
_UNBOUND_VALUE = 252
_BYTECODE_TYPES = frozenset(kind.value for kind in BYTECODE_SPECIAL_SET)


def parse(content: bytes) -> RData:
    """Parse an uncompressed file. Compact vectors (ALTREP) are not expanded, since they can declare any length."""
    start = len(b"RDX3\n") if content.startswith(b"RD") else 0
    parser_class = _AsciiParser if content.startswith(b"A", start) else _XdrParser
    parser = parser_class(memoryview(content)[start + len(b"X\n") :], expand_altrep=False, altrep_constructor_dict={})
    parser.size = len(content)
    parsed = parser.parse_all()
    parser.check_complete()
    return parsed


class _Extensions(Parser):
    """Overrides shared by the binary (XDR) and ASCII parsers. They add object types and check declared lengths."""

    size: int  # the size of the file, in bytes
    _unread_flags: int | None = None  # flags that were read ahead, which the next parse_int returns to rdata

    def parse_raw(self, length: int) -> bytes:
        return self.parse_string(length)

    def parse_int(self) -> int:
        flags = self._unread_flags
        self._unread_flags = None
        if flags is not None:
            return flags
        try:
            return super().parse_int()
        except IndexError:
            raise EOFError("it ends in the middle of an object") from None

    def _parse_array(self, dtype: Any) -> Any:
        length = self.parse_int()
        if not 0 <= length <= self.size:
            raise ValueError(f"a vector declares {length:,} values in a file of {self.size:,} bytes")
        values = self._parse_array_values(dtype, length)
        if len(values) < length:
            raise EOFError("it ends in the middle of a vector")
        return values

    def parse_R_object(
        self, reference_list: Any = None, bytecode_rep_list: Any = None, info_int: int | None = None
    ) -> RObject:
        references = [] if reference_list is None else reference_list
        if info_int in _BYTECODE_TYPES:
            return super().parse_R_object(references, bytecode_rep_list, info_int)
        flags = self.parse_int()
        kind = flags & _TYPE_BITS
        if kind == RObjectType.LIST.value:
            return self._parse_pairlist(flags, references)
        if kind == RObjectType.RAW.value:
            info = parse_r_object_info(flags)
            values = np.frombuffer(self.parse_raw(self.parse_int()), np.uint8)
            return RObject(info, values, self.parse_R_object(references) if info.attributes else None)
        if kind in (_PACKAGE, _BASE_NAMESPACE, _UNBOUND_VALUE, RObjectType.WEAKREF.value):
            return self._skip_object(flags, references)
        self._unread_flags = flags
        # Each piece of bytecode has its own list of repeated parts, so only its constants inherit one.
        return super().parse_R_object(references, None)

    def _parse_pairlist(self, flags: int, references: list[RObject]) -> RObject:
        """Parse a pairlist in a loop, because rdata's recursion fails on a workspace of about 1,000 objects."""
        links = []
        while flags & _TYPE_BITS == RObjectType.LIST.value:
            info = parse_r_object_info(flags)
            attributes = self.parse_R_object(references) if info.attributes else None
            tag = self.parse_R_object(references) if info.tag else None
            links.append((info, self.parse_R_object(references), attributes, tag))
            flags = self.parse_int()
        self._unread_flags = flags
        rest = self.parse_R_object(references)
        for info, value, attributes, tag in reversed(links):
            rest = RObject(info, (value, rest), attributes, tag)
        return rest

    def _skip_object(self, flags: int, references: list[RObject]) -> RObject:
        """Skip an object that holds no data, and return NULL in its place."""
        null = RObject(parse_r_object_info(RObjectType.NILVALUE.value), None, None)
        kind = flags & _TYPE_BITS
        if kind == _PACKAGE:
            self.parse_int()  # always 0
            for _ in range(self.parse_int()):
                self.parse_R_object(references)
        if kind in (_PACKAGE, RObjectType.WEAKREF.value):
            references.append(null)
        if kind == RObjectType.WEAKREF.value and parse_r_object_info(flags).attributes:
            self.parse_R_object(references)
        return null


class _XdrParser(_Extensions, ParserXDR):
    def check_complete(self) -> None:
        if self.file.read(1):
            raise ValueError("more bytes follow its last object")


class _AsciiParser(_Extensions, ParserASCII):
    def parse_raw(self, length: int) -> bytes:
        return bytes(int(self.file.readline(), 16) for _ in range(length))
