"""The names of rows. Figures, tables, sentences and --row all use the same name for a row."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

from pca_cli.core.renames import Renames
from pca_cli.passes.alarm_counts import AlarmCounter
from pca_cli.passes.row_labels import label_column
from pca_cli.passes.verdicts import Row, row_name
from pca_cli.results.analysis import Analysis
from pca_cli.tables.blocks import Origin
from pca_cli.tables.names import tidy
from pca_cli.values import Value
from pca_cli.wording import shortest_paths


class RowNames(Value):
    """The rule that names each row by its label.

    A row whose label is blank or repeated gets its number, as shown on the axis "Row".
    """

    prefix: str  # put before labels that are bare numbers, as in "patient 40"
    origins: Mapping[int, Origin]  # by file number
    files: Sequence[str]  # the short path of each file, by file number; empty if there is only one file
    repeated: Collection[str] = ()  # the labels that several rows have
    are_groups: bool = False  # True under --by, where a key names a row better than a number does
    column: str | None = None  # the column that holds the labels
    renames: Renames = Renames()

    @classmethod
    def of(
        cls, analysis: Analysis, column: str | None, origins: Mapping[int, Origin], labels: Iterable[str]
    ) -> "RowNames":
        """Build the rule for labels from `column`. `labels` is used to find which labels are repeated."""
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
        return row_name(self._name_parts(tidy(label), file, line, number))

    def name(self, row: Row) -> str:
        return self(row.label, row.origin.number, row.line, row.number)

    def full_name(self, row: Row) -> str:
        """Return the row's name and its time, followed by its place in the file if it has no unique label."""
        label = tidy(row.label)
        parts = self._name_parts(label, row.origin.number, row.line, row.number)
        if tidy(row.when) != label:
            parts.append(row.when)
        if not self._is_unique(label) and not self.are_groups:
            parts.append(row.place(self.files[row.origin.number] if self.files else ""))
        return row_name(parts)

    def _name_parts(self, label: str, file: int, line: int, number: int) -> list[str]:
        shown = self.prefix + self.renames.level(self.column, label)
        if self._is_unique(label):
            return [shown]
        position = self.origins[file].line_name(line) if self.are_groups else f"row {number}"
        return [shown, position] if label else [position]

    def _is_unique(self, label: str) -> bool:
        return bool(label) and label not in self.repeated


def make_alarm_counter(analysis: Analysis, label: str | None, x: str | None = None) -> AlarmCounter:
    """Return an `AlarmCounter` for the rows of the analysis.

    `label` is the exact name of the column that names the rows, and `x` is that of the column that orders them.
    """
    column = None if x is None else analysis.columns([x])[x]
    return AlarmCounter.of(analysis.model, analysis.data, analysis.other_columns, label, column)


def choose_label_column(analysis: Analysis, numbers_will_do: bool) -> str | None:
    """Return the other column that is best suited to label the rows, or None if no column is suitable."""
    return label_column(analysis.table, analysis.other_columns, numbers_will_do)
