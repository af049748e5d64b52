"""Working an expression out for a block of rows.

As in a block's own values, NaN is a gap, and an infinity is a fault: a cell that is no number, or a result that is not
finite. A fault travels with its row, and is an error only if that row is kept.
"""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import reduce
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from pca_cli.core.arrays import Vector
from pca_cli.core.steps.levels import level_of, spelling
from pca_cli.settings.expressions import COMPARISONS, Node
from pca_cli.tables.cells.numbers import NumberFormat
from pca_cli.tables.cells.text import as_text
from pca_cli.values import replace

FAULT = np.inf

ISO_DATE = re.compile(r"\d{4}-\d\d(?!\d)")
_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "**": np.power,
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "log1p": np.log1p,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
}
_COMPARE: dict[str, Callable[..., Any]] = {
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}


class Columns(Protocol):
    """What an expression can see."""

    def __len__(self) -> int: ...

    def numbers(self, name: str) -> Vector: ...

    def texts(self, name: str) -> Sequence[str]: ...

    def gap_markers(self, name: str) -> Mapping[str, bool]:
        """Spellings that are gaps in this column, or are none, against the rule."""


def typed(node: Node, is_numeric: Callable[[str], bool], wants_text: bool = False) -> Node:
    """The same, with each column read in one way: as a "column" of numbers, or as a "label"."""
    if node.kind == "column":
        return replace(node, kind="label") if wants_text else node
    if node.kind in (*COMPARISONS, "in", "not in"):
        is_text = _compares_text(node, is_numeric)
    else:
        is_text = node.kind == "part" or (node.kind == "missing" and holds_text(node.operands[0], is_numeric))
    operands = tuple(typed(operand, is_numeric, is_text) for operand in node.operands)
    return replace(node, operands=operands, text="text" if is_text else node.text)


def holds_text(node: Node, is_numeric: Callable[[str], bool]) -> bool:
    return node.kind in ("text", "part", "label") or (node.kind == "column" and not is_numeric(node.text))


def numbers(node: Node, columns: Columns) -> Vector:
    """A condition gives 1 or 0."""
    match node.kind:
        case "column":
            return columns.numbers(node.text)
        case "number":
            return np.full(len(columns), node.number)
        case "text" | "part" | "label":
            return NumberFormat().read(texts(node, columns))
        case "missing" if node.text:
            return np.asarray(np.equal(_levels(node.operands[0], columns), np.array(None)), dtype=np.float64)
        case "missing":
            values = numbers(node.operands[0], columns)
            return np.where(np.isinf(values), FAULT, np.isnan(values))
        case "not" | "and" | "or":
            return _logic(node.kind, [truth(operand, columns) for operand in node.operands])
        case kind if kind in _ARITHMETIC:
            return _arithmetic(kind, [numbers(operand, columns) for operand in node.operands])
    return _text_comparison(node, columns) if node.text else _number_comparison(node, columns)


def truth(node: Node, columns: Columns) -> Vector:
    values = numbers(node, columns)
    return np.where(np.isinf(values), FAULT, np.abs(values) > 0)


def all_hold(conditions: Sequence[Vector]) -> Vector:
    return _logic("and", conditions)


def texts(node: Node, columns: Columns) -> Sequence[str]:
    match node.kind:
        case "label":
            return columns.texts(node.text)
        case "text":
            return [node.text] * len(columns)
        case "part":
            label, mark, place = node.operands
            cells = texts(label, columns)
            part_of = {cell: _part(cell, mark.text, int(place.number)) for cell in set(cells)}
            return list(map(part_of.__getitem__, cells))
    return ["" if np.isnan(value) else as_text(value) for value in numbers(node, columns).tolist()]


def _compares_text(node: Node, is_numeric: Callable[[str], bool]) -> bool:
    """Text is ordered as numbers where it is compared with one, so that 9 comes before 10."""
    if node.kind in ("<", "<=", ">", ">="):
        quoted_numbers = [_is_number(one.text) for one in node.operands if one.kind == "text"]
        return not all(quoted_numbers) if quoted_numbers else all(holds_text(one, is_numeric) for one in node.operands)
    return any(holds_text(operand, is_numeric) for operand in node.operands)


def _is_number(text: str) -> bool:
    return bool(np.isfinite(NumberFormat().read([text])[0]))


def _part(cell: str, mark: str, place: int) -> str:
    pieces = cell.strip().split(mark)
    return pieces[place - 1].strip() if place <= len(pieces) else ""


def _arithmetic(kind: str, operands: Sequence[Vector]) -> Vector:
    with np.errstate(all="ignore"):
        result = np.asarray(_ARITHMETIC[kind](*operands), dtype=np.float64)
    result[~np.isfinite(result)] = FAULT
    result[reduce(np.logical_or, map(np.isnan, operands))] = np.nan
    result[reduce(np.logical_or, map(np.isinf, operands))] = FAULT
    return result


def _logic(kind: str, operands: Sequence[Vector]) -> Vector:
    """One operand that settles the answer makes a fault in another harmless."""
    stacked = np.array(operands)
    has_fault = np.isinf(stacked).any(axis=0)
    if kind == "not":
        return np.where(has_fault, FAULT, stacked[0] == 0)
    settling = 0.0 if kind == "and" else 1.0
    return np.where((stacked == settling).any(axis=0), settling, np.where(has_fault, FAULT, 1 - settling))


def _number_comparison(node: Node, columns: Columns) -> Vector:
    left, *others = (numbers(operand, columns) for operand in node.operands)
    if node.kind in _COMPARE:
        holds = _COMPARE[node.kind](left, others[0]) & ~np.isnan(others[0])
    else:
        holds = reduce(np.logical_or, (left == other for other in others)) == (node.kind == "in")
    has_fault = reduce(np.logical_or, map(np.isinf, [left, *others]))
    return np.where(has_fault, FAULT, holds & ~np.isnan(left))


def _text_comparison(node: Node, columns: Columns) -> Vector:
    named = {spelling(operand.text) for operand in node.operands if operand.kind == "text"}
    first, *others = node.operands
    left = _levels(first, columns, named)
    is_there = np.not_equal(left, np.array(None))
    if node.kind in ("in", "not in"):
        is_listed = reduce(np.logical_or, (left == _levels(other, columns, named) for other in others))
        return np.asarray(is_there & (is_listed == (node.kind == "in")), dtype=np.float64)
    right = _levels(others[0], columns, named)
    is_there &= np.not_equal(right, np.array(None))
    result = np.zeros(len(columns))
    result[is_there] = _COMPARE[node.kind](left[is_there], right[is_there])
    if node.kind not in ("==", "!="):
        result[is_there & (_is_other_date(left, named) | _is_other_date(right, named))] = FAULT
    return result


def _is_other_date(levels: NDArray[np.object_], named: Collection[str]) -> NDArray[np.bool_]:
    """Only ISO dates sort as their text does."""
    are_dates = any(map(ISO_DATE.match, named))
    kinds = filter(None, set(levels.tolist()))
    unfit = {one for one in kinds if not ISO_DATE.match(one) and (are_dates or re.match(r"\d+[-/.]\w+[-/.]\d", one))}
    return np.fromiter(map(unfit.__contains__, levels.tolist()), bool, len(levels))


def _levels(node: Node, columns: Columns, named: Collection[str] = ()) -> NDArray[np.object_]:
    """One spelling for each value, and None for a gap. A marker such as NA is a value where the user has `named` it."""
    if node.kind in ("text", "number"):
        return np.full(len(columns), spelling(as_text(node.number) if node.kind == "number" else node.text), object)
    cells = texts(node, columns)
    markers = columns.gap_markers(node.text) if node.kind == "label" else {}
    level_by_cell: dict[str, str | None] = {}
    for cell in set(cells):
        level = spelling(cell)
        is_gap = markers.get(level, level_of(cell) is None) and level not in named
        level_by_cell[cell] = None if is_gap else level
    return np.fromiter(map(level_by_cell.__getitem__, cells), object, len(cells))
