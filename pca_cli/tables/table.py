"""One file of any format, and several with the same columns as one table."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from pca_cli import log
from pca_cli.core.arrays import Mask
from pca_cli.errors import PcaError, UsageError
from pca_cli.running.progress import Advance
from pca_cli.running.threads import Threads
from pca_cli.settings import Reading
from pca_cli.streams.sources import Source
from pca_cli.tables.blocks import Origin, Part, Request
from pca_cli.tables.cache import BlockCache
from pca_cli.tables.cells.numbers import NumberFormat
from pca_cli.tables.doubts.doubt import Doubt
from pca_cli.tables.names import Names
from pca_cli.wording import listed


class TableFile(ABC):
    """All that a format must provide. Its head is the first rows, from which the columns' roles are guessed."""

    origin: Origin
    names: tuple[str, ...]
    numeric: Mask  # the columns that hold numbers in the head
    numbers: NumberFormat
    description: str
    likely_rows: int  # low for a compressed file, and 0 for a pipe
    is_all_in_head: bool
    has_header = True
    has_sheets = False
    is_slow_to_read = False
    is_transposed = False
    types: Mapping[str, object] = {}  # of its columns, if the format has any that output can keep
    aliases: Mapping[str, str] = {}  # for its columns, from --names
    classes: tuple[str, ...] = ()  # the columns that the file itself declares to hold categories
    doubts: Mapping[str, Doubt] = {}  # about variables that were its rows, by name
    annotations: tuple[str, ...] = ()  # the file's own columns, if it was transposed

    @abstractmethod
    def head(self, field: int) -> list[str]:
        """The first cells of one column, as text."""

    @abstractmethod
    def parts(self, request: Request, keep: bool, advance: Advance) -> Iterator[Part]:
        """At least one block in all. Unless `keep` is set, a pipe cannot be read again afterwards."""

    def twin(self, source: Source, number: int) -> "TableFile | None":
        """A later file of the table, if it is so like this one that it need not be examined."""
        return None

    def grouped(self, parts: Iterable[Part]) -> Iterable[Part]:
        """The parts of all the files, joined where that makes them quicker to read."""
        return parts

    def is_written(self, field: int) -> bool:
        """Whether the column is stored as text, so that it can hold cells such as 007."""
        return True

    def remote_parts(self, request: Request) -> list[Part]:
        """Parts for the workers of a cluster."""
        raise UsageError(f"{self.origin.name} is read in one place. Run it without --scheduler.")

    def follow(self, first: "TableFile") -> None:  # noqa: B027 (most formats have nothing to do)
        """Told to each file after the first, whose head will not be asked for."""

    def locate(self, wanted: Sequence[str]) -> list[int]:
        start = self.names.index(wanted[0]) if wanted and wanted[0] in self.names else 0
        if tuple(wanted) == self.names[start : start + len(wanted)]:  # as most are; a search is slow if they are many
            return list(range(start, start + len(wanted)))
        names = Names(self.names)
        fields = names.find_all(wanted)
        absent = [name for name, field in zip(wanted, fields, strict=True) if field is None]
        if absent:
            raise PcaError(
                f"{self.origin.name} has no column named {listed(absent)}. {names.offer(absent[0])} "
                f"It was read as: {self.description}."
            )
        return [field for field in fields if field is not None]


class Table:
    """The first file gives the columns their names and order."""

    def __init__(
        self,
        first: TableFile,
        reading: Reading,
        sources: Sequence[Source],
        open_file: Callable[[int], TableFile],
        allows_others: bool,
    ) -> None:
        self.first = first
        self.names = first.names
        self.reading = reading
        self.sources = sources
        self.cache: BlockCache | None = None
        self.threads = Threads.for_jobs(reading.jobs)
        self._files = [first]
        self._open_file = open_file
        self._allows_others = allows_others

    def require_unchanged(self) -> None:
        for source in self.sources:
            source.require_unchanged()

    @property
    def name(self) -> str:
        return self.first.origin.name + (f" and {len(self.sources) - 1:,} more" if len(self.sources) > 1 else "")

    @property
    def size(self) -> int | None:
        """In bytes as stored, if that is known."""
        sizes = [source.size for source in self.sources]
        return None if None in sizes or self.first.is_transposed else sum(filter(None, sizes)) or None

    @property
    def likely_rows(self) -> int:
        return self.first.likely_rows * (self.size or 1) // ((self.size and self.sources[0].size) or 1)

    @property
    def is_all_in_head(self) -> bool:
        return self.first.is_all_in_head and len(self.sources) <= 1

    @property
    def can_restart(self) -> bool:
        return self.first.is_transposed or all(source.can_restart for source in self.sources)

    def head(self, name: str) -> list[str]:
        return self.first.head(self.names.index(name))

    def has_one_type(self, name: str) -> bool:
        return name in self.first.types and all(file.types.get(name) == self.first.types[name] for file in self.files())

    def files(self) -> Iterator[TableFile]:
        """Each file is opened only when its turn comes: a later one may be a FIFO that is not yet written."""
        for number in range(max(len(self.sources), 1)):
            if number == len(self._files):
                self._files.append(self._checked(self._open_file(number)))
            yield self._files[number]

    def _checked(self, file: TableFile) -> TableFile:
        if file.names != self.names:
            self._compare_columns(file)
        if file.description != self.first.description:
            log.info(f"{file.origin.name}: {file.description}.")
        file.follow(self.first)
        return file

    def _compare_columns(self, file: TableFile) -> None:
        # Without a header, a column more or less would shift the others.
        is_lenient = self._allows_others and file.has_header and self.first.has_header
        fields = set(Names(file.names).find_all(self.names) if is_lenient else file.locate(self.names))
        extra = [name for field, name in enumerate(file.names) if field not in fields]
        if extra:
            difference = f"{file.origin.name} has columns that {self.first.origin.name} lacks: {listed(extra)}."
            if not is_lenient:
                raise PcaError(f"{difference} Give files with the same columns, or choose those to analyse by name.")
            log.warning(f"{difference} They are not read.")
