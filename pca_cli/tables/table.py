"""The interface that every table provides, whether it is one file, several files, or another table reshaped."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from difflib import get_close_matches

from pca_cli.errors import PcaError, UsageError
from pca_cli.running.progress import Advance, ignore
from pca_cli.running.threads import Threads
from pca_cli.streams.sources import Source
from pca_cli.tables.blocks import Origin, Part, Request
from pca_cli.tables.cells.cells import Cells
from pca_cli.tables.cells.numbers import NumberFormat
from pca_cli.tables.checks.failed_check import FailedCheck
from pca_cli.tables.columns.column import Column
from pca_cli.tables.notes import Notes
from pca_cli.tables.schema import Schema
from pca_cli.values import Value
from pca_cli.wording import listed, option

MAX_SPARE_COLUMNS = 3  # a renaming is suggested if unmatched columns outnumber absent ones by at most this many


class Pass(Value):
    """How one pass over a table is run."""

    threads: Threads
    scheduler: str | None = None  # the address of a cluster whose workers read the parts
    will_reread: bool = False  # whether the table will be read again, for which a pipe must be copied
    advance: Advance = ignore  # reports progress, as a number of bytes read


class Outline(Value):
    """What is known of a table before its rows are read."""

    name: str
    description: str  # how the table is read, for the log
    numbers: NumberFormat
    likely_rows: int  # an estimate, which is too low for a compressed file, and 0 for a pipe
    is_all_in_head: bool  # whether the first rows are the whole table
    size: int | None = None  # the stored size in bytes, if it can measure the progress of a pass
    has_layout: bool = False  # whether the layout had to be detected, as for delimited text or a sheet
    is_grouped: bool = False  # whether --by made the rows, from rows that have already been checked


class Table(ABC):
    """A source of rows. Its `head` is its first rows, from which the types of its columns are guessed."""

    outline: Outline
    schema: Schema

    @abstractmethod
    def head(self, field: int) -> Cells:
        """Return the cells in the first rows of the column at position `field`."""

    @abstractmethod
    def parts(self, request: Request, run: Pass) -> Iterable[Part]:
        """Return parts that together yield all the rows in order, in at least one block."""

    def column(self, name: str) -> Column:
        """Return the column with exactly this name. Every column is a measurement until `Typed` decides its type."""
        return Column(name)

    def columns_to_examine(self) -> Collection[str]:
        """Return the columns that might not be measurements."""
        return ()

    def columns_with_given_types(self) -> Collection[str]:
        """Return the columns that --type names."""
        return ()

    def log_summary(self, notes: Notes) -> None:  # noqa: B027 (most tables have nothing to log)
        """After a pass, log the statistics that this table collected in its `notes`."""

    def failed_checks(self, notes: Notes, analysed: Sequence[str]) -> Iterator[FailedCheck]:
        """After a pass, yield the checks that fail according to this table's notes."""
        return iter(())

    @property
    def name(self) -> str:
        return self.outline.name

    @property
    def names(self) -> tuple[str, ...]:
        return self.schema.names

    @property
    def head_length(self) -> int:
        return len(self.head(0))

    def head_of(self, name: str) -> Cells:
        return self.head(self.schema.field(name))

    def known(self, wanted: Sequence[str]) -> list[str]:
        """Return the table's own spelling of each wanted name, and skip the names that it lacks."""
        fields = (self.schema.finder.find(name) for name in wanted)
        return list(dict.fromkeys(self.names[field] for field in fields if field is not None))

    def locate(self, wanted: Sequence[str]) -> list[int]:
        """Return the position of each wanted column. Raise an error if any is absent."""
        start = self.names.index(wanted[0]) if wanted and wanted[0] in self.names else 0
        if tuple(wanted) == self.names[start : start + len(wanted)]:  # the usual case, which avoids a slow search
            return list(range(start, start + len(wanted)))
        fields = self.schema.finder.find_all(wanted)
        absent = [name for name, field in zip(wanted, fields, strict=True) if field is None]
        if absent:
            raise PcaError(
                f"{self.name} has no column named {listed(absent)}. {self._suggest_columns(absent, fields)} "
                f"It was read as: {self.outline.description}."
            )
        return [field for field in fields if field is not None]

    def _suggest_columns(self, absent: Sequence[str], found: Sequence[int | None]) -> str:
        """Return a hint about absent columns. If nearly all the other columns match, one was probably renamed."""
        known = set(found)
        others = [name for j, name in enumerate(self.names) if j not in known and self.schema.numeric[j] and name]
        if len(known) < 2 or not 0 < len(others) <= len(absent) + MAX_SPARE_COLUMNS:
            return self.schema.finder.offer(absent[0])
        likeliest = get_close_matches(absent[0], others, n=1, cutoff=0)[0]
        renaming = f"{absent[0]}={likeliest if likeliest.isidentifier() else f'`{likeliest}`'}"
        return (
            f"Its other columns of numbers are: {listed(others)}. If one was renamed, give {option('set', renaming)}."
        )


class FileTable(Table):
    """One file, or one sheet of a file. Each input format provides a subclass."""

    origin: Origin
    layer: str | None = None  # for an AnnData, the key of the matrix that is read, such as X or layers/counts
    is_slow_to_read = False  # if so, a second pass reads from a cache of the parsed blocks

    def same_layout_table(self, source: Source, origin: Origin) -> "FileTable | None":
        """Return a table for a later file with the same layout, or None if its layout must be detected afresh."""
        return None

    def non_count_value(self) -> float | None:
        """For a format that holds counts, return an example of a value that is not a count, or None."""
        return None

    def marked_columns(self) -> dict[str, frozenset[str]]:
        """Map each true/false annotation of the columns, such as those in an .h5ad's var, to the columns it marks."""
        return {}

    def follow(self, first: "FileTable") -> None:
        """Prepare this file to be read after `first`. Its own first rows will not be needed, and may be freed."""

    def refuse_cluster(self, run: Pass) -> None:
        """Raise a UsageError if the pass runs on a cluster. A format that workers cannot read calls this."""
        if run.scheduler:
            raise UsageError(
                f"{self.name} cannot be read by a cluster's workers. Run it without {option('scheduler')}."
            )


class Reshape(Table):
    """A table that is made from another table. It delegates to its source whatever it does not override."""

    def __init__(self, source: Table) -> None:
        self.source = source
        self.outline = source.outline
        self.schema = source.schema

    def head(self, field: int) -> Cells:
        return self.source.head(field)

    def column(self, name: str) -> Column:
        return self.source.column(name)

    def columns_to_examine(self) -> Collection[str]:
        return self.source.columns_to_examine()

    def columns_with_given_types(self) -> Collection[str]:
        return self.source.columns_with_given_types()

    @property
    def head_length(self) -> int:
        return self.source.head_length

    def log_summary(self, notes: Notes) -> None:
        self.source.log_summary(notes)

    def failed_checks(self, notes: Notes, analysed: Sequence[str]) -> Iterator[FailedCheck]:
        return self.source.failed_checks(notes, analysed)
