"""Bind a parsed expression to the columns of a table. The types of the columns decide how each comparison is made."""

from collections.abc import Mapping, Sequence

import numpy as np

from pca_cli.errors import PcaError
from pca_cli.settings.expressions import COMPARISONS, CONDITIONS, ORDERINGS, Expression, Node
from pca_cli.tables.cells.cells import MAX_EXACT_INTEGER, TRUTH_VALUES, TextCells
from pca_cli.tables.cells.dates import DATE_ORDERS, in_standard_form, is_clock_time, looks_like_a_time
from pca_cli.tables.cells.numbers import PLAIN
from pca_cli.tables.cells.text import as_text
from pca_cli.tables.columns.column import Column
from pca_cli.tables.expressions.terms import ComparisonMode, Term
from pca_cli.tables.names import Names, type_option
from pca_cli.tables.table import Table
from pca_cli.values import replace
from pca_cli.wording import column_phrase, quoted


class Binder:
    """Binds one expression, which may use the table's columns and the earlier definitions of --set."""

    def __init__(self, expression: Expression, table: Table, names: Names, definitions: Mapping[str, Term]) -> None:
        self._expression = expression
        self._table = table
        self._names = names
        self._definitions = definitions

    def bind(self, node: Node) -> Term:
        """Convert a parsed node and its operands to a term. Raise an error for an unknown column or a wrong type."""
        place = self._expression.at(node.start)
        if node.kind == "column":
            return self._bind_column(node, place)
        operands = tuple(map(self.bind, node.operands))
        term = Term(node.kind, place, operands, node.text, node.number, from_format_3=self._expression.from_format_3)
        if node.kind == "missing":
            return replace(term, compares="numbers" if _is_number(operands[0]) else "levels")
        if node.kind not in (*CONDITIONS, "part") and not term.from_format_3:
            _refuse_arithmetic_on_times(term)
        if node.kind in COMPARISONS:
            return _bind_as_in_format_3(term) if term.from_format_3 else self._bind_comparison(term)
        return term

    def _bind_column(self, node: Node, place: str) -> Term:
        field = self._names.find(node.text)
        if field is None:
            nodes = self._expression.root.walk()
            is_compared = any(node in parent.operands[1:] for parent in nodes if parent.kind in ("==", "!=", "in"))
            hint = " If it is a value, put it in quotes." if is_compared else ""
            raise PcaError(f"{place}: there is no column {quoted(node.text)}. {self._names.offer(node.text)}{hint}")
        name = self._names.names[field]
        return self._definitions.get(name) or Term("column", place, text=name, column=self._table.column(name))

    def _bind_comparison(self, term: Term) -> Term:
        """Decide whether a comparison is of times, numbers or levels, and refuse one that makes no sense."""
        quoted_values = [operand for operand in term.operands if operand.kind == "text"]
        others = [operand for operand in term.operands if operand.kind != "text"]
        is_ordering = term.kind in ORDERINGS
        is_with_a_date = is_ordering and any(looks_like_a_time(operand.text) for operand in quoted_values)
        times = [operand for operand in others if _has_type(operand, "time")]
        if times and all(map(_is_compact_date, term.operands)):
            return term
        if times or (is_with_a_date and any(map(_has_no_type, others))):
            return _bind_time_comparison(_with_fitted_dates(term, times) if self._expression.is_from_model else term)
        are_truths = all(_has_type(operand, "true/false") for operand in others)
        if are_truths and all(operand.text.strip().lower() in TRUTH_VALUES for operand in quoted_values):
            return replace(term, operands=tuple(map(_truth_as_number, term.operands)))
        if not quoted_values:
            return replace(term, compares=_comparison_without_quotes(term))
        for other in others:
            can_be_text = _has_no_type(other) or other.column.has_value_labels
            if (_is_number(other) and not can_be_text) or (is_ordering and other.column.is_coded):
                self._refuse_quoted_value(other, quoted_values[0], is_ordering)
        if is_ordering:
            raise self._text_ordering_error(term, others[0], quoted_values[0])
        return replace(term, compares="levels")

    def _refuse_quoted_value(self, number: Term, value: Term, is_ordering: bool) -> None:
        """Raise the error for a number that is compared with quoted text, with the most likely remedy."""
        if self._names.find(value.text) is not None:
            remedy = f"For the column of that name, write `{value.text}` in backticks."
        elif looks_like_a_time(value.text):
            remedy = "Compare it with a number."
            if number.is_column and np.isfinite(_minimum_as_time(number.column)):
                remedy = f"If the column holds dates, give {_type_option(number, 'time')}."
        elif _reads_as_number(value.text):
            remedy = "Leave out the quotes."
        else:
            remedy = "To test for a missing value, write missing(COL)."
        if number.is_column and not is_ordering:
            remedy += f" If the column holds labels, give {_type_option(number, 'text')}."
        raise PcaError(f"{value.place}: {_subject(number)} is a number, and {quoted(value.text)} is text. {remedy}")

    def _text_ordering_error(self, term: Term, text: Term, value: Term) -> PcaError:
        remedy = "List the values with in (…)."
        if self._names.find(value.text) is not None:
            remedy = f"For the column of that name, write `{value.text}` in backticks."
        elif text.is_column and looks_like_a_time(value.text):
            remedy = f"If the column holds dates, give {_type_option(text, 'time')}."
        return _ordering_error(term, text, remedy)


def _refuse_arithmetic_on_times(term: Term) -> None:
    for operand in term.operands:
        if _has_type(operand, "time") and operand.column.profile.is_text:
            raise PcaError(
                f"{term.place}: {_subject(operand)} holds times, which can be compared but not used in arithmetic."
            )


def _comparison_without_quotes(term: Term) -> ComparisonMode:
    """Decide how to compare operands of which none is quoted text: columns with numbers, or with each other."""
    texts = [operand for operand in term.operands if _is_text(operand)]
    has_number = any(map(_is_number, term.operands))
    if term.kind in ORDERINGS:
        for text in texts:
            if not (has_number and text.source.kind == "part"):  # a part of a label may be a number
                remedy = f"If it holds numbers, give {_type_option(text, 'number')}." if text.is_column else ""
                raise _ordering_error(term, text, remedy or "List the values with in (…).")
    elif texts or any(operand.column.is_coded and not operand.column.profile.is_whole for operand in term.operands):
        for text in texts:
            if has_number and text.kind == "column" and not text.column.profile.counts.numbers:
                raise PcaError(f"{term.place}: {_subject(text)} holds labels, and no numbers. Put the value in quotes.")
        return "levels"
    return "long integers" if any(map(_has_long_integers, term.operands)) else "numbers"


def _with_fitted_dates(term: Term, times: Sequence[Term]) -> Term:
    """Rewrite the quoted dates in a model's expression so that they are unambiguous.

    10/01/2024 then means what it did in the fit, whichever order the new rows use for their dates.
    """
    order = times[0].column.fitted_date_order if times else None
    if order is None:
        return term
    operands = list(term.operands)
    for i, operand in enumerate(operands):
        if operand.kind == "text" and not is_clock_time(operand.text):
            operands[i] = replace(operand, text=in_standard_form(operand.text, order) or operand.text)
    return replace(term, operands=tuple(operands))


def _bind_time_comparison(term: Term) -> Term:
    """Check a comparison of times, and record the date orders that fit both the column and the quoted dates.

    A quoted date such as 31/01/2024 can thus decide whether the column has the day or the month first.
    """
    columns = [operand.column for operand in term.operands if _has_type(operand, "time")]
    orders: Sequence[str] = columns[0].profile.date_orders if columns else DATE_ORDERS
    for operand in term.operands:
        if operand.kind == "text":
            times = TextCells([operand.text], PLAIN).times
            fitting = [order for order in DATE_ORDERS if np.isfinite(times[order][0])]
            orders = [order for order in fitting if order in orders]
            are_clocks = {bool(column.profile.counts.clocks) for column in columns} | {is_clock_time(operand.text)}
            if not orders or len(are_clocks) > 1:
                example = "'09:30'" if any(column.profile.counts.clocks for column in columns) else "'2024-01-31 09:30'"
                problem = f"{quoted(operand.text)} is not a time of the column's kind"
                raise PcaError(f"{operand.place}: {problem}. Write it as the column does, or as {example}.")
        elif not _has_type(operand, "time") and not _has_no_type(operand):
            remedy = "Write a date in quotes, as in '2024-01-31'."
            if operand.is_column:
                remedy = f"If it holds dates, give {_type_option(operand, 'time')}."
            raise PcaError(f"{term.place}: a time is compared with {_subject(operand)}, which is not a time. {remedy}")
    return replace(term, compares="times", date_orders=tuple(order for order in DATE_ORDERS if order in orders))


def _bind_as_in_format_3(term: Term) -> Term:
    """Bind a comparison as models of format 3 did, so that their scores do not change.

    Those models compared everything except numbers as text.
    """
    are_text = [operand.kind in ("text", "part") or operand.column.profile.is_text for operand in term.operands]
    are_numbers = [_reads_as_number(operand.text) for operand in term.operands if operand.kind == "text"]
    is_text = any(are_text)
    if term.kind in ORDERINGS:
        is_text = not all(are_numbers) if are_numbers else all(are_text)
    return replace(term, compares="levels" if is_text else "numbers")


def _has_type(term: Term, type: str) -> bool:
    return term.is_column and term.column.type == type


def _has_long_integers(term: Term) -> bool:
    return term.column.has_long_integers or abs(term.number) >= MAX_EXACT_INTEGER


def _is_compact_date(term: Term) -> bool:
    """Return True for a date such as 20240131, or a column of such dates. These can be compared as numbers."""
    if term.is_column:
        return term.column.type == "time" and term.column.profile.holds_numbers
    return term.kind == "number" and len(term.text) == len("20240131") and term.text.isdecimal()


def _has_no_type(term: Term) -> bool:
    """Return True for a part of a label or an empty column. These take the type of what they are compared with."""
    is_undecided = term.column.basis != "given"
    return is_undecided and (
        term.source.kind == "part" or (term.source.kind == "column" and term.column.profile.is_empty)
    )


def _is_number(term: Term) -> bool:
    return _has_type(term, "number") if term.is_column else term.kind not in ("text", "part")


def _is_text(term: Term) -> bool:
    """Return True if the term holds labels, and has no numbers to compare."""
    if not term.is_column:
        return term.kind in ("text", "part")
    return term.column.type in ("group", "text") and not term.column.is_coded


def _truth_as_number(term: Term) -> Term:
    return replace(term, kind="number", number=TRUTH_VALUES[term.text.strip().lower()]) if term.kind == "text" else term


def _minimum_as_time(column: Column) -> float:
    """Read a column's minimum as a time. The result is finite for 2024 or 20240131, but not for seconds or days."""
    return float(TextCells([as_text(column.profile.low)], PLAIN).times["day first"][0])


def _reads_as_number(text: str) -> bool:
    return bool(np.isfinite(PLAIN.read([text])[0]))


def _subject(term: Term) -> str:
    """Return the phrase by which a message refers to a term."""
    return f"the {column_phrase(term.text)}" if term.is_column else term.text or "the result"


def _type_option(term: Term, type: str) -> str:
    return type_option([term.text], type)


def _ordering_error(term: Term, text: Term, remedy: str) -> PcaError:
    return PcaError(f"{term.place}: {_subject(text)} holds labels, which {term.kind} cannot put in order. {remedy}")
