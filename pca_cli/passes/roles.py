"""The roles of a table's columns in a fit: guessed from its head, and settled by the pass."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import chain, compress, filterfalse
from typing import Any

import numpy as np

from pca_cli.core.steps.wavelengths import positions_of
from pca_cli.errors import PcaError
from pca_cli.passes.dataset import Dataset, computed, grouping_columns, shaped
from pca_cli.settings.checks import require
from pca_cli.settings.fitting import Fitting
from pca_cli.settings.reading import Reading
from pca_cli.tables.doubts.doubt import stop_for
from pca_cli.tables.doubts.evidence import HeadEvidence
from pca_cli.tables.doubts.long_form import refuse_long_form
from pca_cli.tables.doubts.repeats import repeated_file_doubts
from pca_cli.tables.formats.format import Expected
from pca_cli.tables.names import Names
from pca_cli.tables.opening import open_table
from pca_cli.tables.roles.assignment import Choice, Clues, Roles, assign_roles, having
from pca_cli.tables.roles.kinds import Profile
from pca_cli.tables.roles.role import Role
from pca_cli.tables.schema import Schema
from pca_cli.values import Value, cached, replace
from pca_cli.wording import counted, listed, quoted

MOST_BESIDE_SPECTRUM = 0.25  # of the columns
# These rest on the cells, so the head can be wrong about them.
_PROVISIONAL = (Role.EMPTY, Role.TEXT, Role.ID, Role.YEAR, Role.CLASS, Role.COUNTER, Role.STRAY)


_ROLE_BY_OPTION = {
    "--categorical": Role.CATEGORY,
    "--row-weights": Role.WEIGHTS,
    "--diff": Role.TIME,
    "--remove": Role.REMOVED,
    "--protect": Role.PROTECTED,
}


class ColumnRoles(Value):
    dataset: Dataset
    choice: Choice
    clues: Clues
    is_for_groups: bool = False  # then its columns are those to aggregate or pivot, and one will do
    is_long_form: bool = False

    @classmethod
    def opened(cls, data: Sequence[Any], reading: Reading, fitting: Fitting) -> "ColumnRoles":
        allows_others = bool(fitting.columns or fitting.pivot)
        files = open_table(data, reading, Expected(exclude=fitting.exclude, allows_others=allows_others))
        stop_for(repeated_file_doubts(files), reading.accept)
        clues = Clues.from_head(files)
        carried = list(assign_roles(files.schema, clues, _choice_among_own_columns(files.schema, fitting)))
        table = computed(shaped(files, carried, reading, is_new=False), reading.set, reading.where)
        dataset = Dataset(table, files, reading, data)
        if fitting.by:
            choice = _choice_before_grouping(table.schema, fitting)
            return cls(dataset, choice, clues, is_for_groups=True, is_long_form=bool(fitting.pivot))
        columns = cls(dataset, _choice(table.schema, fitting), clues)
        if not fitting.columns and not fitting.categorical:
            refuse_long_form(columns.head_evidence)
        if not columns.may_change and not table.outline.is_all_in_head:
            columns.require_two()
        return columns

    @classmethod
    def of_groups(cls, dataset: Dataset, fitting: Fitting) -> "ColumnRoles":
        """--columns and --exclude choose among a pivot's columns. Otherwise they have chosen already."""
        choosing = fitting if fitting.pivot else replace(fitting, columns=(), exclude=())
        columns = cls(dataset, _choice(dataset.table.schema, choosing), Clues())
        columns.require_two()
        return columns

    def with_only_wavelengths(self) -> "ColumnRoles":
        """Where nearly all columns are named as wavelengths, the others are carried, unless they were chosen."""
        others = list(compress(self.analysed, np.isnan(positions_of(self.analysed))))
        if self.choice.chosen is not None or len(others) > MOST_BESIDE_SPECTRUM * len(self.analysed):
            return self
        given = {**self.choice.given, **dict.fromkeys(others, Role.NO_WAVELENGTH)}
        return replace(self, choice=replace(self.choice, given=given))

    @cached
    def roles(self) -> Roles:
        return assign_roles(self.dataset.table.schema, self.clues, self.choice)

    @cached
    def analysed(self) -> tuple[str, ...]:
        return tuple(filterfalse(self.roles.__contains__, self.dataset.table.names))

    @property
    def carried(self) -> list[str]:
        return list(self.roles)

    @property
    def categorical(self) -> list[str]:
        return having(self.roles, Role.CATEGORY)

    @property
    def row_weights(self) -> str | None:
        return next(iter(having(self.roles, Role.WEIGHTS)), None)

    @property
    def head_evidence(self) -> HeadEvidence:
        return HeadEvidence(self.dataset.table, self.analysed, self.carried)

    @property
    def watched(self) -> list[str]:
        """The columns whose roles the rest of the table could overturn."""
        table = self.dataset.table
        provisional = [] if table.outline.is_all_in_head else having(self.roles, *_PROVISIONAL)
        return [name for name in provisional if name in self.clues.profiles and not table.schema[name].role]

    @property
    def may_change(self) -> bool:
        """Whether that is likely enough to be worth a copy of a pipe."""
        return any(self.roles[name] not in (Role.TEXT, Role.ID) for name in self.watched)

    def settled(self, profiles: Mapping[str, Profile]) -> "ColumnRoles":
        """With the profiles of the watched columns over all the rows."""
        if not profiles and not self.clues.rows_to_come:
            return self
        settled = replace(self, clues=self.clues.with_all_rows(profiles))
        for name, role in self.roles.items():
            if name not in settled.roles and not self.dataset.files.can_restart:
                raise PcaError(
                    f"Column {quoted(name)} was taken for {role.value}, but holds measurements further down, "
                    "and a pipe cannot be read again. Settle it with --columns or --exclude."
                )
        return settled

    def require_two(self) -> None:
        if len(self.analysed) + len(self.categorical) >= (1 if self.is_for_groups else 2):
            return
        table = self.dataset.table
        aside = listed((f"{listed([name])} ({role.value})" for name, role in self.roles.items()), whole=True)
        sentences = [
            f"{table.name} has {counted(len(self.analysed), 'column')} to analyse, and PCA needs two.",
            f"It was read as: {table.outline.description}.",
        ]
        if aside:
            sentences.append(f"Set aside: {aside}.")
        options = "--delimiter, --decimal, --skip-rows and --columns" if table.outline.has_layout else "--columns"
        sentences.append(f"Check {options}.")
        if len(having(self.roles, Role.TEXT, Role.CLASS)) > 1:
            sentences.append("To analyse categories, name their columns in --categorical.")
        raise PcaError(" ".join(sentences))


def _choice(schema: Schema, fitting: Fitting) -> Choice:
    names = schema.finder
    chosen = set(names.select(fitting.columns, "--columns")) if fitting.columns else None
    # Under --transpose, an item that names a column of the file has already kept it from becoming a row.
    in_file = Names(schema.transposed_from)
    excluded = names.select([item for item in names.items(fitting.exclude) if in_file.find(item) is None], "--exclude")
    given = dict.fromkeys(excluded, Role.EXCLUDED)
    option_of = dict.fromkeys(excluded, "--exclude")
    for option, items in fitting.set_aside.items():
        is_single = option in ("--row-weights", "--diff")
        for name in [names.select_one(items[0], option)] if is_single and items else names.select(items, option):
            other = option_of.get(name)
            is_harmless = other is None or (other == "--exclude" and option != "--categorical")
            require(is_harmless, f"{listed([name])} is given to both {other} and {option}. Leave it out of one.")
            given[name] = _ROLE_BY_OPTION[option]
            option_of[name] = option
    return Choice(chosen, given)


def _choice_before_grouping(schema: Schema, fitting: Fitting) -> Choice:
    by, pivot = grouping_columns(schema, fitting.shaping())
    if pivot:
        return Choice(set(pivot[1:]))
    choice = _choice(schema, fitting)
    # A column that an option uses is carried through the grouping, and gets its role afterwards.
    return replace(choice, given=dict.fromkeys(choice.given, Role.EXCLUDED) | dict.fromkeys(by, Role.BY))


def _choice_among_own_columns(schema: Schema, fitting: Fitting) -> Choice:
    """The options may also name columns that a reshape is still to add."""

    def own(selections: Sequence[str]) -> list[str]:
        found = []
        for item in schema.finder.items(selections):
            with suppress(PcaError):
                found += schema.finder.select([item], "")
        return found

    if fitting.pivot:
        return Choice(set(own(fitting.shaping().pivot_columns[1:])))
    aside = own([*fitting.exclude, *fitting.by, *chain.from_iterable(fitting.set_aside.values())])
    return Choice(set(own(fitting.columns)) if fitting.columns else None, dict.fromkeys(aside, Role.EXCLUDED))
