"""What a column is, by its name and its cells. Roles, tables and plots all ask here."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np

from pca_cli.tables import words
from pca_cli.tables.numbers import TEXT, NumberFormat, meant_as_number

_ID_NAME = re.compile(r"(?i:id|index|date|timestamp|unnamed: \d+|.*[\W_]id)|.*[a-z\d]I[dD]|.*[A-Z]Id")
# Where to look in a column before reading it all: golden-ratio steps, which no periodic pattern can dodge.
_GLANCE = [step * 0.6180339887 % 1 for step in range(32)]


class Kind(Enum):
    MEASUREMENT = "a measurement"
    EMPTY = "no values"
    TEXT = "text"
    ID = "named as an id or a date"
    CLASS = "named as a class"


@dataclass(frozen=True)
class Profile:
    """What some cells of a column hold."""

    numbers: int = 0
    texts: int = 0
    fractions: int = 0
    falls: int = 0  # steps from one number to the next that do not rise
    leaps: int = 0  # and those that rise by more than one

    @classmethod
    def of(cls, cells: Sequence[str], number_format: NumberFormat) -> "Profile":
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

    def __add__(self, other: "Profile") -> "Profile":
        return Profile(*(mine + theirs for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True)))

    def is_counter(self, is_partial: bool = False) -> bool:
        """`is_partial` says that more rows will follow, so that a few are enough for a guess."""
        tidy = not (self.texts or self.fractions or self.falls)
        return tidy and self.numbers >= (3 if is_partial else 10) and self.leaps <= max(1, self.numbers / 10)


def is_id_name(name: str) -> bool:
    return not name or bool(_ID_NAME.fullmatch(name))


def kind_of(name: str, profile: Profile) -> Kind:
    if not profile.numbers and not profile.texts:
        return Kind.EMPTY
    if profile.texts > profile.numbers:
        return Kind.TEXT
    if profile.fractions:
        return Kind.MEASUREMENT
    return (
        Kind.ID
        if is_id_name(name)
        else Kind.CLASS
        if name.lower() in words.CLASSES + words.GROUPS
        else Kind.MEASUREMENT
    )
