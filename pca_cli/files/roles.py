"""Which columns are analysed, which are carried along, and why."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np

from pca_cli.files.endings import is_summary
from pca_cli.files.layout import Head
from pca_cli.files.numbers import TEXT, NumberFormat, meant_as_number

CLASS_NAMES = ("target", "class", "label")
_ID_NAME = re.compile(r"(?i:id|index|date|timestamp|unnamed: \d+|.*[\W_]id)|.*[a-z\d]I[dD]|.*[A-Z]Id")
# Where to look in a column before reading it all: golden-ratio steps, which no periodic pattern can dodge.
_GLANCE = [step * 0.6180339887 % 1 for step in range(32)]


class Role(Enum):
    ANALYSED = "analysed"
    EMPTY = "no values"
    TEXT = "text"
    ROW_NAMES = "row names"
    ID = "named as an id or a date"
    CLASS = "named as a class"
    COUNTER = "a row counter"
    KEY = "the id for --meta"
    EXCLUDED = "--exclude"
    UNCHOSEN = "not in --columns"


# These rest on the cells, so the head of a file can be wrong about them.
PROVISIONAL = (Role.EMPTY, Role.TEXT, Role.ID, Role.COUNTER)


@dataclass(frozen=True)
class Tally:
    """What some cells of a column hold."""

    numbers: int = 0
    texts: int = 0
    fractions: int = 0
    falls: int = 0  # steps from one number to the next that do not rise
    leaps: int = 0  # and those that rise by more than one

    @classmethod
    def of(cls, cells: Sequence[str], number_format: NumberFormat) -> "Tally":
        if not any(cells):
            return cls()
        glance = number_format.read([cells[int(share * len(cells))] for share in _GLANCE])
        if (glance == TEXT).all():
            return cls(texts=len(cells))
        if meant_as_number(glance).any() and not (glance == TEXT).any():
            values = number_format.read(cells)
        else:  # labels and markers repeat, so each is read once
            value_of = dict(zip(kinds := list(set(cells)), number_format.read(kinds).tolist(), strict=True))
            values = np.array([value_of[cell] for cell in cells])
        numbers = values[np.isfinite(values)]
        steps = np.diff(numbers)
        kinds_of_cell = (meant_as_number(values), values == TEXT, numbers % 1, steps <= 0, steps > 1)
        return cls(*(int(np.count_nonzero(kind)) for kind in kinds_of_cell))

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*(mine + theirs for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True)))

    def is_counter(self, is_partial: bool = False) -> bool:
        """`is_partial` says that more rows will follow, so that a few are enough for a guess."""
        tidy = not (self.texts or self.fractions or self.falls)
        return tidy and self.numbers >= (3 if is_partial else 10) and self.leaps <= max(1, self.numbers / 10)


@dataclass(frozen=True)
class Choice:
    """The user's say. `chosen` is None without --columns."""

    chosen: Collection[str] | None = None
    excluded: Collection[str] = ()
    key: str | None = None
    row_names: str = ""  # the column that names the rows, whatever it holds


def is_id_name(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(name))


def head_tallies(head: Head) -> dict[str, Tally]:
    """Tallies of the columns whose role is in any doubt. All others hold nothing but numbers."""
    names, numbers = head.layout.names, head.layout.numbers
    rows = [row.cells[: len(names)] for row in head.rows]
    while head.is_whole_file and rows and is_summary(rows[-1]):
        rows.pop()
    plain = head.layout.numeric.tolist()
    doubtful = [j for j, name in enumerate(names) if j == 0 or not plain[j] or not rows or is_id_name(name)]
    return {names[j]: Tally.of([row[j] for row in rows], numbers) for j in doubtful}


def assign_roles(
    names: Sequence[str], tallies: Mapping[str, Tally], choice: Choice, is_partial: bool
) -> dict[str, Role]:
    """A column with no tally is taken to hold numbers."""
    roles = {name: _role(name, tallies.get(name), choice) for name in names}
    first = names[0]
    could_go = choice.chosen is None and list(roles.values()).count(Role.ANALYSED) > 2
    if could_go and roles[first] is Role.ANALYSED and tallies.get(first, Tally()).is_counter(is_partial):
        roles[first] = Role.COUNTER
    return roles


def having(roles: Mapping[str, Role], *wanted: Role) -> list[str]:
    return [name for name, role in roles.items() if role in wanted]


def _role(name: str, tally: Tally | None, choice: Choice) -> Role:
    if name in choice.excluded:
        return Role.EXCLUDED
    if choice.chosen is not None and name not in choice.chosen:
        return Role.UNCHOSEN
    if choice.chosen is None:
        if name == choice.row_names:
            return Role.ROW_NAMES
        if name == choice.key:
            return Role.KEY
        if name.lower() in CLASS_NAMES:
            return Role.CLASS
    if tally is None:
        return Role.ANALYSED
    if not tally.numbers and not tally.texts:
        return Role.EMPTY
    if choice.chosen is not None:
        return Role.ANALYSED
    if tally.texts > tally.numbers:
        return Role.TEXT
    return Role.ID if is_id_name(name) and not tally.fractions else Role.ANALYSED
