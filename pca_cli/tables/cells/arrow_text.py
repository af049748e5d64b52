"""Fast paths for text that is stored in Arrow arrays.

They create no Python string for each cell, and they release the GIL so that other threads can run.
"""

import re
from typing import Any

from pca_cli.core.arrays import Vector
from pca_cli.tables.cells.dates import as_microseconds

_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d([T ][\d:.]+)?")


def as_lines(strings: Any) -> str:
    """Join the cells that are not null into one string, with a line for each cell."""
    import pyarrow as pa
    import pyarrow.compute as pc

    present = strings.drop_null().cast(pa.large_string())
    one_list = pa.LargeListArray.from_arrays([0, len(present)], present)
    return str(pc.binary_join(one_list, pa.scalar("\n", pa.large_string()))[0].as_py())


def iso_times(strings: Any) -> Vector | None:
    """Return microseconds since 1970, or None unless every cell is an ISO 8601 time without a time zone."""
    import pyarrow as pa

    # A cast that fails is slow, so test the first cell before trying it.
    if strings.null_count or not len(strings) or not _ISO_TIME.fullmatch(strings[0].as_py()):
        return None
    try:
        times = strings.cast(pa.timestamp("us"))
    except pa.ArrowInvalid:
        return None
    return as_microseconds(times.to_numpy())
