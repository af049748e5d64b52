"""The cells of one column, stored as their source provides them.

Cells are converted only on demand, so stored numbers, dates and categories need never pass through text.
"""

from collections.abc import Sequence
from itertools import chain, compress
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from pca_cli.core.arrays import Indices, Mask, Vector
from pca_cli.core.steps.levels import MISSING_WORDS
from pca_cli.settings.reading import DateOrder
from pca_cli.tables.cells import arrow_text
from pca_cli.tables.cells.dates import DATE_ORDERS, may_state_zones, read_times, utc_offset
from pca_cli.tables.cells.numbers import PLAIN, TEXT, NumberFormat
from pca_cli.tables.cells.text import as_text
from pca_cli.values import Value, cached, replace

TRUTH_VALUES = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
MAX_EXACT_INTEGER = 2**53  # above this, a float64 cannot represent every integer
_SAMPLE_ROWS = 100  # the first rows, which show whether a column's cells repeat

RowChoice = Mask | Indices | slice
Storage = Literal["text", "numbers", "times", "truths"]


class Cells(Value):
    """The base class for the cells of one column.

    A subclass must provide `texts`, from which every other view can be derived. It overrides the views that its storage
    can give directly.

    In `numbers`, `numbers_or_truths` and `times`, a missing value is NaN, and a cell of the wrong kind is infinite. The
    arrays are cached, so callers must not change them.
    """

    data: Any
    format: NumberFormat

    def __len__(self) -> int:
        return len(self.data)

    def take(self, rows: RowChoice) -> Self:
        return replace(self, data=self.data[rows])

    def followed_by(self, later: Sequence["Cells"]) -> "Cells":
        """Concatenate these cells with `later`. Pieces that are stored in different ways are joined as text."""
        pieces = [self, *later]
        if all(type(piece) is type(self) and piece.stored_type == self.stored_type for piece in later):
            return self._concatenated(pieces)
        return TextCells(list(chain.from_iterable(piece.texts for piece in pieces)), self.format)

    def with_missing_at_end(self) -> "Cells":
        """Return a copy with one missing value appended."""
        raise NotImplementedError

    def _concatenated(self, pieces: Sequence["Cells"]) -> "Cells":
        raise NotImplementedError

    @property
    def storage(self) -> Storage:
        return "text"

    @property
    def stored_type(self) -> object:
        """The dtype or Arrow type of `data`, if it has one."""
        return None

    @property
    def is_single(self) -> bool:
        """Whether the numbers are stored in single precision (float32)."""
        return False

    @cached
    def arrow_strings(self) -> Any:
        """The cells as an Arrow array of strings, or None if they are stored in another way."""
        return None

    @cached
    def texts(self) -> list[str]:
        """The cells as they were typed, or as a CSV file would have them. A missing value is blank."""
        raise NotImplementedError

    def text_at(self, row: int) -> str:
        return self.take(slice(row, row + 1)).texts[0].strip()

    @cached
    def distinct(self) -> list[str]:
        """The distinct cells as text, in order of first appearance."""
        return list(dict.fromkeys(self.texts))

    @cached
    def codes(self) -> Indices:
        """The position of each row's cell in `distinct`."""
        position = dict(zip(self.distinct, range(len(self.distinct)), strict=True))
        return np.fromiter(map(position.__getitem__, self.texts), np.intp, len(self))

    @cached
    def is_mostly_distinct(self) -> bool:
        """Whether most of the first cells differ, as ids and times do. If so, using `distinct` saves no work."""
        first = self.take(slice(_SAMPLE_ROWS)).texts
        return len(set(first)) > len(first) / 2

    def first_distinct(self, count: int) -> list[str]:
        """Return the first `count` distinct cells, without a full scan if the first `count` rows all differ."""
        first = self.take(slice(count)).texts if self.is_mostly_distinct and len(self) > count else []
        return first if len(set(first)) == count else self.distinct[:count]

    @cached
    def as_lines(self) -> str:
        """The cells joined by newlines, so that one search covers them all. Repeated cells may appear only once."""
        if not self.is_mostly_distinct:
            return "\n".join(self.distinct)
        return "\n".join(self.texts) if self.arrow_strings is None else arrow_text.as_lines(self.arrow_strings)

    @cached
    def numbers(self) -> Vector:
        if self.is_mostly_distinct:
            return self.format.read(self.texts)
        return self.format.read(self.distinct)[self.codes]  # labels and codes repeat, so parse each only once

    @cached
    def exact_numbers(self) -> NDArray[np.object_]:
        """The same as `numbers`, but with Python integers for the ids that a float would round."""
        exact = self.numbers.astype(object)
        for row in np.flatnonzero(np.abs(self.numbers) >= MAX_EXACT_INTEGER).tolist():
            text = self.texts[row].strip()
            if text.removeprefix("-").isdecimal() and np.isfinite(self.numbers[row]):
                exact[row] = int(text)
        return exact

    @cached
    def numbers_or_truths(self) -> Vector:
        """The same as `numbers`, but with 1 for true or yes, and 0 for false or no."""
        if TEXT not in self.numbers:
            return self.numbers
        words = np.array([TRUTH_VALUES.get(cell.strip().lower(), TEXT) for cell in self.distinct])
        return np.where(self.numbers == TEXT, words[self.codes], self.numbers)

    @cached
    def times(self) -> dict[DateOrder, Vector]:
        """Microseconds since 1970 in UTC, for each of the two ways to read a date such as 01/02/2024."""
        if self.iso_times is not None:
            return dict.fromkeys(DATE_ORDERS, self.iso_times)
        times_by_order = {}
        for order, times in read_times(self.distinct).items():
            unparsed = np.flatnonzero(np.isnan(times))
            texts = [self.distinct[i] for i in unparsed.tolist()]
            is_missing_word = np.array([text.strip().lower() in MISSING_WORDS for text in texts], dtype=bool)
            is_missing = np.isnan(self.format.read(texts)) | is_missing_word
            times = times.copy()
            times[unparsed] = np.where(is_missing, np.nan, TEXT)
            times_by_order[order] = times if len(times) == len(self) else times[self.codes]
        return times_by_order

    @cached
    def iso_times(self) -> Vector | None:
        """A fast path for `times`. It is None unless Arrow stores the cells and can parse them all."""
        return None if self.arrow_strings is None else arrow_text.iso_times(self.arrow_strings)

    @cached
    def utc_offsets(self) -> Vector | None:
        """The offsets that turn `times` into local times, or None if no cell states a time zone."""
        if self.iso_times is not None or not may_state_zones(self.as_lines):
            return None
        offsets = list(map(utc_offset, self.distinct))
        if all(offset is None for offset in offsets):
            return None
        return np.array([offset or 0.0 for offset in offsets])[self.codes]


class TextCells(Cells):
    """Cells from delimited text or a spreadsheet. `data` is a list of strings."""

    @classmethod
    def blank(cls, count: int) -> "TextCells":
        return cls([""] * count, PLAIN)

    def take(self, rows: RowChoice) -> Self:
        if isinstance(rows, slice):
            return super().take(rows)
        if rows.dtype == bool:
            return replace(self, data=list(compress(self.data, rows.tolist())))
        return replace(self, data=list(map(self.data.__getitem__, rows.tolist())))

    def with_missing_at_end(self) -> Cells:
        return replace(self, data=[*self.data, ""])

    def _concatenated(self, pieces: Sequence[Cells]) -> Cells:
        with_decimal_mark = next((piece for piece in pieces if piece.format.decimal), self)
        return replace(with_decimal_mark, data=list(chain.from_iterable(piece.data for piece in pieces)))

    @cached
    def texts(self) -> list[str]:
        texts: list[str] = self.data
        return texts

    def text_at(self, row: int) -> str:
        return self.texts[row].strip()


class FloatCells(Cells):
    """Cells from a numeric matrix, or computed by an expression. `data` is a NumPy array."""

    def with_missing_at_end(self) -> Cells:
        return replace(self, data=np.append(self.data, np.nan))

    def _concatenated(self, pieces: Sequence[Cells]) -> Cells:
        return replace(self, data=np.concatenate([piece.data for piece in pieces]))

    @property
    def storage(self) -> Storage:
        return "numbers"

    @property
    def is_single(self) -> bool:
        return bool(self.data.dtype == np.float32)

    @cached
    def texts(self) -> list[str]:
        values, codes = np.unique(self.data, return_inverse=True)  # group codes repeat, so format each only once
        texts = list(map(as_text, widen_for_display(values).tolist()))
        return list(map(texts.__getitem__, codes.tolist()))

    @cached
    def numbers(self) -> Vector:
        return self.format.without_markers(self.data.astype(np.float64), np.array(self.is_single))


def widen_for_display(values: NDArray[Any]) -> Vector:
    """Convert to float64 for display. A float32 goes through text, so that 0.1 does not become 0.10000000149."""
    return (values.astype(str) if values.dtype == np.float32 else values).astype(np.float64)
