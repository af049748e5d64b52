"""The search of an R file for every object that could be the data."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pca_cli.tables.formats.r.values import NUMBER_TYPES, VECTOR_TYPES, RValue
from pca_cli.tables.formats.workspace import vector_table_names
from pca_cli.tables.names import distinct

_NUMBER = re.compile(r"\s*[-+]?[\d.]+([eE][-+]?\d+)?\s*")


class Vectors(NamedTuple):
    """Vectors of one length in a list, an environment or a workspace, which could be the columns of a table."""

    container: str
    members: list[tuple[str, RValue]]


Candidate = RValue | Vectors


def candidates(root: RValue) -> dict[str, Candidate]:
    """Return the objects that could be the data, by their R names, as in results$scores or object@counts."""
    found = list(_search(root, "", set()))
    return dict(zip(distinct([name for name, _ in found]), (value for _, value in found), strict=True))


def is_package_matrix(value: RValue) -> bool:
    """Whether the value is a matrix from R's Matrix package."""
    return value.type == "S4" and "Dim" in value.attributes and bool(value.classes)


def _search(value: RValue, name: str, seen: set[int]) -> Iterator[tuple[str, Candidate]]:
    if id(value.node) in seen:  # an environment can hold itself
        return
    if value.type == "ENV":
        seen.add(id(value.node))
    if _is_table(value):
        yield name, value
        return
    separator = "@" if value.type == "S4" else "$"
    members = list(value.attributes.items()) if value.type == "S4" else value.members
    for position, (key, member) in enumerate(members, 1):
        yield from _search(member, f"{name}{separator if name else ''}{key or position}", seen)
    if "POSIXlt" not in value.classes:  # a time is stored as a list of its seconds, minutes and so on
        yield from _vector_tables(members, name)


def _vector_tables(members: list[tuple[str, RValue]], container: str) -> Iterator[tuple[str, Vectors]]:
    vectors = [(key, one) for key, one in members if one.type in VECTOR_TYPES and len(one.shape) == 1]
    # Factors alone are labels for the rows of another object.
    numeric = [one for _, one in vectors if one.type in NUMBER_TYPES and "factor" not in one.classes]
    for length, name in vector_table_names(container, (one.length for one in numeric)).items():
        yield name, Vectors(container, [(key, one) for key, one in vectors if one.length == length])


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
