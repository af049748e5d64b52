"""Writing CSV and TSV. Text that a spreadsheet would run as a formula is escaped with a leading apostrophe."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import orjson

from pca_cli import log
from pca_cli.core.arrays import Matrix
from pca_cli.streams.output import Write
from pca_cli.streams.writers.columns import OutputColumn, Texts
from pca_cli.values import Value
from pca_cli.wording import counted

# A quick test on cells that are joined by NULs. It passes over plain negative numbers, which are very common.
_MAY_BE_A_FORMULA = re.compile(r"\0[-=+@](?!(?<=-)[0-9.]+\0)")
# The exact test: a cell starts with -, =, + or @ and has a letter or digit, but is not simply a signed amount.
_FORMULA = re.compile(
    r"(?![-+] ?[$€£]?[\d.,][\d.,' \u00a0\u202f]*([eE][-+]?\d+)? ?[%€]?\s*\Z)[-=+@].*?[^\W_]", re.DOTALL
)


class Lines(NamedTuple):
    """Encoded lines of output."""

    data: bytes
    marked: int = 0  # how many cells were escaped because they look like formulas


class Delimited(Value):
    """The writer for CSV and TSV. With `verbatim`, text that looks like a formula is not escaped."""

    delimiter: str = ","
    verbatim: bool = False

    def encode(self, columns: Sequence[OutputColumn]) -> Lines:
        if len(columns) == 1 and isinstance(columns[0], np.ndarray):
            # Readers skip a blank line, so a missing value that is alone on its line is written as "".
            is_one_column = columns[0].shape[1] == 1
            return Lines(self._format_numbers(columns[0], missing=b'""' if is_one_column else b""))
        cells: list[Sequence[str]] = []
        escaped = 0
        for column in columns:
            if isinstance(column, np.ndarray):
                cells.append(self._format_numbers(column).decode().split("\n")[:-1])
            elif isinstance(column, Texts):
                text, escaped_in_column = self._format_text(column.cells)
                cells.append(text)
                escaped += escaped_in_column
            else:
                assert isinstance(column, list), "CSV has no types"
                spellings = {value: "" if value is None else str(value).lower() for value in set(column)}
                cells.append(list(map(spellings.__getitem__, column)))
        lines = map(self.delimiter.join, zip(*cells, strict=True))
        return Lines("\n".join([*lines, ""]).encode(), escaped)

    @contextmanager
    def open(self, write: Write, names: Sequence[str]) -> Iterator[Callable[[Lines], None]]:
        """Yield a function that writes the encoded pieces.

        Each piece is held back until the next arrives, so a failure in a small table leaves no partial output.
        """
        header, marked = self._format_text(names)
        waiting = [f"{self.delimiter.join(header)}\n".encode()]
        is_first = True

        def put(lines: Lines) -> None:
            nonlocal marked, is_first
            while waiting and not is_first:
                write(waiting.pop(0))
            waiting.append(lines.data)
            marked += lines.marked
            is_first = False

        yield put
        write(b"".join(waiting))
        warn_of_escaped_formulas(marked)

    def _format_numbers(self, numbers: Matrix, missing: bytes = b"") -> bytes:
        """Format a matrix as one line for each row, with enough digits for the numbers to be read back exactly.

        orjson does the formatting, because it writes floats twenty times as fast as pandas does.
        """
        if not numbers.size:
            return b""
        as_list = orjson.dumps(numbers.ravel(), option=orjson.OPT_SERIALIZE_NUMPY)
        # Drop the JSON list's opening bracket, and turn its commas and closing bracket into delimiters and line ends.
        codes = np.frombuffer(as_list, np.uint8)[1:].copy()
        ends = np.append(np.flatnonzero(codes == ord(",")), -1).reshape(numbers.shape)
        codes[ends[:, :-1]] = ord(self.delimiter)
        codes[ends[:, -1]] = ord("\n")
        return codes.tobytes() if np.isfinite(numbers).all() else codes.tobytes().replace(b"null", missing)

    def _format_text(self, cells: Sequence[str]) -> tuple[Sequence[str], int]:
        """Escape formulas and add quotes where needed. Return the cells, and the number that were escaped."""
        joined = "\0".join(["", *cells, ""])
        escaped = 0
        if not self.verbatim and _MAY_BE_A_FORMULA.search(joined):
            are_formulas = [bool(_FORMULA.match(cell)) for cell in cells]
            cells = [f"'{cell}" if is_formula else cell for cell, is_formula in zip(cells, are_formulas, strict=True)]
            escaped = sum(are_formulas)
        if any(mark in joined for mark in f'{self.delimiter}"\r\n'):
            needs_quotes = re.compile(f'[{self.delimiter}"\r\n]').search
            cells = ['"' + cell.replace('"', '""') + '"' if needs_quotes(cell) else cell for cell in cells]
        return cells, escaped


def warn_of_escaped_formulas(count: int) -> None:
    if count:
        log.warning(
            f"Put a ' before {counted(count, 'text cell')} that a spreadsheet would take for a formula. "
            "To write text as it is, give --verbatim."
        )
