"""Evaluate a bound expression on a block of rows.

As in a block's own values, NaN is a missing value. An infinity marks a fault: a cell of the wrong kind, or a result
that is not finite. A fault propagates to the result for its row, and is an error only if that row is kept.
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
from pca_cli.tables.cells.dates import DAY_OR_MONTH_MESSAGE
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
_ORDERINGS_BY_SYMBOL = dict(zip(ORDERINGS, (np.less, np.less_equal, np.greater, np.greater_equal), strict=True))


class Evaluator:
    """Evaluates terms on one block, and records which of their quoted values match its cells."""

    def __init__(self, block: Block) -> None:
        self.quoted_values = QuotedValues()
        self._block = block
        self._definitions: dict[int, Vector] = {}  # each is evaluated once, however often it is used

    def numbers(self, term: Term) -> Vector:
        """Return the value of a term in each row. A condition gives 1 or 0."""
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
                return apply_logic(term.kind, list(map(self.truth, term.operands)))
            case kind if kind in _ARITHMETIC:
                return _apply_arithmetic(kind, list(map(self.numbers, term.operands)))
        return self._compare(term)

    def truth(self, term: Term) -> Vector:
        """Return 1 where a term is non-zero, and 0 where it is zero or missing. Faults are kept."""
        values = self.numbers(term)
        return np.where(np.isinf(values), FAULT, np.abs(values) > 0)

    def cells(self, term: Term) -> Cells:
        """Return the value of a term as cells, which keep the text of a column or a label."""
        match term.kind:
            case "column":
                return self._block.cells[term.text]
            case "definition":
                return self.cells(term.operands[0])
            case "text":
                return TextCells([term.text] * len(self._block), NumberFormat())
            case "part":
                label, separator, position = term.operands
                cells = self.cells(label)
                parts = [_split_part(text, separator.text, int(position.number)) for text in cells.distinct]
                return TextCells(parts, NumberFormat()).take(cells.codes)
        return FloatCells(self.numbers(term), PLAIN)

    def error_for_fault(self, term: Term, row: int, used_at: str = "") -> PcaError:
        """Return the error for a fault in a row, after tracing the fault back to the operand that caused it.

        `used_at` is the position of the enclosing term, which the message gives if the cause is a column.
        """
        if term.compares in ("numbers", "long integers") and term.kind != "part":
            for operand in term.operands:
                if np.isinf(self.numbers(operand)[row]):
                    return self.error_for_fault(operand, row, term.place)
        place = self._block.place(row, term.text if term.kind == "column" else None)
        message, remedy = self._describe_fault(term, row)
        place_in_option = used_at if term.is_column and used_at else term.place
        return PcaError(f"{place}: {message} ({place_in_option}). {remedy}")

    def _column_numbers(self, term: Term) -> Vector:
        block = self._block
        if term.is_read_as_numbers and term.text in block.columns:
            return block.values[:, block.columns.index(term.text)]
        cells = block.cells[term.text]
        return cells.numbers_or_truths if term.column.type in ("true/false", "number") else cells.numbers

    def _compare(self, term: Term) -> Vector:
        if term.compares == "levels":
            codes = self._level_codes(term)
            return _apply_comparison(term.kind, codes, [operand == NO_LEVEL for operand in codes[:2]]).astype(
                np.float64
            )
        if term.compares == "times":
            results = [self._compare_times(term, order) for order in term.date_orders]
            # A row is a fault if its result depends on the date order.
            return np.where(results[0] == results[-1], results[0], FAULT)
        numbers = list(map(self.numbers, term.operands))
        if term.compares == "long integers":
            return _compare_numbers(term.kind, numbers, list(map(self._exact_numbers, term.operands)))
        if any(map(self._is_single, term.operands)) and not term.from_format_3:
            # Round the literals to float32 too, so that 0.1 equals a stored 0.1.
            with np.errstate(over="ignore"):
                pairs = zip(numbers, term.operands, strict=True)
                stored = [values.astype(np.float32) if operand.is_literal else values for values, operand in pairs]
            return _compare_numbers(term.kind, numbers, stored)
        return _compare_numbers(term.kind, numbers, numbers)

    def _is_single(self, term: Term) -> bool:
        name = term.source.text
        cells = self._block.cells.get(name)
        return term.source.kind == "column" and (name in self._block.single or (cells is not None and cells.is_single))

    def _operand_cells(self, term: Term) -> Cells:
        """Return the cells of an operand. A literal has a single cell, which callers broadcast."""
        return _literal_cells(term.text) if term.is_literal else self.cells(term)

    def _exact_numbers(self, term: Term) -> NDArray[Any]:
        if term.kind == "number":
            return _literal_cells(term.text).exact_numbers.repeat(len(self._block))
        return self.cells(term).exact_numbers

    def _compare_times(self, term: Term, order: DateOrder) -> Vector:
        """Compare times in one date order. If an operand states no time zone, local times are compared."""
        operands = list(map(self._operand_cells, term.operands))
        is_local = any(cells.utc_offsets is None for cells in operands)
        times = []
        for cells in operands:
            offsets = cells.utc_offsets if is_local else None
            times.append(np.broadcast_to(cells.times[order] + (0 if offsets is None else offsets), len(self._block)))
        if term.kind not in ORDERINGS:
            pairs = list(zip(term.operands, times, strict=True))
            column_times = [values for operand, values in pairs if not operand.is_literal]
            for operand, values in pairs:
                if operand.is_literal:
                    is_found = any((column == values).any() for column in column_times)
                    self.quoted_values = self.quoted_values.with_match(operand, is_found)
        return _compare_numbers(term.kind, times, times)

    def _level_codes(self, term: Term) -> list[Indices]:
        """Encode the levels of all the operands as integers that can be compared, with NO_LEVEL for a missing value.

        For an ordering, the codes follow the sorted levels. A marker such as NA counts as a level if it is quoted.
        """
        literals = [operand for operand in term.operands if operand.is_literal]
        named = {spelling(literal.text, term.from_format_3) for literal in literals}
        spelled = []  # for each operand: its levels, with None for a missing value, and each row's index into them
        in_cells: set[str] = set()
        for operand in term.operands:
            cells = self._operand_cells(operand)
            levels = [spelling(text, term.from_format_3) for text in cells.distinct]
            present = [level if level in named or not operand.column.is_missing(level) else None for level in levels]
            spelled.append((present, cells.codes))
            if not operand.is_literal:
                in_cells.update(level for level in present if level is not None)
        if not term.from_format_3:
            self.quoted_values = self.quoted_values.with_levels(literals, in_cells)
        union = sorted(in_cells | named) if term.kind in ORDERINGS else in_cells | named
        position = {None: NO_LEVEL} | {level: i for i, level in enumerate(union)}
        recoded = (np.array([position[level] for level in present], np.intp)[codes] for present, codes in spelled)
        return [np.broadcast_to(codes, len(self._block)) for codes in recoded]

    def _describe_fault(self, term: Term, row: int) -> tuple[str, str]:
        """Return the problem and the remedy for a fault that starts at this term."""
        block = self._block
        remedy = f"Correct it, or leave the row out with {option('where')}."
        if term.kind in ("column", "part", "text"):
            if term.kind == "column" and term.text not in block.cells:
                cell = block.as_written(row, block.columns.index(term.text))
            else:
                cell = self.cells(term).text_at(row)
            if term.kind == "column" and without_flag(cell.strip()) is not None and not block.numbers.drops_flags:
                return (
                    f"{quoted(cell)} has a flag",
                    f"To drop the flags and keep the values, give {option('accept', 'flags')}.",
                )
            return f"{quoted(cell)} is not a number", remedy
        if term.compares == "times":
            operands = [(operand, self.cells(operand)) for operand in term.operands if not operand.is_literal]
            for _, cells in operands:
                if all(np.isinf(cells.times[order][row]) for order in term.date_orders):
                    return f"{quoted(cells.text_at(row))} is not a time", remedy
            operand, cells = operands[0]
            ambiguity = DAY_OR_MONTH_MESSAGE.format(column=column_phrase(operand.text), cell=quoted(cells.text_at(row)))
            return "the result depends on how its date is read", ambiguity
        values = [f"{self.numbers(operand)[row]:g}" for operand in term.operands]
        shown = f" {term.kind} ".join(values) if len(values) == 2 else f"{term.kind}({', '.join(values)})"
        return f"{shown} is not a finite number", remedy


def apply_logic(kind: str, operands: Sequence[Vector]) -> Vector:
    """Apply "not", "and" or "or" to vectors of 1, 0 and FAULT.

    A fault in one operand is ignored if another operand decides the result, as 0 does for "and".
    """
    stacked = np.array(operands)
    has_fault = np.isinf(stacked).any(axis=0)
    if kind == "not":
        return np.where(has_fault, FAULT, stacked[0] == 0)
    deciding = 0.0 if kind == "and" else 1.0
    return np.where((stacked == deciding).any(axis=0), deciding, np.where(has_fault, FAULT, 1 - deciding))


@lru_cache(4096)  # so that a literal is parsed once, and not again for each block
def _literal_cells(text: str) -> Cells:
    return TextCells([text], PLAIN)


def _split_part(cell: str, separator: str, position: int) -> str:
    """Split a cell at `separator`, and return the piece at `position`, counted from 1, or "" if there is none."""
    pieces = cell.strip().split(separator)
    return pieces[position - 1].strip() if position <= len(pieces) else ""


def _apply_arithmetic(kind: str, operands: Sequence[Vector]) -> Vector:
    with np.errstate(all="ignore"):
        result = np.asarray(_ARITHMETIC[kind](*operands), dtype=np.float64)
    result[~np.isfinite(result)] = FAULT
    result[reduce(np.logical_or, map(np.isnan, operands))] = np.nan
    result[reduce(np.logical_or, map(np.isinf, operands))] = FAULT
    return result


def _compare_numbers(kind: str, numbers: Sequence[Vector], stored: Sequence[NDArray[Any]]) -> Vector:
    """Compare operands that may hold missing values and faults.

    `numbers` shows where those are. `stored` holds the same values in the dtype in which they are compared.
    """
    with np.errstate(invalid="ignore"):
        holds = _apply_comparison(kind, stored, list(map(np.isnan, numbers[:2])))
    return np.where(reduce(np.logical_or, map(np.isinf, numbers)), FAULT, holds)


def _apply_comparison(kind: str, operands: Sequence[NDArray[Any]], missing: Sequence[Mask]) -> Mask:
    """Apply a comparison operator, which gives false for a missing value.

    Only missing values in the first two operands matter, so `missing` needs no masks beyond those.
    """
    left, *others = operands
    if kind in _ORDERINGS_BY_SYMBOL:
        return np.asarray(_ORDERINGS_BY_SYMBOL[kind](left, others[0]) & ~missing[0] & ~missing[1])
    is_equal = reduce(np.logical_or, (left == other for other in others))
    is_present = ~missing[0] & ~missing[1] if kind in ("==", "!=") else ~missing[0]
    return np.asarray(is_present & (is_equal == (kind in ("==", "in"))))
