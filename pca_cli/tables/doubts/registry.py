"""The doubts that a table raises. Each is a small function from its head, or from the facts of the pass."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from pca_cli.errors import PcaError
from pca_cli.settings import MissingPolicy
from pca_cli.tables.doubts.doubt import Doubt
from pca_cli.tables.facts import Facts
from pca_cli.tables.names import in_words, loosely
from pca_cli.tables.roles import words
from pca_cli.tables.table import Table
from pca_cli.wording import listed, quoted

CORNER = 60  # rows and columns, which are enough to see that a table is symmetric


def of_the_head(table: Table, analysed: Sequence[str], carried: Sequence[str]) -> Iterator[Doubt]:
    yield from _orientation(table, carried)
    yield from _matrix(table, analysed, carried)


def of_rows(table: Table, facts: Facts, columns: Sequence[str]) -> Iterator[Doubt]:
    yield from facts.extremes.doubts(columns, facts.rows)
    yield from facts.screened.totals.doubts()
    yield from (doubt for file in table.files() for name, doubt in file.doubts.items() if name in columns)


def refuse_long_form(table: Table, analysed: Sequence[str], carried: Sequence[str]) -> None:
    """One column of values, beside text that says over and over which variable each is of."""
    values = [name for name in analysed[:5] if len(analysed) == 1 or in_words(name) in words.LONG_FORM_VALUES]
    for name in carried[:50] if values and len(analysed) <= 4 else ():
        cells = table.head(name)
        could_say = in_words(name) in words.LONG_FORM_KEYS or (len(analysed) == 1 and len(carried) > 1)
        if could_say and not table.first.numeric[table.names.index(name)] and 2 <= len(set(cells)) <= len(cells) / 2:
            raise PcaError(
                f"{table.name} seems to be in long form: {quoted(values[0])} holds all the values, and a column "
                f"such as {quoted(name)} says of what. PCA needs a column for each variable, so pivot the table first. "
                "If it is not so, name the columns with --columns."
            )


def _orientation(table: Table, carried: Sequence[str]) -> Iterator[Doubt]:
    for name in () if table.first.is_transposed else set(table.names[:2]).intersection(carried):
        labels = [cell.strip() for cell in table.head(name)]
        features = list(filter(re.compile(words.FEATURE_LABEL).fullmatch, labels[:200]))
        symbols = [label for label in labels if label.lower() in words.GENE_SYMBOLS]
        if len(set(labels)) <= len(labels) / 2:
            continue
        if in_words(name) in words.VARIABLES_IN_ROWS:
            sign = f"the column {quoted(name)} names them"
        elif len(features) > len(labels[:200]) / 2 or len(set(symbols)) >= 2:
            sign = f"they have labels such as {quoted((features or symbols)[0])}"
        else:
            continue
        seen = f"The rows of {table.name} seem to be genes, probes, proteins or taxa, and not samples: {sign}"
        yield Doubt("orientation", seen, "To analyse the samples, give --transpose")
        return


def _matrix(table: Table, analysed: Sequence[str], carried: Sequence[str]) -> Iterator[Doubt]:
    """A symmetric corner, or one triangle of it, with a diagonal that could hold variances."""
    rows = len(table.head(analysed[0])) if analysed else 0
    side = min(rows, len(analysed), CORNER)
    spare_rows = rows - len(analysed)
    if side < 3 or spare_rows > 3:  # means and deviations often follow a matrix
        return
    corner = np.array([table.first.numbers.read(table.head(name)[:side]) for name in analysed[:side]])
    corner[np.isinf(corner)] = np.nan
    diagonal = corner.diagonal()
    both = np.isfinite(corner + corner.T) & ~np.eye(side, dtype=bool)
    labels = [loosely(label) for name in carried[:1] for label in table.head(name)[:side]]
    is_square = spare_rows == 0 or labels == list(map(loosely, analysed[:side]))
    bound = 1.001 * np.sqrt(np.abs(np.outer(diagonal, diagonal)))
    is_bounded = (diagonal > 0).all() and not (np.abs(corner) > bound).any()
    if is_square and is_bounded and np.allclose(corner[both], corner.T[both], rtol=0, atol=1e-3 * np.nanstd(corner)):
        kind = "correlation" if np.allclose(diagonal, 1) else "covariance"
        seen = f"{table.name} is itself a {kind} matrix, and its rows are no observations"
        yield Doubt("matrix", seen, "Give the rows that it was computed from")


def of_gaps(table: Table, facts: Facts, columns: Sequence[str], policy: MissingPolicy) -> Iterator[Doubt]:
    if policy in ("mean", "iterative") and (sparse := np.flatnonzero(facts.gaps > facts.rows / 2).tolist()):
        shares = listed(f"{quoted(columns[j])} ({facts.gaps[j] / facts.rows:.0%})" for j in sparse)
        names = ",".join(columns[j] for j in sparse[:8]) + ",…" * (len(sparse) > 8)
        seen = f"In {table.name}, over half of a column would be filled in: {shares}"
        yield Doubt("gaps", seen, f"Leave that out with --exclude {names!r}")
