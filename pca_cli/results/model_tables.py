"""What `components` and `compare-sklearn` show."""

from collections.abc import Sequence
from dataclasses import astuple, fields
from typing import TYPE_CHECKING

import numpy as np
from rich.console import RenderableType
from rich.text import Text

from pca_cli.core.arrays import Matrix
from pca_cli.core.choosing import above, broken_stick_shares, kaiser_share
from pca_cli.core.covariance import most_variable
from pca_cli.core.model import Model
from pca_cli.results.rendering import Cell, Report, text_table
from pca_cli.results.supplementary import Relation

if TYPE_CHECKING:
    from pca_cli.results.comparison import Comparison

BAR_WIDTH = 16
HEAVIEST = 3
MOST_TABLE_ROWS = 1000
_VERDICTS = {True: Text("yes", "green"), False: Text("NO", "bold red"), None: Text("cannot check", "yellow")}


def variance_report(model: Model) -> Report:
    columns = (
        model.explained_variance,
        model.shares,
        model.shares.cumsum(),
        above(model.shares, kaiser_share(model)),
        above(model.shares, broken_stick_shares(model, model.k)),
    )
    rows = list(zip(model.component_names, *(column.tolist() for column in columns), strict=True))

    def for_people() -> list[RenderableType]:
        shown = [
            (
                name,
                f"{variance:.6g}",
                f"{share:.1%}",
                f"{total:.1%}",
                "keep" * kaiser,
                "keep" * stick,
                _bar(share / model.shares[0]),
            )
            for name, variance, share, total, kaiser, stick in rows
        ]
        return [
            text_table(
                ("component", "variance", "share", "cumulative", "Kaiser", "broken stick", ""), shown, (0, 4, 5, 6)
            )
        ]

    return Report(("component", "variance", "share", "cumulative", "kaiser", "broken_stick"), rows, for_people)


def column_report(model: Model, values: Matrix, style: str) -> Report:
    """A row for each column of the data, and a column for each component."""
    header = ("column", *model.component_names)

    def for_people() -> list[RenderableType]:
        shown = most_variable((model.loadings**2).sum(axis=1), MOST_TABLE_ROWS)
        table = text_table(header, [[model.columns[j], *(format(value, style) for value in values[j])] for j in shown])
        if len(shown) == len(values):
            return [table]
        return [table, f"These are the {len(shown):,} heaviest of {len(values):,} columns. --format csv gives all."]

    return Report(header, [(name, *row) for name, row in zip(model.columns, values.tolist(), strict=True)], for_people)


def heaviest_weights_report(model: Model) -> Report:
    def for_people() -> list[RenderableType]:
        rows = [
            (
                name,
                "  ".join(
                    f"{weights[j]:+.2f} {model.columns[j]}"
                    for j in np.argsort(-np.abs(weights), kind="stable")[:HEAVIEST]
                ),
            )
            for name, weights in zip(model.component_names, model.components, strict=True)
        ]
        return [text_table(("component", "heaviest weights"), rows, (0, 1))]

    everything = column_report(model, model.weights, "")
    return Report(everything.header, everything.rows, for_people)


def supplementary_report(model: Model, relations: Sequence[Relation]) -> Report:
    header = ("column", "measure", "rows", *model.component_names)
    rows: list[Sequence[Cell]] = [(one.column, one.measure, one.rows, *one.strengths.tolist()) for one in relations]
    shown = [
        (one.column, one.measure, f"{one.rows:,}", *(f"{value:.3f}" for value in one.strengths)) for one in relations
    ]
    return Report(header, rows, lambda: [text_table(header, shown, (0, 1))])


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
    names = [field.name for field in fields(comparisons[0])]
    return Report(names, [astuple(one) for one in comparisons], lambda: [text_table(header, shown, (0, 5, 6))])


def _bar(fraction: float) -> Text:
    whole, eighths = divmod(round(8 * BAR_WIDTH * fraction), 8)
    return Text("█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip(), "cyan")
