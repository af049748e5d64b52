"""The columns of a table, and what its file declares about them."""

from collections.abc import Mapping, Sequence

import numpy as np

from pca_cli.core.arrays import Mask
from pca_cli.settings.reading import ColumnType
from pca_cli.tables.columns.column import Role
from pca_cli.tables.names import Names
from pca_cli.values import Value, cached, replace


class Declared(Value):
    """What a file declares about one column. This takes priority over anything that the name or the cells suggest."""

    type: ColumnType | None = None  # a numeric dtype declares no type, since ids and codes are numeric too
    role: Role | None = None
    label: str = ""  # a longer name, for --names
    value_labels: Mapping[str, str] = {}  # maps a cell's text to its label
    stored_type: object = None  # a dtype or an Arrow type, which is kept in output formats that have types
    is_computed: bool = False  # whether --set defines the column
    is_nameless: bool = False  # whether the column has no name in the file, and was given one


NOTHING_DECLARED = Declared()


class Schema(Value):
    """The names of a table's columns, and what is known about them before their types are decided."""

    names: tuple[str, ...]
    numeric: Mask  # the columns that hold numbers in the first rows
    stored_as_text: Mask  # the columns that can hold cells such as 007
    declared: Mapping[str, Declared] = {}  # by name, for the columns that have anything declared
    has_header: bool = True
    is_all_measurements: bool = False  # true for a bare array, whatever its cells look like
    is_sparse: bool = False  # if so, the table's blocks can have `sparse` rows
    transposed_from: tuple[str, ...] = ()  # the file's own columns, if it was transposed

    def __getitem__(self, name: str) -> Declared:
        return self.declared.get(name, NOTHING_DECLARED)

    @cached
    def finder(self) -> Names:
        return Names(self.names, is_transposed=bool(self.transposed_from))

    @cached
    def _fields(self) -> dict[str, int]:
        return {name: field for field, name in enumerate(self.names)}

    def field(self, name: str) -> int:
        """Return the position of the column with exactly this name."""
        return self._fields[name]

    def is_numeric(self, name: str) -> bool:
        return bool(self.numeric[self.field(name)])

    def having(self, *roles: Role) -> list[str]:
        """Return the columns that are declared to have one of these roles."""
        return [name for name, declared in self.declared.items() if declared.role in roles]

    def with_role(self, name: str, role: Role) -> "Schema":
        return replace(self, declared={**self.declared, name: replace(self[name], role=role)})

    def with_columns(self, columns: Mapping[str, Declared], numeric: Sequence[bool] | bool = False) -> "Schema":
        """Return a copy with these columns. Each replaces the column of the same name, or else is added at the end."""
        names = (*self.names, *(name for name in columns if name not in self.names))
        padding = (0, len(names) - len(self.names))
        fields = list(map(names.index, columns))
        is_numeric = np.pad(self.numeric, padding)
        is_numeric[fields] = numeric
        is_text = np.pad(self.stored_as_text, padding, constant_values=True)
        return replace(
            self, names=names, numeric=is_numeric, stored_as_text=is_text, declared={**self.declared, **columns}
        )
