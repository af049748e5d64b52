"""Writing CSV and TSV, in which no text may pass for a formula."""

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

_MAY_BE_A_FORMULA = re.compile(r"\0[-=+@](?!(?<=-)[0-9.]+\0)")  # in cells between NULs; -1.5 is too common to count
_FORMULA = re.compile(
    r"(?![-+] ?[$€£]?[\d.,][\d.,' \u00a0\u202f]*([eE][-+]?\d+)? ?[%€]?\s*\Z)[-=+@].*?[^\W_]", re.DOTALL
)


class Lines(NamedTuple):
    data: bytes
    marked: int = 0  # how many cells were marked as text


class Delimited(Value):
    delimiter: str = ","
    verbatim: bool = False

    def encode(self, columns: Sequence[OutputColumn]) -> Lines:
        if len(columns) == 1 and isinstance(columns[0], np.ndarray):
            is_lone = columns[0].shape[1] == 1  # readers skip a blank line, so a lone gap is ""
            return Lines(self._numbers(columns[0], gap=b'""' if is_lone else b""))
        cells: list[Sequence[str]] = []
        marked = 0
        for column in columns:
            if isinstance(column, np.ndarray):
                cells.append(self._numbers(column).decode().split("\n")[:-1])
            elif isinstance(column, Texts):
                text, more = self._as_text(column.cells)
                cells.append(text)
                marked += more
            else:
                assert isinstance(column, list), "CSV has no types"
                spelled = {value: "" if value is None else str(value).lower() for value in set(column)}
                cells.append(list(map(spelled.__getitem__, column)))
        lines = map(self.delimiter.join, zip(*cells, strict=True))
        return Lines("\n".join([*lines, ""]).encode(), marked)

    @contextmanager
    def open(self, write: Write, names: Sequence[str]) -> Iterator[Callable[[Lines], None]]:
        """Each piece goes out once the next has come, so a small table that fails leaves no output."""
        header, marked = self._as_text(names)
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

    def _numbers(self, numbers: Matrix, gap: bytes = b"") -> bytes:
        """A line for each row. They read back exactly; orjson writes floats twenty times as fast as pandas does."""
        if not numbers.size:
            return b""
        as_list = orjson.dumps(numbers.ravel(), option=orjson.OPT_SERIALIZE_NUMPY)
        codes = np.frombuffer(as_list, np.uint8)[1:].copy()
        ends = np.append(np.flatnonzero(codes == ord(",")), -1).reshape(numbers.shape)
        codes[ends[:, :-1]] = ord(self.delimiter)
        codes[ends[:, -1]] = ord("\n")
        return codes.tobytes() if np.isfinite(numbers).all() else codes.tobytes().replace(b"null", gap)

    def _as_text(self, cells: Sequence[str]) -> tuple[Sequence[str], int]:
        """The cells as they are written, and how many of them were marked."""
        joined = "\0".join(["", *cells, ""])
        marked = 0
        if not self.verbatim and _MAY_BE_A_FORMULA.search(joined):
            are_formulas = [bool(_FORMULA.match(cell)) for cell in cells]
            cells = [f"'{cell}" if is_one else cell for cell, is_one in zip(cells, are_formulas, strict=True)]
            marked = sum(are_formulas)
        if any(mark in joined for mark in f'{self.delimiter}"\r\n'):
            needs_quotes = re.compile(f'[{self.delimiter}"\r\n]').search
            cells = ['"' + cell.replace('"', '""') + '"' if needs_quotes(cell) else cell for cell in cells]
        return cells, marked


def warn_of_escaped_formulas(marked: int) -> None:
    if marked:
        log.warning(
            f"Put a ' before {counted(marked, 'text cell')} that a spreadsheet would take for a formula. "
            "To write text as it is, give --verbatim."
        )
