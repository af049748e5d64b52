"""Evidence about column types that comes from the table as a whole.

It says which columns need to be examined, and what the neighbours of a column suggest about it.
"""

import re
from collections import Counter

import numpy as np

from pca_cli.tables.columns import naming, words
from pca_cli.tables.columns.column import Role
from pca_cli.tables.columns.profile import Profile, has_padded_cells
from pca_cli.tables.names import in_words
from pca_cli.tables.schema import Schema
from pca_cli.tables.table import Table
from pca_cli.values import Value

COLUMNS_SEARCHED_FOR_CODES = 200  # cells such as 007 are looked for in this many columns at each end of the table
MIN_NEIGHBOURS = 3  # a column with this many neighbours on its own scale is a questionnaire item
_MIN_SCALE_POINTS = 3  # two values do not make a rating scale


class Clues(Value):
    """What the column names and the first rows of a table suggest about its columns."""

    to_examine: frozenset[str] = frozenset()  # every other column holds measurements, unless its file says otherwise
    implied_roles: dict[str, Role] = {}  # the roles that follow from the set of column names
    items: frozenset[str] = frozenset()  # columns named like classes, but on the same scale as their neighbours
    ratings: frozenset[str] = frozenset()  # columns whose value labels form a rating scale
    is_zero_padded: bool = False  # True if most columns are padded, as in a fixed-width file, so 007 is not a code
    first: str | None = None  # the first column that has a name or any content

    @classmethod
    def from_head(cls, table: Table) -> "Clues":
        schema = table.schema
        if schema.is_all_measurements:
            return cls()
        n_columns = len(schema.names)
        near_an_end = (j for j in range(n_columns) if min(j, n_columns - j) < COLUMNS_SEARCHED_FOR_CODES)
        written = {j: table.head(j).texts for j in near_an_end if schema.numeric[j] and schema.stored_as_text[j]}
        # A cell such as <25 may be below a detection limit, or may be a level such as an age band.
        with_less_than = {j for j, texts in written.items() if "<" in "".join(texts)}
        padded = {j for j, texts in written.items() if has_padded_cells(texts)}
        is_zero_padded = bool(len(padded) > schema.numeric.sum() / 2)
        first = first_filled_field(table)
        not_numeric = np.flatnonzero(~schema.numeric).tolist()
        with_codes = () if is_zero_padded else padded
        suspected_from_cells = {schema.names[j] for j in (first, *with_less_than, *not_numeric, *with_codes)}
        nameless = {name for name in schema.declared if schema.has_header and schema[name].is_nameless}
        named_like_codes = set(filter(naming.may_be_a_code, schema.names))
        implied_roles = _implied_roles(schema)
        return cls(
            to_examine=frozenset({*suspected_from_cells, *nameless, *named_like_codes, *implied_roles}),
            implied_roles=implied_roles,
            items=frozenset(name for name in named_like_codes if _is_an_item(table, name)),
            ratings=_find_ratings(schema),
            is_zero_padded=is_zero_padded,
            first=schema.names[first],
        )


def first_filled_field(table: Table) -> int:
    """Return the position of the first column that has a name, or any content in the first rows.

    It is not 0 if, for example, a table starts in the second column of a sheet.
    """
    for field, name in enumerate(table.names):
        if not table.schema[name].is_nameless or any(table.head(field).texts):
            return field
    return 0


def _implied_roles(schema: Schema) -> dict[str, Role]:
    """Return the roles that names imply for numeric columns, such as the id role of `day` next to `month`."""
    words_by_name = {name: in_words(name) for name in schema.names if not name[-1:].isdigit()}
    present = set(words_by_name.values())
    fixed = {word for signature, columns in words.METADATA_COLUMNS if signature <= present for word in columns}
    roles = {}
    for name, text in words_by_name.items():
        if name.lower() in words.TARGETS:
            roles[name] = Role.TARGET
        elif text in fixed or name.lower() in words.READ_COUNTERS:
            roles[name] = Role.METADATA
        elif text == "day" and "month" in present:
            roles[name] = Role.ID
        elif text == "time period" or (text == "time" and "time code" in present):  # as SDMX and DataBank name it
            roles[name] = Role.YEAR
    return {name: role for name, role in roles.items() if schema.is_numeric(name)}


def _find_ratings(schema: Schema) -> frozenset[str]:
    """Return the columns whose value labels are words of degree, or are shared with another column."""
    labels = {name: declared.value_labels for name, declared in schema.declared.items() if declared.value_labels}
    scales = {name: tuple(value_labels.items()) for name, value_labels in labels.items()}
    n_columns_using = Counter(scales.values())

    def is_graded(scale: tuple[tuple[str, str], ...]) -> bool:
        graded = [
            label for _, label in scale if not words.WORDS_OF_DEGREE.isdisjoint(re.findall(r"\w+", label.casefold()))
        ]
        return len(scale) >= _MIN_SCALE_POINTS and len(graded) >= 2

    return frozenset(name for name, scale in scales.items() if n_columns_using[scale] > 1 or is_graded(scale))


def _is_an_item(table: Table, name: str) -> bool:
    """Return True if a column that is named like a class is really a questionnaire item.

    For example, Country is an item when it stands among other ratings of kinds of music.
    """
    if not naming.is_class_name(name) or naming.is_target_name(name) or in_words(name) in words.GROUPINGS:
        return False
    field = table.schema.field(name)
    profile = Profile.of(table.head(field))
    if len(profile.values) < _MIN_SCALE_POINTS:
        return False
    before = range(field - 1, -1, -1)[:MIN_NEIGHBOURS]
    after = range(field + 1, len(table.names))[:MIN_NEIGHBOURS]
    alike = [_count_on_scale(table, side, profile) for side in (before, after)]
    if min(alike) >= 1:
        return sum(alike) >= MIN_NEIGHBOURS
    is_named_alike = not any(table.names[j][-1:].isdigit() for j in (*before, *after))
    return max(alike) == MIN_NEIGHBOURS and is_named_alike


def _count_on_scale(table: Table, fields: range, profile: Profile) -> int:
    """Count the consecutive columns in `fields` that hold whole numbers over about the same range as `profile`."""
    for count, field in enumerate(fields):
        name = table.names[field]
        other = Profile.of(table.head(field))
        range_difference = abs(other.low - profile.low) + abs(other.high - profile.high)
        if not other.is_whole or range_difference > 1 or naming.is_id_name(name) or naming.is_class_name(name):
            return count
    return len(fields)
