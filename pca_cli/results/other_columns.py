"""The columns that `project` writes beside the scores, each as its type and the format of the output allow."""

from typing import Literal

import numpy as np

from pca_cli import log
from pca_cli.core.renames import Renames
from pca_cli.errors import PcaError
from pca_cli.results.analysis import Analysis
from pca_cli.streams.writers.columns import OutputColumn, Texts, TypedValues
from pca_cli.tables.blocks import Block
from pca_cli.tables.cells.cells import Cells, widened
from pca_cli.tables.columns.column import Column, Role
from pca_cli.tables.columns.profile import Profile
from pca_cli.tables.names import type_option
from pca_cli.values import Value
from pca_cli.wording import column_phrase, counted, option, quoted

LONGEST_IN_A_SHEET = 1e15  # a spreadsheet keeps 15 digits of a number
LONGEST_INTEGER = 2**63

WrittenAs = Literal["text", "stored", "floats", "integers", "truths", "times"]


class OtherColumn(Value):
    name: str
    written_as: WrittenAs = "text"
    column: Column = Column("")
    renames: Renames = Renames()

    def output(self, block: Block) -> OutputColumn:
        cells = block.cells[self.name]
        if self.written_as == "text":
            return Texts(self.renames.cells(self.name, cells.texts))
        if self.written_as == "stored":
            return TypedValues(cells.data)
        self._require_fitting_cells(block, cells)
        if self.written_as == "floats":
            return (widened(cells.numbers.astype(np.float32)) if cells.is_single else cells.numbers_or_truths)[:, None]
        import pandas as pd

        if self.written_as == "times":
            microseconds = cells.times[self.column.profile.date_orders[0]]
            times = pd.DatetimeIndex(microseconds.astype("datetime64[us]"))
            return TypedValues((times.tz_localize("UTC") if self.column.profile.counts.zoned else times).array)
        is_gap = np.isnan(cells.numbers_or_truths)
        numbers = np.where(is_gap, 0, cells.exact_numbers if self.column.has_long_integers else cells.numbers_or_truths)
        if self.written_as == "truths":
            return TypedValues(pd.arrays.BooleanArray(numbers.astype(bool), is_gap))
        return TypedValues(pd.arrays.IntegerArray(numbers.astype(np.int64), is_gap))

    def _require_fitting_cells(self, block: Block, cells: Cells) -> None:
        """A profile does not show every misfit, such as a 30th of February among dates that are numbers."""
        misfits = np.isinf(self.column.amounts(cells))
        if misfits.any():
            row = int(misfits.argmax())
            raise PcaError(
                f"{block.place(row, self.name)}: {quoted(cells.text_at(row))} does not fit the column's type, "
                f"{self.column.type}. Correct it, or give {type_option([self.name], 'text')}."
            )


def prepare_other_columns(analysis: Analysis, names: list[str], form: str) -> list[OtherColumn]:
    """`form` is that of the output: a file's format, or "frame". CSV and TSV keep what was typed."""
    renames = analysis.model.renames
    as_text = {name: OtherColumn(name, renames=renames) for name in names}
    if form in ("csv", "tsv"):
        return list(as_text.values())
    stored = {name for name in names if _keeps_its_stored_type(analysis, name, form)}
    not_analysed = set(analysis.other_columns)
    columns = analysis.columns([name for name in names if name in not_analysed and name not in stored])
    other_columns = []
    for name in names:
        if name in renames.levels:
            other_columns.append(as_text[name])
        elif name in columns:
            other_columns.append(OtherColumn(name, _written_as(analysis, name, columns[name], form), columns[name]))
        else:
            other_columns.append(OtherColumn(name, "stored" if name in stored else "floats"))
    return other_columns


def _keeps_its_stored_type(analysis: Analysis, name: str, form: str) -> bool:
    files = analysis.data.files
    if form == "xlsx" or analysis.table.schema[name].stored_type is None or name in analysis.data.given_types:
        return False
    return name not in files.schema.declared or files.has_one_type(name)


def _written_as(analysis: Analysis, name: str, column: Column, form: str) -> WrittenAs:
    """A column is written as text wherever its type would lose some of what its cells say."""
    if column.default_role is Role.SCORE_GROUP:
        return "integers"
    is_stored_text = (
        analysis.table.schema[name].stored_type is not None and analysis.table.head_of(name).storage == "text"
    )
    if column.type == "text" or (is_stored_text and column.basis != "given"):
        return "text"
    if column.type == "time":
        return _for_times(name, column, form)
    if column.type == "true/false":
        return _for_truths(column.profile)
    return _for_numbers(name, column, form) if column.type == "number" else _for_groups(column, form)


def _for_times(name: str, column: Column, form: str) -> WrittenAs:
    counts = column.profile.counts
    misfits = counts.texts if column.profile.holds_numbers else counts.not_times
    if misfits and column.basis != "given":  # with a given type, they can only be in rows that are left out
        _log_misfits(name, misfits, "time")
        return "text"
    format_cannot_hold_it = counts.clocks or (counts.zoned and form == "xlsx")
    return "text" if column.is_ambiguous or format_cannot_hold_it else "times"


def _for_truths(profile: Profile) -> WrittenAs:
    """Yes and no stay words, since NO may be a country."""
    has_other_words = any(label.strip().lower() not in ("true", "false") for label in profile.labels)
    return "text" if has_other_words or not set(profile.values.tolist()) <= {0, 1} else "truths"


def _for_numbers(name: str, column: Column, form: str) -> WrittenAs:
    profile = column.profile
    if profile.holds_only_numbers and profile.is_whole:
        return _for_whole_numbers(profile, form)
    if profile.holds_only_numbers or column.basis in ("given", "computed"):
        return "floats"
    _log_misfits(name, profile.counts.texts + profile.counts.unreadable, "number")
    return "text"


def _for_groups(column: Column, form: str) -> WrittenAs:
    profile = column.profile
    are_plain_codes = profile.holds_only_numbers and profile.is_whole and not profile.counts.padded
    return _for_whole_numbers(profile, form) if are_plain_codes and not column.has_value_labels else "text"


def _for_whole_numbers(profile: Profile, form: str) -> WrittenAs:
    largest = max(-profile.low, profile.high)
    return "integers" if largest < (LONGEST_IN_A_SHEET if form == "xlsx" else LONGEST_INTEGER) else "text"


def _log_misfits(name: str, count: int, type: str) -> None:
    if count:
        log.warning(
            f"The {column_phrase(name)} is written as text, since it has {counted(count, 'cell')} that no {type} "
            f"can stand for. If those mark missing values, name them with {option('na')}."
        )
