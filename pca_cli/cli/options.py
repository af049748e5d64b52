"""The options that commands share, each declared once."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

from typer import Argument, Option

from pca_cli.settings.fitting import MissingPolicy, RotationName, SolverName
from pca_cli.settings.listing import Format
from pca_cli.settings.reading import BelowLimit, DecimalMark
from pca_cli.values import Value

Text = str | None
Texts = list[str] | None
Count = int | None
Flag = bool | None


def _in_panel(panel: str) -> Callable[..., Any]:
    return functools.partial(Option, rich_help_panel=panel, show_default=False)


_fitting, _choosing, _preparing, _reading, _solver = map(
    _in_panel, ("Fitting", "Rows and columns", "Preparing", "Reading", "Solver and machine")
)

FormatOption = Annotated[
    Format | None,
    Option("--format", metavar="FORM", help="table, csv, json or markdown (default: by the suffix of -o)."),
]
MetaOption = Annotated[
    Text, Option("--meta", metavar="FILE", help="Sample information to join by the ids in its first column.")
]
NamesOption = Annotated[Text, Option(metavar="COL", help="Under --transpose, show variables by this column.")]
VerbatimOption = Annotated[bool, Option("--verbatim", help="In CSV, put no ' before text that looks like a formula.")]
ColorOption = Annotated[Text, Option(metavar="COL", help="Colour the rows by this column.")]
LabelOption = Annotated[Text, Option(metavar="COL", help="Name the rows by this column, or none.")]
AlphaOption = Annotated[
    float | None, Option(metavar="P", help="The chance that an ordinary row is over each limit (default 0.01).")
]


class Shared(Value):
    """None means that an option was not given, which matters beside a saved model."""

    data: Annotated[
        Texts, Argument(metavar="DATA", help="CSV, workbook, Parquet, npy or zip files; - for standard input.")
    ] = None
    model: Annotated[
        Text, Option("--model", "-m", metavar="FILE", help="Use a saved model in place of fitting; - for a pipe.")
    ] = None
    output: Annotated[Text, Option("--output", "-o", metavar="FILE", help="Write the result to this file.")] = None
    quiet: Annotated[bool, Option("--quiet", "-q", help="Say nothing but warnings and errors.")] = False

    k: Annotated[
        Text, _fitting("-k", metavar="N|auto|cv", help="Components to keep (default: up to 10), or a rule.")
    ] = None
    variance: Annotated[
        float | None, _fitting(metavar="SHARE", help="Keep the fewest that reach this share, such as 0.9.")
    ] = None
    scale: Annotated[Flag, _fitting("--scale", help="Give every column variance 1. Use it when units differ.")] = None
    rotate: Annotated[RotationName | None, _fitting(metavar="HOW", help="varimax or promax.")] = None
    robust: Annotated[Flag, _fitting("--robust", help="Fit the rows that belong, and name the others.")] = None

    columns: Annotated[Texts, _choosing(metavar="SEL", help="Analyse these, such as a,3,5-9,1960:2015,gene_*")] = None
    exclude: Annotated[Texts, _choosing(metavar="SEL", help="Carry these along without analysing them.")] = None
    top: Annotated[Count, _choosing(metavar="N", help="Analyse only the N columns of highest variance.")] = None
    transpose: Annotated[bool, _choosing("--transpose", help="The variables are in rows, as in a gene table.")] = False
    rows: Annotated[Texts, _choosing(metavar="LABELS", help="Only the rows with these labels or globs.")] = None
    drop_rows: Annotated[Texts, _choosing(metavar="LABELS", help="Leave out the rows with these labels.")] = None
    accept: Annotated[
        Texts, _choosing(metavar="DOUBT", help="Go on despite orientation, nines, rows, gaps or matrix.")
    ] = None

    missing: Annotated[
        MissingPolicy | None, _preparing(metavar="POLICY", help="error (default), drop, mean or iterative.")
    ] = None
    transform: Annotated[
        Texts,
        _preparing(
            metavar="STEP,...", help="In order: log1p, log, cpm, vst, clr, hellinger, snv, savgol:W:P:D, pareto."
        ),
    ] = None
    log1p: Annotated[Flag, _preparing("--log1p", help="Short for --transform log1p.")] = None
    row_weights: Annotated[Text, _preparing(metavar="COL", help="Weigh the rows by this column.")] = None
    categorical: Annotated[Texts, _preparing(metavar="SEL", help="Analyse these by level. It implies --scale.")] = None

    sheet: Annotated[Texts, _reading(metavar="NAME|N", help="The sheets, objects or zipped files to read.")] = None
    delimiter: Annotated[Text, _reading(metavar="CHAR", help="The mark between cells, or tab or space.")] = None
    decimal: Annotated[DecimalMark | None, _reading(metavar=".|,", help="The decimal mark.")] = None
    header: Annotated[Flag, _reading("--header/--no-header", help="Whether the first row holds the names.")] = None
    skip_rows: Annotated[Count, _reading(metavar="N", help="Lines to skip at the top.")] = None
    encoding: Annotated[str, _reading(metavar="NAME", help="If not UTF-8: cp1252, utf-16, gbk, ...")] = "utf-8"
    na: Annotated[Texts, _reading(metavar="TEXT", help="Another marker of a missing cell.")] = None
    below_limit: Annotated[
        BelowLimit | None, _reading(metavar="RULE", help="Read <0.05 as: half, limit or missing.")
    ] = None

    solver: Annotated[
        SolverName | None, _solver(metavar="NAME", help="accelerated (default), or plain: w + eta * gradient.")
    ] = None
    eta: Annotated[float | None, _solver(metavar="STEP", help="The plain ascent's step (default: from the data).")] = (
        None
    )
    max_iter: Annotated[Count, _solver(metavar="N", help="Steps for a component (default 10,000; plain 200,000).")] = (
        None
    )
    tol: Annotated[float | None, _solver(metavar="SIZE", help="Stop at this gradient residual (default 1e-11).")] = None
    seed: Annotated[Count, _solver(metavar="N", help="For all that is drawn at random (default 0).")] = None
    jobs: Annotated[Count, _solver(metavar="N", help="Threads to use (default: every core, up to 16).")] = None
    scheduler: Annotated[Text, _solver(metavar="ADDRESS", help="Have this Dask cluster read the files.")] = None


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
