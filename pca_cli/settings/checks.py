"""Checking settings as they are made, in the same way for commands and for Python callers."""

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


def require(holds: object, message: str) -> None:
    if not holds:
        raise UsageError(message)


def require_one_place(scheduler: str | None, feature: str) -> None:
    require(not scheduler, f"{feature} needs all rows in one place. Run it without {option('scheduler')}.")


def split_at_commas(items: Iterable[str]) -> tuple[str, ...]:
    return tuple(part.strip() for item in items for part in item.split(",") if part.strip())


def component_numbers(given: Any, name: str) -> tuple[int, ...]:
    """Text such as "1,2" or "PC2", a number, or a list of those."""
    text = ",".join(map(str, _as_list(given)))
    matches = [_COMPONENT.fullmatch(item) for item in text.split(",")] if text else []
    require(all(matches), f"{option(name)} takes numbers such as 1,2, not {text!r}.")
    numbers = tuple(int(match[1]) for match in matches if match)
    require(len(set(numbers)) == len(numbers), f"{option(name)} names a component twice.")
    require(0 not in numbers, f"{option(name)} counts from 1.")
    return numbers


class Settings(Value):
    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        """Take the options that are fields of this class. None stands for one that was not given."""
        return cls(**{name: options[name] for name in cls.__struct_fields__ if options.get(name) is not None})

    def __post_init__(self) -> None:
        """Give each field its declared type: a NumPy integer becomes an int, and one name a tuple of one."""
        for field in _fields(type(self)):
            value = getattr(self, field.name)
            if value is field.default:
                continue
            try:
                force_setattr(self, field.name, convert(_as_builtin(value, field.type), field.type))
            except ValidationError:
                raise UsageError(_complaint(field.name, field.type, value)) from None


_fields = cache(fields)


def _as_list(given: Any) -> Iterable[Any]:
    """One item is as good as a list of one."""
    return given if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _as_builtin(value: Any, wanted: Any) -> Any:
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


def _complaint(name: str, kind: Any, value: Any) -> str:
    choices = _choices(kind)
    if not choices:
        return f"{keyword(name)} must be {_in_words(kind)}, not {value!r}."
    given = _as_builtin(value, kind) if get_origin(kind) is tuple else [value]
    wrong = next((item for item in given if item not in choices), value)
    shown = [choice if choice.isalpha() else repr(choice) for choice in choices]
    nearest = get_close_matches(str(wrong).lower(), choices, n=1)
    guess = f" Did you mean {option(name, *nearest)}?" if nearest else ""
    return f"{option(name)} takes {in_prose(shown, 'or')}, not {wrong!r}.{guess}"


def _choices(kind: Any) -> tuple[str, ...]:
    """The words that a setting takes, if it takes nothing else."""
    if get_origin(kind) is Literal:
        return get_args(kind)
    members = [member for member in get_args(kind) if member not in (NoneType, ...)]
    return _choices(members[0]) if len(members) == 1 else ()


def _in_words(kind: Any) -> str:
    if get_origin(kind) is tuple:
        return f"a list of {_in_words(get_args(kind)[0])}"
    return " or ".join(map(_in_words, get_args(kind))) or _TYPE_WORDS.get(kind, repr(kind))
