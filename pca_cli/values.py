"""The base of the classes that hold values. Defining them as dataclasses would take an eighth of a short run."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import cached_property
from typing import Any, Self, TypeVar, dataclass_transform

from msgspec import Struct
from msgspec.structs import asdict, astuple, fields, force_setattr, replace

__all__ = ["Sum", "Value", "added", "asdict", "astuple", "cached", "fields", "force_setattr", "replace"]

Result = TypeVar("Result")


@dataclass_transform(frozen_default=True)
class Value(Struct, frozen=True, dict=True):
    """As a frozen dataclass: the annotations are the fields, and `replace` gives a copy with some changed."""


class Sum(Value):
    """Two add up field by field, and a dict key by key."""

    def __add__(self, later: Self) -> Self:
        pairs = zip(astuple(self), astuple(later), strict=True)
        return type(self)(*(added(a, b) if type(a) is dict else a + b for a, b in pairs))


def added(earlier: dict[Any, Any], later: dict[Any, Any]) -> dict[Any, Any]:
    return earlier | {key: earlier[key] + value if key in earlier else value for key, value in later.items()}


class cached(cached_property[Result]):
    """Python 3.11's has one lock for all instances, so threads at work on different blocks would wait in turn."""

    def __init__(self, function: Callable[[Any], Result]) -> None:
        super().__init__(function)
        self.lock = nullcontext()
