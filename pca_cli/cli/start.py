"""The first steps of every command: check the shared options, and then fit the data or load a saved model."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, get_args

from pca_cli import log
from pca_cli.cli.choices import list_choices
from pca_cli.cli.messages import show_log
from pca_cli.cli.options import Shared
from pca_cli.settings.checks import require
from pca_cli.settings.fitting import KRule
from pca_cli.settings.options import FitPlan, Options, Reuse
from pca_cli.settings.tables import Format
from pca_cli.streams.suffixes import format_of
from pca_cli.values import asdict

if TYPE_CHECKING:
    from pca_cli.results.analysis import Analysis

MAX_K_DIGITS = 9  # a longer number is refused before it is converted


def start(shared: Shared, *, needs_rows: bool, needs_k: str | None = None, **command_options: Any) -> "Analysis":
    """Fit the data, or load the model that -m names, and return the analysis.

    `needs_rows` says that the command reads the rows as well as the model. `needs_k` names a feature, if any, for
    which the user must choose the number of components.
    """
    options = parse_options(shared) | command_options
    paths = shared.data or []
    require(
        not (needs_rows and shared.matrix), "This output needs the rows of the data, and with --matrix there are none."
    )
    if needs_rows or not shared.model:
        require(paths, "DATA is missing. Name a data file, or give - for standard input.")
    if shared.model:
        return _load_model(shared, shared.model, options, needs_rows)
    plan = FitPlan.from_options(options)
    if needs_k:
        plan.fitting.require_k(needs_k)
    set_up(shared, shared.inputs)

    from pca_cli.results.analysis import Analysis

    return Analysis.fitted(paths, plan, will_reread=needs_rows)


def parse_options(shared: Shared) -> dict[str, Any]:
    """Return the shared options by name, with -k parsed."""
    return asdict(shared) | {"k": _parse_k(shared.k)}


def table_format(requested: Format | None, output: str | None, command: str) -> str:
    """Return the format for a table, from --format or else from the suffix of the output."""
    by_suffix = format_of(output, command, "csv", "tsv", "xlsx", "parquet", "json", "markdown", "html", "latex")
    if by_suffix in ("xlsx", "parquet", "latex"):
        require(not requested, f"--format {requested} cannot go into {output}. Leave out --format.")
    if requested == "csv" and by_suffix == "tsv":
        return "tsv"
    return requested or by_suffix or "table"


def set_up(shared: Shared, inputs: Sequence[str | None]) -> None:
    """Check that the inputs and the output do not conflict, and start the log."""
    require(inputs.count("-") <= 1, "Standard input can be read only once. Give - for one input.")
    require(shared.output != "", "-o is empty. Name a file.")

    from pca_cli.streams.output import check_output

    check_output(shared.output, inputs)
    show_log(shared.quiet)


def _load_model(shared: Shared, path: str, options: Options, needs_rows: bool) -> "Analysis":
    """Load the model at `path`, and open DATA if the command needs its rows or its variable names."""
    reuse = Reuse.from_options(options, "-m")
    paths = shared.data or []
    reading = reuse.reading
    set_up(shared, shared.inputs)

    from pca_cli.files.model_json import read_model
    from pca_cli.passes.fit_log import log_saved_model
    from pca_cli.results.aliases import saved_aliases
    from pca_cli.results.analysis import Analysis
    from pca_cli.streams.sources import display_name

    analysis = Analysis(read_model(path)).with_overrides(reuse.k, reuse.missing)
    log_saved_model(analysis.model, display_name(path))
    lacks_names = reading.names and not reading.annotations and saved_aliases(analysis.model, reading.names) is None
    require(
        paths or not lacks_names,
        f"The model holds no variable names for --names {reading.names}. Give DATA or --annotations.",
    )
    if needs_rows or lacks_names:
        analysis = analysis.on_new_rows(paths, reading)
    else:
        row_options = {
            "--where": reading.where,
            "--set": reading.set,
            "--meta": reading.meta,
            "--source": reading.source,
            "--type": reading.type,
            "--likert": reading.likert,
        }
        unused = ", ".join(option for option, value in row_options.items() if value)
        require(
            not unused, f"{unused} would change nothing, since this output needs only the model. Fit again to use it."
        )
        if paths:
            log.warning("DATA is not read, because this output needs only the model.")
    return analysis.with_display_names(reading)


def _parse_k(text: str | None) -> int | str | None:
    """Return the value of -k as a number or as the name of a rule."""
    if text is None or text in get_args(KRule):
        return text
    is_count = text.isdecimal() and len(text) <= MAX_K_DIGITS and int(text) > 0
    choices = f"a whole number from 1, {list_choices(KRule)}"
    require(is_count, f"-k must be {choices}, not {text!r}. For a share, use --variance.")
    return int(text)
