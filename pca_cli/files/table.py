"""Several files with the same columns, read as one table, a block at a time."""

import logging
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from pca_cli import progress
from pca_cli.errors import PcaError, UsageError
from pca_cli.files.blocks import Block, Extraction, Request, locate
from pca_cli.files.chunks import Chunk
from pca_cli.files.layout import Head, read_head
from pca_cli.files.names import Names
from pca_cli.files.reading import Ledger, Worked, work_on
from pca_cli.files.records import Origin
from pca_cli.files.sheets import Sheet
from pca_cli.files.sources import STANDARD_STREAM, Source
from pca_cli.files.transposing import transposed
from pca_cli.machine import Threads
from pca_cli.settings import Reading
from pca_cli.wording import listed

log = logging.getLogger(__name__)

Result = TypeVar("Result")


class Table:
    """The first file gives the columns their names and order. Each file has a layout of its own."""

    def __init__(
        self,
        paths: Sequence[str],
        reading: Reading,
        *,
        known: Sequence[str] = (),
        may_transpose: bool = False,
        exclude: Collection[str] = (),
    ) -> None:
        """`known` are a model's columns. With `may_transpose`, a file that lacks them has them in rows.

        `exclude` names columns of a file that are not to become rows when it is transposed.
        """
        if not paths:
            raise UsageError("Name a data file, or give - to read standard input.")
        if list(paths).count(STANDARD_STREAM) > 1:
            raise UsageError("Standard input can be read only once. Give - once.")
        self.reading, self.threads = reading, Threads.for_jobs(reading.jobs)
        self.sources = [Source(path, reading.encoding) for path in paths]
        self.untransposed_names: tuple[str, ...] = ()
        self._may_transpose, self._exclude = may_transpose, exclude
        first, self.head = self._open(self.sources[0], known)
        self.names = self.head.layout.names
        self._sheets = [first]

    @property
    def name(self) -> str:
        others = len(self.sources) - 1
        return self.sources[0].name + (f" and {others:,} more" if others else "")

    @property
    def is_all_in_head(self) -> bool:
        return self.head.is_whole_file and len(self.sources) == 1

    @property
    def likely_rows(self) -> int:
        """An estimate from the sizes on disk. It is low for compressed files, and 0 for pipes."""
        rows = self.head.rows
        row_size = sum(len(",".join(row.cells)) + 1 for row in rows) / len(rows) if rows else 0
        if self.untransposed_names or not row_size:
            return 0
        return int(sum(source.size or 0 for source in self.sources) / row_size)

    @property
    def can_restart(self) -> bool:
        return bool(self.untransposed_names) or all(source.can_restart for source in self.sources)

    def sheets(self) -> Iterator[Sheet]:
        """Each file is opened only when its turn comes: a later one may be a FIFO that is not yet written."""
        for position, source in enumerate(self.sources):
            if position == len(self._sheets):
                self._sheets.append(self._open_another(source))
            yield self._sheets[position]

    def map(self, request: Request, work: Callable[[Block], Result], keep: bool = False) -> Iterator[Result]:
        """Do `work` on each block, on all threads, and give the results in order.

        Set `keep` if the table is to be read again: a pipe is then copied to a temporary file.
        """
        sizes = [source.size for source in self.sources]
        total = None if None in sizes or self.reading.transpose else sum(filter(None, sizes))

        def chunks(advance: progress.Advance) -> Iterator[tuple[Chunk, Extraction]]:
            for sheet in self.sheets():
                extraction = Extraction.of(request, sheet.layout, sheet.origin)
                for chunk in sheet.chunks(keep, advance):
                    yield chunk, extraction

        with progress.task("Reading", total, "bytes") as advance:
            ledger = Ledger()
            for worked, ends in self.threads(partial(_work_on_pair, work), chunks(advance)):
                ledger += worked.ledger
                held_back = ledger.rows_held_back(ends) if ends else None
                yield worked.result
                if held_back:
                    yield work(held_back)
                if ends:
                    ledger = Ledger()

    def _open(self, source: Source, known: Sequence[str]) -> tuple[Sheet, Head]:
        head = read_head(source, self.reading, () if self.reading.transpose else known)
        turn = self.reading.transpose
        if not turn and self._may_transpose and None in Names(head.layout.names).find_all(known):
            head, turn = read_head(source, replace(self.reading, transpose=True)), True
        for warning in head.layout.warnings:
            log.warning(warning)
        sheet = Sheet(Origin(source.name), head.layout, source.pieces)
        if not turn:
            return sheet, head
        self.untransposed_names += head.layout.names
        return transposed(sheet, head, self._exclude)

    def _open_another(self, source: Source) -> Sheet:
        sheet, _ = self._open(source, self.names)
        layout, first = sheet.layout, self.head.layout
        fields = set(locate(self.names, layout, sheet.origin))
        if extra := [name for field, name in enumerate(layout.names) if field not in fields]:
            raise PcaError(
                f"{source.name} has columns that {self.sources[0].name} lacks: {listed(extra)}. "
                "Files are read as one table, so they need the same columns."
            )
        if layout.numbers.decimal is None and layout.dialect == first.dialect:
            layout = replace(layout, numbers=first.numbers)
        if layout.names == self.names:
            layout = replace(layout, names=self.names)  # one copy will do for thousands of files
        if layout.description != first.description:
            log.info(f"{source.name}: {layout.description}.")
        return replace(sheet, layout=layout)


def _work_on_pair(
    work: Callable[[Block], Result], pair: tuple[Chunk, Extraction]
) -> tuple[Worked[Result], Extraction | None]:
    """The extraction comes back with the last chunk of its file."""
    chunk, extraction = pair
    return work_on(chunk, extraction, work), extraction if chunk.is_last else None
