"""The warning about stretches of fitted rows that were kept from setting the limits."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from pca_cli import log
from pca_cli.core.arrays import Vector
from pca_cli.core.steps.preparation import Preparation
from pca_cli.errors import PcaError
from pca_cli.passes.dataset import Dataset
from pca_cli.passes.held_rows import ExcludedOutliers
from pca_cli.passes.preprocessing import Preprocessing, fitted_rows
from pca_cli.passes.reshapes import read_rows
from pca_cli.settings.fitting import FitSettings
from pca_cli.tables.blocks import Block
from pca_cli.tables.columns.column import Column
from pca_cli.values import Value, cached, replace
from pca_cli.wording import column_in_expression, column_name, counted, in_prose, listed, option, repeated_option

MOST_NAMED = 4  # stretches
MOST_CANDIDATES = 4  # columns that are tried as the order of the rows


class _Located(Value):
    """Where some stretches are in the files."""

    names: Sequence[str]
    conditions: Sequence[str] = ()  # for --where, one for each stretch; none if no column orders the rows


class FittedTable(Value):
    """The table of a fit. It is read once more if a warning must name some of its rows."""

    dataset: Dataset
    other_columns: Sequence[str]
    preparation: Preparation
    fitting: FitSettings
    excluded_outliers: ExcludedOutliers

    @cached
    def _known(self) -> dict[tuple[range, ...], _Located | None]:
        return {}

    def locate(self, stretches: tuple[range, ...]) -> _Located | None:
        """Return None if the table cannot be read again here, as when it came from a pipe."""
        if stretches not in self._known:
            self._known[stretches] = None
            if self.dataset.files.can_restart and not self.dataset.reading.scheduler:
                with suppress(PcaError, OSError):  # a Python caller's file may be gone by now
                    self._known[stretches] = self._read(stretches)
        return self._known[stretches]

    def _read(self, stretches: tuple[range, ...]) -> _Located | None:
        columns = self._ordering_candidates()
        preprocessing = Preprocessing(self.preparation, [column.name for column in columns]).for_projecting
        gather = partial(_find_ends, stretches, columns)
        # The command may still need the rows of a pipe after this pass.
        return read_rows(self.dataset, preprocessing, self._rows_in_the_fit, gather, keep=True).total

    def _ordering_candidates(self) -> list[Column]:
        """Return the columns of times and numbers that --where could select rows by, with the times first."""
        if self.dataset.groups:  # --where acts before --by
            return []
        columns = [replace(self.dataset.table.column(name), name=name) for name in self.other_columns]
        usable = [one for one in columns if not (one.is_categorical or one.is_ambiguous or one.has_long_integers)]
        return sorted(usable, key=lambda column: column.type != "time")[:MOST_CANDIDATES]

    def _rows_in_the_fit(self, block: Block) -> Block:
        if block.sparse is None:
            block = fitted_rows(self.preparation.missing, block)
        return block.take(~self.excluded_outliers.among(block)) if self.excluded_outliers else block


def warn_of_stretches(stretches: tuple[range, ...], table: FittedTable | None) -> None:
    """`stretches` holds positions among the fitted rows. `table` is None after an update."""
    if not stretches:
        return
    located = table.locate(stretches) if table else None
    if located is None:
        rows = "fitted rows" if table else "added rows"
        located = _Located([f"{rows} {one.start + 1:,} to {one.stop:,}" for one in stretches])
    remedies = []
    if 0 < len(located.conditions) <= MOST_NAMED:
        remedies.append(repeated_option("where", located.conditions))
    if table and table.fitting.allows_robust(table.dataset.reading):
        remedies.append(option("robust"))
    remedy = f"fit again with {in_prose(remedies, 'or with')}" if remedies else "remove them and fit again"
    count = counted(sum(map(len, stretches)), "row")
    where = "one stretch" if len(stretches) == 1 else f"{len(stretches)} stretches"
    log.warning(
        f"About {count} in {where} lie far from the other fitted rows: {listed(located.names, MOST_NAMED, True)}. "
        "They were left out of the limits, but they still shape the components, which can hide faults that are "
        f"like them. If they are not normal operation, {remedy}."
    )


def _find_ends(
    stretches: Sequence[range], columns: Sequence[Column], blocks: Iterator[Block], share: int
) -> _Located | None:
    """Find the first and last row of each stretch, and a column that rises or falls strictly through the table."""
    wanted = [position for stretch in stretches for position in (stretch[0], stretch[-1])]
    ends: list[Block] = []
    directions: dict[str, set[float]] = {column.name: set() for column in columns}
    previous: dict[str, Vector] = {column.name: np.empty(0) for column in columns}
    start = 0
    for block in filter(len, blocks):
        ends += [block.take(np.arange(len(block)) == at - start) for at in wanted if 0 <= at - start < len(block)]
        start += len(block)
        for column in columns:
            amounts = np.append(previous[column.name], column.amounts(block.cells[column.name]))
            steps = np.sign(np.diff(amounts)) if np.isfinite(amounts).all() else np.zeros(1)
            directions[column.name].update(np.unique(steps).tolist())
            previous[column.name] = amounts[-1:]
    if len(ends) < len(wanted):
        return None
    pairs = list(zip(ends[::2], ends[1::2], strict=True))
    order = next((column for column in columns if directions[column.name] in ({1}, {-1})), None)
    names = [_name(first, last, order) for first, last in pairs]
    if order is None:
        return _Located(names)
    is_rising = directions[order.name] == {1}
    return _Located(names, [_condition(order, *(pair if is_rising else pair[::-1])) for pair in pairs])


def _name(first: Block, last: Block, order: Column | None) -> str:
    is_one_file = first.origin.number == last.origin.number
    end = last.origin.line_name(int(last.lines[0])) if is_one_file else last.place(0)
    name = f"{first.place(0)} to {end}"
    if order is None:
        return name
    since, until = (row.cells[order.name].text_at(0).strip() for row in (first, last))
    return f"{name} ({column_name(order.name)} {since} to {until})"


def _condition(order: Column, lowest: Block, highest: Block) -> str:
    """Return the condition for --where that keeps the rows outside a stretch."""

    def literal(row: Block) -> str:
        cells = row.cells[order.name]
        if order.type == "time":
            return repr(cells.text_at(0).strip())
        return np.format_float_positional(order.amounts(cells)[0], trim="-")

    name = column_in_expression(order.name)
    return f"{name} < {literal(lowest)} or {name} > {literal(highest)}"
