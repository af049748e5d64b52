"""Take first differences for --diff: subtract from each row the previous row in time, across blocks and files."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np

from pca_cli import log
from pca_cli.core.arrays import Indices, Vector
from pca_cli.errors import PcaError
from pca_cli.settings.checks import require_no_cluster
from pca_cli.tables.blocks import Block, Part, Place, Request
from pca_cli.tables.cells.cells import Cells
from pca_cli.tables.cells.dates import DATE_ORDERS, DAY_OR_MONTH_MESSAGE
from pca_cli.tables.columns.column import Column
from pca_cli.tables.reshaping.panels import remedy_for_order
from pca_cli.tables.scan import work_on
from pca_cli.tables.table import Pass, Reshape, Table
from pca_cli.values import Value, replace
from pca_cli.wording import column_phrase, counted, option, quoted


class _TimedBlock(Value):
    """A block, with the times of its rows."""

    block: Block
    readings: dict[str, Vector]  # the times under each valid reading, such as "day first"


class Differenced(Reshape):
    """A table of the differences between consecutive rows.

    Each difference has the labels of the later row. The earliest row keeps its position, but has no values because
    it has no difference.
    """

    def __init__(self, source: Table, column: str, prepare: Callable[[Block], Block]) -> None:
        """Difference the rows in the order of the time `column`, after applying `prepare` to each block."""
        super().__init__(source)
        self._field_name = source.names[source.locate([column])[0]]
        self._column = source.column(self._field_name)
        self._name = column
        self._prepare = prepare

    def parts(self, request: Request, run: Pass) -> Iterable[Part]:
        require_no_cluster(run.scheduler, option("diff"))
        timed = work_on(self.source.parts(request, run), self._prepare_with_times, run.threads)
        remedy = partial(remedy_for_order, self.source, self._field_name, request.numeric)
        return self._differences(timed, _TimeOrder(self._name, remedy))

    def _prepare_with_times(self, block: Block) -> _TimedBlock:
        return _TimedBlock(self._prepare(block), _valid_readings(block, self._name, self._column))

    def _differences(self, timed_blocks: Iterator[_TimedBlock], order: "_TimeOrder") -> Iterator[Part]:
        """Yield a part for each block, which computes its differences.

        A block is held back until the next non-empty block arrives, because that block has the previous row in time if
        the table lists the newest row first.
        """
        skipped = _SkippedRows()
        waiting: list[Block] = []
        before: Vector | None = None
        for current in timed_blocks:
            order.update(current)
            skipped.update(current.block)
            if len(current.block):
                for block in waiting:
                    yield partial(_difference_block, block, before, current.block.values[0], order.direction)
                    before = block.values[-1] if len(block) else before
                waiting = []
            waiting.append(current.block)
        order.finish()
        skipped.log_summary()
        for block in waiting:
            yield partial(_difference_block, block, before, None, order.direction)


class _TimeOrder:
    """Checks that the times only rise or only fall, and records the direction.

    A date such as 01/02/2024 can be read day first or month first. Both readings are tracked until a cell rules one
    out.
    """

    def __init__(self, column: str, remedy: Callable[[bool], str]) -> None:
        """`remedy` returns the advice for a row that is out of order, given whether that row repeats a time."""
        self._column = column
        self._remedy = remedy
        self._last: dict[str, float] | None = None  # the latest row's time, in each reading that is still possible
        self._directions: dict[str, float] = {}
        self._breaks: dict[str, PcaError] = {}
        self._example = ""
        self.direction = 0.0  # 1 if time rises, and -1 if it falls

    def update(self, timed: _TimedBlock) -> None:
        """Check the times of the next block. Raise `PcaError` if they are out of order or ambiguous."""
        block = timed.block
        if not len(block):
            return
        self._example = block.cells[self._column].text_at(len(block) - 1)
        possible = [name for name in timed.readings if self._last is None or name in self._last]
        if not possible:
            raise PcaError(
                f"{block.place(0, self._column)}: these times are in a different format from the earlier times. "
                "Write them all in one format."
            )
        for name in possible:
            times = timed.readings[name]
            steps = np.sign(np.diff(times if self._last is None else np.append(self._last[name], times)))
            if len(steps):
                is_break = (steps != self._directions.setdefault(name, steps[0])) | (steps == 0)
                if is_break.any() and name not in self._breaks:
                    row = len(times) - len(steps) + int(is_break.argmax())
                    self._breaks[name] = self._out_of_order(block, row, is_repeat=not steps[is_break.argmax()])
        self._last = {name: timed.readings[name][-1] for name in possible}
        if all(name in self._breaks for name in possible):
            raise self._breaks[possible[0]]
        directions = {self._directions.get(name, 0.0) for name in possible}
        if len(directions) > 1:
            raise self._ambiguity()
        (self.direction,) = directions

    def finish(self) -> None:
        """Log the direction, or raise `PcaError` if the order depends on how the dates are read."""
        if any(name in self._breaks for name in self._last or ()):
            raise self._ambiguity()
        first = "newest" if self.direction < 0 else "oldest"
        column = column_phrase(self._column)
        log.info(f"Subtracted from each row the previous row in time, by {column}, which has the {first} first.")

    def _out_of_order(self, block: Block, row: int, is_repeat: bool) -> PcaError:
        cell = quoted(block.cells[self._column].text_at(row))
        fault = "repeats the time before it" if is_repeat else "is out of order"
        return PcaError(
            f"{block.place(row, self._column)}: {cell} {fault}, "
            f"and {option('diff')} needs times that only rise or only fall. {self._remedy(is_repeat)}."
        )

    def _ambiguity(self) -> PcaError:
        return PcaError(DAY_OR_MONTH_MESSAGE.format(column=column_phrase(self._column), cell=quoted(self._example)))


class _SkippedRows:
    """Counts the differences between rows that are adjacent only because an option removed the rows between them."""

    def __init__(self) -> None:
        self._count = 0
        self._first: Place | None = None
        self._has_rows = False
        self._ends_with_left_out = False  # whether rows were left out after the latest row that was kept

    def update(self, block: Block) -> None:
        follows_left_out = np.zeros(len(block) + 1, dtype=bool)  # the extra entry is for the next block's first row
        follows_left_out[0] = self._ends_with_left_out
        for lines in block.left_out:
            follows_left_out[block.lines.searchsorted(lines)] = True
        follows_left_out[0] &= self._has_rows
        rows = np.flatnonzero(follows_left_out[:-1])
        if len(rows):
            self._first = self._first or block.place(rows[0])
        self._count += len(rows)
        self._has_rows |= len(block) > 0
        self._ends_with_left_out = bool(follows_left_out[-1])

    def log_summary(self) -> None:
        if self._first:
            log.warning(
                f"Rows are left out before {option('diff')}, so {counted(self._count, 'difference')} will span "
                f"rows that were left out. The first is at {self._first}."
            )


def time_order(cells: Cells, column: Column) -> Indices:
    """Return the indices that sort these times.

    The order is left unchanged if the times only rise or only fall under some reading, or if they cannot all be read.
    """
    readings = [times for times in _all_readings(cells, column).values() if np.isfinite(times).all()]
    if not readings or any((np.diff(times) < 0).all() or (np.diff(times) > 0).all() for times in readings):
        return np.arange(len(cells))
    first, *others = (np.argsort(times, kind="stable") for times in readings)
    if any((order != first).any() for order in others):
        raise PcaError(DAY_OR_MONTH_MESSAGE.format(column=column_phrase(column.name), cell=quoted(cells.text_at(0))))
    return first


def _all_readings(cells: Cells, column: Column) -> dict[str, Vector]:
    """Read the cells as dates in each order of day and month, or else as numbers."""
    if column.type == "time" or column.profile.is_text:  # R may store dates as factors
        return {order: cells.times[order] for order in DATE_ORDERS}
    return {"number": cells.numbers}


def _valid_readings(block: Block, name: str, column: Column) -> dict[str, Vector]:
    """Return the readings under which every row has a valid time. Raise `PcaError` if there are none."""
    cells = block.cells[name]
    readings = _all_readings(cells, column)
    valid = {reading: times for reading, times in readings.items() if np.isfinite(times).all()}
    if valid:
        return valid
    row = max(int(np.isfinite(times).argmin()) for times in readings.values())
    fault = f"{quoted(cells.text_at(row))} is not a date or a number" if cells.text_at(row) else "the time is missing"
    raise PcaError(
        f"{block.place(row, name)}: {fault}, so {option('diff')} cannot place the row. Write dates as 2024-01-31."
    )


def _difference_block(block: Block, before: Vector | None, after: Vector | None, direction: float) -> list[Block]:
    """Subtract from each row the previous row in time.

    `before` and `after` are the rows just above and just below the block, or None at the ends of the table.
    """
    if not len(block):
        return [block]
    step = -1 if direction < 0 else 1
    neighbour = after if direction < 0 else before
    differences = np.empty_like(block.values)
    oldest_first = block.values[::step]
    np.subtract(oldest_first[1:], oldest_first[:-1], out=differences[::step][1:])
    differences[::step][0] = np.nan if neighbour is None else oldest_first[0] - neighbour
    is_undefined = (np.arange(len(block)) == 0)[::step] if neighbour is None else None
    return [replace(block, values=differences, is_undefined=is_undefined)]
