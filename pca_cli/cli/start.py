"""From the shared options to an analysis: the one rule that all five commands follow."""

from typing import TYPE_CHECKING, Any, Literal

from pca_cli.cli import messages
from pca_cli.cli.options import Shared
from pca_cli.settings import BLANKS, Fitting, Reading, Solver, require

if TYPE_CHECKING:
    from pca_cli.analysis import Analysis

_DELIMITER_WORDS = {"tab": "\t", "\\t": "\t", "space": BLANKS, "whitespace": BLANKS, "comma": ",", "semicolon": ";"}
_FIXED_BY_A_MODEL = (
    "variance",
    "scale",
    "columns",
    "exclude",
    "log1p",
    "top",
    "solver",
    "eta",
    "max_iter",
    "tol",
    "seed",
)


def start(shared: Shared, *, needs_rows: bool, needs_k: str | None = None, meta: str | None = None) -> "Analysis":
    """Fit the data, or load the model. `needs_k` names a feature that means nothing at full rank."""
    paths, reading = shared.data or [], _reading(shared)
    inputs = [*paths, shared.model, meta]
    require(inputs.count("-") <= 1, "Standard input can be read only once. Give - for one input.")
    require(
        paths or (shared.model and not needs_rows), "DATA is missing. Name a CSV file, or give - for standard input."
    )
    require(shared.output != "", "-o is empty. Name a file.")
    k = _k(shared.k)
    if shared.model:
        given = [f"--{name.replace('_', '-')}" for name in _FIXED_BY_A_MODEL if getattr(shared, name) is not None]
        given += ["-k auto"] * (k == "auto")
        require(not given, f"{', '.join(given)} cannot go with -m: the model has settled that. Leave one of them out.")
    else:
        fitting, solver = _fitting(shared, k), solver_of(shared)
        if needs_k:
            fitting.require_k(needs_k)

    from pca_cli.analysis import Analysis
    from pca_cli.files.output import check_output
    from pca_cli.machine import hold_blas_to_one_thread, reuse_freed_memory

    check_output(shared.output, inputs)
    messages.show_account(shared.quiet)
    hold_blas_to_one_thread()
    reuse_freed_memory()
    if not shared.model:
        return Analysis.fitted(paths, reading, fitting, solver, meta, keep=needs_rows)
    analysis = Analysis.loaded(shared.model, k if isinstance(k, int) else None, shared.missing)
    if paths and not needs_rows:
        messages.log.warning("DATA is not read: this needs only the model.")
    return analysis.on(paths, reading, meta) if needs_rows else analysis


def refuse_scheduler(shared: Shared, feature: str) -> None:
    require(not shared.scheduler, f"{feature} needs all rows in one place. Run it without --scheduler.")


def solver_of(shared: Shared) -> Solver:
    return Solver(
        **_given(name=shared.solver, eta=shared.eta, max_iter=shared.max_iter, tol=shared.tol, seed=shared.seed)
    )


def _reading(shared: Shared) -> Reading:
    return Reading(
        delimiter=shared.delimiter and _DELIMITER_WORDS.get(shared.delimiter, shared.delimiter),
        decimal=shared.decimal,
        header=shared.header,
        skip_rows=shared.skip_rows,
        encoding=shared.encoding,
        na=tuple(marker.strip() for marker in shared.na or ()),
        transpose=shared.transpose,
        jobs=shared.jobs,
        scheduler=shared.scheduler,
    )


def _fitting(shared: Shared, k: int | Literal["auto"] | None) -> Fitting:
    return Fitting(
        k=k,
        variance=shared.variance,
        scale=bool(shared.scale),
        columns=tuple(shared.columns or ()),
        exclude=tuple(shared.exclude or ()),
        missing=shared.missing or "error",
        log1p=bool(shared.log1p),
        top=shared.top,
    )


def _k(text: str | None) -> int | Literal["auto"] | None:
    if text is None:
        return None
    if text == "auto":
        return "auto"
    is_count = text.isdecimal() and len(text) < 10 and int(text) > 0
    require(is_count, f"-k must be a whole number from 1, or auto, not {text!r}. For a share, use --variance.")
    return int(text)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
