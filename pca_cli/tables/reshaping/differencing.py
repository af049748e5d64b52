"""--diff: each row less the one before it in time, across blocks and files."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np

from pca_cli import log
from pca_cli.core.arrays import Indices, Vector
from pca_cli.errors import PcaError
from pca_cli.settings.checks import require_one_place
from pca_cli.tables.blocks import Block, Part, Place, Request
from pca_cli.tables.cells.cells import Cells
from pca_cli.tables.cells.dates import DATE_ORDERS, DAY_OR_MONTH
from pca_cli.tables.columns.column import Column
from pca_cli.tables.reshaping.panels import remedy_for_order
from pca_cli.tables.scan import work_on
from pca_cli.tables.table import Pass, Reshape, Table
from pca_cli.values import Value, replace
from pca_cli.wording import column_phrase, counted, option, quoted


class _Timed(Value):
    block: Block
    readings: dict[str, Vector]  # each way in which its times can be read


class Differenced(Reshape):
    """A difference has the later row's labels. The earliest row stays in its place, and is void."""

    def __init__(self, source: Table, column: str, prepare: Callable[[Block], Block]) -> None:
        """`prepare` is done to the rows first."""
        super().__init__(source)
        self._field_name = source.names[source.locate([column])[0]]
        self._column = source.column(self._field_name)
        self._name = column
        self._prepare = prepare

    def parts(self, request: Request, run: Pass) -> Iterable[Part]:
        require_one_place(run.scheduler, option("diff"))
        timed = work_on(self.source.parts(request, run), self._timed, run.threads)
        remedy = partial(remedy_for_order, self.source, self._field_name, request.numeric)
        return self._differences(timed, _Order(self._name, remedy))

    def _timed(self, block: Block) -> _Timed:
        return _Timed(self._prepare(block), _readings(block, self._name, self._column))

    def _differences(self, timed: Iterator[_Timed], order: "_Order") -> Iterator[Part]:
        """A block waits for the next one that has rows, since the newest may come first."""
        spans = _Spans()
        waiting: list[Block] = []
        before: Vector | None = None
        for one in timed:
            order.follow(one)
            spans.follow(one.block)
            if len(one.block):
                for block in waiting:
                    yield partial(_less_the_earlier, block, before, one.block.values[0], order.direction)
                    before = block.values[-1] if len(block) else before
                waiting = []
            waiting.append(one.block)
        order.conclude()
        spans.log_summary()
        for block in waiting:
            yield partial(_less_the_earlier, block, before, None, order.direction)


class _Order:
    """Dates such as 01/02/2024 are followed in both readings, until a cell rules one out."""

    def __init__(self, column: str, remedy: Callable[[bool], str]) -> None:
        """`remedy` gives the advice for a break in the order, from whether the time is repeated there."""
        self._column = column
        self._remedy = remedy
        self._last: dict[str, float] | None = None  # the latest row's time, in each reading that is still possible
        self._directions: dict[str, float] = {}
        self._breaks: dict[str, PcaError] = {}
        self._example = ""
        self.direction = 0.0  # 1 if time rises, and -1 if it falls

    def follow(self, timed: _Timed) -> None:
        block = timed.block
        if not len(block):
            return
        self._example = block.cells[self._column].text_at(len(block) - 1)
        possible = [name for name in timed.readings if self._last is None or name in self._last]
        if not possible:
            raise PcaError(f"{block.place(0, self._column)}: the times are written otherwise than the earlier ones.")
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

    def conclude(self) -> None:
        if any(name in self._breaks for name in self._last or ()):
            raise self._ambiguity()
        first = "newest" if self.direction < 0 else "oldest"
        log.info(f"Took each row less the one before it in {column_phrase(self._column)}, which has the {first} first.")

    def _out_of_order(self, block: Block, row: int, is_repeat: bool) -> PcaError:
        cell = quoted(block.cells[self._column].text_at(row))
        fault = "repeats the time before it" if is_repeat else "is out of order"
        return PcaError(
            f"{block.place(row, self._column)}: {cell} {fault}, "
            f"and {option('diff')} needs times that only rise or only fall. {self._remedy(is_repeat)}."
        )

    def _ambiguity(self) -> PcaError:
        return PcaError(DAY_OR_MONTH.format(column=column_phrase(self._column), cell=quoted(self._example)))


class _Spans:
    """Counts the differences between two rows that were not neighbours until an option left out those between."""

    def __init__(self) -> None:
        self._count = 0
        self._first: Place | None = None
        self._has_rows = False
        self._is_open = False  # whether rows have been left out since the latest row

    def follow(self, block: Block) -> None:
        follows_a_gap = np.zeros(len(block) + 1, dtype=bool)  # for each row, and for the next block's first
        follows_a_gap[0] = self._is_open
        for lines in block.left_out:
            follows_a_gap[block.lines.searchsorted(lines)] = True
        follows_a_gap[0] &= self._has_rows
        rows = np.flatnonzero(follows_a_gap[:-1])
        if len(rows):
            self._first = self._first or block.place(rows[0])
        self._count += len(rows)
        self._has_rows |= len(block) > 0
        self._is_open = bool(follows_a_gap[-1])

    def log_summary(self) -> None:
        if self._first:
            log.warning(
                f"Rows are left out before {option('diff')}, so {counted(self._count, 'difference')} will span "
                f"rows that were left out. The first is at {self._first}."
            )


def time_order(cells: Cells, column: Column) -> Indices:
    """The positions that sort these times. Times that only fall keep their order, as do any that cannot be read."""
    readings = [times for times in _times(cells, column).values() if np.isfinite(times).all()]
    if not readings or any((np.diff(times) < 0).all() or (np.diff(times) > 0).all() for times in readings):
        return np.arange(len(cells))
    first, *others = (np.argsort(times, kind="stable") for times in readings)
    if any((order != first).any() for order in others):
        raise PcaError(DAY_OR_MONTH.format(column=column_phrase(column.name), cell=quoted(cells.text_at(0))))
    return first


def _times(cells: Cells, column: Column) -> dict[str, Vector]:
    if column.type == "time" or column.profile.is_text:  # R keeps dates in factors too
        return {order: cells.times[order] for order in DATE_ORDERS}
    return {"number": cells.numbers}


def _readings(block: Block, name: str, column: Column) -> dict[str, Vector]:
    """The times of the rows, in each reading that fits them all."""
    cells = block.cells[name]
    readings = _times(cells, column)
    whole = {reading: times for reading, times in readings.items() if np.isfinite(times).all()}
    if whole:
        return whole
    row = max(int(np.isfinite(times).argmin()) for times in readings.values())
    fault = f"{quoted(cells.text_at(row))} is no date or number" if cells.text_at(row) else "the time is missing"
    raise PcaError(
        f"{block.place(row, name)}: {fault}, so {option('diff')} cannot place the row. Write dates as 2024-01-31."
    )


def _less_the_earlier(block: Block, before: Vector | None, after: Vector | None, direction: float) -> list[Block]:
    """`before` and `after` are the rows beside the block in the table."""
    if not len(block):
        return [block]
    way = -1 if direction < 0 else 1
    neighbour = after if direction < 0 else before
    differences = np.empty_like(block.values)
    oldest_first = block.values[::way]
    np.subtract(oldest_first[1:], oldest_first[:-1], out=differences[::way][1:])
    differences[::way][0] = np.nan if neighbour is None else oldest_first[0] - neighbour
    is_void = (np.arange(len(block)) == 0)[::way] if neighbour is None else None
    return [replace(block, values=differences, is_void=is_void)]
