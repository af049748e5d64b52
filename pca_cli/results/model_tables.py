"""What `components`, `compare-sklearn` and `report` show, as plain data."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from pca_cli.core.adequacy import Adequacy
from pca_cli.core.arrays import Indices, Matrix
from pca_cli.core.choosing import above, broken_stick_shares, kaiser_share
from pca_cli.core.covariance import most_variable
from pca_cli.core.model import Model
from pca_cli.results.rendering import Cell, Display, Report, aligned
from pca_cli.results.supplementary import Relation
from pca_cli.values import Value, astuple, replace

if TYPE_CHECKING:
    from pca_cli.results.comparison import Comparison

HEAVIEST = 3
MOST_TABLE_ROWS = 1000
_STYLES = {"correlations": "z.3f", "contributions": ".2f"}
_VERDICTS = {True: "yes", False: "NO", None: "cannot check"}


class Arrangement(Value):
    """How a table of columns is set out for people."""

    sort: bool = False
    cut: float = 0.0


def variance_report(model: Model) -> Report:
    view = model.view
    # The rules choose k before any rotation, so they have nothing to say about a rotated component.
    limits = (kaiser_share(model), broken_stick_shares(model, model.k))
    rules = [[None] * model.k if model.rotation else above(model.shares, limit).tolist() for limit in limits]
    rows = list(
        zip(
            view.names,
            view.variances.tolist(),
            view.shares.tolist(),
            view.shares.cumsum().tolist(),
            *rules,
            strict=True,
        )
    )
    style, width = aligned(view.variances, 6, each_counts=True), 4 if model.rotation else 6
    shown = [
        (name, format(variance, style), f"{share:.1%}", f"{total:.1%}", *("keep" if it else "" for it in kept))[:width]
        for name, variance, share, total, *kept in rows
    ]
    header = ("component", "variance", "share", "cumulative")
    display = Display(
        (*header, "Kaiser", "broken stick")[:width], shown, (0, 4, 5), bars=(view.shares / view.shares[0]).tolist()
    )
    return Report((*header, "kaiser", "broken_stick"), rows, display)


def column_report(model: Model, what: str, arrangement: Arrangement) -> Report:
    """A row for each column of the data, and a column for each component."""
    values: Matrix = getattr(model.view, what)
    header, style = ("column", *model.view.names), _STYLES.get(what) or aligned([np.abs(values).max()])
    shown, note = _shown_columns(model)
    if arrangement.sort:
        sizes = np.abs(values[shown])
        shown = shown[np.lexsort((-sizes.max(axis=1), sizes.argmax(axis=1)))]
    cells = [
        [model.columns[j], *(format(value, style) if abs(value) >= arrangement.cut else "" for value in values[j])]
        for j in shown
    ]
    if arrangement.cut:
        note = f"{note} Values within ±{arrangement.cut:g} are left blank.".strip()
    rows = [(name, *row) for name, row in zip(model.columns, values.tolist(), strict=True)]
    return Report(header, rows, Display(header, cells, note=note))


def communalities_report(model: Model, arrangement: Arrangement) -> Report:
    values, (shown, note) = model.communalities, _shown_columns(model)
    if arrangement.sort:
        shown = shown[np.argsort(-values[shown], kind="stable")]
    header, style = ("column", "communality"), aligned([values.max()])
    display = Display(header, [(model.columns[j], format(values[j], style)) for j in shown], note=note)
    return Report(header, list(zip(model.columns, values.tolist(), strict=True)), display)


def top_report(model: Model, count: int) -> Report:
    rows = [
        (name, rank, column, weight)
        for name, heaviest in _heaviest(model, count)
        for rank, (column, weight) in enumerate(heaviest, 1)
    ]
    header, style = ("component", "rank", "column"), aligned(row[3] for row in rows)
    shown = [(name, str(rank), column, format(weight, style)) for name, rank, column, weight in rows]
    return Report((*header, "weight"), rows, Display((*header, model.view.pattern_name), shown, (0, 2)))


def heaviest_report(model: Model, count: int = HEAVIEST) -> Report:
    rows = [
        (name, "  ".join(f"{weight:+z.2f} {column}" for column, weight in heaviest))
        for name, heaviest in _heaviest(model, count)
    ]
    display = Display(("component", f"heaviest {model.view.pattern_name}s"), rows, (0, 1))
    return replace(column_report(model, "weights", Arrangement()), display=display)


def component_correlations_report(model: Model) -> Report:
    header, pairs = ("component", *model.view.names), list(zip(model.view.names, model.view.phi.tolist(), strict=True))
    shown = [(name, *(f"{value:z.3f}" for value in row)) for name, row in pairs]
    return Report(header, [(name, *row) for name, row in pairs], Display(header, shown))


def adequacy_report(model: Model, adequacy: Adequacy) -> Report:
    kmo = zip(("", *model.columns), (adequacy.kmo, *adequacy.column_kmo.tolist()), strict=True)
    tests = {"bartlett_chi2": adequacy.chi2, "bartlett_df": float(adequacy.freedom), "bartlett_p": adequacy.p}
    rows = [*(("kmo", column, value) for column, value in kmo), *((name, "", value) for name, value in tests.items())]
    p = "< 0.001" if adequacy.p < 0.001 else f"= {adequacy.p:.3f}"
    note = f"Bartlett's test: χ² = {adequacy.chi2:,.1f} on {adequacy.freedom:,} degrees of freedom, p {p}."
    shown = [(column or "(all)", f"{value:.3f}") for _, column, value in rows[: -len(tests)]]
    return Report(("measure", "column", "value"), rows, Display(("column", "KMO"), shown, note=note))


def supplementary_report(model: Model, relations: Sequence[Relation]) -> Report:
    header = ("column", "measure", "rows", *model.view.names)
    rows: list[Sequence[Cell]] = [(one.column, one.measure, one.rows, *one.strengths.tolist()) for one in relations]
    shown = [
        (one.column, one.measure, f"{one.rows:,}", *(f"{value:z.3f}" for value in one.strengths)) for one in relations
    ]
    return Report(header, rows, Display(header, shown, (0, 1)))


def comparison_report(comparisons: Sequence["Comparison"]) -> Report:
    shown = [
        (
            one.component,
            f"{one.variance:.10g}" if one.variance else "missing",
            f"{one.sklearn_variance:.10g}",
            f"{one.difference:.1e}",
            f"{one.angle:.1e}",
            "tied" if one.tied else "opposite" if one.opposite_sign else "same",
            _VERDICTS[one.agrees],
        )
        for one in comparisons
    ]
    header = ("component", "pca", "scikit-learn", "difference", "angle", "sign", "agrees")
    return Report(
        comparisons[0].__struct_fields__, [astuple(one) for one in comparisons], Display(header, shown, (0, 5, 6))
    )


def _heaviest(model: Model, count: int) -> list[tuple[str, list[tuple[str, float]]]]:
    return [
        (name, [(model.columns[j], float(values[j])) for j in np.argsort(-np.abs(values), kind="stable")[:count]])
        for name, values in zip(model.view.names, model.view.pattern.T, strict=True)
    ]


def _shown_columns(model: Model) -> tuple[Indices, str]:
    shown, d = most_variable(model.communalities, MOST_TABLE_ROWS), len(model.columns)
    note = f"These are the {len(shown):,} heaviest of {d:,} columns. --format csv gives all."
    return shown, note if len(shown) < d else ""
