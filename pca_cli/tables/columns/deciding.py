"""Decide the type of each column. No other module does so.

--type has priority, then the type in a saved model, then the type that the source declares, and last the column's name
and values. Until a pass has profiled the whole column, the decision rests on the first rows and is a guess.
"""

from collections.abc import Collection, Mapping
from functools import cached_property

import numpy as np

from pca_cli.core.steps.levels import is_na_a_level, spelling
from pca_cli.settings.reading import ColumnType, Conventions
from pca_cli.tables.cells.text import as_text
from pca_cli.tables.checks.summary_rows import find_summary_labels, is_summary
from pca_cli.tables.columns import naming
from pca_cli.tables.columns.clues import Clues
from pca_cli.tables.columns.column import ADDED_ROLES, Basis, Column, Role
from pca_cli.tables.columns.profile import Profile
from pca_cli.tables.schema import Declared, Schema
from pca_cli.tables.table import Table
from pca_cli.values import replace

MAX_CLASSES = 60  # the most distinct codes that a column named like a class, such as region, may have
MAX_STRAY_SHARE = 0.1  # an unnamed column with numbers in at most this share of its rows holds stray cells
FIRST_YEAR, LAST_YEAR = 1500, 2200  # the range of calendar years, which excludes years of schooling
SPREADSHEET_DAYS = (18_264, 73_050)  # a spreadsheet's serial numbers for the days from 1950 to 2100
_ROW_ESTIMATE_MARGIN = 20  # generous, since the number of rows is estimated from the size of the file
_ROWS_IF_UNKNOWN = 1e9

_SET_BY_OPTIONS = (*ADDED_ROLES, Role.KEY, Role.BY, Role.SAME_IN_GROUP)

Decision = tuple[ColumnType, Role, Basis]


class ColumnTypes:
    """The types of one table's columns, as far as they are known so far."""

    def __init__(self, files: Table, markers: Collection[str], conventions: Conventions | None = None) -> None:
        """`markers` are the values of --na. `conventions` come from a saved model, if it is applied to new rows."""
        self.given: dict[str, ColumnType] = {}
        self._files = files
        self._markers = tuple(map(spelling, markers))
        self._conventions = conventions or Conventions()
        self._profiles: dict[str, Profile] = {}  # the profiles of whole columns
        self._head_profiles: dict[str, Profile] = {}
        self._columns: dict[tuple[str, Role | None], Column] = {}

    @cached_property
    def clues(self) -> Clues:
        return Clues.from_head(self._files)

    def add_given(self, types: Mapping[str, ColumnType]) -> None:
        """Record the types that --type gives."""
        self.given |= types
        self._columns.clear()

    def confirm(self, profiles: Mapping[str, Profile]) -> None:
        """Record the profiles of whole columns, so that the types of those columns are decided again."""
        self._profiles |= profiles
        self._columns.clear()

    def for_groups(self, table: Table, profiles: Mapping[str, Profile]) -> "ColumnTypes":
        """Return the types for the table that --by makes, as if its rows had been read from a file."""
        types = ColumnTypes(table, self._markers, self._conventions)
        types.clues = replace(self.clues, to_examine=frozenset(), first=None)
        types.add_given(self.given)
        types.confirm(profiles)
        return types

    def to_examine(self, schema: Schema) -> set[str]:
        """Return the names of the columns that may be something other than measurements."""
        declared = (
            name for name, column in schema.declared.items() if column.type or column.role or column.value_labels
        )
        return {*self.clues.to_examine, *declared, *self.given, *self._profiles}

    def column(self, table: Table, name: str) -> Column:
        """Return the named column of `table`, which is the input files with or without added columns."""
        key = name, table.schema[name].role
        if key not in self._columns:
            self._columns[key] = self._decide(table, name)
        return self._columns[key]

    def of_copy(self, name: str, source: Column) -> Column:
        """Return the column that `--set name=source` makes. It keeps the type, and is analysed if it holds numbers."""
        is_analysed = source.type == "number" or source.is_coded
        role = Role.ANALYSED if is_analysed else Role.OTHER_TYPE
        return self._with_given_type(name, replace(source, default_role=role))

    def of_computed_text(self, name: str, head: Profile) -> Column:
        """Return the column for a text result of --set. `head` is the profile of its first rows."""
        missing_levels = self._missing_levels(name, head)
        column = Column(name, _type_of_text(head), Role.OTHER_TYPE, "computed", head, missing_markers=missing_levels)
        return self._with_given_type(name, column)

    def of_computed_number(self, name: str, is_condition: bool) -> Column:
        """Return the column for a numeric or true/false result of --set."""
        return self._with_given_type(name, Column(name, "true/false" if is_condition else "number", basis="computed"))

    def _with_given_type(self, name: str, column: Column) -> Column:
        type = self.given.get(name)
        return replace(column, type=type, default_role=_role_for_type(type), basis="given") if type else column

    def _missing_levels(self, name: str, profile: Profile) -> tuple[str, ...]:
        """Return the levels that mark a missing value in a column. Only this method decides whether NA is one."""
        levels = (*profile.labels, *map(as_text, profile.values.tolist())) if profile.labels else ()
        has_level_na = is_na_a_level(level for level in levels if level not in self._markers)
        if name in self._conventions.found_types:
            has_level_na = name in self._conventions.with_level_na
        return self._markers if has_level_na else (*self._markers, "NA")

    def _decide(self, table: Table, name: str) -> Column:
        profile = self._profiles.get(name)
        is_guess = profile is None
        if profile is None:
            if name not in self._head_profiles:
                self._head_profiles[name] = _head_profile(table, name)
            profile = self._head_profiles[name]
            is_guess = not table.outline.is_all_in_head or profile.counts.cells < table.head_length
        declared = table.schema[name]
        type, role, basis = self._stated_type(name, declared) or self._infer(name, declared, profile, is_guess)
        is_id = role is Role.COUNTER or (role is Role.ID and naming.is_id_name(name) and not naming.is_date_name(name))
        is_made_a_number = basis == "given" and type == "number" and declared.role not in _SET_BY_OPTIONS
        if declared.role and not is_made_a_number:
            role = declared.role
        return Column(
            name=name,
            type=type,
            default_role=role,
            basis=basis,
            profile=profile,
            is_guess=is_guess,
            missing_markers=self._missing_levels(name, profile),
            has_value_labels=bool(declared.value_labels),
            is_id=is_id,
            fitted_date_order=self._conventions.date_orders.get(name),
        )

    def _stated_type(self, name: str, declared: Declared) -> Decision | None:
        """Return the decision that --type, the model or the source states, or None if none of them does."""
        statements: dict[Basis, ColumnType | None] = {
            "given": self.given.get(name),
            "model": self._conventions.found_types.get(name),
            "source": declared.type,
        }
        for basis, type in statements.items():
            if type:
                return type, _role_for_type(type), basis
        return None

    def _infer(self, name: str, declared: Declared, profile: Profile, is_guess: bool) -> Decision:
        """Infer a column's type and role from its name and values.

        The rules are tried in this order: an empty column, text, stray cells, codes such as 007, value labels, a row
        counter, and the column's name.
        """
        if profile.is_empty:
            return "number", Role.EMPTY, "values"
        if profile.is_text:
            return _type_of_text(profile), Role.OTHER_TYPE, "values"
        counts = profile.counts
        has_no_name = declared.is_nameless and self._files.schema.has_header
        if has_no_name and counts.numbers <= max(MAX_STRAY_SHARE * counts.cells, 1):
            return "number", Role.ALMOST_EMPTY, "values"
        if counts.padded and profile.is_whole and not self.clues.is_zero_padded:
            return "text", Role.ID, "values"
        type, role, basis = self._infer_from_name(name, profile)
        if declared.value_labels and all(as_text(value) in declared.value_labels for value in profile.values.tolist()):
            is_rating = name in self.clues.ratings or name in self.clues.items
            if role is Role.ANALYSED and not is_rating:
                role = Role.OTHER_TYPE
            return "group", role, "source"
        rows_to_come = 0 if self._files.outline.is_all_in_head or not is_guess else self._max_rows
        if role is Role.ANALYSED and name == self.clues.first and profile.is_counter(rows_to_come):
            return _type_of_ids(profile), Role.COUNTER, "name"
        return type, role, basis

    def _infer_from_name(self, name: str, profile: Profile) -> Decision:
        """Infer the type and role of a numeric column from its name, provided that its values agree."""
        implied = self.clues.implied_roles.get(name)
        if naming.is_date_name(name) and _are_compact_dates(profile):
            return "time", Role.ID, "name"
        if implied is Role.ID or _is_id(name, profile):
            return _type_of_ids(profile), Role.ID, "name"
        may_be_years = implied is Role.YEAR or naming.is_year_name(name)
        if profile.is_whole and may_be_years and FIRST_YEAR <= profile.low <= profile.high <= LAST_YEAR:
            return "number", implied or Role.YEAR, "values"
        has_few_levels = len(profile.values) <= min(MAX_CLASSES, max(3, profile.counts.numbers / 2))
        is_class = naming.is_target_name(name) or (naming.is_class_name(name) and has_few_levels)
        if profile.is_whole and is_class and name not in self.clues.items:
            return "group", Role.METADATA if implied is Role.METADATA else Role.OTHER_TYPE, "name"
        if implied is None or implied is Role.YEAR:
            return "number", Role.ANALYSED, "values"
        return "number", implied, "values"

    @property
    def _max_rows(self) -> float:
        """An upper bound on the number of rows in the table."""
        return (_ROW_ESTIMATE_MARGIN * self._files.outline.likely_rows) or _ROWS_IF_UNKNOWN


def _role_for_type(type: ColumnType) -> Role:
    return Role.ANALYSED if type == "number" else Role.OTHER_TYPE


def _type_of_text(profile: Profile) -> ColumnType:
    if profile.holds_times:
        return "time"
    return "true/false" if profile.holds_truths else "text"


def _are_compact_dates(profile: Profile) -> bool:
    """Return True if the numbers are all dates of the form 20240131."""
    if not profile.is_whole or profile.low < 1900_01_01 or profile.high > 2199_12_31:
        return False
    months, days = np.divmod(profile.values % 10_000, 100)
    return bool(((months >= 1) & (months <= 12) & (days >= 1) & (days <= 31)).all())


def _is_id(name: str, profile: Profile) -> bool:
    """Return True if the name and the values together suggest ids, or a spreadsheet's serial dates."""
    first_day, last_day = SPREADSHEET_DAYS
    if naming.is_date_name(name) and first_day <= profile.low and profile.high <= last_day:
        return True
    if not profile.is_whole:
        return False
    if name == "NO":  # short for "number", but also the formula of nitric oxide
        return profile.is_counter()
    looks_like_ids = not profile.has_repeats or profile.repeats_evenly
    return naming.is_id_name(name) or (naming.may_be_an_id(name) and looks_like_ids)


def _type_of_ids(profile: Profile) -> ColumnType:
    """Return "group" for ids that repeat. Unique ids stay numbers, since they can give an order, such as of runs."""
    return "group" if profile.has_repeats else "number"


def _head_profile(table: Table, name: str) -> Profile:
    """Profile the first rows of a column.

    A label such as Total is left out, so that it does not turn a column of numbers or dates into text.
    """
    cells = table.head_of(name)
    if cells.storage == "text" and any(cell[:1].isdigit() for cell in cells.distinct):
        totals = [row for row, label in find_summary_labels(cells).items() if is_summary(label)]
        cells = cells.take(~np.isin(np.arange(len(cells)), totals))
    return Profile.of(cells)
