"""The scores of rows, as a DataFrame or an array."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from pca_cli.core.arrays import Indices, Matrix
from pca_cli.passes.alarm_counts import AlarmCounts
from pca_cli.passes.preprocessing import PassCounts
from pca_cli.results.analysis import Analysis
from pca_cli.results.scores import Projector
from pca_cli.settings.projection import ProjectSettings
from pca_cli.streams.writers.columns import OutputColumn, Texts, TypedValues
from pca_cli.tables.columns.column import Role
from pca_cli.tables.formats.python_data import as_frame
from pca_cli.tables.scan import as_list
from pca_cli.values import replace


def projected_frame(analysis: Analysis, projection: ProjectSettings) -> pd.DataFrame:
    """Return the output of `project` as a DataFrame.

    If the data is a DataFrame, the result has its index, and the columns that were not analysed keep their dtypes.
    """
    projector = Projector.of(analysis, projection, "frame")
    original = _original_frame(analysis)
    schema = analysis.table.schema
    other_names = [column.name for column in projector.other_columns]
    unchanged = [] if original is None else [name for name in other_names if _is_original_column(analysis, name)]
    in_index = [name for name in unchanged if schema[name].role is Role.ROW_NAMES]
    projector = replace(
        projector, other_columns=[column for column in projector.other_columns if column.name not in in_index]
    )
    header = projector.header()
    copied = {position: name for position, name in enumerate(projector.others) if name in unchanged}
    # Columns that are copied from the caller's frame need not be read. The same rows come back without them,
    # because a frame's rows are never skipped as empty.
    reader = replace(
        projector, other_columns=[column for column in projector.other_columns if column.name not in unchanged]
    )

    outcome = analysis.scan(reader.needed, lambda block, rows: (block.lines, reader(block, rows)), as_list)
    counts = sum((scored.counts for _, scored in outcome.total), AlarmCounts())
    projector.check(projector.report_outcome(analysis.data, PassCounts(outcome.notes), counts))
    pieces = [_join_pieces(column) for column in zip(*(scored.columns for _, scored in outcome.total), strict=True)]
    frame = pd.concat(pieces, axis=1, ignore_index=True)
    if original is not None:
        positions = np.concatenate([lines for lines, _ in outcome.total]) - 1
        rows = original if len(positions) == len(original) else original.iloc[positions]
        frame.index = rows.index
        for position, name in copied.items():
            frame.insert(position, -1 - position, rows.iloc[:, schema.field(name)].array)
    return frame.set_axis(header, axis=1)


def score_array(analysis: Analysis) -> Matrix:
    """Return the scores, with shape (n, k).

    For data in memory, every input row has a row of scores, which is NaN if the row was left out.
    """
    pieces = analysis.scan((), lambda block, rows: (block.lines, rows.scores), as_list).total
    scores = np.vstack([scores for _, scores in pieces])
    count = analysis.data.files.outline.likely_rows
    if not analysis.data.has_the_callers_rows or len(scores) == count:
        return scores
    positions: Indices = np.concatenate([lines for lines, _ in pieces]) - 1
    padded = np.full((count, scores.shape[1]), np.nan)
    padded[positions] = scores
    return padded


def _is_original_column(analysis: Analysis, name: str) -> bool:
    """Return True if the column can be taken from the caller's frame as it is.

    That excludes a column that was added, computed by `set`, given another type, or given new level names. A column
    of row names is taken even if it was changed.
    """
    files = analysis.data.files
    column = analysis.table.schema[name]
    is_changed = column.is_computed or name in analysis.data.given_types or name in analysis.model.renames.levels
    return name in files.names and (not is_changed or column.role is Role.ROW_NAMES)


def _original_frame(analysis: Analysis) -> Any:
    """Return the caller's DataFrame if the table still has its rows, and otherwise None."""
    dataset = analysis.data
    if not dataset.has_the_callers_rows:
        return None
    return as_frame(dataset.files.given[0], analysis.model.preparation.inputs)


def _join_pieces(pieces: Sequence[OutputColumn]) -> pd.DataFrame:
    """Join the pieces of one output column, or of one matrix of columns, that the blocks produced."""
    first = pieces[0]
    if isinstance(first, np.ndarray):
        return pd.DataFrame(np.vstack([piece for piece in pieces if isinstance(piece, np.ndarray)]), copy=False)
    typed = [piece.as_series() for piece in pieces if isinstance(piece, TypedValues)]
    if typed:
        return pd.DataFrame(_to_numpy_dtype(pd.concat(typed, ignore_index=True)))
    texts = [piece for piece in pieces if isinstance(piece, Texts)]
    if texts:
        return pd.Series(list(chain.from_iterable(text.cells for text in texts)), dtype="str").to_frame()
    cells = [cell for piece in pieces if isinstance(piece, list) for cell in piece]
    return pd.Series(pd.array(cells) if None in cells else cells).to_frame()


def _to_numpy_dtype(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """Convert nullable integers and booleans to NumPy dtypes if no value is missing, as read_csv does."""
    is_masked = isinstance(column.dtype, pd.Int64Dtype | pd.BooleanDtype)
    return column.astype(np.int64 if column.dtype.kind == "i" else bool) if is_masked and not column.hasnans else column
