"""The tables that have one row, or a few rows, for each component."""

import numpy as np

from pca_cli.core.decomposition import Decomposition
from pca_cli.core.model import Model
from pca_cli.core.solver.rules import broken_stick_shares, kaiser_share, leading_above
from pca_cli.results.analysis import Analysis
from pca_cli.results.display import Cell, Display, ResultTable, aligned_format
from pca_cli.settings.tables import TableSettings

DEFAULT_TOP_COUNT = 10  # columns listed for each component


def variance(analysis: Analysis, table_settings: TableSettings) -> ResultTable:
    """Tabulate each component's variance and share, and whether the usual rules for choosing k would keep it."""
    fit = analysis.model.decomposition
    view = analysis.model.view
    kept_by = _kept_by_rules(fit)
    verdicts = [kept_by.get(rule, [None] * fit.k) for rule in ("Kaiser", "broken stick")]
    numbers = np.array([view.variances, view.shares, view.shares.cumsum()]).tolist()
    rows = list(zip(view.names, *numbers, *verdicts, strict=True))
    number_format = table_settings.style(aligned_format(view.variances, 6, resolve_smallest=True))
    percent_format = table_settings.style(".1f").replace("f", "%")
    shown = [
        [
            name,
            format(value, number_format),
            format(share, percent_format),
            format(cumulative, percent_format),
            *("keep" if is_kept else "" for is_kept in kept if is_kept is not None),
        ]
        for name, value, share, cumulative, *kept in rows
    ]
    header = ["component", "variance", "share", "cumulative"]
    display = Display(
        header=[*header, *kept_by],
        rows=shown,
        words=(0, 4, 5),
        bars=(view.shares / view.shares[0]).tolist(),
    )
    return ResultTable([*header, "kaiser", "broken_stick"], rows, display)


def _kept_by_rules(fit: Decomposition) -> dict[str, list[bool | None]]:
    """Return whether each component would be kept, under each rule that applies to this fit."""
    if fit.rotation:  # the rules choose k before any rotation
        return {}
    kept_by = {}
    if fit.suits_kaisers_rule:
        kept_by["Kaiser"] = leading_above(fit.shares, kaiser_share(fit.column_variance)).tolist()
    kept_by["broken stick"] = leading_above(fit.shares, broken_stick_shares(fit.max_components, fit.k)).tolist()
    return kept_by


def top(analysis: Analysis, table_settings: TableSettings) -> ResultTable:
    """Tabulate the columns that weigh most on each component."""
    model = analysis.model
    number_format = table_settings.style(aligned_format([np.abs(model.view.coefficients).max()]))
    rows: list[list[Cell]] = []
    shown = []
    for pc, name in enumerate(model.view.names):
        for rank, (column, weight) in enumerate(heaviest_columns(model, pc, table_settings.n or DEFAULT_TOP_COUNT), 1):
            rows.append([name, rank, column, weight])
            shown.append([name, str(rank), column, format(weight, number_format)])
    header = ("component", "rank", "column")
    return ResultTable((*header, "weight"), rows, Display((*header, model.view.coefficient_name), shown, words=(0, 2)))


def correlations(analysis: Analysis, table_settings: TableSettings) -> ResultTable:
    """Tabulate the correlations between the components, which are nonzero only after an oblique rotation."""
    view = analysis.model.view
    header = ("component", *view.names)
    rows = [(name, *row) for name, row in zip(view.names, view.phi.tolist(), strict=True)]
    shown = [(name, *(format(value, table_settings.style("z.3f")) for value in row)) for name, *row in rows]
    return ResultTable(header, rows, Display(header, shown))


def heaviest_columns(model: Model, pc: int, count: int) -> list[tuple[str, float]]:
    """Return the `count` columns with the largest absolute values in component `pc` (from 0), with those values."""
    values = model.view.coefficients[:, pc]
    return [(model.columns[j], float(values[j])) for j in np.argsort(-np.abs(values), kind="stable")[:count]]
