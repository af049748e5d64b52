"""From the files to the table that a command works on: the one place that puts the reshapes in order."""

from collections.abc import Sequence
from typing import Any

from pca_cli.running.threads import Threads
from pca_cli.settings.checks import require
from pca_cli.settings.expressions import parse_condition, parse_definition
from pca_cli.settings.reading import Reading
from pca_cli.settings.shaping import Shaping
from pca_cli.tables.reshaping.screening import Screened
from pca_cli.tables.reshaping.sources import WithFileColumns
from pca_cli.tables.roles.assignment import labels_first
from pca_cli.tables.schema import Schema
from pca_cli.tables.stack import Stack
from pca_cli.tables.table import Pass, Table
from pca_cli.values import Value
from pca_cli.wording import printable


class Dataset(Value):
    """A table, with what it was made from and how it is read."""

    table: Table
    files: Stack
    reading: Reading
    given: Sequence[Any] = ()  # the paths, or the data in memory

    @property
    def threads(self) -> Threads:
        return Threads.for_jobs(self.reading.jobs)

    @property
    def sources(self) -> list[str]:
        """By the number that a block's origin has. Groups may span the files, so they count as one source."""
        labels = [printable(member.label) for member in self.files.members]
        return [", ".join(labels)] if self.table.outline.is_grouped else labels

    @property
    def has_the_callers_rows(self) -> bool:
        """Whether the table's rows are those of some data in memory."""
        is_reshaped = self.table.outline.is_grouped or self.files.schema.transposed_from
        return not self.files.members[0].source and not is_reshaped

    def new_pass(self, keep: bool = False) -> Pass:
        return Pass(self.threads, self.reading.scheduler, keep)


def shaped(files: Stack, carried: Sequence[str], reading: Reading, is_new: bool) -> Table:
    """With the columns of --source and --meta. `carried` are the files' own columns that will not be analysed."""
    labels = labels_first(carried, files)
    table: Table = Screened(files, labels, reading)
    if reading.source or files.members[0].partition:
        table = WithFileColumns(table, files.members, reading.source)
    if reading.meta:
        from pca_cli.tables.reshaping.joining import Joined
        from pca_cli.tables.reshaping.lookup import Lookup

        table = Joined(table, Lookup(reading.meta, reading.encoding, "--meta"), labels, is_new)
    return table


def computed(table: Table, definitions: Sequence[str], conditions: Sequence[str]) -> Table:
    """With --set and --where, which come next."""
    if not definitions and not conditions:
        return table
    from pca_cli.tables.reshaping.computing import Computed

    return Computed(table, list(map(parse_definition, definitions)), list(map(parse_condition, conditions)))


def grouping_columns(schema: Schema, shaping: Shaping) -> tuple[list[str], list[str]]:
    """The columns of --by; and those of --pivot, the key and then the value."""
    by = [name for item in schema.finder.items(shaping.by) for name in schema.finder.select([item], "--by")]
    pivot = [schema.finder.select_one(item, "--pivot") for item in shaping.pivot_columns] if shaping.pivot else []
    named = [*by, *pivot]
    require(by and len(set(named)) == len(named), "--by and --pivot must each name other columns, and none twice.")
    return by, pivot
