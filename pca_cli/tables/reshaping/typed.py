"""Give the columns of a table their types, and confirm the guessed types during a pass over all the rows."""

from collections.abc import Collection, Iterable, Sequence
from functools import partial

from pca_cli.tables.blocks import Block, Part, Request, map_blocks
from pca_cli.tables.columns.column import Column
from pca_cli.tables.columns.deciding import ColumnTypes
from pca_cli.tables.columns.profile import Profile
from pca_cli.tables.notes import Notes
from pca_cli.tables.scan import as_list, scan
from pca_cli.tables.table import Pass, Reshape, Table
from pca_cli.values import Sum, replace


class Profiles(Sum):
    """A note that holds the profile of each column whose type is still a guess."""

    by_name: dict[str, Profile]


class Typed(Reshape):
    """A table whose columns have types.

    This stage comes before --where, so that a column's type does not depend on which rows are kept.
    """

    def __init__(self, source: Table, types: ColumnTypes) -> None:
        super().__init__(source)
        self.types = types
        self._profiled: Sequence[str] = ()

    def column(self, name: str) -> Column:
        return self.types.column(self.source, name)

    def columns_to_examine(self) -> Collection[str]:
        return self.types.to_examine(self.schema)

    def columns_with_given_types(self) -> Collection[str]:
        return [name for name in self.types.given if name in self.names]

    def parts(self, request: Request, run: Pass) -> Iterable[Part]:
        if not self._profiled:
            return self.source.parts(request, run)
        parts = self.source.parts(request.with_others(self._profiled), run)
        return map_blocks(parts, partial(_with_profiles, self._profiled))

    def profile_in_each_pass(self, names: Sequence[str]) -> None:
        """Make each pass record the profiles of these columns, until `confirm` receives notes that contain them."""
        self._profiled = names

    def confirm(self, notes: Notes) -> None:
        """Confirm the guessed types from the notes of a pass, if that pass recorded profiles."""
        profiles = notes.get(Profiles)
        if profiles:
            self.types.confirm(profiles.by_name)
            self._profiled = ()

    def confirm_by_a_pass(self, request: Request, run: Pass) -> None:
        """Run an extra pass to confirm the types of the columns in `request.others`, if any of them is a guess."""
        self.profile_in_each_pass([name for name in request.others if self.column(name).is_guess])
        if self._profiled:
            self.confirm(scan(self, request, len, as_list, replace(run, will_reread=True)).notes)


def _with_profiles(names: Sequence[str], block: Block) -> Block:
    return block.with_notes(Profiles({name: Profile.of(block.cells[name]) for name in names}))
