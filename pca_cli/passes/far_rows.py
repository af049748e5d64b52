"""Finds new rows that lie so far out that even a few of them would change the model in an update."""

from collections.abc import Iterator

import numpy as np

from pca_cli.core.arrays import Matrix, Vector
from pca_cli.core.decomposition import Decomposition
from pca_cli.core.projection import Projected
from pca_cli.core.steps.preparation import Preparation
from pca_cli.passes.alarm_counts import AlarmCounter
from pca_cli.passes.verdicts import Row
from pca_cli.tables.blocks import Block
from pca_cli.tables.checks.failed_check import MAX_OPTION_LENGTH, FailedCheck
from pca_cli.tables.reshaping.selection import pattern_for
from pca_cli.values import Value, replace
from pca_cli.wording import column_in_expression, counted, in_prose, option, quoted, repeated_option, shortest_paths

FAR_EXCESS = 3  # a row is far at this multiple of a limit; good rows that are flagged by chance lie just over it
MAX_RESIDUAL_GROWTH = 0.5  # as a share of the residual variance
MAX_COLUMN_GROWTH = 3  # as a multiple of a column's variance, which one good row can double if the tails are heavy
MAX_ROWS_KEPT = 50  # to be listed in --drop-rows
MAX_ROWS_NAMED = 5  # in the message
MAX_CONDITIONS = 4  # in the --where that the message offers


class FarRows(Value):
    """A summary of the rows that are far over a limit, which is added up over the blocks."""

    rows: int  # the number of rows, far or not
    count: int  # the number of far rows
    first: tuple[Row, ...]  # the first far rows
    squares: Vector  # the far rows' sum of squares in each column, followed by their sum of Q (d + 1)
    # The next two are 2 × d. Their first row is for high cells, and their second for low cells with the sign reversed.
    # Each far row is assigned to the column in which it deviates most.
    nearest: Matrix  # the least extreme cell among the far rows that are assigned to the column
    furthest_other: Matrix  # the most extreme cell among the rows that are not far

    @classmethod
    def of(cls, alarm_counter: AlarmCounter, block: Block, projected: Projected, excess: Matrix) -> "FarRows":
        is_far = excess.max(axis=1) > FAR_EXCESS
        far = np.flatnonzero(is_far)
        centred = np.nan_to_num(projected.centred_unfilled[far])
        squares = np.append(np.square(centred).sum(axis=0), projected.distances.q[far].sum())
        variances = projected.fit.column_variance
        columns = (np.square(centred) / np.where(variances > 0, variances, np.inf)).argmax(axis=1)
        is_low = centred[np.arange(len(far)), columns] < 0
        nearest = np.full((2, len(variances)), np.inf)
        np.fmin.at(nearest, (is_low.astype(np.intp), columns), np.where(is_low, -1, 1) * block.values[far, columns])
        others = block.values[~is_far]
        furthest_other = np.array([np.fmax.reduce(sign * others, initial=-np.inf) for sign in (1, -1)])
        first = tuple(alarm_counter.row(block, i) for i in far[:MAX_ROWS_KEPT].tolist())
        return cls(len(block), len(far), first, squares, nearest, furthest_other)

    def __add__(self, later: "FarRows") -> "FarRows":
        renumbered = (replace(row, number=self.rows + row.number) for row in later.first)
        return FarRows(
            rows=self.rows + later.rows,
            count=self.count + later.count,
            first=(*self.first, *renumbered)[:MAX_ROWS_KEPT],
            squares=self.squares + later.squares,
            nearest=np.minimum(self.nearest, later.nearest),
            furthest_other=np.maximum(self.furthest_other, later.furthest_other),
        )

    def growth(self, fit: Decomposition) -> Vector:
        """Return the share by which the far rows would raise each column's variance, and last the residual variance."""
        expected = (fit.n_samples + self.rows) * np.append(fit.column_variance, fit.residual_variance)
        return np.asarray(self.squares / np.where(expected > 0, expected, np.inf))


def check_far_rows(
    far: FarRows, alarm_counter: AlarmCounter, can_drop_by_label: bool, can_filter: bool
) -> Iterator[FailedCheck]:
    """Yield a failed check if the far rows would inflate a column's variance or the residual variance.

    `can_drop_by_label` is true if --drop-rows sees the rows' labels. `can_filter` is true if --where sees the same
    values as the model does.
    """
    model = alarm_counter.model
    growth = far.growth(model.decomposition)
    inflates_a_column = growth[:-1].max() > MAX_COLUMN_GROWTH
    if not inflates_a_column and growth[-1] <= MAX_RESIDUAL_GROWTH:
        return
    j = int(growth[:-1].argmax()) if inflates_a_column else -1
    variance = "the residual variance" if j < 0 else f"the variance of {quoted(model.columns[j])}"
    names = [str(row) for row in far.first[:MAX_ROWS_NAMED]]
    if len(alarm_counter.sources) > 1:
        files = shortest_paths(alarm_counter.sources)
        names = [f"{name} in {files[row.origin.number]}" for name, row in zip(names, far.first, strict=False)]
    if far.count > len(names):
        names.append(f"{far.count - len(names):,} more")
    lie, them = ("lies", "it") if far.count == 1 else ("lie", "them")
    seen = (
        f"{counted(far.count, 'new row')} {lie} far over the model's limits: {in_prose(names)}. Adding {them} would "
        f"multiply {variance} by about {1 + growth[j]:,.1f}, which can hide later faults"
    )
    selection = _drop_rows_option(far) if can_drop_by_label else ""
    if can_filter and not selection:
        selection = _where_option(far, model.preparation)
    yield FailedCheck("drift", seen, f"Leave {them} out with {selection}" if selection else f"Correct or remove {them}")


def _drop_rows_option(far: FarRows) -> str:
    """Return the option that drops the rows by their labels, or nothing if they cannot all be listed."""
    labels = [row.label for row in far.first if row.label]
    text = option("drop_rows", ",".join(map(pattern_for, labels)))
    return text if len(labels) == far.count and len(text) <= MAX_OPTION_LENGTH else ""


def _where_option(far: FarRows, preparation: Preparation) -> str:
    """Return the option that drops the rows by their values, or nothing if it would drop other rows too."""
    is_bounded = np.isfinite(far.nearest)
    if is_bounded.sum() > MAX_CONDITIONS or (far.nearest <= far.furthest_other)[is_bounded].any():
        return ""
    conditions = []
    for is_low, j in np.argwhere(is_bounded).tolist():
        name = column_in_expression(preparation.columns[j])
        bound = far.nearest[is_low, j]
        # A bound halfway to the other rows can be rounded to a short number.
        margin = bound - far.furthest_other[is_low, j]
        if np.isfinite(margin):
            bound = round(bound - margin / 2, 1 - int(np.floor(np.log10(margin))))
        number = np.format_float_positional(-bound if is_low else bound, trim="-")
        or_missing = "" if preparation.missing == "error" else f" or missing({name})"
        conditions.append(f"{name} {'>' if is_low else '<'} {number}{or_missing}")
    return repeated_option("where", conditions)
