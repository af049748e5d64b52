"""Warns of segments (runs of consecutive fitted rows) that lie so far out that they were left out of the limits."""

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

MAX_SEGMENTS_NAMED = 4
MAX_ORDER_CANDIDATES = 4  # how many columns are tested for whether they order the rows


class _SegmentLocations(Value):
    """Where the segments are in the files."""

    names: Sequence[str]
    conditions: Sequence[str] = ()  # a --where condition for each segment, if a column orders the rows


class FittedTable(Value):
    """The table of a fit. It is read once more if a warning must name some of its rows."""

    dataset: Dataset
    other_columns: Sequence[str]
    preparation: Preparation
    fitting: FitSettings
    excluded_outliers: ExcludedOutliers

    @cached
    def _location_cache(self) -> dict[tuple[range, ...], _SegmentLocations | None]:
        return {}

    def locate(self, segments: tuple[range, ...]) -> _SegmentLocations | None:
        """Find the segments in the files. Return None if the table cannot be read again here, as with a pipe."""
        if segments not in self._location_cache:
            self._location_cache[segments] = None
            if self.dataset.files.can_restart and not self.dataset.reading.scheduler:
                with suppress(PcaError, OSError):  # a Python caller's file may be gone by now
                    self._location_cache[segments] = self._read_locations(segments)
        return self._location_cache[segments]

    def _read_locations(self, segments: tuple[range, ...]) -> _SegmentLocations | None:
        columns = self._ordering_candidates()
        preprocessing = Preprocessing(self.preparation, [column.name for column in columns]).for_projecting
        gather = partial(_find_ends, segments, columns)
        # The command may still need the rows of a pipe after this pass.
        return read_rows(self.dataset, preprocessing, self._rows_in_the_fit, gather, will_reread=True).total

    def _ordering_candidates(self) -> list[Column]:
        """Return the columns of times and numbers that --where could select rows by, with the times first."""
        if self.dataset.groups:  # --where acts before --by
            return []
        columns = [replace(self.dataset.table.column(name), name=name) for name in self.other_columns]
        usable = [
            column
            for column in columns
            if not (column.is_categorical or column.is_ambiguous or column.has_long_integers)
        ]
        return sorted(usable, key=lambda column: column.type != "time")[:MAX_ORDER_CANDIDATES]

    def _rows_in_the_fit(self, block: Block) -> Block:
        if block.sparse is None:
            block = fitted_rows(self.preparation.missing, block)
        return block.take(~self.excluded_outliers.among(block)) if self.excluded_outliers else block


def warn_of_far_segments(segments: tuple[range, ...], table: FittedTable | None) -> None:
    """Warn of the `segments`, which are ranges of positions among the fitted rows. `table` is None after an update."""
    if not segments:
        return
    locations = table.locate(segments) if table else None
    if locations is None:
        rows = "fitted rows" if table else "added rows"
        locations = _SegmentLocations([f"{rows} {segment.start + 1:,} to {segment.stop:,}" for segment in segments])
    remedies = []
    if 0 < len(locations.conditions) <= MAX_SEGMENTS_NAMED:
        remedies.append(repeated_option("where", locations.conditions))
    if table and table.fitting.allows_robust(table.dataset.reading):
        remedies.append(option("robust"))
    remedy = f"fit again with {in_prose(remedies, 'or with')}" if remedies else "remove them and fit again"
    count = counted(sum(map(len, segments)), "row")
    where = "one segment" if len(segments) == 1 else f"{len(segments)} segments"
    names = listed(locations.names, MAX_SEGMENTS_NAMED, whole=True)
    log.warning(
        f"About {count} in {where} lie far from the other fitted rows: {names}. "
        "They were left out of the limits, but they still shape the components, which can hide faults that are "
        f"like them. If they are not normal operation, {remedy}."
    )


def _find_ends(
    segments: Sequence[range], columns: Sequence[Column], blocks: Iterator[Block], part_number: int
) -> _SegmentLocations | None:
    """Find the first and last row of each segment, and a column that rises or falls strictly through the table."""
    wanted = [position for segment in segments for position in (segment[0], segment[-1])]
    ends: list[Block] = []
    directions: dict[str, set[float]] = {column.name: set() for column in columns}
    previous: dict[str, Vector] = {column.name: np.empty(0) for column in columns}
    start = 0
    for block in filter(len, blocks):
        ends += [
            block.take(np.arange(len(block)) == position - start)
            for position in wanted
            if 0 <= position - start < len(block)
        ]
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
    names = [_describe_segment(first, last, order) for first, last in pairs]
    if order is None:
        return _SegmentLocations(names)
    is_rising = directions[order.name] == {1}
    conditions = [_condition_excluding(order, *(pair if is_rising else pair[::-1])) for pair in pairs]
    return _SegmentLocations(names, conditions)


def _describe_segment(first: Block, last: Block, order: Column | None) -> str:
    is_one_file = first.origin.number == last.origin.number
    end = last.origin.line_name(int(last.lines[0])) if is_one_file else last.place(0)
    name = f"{first.place(0)} to {end}"
    if order is None:
        return name
    since, until = (row.cells[order.name].text_at(0).strip() for row in (first, last))
    return f"{name} ({column_name(order.name)} {since} to {until})"


def _condition_excluding(order: Column, lowest: Block, highest: Block) -> str:
    """Return the condition for --where that keeps the rows outside a segment."""

    def literal(row: Block) -> str:
        cells = row.cells[order.name]
        if order.type == "time":
            return repr(cells.text_at(0).strip())
        return np.format_float_positional(order.amounts(cells)[0], trim="-")

    name = column_in_expression(order.name)
    return f"{name} < {literal(lowest)} or {name} > {literal(highest)}"
