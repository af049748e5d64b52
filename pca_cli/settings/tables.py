"""The settings of the `components` command, which shows a table, and of the comparison with scikit-learn."""

import math
from typing import Literal

from pca_cli import log
from pca_cli.settings.checks import Settings, require
from pca_cli.wording import option

Format = Literal["table", "csv", "json", "markdown", "html"]
TableName = Literal[
    "variance",
    "top",
    "weights",
    "loadings",
    "structure",
    "correlations",
    "contributions",
    "communalities",
    "component-correlations",
    "adequacy",
    "supplementary",
    "paper",
    "matrix",
    "cos2",
    "tests",
]

MAX_DIGITS = 15  # the decimal digits that a 64-bit float always holds

# These tables have a number for each pair of an analysed column and a component.
_BY_COLUMN_AND_COMPONENT = ("weights", "loadings", "structure", "correlations", "cos2", "contributions", "paper")


class TableSettings(Settings):
    """Which table to show, and how to format it."""

    show: TableName | None = None
    n: int | None = None
    sort: bool = False
    cut: float | None = None
    digits: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.n is not None:
            require(
                self.show == "top" and self.n >= 1,
                f"{option('n')} sets how many columns {option('show', 'top')} lists. "
                "It needs that option, and must be 1 or more.",
            )
        if self.cut is not None:
            require(0 <= self.cut < math.inf, f"{option('cut')} must be 0 or more, not {self.cut}.")
            can_cut = self.show in (*_BY_COLUMN_AND_COMPONENT, "matrix")
            require(can_cut, f"{option('cut')} goes with a table of columns, such as {option('show', 'loadings')}.")
        require(
            self.digits is None or 0 <= self.digits <= MAX_DIGITS,
            f"{option('digits')} must be from 0 to {MAX_DIGITS}, not {self.digits}.",
        )
        can_sort = self.show in (*_BY_COLUMN_AND_COMPONENT, "communalities", "matrix")
        require(can_sort or not self.sort, f"{option('sort')} goes with a table such as {option('show', 'loadings')}.")

    @property
    def names_columns(self) -> bool:
        """Whether the table shows the names of the analysed columns."""
        return self.show not in ("variance", "component-correlations", "supplementary", "tests")

    @property
    def reads_rows(self) -> bool:
        return self.show in ("supplementary", "tests")

    @property
    def needs_covariance(self) -> bool:
        """Whether the table needs the covariance matrix. A saved model lacks it, so it is computed from DATA."""
        return self.show in ("adequacy", "matrix")

    def style(self, default: str) -> str:
        """Return the format specification for numbers that people read: `default`, unless --digits is given."""
        return default if self.digits is None else f"z.{self.digits}f"

    def warn_if_unused(self, form: str) -> None:
        """Warn if --sort, --cut or --digits is given with an output format that ignores them."""
        is_for_people = form in ("table", "markdown", "html", "latex") or (self.show == "paper" and form == "xlsx")
        if not is_for_people and (self.sort or self.cut or self.digits is not None):
            log.warning(
                f"{option('sort')}, {option('cut')} and {option('digits')} are for tables that people read. "
                f"As {form}, every number is kept as it is."
            )


class CompareSettings(Settings):
    tolerance: float = 1e-6

    def __post_init__(self) -> None:
        super().__post_init__()
        require(0 <= self.tolerance < math.inf, f"{option('tolerance')} must be 0 or more, not {self.tolerance}.")
