"""Short cuts for text that Arrow stores. They make no Python string for each cell, and let other threads run."""

import re
from typing import Any

from pca_cli.core.arrays import Vector
from pca_cli.tables.cells.dates import as_microseconds

_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d([T ][\d:.]+)?")


def as_lines(strings: Any) -> str:
    """A line for each cell that is not missing."""
    import pyarrow as pa
    import pyarrow.compute as pc

    present = strings.drop_null().cast(pa.large_string())
    one_list = pa.LargeListArray.from_arrays([0, len(present)], present)
    return str(pc.binary_join(one_list, pa.scalar("\n", pa.large_string()))[0].as_py())


def iso_times(strings: Any) -> Vector | None:
    """The times, if every cell has one in ISO's form and with no time zone."""
    import pyarrow as pa

    # Arrow is slow to fail, so the first cell is looked at first.
    if strings.null_count or not len(strings) or not _ISO_TIME.fullmatch(strings[0].as_py()):
        return None
    try:
        times = strings.cast(pa.timestamp("us"))
    except pa.ArrowInvalid:
        return None
    return as_microseconds(times.to_numpy())
