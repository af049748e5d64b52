"""Reading a Matrix Market file with SciPy, after checking the lines that SciPy would misread or crash on."""

import io
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

from scipy import io as scipy_io
from scipy import sparse

from pca_cli.errors import PcaError
from pca_cli.streams.sources import PIECE_SIZE, Source, reading_errors
from pca_cli.tables.formats.sparse import require_sparse_fits
from pca_cli.wording import printable, quoted

_DIGITS = b"0123456789"
_AS_ZEROS = bytes.maketrans(_DIGITS, b"0" * 10)
# These patterns match text in which every digit has been replaced by 0.
_INDEX = rb"0+"
_VALUE = rb"[+-]?(?:(?:0+(?:\.0*)?|\.0+)(?:e[+-]?0+)?|nan|inf|infinity)"


def read_matrix(source: Source) -> Any:
    """Return the matrix in a Matrix Market file as a coo_array."""
    name = source.name
    with reading_errors(name), source.seekable() as stream:
        header = _read_header(stream)
        rows, columns, entries, layout, field, symmetry = scipy_io.mminfo(io.BytesIO(header + b"\n"))
        # SciPy allocates as many entries as the header declares, before it reads any.
        require_sparse_fits((rows, columns), entries, name)
        if field == "complex":
            raise PcaError(f"{name} holds complex values. PCA needs real numbers.")
        if symmetry != "general" and rows != columns:
            raise PcaError(f"{name} is damaged: it is declared {symmetry}, but is not square. Write it again.")
        fields = [_INDEX, _INDEX] * (layout == "coordinate") + [_VALUE] * (field != "pattern")
        lines, has_only_digits = _check_lines(stream, fields, header.count(b"\n") + 1, name)
        # A dense matrix with a symmetry stores only one triangle, with or without the diagonal.
        triangle = (entries - rows) // 2 if symmetry == "skew-symmetric" else (entries + rows) // 2
        expected_lines = entries if symmetry == "general" or layout == "coordinate" else triangle
        if lines < expected_lines:
            raise PcaError(f"{name} is cut short: it has too few lines for its {entries:,} entries. Write it again.")

        # SciPy reads the integer 1e+05 as 1, and can crash if the last line has no line break.
        needs_real_field = "integer" in field and not has_only_digits
        stream.seek(-1, io.SEEK_END)
        if source.is_plain_file and stream.read() == b"\n" and not needs_real_field:
            return sparse.coo_array(scipy_io.mmread(source.path))
        stream.seek(len(header))
        if needs_real_field:
            header = re.sub(rb"(?i)\S*integer", b"real", header, count=1)
        content = io.BytesIO()
        content.write(header)
        content.writelines(_whole_lines(stream))
        content.seek(0)
        return sparse.coo_array(scipy_io.mmread(content))


def _read_header(stream: BinaryIO) -> bytes:
    """Read the banner, the comments and the line of sizes."""
    lines = []
    for line in stream:
        lines.append(line)
        if line.strip()[:1] not in (b"%", b""):
            break
    return b"".join(lines)


def _whole_lines(stream: BinaryIO) -> Iterator[bytes]:
    """Yield the rest of the file in pieces that each end in a line break."""
    while piece := stream.read(PIECE_SIZE) + stream.readline():
        yield piece if piece.endswith(b"\n") else piece + b"\n"


def _check_lines(stream: BinaryIO, fields: list[bytes], first_line: int, name: str) -> tuple[int, bool]:
    """Refuse a malformed entry. Return the number of lines after the header, and whether they hold only digits.

    SciPy ignores whatever follows the start of a number, so that it would read 2,5 as 2.
    """
    entry = re.compile(rb"\s*(?:%b\s*)?" % rb"[ \t]+".join(fields), re.IGNORECASE)
    separators = b" " * (len(fields) - 1) + b"\n"
    count = 0
    has_only_digits = True
    for piece in _whole_lines(stream):
        non_digits = piece.translate(None, _DIGITS)
        piece_lines = non_digits.count(b"\n")
        if non_digits != separators * piece_lines:  # a piece of only digits and separators needs no further check
            has_only_digits = has_only_digits and non_digits.isspace()
            patterns = piece.translate(_AS_ZEROS).split(b"\n")  # few patterns are distinct, so matching is fast
            if malformed := {pattern for pattern in set(patterns) if not entry.fullmatch(pattern)}:
                i = next(i for i, pattern in enumerate(patterns) if pattern in malformed)
                text = printable(piece.split(b"\n")[i].decode(errors="replace"))
                raise PcaError(
                    f"{name}, line {first_line + count + i:,}: {quoted(text)} is not an entry of this matrix. "
                    "Correct the line, or write the file again."
                )
        count += piece_lines
    return count, has_only_digits
