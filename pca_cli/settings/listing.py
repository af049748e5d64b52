"""Which table `components` shows, and how it is set out."""

import math
from typing import Literal

from pca_cli import log
from pca_cli.settings.checks import Settings, require

Format = Literal["table", "csv", "json", "markdown"]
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
]

_BY_COLUMN_AND_COMPONENT = ("weights", "loadings", "structure", "correlations", "contributions")


class Listing(Settings):
    show: TableName | None = None
    n: int | None = None
    sort: bool = False
    cut: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.n is not None:
            require(self.show == "top" and self.n >= 1, "-n is how many columns --show top lists, from 1. Add that.")
        if self.cut is not None:
            require(0 <= self.cut < math.inf, f"--cut must be 0 or more, not {self.cut}.")
            can_cut = self.show in _BY_COLUMN_AND_COMPONENT
            require(can_cut, "--cut goes with a table of columns, such as --show loadings.")
        can_sort = self.show in (*_BY_COLUMN_AND_COMPONENT, "communalities")
        require(can_sort or not self.sort, "--sort goes with a table such as --show loadings.")

    @property
    def names_columns(self) -> bool:
        return self.show not in ("variance", "component-correlations", "supplementary")

    @property
    def reads_rows(self) -> bool:
        return self.show == "supplementary"

    @property
    def needs_covariance(self) -> bool:
        """A saved model has none, so it is then taken from DATA."""
        return self.show == "adequacy"

    def tell_if_unused(self, form: str) -> None:
        """For a form that programs read."""
        if self.sort or self.cut:
            log.warning(f"--sort and --cut are for tables and Markdown. As {form}, every number is kept in its place.")


class Comparing(Settings):
    tolerance: float = 1e-6

    def __post_init__(self) -> None:
        super().__post_init__()
        require(0 <= self.tolerance < math.inf, f"--tolerance must be 0 or more, not {self.tolerance}.")
