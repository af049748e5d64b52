"""The result of a check that fails, and the error that it raises unless --accept names the check."""

from collections.abc import Collection, Iterable

from pca_cli.errors import TableCheckError
from pca_cli.settings.reading import CheckName
from pca_cli.values import Value
from pca_cli.wording import option

MAX_OPTION_LENGTH = 500  # the longest option, in characters, that a message asks the user to paste


class FailedCheck(Value):
    """A problem that a check found in a table, with advice on how to fix it."""

    name: CheckName
    problem: str  # what was found and where, without a final full stop
    remedy: str

    def __str__(self) -> str:
        return f"{self.problem}. {self.remedy}; or give {option('accept', self.name)} to take the table as it is."


def stop_unless_accepted(failed_checks: Iterable[FailedCheck], accepted: Collection[str]) -> None:
    """Raise one `TableCheckError` that lists every failed check whose name is not in `accepted`."""
    unaccepted = [str(failed_check) for failed_check in failed_checks if failed_check.name not in accepted]
    if unaccepted:
        raise TableCheckError(*unaccepted)
