"""The settings of a fit: what is analysed, how it is preprocessed, and how the components are found."""

import math
import re
from typing import Literal

from pca_cli.settings.checks import Settings, component_numbers, require
from pca_cli.settings.reading import ReadSettings
from pca_cli.settings.shaping import Aggregate, Shaping
from pca_cli.values import asdict, force_setattr
from pca_cli.wording import option

MissingPolicy = Literal["error", "drop", "mean", "iterative"]
SolverName = Literal["accelerated", "plain"]
KRule = Literal["auto", "cv", "kaiser"]
RotationName = Literal["varimax", "promax", "oblimin"]

DEFAULT_K = 10
MAX_GROUPS = 1000  # for --clusters and --quantiles
DEFAULT_MAX_ITER = {"accelerated": 10_000, "plain": 200_000}
NOT_UPDATABLE = "it depends on all the rows at once, so it cannot be updated exactly"

# These settings cannot go with --matrix, which gives a matrix in place of the rows.
_NEED_ROWS = (
    *("by", "log1p", "transform", "diff", "remove", "categorical", "row_weights", "robust"),
    *("updatable", "clusters", "quantiles", "missing drop", "missing mean", "missing iterative"),
)


def _clashes() -> tuple[tuple[str, str, str], ...]:
    """Return each pair of settings that cannot be combined, with the reason."""
    return (
        ("top", "updatable", NOT_UPDATABLE),
        ("robust", "updatable", NOT_UPDATABLE),
        ("missing iterative", "updatable", NOT_UPDATABLE),
        ("categorical", "updatable", NOT_UPDATABLE),
        ("remove", "updatable", NOT_UPDATABLE),
        ("clusters", "updatable", NOT_UPDATABLE),
        ("quantiles", "updatable", NOT_UPDATABLE),
        ("diff", "updatable", "the change from one batch's last row to the next one's first would be lost"),
        ("remove", "robust", "the effects would be estimated from the bad rows too"),
        ("remove", "categorical", "an effect cannot be subtracted from a category"),
        ("log1p", "transform", "their order would be unclear. Make log1p one of the steps"),
        ("top", "categorical", f"levels have no variance to rank by. Name the columns with {option('columns')}"),
        ("robust", "categorical", "a rare level would be mistaken for an outlier"),
        ("robust", "row_weights", "the robust fit gives every row the same weight"),
        ("missing iterative", "categorical", f"use {option('missing', 'mean', 'drop')}"),
        ("missing iterative", "row_weights", f"use {option('missing', 'mean', 'drop')}"),
        ("top", "robust", f"bad rows would choose the columns. Name them with {option('columns')}"),
        ("missing mean", "robust", f"outliers would distort the imputed values. Use {option('missing', 'drop')}"),
        ("missing iterative", "robust", f"outliers would distort the imputed values. Use {option('missing', 'drop')}"),
    )


def _spell_setting(setting: str) -> str:
    """Spell a setting such as "robust" or "missing mean" as the user would type it."""
    return option(*setting.split())


class FitSettings(Settings):
    """What to analyse, how to prepare it and how many components to keep."""

    k: int | KRule | None = None
    variance: float | None = None
    scale: bool = False
    columns: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    missing: MissingPolicy = "error"
    log1p: bool = False
    top: int | str | None = None  # how many columns, or the true/false annotation that marks them
    robust: bool = False
    updatable: bool = False
    transform: tuple[str, ...] = ()
    row_weights: str | None = None
    categorical: tuple[str, ...] = ()
    rotate: RotationName | None = None
    by: tuple[str, ...] = ()
    aggregate: Aggregate | None = None
    pivot: str | None = None
    matrix: int | None = None
    diff: str | None = None
    remove: tuple[str, ...] = ()
    protect: tuple[str, ...] = ()
    flip: tuple[int, ...] = ()  # the components whose signs are reversed, counting from 1
    clusters: int | None = None
    quantiles: int | None = None
    min_k: int = 1  # keep at least this many components, even if a rule for k finds fewer

    def __post_init__(self) -> None:
        force_setattr(self, "flip", component_numbers(self.flip, "flip"))
        if isinstance(self.top, str) and re.fullmatch(r"\s*[+-]?[0-9]{1,18}\s*", self.top):
            force_setattr(self, "top", int(self.top))
        super().__post_init__()
        self._check_k()
        self.shaping()  # building it validates its options
        require(
            self.remove or not self.protect,
            f"{option('protect')} names an effect that {option('remove')} must leave in the data. "
            f"Add {option('remove')}, or leave out {option('protect')}.",
        )
        for name, count in (("clusters", self.clusters), ("quantiles", self.quantiles)):
            require(count is None or 2 <= count <= MAX_GROUPS, f"{option(name)} must be from 2 to {MAX_GROUPS:,}.")
        require(self.top != "", f"{option('top')} takes a number, or the name of a true/false column of var.")
        require(self.top_count is None or self.top_count >= 2, f"{option('top')} must be 2 or more, not {self.top}.")
        if self.categorical:
            force_setattr(self, "scale", True)  # otherwise the numeric columns' units would set a category's weight
        active = self._active_settings()
        for first, second, reason in _clashes():
            message = f"{_spell_setting(first)} cannot go with {_spell_setting(second)}: {reason}."
            require(not {first, second} <= active, message)
        for setting in active.intersection(_NEED_ROWS):
            require(
                not self.matrix,
                f"{_spell_setting(setting)} needs the rows, and with {option('matrix')} there are none.",
            )

    def shaping(self, definitions: tuple[str, ...] = ()) -> Shaping:
        """Return the settings that reshape the table, together with the `definitions` of --set."""
        return Shaping(definitions, self.by, self.aggregate, self.pivot, self.matrix)

    @property
    def set_aside(self) -> dict[str, tuple[str, ...]]:
        """The columns that each option uses for its own purpose, which are not analysed as numbers."""
        return {
            "categorical": self.categorical,
            "row_weights": () if self.row_weights is None else (self.row_weights,),
            "diff": () if self.diff is None else (self.diff,),
            "remove": self.remove,
            "protect": self.protect,
        }

    @property
    def top_count(self) -> int | None:
        """The number of columns that --top chooses by variance, or None if --top is not a number."""
        return None if isinstance(self.top, str) else self.top

    def allows_robust(self, reading: ReadSettings) -> bool:
        """Return True if --robust is not yet given, and could be added to the other options."""
        if self.robust or reading.scheduler:
            return False
        active = self._active_settings()
        return not any({first, second} - active == {"robust"} for first, second, _ in _clashes())

    @property
    def allows_top(self) -> bool:
        """Whether --top can go with the other options."""
        return not any(getattr(self, second) for first, second, _ in _clashes() if first == "top")

    @property
    def holds_rows(self) -> bool:
        """Whether the fit must hold all the rows in memory, because a summary of them is not enough."""
        return self.missing == "iterative" or self.robust

    def require_k(self, feature: str) -> None:
        """Raise a UsageError unless -k or --variance is given, because `feature` depends on k."""
        why = f"{feature} depends on how many components are kept"
        require(self.k or self.variance, f"{why}. Choose that with {option('k')} or {option('variance')}.")

    def _active_settings(self) -> set[str]:
        """Return the settings that are in use, named as in `_clashes`."""
        return {name for name, value in asdict(self).items() if value} | {f"missing {self.missing}"}

    def _check_k(self) -> None:
        require(not isinstance(self.k, int) or self.k >= 1, f"{option('k')} must be 1 or more, not {self.k}.")
        is_share = self.variance is None or 0 < self.variance <= 1
        require(is_share, f"{option('variance')} is a share above 0 and at most 1, such as 0.9, not {self.variance}.")
        require(
            self.k is None or self.variance is None,
            f"{option('k')} and {option('variance')} both choose k. Give one of them.",
        )
        if self.missing == "iterative":
            self.require_k(option("missing", "iterative"))
        if self.rotate:
            self.require_k(option("rotate"))
        if self.categorical:
            why = f"{option('k', self.k)} would mistake the levels of one category for factors"
            require(not isinstance(self.k, str), f"{why}. With {option('categorical')}, give a number.")


class Solver(Settings):
    """Which kind of gradient ascent to run, and when to stop it."""

    name: SolverName = "accelerated"
    eta: float | None = None
    max_iter: int | None = None
    tol: float = 1e-11
    seed: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.eta is not None:
            require(0 < self.eta < math.inf, f"{option('eta')} must be a number above 0, not {self.eta}.")
            require(
                self.name == "plain",
                f"{option('eta')} is the step of the plain ascent. Add {option('solver', 'plain')}.",
            )
        require(self.max_iter is None or self.max_iter >= 1, f"{option('max_iter')} must be 1 or more.")
        require(0 < self.tol < 1, f"{option('tol')} must be above 0 and below 1, not {self.tol}.")
        require(0 <= self.seed < 2**63, f"{option('seed')} must be from 0 to 2^63 - 1, not {self.seed}.")

    @property
    def step_limit(self) -> int:
        return self.max_iter or DEFAULT_MAX_ITER[self.name]
