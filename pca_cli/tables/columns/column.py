"""A column has a name, a type and a role. Every option, table, plot and writer asks it for these."""

import re
from enum import Enum
from typing import Literal

import numpy as np

from pca_cli.core.arrays import Vector
from pca_cli.core.steps.levels import is_missing
from pca_cli.settings.reading import ColumnType, DateOrder
from pca_cli.tables.cells.cells import LARGEST_EXACT_INTEGER, Cells
from pca_cli.tables.cells.dates import DAY
from pca_cli.tables.columns.profile import Profile
from pca_cli.values import Value
from pca_cli.wording import option

FEW_VALUES = 12  # so few whole numbers are as often the codes of groups as they are amounts

Basis = Literal["given", "computed", "source", "model", "name", "values"]  # what decided the type


class Role(Enum):
    """The part that a column plays in a fit. Each value is the reason that the log gives, with options in braces."""

    ANALYSED = "a measurement"
    EMPTY = "no values"
    OTHER_TYPE = "not of the type number"  # the log names its type instead
    ROW_NAMES = "row names"
    ANNOTATION = "annotations of the rows"
    ID = "an id or a date"
    YEAR = "calendar years"
    TARGET = "named as a class or a target"
    COUNTER = "a row counter"
    STRAY = "a few stray cells under no name"
    FIXED = "no data in a file of this kind"
    NO_WAVELENGTH = "its name is not a wavelength"
    KEY = "the id for {meta}"
    JOINED = "from {meta}"
    SOURCE = "from {source}"
    PARTITION = "from the names of the folders"
    SCORE_GROUP = "from {clusters} or {quantiles}"
    BY = "{by}"
    SAME_IN_GROUP = "one value in each group"
    DIFF_ORDER = "the order for {diff}"
    REMOVED = "its effect is removed"
    PROTECTED = "its effect is protected"
    CATEGORY = "analysed by level"
    WEIGHTS = "the weights of the rows"
    DECLARED_WEIGHTS = "the weight variable of the file"
    EXCLUDED = "{exclude}"
    UNCHOSEN = "not in {columns}"

    @property
    def reason(self) -> str:
        return re.sub(r"\{(\w+)\}", lambda match: option(match[1]), self.value)


ADDED = (Role.JOINED, Role.SOURCE, Role.SCORE_GROUP)  # the roles of columns that are not in the data files


class Column(Value):
    name: str  # in its file. A copy that --set makes keeps it, so that the right column gets profiled
    type: ColumnType = "number"
    default_role: Role = Role.ANALYSED  # unless an option gives it another
    basis: Basis = "values"
    profile: Profile = Profile()
    is_guess: bool = False  # whether only the head of the table has been profiled
    gaps: tuple[str, ...] = ("NA",)  # the levels that mark a missing value, besides the usual ones
    has_value_labels: bool = False
    is_id: bool = False  # whether its numbers only name the rows
    fitted_date_order: DateOrder | None = None  # in the rows of a model whose --set reads it

    def is_missing(self, level: str) -> bool:
        return is_missing(level, self.gaps)

    @property
    def description(self) -> str:
        """Its type, in the words of the log."""
        if self.type == "group":
            return "codes of classes" if self.is_coded else "groups"
        return {"number": "numbers", "time": "times", "true/false": "true or false", "text": "text"}[self.type]

    @property
    def is_categorical(self) -> bool:
        """Whether its values only tell rows apart, and have no distances between them."""
        return self.type not in ("number", "time")

    @property
    def is_coded(self) -> bool:
        """Whether it holds groups or labels that are written as numbers, such as batch 2 or 007."""
        is_known_text = self.type == "text" and self.basis in ("given", "computed", "source")
        return self.type in ("group", "text") and self.profile.holds_numbers and not is_known_text

    @property
    def may_be_groups(self) -> bool:
        """Whether it is a number only for want of evidence: it has a few whole values, and nothing else tells."""
        is_open = self.type == "number" and self.basis == "values"
        return is_open and self.profile.is_whole and len(self.profile.values) <= FEW_VALUES

    @property
    def needs_a_given_type(self) -> bool:
        """Whether it matters if its few numbers are groups. With two values, groups and a slope give the same fit."""
        return self.may_be_groups and len(self.profile.values) > 2

    @property
    def has_long_integers(self) -> bool:
        largest = np.abs([self.profile.low, self.profile.high]).max()
        return self.profile.is_whole and bool(largest >= LARGEST_EXACT_INTEGER)

    @property
    def is_ambiguous(self) -> bool:
        """Whether its dates could all start with the day or with the month."""
        return self.type == "time" and len(self.profile.date_orders) > 1

    def amounts(self, cells: Cells) -> Vector:
        """Its numbers, or its local times in days since 1970. A gap is NaN, and a cell of another kind is infinite."""
        if self.type != "time":
            return cells.numbers_or_truths
        offsets = 0 if cells.utc_offsets is None else cells.utc_offsets
        return (cells.times[self.profile.date_orders[0]] + offsets) / DAY

    def is_read_like(self, other: "Column") -> bool:
        """Whether the options would treat the two alike, so that a pass under one holds for the other."""
        return self._traits == other._traits

    @property
    def _traits(self) -> tuple[object, ...]:
        orders = self.profile.date_orders if self.type == "time" else ()
        return self.type, self.gaps, self.is_coded, self.has_long_integers, self.needs_a_given_type, orders
