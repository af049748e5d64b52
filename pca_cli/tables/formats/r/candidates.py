"""The search of an R file for every object that could be the data."""

import re
from collections.abc import Iterator

from pca_cli.tables.formats.r.values import NUMBER_TYPES, VECTOR_TYPES, RValue
from pca_cli.tables.formats.workspace import shared_length
from pca_cli.tables.names import distinct

_NUMBER = re.compile(r"\s*[-+]?[\d.]+([eE][-+]?\d+)?\s*")


def candidates(root: RValue) -> dict[str, RValue]:
    """Return the objects that could be the data, by their R names, as in results$scores or object@counts."""
    found = list(_search(root, "", set()))
    return dict(zip(distinct([name for name, _ in found]), (value for _, value in found), strict=True))


def is_package_matrix(value: RValue) -> bool:
    """Whether the value is a matrix from R's Matrix package."""
    return value.type == "S4" and "Dim" in value.attributes and bool(value.classes)


def list_columns(value: RValue) -> list[tuple[str, RValue]]:
    """Return the vectors of a plain list that could be the columns of a table."""
    vectors = [(name, one) for name, one in value.members if one.type in VECTOR_TYPES and len(one.shape) == 1]
    length = shared_length(one.length for _, one in vectors if one.type in NUMBER_TYPES)
    return [(name, one) for name, one in vectors if one.length == length]


def _search(value: RValue, name: str, seen: set[int]) -> Iterator[tuple[str, RValue]]:
    if id(value.node) in seen:  # an environment can hold itself
        return
    if value.type == "ENV":
        seen.add(id(value.node))
    if _is_table(value):
        yield name, value
        return
    separator = "@" if value.type == "S4" else "$"
    members = value.attributes.items() if value.type == "S4" else value.members
    inside = [
        found
        for position, (key, member) in enumerate(members, 1)
        for found in _search(member, f"{name}{separator if name else ''}{key or position}", seen)
    ]
    yield from inside
    if (name or not inside) and value.type == "VEC" and not value.classes and list_columns(value):
        yield name, value


def _is_table(value: RValue) -> bool:
    if is_package_matrix(value):
        return True
    if value.type == "VEC":
        return "data.frame" in value.classes
    if value.type not in VECTOR_TYPES or len(value.shape) < 2 or not min(value.shape):
        return False
    if value.type == "STR":  # as.matrix turns the numbers of a mixed data frame into text
        # Only the first row is checked. A compact vector of strings was converted from numbers.
        return value.is_compact or any(_NUMBER.fullmatch(text or "") for text in value.texts[:: value.shape[0]])
    return True
