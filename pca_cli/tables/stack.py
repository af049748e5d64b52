"""Reading several files or sheets that have the same columns as one table."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial
from itertools import chain
from typing import Any

from pca_cli import log
from pca_cli.errors import PcaError
from pca_cli.streams.sources import Source
from pca_cli.tables.blocks import Block, Part, Request, map_blocks
from pca_cli.tables.cache import MAX_CACHE_BYTES, BlockCache
from pca_cli.tables.cells.cells import Cells
from pca_cli.tables.checks.failed_check import FailedCheck
from pca_cli.tables.formats.csv.parsing import batched
from pca_cli.tables.notes import Notes
from pca_cli.tables.table import FileTable, Pass, Table
from pca_cli.values import Value, replace
from pca_cli.wording import in_prose, listed

_NUMBER = re.compile(r"\b\d+(?:,\d{3})*\b")


class Member(Value):
    """One file or sheet of a table, which may not be open yet."""

    source: Source | None  # None for data in memory
    sheet: str | None = None
    partition: dict[str, str] = {}  # the columns and values that its folders' names give, as in year=2024/

    @property
    def label(self) -> str:
        path = self.source.path if self.source else "data"
        return path if self.sheet is None else f"{path}#{self.sheet}"


class FileWarnings:
    """Merges the warnings that several files give when they are opened, if only the file's name and numbers differ.

    The first warning of each kind is logged at once, because it may explain an error. Its repeats become one line.
    """

    def __init__(self) -> None:
        # For each kind of warning that has been logged, the label of each later file and its message.
        self._repeats: dict[tuple[str, int], list[tuple[str, str]]] = {}

    def watch(self, member: Member) -> AbstractContextManager[None]:
        """Return a context in which to open `member`. It holds back any warning that an earlier file also gave."""
        occurrences: Counter[str] = Counter()

        def hold_if_repeated(message: str) -> bool:
            without_name = message.replace(member.source.name, "") if member.source else message
            pattern = _NUMBER.sub("#", without_name)
            occurrences[pattern] += 1
            kind = (pattern, occurrences[pattern])  # two warnings about the same file are never merged
            if kind not in self._repeats:
                self._repeats[kind] = []
                return False
            self._repeats[kind].append((member.label, message))
            return True

        return log.intercepting_warnings(hold_if_repeated)

    def log_repeats(self) -> None:
        """Log one line for each kind of warning that was held back, and name all of its files."""
        for repeats in filter(None, self._repeats.values()):
            (_, message), *later = repeats
            labels = [label for label, _ in later]
            log.warning(f"{message} A similar warning applies to {in_prose(labels)}." if labels else message)


class Stack(Table):
    """The rows of several files, one file after another. The first file sets the names and order of the columns."""

    def __init__(
        self,
        given: Sequence[Any],
        first: FileTable,
        members: Sequence[Member],
        open_later: Callable[[int], FileTable],
        allows_others: bool,
        warnings: FileWarnings,
    ) -> None:
        """`open_later` opens a member by its number. With `allows_others`, files may differ in their other columns.

        The other columns are those that are not requested as numbers.
        """
        self.given = given  # the paths, or the data in memory
        self.first = first
        self.members = members
        self.schema = first.schema
        self._files = [first]
        self._open_later = open_later
        self._allows_others = allows_others
        self._warnings = warnings
        self._cache: BlockCache | None = None
        self._sources = [member.source for member in members if member.source]
        self.outline = first.outline
        if len(members) > 1:
            sizes = [source.size for source in self._sources]
            size, likely_rows = None, first.outline.likely_rows
            if first.outline.size and None not in sizes:
                size = sum(filter(None, sizes))
                likely_rows = likely_rows * size // first.outline.size
            self.outline = replace(
                first.outline,
                name=f"{first.name} and {len(members) - 1:,} more",
                likely_rows=likely_rows,
                is_all_in_head=False,
                size=size,
            )

    def head(self, field: int) -> Cells:
        return self.first.head(field)

    @property
    def head_length(self) -> int:
        return self.first.head_length

    def parts(self, request: Request, run: Pass) -> Iterable[Part]:
        if self._cache and self._cache.serves(request):
            self.require_unchanged()
            return self._cache.parts()
        parts_by_file = (_parts_of(file, request, run) for file in self.files())
        parts = map_blocks(batched(chain.from_iterable(parts_by_file)), Block.in_storage_order)
        is_slow = self.first.is_slow_to_read and not self.outline.is_all_in_head
        may_fit = (self.outline.size or 0) < MAX_CACHE_BYTES
        is_worth_keeping = run.will_reread and not run.scheduler and is_slow and may_fit
        self._cache = BlockCache(request) if is_worth_keeping else None
        return self._cache.filled_from(parts) if self._cache else parts

    def log_summary(self, notes: Notes) -> None:
        self.require_unchanged()

    def failed_checks(self, notes: Notes, analysed: Sequence[str]) -> Iterator[FailedCheck]:
        for file in self._files:
            yield from file.failed_checks(notes, analysed)

    def files(self) -> Iterator[FileTable]:
        """Yield the files, opening each only in its turn: a later file may be a FIFO that is not yet written."""
        for number, member in enumerate(self.members):
            if number == len(self._files):
                with self._warnings.watch(member):
                    self._files.append(self._check_later_file(self._open_later(number)))
                if len(self._files) == len(self.members):
                    self._warnings.log_repeats()
            yield self._files[number]

    @property
    def can_restart(self) -> bool:
        """Whether the table can be read again from its start."""
        return bool(self.schema.transposed_from) or all(source.can_restart for source in self._sources)

    def require_unchanged(self) -> None:
        for source in self._sources:
            source.require_unchanged()

    def has_one_type(self, name: str) -> bool:
        """Return True if every file stores this column with the same declared type."""
        stored_type = self.schema[name].stored_type
        return stored_type is not None and all(file.schema[name].stored_type == stored_type for file in self.files())

    def repeated_members(self) -> list[str]:
        """Return the labels of the members that repeat an earlier file and sheet, even under another path."""
        seen: Counter[tuple[int, int, str | None]] = Counter()
        repeated = []
        for member in self.members:
            if member.source and member.source.is_file:
                status = os.stat(member.source.path)
                identity = (status.st_dev, status.st_ino, member.sheet)
                if seen[identity]:
                    repeated.append(member.label)
                seen[identity] += 1
        return repeated

    def _check_later_file(self, file: FileTable) -> FileTable:
        """Check that a later file can be stacked below the first file, and return it."""
        if file.schema.is_sparse != self.schema.is_sparse:
            raise PcaError(f"Of {self.first.name} and {file.name}, only one is sparse. Give files of one kind.")
        if file.names != self.names:
            self._compare_columns(file)
        if file.outline.description != self.outline.description:
            log.info(f"{file.name}: {file.outline.description}.")
        file.follow(self.first)
        return file

    def _compare_columns(self, file: FileTable) -> None:
        """Raise an error if a later file's columns differ from the first file's, or warn if extra ones are allowed."""
        # Without a header, an extra or absent column would shift the others.
        is_lenient = self._allows_others and file.schema.has_header and self.schema.has_header
        shared = set(file.schema.finder.find_all(self.names) if is_lenient else file.locate(self.names))
        extra = [name for field, name in enumerate(file.names) if field not in shared]
        if not extra:
            return
        difference = f"{file.name} has columns that {self.first.name} lacks: {listed(extra)}."
        if not is_lenient:
            raise PcaError(f"{difference} Give files with the same columns, or choose those to analyse by name.")
        log.warning(f"{difference} They are not read.")


def _parts_of(file: FileTable, request: Request, run: Pass) -> Iterable[Part]:
    """Return the parts of one file. A column that is not analysed, and that the file lacks, is filled with blanks."""
    fields = file.schema.finder.find_all(request.others) if request.others else []
    absent = [name for name, field in zip(request.others, fields, strict=True) if field is None]
    if not absent:
        return file.parts(request, run)
    present = replace(request, others=[name for name in request.others if name not in absent])
    return map_blocks(file.parts(present, run), partial(Block.with_blanks, names=absent))
