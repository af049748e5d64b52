"""What a doubt is judged from."""

from collections.abc import Sequence

from pca_cli.core.arrays import Indices, Vector
from pca_cli.settings.fitting import MissingPolicy
from pca_cli.tables.notes import Notes
from pca_cli.tables.table import Table
from pca_cli.values import Value


class HeadEvidence(Value):
    table: Table
    analysed: Sequence[str]
    other_columns: Sequence[str]


class PassEvidence(Value):
    table: Table
    analysed: Sequence[str]  # the columns of numbers, and then any of categories
    notes: Notes
    rows: int
    dropped: int
    gaps: Indices  # in each of the analysed columns
    missing: MissingPolicy
    is_new: bool = False  # to a model
    usual_range: tuple[Vector, Vector] | None = None  # of that model's rows, which tells more than a few new ones can
