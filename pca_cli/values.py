"""Base classes and helpers for immutable values. Defining dataclasses instead would take an eighth of a short run."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import cached_property
from typing import Any, Self, TypeVar, dataclass_transform

from msgspec import Struct
from msgspec.structs import asdict, astuple, fields, force_setattr, replace

__all__ = [
    "Sum",
    "Value",
    "add_by_key",
    "asdict",
    "astuple",
    "cached",
    "convert_value",
    "fields",
    "force_setattr",
    "replace",
]

Result = TypeVar("Result")


@dataclass_transform(frozen_default=True)
class Value(Struct, frozen=True, dict=True):
    """An immutable record, like a frozen dataclass: the annotations are the fields, and `replace` makes a copy."""


class Sum(Value):
    """A value that supports `+`, which adds field by field. A field that is a dict is added key by key."""

    def __add__(self, later: Self) -> Self:
        pairs = zip(astuple(self), astuple(later), strict=True)
        sums = (add_by_key(left, right) if type(left) is dict else left + right for left, right in pairs)
        return type(self)(*sums)


def add_by_key(earlier: dict[Any, Any], later: dict[Any, Any]) -> dict[Any, Any]:
    """Merge two dicts, and add the values of any key that is in both."""
    return earlier | {key: earlier[key] + value if key in earlier else value for key, value in later.items()}


AnyValue = TypeVar("AnyValue", bound=Value)


def convert_value(value: Value, kind: type[AnyValue], **overrides: Any) -> AnyValue:
    """Build an instance of `kind` from `overrides`, and copy its remaining fields from `value`."""
    shared = {name: getattr(value, name) for name in kind.__struct_fields__ if name not in overrides}
    return kind(**shared, **overrides)


class cached(cached_property[Result]):
    """A `cached_property` without a lock.

    In Python 3.11, all instances share one lock, so threads that work on different blocks would wait for each other.
    """

    def __init__(self, function: Callable[[Any], Result]) -> None:
        super().__init__(function)
        self.lock = nullcontext()
