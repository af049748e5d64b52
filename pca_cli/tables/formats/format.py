"""What a format is given when it opens a file."""

from collections.abc import Sequence

from pca_cli.errors import PcaError
from pca_cli.settings.reading import Conventions, ReadSettings
from pca_cli.streams.sources import Source
from pca_cli.tables.blocks import Origin
from pca_cli.values import Value
from pca_cli.wording import listed, option


class Expected(Value):
    """What is known of a file before it is opened, from a model or from the first file."""

    names: Sequence[str] = ()
    conventions: Conventions = Conventions()
    exclude: Sequence[str] = ()  # columns of the file that are not to become rows when it is transposed
    allows_others: bool = False  # whether the files may differ in the columns that are not analysed
    text_only: bool = False  # then it has a header, and need hold no numbers
    is_triangle: bool = False  # whether it may be half of a matrix, whose rows stop at the diagonal


class Opening(Value):
    source: Source
    origin: Origin
    reading: ReadSettings
    expected: Expected = Expected()
    sheet: str | None = None  # the exact name of the table to read, in a file that can hold several

    @property
    def known_names(self) -> Sequence[str]:
        """Names that the header should have."""
        return () if self.reading.transpose else self.expected.names

    def only_table(self, tables: Sequence[str], noun: str = "tables") -> str:
        """The one that was chosen, or else the only one that there is."""
        name = self.source.name
        if self.sheet is not None:
            return self.sheet
        if not tables:
            raise PcaError(f"{name} holds no table. PCA needs rows and columns of numbers.")
        if len(tables) > 1:
            how = (
                f"Name one, as in '{name}#{tables[0]}'" if self.expected.text_only else f"Choose with {option('sheet')}"
            )
            raise PcaError(f"{name} has several {noun}: {listed(tables, 20)}. {how}.")
        return tables[0]
