"""The check `repeats`: the same file is given twice, so its rows would count twice."""

from collections.abc import Iterator

from pca_cli.tables.checks.failed_check import FailedCheck
from pca_cli.tables.stack import Stack
from pca_cli.wording import listed


def check_repeated_files(files: Stack) -> Iterator[FailedCheck]:
    repeated = files.repeated_members() if len(files.members) > 1 else []
    if repeated:
        problem = f"A file is given twice, so its rows would count twice: {listed(repeated)}"
        yield FailedCheck("repeats", problem, "Name it once")
