"""What part a column plays."""

from enum import Enum


class Role(Enum):
    """Each value is the reason that the account gives. A column in any role but the first is carried."""

    MEASUREMENT = "a measurement"
    EMPTY = "no values"
    TEXT = "text"
    ROW_NAMES = "row names"
    ANNOTATION = "annotations of the rows"
    ID = "an id or a date"
    YEAR = "calendar years"
    CLASS = "codes of classes"
    COUNTER = "a row counter"
    STRAY = "a few stray cells under no name"
    FIXED = "no data in a file of this kind"
    NO_WAVELENGTH = "no wavelength, and so no part of the spectrum"
    KEY = "the id for --meta"
    JOINED = "from --meta"
    SOURCE = "from --source"
    GROUP = "from --clusters or --quantiles"
    BY = "--by"
    SAME_IN_GROUP = "one value in each group"
    TIME = "the order for --diff"
    REMOVED = "its effect is removed"
    PROTECTED = "its effect is protected"
    CATEGORY = "analysed by level"
    WEIGHTS = "the weights of the rows"
    EXCLUDED = "--exclude"
    UNCHOSEN = "not in --columns"


# Numbers that are carried though the user did not ask for that.
CODES = (Role.ID, Role.YEAR, Role.CLASS, Role.COUNTER, Role.STRAY, Role.FIXED, Role.NO_WAVELENGTH)
# Columns that are no part of the data files.
ADDED = (Role.JOINED, Role.SOURCE, Role.GROUP)
