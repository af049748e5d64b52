"""From the shared options to an analysis: the one rule that all five commands follow."""

from dataclasses import fields
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from pca_cli.cli import messages
from pca_cli.cli.options import Shared
from pca_cli.settings import Fitting, Reading, Solver, require

if TYPE_CHECKING:
    from pca_cli.results.analysis import Analysis

Settings = TypeVar("Settings", Reading, Fitting, Solver)

_FIXED_BY_A_MODEL = [
    field.name for field in (*fields(Fitting), *fields(Solver)) if field.name not in ("k", "missing", "name")
]


def start(shared: Shared, *, needs_rows: bool, needs_k: str | None = None, meta: str | None = None) -> "Analysis":
    """Fit the data, or load the model. `needs_k` names a feature that means nothing at full rank."""
    accepted = [doubt.strip() for some in shared.accept or () for doubt in some.split(",")]
    paths, reading = shared.data or [], _settings(Reading, shared, accept=accepted)
    inputs = [*paths, shared.model, meta]
    require(inputs.count("-") <= 1, "Standard input can be read only once. Give - for one input.")
    require(
        paths or (shared.model and not needs_rows), "DATA is missing. Name a CSV file, or give - for standard input."
    )
    require(shared.output != "", "-o is empty. Name a file.")
    k = _k(shared.k)
    if shared.model:
        given = [
            f"--{name.replace('_', '-')}"
            for name in [*_FIXED_BY_A_MODEL, "solver"]
            if getattr(shared, name) is not None
        ]
        given += ["-k auto"] * (k == "auto")
        require(not given, f"{', '.join(given)} cannot go with -m: the model has settled that. Leave one of them out.")
    else:
        fitting, solver = _settings(Fitting, shared, k=k), _settings(Solver, shared, name=shared.solver)
        if needs_k:
            fitting.require_k(needs_k)

    from pca_cli.files.output import check_output
    from pca_cli.results.analysis import Analysis
    from pca_cli.running.machine import reuse_freed_memory

    check_output(shared.output, inputs)
    messages.show_account(shared.quiet)
    reuse_freed_memory()
    if not shared.model:
        return Analysis.fitted(paths, reading, fitting, solver, meta, keep=needs_rows)
    analysis = Analysis.loaded(shared.model, k if isinstance(k, int) else None, shared.missing)
    if paths and not needs_rows:
        messages.log.warning("DATA is not read: this needs only the model.")
    return analysis.on(paths, reading, meta) if needs_rows else analysis


def refuse_scheduler(shared: Shared, feature: str) -> None:
    require(not shared.scheduler, f"{feature} needs all rows in one place. Run it without --scheduler.")


def _settings(kind: type[Settings], shared: Shared, **renamed: Any) -> Settings:
    """Each field is the option of its name. The class checks the values, as it does for Python callers."""
    options = {field.name: getattr(shared, field.name, None) for field in fields(kind)} | renamed
    return kind(**{name: value for name, value in options.items() if value is not None})


def _k(text: str | None) -> int | Literal["auto"] | None:
    if text is None:
        return None
    if text == "auto":
        return "auto"
    is_count = text.isdecimal() and len(text) < 10 and int(text) > 0
    require(is_count, f"-k must be a whole number from 1, or auto, not {text!r}. For a share, use --variance.")
    return int(text)
