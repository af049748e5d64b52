"""What a column is, by its name and its cells. Roles, tables and plots all ask here."""

import math
import re
from collections.abc import Sequence
from enum import Enum

import numpy as np

from pca_cli.tables.cells.numbers import TEXT, UNREADABLE, NumberFormat, meant_as_number
from pca_cli.tables.names import in_words
from pca_cli.tables.roles import words
from pca_cli.values import Value, asdict, replace

MOST_LEVELS = 60
DATE_NUMBERS = ((18_264, 73_050), (1900_01_01, 2199_12_31))  # a spreadsheet's days from 1950 to 2100, and 20240131
FLAGGED = re.compile(r"\s*-?\d[\d.,]*( [a-z]{1,3}| ?\*{1,3}| ?[†‡]| ?\([a-z]\))\s*")
_ZERO_PADDED = re.compile(r"(?:^|\n)\s*0\d+\s*(?:\n|$)")
# Where to look in a column before reading it all: golden-ratio steps, which no periodic pattern can dodge.
_GLANCE = [step * 0.6180339887 % 1 for step in range(32)]


class Kind(Enum):
    MEASUREMENT = "a measurement"
    EMPTY = "no values"
    TEXT = "text"
    ID = "an id or a date"
    YEAR = "calendar years"
    CLASS = "codes of classes"


class Profile(Value):
    """What some cells of a column hold."""

    numbers: int = 0
    texts: int = 0
    unreadable: int = 0  # of the numbers, such as <5
    flagged: int = 0  # of the texts, such as 125 d
    fractions: int = 0
    falls: int = 0  # steps from one number to the next that do not rise
    leaps: int = 0  # and those that rise by more than one
    repeats: int = 0  # within a block
    padded: int = 0  # 1 if cells such as 007 set it apart from the other columns
    low: float = math.inf
    high: float = -math.inf
    levels: frozenset[float] = frozenset()  # some of them, if there are over MOST_LEVELS

    @classmethod
    def of(cls, cells: Sequence[str], number_format: NumberFormat) -> "Profile":
        if not any(cells):
            return cls()
        sample = [cells[int(share * len(cells))] for share in _GLANCE]
        glance = number_format.read(sample)
        has_flags = any(map(FLAGGED.fullmatch, sample))
        if (glance == TEXT).all() and not has_flags:
            return cls(texts=len(cells))
        if meant_as_number(glance).any() and not (glance == TEXT).any():
            values = number_format.read(cells)
        else:  # labels and markers repeat, so each is read once
            kinds = list(set(cells))
            value_of = dict(zip(kinds, number_format.read(kinds).tolist(), strict=True))
            values = np.array([value_of[cell] for cell in cells])
        texts = np.flatnonzero(values == TEXT).tolist()
        flagged = sum(bool(FLAGGED.fullmatch(cells[i])) for i in texts) if has_flags else 0
        unreadable = int((values == UNREADABLE).sum())
        numbers = values[np.isfinite(values)]
        steps = np.diff(numbers)
        levels = np.unique(numbers)
        return cls(
            numbers=len(numbers) + unreadable,
            texts=len(texts),
            unreadable=unreadable,
            flagged=flagged,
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
        in_order = not self.falls and self.leaps <= max(1, self.numbers / 10)
        span = self.high - self.low + 1
        return in_order or (bool(self.falls) and self.numbers <= span <= 1.12 * self.numbers + rows_to_come)


def has_padded_cells(cells: Sequence[str]) -> bool:
    """Such as 00123, which is no quantity."""
    joined = "\n".join(cells)
    return "\n0" in f"\n{joined}" and bool(_ZERO_PADDED.search(joined))


def is_id_name(name: str) -> bool:
    """Whether the name alone says that whole numbers are ids."""
    text = in_words(name)
    *first, last = text.split() or [""]
    if not text or text in words.IDS or last in ("id", "№", "zip") or re.fullmatch(r"unnamed \d+", text):
        return True
    if (first[:1] in (["id"], ["№"]) and not last.isdigit()) or text in ("zip code", "postal code", "post code"):
        return True
    numbered = re.fullmatch(r"(.+?) ?(id|no|nr|num|number|code|#)", text)
    return bool(numbered and numbered[1] in words.NUMBERED)


def may_be_a_code(name: str) -> bool:
    """Whether the cells are worth a look."""
    if name[-1:].isdigit() and not name.lower().startswith("unnamed"):  # as most names of a wide table do
        return False
    text = in_words(name)
    last = text.rpartition(" ")[2]
    return is_id_name(name) or _may_be_an_id(text) or last in words.YEARS or _is_class_name(text) or _is_date_name(text)


def kind_of(name: str, profile: Profile) -> Kind:
    if not profile.numbers and not profile.texts:
        return Kind.EMPTY
    if profile.is_text:
        return Kind.TEXT
    text = in_words(name)
    if _is_date_name(text) and any(first <= profile.low <= profile.high <= last for first, last in DATE_NUMBERS):
        return Kind.ID
    if not profile.is_whole:
        return Kind.MEASUREMENT
    # NO is also a gas, so there the values must count the rows.
    all_differ = profile.is_counter() if name == "NO" else not profile.repeats
    if is_id_name(name) or profile.padded or (_may_be_an_id(text) and all_differ):
        return Kind.ID
    if text.rpartition(" ")[2] in words.YEARS and 1500 <= profile.low <= profile.high <= 2200:
        return Kind.YEAR
    is_class = text in words.TARGETS or (_is_class_name(text) and profile.has_few_levels)
    return Kind.CLASS if is_class else Kind.MEASUREMENT


def _may_be_an_id(text: str) -> bool:
    is_glued = len(text) > 4 and text.endswith("id") and not text.endswith(words.NOT_IDS)
    return is_glued or text in words.SERIALS or text in words.NUMBERED or text.endswith((" no", " nr"))


def _is_date_name(text: str) -> bool:
    return text == "day" or ("to date" not in text and not words.DATES.isdisjoint(text.split()))


def _is_class_name(text: str) -> bool:
    """Such as region, age group and sex code; but not region area."""
    *first, last = text.removesuffix(" code").split() or [""]
    return last in words.CLASSES and (not first or last in ("class", "label", "group", "type", "category", "sex"))
