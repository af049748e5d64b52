"""Finding the weight variable that an SPSS or Stata file declares, which pyreadstat does not report."""

import re
import struct
from collections.abc import Sequence
from typing import IO

_SPSS_HEADER_BYTES = 176
_SPSS_LAYOUT_OFFSET = 64  # the position of the layout code in the header
_SPSS_WEIGHT_OFFSET = 76  # the position of the weight's record number in the header
_SPSS_VARIABLE_RECORD = 2  # the type code of a record that describes a variable
_STATA_BYTES_PER_COLUMN = 4096  # a generous upper bound on the metadata that precedes the data
_STATA_OTHER_BYTES = 2**20  # an allowance for the metadata that belongs to no column


def spss_weight(stream: IO[bytes], numeric: Sequence[str]) -> str | None:
    """Return the variable that WEIGHT BY set, if any. `numeric` lists the file's numeric variables in order.

    The header gives the position of the weight's variable record. A long string takes several records, so records
    are matched with names by counting only the numeric ones, whose width is 0.
    """
    stream.seek(0)
    header = stream.read(_SPSS_HEADER_BYTES)
    (layout_code,) = struct.unpack_from("<i", header, _SPSS_LAYOUT_OFFSET)
    byte_order = "<" if layout_code in (2, 3) else ">"  # the code is always 2 or 3 in the right byte order
    (weight_record,) = struct.unpack_from(f"{byte_order}i", header, _SPSS_WEIGHT_OFFSET)
    names = iter(numeric)
    name = None
    for _ in range(weight_record):
        record_type, width, has_label, missing_values = struct.unpack(f"{byte_order}4i16x", stream.read(32))
        if record_type != _SPSS_VARIABLE_RECORD:
            return None
        name = next(names, None) if width == 0 else None
        label_bytes = struct.unpack(f"{byte_order}I", stream.read(4))[0] if has_label else 0
        # Skip the label, which is padded to a multiple of 4 bytes, and the codes for missing values.
        stream.seek(label_bytes + -label_bytes % 4 + 8 * abs(missing_values), 1)
    return name


def stata_weight(stream: IO[bytes], numeric: Sequence[str], columns: int) -> str | None:
    """Return the weight that svyset declared, which Stata keeps in the characteristic _dta[_svy_wvar]."""
    stream.seek(0)
    start = stream.read(_STATA_OTHER_BYTES + _STATA_BYTES_PER_COLUMN * columns)
    for width in (33, 129):  # bytes in each of the two padded name fields, before and since Stata 14
        padding = (width - len(b"_dta\0"), width - len(b"_svy_wvar\0"))
        found = re.search(rb"(?s)_dta\0.{%d}_svy_wvar\0.{%d}([^\0]+)" % padding, start)
        name = found[1].decode(errors="replace").strip() if found else None
        if name in numeric:
            return name
    return None
