"""Access to parsed R objects. Each is converted on demand, so that one unreadable object cannot spoil a workspace."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

NUMBER_TYPES = ("LGL", "INT", "REAL")
VECTOR_TYPES = (*NUMBER_TYPES, "CPLX", "STR", "RAW")
# These bits of a string's flags give its encoding.
_LATIN1_FLAG = 1 << 2
_UTF8_FLAG = 1 << 3
# The type of vector that each of R's built-in compact (ALTREP) classes stands for.
_COMPACT_TYPES = {"compact_intseq": "INT", "compact_realseq": "REAL", "deferred_string": "STR"}


class UnknownVectorError(Exception):
    """A vector is stored in a form that only the R package that wrote it can expand."""


class RValue:
    """One parsed R object, with its attributes, values and members as Python objects."""

    def __init__(self, node: Any, encoding: str) -> None:
        """Wrap `node`, an RObject of rdata. `encoding` applies to strings that do not declare their own."""
        self.node = node.referenced_object or node
        self._encoding = encoding
        self._attributes = self.node.attributes
        self._compact_form = ""
        while self.node.info.type.name == "ALTREP":
            class_info, state, attributes = self.node.value
            form = self._child(class_info.value[0]).symbol
            self._attributes = self._attributes or attributes
            if not form.startswith("wrap_"):  # a wrapper only adds metadata to another vector
                self._compact_form = form
                break
            self.node = state.value[0]
        self.type: str = _COMPACT_TYPES.get(self._compact_form, self.node.info.type.name)

    @property
    def is_compact(self) -> bool:
        """True if the file holds a rule for the values, such as 1:n, instead of the values."""
        return bool(self._compact_form)

    @property
    def symbol(self) -> str:
        return self._decode(self.node.value) or ""

    @cached_property
    def attributes(self) -> dict[str, "RValue"]:
        return dict(self._pairlist_items(self._attributes))

    def texts_of(self, attribute: str) -> list[Any]:
        """Return an attribute's values as strings, or an empty list if the attribute is absent."""
        return self.attributes[attribute].texts if attribute in self.attributes else []

    @cached_property
    def classes(self) -> list[str]:
        return self.texts_of("class")

    @cached_property
    def shape(self) -> tuple[int, ...]:
        if "dim" in self.attributes:
            return tuple(map(int, self.attributes["dim"].numbers))
        return (self.length,)

    @property
    def length(self) -> int:
        if self._compact_form == "deferred_string":
            return self._deferred_numbers.length
        if self._compact_form:
            return int(self._state.value[0])
        return len(self.node.value) if self.type in (*VECTOR_TYPES, "VEC") else 0

    @property
    def numbers(self) -> Any:
        """The values as a flat array of their own type, or of floats if any is NA."""
        if self._compact_form:
            length, start, step = self._state.value
            sequence = start + step * np.arange(int(length))
            return sequence.astype(np.int32) if self.type == "INT" else sequence
        values = self.node.value
        if self.type == "REAL":
            # NA is a signalling NaN, which makes NumPy warn and can slip through its minimum and maximum.
            return np.where(np.isnan(values), np.nan, values)
        return np.ma.filled(values.astype(np.float64), np.nan) if np.ma.isMaskedArray(values) else values

    @property
    def texts(self) -> list[Any]:
        """The values as strings, with None for NA."""
        if self._compact_form == "deferred_string":
            return self._deferred_numbers.texts
        if self.type == "STR":
            return [self._decode(node) for node in self.node.value]
        if self.type not in VECTOR_TYPES:
            return []
        return [None if np.isnan(number) else f"{number:.15g}" for number in self.numbers.tolist()]

    @property
    def members(self) -> list[tuple[str, "RValue"]]:
        """The elements of a list or the variables of an environment, with their names, which may be empty."""
        if self.type == "VEC":
            names = self.texts_of("names") or [""] * self.length
            return [(name or "", self._child(node)) for name, node in zip(names, self.node.value, strict=True)]
        if self.type == "ENV":
            buckets = self.node.value.hash_table.value or ()
            return [pair for bucket in (self.node.value.frame, *buckets) for pair in self._pairlist_items(bucket)]
        return list(self._pairlist_items(self.node))

    @property
    def _state(self) -> Any:
        """The data from which a compact vector is expanded."""
        if self._compact_form not in _COMPACT_TYPES:
            raise UnknownVectorError(self._compact_form)
        return self.node.value[1]

    @property
    def _deferred_numbers(self) -> "RValue":
        """The numbers behind a deferred_string, which R converts to text only when they are used."""
        return self._child(self._state.value[0])

    def _child(self, node: Any) -> "RValue":
        return RValue(node, self._encoding)

    def _pairlist_items(self, link: Any) -> Iterator[tuple[str, "RValue"]]:
        """Yield the name and value of each link of a pairlist."""
        while link is not None and link.info.type.name == "LIST":
            value, rest = link.value
            yield (self._child(link.tag).symbol if link.tag else ""), self._child(value)
            link = rest

    def _decode(self, node: Any) -> str | None:
        """Decode a string, or return None for NA. Bytes that are invalid in its encoding are read as Latin-1."""
        stored: bytes | None = node.value
        if stored is None:
            return None
        if not node.info.gp & _LATIN1_FLAG:
            with suppress(UnicodeError, LookupError):
                return stored.decode("utf-8" if node.info.gp & _UTF8_FLAG else self._encoding)
        with suppress(UnicodeError):
            return stored.decode("cp1252")  # R itself reads Latin-1 as this superset
        return stored.decode("latin-1")
