"""A column's name, type and role. Options, tables, plots and writers all take these from `Column`."""

import re
from enum import Enum
from typing import Literal

import numpy as np

from pca_cli.core.arrays import Vector
from pca_cli.core.steps.levels import is_missing
from pca_cli.settings.reading import ColumnType, DateOrder
from pca_cli.tables.cells.cells import MAX_EXACT_INTEGER, Cells
from pca_cli.tables.cells.dates import DAY
from pca_cli.tables.columns.profile import Profile
from pca_cli.values import Value
from pca_cli.wording import option

MAX_GROUP_CODES = 12  # up to this many distinct whole numbers may be either group codes or amounts

Basis = Literal["given", "computed", "source", "model", "name", "values"]  # what decided the type


class Role(Enum):
    """The part that a column plays in a fit.

    Each value is the reason that the log gives, in parentheses, for not analysing the column. A name in braces stands
    for an option. The values must all differ, or Enum would merge their members.
    """

    ANALYSED = "a measurement"
    EMPTY = "no values"
    OTHER_TYPE = "not numeric"  # the log gives the column's type instead
    ROW_NAMES = "row names"
    ANNOTATION = "row annotations"
    ID = "an id or a date"
    YEAR = "calendar years"
    TARGET = "named like a class or a target"
    COUNTER = "a row counter"
    ALMOST_EMPTY = "unnamed and almost empty"
    METADATA = "metadata in this kind of file"
    NO_WAVELENGTH = "not named by a wavelength"
    KEY = "the key for joining {meta}"
    JOINED = "added by {meta}"
    SOURCE = "added by {source}"
    PARTITION = "taken from folder names"
    SCORE_GROUP = "added by {clusters} or {quantiles}"
    BY = "used to group rows with {by}"
    SAME_IN_GROUP = "constant within each group"
    DIFF_ORDER = "used to order rows for {diff}"
    REMOVED = "a covariate whose effect is removed"
    PROTECTED = "a covariate whose effect is protected"
    CATEGORY = "replaced by a column for each level"
    WEIGHTS = "the row weights"
    DECLARED_WEIGHTS = "the file's weight variable"
    EXCLUDED = "left out by {exclude}"
    UNCHOSEN = "not chosen by {columns}"

    @property
    def reason(self) -> str:
        """The value, with each option spelled as the user would type it."""
        return re.sub(r"\{(\w+)\}", lambda match: option(match[1]), self.value)


ADDED_ROLES = (Role.JOINED, Role.SOURCE, Role.SCORE_GROUP)  # the roles of columns that are not in the data files


class Column(Value):
    """What is known about one column: its type, its default role, and the evidence for them."""

    name: str  # as in its file; a copy made by --set keeps this name, so that the original is profiled
    type: ColumnType = "number"
    default_role: Role = Role.ANALYSED  # applies unless an option assigns another role
    basis: Basis = "values"
    profile: Profile = Profile()
    is_guess: bool = False  # whether only the first rows have been profiled
    missing_markers: tuple[str, ...] = ("NA",)  # the levels that mark a missing value, besides the usual ones
    has_value_labels: bool = False
    is_id: bool = False  # whether its numbers only name the rows
    fitted_date_order: DateOrder | None = None  # the order in the fitted rows, if a model's --set reads the column

    def is_missing(self, level: str) -> bool:
        return is_missing(level, self.missing_markers)

    @property
    def description(self) -> str:
        """The column's type, in the words that the log uses."""
        if self.type == "group":
            return "class codes" if self.is_coded else "groups"
        return {"number": "numbers", "time": "times", "true/false": "true or false", "text": "text"}[self.type]

    @property
    def is_categorical(self) -> bool:
        """Whether the values are only labels, with no distances between them."""
        return self.type not in ("number", "time")

    @property
    def is_coded(self) -> bool:
        """Whether the column holds groups or labels that are written as numbers, such as batch 2 or 007."""
        is_known_text = self.type == "text" and self.basis in ("given", "computed", "source")
        return self.type in ("group", "text") and self.profile.holds_numbers and not is_known_text

    @property
    def may_be_groups(self) -> bool:
        """Whether the column has only a few distinct whole numbers, and is numeric only by default."""
        is_number_by_default = self.type == "number" and self.basis == "values"
        return is_number_by_default and self.profile.is_whole and len(self.profile.values) <= MAX_GROUP_CODES

    @property
    def needs_a_given_type(self) -> bool:
        """Whether the column may be groups, and the answer matters. With two values, groups and a slope fit alike."""
        return self.may_be_groups and len(self.profile.values) > 2

    @property
    def has_long_integers(self) -> bool:
        """Whether the column holds integers so large that a float may round them."""
        largest = np.abs([self.profile.low, self.profile.high]).max()
        return self.profile.is_whole and bool(largest >= MAX_EXACT_INTEGER)

    @property
    def is_ambiguous(self) -> bool:
        """Whether the column's dates fit both day-first and month-first order."""
        return self.type == "time" and len(self.profile.date_orders) > 1

    def amounts(self, cells: Cells) -> Vector:
        """Return the cells as numbers or, in a column of times, as local times in days since 1970.

        A missing value is NaN, and a cell of the wrong kind is infinite.
        """
        if self.type != "time":
            return cells.numbers_or_truths
        offsets = 0 if cells.utc_offsets is None else cells.utc_offsets
        return (cells.times[self.profile.date_orders[0]] + offsets) / DAY

    def is_read_like(self, other: "Column") -> bool:
        """Return True if the options treat both columns alike, so that a pass made with one is valid for the other."""
        return self._traits == other._traits

    @property
    def _traits(self) -> tuple[object, ...]:
        orders = self.profile.date_orders if self.type == "time" else ()
        return self.type, self.missing_markers, self.is_coded, self.has_long_integers, self.needs_a_given_type, orders
