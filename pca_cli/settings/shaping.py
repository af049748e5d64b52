"""The settings that turn the table on disk into the table to analyse."""

from typing import Literal, get_args

from pca_cli.settings.checks import Settings, require
from pca_cli.settings.expressions import parse_definition
from pca_cli.wording import option

Aggregate = Literal["mean", "sum", "median"]


class Shaping(Settings):
    """The options that reshape a table, as a model saves them."""

    set: tuple[str, ...] = ()
    by: tuple[str, ...] = ()
    aggregate: Aggregate | None = None
    pivot: str | None = None
    matrix: int | None = None
    where: tuple[str, ...] = ()  # only a record: it is never applied to new rows
    pivot_keys: tuple[str, ...] = ()  # every key that the fit saw, whether or not its column was analysed
    # Expressions from a model file of format 3 keep their meaning: dates are compared as text, and 1.10 equals 1.1.
    from_format_3: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        for definition in self.set:
            parse_definition(definition)
        require(
            self.by or not self.aggregate,
            f"{option('aggregate')} needs {option('by')}, to say which rows form a group.",
        )
        require(
            self.by or self.pivot is None,
            f"{option('pivot')} needs {option('by')}, to name the columns that identify a row.",
        )
        require(
            not self.by or self.aggregate or self.pivot,
            f"{option('by')} needs {option('aggregate', *get_args(Aggregate))}, "
            f"or else {option('pivot', 'KEY=VALUE')} for a table in long form.",
        )
        if self.pivot is not None:
            require(
                all(self.pivot_columns),
                f"{option('pivot')} takes KEY=VALUE, such as species=count, not {self.pivot!r}.",
            )
        is_count = self.matrix is None or 3 <= self.matrix < 10**15
        require(
            is_count,
            f"{option('matrix')} takes the number of rows that the matrix was computed from, "
            f"which must be 3 or more, not {self.matrix}.",
        )

    @property
    def pivot_columns(self) -> tuple[str, str]:
        """The KEY and VALUE columns of --pivot."""
        key, _, value = (self.pivot or "").partition("=")
        return key.strip(), value.strip()
