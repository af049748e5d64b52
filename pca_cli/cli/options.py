"""The options that commands share, each declared once. The first sentence of a help text can stand alone."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

from typer import Argument, Option

from pca_cli.settings.fitting import MissingPolicy, RotationName, SolverName
from pca_cli.settings.reading import BelowLimit, DecimalMark
from pca_cli.settings.shaping import Aggregate
from pca_cli.settings.tables import Format
from pca_cli.values import Value

Text = str | None
Texts = list[str] | None
Count = int | None
Flag = bool | None


def _in_panel(panel: str) -> Callable[..., Any]:
    return functools.partial(Option, rich_help_panel=panel, show_default=False)


_fitting = _in_panel("Fitting")
_choosing = _in_panel("Rows and columns")
_shaping = _in_panel("Shaping")
_preparing = _in_panel("Preparing")
_reading = _in_panel("Reading")
_solver = _in_panel("Solver and machine")

FormatOption = Annotated[
    Format | None,
    Option(
        "--format", metavar="FORM", help="table, csv, json, markdown or html. The default goes by the suffix of -o."
    ),
]
VerbatimOption = Annotated[
    bool, Option("--verbatim", help="In CSV, do not put a ' before text that a spreadsheet would take for a formula.")
]
ColorOption = Annotated[Text, Option(metavar="COL", help="Colour the points by this column.")]
LabelOption = Annotated[Text, Option(metavar="COL", help="Label the points by this column, or none.")]
OrderOption = Annotated[
    Texts, Option(metavar="LEVELS", help="The order of the groups in the legend and on the axis, such as none,low,high")
]
AlphaOption = Annotated[
    float | None,
    Option(metavar="P", help="The significance level of each of the T² and Q limits. The default is 0.01."),
]


class Shared(Value):
    """None means that an option was not given, which matters beside a saved model."""

    data: Annotated[
        Texts,
        Argument(
            metavar="DATA",
            help="CSV, Excel, Parquet, SPSS, Stata, SAS, R, MATLAB, NumPy or single-cell files; - for standard input.",
        ),
    ] = None
    model: Annotated[
        Text, Option("--model", "-m", metavar="FILE", help="Use a saved model, and do not fit. Give - for a pipe.")
    ] = None
    output: Annotated[Text, Option("--output", "-o", metavar="FILE", help="Write the result to this file.")] = None
    quiet: Annotated[bool, Option("--quiet", "-q", help="Print only warnings and errors.")] = False

    k: Annotated[
        Text,
        _fitting(
            "-k",
            metavar="N|RULE",
            help="How many components to keep, or auto, cv or kaiser. The rules are parallel analysis, "
            "cross-validation, and eigenvalues above 1. The default is up to 10.",
        ),
    ] = None
    variance: Annotated[
        float | None, _fitting(metavar="SHARE", help="Keep enough components for this share, such as 0.9.")
    ] = None
    scale: Annotated[
        Flag,
        _fitting("--scale", help="Standardise the columns: use the correlation matrix. Do so when the units differ."),
    ] = None
    rotate: Annotated[
        RotationName | None,
        _fitting(metavar="HOW", help="Rotate by varimax, promax or oblimin. The last two are oblique."),
    ] = None
    flip: Annotated[Text, _fitting(metavar="PCS", help="Reverse the sign of these components, such as PC2,PC3")] = None
    robust: Annotated[Flag, _fitting("--robust", help="Robust PCA: leave the outliers out, and name them.")] = None
    clusters: Annotated[
        Count, _fitting(metavar="N", help="Add the column `cluster`: N groups by k-means on the scores.")
    ] = None
    quantiles: Annotated[
        Count, _fitting(metavar="N", help="Add the column `quantile`: N equal groups along the first component.")
    ] = None

    columns: Annotated[Texts, _choosing(metavar="COLS", help="Analyse only these, such as a,3,5-9,12-,gene_*")] = None
    exclude: Annotated[Texts, _choosing(metavar="COLS", help="Do not analyse these. They stay, as labels.")] = None
    type: Annotated[
        Texts,
        _choosing(
            metavar="COLS=TYPE",
            help="Say what these columns hold: number, group, time or text. Only numbers are analysed. "
            "It can be repeated.",
        ),
    ] = None
    top: Annotated[
        Text,
        _choosing(
            metavar="N|COL",
            help="Analyse only the N columns with the highest variance. Or name a true/false column of an .h5ad's var.",
        ),
    ] = None
    transpose: Annotated[bool, _choosing("--transpose", help="The variables are in rows, as in a gene table.")] = False
    rows: Annotated[Texts, _choosing(metavar="LABELS", help="Use only the rows with these labels or globs.")] = None
    drop_rows: Annotated[Texts, _choosing(metavar="LABELS", help="Leave out the rows with these labels.")] = None
    names: Annotated[
        Text,
        _choosing(
            metavar="COL",
            help="Show the variables by other names: a column of --annotations or of a transposed file, "
            "or `label` for the labels in an SPSS, Stata or SAS file.",
        ),
    ] = None
    rename: Annotated[
        Texts,
        _choosing(
            metavar="OLD=NEW",
            help="Show a column, a level or a component under a new name. It can be repeated. "
            "Other options still take the old name.",
        ),
    ] = None
    annotations: Annotated[
        Text, _choosing(metavar="FILE", help="A table about the variables, with their ids first, for --names.")
    ] = None
    accept: Annotated[
        Texts,
        _choosing(metavar="CHECK", help="Go on after a check has stopped the run. Its message gives the name to use."),
    ] = None

    meta: Annotated[
        Text, _shaping(metavar="FILE", help="Join a table about the samples, by the ids in its first column.")
    ] = None
    source: Annotated[bool, _shaping("--source", help="Add the column `source`, which names each row's file.")] = False
    set: Annotated[
        Texts,
        _shaping(metavar="NAME=EXPR", help="Compute a column, such as 'rate=points/minutes'. It can be repeated."),
    ] = None
    where: Annotated[
        Texts, _shaping(metavar="EXPR", help="Use only some rows, such as 'games >= 10'. It can be repeated.")
    ] = None
    by: Annotated[Texts, _shaping(metavar="COLS", help="Make one row for each group, with --aggregate or --pivot.")] = (
        None
    )
    aggregate: Annotated[
        Aggregate | None, _shaping(metavar="HOW", help="Combine the rows of a group by their mean, sum or median.")
    ] = None
    pivot: Annotated[
        Text, _shaping(metavar="KEY=VALUE", help="Turn long form into wide form, with a column for each KEY.")
    ] = None
    matrix: Annotated[
        Count, _shaping(metavar="N", help="DATA is the correlation or covariance matrix of N observations.")
    ] = None

    missing: Annotated[
        MissingPolicy | None,
        _preparing(
            metavar="HOW",
            help="For missing values: error, drop, mean or iterative. The default is error; the others "
            "drop the row, or impute the mean, or impute by iterative PCA.",
        ),
    ] = None
    transform: Annotated[
        Texts,
        _preparing(
            metavar="STEP,...",
            help="Transform the data by these steps, in order: log, log1p, cpm, total:N, vst, clr, hellinger, snv, "
            "savgol:W:P:D or pareto.",
        ),
    ] = None
    log1p: Annotated[Flag, _preparing("--log1p", help="This is short for --transform log1p.")] = None
    diff: Annotated[
        Text, _preparing(metavar="COL", help="Analyse first differences: the changes along this column of times.")
    ] = None
    remove: Annotated[Texts, _preparing(metavar="COLS", help="Regress out these columns, as for a batch effect.")] = (
        None
    )
    protect: Annotated[
        Texts, _preparing(metavar="COLS", help="Keep the effect of these columns while --remove takes out others.")
    ] = None
    row_weights: Annotated[Text, _preparing(metavar="COL", help="Weight the rows by this column.")] = None
    categorical: Annotated[
        Texts, _preparing(metavar="COLS", help="Analyse these as categories, as FAMD does. It implies --scale.")
    ] = None

    sheet: Annotated[
        Texts, _reading(metavar="NAME|N", help="The sheet, object, layer or zipped file to read. Several are stacked.")
    ] = None
    delimiter: Annotated[Text, _reading(metavar="CHAR", help="The mark between cells, or tab or space.")] = None
    decimal: Annotated[DecimalMark | None, _reading(metavar=".|,", help="The decimal mark.")] = None
    header: Annotated[Flag, _reading("--header/--no-header", help="Whether the first row holds the names.")] = None
    skip_rows: Annotated[Count, _reading(metavar="N", help="Skip so many lines at the top.")] = None
    encoding: Annotated[str, _reading(metavar="NAME", help="The encoding, if not UTF-8: cp1252, utf-16, gbk, ...")] = (
        "utf-8"
    )
    na: Annotated[Texts, _reading(metavar="TEXT", help="Another marker of a missing value, such as -999.")] = None
    likert: Annotated[
        Texts,
        _reading(
            metavar="WORDS",
            help="Score answers in words as 1, 2, 3, ..., lowest first, such as Never,Sometimes,Often. "
            "It can be repeated.",
        ),
    ] = None
    below_limit: Annotated[
        BelowLimit | None,
        _reading(
            metavar="HOW", help="Read a value below a detection limit, such as <0.05, as: half, limit or missing."
        ),
    ] = None

    solver: Annotated[
        SolverName | None, _solver(metavar="NAME", help="The gradient ascent: accelerated (the default) or plain.")
    ] = None
    eta: Annotated[
        float | None, _solver(metavar="STEP", help="The plain ascent's step size. The default comes from the data.")
    ] = None
    max_iter: Annotated[
        Count, _solver(metavar="N", help="The most steps for a component: by default 10,000, or 200,000 if plain.")
    ] = None
    tol: Annotated[
        float | None, _solver(metavar="SIZE", help="The relative gradient at which to stop. The default is 1e-11.")
    ] = None
    seed: Annotated[Count, _solver(metavar="N", help="The random seed. The default is 0.")] = None
    jobs: Annotated[Count, _solver(metavar="N", help="How many threads to use: by default one a core, up to 16.")] = (
        None
    )
    scheduler: Annotated[Text, _solver(metavar="ADDRESS", help="Have this Dask cluster read the files.")] = None

    @property
    def inputs(self) -> list[str | None]:
        """The files that the options name, which no output may replace."""
        return [*(self.data or ()), self.model, self.meta, self.annotations]


def with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of `Shared` in place of a command's first parameter."""
    shared = inspect.signature(Shared).parameters.values()
    _, *own = inspect.signature(command).parameters.values()

    @functools.wraps(command)
    def expanded(**options: Any) -> None:
        command(Shared(**{one.name: options.pop(one.name) for one in shared}), **options)

    parameters = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in (*own, *shared)]
    vars(expanded)["__signature__"] = inspect.Signature(parameters)
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return expanded
