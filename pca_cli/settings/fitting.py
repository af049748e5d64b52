"""What is analysed, how it is prepared, and how the components are found."""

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
MOST_GROUPS = 1000
DEFAULT_MAX_ITER = {"accelerated": 10_000, "plain": 200_000}
NOT_UPDATABLE = "it depends on all the rows at once, so it cannot be updated exactly"

_NEED_ROWS = (
    *("by", "log1p", "transform", "diff", "remove", "categorical", "row_weights", "robust"),
    *("updatable", "clusters", "quantiles", "missing drop", "missing mean", "missing iterative"),
)


def _clashes() -> tuple[tuple[str, str, str], ...]:
    """Options that cannot go together, and why."""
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
        ("robust", "categorical", "a rare level would pass for a fault"),
        ("robust", "row_weights", "the robust fit counts rows"),
        ("missing iterative", "categorical", f"use {option('missing', 'mean', 'drop')}"),
        ("missing iterative", "row_weights", f"use {option('missing', 'mean', 'drop')}"),
        ("top", "robust", f"bad rows would choose the columns. Name them with {option('columns')}"),
        ("missing mean", "robust", f"bad rows would fill the gaps. Use {option('missing', 'drop')}"),
        ("missing iterative", "robust", f"bad rows would fill the gaps. Use {option('missing', 'drop')}"),
    )


def _spelled(setting: str) -> str:
    """From a name, or a name and a value."""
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
    flip: tuple[int, ...] = ()  # counting from 1
    clusters: int | None = None
    quantiles: int | None = None
    min_k: int = 1  # whatever a rule for k finds

    def __post_init__(self) -> None:
        force_setattr(self, "flip", component_numbers(self.flip, "flip"))
        if isinstance(self.top, str) and re.fullmatch(r"\s*[+-]?[0-9]{1,18}\s*", self.top):
            force_setattr(self, "top", int(self.top))
        super().__post_init__()
        self._check_k()
        self.shaping()  # which checks its options
        require(
            self.remove or not self.protect,
            f"{option('protect')} keeps an effect from {option('remove')}. Add that, or leave it out.",
        )
        for name, count in (("clusters", self.clusters), ("quantiles", self.quantiles)):
            require(count is None or 2 <= count <= MOST_GROUPS, f"{option(name)} must be from 2 to {MOST_GROUPS:,}.")
        require(self.top != "", f"{option('top')} takes a number, or the name of a true/false column of var.")
        require(self.top_count is None or self.top_count >= 2, f"{option('top')} must be 2 or more, not {self.top}.")
        if self.categorical:
            force_setattr(self, "scale", True)  # or the numbers' units would decide how much a category counts
        given = {name for name, value in asdict(self).items() if value}
        given.add(f"missing {self.missing}")
        for one, other, reason in _clashes():
            require(not {one, other} <= given, f"{_spelled(one)} cannot go with {_spelled(other)}: {reason}.")
        for setting in given.intersection(_NEED_ROWS):
            require(not self.matrix, f"{_spelled(setting)} needs the rows, and with {option('matrix')} there are none.")

    def shaping(self, definitions: tuple[str, ...] = ()) -> Shaping:
        return Shaping(definitions, self.by, self.aggregate, self.pivot, self.matrix)

    @property
    def set_aside(self) -> dict[str, tuple[str, ...]]:
        """The columns that an option uses, so that they are not analysed as numbers."""
        return {
            "categorical": self.categorical,
            "row_weights": () if self.row_weights is None else (self.row_weights,),
            "diff": () if self.diff is None else (self.diff,),
            "remove": self.remove,
            "protect": self.protect,
        }

    @property
    def top_count(self) -> int | None:
        """How many columns to choose by their variance."""
        return None if isinstance(self.top, str) else self.top

    def allows_robust(self, reading: ReadSettings) -> bool:
        """Whether --robust can be added to the other options."""
        if self.robust or reading.scheduler:
            return False
        given = {name for name, value in asdict(self).items() if value} | {f"missing {self.missing}"}
        return not any({one, other} - given == {"robust"} for one, other, _ in _clashes())

    @property
    def allows_top(self) -> bool:
        """Whether --top can go with the other options."""
        return not any(getattr(self, other) for one, other, _ in _clashes() if one == "top")

    @property
    def holds_rows(self) -> bool:
        """Whether a summary of the rows will not do."""
        return self.missing == "iterative" or self.robust

    def require_k(self, feature: str) -> None:
        why = f"{feature} depends on how many components are kept"
        require(self.k or self.variance, f"{why}. Choose that with {option('k')} or {option('variance')}.")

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
            why = f"{option('k', self.k)} takes the levels of one category for factors"
            require(not isinstance(self.k, str), f"{why}. With {option('categorical')}, give a number.")


class Solver(Settings):
    """Which ascent to run and when to stop it."""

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
