"""The scores of rows, as a DataFrame or an array."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from pca_cli.core.arrays import Indices, Matrix
from pca_cli.passes.judging import AlarmCounts
from pca_cli.passes.preprocessing import Facts
from pca_cli.results.analysis import Analysis
from pca_cli.results.scores import Projector
from pca_cli.settings.projection import ProjectSettings
from pca_cli.streams.writers.columns import OutputColumn, Texts, TypedValues
from pca_cli.tables.columns.column import Role
from pca_cli.tables.formats.python_data import as_frame
from pca_cli.tables.scan import as_list
from pca_cli.values import replace


def projected_frame(analysis: Analysis, projection: ProjectSettings) -> pd.DataFrame:
    """A frame's index stays its index, and its carried columns keep their types."""
    projector = Projector.of(analysis, projection, "frame")
    original = _original_frame(analysis)
    schema = analysis.table.schema
    own = [] if original is None else [one for one in projector.other_columns if _is_the_callers(analysis, one.name)]
    in_index = [one.name for one in own if schema[one.name].role is Role.ROW_NAMES]
    projector = replace(projector, other_columns=[one for one in projector.other_columns if one.name not in in_index])
    header = projector.header()
    names = [one.name for one in own]
    copied = {place: name for place, name in enumerate(projector.others) if name in names}
    # What is copied from the frame need not be read, and in a frame no row is ever skipped as empty.
    reader = replace(projector, other_columns=[one for one in projector.other_columns if one.name not in names])

    outcome = analysis.scan(reader.needed, lambda block, rows: (block.lines, reader(block, rows)), as_list)
    counts = sum((scored.counts for _, scored in outcome.total), AlarmCounts())
    projector.check(projector.conclude(analysis.data, Facts(outcome.notes), counts))
    pieces = [_as_frame(column) for column in zip(*(scored.columns for _, scored in outcome.total), strict=True)]
    frame = pd.concat(pieces, axis=1, ignore_index=True)
    if original is not None:
        positions = np.concatenate([lines for lines, _ in outcome.total]) - 1
        rows = original if len(positions) == len(original) else original.iloc[positions]
        frame.index = rows.index
        for place, name in copied.items():
            frame.insert(place, -1 - place, rows.iloc[:, schema.field(name)].array)
    return frame.set_axis(header, axis=1)


def score_array(analysis: Analysis) -> Matrix:
    """For data in memory it has a row for each of the data's, with NaN for any that is left out."""
    pieces = analysis.scan((), lambda block, rows: (block.lines, rows.scores), as_list).total
    scores = np.vstack([scores for _, scores in pieces])
    count = analysis.data.files.outline.likely_rows
    if not analysis.data.has_the_callers_rows or len(scores) == count:
        return scores
    positions: Indices = np.concatenate([lines for lines, _ in pieces]) - 1
    in_place = np.full((count, scores.shape[1]), np.nan)
    in_place[positions] = scores
    return in_place


def _is_the_callers(analysis: Analysis, name: str) -> bool:
    """As against a column that was added, replaced by --set, or given another type."""
    files = analysis.data.files
    is_changed = analysis.table.schema[name].is_computed or name in analysis.data.given_types
    is_changed = is_changed or name in analysis.model.renames.levels
    return name in files.names and not (is_changed and analysis.table.schema[name].role is not Role.ROW_NAMES)


def _original_frame(analysis: Analysis) -> Any:
    """The caller's frame, if the table has its rows."""
    dataset = analysis.data
    if not dataset.has_the_callers_rows:
        return None
    return as_frame(dataset.files.given[0], analysis.model.preparation.inputs)


def _as_frame(pieces: Sequence[OutputColumn]) -> pd.DataFrame:
    """One column of the output, or one matrix of them, from its piece in each block."""
    first = pieces[0]
    if isinstance(first, np.ndarray):
        return pd.DataFrame(np.vstack([piece for piece in pieces if isinstance(piece, np.ndarray)]), copy=False)
    typed = [piece.as_series() for piece in pieces if isinstance(piece, TypedValues)]
    if typed:
        return pd.DataFrame(_without_needless_masks(pd.concat(typed, ignore_index=True)))
    texts = [piece for piece in pieces if isinstance(piece, Texts)]
    if texts:
        return pd.Series(list(chain.from_iterable(text.cells for text in texts)), dtype="str").to_frame()
    cells = [cell for piece in pieces if isinstance(piece, list) for cell in piece]
    return pd.Series(pd.array(cells) if None in cells else cells).to_frame()


def _without_needless_masks(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """Integers and truth values get NumPy's dtypes, as read_csv would give them, unless they have gaps."""
    is_masked = isinstance(column.dtype, pd.Int64Dtype | pd.BooleanDtype)
    return column.astype(np.int64 if column.dtype.kind == "i" else bool) if is_masked and not column.hasnans else column
