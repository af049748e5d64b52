"""What every table provides, whether it is one file, several, or another table reshaped."""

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


class Pass(Value):
    """How one pass over a table is run."""

    threads: Threads
    scheduler: str | None = None  # then the workers of this cluster read the parts
    keep: bool = False  # whether the table will be read again, for which a pipe must be copied
    advance: Advance = ignore  # by the bytes that were read


class Outline(Value):
    """What is known of a table before its rows are read."""

    name: str
    description: str  # of how it is read, for the account
    numbers: NumberFormat
    likely_rows: int  # low for a compressed file, and 0 for a pipe
    is_all_in_head: bool
    size: int | None = None  # in bytes as stored, if that tells the progress of a pass
    has_layout: bool = False  # that had to be worked out, as that of delimited text or a sheet has
    is_grouped: bool = False  # then its rows were made by --by, from rows that have been checked


class Table(ABC):
    """The head of a table is its first rows, from which the types of its columns are guessed."""

    outline: Outline
    schema: Schema

    @abstractmethod
    def head(self, field: int) -> Cells:
        """The first cells of one column."""

    @abstractmethod
    def parts(self, request: Request, run: Pass) -> Iterable[Part]:
        """All the rows in order, in at least one block."""

    def column(self, name: str) -> Column:
        """The column with exactly this name. Each is a measurement until the table has passed through `Typed`."""
        return Column(name)

    def columns_to_examine(self) -> Collection[str]:
        """The columns that may be anything other than measurements."""
        return ()

    def columns_with_given_types(self) -> Collection[str]:
        """Those that --type names."""
        return ()

    def log_summary(self, notes: Notes) -> None:  # noqa: B027 (most tables have nothing to tell)
        """After a pass, give the account of the notes that this table put on its blocks."""

    def failed_checks(self, notes: Notes, analysed: Sequence[str]) -> Iterator[FailedCheck]:
        """The doubts that those notes raise."""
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
        """The exact names of those of these columns that the table has."""
        fields = (self.schema.finder.find(name) for name in wanted)
        return list(dict.fromkeys(self.names[field] for field in fields if field is not None))

    def locate(self, wanted: Sequence[str]) -> list[int]:
        """The position of each of these columns."""
        start = self.names.index(wanted[0]) if wanted and wanted[0] in self.names else 0
        if tuple(wanted) == self.names[start : start + len(wanted)]:  # as most are; a search is slow if they are many
            return list(range(start, start + len(wanted)))
        fields = self.schema.finder.find_all(wanted)
        absent = [name for name, field in zip(wanted, fields, strict=True) if field is None]
        if absent:
            raise PcaError(
                f"{self.name} has no column named {listed(absent)}. {self._offer(absent, fields)} "
                f"It was read as: {self.outline.description}."
            )
        return [field for field in fields if field is not None]

    def _offer(self, absent: Sequence[str], found: Sequence[int | None]) -> str:
        """Among many columns that are as expected, one that is not may well be the same under a new name."""
        known = set(found)
        others = [name for j, name in enumerate(self.names) if j not in known and self.schema.numeric[j] and name]
        if len(known) < 2 or not 0 < len(others) <= len(absent) + 3:
            return self.schema.finder.offer(absent[0])
        likeliest = get_close_matches(absent[0], others, n=1, cutoff=0)[0]
        renaming = f"{absent[0]}={likeliest if likeliest.isidentifier() else f'`{likeliest}`'}"
        return (
            f"Its other columns of numbers are: {listed(others)}. If one was renamed, give {option('set', renaming)}."
        )


class FileTable(Table):
    """One file, or one sheet of it. This is what a format provides."""

    origin: Origin
    layer: str | None = None  # of an AnnData: the key of the matrix that is read, such as X or layers/counts
    is_slow_to_read = False  # then a second pass is served from a copy of the parsed blocks

    def twin(self, source: Source, origin: Origin) -> "FileTable | None":
        """A later file of the same table, if it is so like this one that it need not be examined."""
        return None

    def sign_of_normalising(self) -> float | None:
        """A value that is no count, in a kind of file that holds either counts or what was made of them."""
        return None

    def marked_columns(self) -> dict[str, frozenset[str]]:
        """For each true/false annotation of the columns, as an .h5ad has in var, the columns where it is true."""
        return {}

    def follow(self, first: "FileTable") -> None:
        """Told to each file after the first, whose head will not be asked for."""

    def refuse_cluster(self, run: Pass) -> None:
        if run.scheduler:
            raise UsageError(f"{self.name} is read in one place. Run it without {option('scheduler')}.")


class Reshape(Table):
    """A table that is made from another. It is the same as its source in all that it does not override."""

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
