"""A reason to think that the table is not what it seems."""

from collections.abc import Collection, Iterable

from pca_cli.errors import TableCheckError
from pca_cli.settings.reading import CheckName
from pca_cli.values import Value
from pca_cli.wording import option

LONGEST_OPTION = 500  # characters that a user can be asked to paste


class FailedCheck(Value):
    name: CheckName
    seen: str  # what, and where
    remedy: str

    def __str__(self) -> str:
        return f"{self.seen}. {self.remedy}; or give {option('accept', self.name)} to take the table as it is."


def stop_unless_accepted(failed_checks: Iterable[FailedCheck], accepted: Collection[str]) -> None:
    unaccepted = [str(failed_check) for failed_check in failed_checks if failed_check.name not in accepted]
    if unaccepted:
        raise TableCheckError(*unaccepted)
