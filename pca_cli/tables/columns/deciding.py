"""The one place that decides a column's type: by --type, then by what its source declares, then by its name and values.

Until a pass has profiled the whole column, the head of the table stands in for it, and the decision is a guess.
"""

from collections.abc import Collection, Mapping
from functools import cached_property

import numpy as np

from pca_cli.core.steps.levels import is_na_a_level, spelling
from pca_cli.settings.reading import ColumnType, Conventions
from pca_cli.tables.cells.text import as_text
from pca_cli.tables.checks.summary_rows import is_summary, labelled_rows
from pca_cli.tables.columns import naming
from pca_cli.tables.columns.clues import Clues
from pca_cli.tables.columns.column import ADDED, Basis, Column, Role
from pca_cli.tables.columns.profile import Profile
from pca_cli.tables.schema import Declared, Schema
from pca_cli.tables.table import Table
from pca_cli.values import replace

MOST_CLASSES = 60  # different codes under a name such as region
STRAY_SHARE = 0.1  # of its cells, up to which a column with no name holds only stray ones
FIRST_YEAR, LAST_YEAR = 1500, 2200  # so that years of schooling are no calendar years
SPREADSHEET_DAYS = (18_264, 73_050)  # as a spreadsheet numbers the days from 1950 to 2100

_SET_BY_OPTIONS = (*ADDED, Role.KEY, Role.BY, Role.SAME_IN_GROUP)

Decision = tuple[ColumnType, Role, Basis]


class ColumnTypes:
    """What is known so far about the columns of one table."""

    def __init__(self, files: Table, markers: Collection[str], conventions: Conventions | None = None) -> None:
        """`markers` are those of --na. `conventions` are those of a model, if the rows are new to it."""
        self.given: dict[str, ColumnType] = {}
        self._files = files
        self._markers = tuple(map(spelling, markers))
        self._conventions = conventions or Conventions()
        self._profiles: dict[str, Profile] = {}  # of whole columns
        self._head_profiles: dict[str, Profile] = {}
        self._columns: dict[tuple[str, Role | None], Column] = {}

    @cached_property
    def clues(self) -> Clues:
        return Clues.from_head(self._files)

    def give(self, types: Mapping[str, ColumnType]) -> None:
        """Add types from --type."""
        self.given |= types
        self._columns.clear()

    def confirm(self, profiles: Mapping[str, Profile]) -> None:
        """Decide some columns anew, from the profiles of all their rows."""
        self._profiles |= profiles
        self._columns.clear()

    def for_groups(self, table: Table, profiles: Mapping[str, Profile]) -> "ColumnTypes":
        """For the table that --by makes. Its columns get the types that they would have in a file of those rows."""
        types = ColumnTypes(table, self._markers, self._conventions)
        types.clues = replace(self.clues, to_examine=frozenset(), first=None)
        types.give(self.given)
        types.confirm(profiles)
        return types

    def to_examine(self, schema: Schema) -> set[str]:
        """The columns that may be anything other than measurements."""
        declared = (name for name, one in schema.declared.items() if one.type or one.role or one.value_labels)
        return {*self.clues.to_examine, *declared, *self.given, *self._profiles}

    def column(self, table: Table, name: str) -> Column:
        """`table` is the files, or the files with the columns that were added to them."""
        key = name, table.schema[name].role
        if key not in self._columns:
            self._columns[key] = self._decided(table, name)
        return self._columns[key]

    def of_copy(self, name: str, source: Column) -> Column:
        """The column of `--set name=source`. It keeps the type, and is analysed if it holds numbers."""
        is_analysed = source.type == "number" or source.is_coded
        return self._with_given_type(
            name, replace(source, default_role=Role.ANALYSED if is_analysed else Role.OTHER_TYPE)
        )

    def of_computed_text(self, name: str, head: Profile) -> Column:
        column = Column(name, _type_of_text(head), Role.OTHER_TYPE, "computed", head, gaps=self._gaps(name, head))
        return self._with_given_type(name, column)

    def of_computed_number(self, name: str, is_condition: bool) -> Column:
        return self._with_given_type(name, Column(name, "true/false" if is_condition else "number", basis="computed"))

    def _with_given_type(self, name: str, column: Column) -> Column:
        type = self.given.get(name)
        return replace(column, type=type, default_role=_role_of(type), basis="given") if type else column

    def _gaps(self, name: str, profile: Profile) -> tuple[str, ...]:
        """The levels that mark a missing value in a column. This is the one rule for NA."""
        levels = (*profile.labels, *map(as_text, profile.values.tolist())) if profile.labels else ()
        has_level_na = is_na_a_level(level for level in levels if level not in self._markers)
        if name in self._conventions.found_types:
            has_level_na = name in self._conventions.with_level_na
        return self._markers if has_level_na else (*self._markers, "NA")

    def _decided(self, table: Table, name: str) -> Column:
        profile = self._profiles.get(name)
        is_guess = profile is None
        if profile is None:
            if name not in self._head_profiles:
                self._head_profiles[name] = _head_profile(table, name)
            profile = self._head_profiles[name]
            is_guess = not table.outline.is_all_in_head or profile.counts.cells < table.head_length
        declared = table.schema[name]
        type, role, basis = self._stated(name, declared) or self._inferred(name, declared, profile, is_guess)
        is_id = role is Role.COUNTER or (role is Role.ID and naming.is_id_name(name) and not naming.is_date_name(name))
        is_made_a_number = basis == "given" and type == "number" and declared.role not in _SET_BY_OPTIONS
        role = role if is_made_a_number else declared.role or role
        return Column(
            name=name,
            type=type,
            default_role=role,
            basis=basis,
            profile=profile,
            is_guess=is_guess,
            gaps=self._gaps(name, profile),
            has_value_labels=bool(declared.value_labels),
            is_id=is_id,
            fitted_date_order=self._conventions.date_orders.get(name),
        )

    def _stated(self, name: str, declared: Declared) -> Decision | None:
        statements: dict[Basis, ColumnType | None] = {
            "given": self.given.get(name),
            "model": self._conventions.found_types.get(name),
            "source": declared.type,
        }
        for basis, type in statements.items():
            if type:
                return type, _role_of(type), basis
        return None

    def _inferred(self, name: str, declared: Declared, profile: Profile, is_guess: bool) -> Decision:
        """The first rule that fits: empty, text, stray cells, codes such as 007, value labels, a counter, the name."""
        if profile.is_empty:
            return "number", Role.EMPTY, "values"
        if profile.is_text:
            return _type_of_text(profile), Role.OTHER_TYPE, "values"
        counts = profile.counts
        has_no_name = declared.is_nameless and self._files.schema.has_header
        if has_no_name and counts.numbers <= max(STRAY_SHARE * counts.cells, 1):
            return "number", Role.STRAY, "values"
        if counts.padded and profile.is_whole and not self.clues.pads_numbers:
            return "text", Role.ID, "values"
        type, role, basis = self._by_name(name, profile)
        if declared.value_labels and all(as_text(value) in declared.value_labels for value in profile.values.tolist()):
            is_rating = name in self.clues.ratings or name in self.clues.items
            return "group", Role.OTHER_TYPE if role is Role.ANALYSED and not is_rating else role, "source"
        rows_to_come = 0 if self._files.outline.is_all_in_head or not is_guess else self._most_rows
        if role is Role.ANALYSED and name == self.clues.first and profile.is_counter(rows_to_come):
            return _type_of_ids(profile), Role.COUNTER, "name"
        return type, role, basis

    def _by_name(self, name: str, profile: Profile) -> Decision:
        """For a column of numbers. The name and the values must agree."""
        implied = self.clues.implied.get(name)
        if naming.is_date_name(name) and _are_compact_dates(profile):
            return "time", Role.ID, "name"
        if implied is Role.ID or _is_id(name, profile):
            return _type_of_ids(profile), Role.ID, "name"
        may_be_years = implied is Role.YEAR or naming.is_year_name(name)
        if profile.is_whole and may_be_years and FIRST_YEAR <= profile.low <= profile.high <= LAST_YEAR:
            return "number", implied or Role.YEAR, "values"
        has_few_levels = len(profile.values) <= min(MOST_CLASSES, max(3, profile.counts.numbers / 2))
        is_class = naming.is_target_name(name) or (naming.is_class_name(name) and has_few_levels)
        if profile.is_whole and is_class and name not in self.clues.items:
            return "group", Role.FIXED if implied is Role.FIXED else Role.OTHER_TYPE, "name"
        return "number", Role.ANALYSED if implied is None or implied is Role.YEAR else implied, "values"

    @property
    def _most_rows(self) -> float:
        """A generous bound, since the count is estimated from the size of the file."""
        return (20 * self._files.outline.likely_rows) or 1e9


def _role_of(type: ColumnType) -> Role:
    return Role.ANALYSED if type == "number" else Role.OTHER_TYPE


def _type_of_text(profile: Profile) -> ColumnType:
    if profile.holds_times:
        return "time"
    return "true/false" if profile.holds_truths else "text"


def _are_compact_dates(profile: Profile) -> bool:
    """Such as 20240131."""
    if not profile.is_whole or profile.low < 1900_01_01 or profile.high > 2199_12_31:
        return False
    months, days = np.divmod(profile.values % 10_000, 100)
    return bool(((months >= 1) & (months <= 12) & (days >= 1) & (days <= 31)).all())


def _is_id(name: str, profile: Profile) -> bool:
    first_day, last_day = SPREADSHEET_DAYS
    if naming.is_date_name(name) and first_day <= profile.low and profile.high <= last_day:
        return True
    if not profile.is_whole:
        return False
    if name == "NO":  # short for number, but also nitric oxide
        return profile.is_counter()
    looks_like_ids = not profile.has_repeats or profile.repeats_evenly
    return naming.is_id_name(name) or (naming.may_be_an_id(name) and looks_like_ids)


def _type_of_ids(profile: Profile) -> ColumnType:
    """Ids that repeat form groups. Others can only give an order, such as that of the runs."""
    return "group" if profile.has_repeats else "number"


def _head_profile(table: Table, name: str) -> Profile:
    """The label of a row of totals is left out, since it does not make a column of numbers or dates into text."""
    cells = table.head_of(name)
    if cells.storage == "text" and any(cell[:1].isdigit() for cell in cells.distinct):
        totals = [row for row, label in labelled_rows(cells).items() if is_summary(label)]
        cells = cells.take(~np.isin(np.arange(len(cells)), totals))
    return Profile.of(cells)
