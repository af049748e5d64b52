"""The roles of a table's columns: guessed from its head, and settled by the pass."""

from dataclasses import dataclass, replace

from pca_cli.errors import PcaError
from pca_cli.settings import Fitting
from pca_cli.tables.kinds import Profile
from pca_cli.tables.names import Names
from pca_cli.tables.roles import PROVISIONAL, Choice, Role, assign_roles, having, head_profiles
from pca_cli.tables.table import Table
from pca_cli.wording import counted, listed, quoted


@dataclass(frozen=True)
class Columns:
    table: Table
    choice: Choice
    profiles: dict[str, Profile]
    roles: dict[str, Role]

    @classmethod
    def from_head(cls, table: Table, fitting: Fitting, key: str | None) -> "Columns":
        """`key` names an id column to carry."""
        choice, profiles = _choice(table, fitting, key), head_profiles(table.first)
        columns = cls(table, choice, profiles, assign_roles(table.names, profiles, choice, not table.is_all_in_head))
        if not columns.may_change and not table.is_all_in_head:
            columns.require_two()
        return columns

    @property
    def analysed(self) -> tuple[str, ...]:
        return tuple(having(self.roles, Role.ANALYSED))

    @property
    def carried(self) -> list[str]:
        return [name for name, role in self.roles.items() if role is not Role.ANALYSED]

    @property
    def labels(self) -> list[str]:
        return sorted(self.carried, key=bool)[:1]

    @property
    def watched(self) -> list[str]:
        """The columns whose roles the rest of the table could overturn."""
        return [] if self.table.is_all_in_head else having(self.roles, *PROVISIONAL)

    @property
    def may_change(self) -> bool:
        """Whether that is likely enough to be worth a copy of a pipe."""
        return any(self.roles[name] not in (Role.TEXT, Role.ID) for name in self.watched)

    def settled(self, of_all_rows: dict[str, Profile]) -> "Columns":
        profiles = self.profiles | of_all_rows
        settled = replace(self, profiles=profiles, roles=assign_roles(self.table.names, profiles, self.choice, False))
        for name in settled.analysed:
            if self.roles[name] is not Role.ANALYSED and not self.table.can_restart:
                raise PcaError(
                    f"Column {quoted(name)} began as {self.roles[name].value}, but holds measurements further down, "
                    "and a pipe cannot be read again. Settle it with --columns or --exclude."
                )
        return settled

    def require_two(self) -> None:
        if len(self.analysed) < 2:
            aside = listed(f"{name or '(unnamed)'} ({self.roles[name].value})" for name in self.carried)
            raise PcaError(
                f"{self.table.name} has {counted(len(self.analysed), 'column')} to analyse, and PCA needs two. It was "
                f"read as: {self.table.first.description}. {f'Set aside: {aside}. ' if aside else ''}"
                "Check --delimiter, --decimal, --skip-rows and --columns."
            )


def _choice(table: Table, fitting: Fitting, key: str | None) -> Choice:
    names = Names(table.names)
    chosen = set(names.select(fitting.columns, "--columns")) if fitting.columns else None
    # Under --transpose, an item that names a column of the file has already kept it from becoming a row.
    in_file = Names(table.first.annotations)
    excluded = names.select([item for item in names.items(fitting.exclude) if in_file.find(item) is None], "--exclude")
    position = None if key is None else names.find(key)
    key = None if position is None else table.names[position]
    return Choice(chosen, set(excluded), key, table.names[0] if table.first.is_transposed else "")
