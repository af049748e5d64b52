"""The options that several commands share.

`-h` shows only the first sentence of a help text, so that sentence must make sense alone.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

from typer import Argument, Option

from pca_cli.cli.choices import list_choices
from pca_cli.settings.fitting import DEFAULT_K, DEFAULT_MAX_ITER, KRule, MissingPolicy, RotationName, Solver, SolverName
from pca_cli.settings.projection import DEFAULT_ALPHA
from pca_cli.settings.reading import GIVEN_TYPES, BelowLimit, CheckName, DecimalMark
from pca_cli.settings.shaping import Aggregate
from pca_cli.settings.tables import Format
from pca_cli.values import Value
from pca_cli.wording import in_prose

Text = str | None
Texts = list[str] | None
Count = int | None
Flag = bool | None

# This repeats TRANSFORMS in core/steps/registry.py, which needs NumPy and so is too slow to import for the help.
# tests/cli/test_help.py checks that the two agree, and checks the formats and suffixes in the help too.
TRANSFORM_USAGES = ("log", "log1p", "cpm", "total:N", "vst", "clr", "hellinger", "snv", "savgol:W:P:D", "pareto")


def _in_panel(panel: str) -> Callable[..., Any]:
    """Return a variant of `Option` whose options appear under this heading in the help."""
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
        "--format",
        metavar="FORM",
        help=f"The output format: {list_choices(Format)}. By default the suffix of the -o file decides.",
    ),
]
VerbatimOption = Annotated[
    bool,
    Option(
        "--verbatim",
        help="Write text to CSV unchanged. By default, text that a spreadsheet would run as a formula gets a ' "
        "in front.",
    ),
]
ColorOption = Annotated[Text, Option(metavar="COL", help="Colour the points by this column.")]
LabelOption = Annotated[Text, Option(metavar="COL", help="Label the points by this column. Give `none` for no labels.")]
OrderOption = Annotated[
    Texts,
    Option(metavar="LEVELS", help="The order of the groups in the legend and on the axis, such as none,low,high."),
]
AlphaOption = Annotated[
    float | None,
    Option(
        metavar="P", help=f"The significance level of the T² limit, and of the Q limit. The default is {DEFAULT_ALPHA}."
    ),
]


class Shared(Value):
    """The options that every command takes.

    None means that an option was not given. That differs from its default, because most fitting options are an error
    when -m gives a saved model.
    """

    data: Annotated[
        Texts,
        Argument(
            metavar="DATA",
            help="The data files: CSV, Excel, Parquet, SPSS, Stata, SAS, R, MATLAB, NumPy or single-cell formats. "
            "Give - to read standard input.",
        ),
    ] = None
    model: Annotated[
        Text,
        Option(
            "--model",
            "-m",
            metavar="FILE",
            help="Use this saved model instead of fitting a new one. Give - to read it from standard input.",
        ),
    ] = None
    output: Annotated[Text, Option("--output", "-o", metavar="FILE", help="Write the result to this file.")] = None
    quiet: Annotated[bool, Option("--quiet", "-q", help="Print only warnings and errors.")] = False

    k: Annotated[
        Text,
        _fitting(
            "-k",
            metavar="N|RULE",
            help=f"How many components to keep. Give a number, or a rule that chooses it: {list_choices(KRule)}. The "
            "rule auto is parallel analysis, cv is cross-validation, and kaiser keeps eigenvalues above 1. The "
            f"default is up to {DEFAULT_K}.",
        ),
    ] = None
    variance: Annotated[
        float | None,
        _fitting(
            metavar="SHARE",
            help="Keep enough components to explain this share of the variance, such as 0.9.",
        ),
    ] = None
    scale: Annotated[
        Flag,
        _fitting(
            "--scale",
            help="Standardise the columns. Do so when their units differ. It gives PCA of the correlation matrix.",
        ),
    ] = None
    rotate: Annotated[
        RotationName | None,
        _fitting(
            metavar="HOW",
            help=f"Rotate the components by {list_choices(RotationName)}. Promax and oblimin are oblique.",
        ),
    ] = None
    flip: Annotated[Text, _fitting(metavar="PCS", help="Reverse the sign of these components, such as PC2,PC3.")] = None
    robust: Annotated[
        Flag, _fitting("--robust", help="Leave the outliers out of the fit, and name them (robust PCA).")
    ] = None
    clusters: Annotated[
        Count, _fitting(metavar="N", help="Find N clusters by k-means on the scores, and add the column `cluster`.")
    ] = None
    quantiles: Annotated[
        Count,
        _fitting(
            metavar="N",
            help="Split the rows into N equal groups along the first component, and add the column `quantile`.",
        ),
    ] = None

    columns: Annotated[
        Texts,
        _choosing(
            metavar="COLS",
            help="Analyse only these columns. Give names, positions, ranges or patterns, such as a,3,5-9,12-,gene_*",
        ),
    ] = None
    exclude: Annotated[
        Texts, _choosing(metavar="COLS", help="Do not analyse these columns. They can still label the rows.")
    ] = None
    type: Annotated[
        Texts,
        _choosing(
            metavar="COLS=TYPE",
            help=f"Set the type of these columns: {in_prose(GIVEN_TYPES, 'or')}. Only numbers are analysed. This "
            "option can be repeated.",
        ),
    ] = None
    top: Annotated[
        Text,
        _choosing(
            metavar="N|COL",
            help="Analyse only the N columns with the highest variance. For an .h5ad file, you can instead name a "
            "true/false column of var that marks the columns to analyse.",
        ),
    ] = None
    transpose: Annotated[bool, _choosing("--transpose", help="Read the rows as variables, as in a gene table.")] = False
    rows: Annotated[
        Texts,
        _choosing(
            metavar="LABELS", help="Use only the rows with these labels. A label can be a pattern, such as ctrl_*"
        ),
    ] = None
    drop_rows: Annotated[Texts, _choosing(metavar="LABELS", help="Leave out the rows with these labels.")] = None
    names: Annotated[
        Text,
        _choosing(
            metavar="COL",
            help="Show the variables under the names in this column, which comes from --annotations or from a "
            "transposed file. Give `label` to use the variable labels of an SPSS, Stata or SAS file.",
        ),
    ] = None
    rename: Annotated[
        Texts,
        _choosing(
            metavar="OLD=NEW",
            help="Show a column, a level or a component under a new name. Other options still take the old name. "
            "This option can be repeated.",
        ),
    ] = None
    annotations: Annotated[
        Text,
        _choosing(
            metavar="FILE",
            help="Read a table that describes the variables, so that --names can use its columns. Its first column "
            "holds their ids.",
        ),
    ] = None
    accept: Annotated[
        Texts,
        _choosing(
            metavar="CHECK",
            help="Continue although this check of the data fails. The error message names the check: "
            f"{list_choices(CheckName)}.",
        ),
    ] = None

    meta: Annotated[
        Text,
        _shaping(metavar="FILE", help="Join a table that describes the samples. Its first column holds their ids."),
    ] = None
    source: Annotated[bool, _shaping("--source", help="Add the column `source`, which names each row's file.")] = False
    set: Annotated[
        Texts,
        _shaping(
            metavar="NAME=EXPR", help="Compute a column, such as 'rate=points/minutes'. This option can be repeated."
        ),
    ] = None
    where: Annotated[
        Texts,
        _shaping(
            metavar="EXPR",
            help="Use only the rows that meet a condition, such as 'games >= 10'. This option can be repeated.",
        ),
    ] = None
    by: Annotated[
        Texts,
        _shaping(
            metavar="COLS",
            help="Group the rows by these columns, and make one row for each group. Add --aggregate or --pivot to "
            "say how.",
        ),
    ] = None
    aggregate: Annotated[
        Aggregate | None,
        _shaping(metavar="HOW", help=f"Combine the rows of each --by group by their {list_choices(Aggregate)}."),
    ] = None
    pivot: Annotated[
        Text,
        _shaping(
            metavar="KEY=VALUE",
            help="Turn long form into wide form. Each level of the column KEY becomes a column, filled from the "
            "column VALUE.",
        ),
    ] = None
    matrix: Annotated[
        Count,
        _shaping(
            metavar="N", help="Read DATA as a correlation or covariance matrix that was computed from N observations."
        ),
    ] = None

    missing: Annotated[
        MissingPolicy | None,
        _preparing(
            metavar="HOW",
            help=f"What to do with missing values: {list_choices(MissingPolicy)}. The default, error, stops the run; "
            "drop leaves out the row; mean imputes the column's mean; and iterative imputes by iterative PCA.",
        ),
    ] = None
    transform: Annotated[
        Texts,
        _preparing(
            metavar="STEP,...",
            help="Transform the data by these steps, in the order given. A step is "
            f"{in_prose(TRANSFORM_USAGES, 'or')}. N is the total for each row. W, P and D are the window, the "
            "polynomial's degree and the derivative.",
        ),
    ] = None
    log1p: Annotated[Flag, _preparing("--log1p", help="This is short for --transform log1p.")] = None
    diff: Annotated[
        Text,
        _preparing(
            metavar="COL",
            help="Order the rows by this column of times, and analyse the changes from row to row (first differences).",
        ),
    ] = None
    remove: Annotated[
        Texts, _preparing(metavar="COLS", help="Remove the effect of these columns, such as a batch, by regression.")
    ] = None
    protect: Annotated[
        Texts,
        _preparing(
            metavar="COLS", help="Keep the effect of these columns while --remove removes the effect of others."
        ),
    ] = None
    row_weights: Annotated[Text, _preparing(metavar="COL", help="Weight the rows by this column.")] = None
    categorical: Annotated[
        Texts,
        _preparing(
            metavar="COLS",
            help="Analyse these columns as categories, as in factor analysis of mixed data (FAMD). This implies "
            "--scale.",
        ),
    ] = None

    sheet: Annotated[
        Texts,
        _reading(
            metavar="NAME|N",
            help="The sheet, object, layer or zipped file to read. If you name several, their rows are stacked.",
        ),
    ] = None
    delimiter: Annotated[
        Text,
        _reading(
            metavar="CHAR", help="The character that separates the cells. You can also give the word tab or space."
        ),
    ] = None
    decimal: Annotated[DecimalMark | None, _reading(metavar=".|,", help="The decimal mark.")] = None
    header: Annotated[
        Flag,
        _reading(
            "--header/--no-header", help="Whether the first row holds the column names. By default this is detected."
        ),
    ] = None
    skip_rows: Annotated[Count, _reading(metavar="N", help="Skip this many lines at the top of the file.")] = None
    encoding: Annotated[
        str, _reading(metavar="NAME", help="The text encoding, such as cp1252, utf-16 or gbk. The default is UTF-8.")
    ] = "utf-8"
    na: Annotated[Texts, _reading(metavar="TEXT", help="Read this text as a missing value too, such as -999.")] = None
    likert: Annotated[
        Texts,
        _reading(
            metavar="WORDS",
            help="Score worded answers as 1, 2, 3 and so on. List them from lowest to highest, such as "
            "Never,Sometimes,Often. This option can be repeated.",
        ),
    ] = None
    below_limit: Annotated[
        BelowLimit | None,
        _reading(
            metavar="HOW",
            help=f"How to read a value below a detection limit, such as <0.05: {list_choices(BelowLimit)}. These "
            "give half of the limit, the limit itself, and a missing value.",
        ),
    ] = None

    solver: Annotated[
        SolverName | None,
        _solver(
            metavar="NAME",
            help=f"Which gradient ascent to run: {list_choices(SolverName)}. The default is {Solver().name}.",
        ),
    ] = None
    eta: Annotated[
        float | None,
        _solver(metavar="STEP", help="The step size of the plain ascent. By default it is chosen from the data."),
    ] = None
    max_iter: Annotated[
        Count,
        _solver(
            metavar="N",
            help="The maximum number of steps for each component. The default is "
            f"{DEFAULT_MAX_ITER['accelerated']:,}, or {DEFAULT_MAX_ITER['plain']:,} for the plain ascent.",
        ),
    ] = None
    tol: Annotated[
        float | None,
        _solver(
            metavar="SIZE", help=f"Stop when the relative gradient falls to this size. The default is {Solver().tol}."
        ),
    ] = None
    seed: Annotated[Count, _solver(metavar="N", help=f"The random seed. The default is {Solver().seed}.")] = None
    jobs: Annotated[
        Count, _solver(metavar="N", help="How many threads to use. The default is one for each core, up to 16.")
    ] = None
    scheduler: Annotated[
        Text, _solver(metavar="ADDRESS", help="Read the files on the Dask cluster at this address.")
    ] = None

    @property
    def inputs(self) -> list[str | None]:
        """The paths of the input files, which no output may overwrite. An option that was not given is None."""
        return [*(self.data or ()), self.model, self.meta, self.annotations]


def with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """Wrap a command whose first parameter is a `Shared`, so that Typer sees each field as an option."""
    shared_parameters = inspect.signature(Shared).parameters.values()
    _, *command_parameters = inspect.signature(command).parameters.values()

    @functools.wraps(command)
    def expanded(**options: Any) -> None:
        command(Shared(**{field.name: options.pop(field.name) for field in shared_parameters}), **options)

    parameters = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for parameter in (*command_parameters, *shared_parameters)
    ]
    vars(expanded)["__signature__"] = inspect.Signature(parameters)
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return expanded
