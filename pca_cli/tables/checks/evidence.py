"""The facts about a table that are passed to the checks."""

from collections.abc import Sequence

from pca_cli.core.arrays import Indices, Vector
from pca_cli.settings.fitting import MissingPolicy
from pca_cli.tables.notes import Notes
from pca_cli.tables.table import Table
from pca_cli.values import Value


class HeadEvidence(Value):
    """The input to the checks that need only the first rows of a table."""

    table: Table
    analysed: Sequence[str]
    other_columns: Sequence[str]


class PassEvidence(Value):
    """The input to the checks that run after a pass over all the rows."""

    table: Table
    analysed: Sequence[str]  # the numeric columns, followed by any categorical columns
    notes: Notes
    rows: int
    dropped: int  # the number of rows dropped for having missing values
    missing_counts: Indices  # the number of missing values in each analysed column
    missing: MissingPolicy
    is_new: bool = False  # whether these are new rows for an existing model
    # Each column's range in the rows that the model was fitted to. A few new rows would estimate it poorly.
    usual_range: tuple[Vector, Vector] | None = None
