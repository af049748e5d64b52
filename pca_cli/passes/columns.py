"""From the options of a fit to the roles of its columns."""

from collections.abc import Collection, Sequence
from itertools import chain, compress, filterfalse

import numpy as np

from pca_cli.core.steps.step import Step
from pca_cli.core.steps.wavelengths import positions_of
from pca_cli.errors import CellError, ColumnError, PcaError
from pca_cli.passes.dataset import Dataset
from pca_cli.settings.checks import require
from pca_cli.settings.fitting import FitSettings
from pca_cli.tables.cells.numbers import TEXT
from pca_cli.tables.checks.evidence import HeadEvidence
from pca_cli.tables.checks.failed_check import stop_unless_accepted
from pca_cli.tables.checks.long_form import refuse_long_form
from pca_cli.tables.checks.orientation import wavelength_column
from pca_cli.tables.checks.registry import check_first_rows
from pca_cli.tables.columns.answers import (
    SharedAnswers,
    answers_like,
    largest_block,
    likert_offer,
    likert_options,
    shared_answers,
)
from pca_cli.tables.columns.column import Role
from pca_cli.tables.columns.roles import Choice, Roles, assign_roles, having
from pca_cli.tables.names import Names, selection_option
from pca_cli.tables.reshaping.grouped import grouping_columns
from pca_cli.tables.schema import Schema
from pca_cli.tables.table import Table
from pca_cli.values import Value, cached, replace
from pca_cli.wording import counted, listed, option, together

MOST_BESIDE_SPECTRUM = 0.25  # of the columns
FEWEST_MIXED = 3  # columns of both words and numbers, from which a table is taken for a whole survey
MOST_ITEMS = 2000  # that are searched for answers in words

_ROLE_BY_OPTION = {
    "categorical": Role.CATEGORY,
    "row_weights": Role.WEIGHTS,
    "diff": Role.DIFF_ORDER,
    "remove": Role.REMOVED,
    "protect": Role.PROTECTED,
}


class ColumnRoles(Value):
    """The columns of a fit. `roles` has those that are not analysed."""

    dataset: Dataset
    choice: Choice

    @cached
    def roles(self) -> Roles:
        return assign_roles(self.dataset.table, self.choice)

    @cached
    def analysed(self) -> tuple[str, ...]:
        return tuple(filterfalse(self.roles.__contains__, self.dataset.table.names))

    @property
    def categorical(self) -> list[str]:
        return having(self.roles, Role.CATEGORY)

    @property
    def row_weights(self) -> str | None:
        return next(iter(having(self.roles, Role.WEIGHTS)), None)

    @property
    def head_evidence(self) -> HeadEvidence:
        return HeadEvidence(self.dataset.table, self.analysed, list(self.roles))

    @property
    def shared_answers(self) -> list[SharedAnswers]:
        """The sets of carried columns that may be the items of a questionnaire."""
        return shared_answers(self.dataset.table, having(self.roles, Role.OTHER_TYPE))

    def with_confirmed_types(self) -> "ColumnRoles":
        """A copy that asks the columns for their roles again. An empty column may have turned out to be text."""
        return ColumnRoles(self.dataset, self.choice)

    def reason(self, name: str) -> str:
        """Why a column is not analysed."""
        role = self.roles[name]
        return self.dataset.table.column(name).description if role is Role.OTHER_TYPE else role.reason

    def offer_scale_for(self, error: PcaError, scored: Collection[str]) -> None:
        """If the cell that is no number is an answer in words, stop with the remedy for that instead."""
        unscored = [name for name in self.analysed[:MOST_ITEMS] if name not in scored]
        if not (isinstance(error, CellError) and error.columns and error.columns[0] in unscored):
            return
        found = answers_like(self.dataset.table, error.columns[0], unscored)
        explained = {name for one in found for name in one.columns}
        remedy = self._offer_of_items([name for name in unscored if name not in explained], scored) or likert_offer(
            found
        )
        if remedy:
            raise PcaError(f"{error.seen} is not a number. {remedy}") from error

    def _offer_of_items(self, unexplained: Sequence[str], scored: Collection[str]) -> str:
        """Advice for the whole export of a survey, in which too many columns mix words and codes to mend them all."""
        table = self.dataset.table
        mixed = [name for name in unexplained if TEXT in table.head_of(name).numbers]
        if self.choice.chosen is not None or len(mixed) < FEWEST_MIXED:
            return ""
        advice = f"{len(mixed):,} columns mix words and numbers, as in a survey. Choose one block of items, such as"
        if scored:
            return f"{advice} {selection_option('columns', largest_block(scored), table.names)}."
        blocks = [largest_block(one.columns) for one in self.shared_answers if one.scale]
        found = [one for block in blocks for one in shared_answers(table, block) if one.scale]
        if not found:
            return ""
        items = max(found, key=lambda one: len(one.columns))
        return (
            f"{advice} {together([selection_option('columns', items.columns, table.names), *likert_options([items])])}."
        )

    def require_at_least(self, fewest: int) -> None:
        if len(self.analysed) + len(self.categorical) >= fewest:
            return
        table = self.dataset.table
        aside = listed((f"{listed([name])} ({self.reason(name)})" for name in self.roles), whole=True)
        sentences = [
            f"{table.name} has {counted(len(self.analysed), 'column')} to analyse, and PCA needs two.",
            f"It was read as: {table.outline.description}.",
        ]
        if aside:
            sentences.append(f"Set aside: {aside}.")
        options = option("columns")
        if table.outline.has_layout and not having(self.roles, Role.UNCHOSEN):
            options = f"{option('delimiter')}, {option('decimal')}, {option('skip_rows')} and {options}"
        sentences.append(likert_offer(self.shared_answers) or f"Check {options}.")
        if len(having(self.roles, Role.OTHER_TYPE)) > 1:
            sentences.append(f"To analyse categories, name their columns in {option('categorical')}.")
        raise ColumnError(" ".join(sentences), having(self.roles, Role.EMPTY, Role.COUNTER, Role.STRAY, Role.YEAR))


def choose_columns(dataset: Dataset, fitting: FitSettings, transforms: Sequence[Step]) -> ColumnRoles:
    """The roles in the shaped table. It stops if the head shows that the table is not laid out as PCA needs."""
    if fitting.by and not fitting.pivot:  # --columns and --exclude have chosen already what to aggregate
        fitting = replace(fitting, columns=(), exclude=())
    columns = ColumnRoles(dataset, _choice(dataset.table.schema, fitting))
    if not (fitting.by or fitting.columns or fitting.categorical):
        refuse_long_form(columns.head_evidence)
    columns = _checked(columns)
    if dataset.groups or not dataset.table.outline.is_all_in_head:  # in a small file, a bad cell may be the cause
        columns.require_at_least(2)
    return _with_only_wavelengths(columns) if any(step.is_for_spectra for step in transforms) else columns


def values_to_group(dataset: Dataset, fitting: FitSettings) -> Sequence[str]:
    """The columns that --by combines."""
    schema = dataset.table.schema
    by, pivot = grouping_columns(schema, fitting.shaping())
    if pivot:
        choice = Choice(set(pivot[1:]))
    else:
        # A column that an option uses is carried through the grouping, and gets its role afterwards.
        choice = _choice(schema, fitting)
        choice = replace(choice, given=dict.fromkeys(choice.given, Role.EXCLUDED) | dict.fromkeys(by, Role.BY))
    columns = _checked(ColumnRoles(dataset, choice))
    columns.require_at_least(1)
    return columns.analysed


def other_columns_in_files(files: Table, fitting: FitSettings) -> Roles:
    """The roles among the files' own columns. The options may also name columns that a reshape is still to add."""
    names = files.schema.finder
    if fitting.pivot:
        return assign_roles(files, Choice(set(names.matching(fitting.shaping().pivot_columns[1:]))))
    aside = names.matching([*fitting.exclude, *fitting.by, *chain.from_iterable(fitting.set_aside.values())])
    chosen = set(names.matching(fitting.columns)) if fitting.columns else None
    return assign_roles(files, Choice(chosen, dict.fromkeys(aside, Role.EXCLUDED)))


def _checked(columns: ColumnRoles) -> ColumnRoles:
    """Run the checks of the head. If wavelengths are accepted as rows, their column only names the rows."""
    table = columns.dataset.table
    accepted = columns.dataset.reading.accept
    stop_unless_accepted(check_first_rows(columns.head_evidence), accepted)
    if "orientation" not in accepted or columns.choice.chosen is not None or table.outline.is_grouped:
        return columns
    axis = wavelength_column(table)
    if axis is None or axis in columns.roles or axis in table.columns_with_given_types():
        return columns
    return replace(columns, choice=replace(columns.choice, given={**columns.choice.given, axis: Role.ROW_NAMES}))


def _with_only_wavelengths(columns: ColumnRoles) -> ColumnRoles:
    """Where nearly all columns are named as wavelengths, the others are carried, unless they were chosen."""
    others = list(compress(columns.analysed, np.isnan(positions_of(columns.analysed))))
    if columns.choice.chosen is not None or len(others) > MOST_BESIDE_SPECTRUM * len(columns.analysed):
        return columns
    given = {**columns.choice.given, **dict.fromkeys(others, Role.NO_WAVELENGTH)}
    return replace(columns, choice=replace(columns.choice, given=given))


def _choice(schema: Schema, fitting: FitSettings) -> Choice:
    names = schema.finder
    chosen = set(names.select(fitting.columns, option("columns"))) if fitting.columns else None
    # Under --transpose, an item that names a column of the file has already kept it from becoming a row.
    in_file = Names(schema.transposed_from)
    excluded = names.select(
        [item for item in names.items(fitting.exclude) if in_file.find(item) is None], option("exclude")
    )
    given = dict.fromkeys(excluded, Role.EXCLUDED)
    option_of = dict.fromkeys(excluded, "exclude")
    for field, items in fitting.set_aside.items():
        takes_one = field in ("row_weights", "diff")
        spelled = option(field)
        for name in [names.select_one(items[0], spelled)] if takes_one and items else names.select(items, spelled):
            other = option_of.get(name)
            if other is not None:
                clash = f"{listed([name])} is given to both {option(other)} and {spelled}. Leave it out of one."
                require(other == "exclude" and field != "categorical", clash)
            given[name] = _ROLE_BY_OPTION[field]
            option_of[name] = field
    return Choice(chosen, given)
