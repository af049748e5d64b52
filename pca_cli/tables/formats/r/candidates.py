"""Searching an R file for every object that could be the data."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pca_cli.tables.formats.r.values import NUMBER_TYPES, VECTOR_TYPES, RValue
from pca_cli.tables.formats.workspace import vector_table_names
from pca_cli.tables.names import distinct

_NUMBER = re.compile(r"\s*[-+]?[\d.]+([eE][-+]?\d+)?\s*")


class Vectors(NamedTuple):
    """Vectors of the same length in a list, environment or workspace, which could be the columns of a table."""

    container: str
    members: list[tuple[str, RValue]]


Candidate = RValue | Vectors


def find_candidates(root: RValue) -> dict[str, Candidate]:
    """Return the objects that could be the data, by their R names, as in results$scores or object@counts."""
    found = list(_search(root, "", set()))
    return dict(zip(distinct([name for name, _ in found]), (value for _, value in found), strict=True))


def is_package_matrix(value: RValue) -> bool:
    """Return True if the value is a matrix from R's Matrix package."""
    return value.type == "S4" and "Dim" in value.attributes and bool(value.classes)


def _search(value: RValue, name: str, seen: set[int]) -> Iterator[tuple[str, Candidate]]:
    """Yield the candidates in `value`, at any depth, with their R names. `seen` holds the environments visited."""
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
    """Yield a named group of vectors for each length that two or more numeric vectors share."""
    vectors = [(key, vector) for key, vector in members if vector.type in VECTOR_TYPES and len(vector.shape) == 1]
    # Factors do not count as numeric: on their own, they only label the rows of another object.
    numeric = [vector for _, vector in vectors if vector.type in NUMBER_TYPES and "factor" not in vector.classes]
    for length, name in vector_table_names(container, (vector.length for vector in numeric)).items():
        yield name, Vectors(container, [(key, vector) for key, vector in vectors if vector.length == length])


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
