"""Parsed JSON as the types that a class declares, or a ValueError that names the key at fault."""

from collections.abc import Mapping
from contextlib import suppress
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

import numpy as np

from pca_cli.core.arrays import Matrix
from pca_cli.core.steps.registry import STEPS
from pca_cli.core.steps.step import Step
from pca_cli.values import Value, fields


def check(holds: object, key: str, complaint: str) -> None:
    if not holds:
        raise ValueError(f'"{key}" {complaint}')


def value_of(section: Mapping[str, Any], key: str, kind: Any) -> Any:
    check(key in section, key, "is missing")
    try:
        return _as_type(kind, section[key])
    except TypeError:
        raise ValueError(f'"{key}" is of the wrong type') from None


def _as_type(kind: Any, value: Any) -> Any:
    base = get_origin(kind) or kind
    inner = get_args(kind)
    if base in (Union, UnionType):
        for option in inner:
            with suppress(TypeError):
                return _as_type(option, value)
    elif kind == Matrix:  # or a Vector. What these are made of differs between versions of NumPy
        cells = np.array(value, dtype=object)
        if set(map(type, cells.flat)) <= {int, float}:
            return cells.astype(np.float64)
    elif base is tuple and type(value) is list:
        return tuple(_as_type(inner[0], item) for item in value)
    elif base is dict and inner and type(value) is dict:
        return {key: _as_type(inner[1], item) for key, item in value.items()}
    elif base is Step and type(value) is dict:
        return _as_type(STEPS.get(value_of(value, "name", str), "an unknown step"), value)
    elif isinstance(base, type) and issubclass(base, Value) and type(value) is dict:
        return base(**{field.name: value_of(value, field.name, field.type) for field in fields(base)})
    elif (base is Literal and value in inner) or type(value) is base or (base is float and type(value) is int):
        return value
    raise TypeError
