"""From the files to the table that a command works on: the one place that puts the reshapes in order."""

from collections.abc import Sequence
from typing import Any

from pca_cli.running.threads import Threads
from pca_cli.settings.reading import Reading
from pca_cli.tables.reshaping.screening import Screened
from pca_cli.tables.reshaping.sources import WithFileColumns
from pca_cli.tables.roles.assignment import labels_first
from pca_cli.tables.stack import Stack
from pca_cli.tables.table import Pass, Table
from pca_cli.values import Value


class Dataset(Value):
    """A table, with what it was made from and how it is read."""

    table: Table
    files: Stack
    reading: Reading
    given: Sequence[Any] = ()  # the paths, or the data in memory

    @property
    def threads(self) -> Threads:
        return Threads.for_jobs(self.reading.jobs)

    def new_pass(self, keep: bool = False) -> Pass:
        return Pass(self.threads, self.reading.scheduler, keep)


def shaped(files: Stack, carried: Sequence[str], reading: Reading, is_new: bool) -> Table:
    """`carried` are the files' own columns that will not be analysed."""
    labels = labels_first(carried, files)
    table: Table = Screened(files, labels, reading)
    if reading.source or files.members[0].partition:
        table = WithFileColumns(table, files.members, reading.source)
    if reading.meta:
        from pca_cli.tables.reshaping.joining import Joined
        from pca_cli.tables.reshaping.lookup import Lookup

        table = Joined(table, Lookup(reading.meta, reading.encoding, "--meta"), labels, is_new)
    return table
