"""The base of the classes that hold values. Defining them as dataclasses would take an eighth of a short run."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import cached_property
from typing import Any, Self, TypeVar, dataclass_transform

from msgspec import Struct
from msgspec.structs import asdict, astuple, fields, force_setattr, replace

__all__ = ["Sum", "Value", "added", "asdict", "astuple", "cached", "fields", "force_setattr", "narrowed", "replace"]

Result = TypeVar("Result")


@dataclass_transform(frozen_default=True)
class Value(Struct, frozen=True, dict=True):
    """As a frozen dataclass: the annotations are the fields, and `replace` gives a copy with some changed."""


class Sum(Value):
    """Two add up field by field, and a dict key by key."""

    def __add__(self, later: Self) -> Self:
        pairs = zip(astuple(self), astuple(later), strict=True)
        sums = (added(ours, theirs) if type(ours) is dict else ours + theirs for ours, theirs in pairs)
        return type(self)(*sums)


def added(earlier: dict[Any, Any], later: dict[Any, Any]) -> dict[Any, Any]:
    return earlier | {key: earlier[key] + value if key in earlier else value for key, value in later.items()}


AnyValue = TypeVar("AnyValue", bound=Value)


def narrowed(value: Value, kind: type[AnyValue], **others: Any) -> AnyValue:
    """A value of another class, from the fields that the two share."""
    shared = {name: getattr(value, name) for name in kind.__struct_fields__ if name not in others}
    return kind(**shared, **others)


class cached(cached_property[Result]):
    """Python 3.11's has one lock for all instances, so threads at work on different blocks would wait in turn."""

    def __init__(self, function: Callable[[Any], Result]) -> None:
        super().__init__(function)
        self.lock = nullcontext()
