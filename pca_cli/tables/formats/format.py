"""The arguments that every format's `open_table` receives."""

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
    exclude: Sequence[str] = ()  # columns of the file that must not become rows when it is transposed
    allows_others: bool = False  # whether the files may differ in the columns that are not analysed
    text_only: bool = False  # whether the file is taken to have a header, and may hold no numbers at all
    is_triangle: bool = False  # whether the file may be half of a matrix, whose rows stop at the diagonal


class Opening(Value):
    """A request to open one file: its source, the read settings, and what is expected of it."""

    source: Source
    origin: Origin
    reading: ReadSettings
    expected: Expected = Expected()
    sheet: str | None = None  # the exact name of the table to read, in a file that can hold several

    @property
    def known_names(self) -> Sequence[str]:
        """The column names that the header should have. None are known if the file is to be transposed."""
        return () if self.reading.transpose else self.expected.names

    def choose_table(self, tables: Sequence[str], noun: str = "tables") -> str:
        """Return the table that was chosen, or else the file's only table. Raise if it has none or several."""
        name = self.source.name
        if self.sheet is not None:
            return self.sheet
        if not tables:
            raise PcaError(f"{name} holds no table. PCA needs rows and columns of numbers.")
        if len(tables) > 1:
            remedy = (
                f"Name one, as in '{name}#{tables[0]}'" if self.expected.text_only else f"Choose with {option('sheet')}"
            )
            raise PcaError(f"{name} has several {noun}: {listed(tables, 20)}. {remedy}.")
        return tables[0]
