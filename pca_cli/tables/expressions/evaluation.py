"""Evaluating a bound expression on a block of rows.

As in a block's own values, NaN is a gap, and an infinity is a fault: a cell of the wrong kind, or a result that is not
finite. A fault travels with its row, and is an error only if that row is kept.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pca_cli.core.arrays import Indices, Mask, Vector
from pca_cli.core.steps.levels import NO_LEVEL, spelling
from pca_cli.errors import PcaError
from pca_cli.settings.expressions import ORDERINGS
from pca_cli.settings.reading import DateOrder
from pca_cli.tables.blocks import Block
from pca_cli.tables.cells.cells import Cells, FloatCells, TextCells
from pca_cli.tables.cells.dates import DAY_OR_MONTH
from pca_cli.tables.cells.flags import without_flag
from pca_cli.tables.cells.numbers import PLAIN, NumberFormat
from pca_cli.tables.expressions.quoted_values import QuotedValues
from pca_cli.tables.expressions.terms import Term
from pca_cli.wording import column_phrase, option, quoted

FAULT = np.inf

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
_ORDER = dict(zip(ORDERINGS, (np.less, np.less_equal, np.greater, np.greater_equal), strict=True))


class Evaluator:
    def __init__(self, block: Block) -> None:
        self.quoted_values = QuotedValues()
        self._block = block
        self._definitions: dict[int, Vector] = {}  # each is evaluated once, however often it is used

    def numbers(self, term: Term) -> Vector:
        """A condition gives 1 or 0."""
        match term.kind:
            case "column":
                return self._column_numbers(term)
            case "definition":
                if id(term) not in self._definitions:
                    self._definitions[id(term)] = self.numbers(term.operands[0])
                return self._definitions[id(term)]
            case "number":
                return np.broadcast_to(np.float64(term.number), len(self._block))
            case "text" | "part":
                return self.cells(term).numbers
            case "missing" if term.compares == "levels":
                return np.asarray(self._level_codes(term)[0] == NO_LEVEL, np.float64)
            case "missing":
                values = self.numbers(term.operands[0])
                return np.where(np.isinf(values), FAULT, np.isnan(values))
            case "not" | "and" | "or":
                return logic(term.kind, list(map(self.truth, term.operands)))
            case kind if kind in _ARITHMETIC:
                return _arithmetic(kind, list(map(self.numbers, term.operands)))
        return self._comparison(term)

    def truth(self, term: Term) -> Vector:
        values = self.numbers(term)
        return np.where(np.isinf(values), FAULT, np.abs(values) > 0)

    def cells(self, term: Term) -> Cells:
        match term.kind:
            case "column":
                return self._block.cells[term.text]
            case "definition":
                return self.cells(term.operands[0])
            case "text":
                return TextCells([term.text] * len(self._block), NumberFormat())
            case "part":
                label, mark, place = term.operands
                cells = self.cells(label)
                parts = [_part(text, mark.text, int(place.number)) for text in cells.distinct]
                return TextCells(parts, NumberFormat()).take(cells.codes)
        return FloatCells(self.numbers(term), PLAIN)

    def fault(self, term: Term, row: int, used_at: str = "") -> PcaError:
        """The error for a row's fault, which is followed back to where it began."""
        for operand in term.operands if term.compares in ("numbers", "long integers") else ():
            if term.kind != "part" and np.isinf(self.numbers(operand)[row]):
                return self.fault(operand, row, term.place)
        place = self._block.place(row, term.text if term.kind == "column" else None)
        message, remedy = self._complaint(term, row)
        return PcaError(f"{place}: {message} ({used_at if term.is_column and used_at else term.place}). {remedy}")

    def _column_numbers(self, term: Term) -> Vector:
        block = self._block
        if term.is_read_as_numbers and term.text in block.columns:
            return block.values[:, block.columns.index(term.text)]
        cells = block.cells[term.text]
        return cells.numbers_or_truths if term.column.type in ("true/false", "number") else cells.numbers

    def _comparison(self, term: Term) -> Vector:
        if term.compares == "levels":
            codes = self._level_codes(term)
            return _compared(term.kind, codes, [one == NO_LEVEL for one in codes[:2]]).astype(np.float64)
        if term.compares == "times":
            results = [self._time_comparison(term, order) for order in term.date_orders]
            return np.where(results[0] == results[-1], results[0], FAULT)
        numbers = list(map(self.numbers, term.operands))
        if term.compares == "long integers":
            return _compared_numbers(term.kind, numbers, list(map(self._exact_numbers, term.operands)))
        if any(map(self._is_single, term.operands)) and not term.from_format_3:
            with np.errstate(over="ignore"):
                pairs = zip(numbers, term.operands, strict=True)
                stored = [values.astype(np.float32) if one.is_literal else values for values, one in pairs]
            return _compared_numbers(term.kind, numbers, stored)
        return _compared_numbers(term.kind, numbers, numbers)

    def _is_single(self, term: Term) -> bool:
        name = term.source.text
        cells = self._block.cells.get(name)
        return term.source.kind == "column" and (name in self._block.single or (cells is not None and cells.is_single))

    def _exact_numbers(self, term: Term) -> NDArray[Any]:
        if term.kind == "number":
            return _literal(term.text).exact_numbers.repeat(len(self._block))
        return self.cells(term).exact_numbers

    def _time_comparison(self, term: Term, order: DateOrder) -> Vector:
        """A literal that states no time zone means the local time of the cells."""
        operands = [_literal(one.text) if one.is_literal else self.cells(one) for one in term.operands]
        is_local = any(cells.utc_offsets is None for cells in operands)
        times = []
        for cells in operands:
            offsets = cells.utc_offsets if is_local else None
            times.append(np.broadcast_to(cells.times[order] + (0 if offsets is None else offsets), len(self._block)))
        for operand, values in zip(term.operands, times, strict=True):
            if operand.is_literal and term.kind not in ORDERINGS:
                others = [other for one, other in zip(term.operands, times, strict=True) if not one.is_literal]
                self.quoted_values = self.quoted_values.counting(operand, any((one == values).any() for one in others))
        return _compared_numbers(term.kind, times, times)

    def _level_codes(self, term: Term) -> list[Indices]:
        """Each operand's levels as positions in their sorted union. A marker such as NA is a level if it is quoted."""
        literals = [one for one in term.operands if one.is_literal]
        named = {spelling(one.text, term.from_format_3) for one in literals}
        spelled = []
        for operand in term.operands:
            cells = _literal(operand.text) if operand.is_literal else self.cells(operand)
            levels = [spelling(text, term.from_format_3) for text in cells.distinct]
            real = [one if one in named or not operand.column.is_missing(one) else None for one in levels]
            spelled.append((real, cells.codes))
        of_columns = (real for (real, _), one in zip(spelled, term.operands, strict=True) if not one.is_literal)
        in_cells = {level for real in of_columns for level in real if level is not None}
        if not term.from_format_3:
            self.quoted_values = self.quoted_values.among(literals, in_cells)
        union = sorted(in_cells | named) if term.kind in ORDERINGS else in_cells | named
        position = {None: NO_LEVEL} | {level: i for i, level in enumerate(union)}
        codes = (np.array([position[level] for level in real], np.intp)[codes] for real, codes in spelled)
        return [np.broadcast_to(one, len(self._block)) for one in codes]

    def _complaint(self, term: Term, row: int) -> tuple[str, str]:
        block = self._block
        remedy = f"Correct it, or leave the row out with {option('where')}."
        if term.kind in ("column", "part", "text"):
            is_in_values = term.kind == "column" and term.text not in block.cells
            cell = (
                block.as_written(row, block.columns.index(term.text)) if is_in_values else self.cells(term).text_at(row)
            )
            if term.kind == "column" and without_flag(cell.strip()) is not None and not block.numbers.drops_flags:
                return (
                    f"{quoted(cell)} has a flag",
                    f"To drop the flags and keep the values, give {option('accept', 'flags')}.",
                )
            return f"{quoted(cell)} is not a number", remedy
        if term.compares == "times":
            operands = [(one, self.cells(one)) for one in term.operands if not one.is_literal]
            for _, cells in operands:
                if all(np.isinf(cells.times[order][row]) for order in term.date_orders):
                    return f"{quoted(cells.text_at(row))} is not a time", remedy
            operand, cells = operands[0]
            ambiguity = DAY_OR_MONTH.format(column=column_phrase(operand.text), cell=quoted(cells.text_at(row)))
            return "the result depends on how its date is read", ambiguity
        values = [f"{self.numbers(operand)[row]:g}" for operand in term.operands]
        shown = f" {term.kind} ".join(values) if len(values) == 2 else f"{term.kind}({', '.join(values)})"
        return f"{shown} is not a finite number", remedy


def logic(kind: str, operands: Sequence[Vector]) -> Vector:
    """One operand that decides the answer makes a fault in another harmless."""
    stacked = np.array(operands)
    has_fault = np.isinf(stacked).any(axis=0)
    if kind == "not":
        return np.where(has_fault, FAULT, stacked[0] == 0)
    deciding = 0.0 if kind == "and" else 1.0
    return np.where((stacked == deciding).any(axis=0), deciding, np.where(has_fault, FAULT, 1 - deciding))


@lru_cache(4096)  # so that it is read once, and not for each block
def _literal(text: str) -> Cells:
    return TextCells([text], PLAIN)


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


def _compared_numbers(kind: str, numbers: Sequence[Vector], stored: Sequence[NDArray[Any]]) -> Vector:
    """`numbers` show the gaps and the faults. `stored` has the same values in the type in which they are compared."""
    with np.errstate(invalid="ignore"):
        holds = _compared(kind, stored, list(map(np.isnan, numbers[:2])))
    return np.where(reduce(np.logical_or, map(np.isinf, numbers)), FAULT, holds)


def _compared(kind: str, operands: Sequence[NDArray[Any]], gaps: Sequence[Mask]) -> Mask:
    """A gap makes a comparison false. Only those of the first two operands count, so `gaps` may stop there."""
    left, *others = operands
    if kind in _ORDER:
        return np.asarray(_ORDER[kind](left, others[0]) & ~gaps[0] & ~gaps[1])
    is_equal = reduce(np.logical_or, (left == other for other in others))
    is_there = ~gaps[0] & ~gaps[1] if kind in ("==", "!=") else ~gaps[0]
    return np.asarray(is_there & (is_equal == (kind in ("==", "in"))))
