"""The options that commands share, each declared once."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Annotated, Any

from typer import Argument, Option

from pca_cli.settings import BelowLimit, DecimalMark, Format, MissingPolicy, SolverName


def _in_panel(panel: str) -> Callable[..., Any]:
    return functools.partial(Option, rich_help_panel=panel, show_default=False)


_reading, _fitting, _solver = map(_in_panel, ("Reading", "Fitting", "Solver"))

FormatOption = Annotated[
    Format | None, Option("--format", help="By default a table, or what the suffix of -o says.", show_default=False)
]
MetaOption = Annotated[
    str | None, Option("--meta", metavar="FILE", help="Sample information to join by the ids in its first column.")
]
AlphaOption = Annotated[
    float | None, Option(metavar="P", help="The chance that an ordinary row is over each limit (default 0.01).")
]


@dataclass(frozen=True)
class Shared:
    """None means that an option was not given, which matters beside a saved model."""

    data: Annotated[
        list[str] | None,
        Argument(metavar="DATA", help="CSV files with the same columns, or - for standard input.", show_default=False),
    ] = None
    model: Annotated[
        str | None, Option("--model", "-m", metavar="FILE", help="Use a saved model in place of fitting; - for a pipe.")
    ] = None
    output: Annotated[str | None, Option("--output", "-o", metavar="FILE", help="Write the result to this file.")] = (
        None
    )
    quiet: Annotated[bool, Option("--quiet", "-q", help="Say nothing but warnings and errors.")] = False

    k: Annotated[
        str | None,
        _fitting(
            "-k",
            metavar="N|auto|cv",
            help="Components to keep (default: up to 10), or parallel analysis, or cross-validation.",
        ),
    ] = None
    variance: Annotated[
        float | None, _fitting(metavar="SHARE", help="Keep the fewest components that reach this share, such as 0.9.")
    ] = None
    scale: Annotated[
        bool | None, _fitting("--scale", help="Give every column variance 1. Use it when units differ.")
    ] = None
    columns: Annotated[
        list[str] | None,
        _fitting(
            metavar="SEL", help="Analyse these: names, positions, ranges and globs, such as a,3,5-9,1960:2015,gene_*"
        ),
    ] = None
    exclude: Annotated[list[str] | None, _fitting(metavar="SEL", help="Carry these along without analysing them.")] = (
        None
    )
    missing: Annotated[
        MissingPolicy | None,
        _fitting(
            metavar="POLICY", help="For missing cells: error (default), drop the row, or fill by mean or iterative PCA."
        ),
    ] = None
    log1p: Annotated[bool | None, _fitting("--log1p", help="Analyse log(1 + x), as for counts.")] = None
    top: Annotated[int | None, _fitting(metavar="N", help="Analyse only the N columns of highest variance.")] = None
    robust: Annotated[
        bool | None, _fitting("--robust", help="Fit the rows that belong together, and name the others.")
    ] = None

    delimiter: Annotated[str | None, _reading(metavar="CHAR", help="The mark between cells, or tab or space.")] = None
    decimal: Annotated[DecimalMark | None, _reading(metavar=".|,", help="The decimal mark.")] = None
    header: Annotated[bool | None, _reading("--header/--no-header", help="Whether the first row holds the names.")] = (
        None
    )
    skip_rows: Annotated[int | None, _reading(metavar="N", help="Lines to skip at the top.")] = None
    encoding: Annotated[str, _reading(metavar="NAME", help="If not UTF-8: cp1252, utf-16, gbk, ...")] = "utf-8"
    na: Annotated[
        list[str] | None, _reading(metavar="TEXT", help="Another marker of a missing cell. Can be repeated.")
    ] = None
    transpose: Annotated[bool, _reading("--transpose", help="The variables are in rows, as in a gene table.")] = False
    below_limit: Annotated[
        BelowLimit | None, _reading(metavar="RULE", help="Read <0.05 as half, the limit, or missing.")
    ] = None
    rows: Annotated[list[str] | None, _reading(metavar="LABELS", help="Only the rows with these labels or globs.")] = (
        None
    )
    drop_rows: Annotated[list[str] | None, _reading(metavar="LABELS", help="Leave out the rows with these labels.")] = (
        None
    )
    accept: Annotated[
        list[str] | None, _reading(metavar="DOUBT", help="Go on despite: orientation, nines, rows, gaps or matrix.")
    ] = None
    jobs: Annotated[int | None, _reading(metavar="N", help="Threads to use (default: every core, up to 16).")] = None
    scheduler: Annotated[str | None, _reading(metavar="ADDRESS", help="Have this Dask cluster read the files.")] = None

    solver: Annotated[
        SolverName | None, _solver(metavar="NAME", help="accelerated (default), or plain: w = w + eta * gradient.")
    ] = None
    eta: Annotated[float | None, _solver(metavar="STEP", help="The plain ascent's step (default: from the data).")] = (
        None
    )
    max_iter: Annotated[
        int | None, _solver(metavar="N", help="Steps allowed for a component (default 10,000; plain 200,000).")
    ] = None
    tol: Annotated[
        float | None, _solver(metavar="SIZE", help="Stop at this relative gradient residual (default 1e-11).")
    ] = None
    seed: Annotated[
        int | None, _solver(metavar="N", help="For the start, -k auto and a plot's sample (default 0).")
    ] = None


def with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of `Shared` in place of a command's first parameter."""
    shared = inspect.signature(Shared).parameters.values()
    _, *own = inspect.signature(command).parameters.values()

    @functools.wraps(command)
    def expanded(**options: Any) -> None:
        command(Shared(**{field.name: options.pop(field.name) for field in fields(Shared)}), **options)

    parameters = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in (*own, *shared)]
    vars(expanded)["__signature__"] = inspect.Signature(parameters)
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return expanded
