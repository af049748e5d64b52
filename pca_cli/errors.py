"""Failures that a user can act on. Each has its exit status, and a message that ends with a remedy."""

from collections.abc import Sequence


class PcaError(Exception):
    """Bad data, a bad model or an I/O failure."""

    status = 1


class ColumnError(PcaError):
    """A fault that would be none if these columns had other types, and so rests on their types being right."""

    def __init__(self, message: str, columns: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.columns = columns


class CellError(ColumnError):
    """A cell that cannot be analysed. `seen` gives its place and its text, without a remedy."""

    def __init__(self, message: str, columns: Sequence[str] = (), seen: str = "") -> None:
        super().__init__(message, columns)
        self.seen = seen


class UsageError(PcaError):
    """Options that make no sense, alone or together."""

    status = 2


class TableCheckError(PcaError):
    """The table may not be what it seems. Each argument tells of one doubt."""

    def __str__(self) -> str:
        return "\n".join(self.args)


class NotConvergedError(PcaError):
    """An iteration ran out of steps."""

    status = 3


class CheckFailedError(PcaError):
    """The work was done and written, but a check on it failed."""

    status = 4


class ReaderGoneError(Exception):
    """The reader of our output closed the pipe, as `head` does."""
