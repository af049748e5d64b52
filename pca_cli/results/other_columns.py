"""The columns that `project` writes beside the scores, and the choice of a type for each in the output."""

from collections.abc import Mapping
from typing import Literal

import numpy as np

from pca_cli import log
from pca_cli.core.renames import Renames
from pca_cli.errors import PcaError
from pca_cli.results.analysis import Analysis
from pca_cli.streams.writers.columns import OutputColumn, Texts, TypedValues
from pca_cli.tables.blocks import Block
from pca_cli.tables.cells.cells import Cells, widen_for_display
from pca_cli.tables.columns.column import Column, Role
from pca_cli.tables.columns.profile import Profile
from pca_cli.tables.names import type_option
from pca_cli.values import Value
from pca_cli.wording import column_name, column_phrase, counted, listed, option, quoted

MAX_SHEET_INTEGER = 1e15  # a spreadsheet keeps 15 digits of a number
INT64_LIMIT = 2**63

# "stored" keeps the type that the column has in a typed input, such as Parquet.
OutputType = Literal["text", "stored", "floats", "integers", "booleans", "times"]


class OtherColumn(Value):
    """A column that is copied from the input to the output, with the type that it is written as."""

    name: str
    written_as: OutputType = "text"
    column: Column = Column("")
    renames: Renames = Renames()

    def output(self, block: Block) -> OutputColumn:
        """Return this column's cells in the block, converted for the writer."""
        cells = block.cells[self.name]
        if self.written_as == "text":
            return Texts(self.renames.cells(self.name, cells.texts))
        if self.written_as == "stored":
            return TypedValues(cells.data)
        self._require_valid_cells(block, cells)
        if self.written_as == "floats":
            floats = widen_for_display(cells.numbers.astype(np.float32)) if cells.is_single else cells.numbers_or_truths
            return floats[:, None]
        import pandas as pd

        if self.written_as == "times":
            microseconds = cells.times[self.column.profile.date_orders[0]]
            times = pd.DatetimeIndex(microseconds.astype("datetime64[us]"))
            if self.column.profile.counts.zoned:
                times = times.tz_localize("UTC")
            return TypedValues(times.array)
        is_missing = np.isnan(cells.numbers_or_truths)
        values = cells.exact_numbers if self.column.has_long_integers else cells.numbers_or_truths
        numbers = np.where(is_missing, 0, values)
        if self.written_as == "booleans":
            return TypedValues(pd.arrays.BooleanArray(numbers.astype(bool), is_missing))
        return TypedValues(pd.arrays.IntegerArray(numbers.astype(np.int64), is_missing))

    def _require_valid_cells(self, block: Block, cells: Cells) -> None:
        """Raise an error at the first cell that does not fit the column's type.

        The column's profile misses some such cells, such as 30 February among dates that are written as numbers.
        """
        is_invalid = np.isinf(self.column.amounts(cells))
        if is_invalid.any():
            row = int(is_invalid.argmax())
            raise PcaError(
                f"{block.place(row, self.name)}: {quoted(cells.text_at(row))} does not fit the column's type, "
                f"{self.column.type}. Correct it, or give {type_option([self.name], 'text')}."
            )


def prepare_other_columns(analysis: Analysis, names: list[str], form: str) -> list[OtherColumn]:
    """Choose the output type of each named column.

    `form` is the format of the output file, or "frame" for a DataFrame. CSV and TSV keep each cell as it was typed.
    """
    renames = analysis.model.renames
    as_text = {name: OtherColumn(name, renames=renames) for name in names}
    if form in ("csv", "tsv"):
        return list(as_text.values())
    stored = {name for name in names if _keeps_its_stored_type(analysis, name, form)}
    not_analysed = set(analysis.other_columns)
    columns = analysis.columns([name for name in names if name in not_analysed and name not in stored])
    other_columns = []
    invalid_counts: dict[str, int] = {}
    for name in names:
        if name in renames.levels:
            other_columns.append(as_text[name])
        elif name in columns:
            output_type = _output_type(analysis, name, columns[name], form, invalid_counts)
            other_columns.append(OtherColumn(name, output_type, columns[name]))
        else:
            other_columns.append(OtherColumn(name, "stored" if name in stored else "floats"))
    _warn_of_invalid_cells(invalid_counts, columns)
    return other_columns


def _keeps_its_stored_type(analysis: Analysis, name: str, form: str) -> bool:
    """Return True if the column can be written with the type that its input files store it as."""
    files = analysis.data.files
    if form == "xlsx" or analysis.table.schema[name].stored_type is None or name in analysis.data.given_types:
        return False
    return name not in files.schema.declared or files.has_one_type(name)


def _output_type(
    analysis: Analysis, name: str, column: Column, form: str, invalid_counts: dict[str, int]
) -> OutputType:
    """Choose a column's output type, which is text wherever another type would lose information.

    If invalid cells are the reason for text, their number is added to `invalid_counts` under the column's name.
    """
    if column.default_role is Role.SCORE_GROUP:
        return "integers"
    is_stored_text = (
        analysis.table.schema[name].stored_type is not None and analysis.table.head_of(name).storage == "text"
    )
    if column.type == "text" or (is_stored_text and column.basis != "given"):
        return "text"
    if column.type == "time":
        return _type_for_times(name, column, form, invalid_counts)
    if column.type == "true/false":
        return _type_for_booleans(column.profile)
    if column.type == "number":
        return _type_for_numbers(name, column, form, invalid_counts)
    return _type_for_groups(column, form)


def _type_for_times(name: str, column: Column, form: str, invalid_counts: dict[str, int]) -> OutputType:
    counts = column.profile.counts
    n_invalid = counts.texts if column.profile.holds_numbers else counts.not_times
    if n_invalid and column.basis != "given":  # under --type, invalid cells can only be in rows that are left out
        invalid_counts[name] = n_invalid
        return "text"
    is_unsupported = counts.clocks or (counts.zoned and form == "xlsx")
    return "text" if column.is_ambiguous or is_unsupported else "times"


def _type_for_booleans(profile: Profile) -> OutputType:
    """Choose booleans only for true, false, 1 and 0. Yes and no stay text, since NO may be a country."""
    has_other_words = any(label.strip().lower() not in ("true", "false") for label in profile.labels)
    return "text" if has_other_words or not set(profile.values.tolist()) <= {0, 1} else "booleans"


def _type_for_numbers(name: str, column: Column, form: str, invalid_counts: dict[str, int]) -> OutputType:
    profile = column.profile
    if profile.holds_only_numbers and profile.is_whole:
        return _type_for_integers(profile, form)
    if profile.holds_only_numbers or column.basis in ("given", "computed"):
        return "floats"
    n_invalid = profile.counts.texts + profile.counts.unreadable
    if n_invalid:
        invalid_counts[name] = n_invalid
    return "text"


def _type_for_groups(column: Column, form: str) -> OutputType:
    """Choose integers for plain integer codes, and text for all other levels."""
    profile = column.profile
    are_plain_codes = profile.holds_only_numbers and profile.is_whole and not profile.counts.padded
    return _type_for_integers(profile, form) if are_plain_codes and not column.has_value_labels else "text"


def _type_for_integers(profile: Profile, form: str) -> OutputType:
    """Choose integers if the output format can hold every value exactly, and text otherwise."""
    largest = max(-profile.low, profile.high)
    return "integers" if largest < (MAX_SHEET_INTEGER if form == "xlsx" else INT64_LIMIT) else "text"


def _warn_of_invalid_cells(counts: Mapping[str, int], columns: Mapping[str, Column]) -> None:
    """Give one warning for all the columns that are written as text because of cells that do not fit their type."""
    if not counts:
        return
    if len(counts) == 1:
        ((name, count),) = counts.items()
        cause = (
            f"The {column_phrase(name)} is written as text, since it has {counted(count, 'cell')} "
            f"that cannot be read as a {columns[name].type}."
        )
    else:
        types = " or ".join(sorted({columns[name].type for name in counts}))
        entries = [f"{quoted(column_name(name))} ({counted(count, 'cell')})" for name, count in counts.items()]
        cause = (
            f"{len(counts):,} columns are written as text, since some of their cells cannot be read as a {types}: "
            f"{listed(entries, whole=True)}."
        )
    log.warning(f"{cause} If those cells mark missing values, name them with {option('na')}.")
