"""Errors that a user can act on. Each class has an exit status, and each message ends with a remedy."""

from collections.abc import Sequence


class PcaError(Exception):
    """Bad data, a bad model or an I/O failure."""

    status = 1


class ColumnError(PcaError):
    """An error that depends on the types of `columns`, and might not occur if those types were different."""

    def __init__(self, message: str, columns: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.columns = columns


class CellError(ColumnError):
    """A cell that cannot be analysed. `seen` describes the cell's location and text, without a remedy."""

    def __init__(self, message: str, columns: Sequence[str] = (), seen: str = "") -> None:
        super().__init__(message, columns)
        self.seen = seen


class UsageError(PcaError):
    """Options that make no sense, alone or together."""

    status = 2


class TableCheckError(PcaError):
    """The table may have been misread. Each argument is the message of one failed check."""

    def __str__(self) -> str:
        return "\n".join(self.args)


class NotConvergedError(PcaError):
    """An iterative method reached its limit of steps before it converged."""

    status = 3


class CheckFailedError(PcaError):
    """The output was computed and written, but it failed a check."""

    status = 4


class ReaderGoneError(Exception):
    """The reader of our output closed the pipe, as `head` does."""
