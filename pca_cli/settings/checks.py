"""Validating settings when they are created, in the same way for commands and for Python callers."""

import os
import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from functools import cache
from numbers import Real
from types import NoneType
from typing import Any, Literal, Self, get_args, get_origin

from msgspec import ValidationError, convert

from pca_cli.errors import UsageError
from pca_cli.values import Value, fields, force_setattr
from pca_cli.wording import in_prose, keyword, option, printable

_COMPONENT = re.compile(r"\s*(?:[PR]C)?([0-9]{1,6})\s*", re.IGNORECASE)
_TYPE_WORDS = {NoneType: "None", bool: "True or False", int: "a whole number", float: "a number", str: "text"}


def require(condition: object, message: str) -> None:
    """Raise a UsageError with `message` unless `condition` is true."""
    if not condition:
        raise UsageError(message)


def require_no_cluster(scheduler: str | None, feature: str) -> None:
    """Raise a UsageError if a scheduler was given, because `feature` cannot run on a cluster."""
    require(not scheduler, f"{feature} needs all rows in one place. Run it without {option('scheduler')}.")


def split_at_commas(items: Iterable[str]) -> tuple[str, ...]:
    return tuple(part.strip() for item in items for part in item.split(",") if part.strip())


def component_numbers(value: Any, name: str) -> tuple[int, ...]:
    """Parse the components that the option `name` gives: text such as "1,2" or "PC2", a number, or a list of those."""
    text = ",".join(map(str, _as_list(value)))
    matches = [_COMPONENT.fullmatch(item) for item in text.split(",")] if text else []
    require(all(matches), f"{option(name)} takes numbers such as 1,2, not {text!r}.")
    numbers = tuple(int(match[1]) for match in matches if match)
    require(len(set(numbers)) == len(numbers), f"{option(name)} names a component twice.")
    require(0 not in numbers, f"{option(name)} counts from 1.")
    return numbers


class Settings(Value):
    """The base class of settings, which converts each field to its declared type or raises a UsageError."""

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        """Build the settings from the options that are fields of this class. None means an option was not given."""
        return cls(**{name: options[name] for name in cls.__struct_fields__ if options.get(name) is not None})

    def __post_init__(self) -> None:
        """Convert each field to its declared type: a NumPy integer to an int, or a single name to a tuple."""
        for field in _fields(type(self)):
            value = getattr(self, field.name)
            if value is field.default:
                continue
            try:
                force_setattr(self, field.name, convert(_as_builtin(value, field.type), field.type))
            except ValidationError:
                raise UsageError(_invalid_value_message(field.name, field.type, value)) from None


_fields = cache(fields)


def _as_list(value: Any) -> Iterable[Any]:
    """Wrap a single item in a list, and return any other iterable as it is. A string is a single item."""
    return value if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _as_builtin(value: Any, wanted: Any) -> Any:
    """Convert paths, NumPy values and single items to the built-in types that msgspec accepts for `wanted`."""
    if get_origin(wanted) is tuple:
        item_type = get_args(wanted)[0]
        items = [] if value is None else _as_list(value)
        if get_origin(item_type) is Literal:
            items = split_at_commas(map(str, items))
        return [_as_builtin(item, item_type) for item in items]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Real) and not isinstance(value, bool) and wanted in (str, str | None):
        return str(value)  # a column, a label or a marker may well be a number
    if isinstance(value, str) and any("\ud800" <= letter <= "\udfff" for letter in value):
        raise UsageError(f"{printable(value)} is not valid text in this locale. Type it as UTF-8.")
    return value.tolist() if hasattr(value, "tolist") else value


def _invalid_value_message(name: str, kind: Any, value: Any) -> str:
    """Say what a setting takes instead of `value`, and suggest the nearest choice if there is one."""
    choices = _choices(kind)
    if not choices:
        return f"{keyword(name)} must be {_describe_type(kind)}, not {value!r}."
    items = _as_builtin(value, kind) if get_origin(kind) is tuple else [value]
    wrong = next((item for item in items if item not in choices), value)
    shown = [choice if choice.isalpha() else repr(choice) for choice in choices]
    nearest = get_close_matches(str(wrong).lower(), choices, n=1)
    guess = f" Did you mean {option(name, *nearest)}?" if nearest else ""
    return f"{option(name)} takes {in_prose(shown, 'or')}, not {wrong!r}.{guess}"


def _choices(kind: Any) -> tuple[str, ...]:
    """Return the words that a Literal type allows, or an empty tuple if the type also allows other values."""
    if get_origin(kind) is Literal:
        return get_args(kind)
    members = [member for member in get_args(kind) if member not in (NoneType, ...)]
    return _choices(members[0]) if len(members) == 1 else ()


def _describe_type(kind: Any) -> str:
    if get_origin(kind) is tuple:
        return f"a list of {_describe_type(get_args(kind)[0])}"
    return " or ".join(map(_describe_type, get_args(kind))) or _TYPE_WORDS.get(kind, repr(kind))
