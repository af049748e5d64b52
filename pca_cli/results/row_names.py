"""What to call a row, so that a reader can find it in the file."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

from pca_cli.results.analysis import Analysis
from pca_cli.tables.blocks import Origin
from pca_cli.tables.columns.column import Role
from pca_cli.tables.names import tidy
from pca_cli.values import Value
from pca_cli.wording import shortest_paths


class RowNames(Value):
    """A label that is blank or repeated names nothing, so such a row gets its place in the file too."""

    prefix: str  # for labels that are bare numbers, as in "patient 40"
    origins: Mapping[int, Origin]
    files: Sequence[str]  # by their numbers; none if there is only one
    repeated: Collection[str] = ()

    @classmethod
    def of(
        cls, analysis: Analysis, column: str | None, origins: Mapping[int, Origin], labels: Iterable[str]
    ) -> "RowNames":
        is_number = column is not None and analysis.table.column(column).profile.holds_numbers
        sources = analysis.data.sources
        counts = Counter(map(tidy, labels))
        return cls(
            prefix=f"{column} " if column and is_number else "",
            origins=origins,
            files=shortest_paths(sources) if len(sources) > 1 else (),
            repeated={label for label, count in counts.items() if count > 1},
        )

    def __call__(self, label: str, file: int, line: int) -> str:
        label = tidy(label)
        if label and label not in self.repeated:
            return self.prefix + label
        place = self.origins[file].line_name(line)
        if self.files:
            place = f"{self.files[file]}, {place}"
        return f"{self.prefix}{label} ({place})" if label else place


def naming_column(analysis: Analysis, numbers_will_do: bool) -> str | None:
    """The first carried column that gives most rows at the head different names. Text goes before numbers."""
    table = analysis.table
    numbered = []
    for name in analysis.carried:
        cells = list(filter(None, map(str.strip, table.head_of(name).texts)))
        is_filled = len(cells) > table.head_length / 2
        if not is_filled or len(set(cells)) < 0.75 * len(cells):
            continue
        column = table.column(name)
        if column.profile.is_text:
            return name
        if (
            column.is_categorical
            or (column.profile.is_whole and not column.profile.has_repeats)
            or column.default_role is Role.ID
        ):
            numbered.append(name)
    return numbered[0] if numbered and numbers_will_do else None
