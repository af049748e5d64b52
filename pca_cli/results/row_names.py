"""What to call a row. Figures, tables, sentences and --row all use the same name."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

from pca_cli.core.renames import Renames
from pca_cli.passes.judging import Judge
from pca_cli.passes.row_labels import label_column
from pca_cli.passes.verdicts import Row, row_name
from pca_cli.results.analysis import Analysis
from pca_cli.tables.blocks import Origin
from pca_cli.tables.names import tidy
from pca_cli.values import Value
from pca_cli.wording import shortest_paths


class RowNames(Value):
    """A row is named by its label. If that is blank or repeated, it gets its number on the axis "Row"."""

    prefix: str  # for labels that are bare numbers, as in "patient 40"
    origins: Mapping[int, Origin]
    files: Sequence[str]  # by their numbers; none if there is only one
    repeated: Collection[str] = ()
    are_groups: bool = False  # of --by, whose keys are better names than numbers are
    column: str | None = None  # that holds the labels
    renames: Renames = Renames()

    @classmethod
    def of(
        cls, analysis: Analysis, column: str | None, origins: Mapping[int, Origin], labels: Iterable[str]
    ) -> "RowNames":
        is_number = column is not None and analysis.table.column(column).profile.holds_numbers
        sources = analysis.data.sources
        counts = Counter(map(tidy, labels))
        renames = analysis.model.renames
        return cls(
            prefix=f"{renames.column(column)} " if column and is_number else "",
            origins=origins,
            files=shortest_paths(sources) if len(sources) > 1 else (),
            repeated={label for label, count in counts.items() if count > 1},
            are_groups=analysis.data.groups is not None,
            column=column,
            renames=renames,
        )

    def __call__(self, label: str, file: int, line: int, number: int) -> str:
        return row_name(self._parts(tidy(label), file, line, number))

    def name(self, row: Row) -> str:
        return self(row.label, row.origin.number, row.line, row.number)

    def in_full(self, row: Row) -> str:
        """Return the name, followed by the row's time, and by its place in the file if it has no label of its own."""
        label = tidy(row.label)
        parts = self._parts(label, row.origin.number, row.line, row.number)
        if tidy(row.when) != label:
            parts.append(row.when)
        if not self._is_unique(label) and not self.are_groups:
            parts.append(row.place(self.files[row.origin.number] if self.files else ""))
        return row_name(parts)

    def _parts(self, label: str, file: int, line: int, number: int) -> list[str]:
        shown = self.prefix + self.renames.level(self.column, label)
        if self._is_unique(label):
            return [shown]
        position = self.origins[file].line_name(line) if self.are_groups else f"row {number}"
        return [shown, position] if label else [position]

    def _is_unique(self, label: str) -> bool:
        return bool(label) and label not in self.repeated


def judge_for(analysis: Analysis, label: str | None, x: str | None = None) -> Judge:
    """`label` and `x` are the exact names of the columns that name the rows and put them in order."""
    column = None if x is None else analysis.columns([x])[x]
    return Judge.of(analysis.model, analysis.data, analysis.other_columns, label, column)


def naming_column(analysis: Analysis, numbers_will_do: bool) -> str | None:
    return label_column(analysis.table, analysis.other_columns, numbers_will_do)
