"""Decides from the options of a fit which columns are analysed, and which role each other column has."""

from collections.abc import Collection, Sequence
from itertools import chain, compress, filterfalse

import numpy as np

from pca_cli.core.steps.step import Step
from pca_cli.core.steps.wavelengths import axis_positions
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
from pca_cli.tables.columns.roles import RoleChoice, Roles, assign_roles, having
from pca_cli.tables.names import Names, selection_option
from pca_cli.tables.reshaping.grouped import grouping_columns
from pca_cli.tables.schema import Schema
from pca_cli.tables.table import Table
from pca_cli.values import Value, cached, replace
from pca_cli.wording import counted, listed, option, together

MAX_NON_WAVELENGTH_SHARE = 0.25  # a table with a larger share of other columns is not treated as a spectrum
MIN_MIXED_COLUMNS = 3  # a table with this many columns that mix words and numbers is treated as a survey export
MAX_ITEMS_SEARCHED = 2000  # only this many columns are searched for answers in words

_ROLE_BY_OPTION = {
    "categorical": Role.CATEGORY,
    "row_weights": Role.WEIGHTS,
    "diff": Role.DIFF_ORDER,
    "remove": Role.REMOVED,
    "protect": Role.PROTECTED,
}


class ColumnRoles(Value):
    """The columns of a fit: the names of the analysed ones, and the `roles` of all the others."""

    dataset: Dataset
    choice: RoleChoice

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
        """The sets of text columns that share their answers, and so may be the items of a questionnaire."""
        return shared_answers(self.dataset.table, having(self.roles, Role.OTHER_TYPE))

    def with_confirmed_types(self) -> "ColumnRoles":
        """Return a copy that assigns the roles afresh, since a column that seemed empty may have proved to be text."""
        return ColumnRoles(self.dataset, self.choice)

    def reason(self, name: str) -> str:
        """Return the reason why a column is not analysed."""
        role = self.roles[name]
        return self.dataset.table.column(name).description if role is Role.OTHER_TYPE else role.reason

    def offer_scale_for(self, error: PcaError, scored: Collection[str]) -> None:
        """If `error` is about a cell that holds an answer in words, raise an error that offers --likert instead."""
        unscored = [name for name in self.analysed[:MAX_ITEMS_SEARCHED] if name not in scored]
        if not (isinstance(error, CellError) and error.columns and error.columns[0] in unscored):
            return
        found = answers_like(self.dataset.table, error.columns[0], unscored)
        explained = {name for answers in found for name in answers.columns}
        unexplained = [name for name in unscored if name not in explained]
        remedy = self._survey_advice(unexplained, scored) or likert_offer(found)
        if remedy:
            raise PcaError(f"{error.seen} is not a number. {remedy}") from error

    def _survey_advice(self, unexplained: Sequence[str], scored: Collection[str]) -> str:
        """Return advice to choose one block of items if many columns mix words and numbers, or else an empty string."""
        table = self.dataset.table
        mixed = [name for name in unexplained if TEXT in table.head_of(name).numbers]
        if self.choice.chosen is not None or len(mixed) < MIN_MIXED_COLUMNS:
            return ""
        advice = f"{len(mixed):,} columns mix words and numbers, as in a survey. Choose one block of items, such as"
        if scored:
            return f"{advice} {selection_option('columns', largest_block(scored), table.names)}."
        blocks = [largest_block(answers.columns) for answers in self.shared_answers if answers.scale]
        found = [answers for block in blocks for answers in shared_answers(table, block) if answers.scale]
        if not found:
            return ""
        items = max(found, key=lambda answers: len(answers.columns))
        options = [selection_option("columns", items.columns, table.names), *likert_options([items])]
        return f"{advice} {together(options)}."

    def require_at_least(self, minimum: int) -> None:
        """Raise a ColumnError that says how the table was read, if fewer than `minimum` columns are analysed."""
        if len(self.analysed) + len(self.categorical) >= minimum:
            return
        table = self.dataset.table
        not_analysed = listed((f"{listed([name])} ({self.reason(name)})" for name in self.roles), whole=True)
        offer = likert_offer(self.shared_answers)
        sentences = [
            f"{table.name} has {counted(len(self.analysed), 'column')} to analyse, and PCA needs two.",
            offer or f"It was read as: {table.outline.description}.",
        ]
        if not_analysed:
            sentences.append(f"Not analysed: {not_analysed}.")
        options = option("columns")
        if table.outline.has_layout and not having(self.roles, Role.UNCHOSEN):
            options = f"{option('delimiter')}, {option('decimal')}, {option('skip_rows')} and {options}"
        if not offer:
            sentences.append(f"Check {options}.")
        if len(having(self.roles, Role.OTHER_TYPE)) > 1:
            sentences.append(f"To analyse categories, name their columns in {option('categorical')}.")
        raise ColumnError(
            " ".join(sentences), having(self.roles, Role.EMPTY, Role.COUNTER, Role.ALMOST_EMPTY, Role.YEAR)
        )


def choose_columns(dataset: Dataset, fitting: FitSettings, transforms: Sequence[Step]) -> ColumnRoles:
    """Assign roles to the columns of the reshaped table.

    Stop if the first rows show a layout that does not suit PCA.
    """
    if fitting.by and not fitting.pivot:  # --columns and --exclude have already chosen what to aggregate
        fitting = replace(fitting, columns=(), exclude=())
    columns = ColumnRoles(dataset, _choice_from_options(dataset.table.schema, fitting))
    if not (fitting.by or fitting.columns or fitting.categorical):
        refuse_long_form(columns.head_evidence)
    columns = _check_first_rows(columns)
    if dataset.groups or not dataset.table.outline.is_all_in_head:  # in a small file, a bad cell may be the cause
        columns.require_at_least(2)
    return _with_only_wavelengths(columns) if any(step.is_for_spectra for step in transforms) else columns


def values_to_group(dataset: Dataset, fitting: FitSettings) -> Sequence[str]:
    """Return the names of the columns that --by aggregates."""
    schema = dataset.table.schema
    by, pivot = grouping_columns(schema, fitting.shaping())
    if pivot:
        choice = RoleChoice(set(pivot[1:]))
    else:
        # A column that an option uses passes through the grouping, and gets its role afterwards.
        choice = _choice_from_options(schema, fitting)
        choice = replace(choice, given=dict.fromkeys(choice.given, Role.EXCLUDED) | dict.fromkeys(by, Role.BY))
    columns = _check_first_rows(ColumnRoles(dataset, choice))
    columns.require_at_least(1)
    return columns.analysed


def other_columns_in_files(files: Table, fitting: FitSettings) -> Roles:
    """Return the roles of the files' own columns that are not analysed.

    Unknown names in the options are ignored, since they may name columns that a later reshape adds.
    """
    names = files.schema.finder
    if fitting.pivot:
        return assign_roles(files, RoleChoice(set(names.matching(fitting.shaping().pivot_columns[1:]))))
    not_analysed = names.matching([*fitting.exclude, *fitting.by, *chain.from_iterable(fitting.set_aside.values())])
    chosen = set(names.matching(fitting.columns)) if fitting.columns else None
    return assign_roles(files, RoleChoice(chosen, dict.fromkeys(not_analysed, Role.EXCLUDED)))


def _check_first_rows(columns: ColumnRoles) -> ColumnRoles:
    """Run the checks on the first rows, and return the roles.

    If --accept orientation keeps wavelengths as rows, the column of wavelengths becomes the row names.
    """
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
    """If nearly all columns are named as wavelengths, leave the rest out of the analysis, unless --columns is given."""
    others = list(compress(columns.analysed, np.isnan(axis_positions(columns.analysed))))
    if columns.choice.chosen is not None or len(others) > MAX_NON_WAVELENGTH_SHARE * len(columns.analysed):
        return columns
    roles = {**columns.choice.given, **dict.fromkeys(others, Role.NO_WAVELENGTH)}
    return replace(columns, choice=replace(columns.choice, given=roles))


def _choice_from_options(schema: Schema, fitting: FitSettings) -> RoleChoice:
    """Resolve the columns that the options name, and stop if two options give one column conflicting roles."""
    names = schema.finder
    chosen = set(names.select(fitting.columns, option("columns"))) if fitting.columns else None
    # Under --transpose, an excluded column of the file was dropped before it could become a row.
    in_file = Names(schema.transposed_from)
    excluded = names.select(
        [item for item in names.items(fitting.exclude) if in_file.find(item) is None], option("exclude")
    )
    roles = dict.fromkeys(excluded, Role.EXCLUDED)
    option_of = dict.fromkeys(excluded, "exclude")
    for field, items in fitting.set_aside.items():
        takes_one = field in ("row_weights", "diff")
        spelled = option(field)
        selected = [names.select_one(items[0], spelled)] if takes_one and items else names.select(items, spelled)
        for name in selected:
            other = option_of.get(name)
            if other is not None:
                clash = f"{listed([name])} is given to both {option(other)} and {spelled}. Leave it out of one."
                require(other == "exclude" and field != "categorical", clash)
            roles[name] = _ROLE_BY_OPTION[field]
            option_of[name] = field
    return RoleChoice(chosen, roles)
