"""Tables of results as labelled DataFrames, and the summary that a notebook shows."""

import numpy as np
import pandas as pd

from pca_cli.core.arrays import Indices
from pca_cli.core.statistics.correlations import block_order
from pca_cli.results import markup
from pca_cli.results.analysis import Analysis
from pca_cli.results.display import ResultTable
from pca_cli.results.tables.of_variables import order_by_main_component
from pca_cli.results.tables.registry import result_tables
from pca_cli.settings.tables import TableSettings
from pca_cli.values import replace

MAX_SUMMARY_COMPONENTS = 10


def labelled_frame(table: ResultTable) -> pd.DataFrame:
    """Return the exact values, indexed by the first column."""
    index = pd.Index([row[0] for row in table.rows], name=table.header[0])
    return pd.DataFrame([row[1:] for row in table.rows], index=index, columns=list(table.header[1:]))


def arranged_frame(table: ResultTable, table_settings: TableSettings) -> pd.DataFrame:
    """Return the labelled values, sorted, cut and rounded as the command does for a table that people read."""
    frame = labelled_frame(table)
    if table_settings.sort:
        frame = _sort_variables(frame, table_settings)
    if table_settings.cut:
        rows, columns = slice(table.display.footer_start), _number_columns(frame)
        if table_settings.show == "paper":  # its last column holds the communalities, and its footer the variances
            columns = columns[:-1]
        values = frame.iloc[rows, columns].to_numpy()
        frame.iloc[rows, columns] = np.where(np.abs(values) < table_settings.cut, np.nan, values)
    return frame if table_settings.digits is None else frame.round(table_settings.digits)


def html_summary(analysis: Analysis, heading: str) -> str:
    """Return the heading and the first rows of the table of variances."""
    display = result_tables(analysis, TableSettings("variance"))["variance"].display
    if len(display.rows) > MAX_SUMMARY_COMPONENTS:
        note = (
            f"These are the first {MAX_SUMMARY_COMPONENTS} components. model.table() lists all {len(display.rows):,}."
        )
        display = replace(display, rows=display.rows[:MAX_SUMMARY_COMPONENTS], note=note)
    # These classes stop Jupyter from typesetting the text between two dollar signs in the names.
    return markup.tag("div", markup.paragraph(heading) + markup.table(display), "tex2jax_ignore mathjax_ignore")


def _sort_variables(frame: pd.DataFrame, table_settings: TableSettings) -> pd.DataFrame:
    """Order the variables by their main component, or a correlation matrix by its correlated blocks."""
    if table_settings.show == "paper":  # this table is already sorted
        return frame
    numbers = _number_columns(frame)
    values = frame.iloc[:, numbers].to_numpy()
    if table_settings.show != "matrix":
        return frame.iloc[order_by_main_component(values)]
    order = block_order(values)
    columns = np.arange(frame.shape[1])
    columns[numbers] = numbers[order]
    return frame.iloc[order, columns]


def _number_columns(frame: pd.DataFrame) -> Indices:
    """Return the positions of the columns of floats. Names would not do, since they need not be unique."""
    return np.flatnonzero([dtype.kind == "f" for dtype in frame.dtypes])
