"""A reason to think that the table is not what it seems."""

from collections.abc import Collection, Iterable

from pca_cli.errors import DoubtError
from pca_cli.settings.reading import DoubtName
from pca_cli.values import Value
from pca_cli.wording import option

LONGEST_OPTION = 500  # characters that a user can be asked to paste


class Doubt(Value):
    name: DoubtName
    seen: str  # what, and where
    remedy: str

    def __str__(self) -> str:
        return f"{self.seen}. {self.remedy}; or give {option('accept', self.name)} to take the table as it is."


def stop_for(doubts: Iterable[Doubt], accepted: Collection[str]) -> None:
    open_doubts = [str(doubt) for doubt in doubts if doubt.name not in accepted]
    if open_doubts:
        raise DoubtError(*open_doubts)
