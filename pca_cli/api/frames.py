"""Results as DataFrames and arrays."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from pca_cli.core.arrays import Indices, Matrix
from pca_cli.passes.intake import Facts
from pca_cli.results.analysis import Analysis
from pca_cli.results.display import Report
from pca_cli.results.gate import FileVerdicts
from pca_cli.results.scores import Projector
from pca_cli.settings.projection import Projection
from pca_cli.streams.writers.columns import Column, TextCells
from pca_cli.tables.formats.python_data import as_frame
from pca_cli.tables.roles.role import Role
from pca_cli.tables.scan import as_list
from pca_cli.values import replace


def report_frame(report: Report) -> pd.DataFrame:
    return pd.DataFrame(list(report.rows), columns=list(report.header))


def projected_frame(analysis: Analysis, projection: Projection) -> pd.DataFrame:
    """A frame's index stays its index, and its carried columns keep their types."""
    projector = Projector.of(analysis, projection, "frame")
    original = _original_frame(analysis)
    schema = analysis.table.schema
    own = [] if original is None else [name for name in projector.carried if _is_the_callers(analysis, name)]
    in_index = [name for name in own if schema[name].role is Role.ROW_NAMES]
    projector = replace(projector, carried=[name for name in projector.carried if name not in in_index])
    header = projector.header()
    copied = {len(projector.source) + projector.carried.index(name): name for name in own if name not in in_index}
    # What is copied from the frame need not be turned into text, and in a frame no row is ever skipped as empty.
    reader = replace(projector, carried=[name for name in projector.carried if name not in own])

    outcome = analysis.scan(reader.text, lambda block, rows: (block.lines, reader(block, rows)), as_list)
    verdicts = sum((scored.verdicts for _, scored in outcome.total), FileVerdicts())
    projector.conclude(analysis.data, Facts(outcome.notes), verdicts)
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
    """As against a column that was added, or replaced by --set."""
    return name in analysis.data.files.names and analysis.table.schema[name].numbers is None


def _original_frame(analysis: Analysis) -> Any:
    """The caller's frame, if the table has its rows."""
    dataset = analysis.data
    if not dataset.has_the_callers_rows:
        return None
    return as_frame(dataset.given[0], analysis.model.preparation.inputs)


def _as_frame(pieces: Sequence[Column]) -> pd.DataFrame:
    """One column of the output, or one matrix of them, from its piece in each block."""
    first = pieces[0]
    if isinstance(first, np.ndarray):
        return pd.DataFrame(np.vstack([piece for piece in pieces if isinstance(piece, np.ndarray)]), copy=False)
    texts = [piece for piece in pieces if isinstance(piece, TextCells)]
    if texts and texts[0].native is not None:
        return pd.DataFrame(pd.concat([text.native.to_pandas() for text in texts], ignore_index=True))
    if texts:
        return pd.Series(list(chain.from_iterable(text.cells for text in texts)), dtype="str").to_frame()
    cells = [cell for piece in pieces if isinstance(piece, list) for cell in piece]
    return pd.Series(pd.array(cells) if None in cells else cells).to_frame()
