"""Small tables, for testing the checks and the reshapes without a whole fit."""

import numpy as np

from pca_cli.passes.reshapes import Recipe, apply_expressions_and_grouping, build_typed_dataset
from pca_cli.running.threads import Threads
from pca_cli.settings.options import FitPlan
from pca_cli.tables.blocks import Block, Request
from pca_cli.tables.cells.cells import TextCells
from pca_cli.tables.cells.checks import CellRules
from pca_cli.tables.cells.numbers import PLAIN
from pca_cli.tables.checks.evidence import HeadEvidence, PassEvidence
from pca_cli.tables.columns.deciding import ColumnTypes
from pca_cli.tables.formats.format import Expected
from pca_cli.tables.formats.memory import NO_VALUES, Fields, MemoryTable, RowOrigin
from pca_cli.tables.notes import Notes
from pca_cli.tables.opening import open_table
from pca_cli.tables.reshaping.checking import Checked, Tally
from pca_cli.tables.reshaping.slicing import Sliced
from pca_cli.tables.table import Pass
from pca_cli.values import replace
from tests.helpers import write

ORIGIN = RowOrigin("the table", 0)


def cells_of(items):
    return TextCells([str(item) for item in items], PLAIN)


def table_of(columns, **schema):
    """Make a table from a dict of columns. Every cell is stored as text, as in a CSV file."""
    cells = dict(enumerate(map(cells_of, columns.values())))
    fields = Fields(np.empty((len(cells[0]), 0)), np.full(len(cells), NO_VALUES), cells)
    table = MemoryTable(fields, list(columns), ORIGIN, PLAIN, "made up")
    table.schema = replace(table.schema, **schema)
    return table


def block_of(rows, first_row=1, **fields):
    """Make a block whose columns are called v0, v1 and so on."""
    values = np.array(rows, dtype=float)
    names = [f"v{j}" for j in range(values.shape[1])]
    return replace(Block(names, values, {}, ORIGIN, first_row + np.arange(len(values)), PLAIN), **fields)


def as_csv(**columns):
    return "".join(",".join(map(str, row)) + "\n" for row in [columns, *zip(*columns.values(), strict=True)])


def reshaped(*data, **options):
    """Apply the options of a fit, up to --by, to a data frame or to texts. Each text becomes a file of one block."""
    plan = FitPlan.from_options(options)
    if isinstance(data[0], str):
        data = [write(text, f"{name}.csv") for name, text in zip("abcdef", data, strict=False)]
    expected = Expected(exclude=plan.fitting.exclude)
    files = open_table(data, plan.reading, expected)
    recipe = Recipe.for_fit(plan)
    dataset = build_typed_dataset(files, ColumnTypes(files, plan.reading.na, expected.conventions), recipe)
    return apply_expressions_and_grouping(dataset, recipe).table


def blocks_of(table, numeric=(), others=()):
    parts = table.parts(Request(numeric, others), Pass(Threads(1)))
    return [block for part in parts for block in part()]


def notes_of(blocks):
    return sum((block.notes for block in blocks), Notes())


def read(table, *numeric, others=()):
    """Read a table and log its summary. Return each column as a list, with None for a missing number."""
    blocks = blocks_of(table, numeric, others)
    table.log_summary(notes_of(blocks))
    values = np.vstack([block.values for block in blocks])
    columns = dict(zip(numeric, np.where(np.isnan(values), None, values).T.tolist(), strict=True))
    return columns | {name: [text for block in blocks for text in block.cells[name].texts] for name in others}


def numeric_columns(table):
    return [name for name in table.names if table.schema.is_numeric(name)]


def head_evidence(table, analysed=None):
    analysed = numeric_columns(table) if analysed is None else analysed
    return HeadEvidence(table, analysed, [name for name in table.names if name not in analysed])


def pass_evidence(table, rows_per_block=1000, **fields):
    """Read all the numeric columns of a table."""
    analysed = numeric_columns(table)
    checked = Checked(Sliced(table, rows_per_block), CellRules(allows_missing=True))
    notes = notes_of(blocks_of(checked, analysed))
    tally = notes[Tally]
    return replace(PassEvidence(table, analysed, notes, tally.rows, 0, tally.missing_counts, "error"), **fields)
