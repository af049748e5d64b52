"""What a user can choose about reading, fitting and solving. Each class checks itself when it is made."""

import math
from collections.abc import Iterable
from numbers import Real
from types import NoneType
from typing import Any, Literal, get_args, get_origin

from msgspec import ValidationError, convert

from pca_cli.errors import UsageError
from pca_cli.values import Value, asdict, fields, force_setattr, replace
from pca_cli.wording import as_option, printable

MissingPolicy = Literal["error", "drop", "mean", "iterative"]
SolverName = Literal["accelerated", "plain"]
DecimalMark = Literal[".", ","]
DoubtName = Literal["orientation", "nines", "rows", "gaps", "matrix"]
BelowLimit = Literal["half", "limit", "missing"]
KRule = Literal["auto", "cv"]
RotationName = Literal["varimax", "promax"]
Format = Literal["table", "csv", "json", "markdown"]
PlotKind = Literal[
    "scores", "biplot", "scree", "variables", "weights", "axes", "convergence", "outliers", "control", "causes"
]

BLANKS = " "  # as a delimiter: runs of spaces and tabs
DEFAULT_K = 10
MOST_DRAWN = 150  # columns in one plot
DEFAULT_ALPHA = 0.01
DEFAULT_MAX_ITER = {"accelerated": 10_000, "plain": 200_000}
_DELIMITER_WORDS = {"tab": "\t", "\\t": "\t", "space": BLANKS, "whitespace": BLANKS, "comma": ",", "semicolon": ";"}
_TYPE_WORDS = {NoneType: "None", bool: "True or False", int: "a whole number", float: "a number", str: "text"}


def require(holds: object, complaint: str) -> None:
    if not holds:
        raise UsageError(complaint)


def require_one_place(scheduler: str | None, feature: str) -> None:
    require(not scheduler, f"{feature} needs all rows in one place. Run it without --scheduler.")


class Checked(Value):
    def __post_init__(self) -> None:
        """Give each field its declared type: a NumPy integer becomes an int, and one name a tuple of one."""
        for field in fields(self):
            value = getattr(self, field.name)
            try:
                force_setattr(self, field.name, convert(_plain(value, get_origin(field.type) is tuple), field.type))
            except ValidationError:
                raise UsageError(f"{field.name} must be {_in_words(field.type)}, not {value!r}.") from None


def _plain(value: Any, is_list: bool = False) -> Any:
    if is_list:
        items = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
        return [_plain(str(item) if isinstance(item, Real) else item) for item in items]
    if isinstance(value, str) and any("\ud800" <= letter <= "\udfff" for letter in value):
        raise UsageError(f"{printable(value)} is not valid text in this locale. Type it as UTF-8.")
    return value.tolist() if hasattr(value, "tolist") else value


def _in_words(kind: Any) -> str:
    if get_origin(kind) is tuple:
        return f"a list of {_in_words(get_args(kind)[0])}"
    return " or ".join(map(_in_words, get_args(kind))) or _TYPE_WORDS.get(kind, repr(kind))


class Reading(Checked):
    """How to read the files. None means: work it out from the head of each file."""

    delimiter: str | None = None
    decimal: DecimalMark | None = None
    header: bool | None = None
    skip_rows: int | None = None
    encoding: str = "utf-8"
    na: tuple[str, ...] = ()
    below_limit: BelowLimit | None = None
    sheet: str | None = None
    transpose: bool = False
    names: str | None = None
    rows: tuple[str, ...] = ()
    drop_rows: tuple[str, ...] = ()
    accept: tuple[DoubtName, ...] = ()
    jobs: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        force_setattr(self, "sheet", None if self.sheet is None else str(self.sheet))
        super().__post_init__()
        force_setattr(self, "na", tuple(marker.strip() for marker in self.na))
        if self.delimiter is not None:
            mark = _DELIMITER_WORDS.get(self.delimiter, self.delimiter)
            force_setattr(self, "delimiter", mark)
            require(
                len(mark) == 1 and mark.isascii() and not mark.isalnum() and mark not in '"\r\n\0.-+',
                f"--delimiter {mark!r} cannot separate cells. Give one punctuation mark, 'tab' or 'space'.",
            )
        require(self.skip_rows is None or self.skip_rows >= 0, "--skip-rows must be 0 or more.")
        require(self.jobs is None or self.jobs >= 1, "--jobs must be 1 or more.")
        try:
            "".encode(self.encoding)
        except (LookupError, ValueError):
            common = "Common ones are cp1252, latin-1, utf-16 and gbk."
            raise UsageError(f"--encoding {self.encoding} is unknown. {common}") from None
        if self.transpose:
            require_one_place(self.scheduler, "--transpose")


class Conventions(Value):
    """How the fitted table was written, so that new rows are read the same way."""

    na: tuple[str, ...] = ()
    transpose: bool = False
    decimal_comma: bool = False  # then 1.234 in a new file may be thousands
    units: dict[str, str] | None = None  # of the columns that have one; None if that is not known
    below_limit: BelowLimit | None = None
    accepted: tuple[DoubtName, ...] = ()
    nameless_width: int | None = None  # of a table without a header, whose columns only their places tell apart

    def applied_to(self, reading: Reading) -> Reading:
        na, accept = (tuple(dict.fromkeys(both)) for both in (self.na + reading.na, self.accepted + reading.accept))
        return replace(reading, na=na, accept=accept, below_limit=reading.below_limit or self.below_limit)


NOT_EXACT = "it depends on all the rows at once, so it cannot be updated exactly"
_BAD_FILLING = "bad rows would fill the gaps. Use --missing drop"
_CLASHES = (
    *((option, "--updatable", NOT_EXACT) for option in ("--top", "--robust", "--missing iterative", "--categorical")),
    ("--log1p", "--transform", "their order would be unclear. Make log1p one of the steps"),
    ("--top", "--categorical", "levels have no variance to rank by. Name the columns with --columns"),
    ("--robust", "--categorical", "a rare level would pass for a fault"),
    ("--robust", "--row-weights", "the robust fit counts rows"),
    *(("--missing iterative", option, "use --missing mean or drop") for option in ("--categorical", "--row-weights")),
    ("--top", "--robust", "bad rows would choose the columns. Name them with --columns"),
    *((f"--missing {way}", "--robust", _BAD_FILLING) for way in ("mean", "iterative")),
)


class Fitting(Checked):
    """What to analyse, how to prepare it and how many components to keep."""

    k: int | KRule | None = None
    variance: float | None = None
    scale: bool = False
    columns: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    missing: MissingPolicy = "error"
    log1p: bool = False
    top: int | None = None
    robust: bool = False
    updatable: bool = False
    transform: tuple[str, ...] = ()
    row_weights: str | None = None
    categorical: tuple[str, ...] = ()
    rotate: RotationName | None = None
    min_k: int = 1  # whatever a rule for k finds

    def __post_init__(self) -> None:
        super().__post_init__()
        require(not isinstance(self.k, int) or self.k >= 1, f"-k must be 1 or more, not {self.k}.")
        share = self.variance
        if share is not None:
            require(0 < share <= 1, f"--variance is a share above 0 and at most 1, such as 0.9, not {share}.")
        require(self.k is None or self.variance is None, "-k and --variance both choose k. Give one of them.")
        require(self.top is None or self.top >= 2, f"--top must be 2 or more, not {self.top}.")
        if self.missing == "iterative":
            self.require_k("--missing iterative")
        if self.rotate:
            self.require_k("--rotate")
            require(self.k != 1, "--rotate turns components against each other, so it needs -k 2 or more.")
        if self.categorical:
            why = f"-k {self.k} takes the levels of one category for factors"
            require(not isinstance(self.k, str), f"{why}. With --categorical, give a number.")
            force_setattr(self, "scale", True)  # or the numbers' units would decide how much a category counts
        given = {as_option(name) for name, value in asdict(self).items() if value} | {f"--missing {self.missing}"}
        for one, other, reason in _CLASHES:
            require(not {one, other} <= given, f"{one} cannot go with {other}: {reason}.")

    @property
    def holds_rows(self) -> bool:
        """Whether a summary of the rows will not do."""
        return self.missing == "iterative" or self.robust

    def require_k(self, feature: str) -> None:
        why = f"{feature} depends on how many components are kept"
        require(self.k or self.variance, f"{why}. Choose that with -k or --variance.")


class Solver(Checked):
    """Which ascent to run and when to stop it."""

    name: SolverName = "accelerated"
    eta: float | None = None
    max_iter: int | None = None
    tol: float = 1e-11
    seed: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.eta is not None:
            require(0 < self.eta < math.inf, f"--eta must be a number above 0, not {self.eta}.")
            require(self.name == "plain", "--eta is the step of the plain ascent. Add --solver plain.")
        require(self.max_iter is None or self.max_iter >= 1, "--max-iter must be 1 or more.")
        require(0 < self.tol < 1, f"--tol must be above 0 and below 1, not {self.tol}.")
        require(0 <= self.seed < 2**63, f"--seed must be from 0 to 2^63 - 1, not {self.seed}.")

    @property
    def step_limit(self) -> int:
        return self.max_iter or DEFAULT_MAX_ITER[self.name]


class Projection(Value):
    """What to write for each row."""

    keep: tuple[str, ...] = ()
    whiten: bool = False
    reconstruct: bool = False
    diagnostics: bool = False
    alpha: float | None = None
    max_outliers: float | None = None
    explain: int | None = None
    source: bool = False

    def __post_init__(self) -> None:
        require(not (self.whiten and self.reconstruct), "--whiten changes the scores, which --reconstruct leaves out.")
        if self.explain is not None:
            require(self.explain >= 1, f"--explain takes a count of columns from 1, not {self.explain}.")
        check_alpha(self.alpha, self.diagnostics, "--diagnostics")
        share = self.max_outliers
        if share is not None:
            require(0 <= share <= 1, f"--max-outliers is a share from 0 to 1, such as 0.05, not {share}.")


# The fewest, the usual number and the most.
COMPONENTS_SHOWN = {"scores": (1, 2, 6), "axes": (1, 2, 6), "weights": (1, 3, 6), "convergence": (1, 1, 1)}
COMPONENTS_SHOWN |= dict.fromkeys(["biplot", "variables"], (2, 2, 2))


class Picture(Value):
    """What to draw. `pcs` counts from 1; `size` is in inches."""

    kind: PlotKind = "scores"
    pcs: tuple[int, ...] = ()
    color: str | None = None
    label: str | None = None
    ellipse: bool = False
    alpha: float | None = None
    title: str | None = None
    size: tuple[float, float] | None = None
    dpi: int = 300
    shape: str | None = None
    x: str | None = None
    row: str | None = None
    n: int | None = None

    def __post_init__(self) -> None:
        kind = f"--kind {self.kind}"
        require(len(set(self.pcs)) == len(self.pcs), "--pcs names a component twice.")
        require(min(self.pcs, default=1) >= 1, "--pcs counts from 1.")
        fewest, _, most = COMPONENTS_SHOWN.get(self.kind, (0, 0, 0))
        allowed = f"{fewest} to {most}" if fewest < most else most or "no"
        require(not self.pcs or fewest <= len(self.pcs) <= most, f"{kind} takes {allowed} --pcs, not {len(self.pcs)}.")
        has_points = self.shows_rows and self.kind != "causes"
        require(has_points or not (self.color or self.shape), f"{kind} has no points for --color or --shape.")
        require(self.shows_rows or not self.label, f"{kind} has no rows for --label.")
        is_along = self.kind == "control" or (self.kind == "scores" and len(self.pcs) == 1)
        require(self.x is None or is_along, "--x goes with --kind control, or the scores of one component (--pcs 1).")
        require((self.row is None) == (self.kind != "causes"), "--kind causes and --row LABEL go together.")
        if self.n is not None:
            require(self.names_columns and self.kind != "axes", f"{kind} draws no choice of columns for -n.")
            require(1 <= self.n <= MOST_DRAWN, f"-n must be from 1 to {MOST_DRAWN}, not {self.n}.")
        shows_scores = self.kind in ("scores", "biplot")
        if not (self.kind == "axes" or (shows_scores and len(self.pcs) != 1)):
            require(not self.ellipse, "--ellipse goes with the plots of scores on two components, biplot and axes.")
        check_alpha(self.alpha, self.judges_rows or shows_scores, "--kind outliers, control or causes")
        require(all(2 <= side <= 50 for side in self.size or ()), "--size must be from 2 to 50 inches each way.")
        require(30 <= self.dpi <= 1200, f"--dpi must be from 30 to 1200, not {self.dpi}.")
        require(max(self.size or (0,)) * self.dpi <= 15_000, "--size times --dpi must be at most 15,000 pixels a side.")

    @property
    def shows_rows(self) -> bool:
        return self.kind in ("scores", "biplot", "axes") or self.judges_rows

    @property
    def judges_rows(self) -> bool:
        return self.kind in ("outliers", "control", "causes")

    @property
    def names_columns(self) -> bool:
        return self.kind in ("biplot", "variables", "weights", "axes", "causes")


def check_alpha(alpha: float | None, is_used: bool, user: str) -> None:
    if alpha is not None:
        require(0 < alpha < 1, f"--alpha must be above 0 and below 1, such as 0.01, not {alpha}.")
        require(is_used, f"--alpha sets the limits for {user}. Add that, or leave it out.")
