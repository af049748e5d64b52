"""The columns of a table, and what its file declares about them."""

from collections.abc import Mapping, Sequence

import numpy as np

from pca_cli.core.arrays import Mask
from pca_cli.settings.reading import ColumnType
from pca_cli.tables.columns.column import Role
from pca_cli.tables.names import Names
from pca_cli.values import Value, cached, replace


class Declared(Value):
    """What a file says of one column. It is believed before anything that the name or the cells suggest."""

    type: ColumnType | None = None  # a dtype of numbers declares none, since ids and codes have it too
    role: Role | None = None
    label: str = ""  # a longer name, for --names
    value_labels: Mapping[str, str] = {}  # by the cell that each stands for
    stored_type: object = None  # a dtype or an Arrow type, which output that has types keeps
    is_computed: bool = False  # by --set
    is_nameless: bool = False  # so that its name is made up


NOTHING_DECLARED = Declared()


class Schema(Value):
    names: tuple[str, ...]
    numeric: Mask  # the columns that hold numbers in the head
    stored_as_text: Mask  # the columns that can hold cells such as 007
    declared: Mapping[str, Declared] = {}  # by name, for the columns that have anything declared
    has_header: bool = True
    is_all_measurements: bool = False  # as a bare array is, whatever its cells look like
    is_sparse: bool = False  # then its blocks can have `sparse` rows
    transposed_from: tuple[str, ...] = ()  # the file's own columns, if it was transposed

    def __getitem__(self, name: str) -> Declared:
        return self.declared.get(name, NOTHING_DECLARED)

    @cached
    def finder(self) -> Names:
        return Names(self.names, is_transposed=bool(self.transposed_from))

    def field(self, name: str) -> int:
        """The position of the column with exactly this name."""
        return self.names.index(name)

    def is_numeric(self, name: str) -> bool:
        return bool(self.numeric[self.field(name)])

    def having(self, *roles: Role) -> list[str]:
        return [name for name, declared in self.declared.items() if declared.role in roles]

    def with_role(self, name: str, role: Role) -> "Schema":
        return replace(self, declared={**self.declared, name: replace(self[name], role=role)})

    def with_columns(self, columns: Mapping[str, Declared], numeric: Sequence[bool] | bool = False) -> "Schema":
        """A column takes the place of one with its name, or else comes last."""
        names = (*self.names, *(name for name in columns if name not in self.names))
        room = (0, len(names) - len(self.names))
        fields = list(map(names.index, columns))
        is_numeric = np.pad(self.numeric, room)
        is_numeric[fields] = numeric
        is_text = np.pad(self.stored_as_text, room, constant_values=True)
        return replace(
            self, names=names, numeric=is_numeric, stored_as_text=is_text, declared={**self.declared, **columns}
        )
