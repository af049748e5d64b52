"""From the shared options to an analysis: the one rule that all commands follow."""

from typing import TYPE_CHECKING, Any, TypeVar, get_args

from pca_cli import log
from pca_cli.cli.messages import show_account
from pca_cli.cli.options import Shared
from pca_cli.settings import Fitting, Format, KRule, Reading, Solver, require
from pca_cli.streams.suffixes import format_of
from pca_cli.wording import as_option

if TYPE_CHECKING:
    from pca_cli.results.analysis import Analysis

Settings = TypeVar("Settings", Reading, Fitting, Solver)


def start(
    shared: Shared,
    *,
    needs_rows: bool,
    needs_k: str | None = None,
    meta: str | None = None,
    names: str | None = None,
    **more_fitting: Any,
) -> "Analysis":
    """Fit the data, or load the model. `needs_k` names a feature that depends on k."""
    needs_rows = needs_rows or bool(shared.model and names)
    paths = shared.data or []
    reading = reading_of(shared, names)
    k = _k(shared.k)
    if needs_rows or not shared.model:
        require(paths, "DATA is missing. Name a data file, or give - for standard input.")
    if shared.model:
        refuse_fitting_options(shared, "-m", allowed=("missing", "k") if isinstance(k, int) else ("missing",))
    else:
        fitting = _settings(Fitting, shared, k=k, **more_fitting)
        solver = _settings(Solver, shared, name=shared.solver)
        if needs_k:
            fitting.require_k(needs_k)
    set_up(shared, [*paths, shared.model, meta])

    from pca_cli.results.analysis import Analysis

    if not shared.model:
        analysis = Analysis.fitted(paths, reading, fitting, solver, meta, keep=needs_rows)
    else:
        analysis = Analysis.loaded(shared.model, k if isinstance(k, int) else None, shared.missing)
        if needs_rows:
            analysis = analysis.on(paths, reading, meta)
        elif paths:
            log.warning("DATA is not read: this needs only the model.")
    return analysis.with_aliases() if names else analysis


def table_format(chosen: Format | None, output: str | None, command: str) -> str:
    by_suffix = format_of(output, command, "csv", "tsv", "xlsx", "parquet", "json", "markdown")
    if by_suffix in ("xlsx", "parquet"):
        require(not chosen, f"--format {chosen} cannot go into a .{by_suffix} file.")
    return "tsv" if (chosen, by_suffix) == ("csv", "tsv") else chosen or by_suffix or "table"


def set_up(shared: Shared, inputs: list[str | None]) -> None:
    require(inputs.count("-") <= 1, "Standard input can be read only once. Give - for one input.")
    require(shared.output != "", "-o is empty. Name a file.")

    from pca_cli.streams.output import check_output

    check_output(shared.output, inputs)
    show_account(shared.quiet)


def reading_of(shared: Shared, names: str | None = None) -> Reading:
    accept = [doubt.strip() for some in shared.accept or () for doubt in some.split(",")]
    return _settings(Reading, shared, names=names, accept=accept)


def refuse_fitting_options(shared: Shared, beside: str, allowed: tuple[str, ...] = ()) -> None:
    names = (*Fitting.__struct_fields__, *Solver.__struct_fields__, "solver")
    given = [name for name in names if getattr(shared, name, None) is not None and name not in allowed]
    shown = ", ".join(f"-k {shared.k}" if name == "k" else as_option(name) for name in given)
    require(not given, f"{shown} cannot go with {beside}: the model has settled that. Leave one of them out.")


def _settings(kind: type[Settings], shared: Shared, **renamed: Any) -> Settings:
    """Each field is the option of its name. The class checks the values, as it does for Python callers."""
    options = {name: getattr(shared, name, None) for name in kind.__struct_fields__} | renamed
    return kind(**{name: value for name, value in options.items() if value is not None})


def _k(text: str | None) -> int | str | None:
    if text is None or text in get_args(KRule):
        return text
    is_count = text.isdecimal() and len(text) < 10 and int(text) > 0
    require(is_count, f"-k must be a whole number from 1, auto or cv, not {text!r}. For a share, use --variance.")
    return int(text)
