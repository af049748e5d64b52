"""What a column is, by its name and its cells. Roles, tables and plots all ask here."""

import math
import re
from collections.abc import Sequence

import numpy as np

from pca_cli.core.arrays import Vector
from pca_cli.tables.cells.numbers import TEXT, UNREADABLE, NumberFormat, meant_as_number
from pca_cli.tables.roles import naming
from pca_cli.tables.roles.role import Role
from pca_cli.values import Value, asdict, replace

MOST_LEVELS = 60
DATE_NUMBERS = ((18_264, 73_050), (1900_01_01, 2199_12_31))  # a spreadsheet's days from 1950 to 2100, and 20240131
FLAGGED = re.compile(r"\s*-?\d[\d.,]*( [a-z]{1,3}| ?\*{1,3}| ?[†‡]| ?\([a-z]\))\s*")
_ZERO_PADDED = re.compile(r"(?:^|\n)\s*0\d+\s*(?:\n|$)")
# Where to look in a column before reading it all: golden-ratio steps, which no periodic pattern can dodge.
_GLANCE = [step * 0.6180339887 % 1 for step in range(32)]


class Profile(Value):
    """What some cells of a column hold."""

    cells: int = 0
    numbers: int = 0
    texts: int = 0
    unreadable: int = 0  # of the numbers, such as <5
    flagged: int = 0  # of the texts, such as 125 d
    fractions: int = 0
    falls: int = 0  # steps from one number to the next that do not rise
    leaps: int = 0  # and those that rise by more than one
    repeats: int = 0  # within a block
    low: float = math.inf
    high: float = -math.inf
    levels: frozenset[float] = frozenset()  # some of them, if there are over MOST_LEVELS

    @classmethod
    def of(cls, cells: Sequence[str], number_format: NumberFormat) -> "Profile":
        if not any(cells):
            return cls(len(cells))
        sample = [cells[int(share * len(cells))] for share in _GLANCE]
        glance = number_format.read(sample)
        has_flags = any(map(FLAGGED.fullmatch, sample))
        if (glance == TEXT).all() and not has_flags:
            return cls(len(cells), texts=len(cells))
        is_all_numbers = meant_as_number(glance).any() and TEXT not in glance
        values = number_format.read(cells) if is_all_numbers else _read_each_kind_once(cells, number_format)
        texts = np.flatnonzero(values == TEXT).tolist()
        unreadable = int((values == UNREADABLE).sum())
        numbers = values[np.isfinite(values)]
        steps = np.diff(numbers)
        levels = np.unique(numbers)
        return cls(
            cells=len(cells),
            numbers=len(numbers) + unreadable,
            texts=len(texts),
            unreadable=unreadable,
            flagged=sum(bool(FLAGGED.fullmatch(cells[i])) for i in texts) if has_flags else 0,
            fractions=int((numbers % 1 != 0).sum()),
            falls=int((steps <= 0).sum()),
            leaps=int((steps > 1).sum()),
            repeats=len(numbers) - len(levels),
            low=numbers.min(initial=math.inf),
            high=numbers.max(initial=-math.inf),
            levels=frozenset(levels[: MOST_LEVELS + 1].tolist()),
        )

    def __add__(self, other: "Profile") -> "Profile":
        counts = {name: count + getattr(other, name) for name, count in asdict(self).items() if isinstance(count, int)}
        levels = frozenset(sorted(self.levels | other.levels)[: MOST_LEVELS + 1])
        return replace(Profile(**counts), low=min(self.low, other.low), high=max(self.high, other.high), levels=levels)

    @property
    def is_text(self) -> bool:
        """Levels such as <25 and 25-34 are text. Numbers with flags are not, if any number is plain."""
        if self.numbers == self.unreadable and self.texts:
            return True
        return self.texts - self.flagged > self.numbers + self.flagged

    @property
    def is_whole(self) -> bool:
        return not self.fractions and self.numbers > self.unreadable

    @property
    def has_few_levels(self) -> bool:
        return len(self.levels) <= min(MOST_LEVELS, max(3, self.numbers / 2))

    def is_counter(self, rows_to_come: float = 0) -> bool:
        """It numbers the rows, in any order and with few left out. With rows to come, this is a guess."""
        if self.texts or self.repeats or not self.is_whole or self.numbers < (3 if rows_to_come else 10):
            return False
        if not self.falls:
            return self.leaps <= max(1, self.numbers / 10)
        span = self.high - self.low + 1
        return self.numbers <= span <= 1.12 * self.numbers + rows_to_come


def has_padded_cells(cells: Sequence[str]) -> bool:
    """Such as 00123, which is no quantity."""
    joined = "\n".join(cells)
    return "\n0" in f"\n{joined}" and bool(_ZERO_PADDED.search(joined))


def kind_of(name: str, profile: Profile) -> Role:
    """A measurement, or else why it is none. The name and the values must agree."""
    if not profile.numbers and not profile.texts:
        return Role.EMPTY
    if profile.is_text:
        return Role.TEXT
    if naming.is_date_name(name) and any(first <= profile.low and profile.high <= last for first, last in DATE_NUMBERS):
        return Role.ID
    if not profile.is_whole:
        return Role.MEASUREMENT
    # NO is also a gas, so there the values must count the rows.
    all_differ = profile.is_counter() if name == "NO" else not profile.repeats
    if naming.is_id_name(name) or (naming.may_be_an_id(name) and all_differ):
        return Role.ID
    if naming.is_year_name(name) and profile.low >= 1500 and profile.high <= 2200:
        return Role.YEAR
    if naming.is_target_name(name) or (naming.is_class_name(name) and profile.has_few_levels):
        return Role.CLASS
    return Role.MEASUREMENT


def _read_each_kind_once(cells: Sequence[str], number_format: NumberFormat) -> Vector:
    """Labels and markers repeat."""
    kinds = list(set(cells))
    value_of = dict(zip(kinds, number_format.read(kinds).tolist(), strict=True))
    return np.array([value_of[cell] for cell in cells])
