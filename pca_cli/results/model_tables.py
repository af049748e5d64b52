"""What `components`, `compare-sklearn` and `report` show, as plain data."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pca_cli.core.model import Model
from pca_cli.core.solver.rules import broken_stick_shares, kaiser_share, leading_above
from pca_cli.core.statistics.adequacy import Adequacy
from pca_cli.core.summary.covariance import most_variable
from pca_cli.results.analysis import Analysis
from pca_cli.results.rendering import Display, Report, aligned
from pca_cli.results.supplementary import Relation, relations
from pca_cli.settings.listing import Listing
from pca_cli.values import replace

HEAVIEST = 3
MOST_TABLE_ROWS = 1000
_STYLES = {"correlations": "z.3f", "contributions": ".2f"}


def reports_on(analysis: Analysis, listing: Listing) -> dict[str, Report]:
    show = listing.show
    count = listing.n or 10
    sort = listing.sort
    cut = listing.cut or 0
    model = analysis.model
    if show is None:
        return {"variance": variance_report(model), "weights": heaviest_report(model)}
    special: dict[str, Callable[[], Report]] = {
        "variance": lambda: variance_report(model),
        "top": lambda: _top_report(model, count),
        "component-correlations": lambda: _component_correlations_report(model),
        "adequacy": lambda: _adequacy_report(model, Adequacy.of(analysis.covariance_of_rows())),
        "supplementary": lambda: supplementary_report(model, relations(analysis)),
    }
    return {show: special[show]() if show in special else _column_report(model, show, sort, cut)}


def variance_report(model: Model) -> Report:
    view = model.view
    # The rules choose k before any rotation, so they have nothing to say about a rotated component.
    limits = (
        kaiser_share(model.decomposition.column_variance),
        broken_stick_shares(model.decomposition.most_components, model.k),
    )
    rules = [
        [None] * model.k if model.decomposition.rotation else leading_above(model.decomposition.shares, limit).tolist()
        for limit in limits
    ]
    numbers = np.array([view.variances, view.shares, view.shares.cumsum()]).tolist()
    rows = list(zip(view.names, *numbers, *rules, strict=True))
    style = aligned(view.variances, 6, each_counts=True)
    width = 4 if model.decomposition.rotation else 6
    shown = [
        (name, format(variance, style), f"{share:.1%}", f"{total:.1%}", *("keep" if it else "" for it in kept))[:width]
        for name, variance, share, total, *kept in rows
    ]
    header = ("component", "variance", "share", "cumulative")
    bars = (view.shares / view.shares[0]).tolist()
    display = Display((*header, "Kaiser", "broken stick")[:width], shown, (0, 4, 5), bars=bars)
    return Report((*header, "kaiser", "broken_stick"), rows, display)


def _column_report(model: Model, what: str, sort: bool = False, cut: float = 0) -> Report:
    """A row for each column of the data."""
    if what == "communalities":
        header = ["column", "communality"]
        values = model.decomposition.communalities[:, None]
    else:
        header = ["column", *model.view.names]
        values = getattr(model.view, what)
    style = _STYLES.get(what) or aligned([np.abs(values).max()])
    sizes = np.abs(values)
    shown = most_variable(model.decomposition.communalities, MOST_TABLE_ROWS)
    d = len(model.columns)
    notes = []
    if sort:
        shown = shown[np.lexsort((-sizes[shown].max(axis=1), sizes[shown].argmax(axis=1)))]
    if len(shown) < d:
        notes.append(f"These are the {len(shown):,} heaviest of {d:,} columns. --format csv gives all.")
    if cut:
        notes.append(f"Values within ±{cut:g} are left blank.")
    cells = [[model.columns[j], *(format(one, style) if abs(one) >= cut else "" for one in values[j])] for j in shown]
    rows = [(name, *row) for name, row in zip(model.columns, values.tolist(), strict=True)]
    return Report(header, rows, Display(header, cells, note=" ".join(notes)))


def _top_report(model: Model, count: int) -> Report:
    rows = [
        (name, rank, column, weight)
        for name, heaviest in _heaviest(model, count)
        for rank, (column, weight) in enumerate(heaviest, 1)
    ]
    header = ("component", "rank", "column")
    style = aligned(row[3] for row in rows)
    shown = [(name, str(rank), column, format(weight, style)) for name, rank, column, weight in rows]
    return Report((*header, "weight"), rows, Display((*header, model.view.pattern_name), shown, (0, 2)))


def heaviest_report(model: Model, count: int = HEAVIEST) -> Report:
    rows = [
        (name, "  ".join(f"{weight:+z.2f} {column}" for column, weight in heaviest))
        for name, heaviest in _heaviest(model, count)
    ]
    display = Display(("component", f"heaviest {model.view.pattern_name}s"), rows, (0, 1))
    return replace(_column_report(model, "weights"), display=display)


def _component_correlations_report(model: Model) -> Report:
    header = ("component", *model.view.names)
    pairs = list(zip(model.view.names, model.view.phi.tolist(), strict=True))
    shown = [(name, *(f"{value:z.3f}" for value in row)) for name, row in pairs]
    return Report(header, [(name, *row) for name, row in pairs], Display(header, shown))


def _adequacy_report(model: Model, adequacy: Adequacy) -> Report:
    kmo = zip(("", *model.columns), (adequacy.kmo, *adequacy.column_kmo.tolist()), strict=True)
    tests = {"bartlett_chi2": adequacy.chi2, "bartlett_df": float(adequacy.freedom), "bartlett_p": adequacy.p}
    rows = [*(("kmo", column, value) for column, value in kmo), *((name, "", value) for name, value in tests.items())]
    p = "< 0.001" if adequacy.p < 0.001 else f"= {adequacy.p:.3f}"
    note = f"Bartlett's test: χ² = {adequacy.chi2:,.1f} on {adequacy.freedom:,} degrees of freedom, p {p}."
    shown = [(column or "(all)", f"{value:.3f}") for _, column, value in rows[: -len(tests)]]
    return Report(("measure", "column", "value"), rows, Display(("column", "KMO"), shown, note=note))


def supplementary_report(model: Model, relations: Sequence[Relation]) -> Report:
    header = ("column", "measure", "rows", *model.view.names)
    rows: list[Any] = [(one.column, one.measure, one.rows, *one.strengths.tolist()) for one in relations]
    shown = [(name, measure, f"{n:,}", *(f"{one:z.3f}" for one in strengths)) for name, measure, n, *strengths in rows]
    return Report(header, rows, Display(header, shown, (0, 1)))


def _heaviest(model: Model, count: int) -> list[tuple[str, list[tuple[str, float]]]]:
    return [
        (name, [(model.columns[j], float(values[j])) for j in np.argsort(-np.abs(values), kind="stable")[:count]])
        for name, values in zip(model.view.names, model.view.pattern.T, strict=True)
    ]
