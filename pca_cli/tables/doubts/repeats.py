"""Rows that would count twice."""

from collections.abc import Iterator

from pca_cli.tables.doubts.doubt import Doubt
from pca_cli.tables.stack import Stack
from pca_cli.wording import listed


def repeated_file_doubts(files: Stack) -> Iterator[Doubt]:
    repeated = files.repeated_members() if len(files.members) > 1 else []
    if repeated:
        yield Doubt(
            "repeats", f"A file is given twice, so its rows would count twice: {listed(repeated)}", "Name it once"
        )
