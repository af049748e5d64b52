"""From the options to an analysis: the one rule that all commands follow."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, get_args

from pca_cli import log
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


def start(shared: Shared, *, needs_rows: bool, needs_k: str | None = None, **own_options: Any) -> "Analysis":
    """Fit the data, or load the model. `needs_k` names a feature that depends on k."""
    options = options_of(shared) | own_options
    paths = shared.data or []
    require(not (needs_rows and shared.matrix), "This needs the rows, and with --matrix there are none.")
    if needs_rows or not shared.model:
        require(paths, "DATA is missing. Name a data file, or give - for standard input.")
    if shared.model:
        return _loaded(shared, shared.model, options, needs_rows)
    plan = FitPlan.from_options(options)
    if needs_k:
        plan.fitting.require_k(needs_k)
    set_up(shared, shared.inputs)

    from pca_cli.results.analysis import Analysis

    return Analysis.fitted(paths, plan, keep=needs_rows)


def options_of(shared: Shared) -> dict[str, Any]:
    return asdict(shared) | {"k": _k(shared.k)}


def table_format(chosen: Format | None, output: str | None, command: str) -> str:
    by_suffix = format_of(output, command, "csv", "tsv", "xlsx", "parquet", "json", "markdown", "html", "latex")
    if by_suffix in ("xlsx", "parquet", "latex"):
        require(not chosen, f"--format {chosen} cannot go into {output}. Leave out --format.")
    if chosen == "csv" and by_suffix == "tsv":
        return "tsv"
    return chosen or by_suffix or "table"


def set_up(shared: Shared, inputs: Sequence[str | None]) -> None:
    require(inputs.count("-") <= 1, "Standard input can be read only once. Give - for one input.")
    require(shared.output != "", "-o is empty. Name a file.")

    from pca_cli.streams.output import check_output

    check_output(shared.output, inputs)
    show_log(shared.quiet)


def _loaded(shared: Shared, path: str, options: Options, needs_rows: bool) -> "Analysis":
    reuse = Reuse.from_options(options, "-m")
    paths = shared.data or []
    reading = reuse.reading
    set_up(shared, shared.inputs)

    from pca_cli.files.model_json import read_model
    from pca_cli.passes.fit_log import log_saved_model
    from pca_cli.results.aliases import kept_names
    from pca_cli.results.analysis import Analysis
    from pca_cli.streams.sources import display_name

    analysis = Analysis(read_model(path)).adjusted(reuse.k, reuse.missing)
    log_saved_model(analysis.model, display_name(path))
    lacks_names = reading.names and not reading.annotations and kept_names(analysis.model, reading.names) is None
    require(
        paths or not lacks_names, f"The model keeps no names for --names {reading.names}. Give DATA or --annotations."
    )
    if needs_rows or lacks_names:
        analysis = analysis.on_new_rows(paths, reading)
    else:
        of_rows = {"--where": reading.where, "--set": reading.set, "--meta": reading.meta, "--source": reading.source}
        of_rows["--type"] = reading.type
        of_rows["--likert"] = reading.likert
        unused = ", ".join(option for option, value in of_rows.items() if value)
        require(not unused, f"{unused} would change nothing, since this needs only the model. Fit again to use it.")
        if paths:
            log.warning("DATA is not read: this needs only the model.")
    return analysis.with_aliases(reading)


def _k(text: str | None) -> int | str | None:
    rules = get_args(KRule)
    if text is None or text in rules:
        return text
    is_count = text.isdecimal() and len(text) < 10 and int(text) > 0
    choices = f"a whole number from 1, {', '.join(rules[:-1])} or {rules[-1]}"
    require(is_count, f"-k must be {choices}, not {text!r}. For a share, use --variance.")
    return int(text)
