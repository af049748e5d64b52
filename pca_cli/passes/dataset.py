"""A reshaped table, together with its files and the settings with which they are read."""

from collections.abc import Mapping, Sequence

from pca_cli.running.threads import Threads
from pca_cli.settings.likert import Scale
from pca_cli.settings.reading import ColumnType, ReadSettings
from pca_cli.tables.blocks import Request
from pca_cli.tables.reshaping.grouped import Grouped
from pca_cli.tables.reshaping.scoring import with_scores
from pca_cli.tables.reshaping.typed import Typed
from pca_cli.tables.stack import Stack
from pca_cli.tables.table import Pass, Table
from pca_cli.values import Value
from pca_cli.wording import printable


class Dataset(Value):
    table: Table  # the result of the last reshape
    files: Stack  # the input of the first reshape
    typed: Typed  # the reshape that knows the types of the files' columns
    reading: ReadSettings
    groups: Grouped | None = None  # the reshape of --by
    will_reread: bool = False  # whether the rows will be read again
    scales: Mapping[str, Scale] = {}  # the scale of each column that --likert scores

    @property
    def scored_files(self) -> Table:
        return with_scores(self.files, self.scales)

    @property
    def threads(self) -> Threads:
        return Threads.for_jobs(self.reading.jobs)

    @property
    def sources(self) -> list[str]:
        """The files' names, indexed by `Origin.number`. The groups of --by may span files, so they have one source."""
        labels = [printable(member.label) for member in self.files.members]
        return [", ".join(labels)] if self.groups else labels

    @property
    def has_the_callers_rows(self) -> bool:
        """True if the rows correspond to those of a data frame or array that a Python caller passed in."""
        is_reshaped = self.groups or self.files.schema.transposed_from
        return not self.files.members[0].source and not is_reshaped

    @property
    def given_types(self) -> dict[str, ColumnType]:
        """The types that --type gives, by the columns' exact names."""
        return self.groups.types.given if self.groups else self.typed.types.given

    def new_pass(self, will_reread: bool = False) -> Pass:
        return Pass(self.threads, self.reading.scheduler, will_reread or self.will_reread)

    def confirm_types(self, names: Sequence[str], inputs: Sequence[str] = ()) -> None:
        """Confirm the guessed types among the columns `names` by reading all their cells.

        Delimited text must be parsed in full for this, so the columns `inputs` are parsed too, and kept for the next
        pass.
        """
        guessed = [column.name for column in map(self.table.column, names) if column.is_guess]
        numeric = self.files.names if guessed and self.files.first.is_slow_to_read else ()
        known = set(numeric)
        self.typed.confirm_by_a_pass(Request([name for name in inputs if name in known], guessed), self.new_pass())
