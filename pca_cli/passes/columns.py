"""The roles of a table's columns: guessed from its head, and settled by the pass."""

from collections.abc import Sequence
from itertools import filterfalse

from pca_cli.core.steps.preparation import Preparation
from pca_cli.errors import PcaError
from pca_cli.passes.rows import Intake
from pca_cli.settings import Fitting, require
from pca_cli.tables.doubts import registry as doubts
from pca_cli.tables.names import Names
from pca_cli.tables.roles.assignment import (
    PROVISIONAL,
    Choice,
    Role,
    assign_roles,
    having,
    head_profiles,
    implied_roles,
)
from pca_cli.tables.roles.kinds import Profile
from pca_cli.tables.screening import Screen
from pca_cli.tables.table import Table
from pca_cli.values import Value, cached, replace
from pca_cli.wording import counted, listed, quoted


class Columns(Value):
    table: Table
    choice: Choice
    profiles: dict[str, Profile]
    roles: dict[str, Role]  # of the carried columns

    @classmethod
    def from_head(cls, table: Table, fitting: Fitting, key: str | None) -> "Columns":
        """`key` names an id column to carry."""
        choice = _choice(table, fitting, key)
        profiles = head_profiles(table.first)
        rows_to_come = 0 if table.is_all_in_head else 20 * table.likely_rows or 1e9  # compression hides rows
        columns = cls(table, choice, profiles, assign_roles(table.names, profiles, choice, rows_to_come))
        if choice.chosen is None and not fitting.categorical:
            doubts.refuse_long_form(table, columns.analysed, columns.carried)
        if not columns.may_change and not table.is_all_in_head:
            columns.require_two()
        return columns

    @cached
    def analysed(self) -> tuple[str, ...]:
        return tuple(filterfalse(self.roles.__contains__, self.table.names))

    @property
    def carried(self) -> list[str]:
        return list(self.roles)

    @property
    def categorical(self) -> list[str]:
        return having(self.roles, Role.CATEGORY)

    @property
    def row_weights(self) -> str | None:
        return next(iter(having(self.roles, Role.WEIGHTS)), None)

    def intake(self, preparation: Preparation, profiled: Sequence[str] = ()) -> Intake:
        screen = Screen.of(self.table, self.carried)
        is_chosen = self.choice.chosen is not None
        return Intake(preparation, screen, self.categorical, profiled, reads_truth=is_chosen, weighs=True)

    @property
    def watched(self) -> list[str]:
        """The columns whose roles the rest of the table could overturn."""
        provisional = [name for name in having(self.roles, *PROVISIONAL) if name in self.profiles]
        return [] if self.table.is_all_in_head else provisional

    @property
    def may_change(self) -> bool:
        """Whether that is likely enough to be worth a copy of a pipe."""
        return any(self.roles[name] not in (Role.TEXT, Role.ID) for name in self.watched)

    def settled(self, of_all_rows: dict[str, Profile]) -> "Columns":
        if not of_all_rows and self.table.is_all_in_head:
            return self
        # Whether 007 marks an id was settled by the head, against the other columns.
        seen = {name: replace(one, padded=self.profiles[name].padded) for name, one in of_all_rows.items()}
        profiles = self.profiles | seen
        settled = replace(self, profiles=profiles, roles=assign_roles(self.table.names, profiles, self.choice))
        for name in self.roles:
            if name not in settled.roles and not self.table.can_restart:
                raise PcaError(
                    f"Column {quoted(name)} was taken for {self.roles[name].value}, but holds measurements "
                    "further down, and a pipe cannot be read again. Settle it with --columns or --exclude."
                )
        return settled

    def require_two(self) -> None:
        if len(self.analysed) + len(self.categorical) < 2:
            aside = listed(f"{name or '(unnamed)'} ({self.roles[name].value})" for name in self.carried)
            raise PcaError(
                f"{self.table.name} has {counted(len(self.analysed), 'column')} to analyse, and PCA needs two. It was "
                f"read as: {self.table.first.description}. {f'Set aside: {aside}. ' if aside else ''}"
                "Check --delimiter, --decimal, --skip-rows and --columns."
            )


def _choice(table: Table, fitting: Fitting, key: str | None) -> Choice:
    names = Names(table.names, table.first.is_transposed)
    chosen = set(names.select(fitting.columns, "--columns")) if fitting.columns else None
    # Under --transpose, an item that names a column of the file has already kept it from becoming a row.
    in_file = Names(table.first.annotations)
    excluded = names.select([item for item in names.items(fitting.exclude) if in_file.find(item) is None], "--exclude")
    implied = implied_roles(table.first)
    if key is not None and (position := names.find(key)) is not None:
        implied.setdefault(table.names[position], Role.KEY)
    categorical = names.select(fitting.categorical, "--categorical")
    weights = [] if fitting.row_weights is None else [names.select_one(fitting.row_weights, "--row-weights")]
    twice = set(categorical).intersection([*excluded, *weights])
    require(not twice, f"--categorical analyses {listed(sorted(twice))}, which --exclude or --row-weights sets aside.")
    by_role = {Role.EXCLUDED: excluded, Role.CATEGORY: categorical, Role.WEIGHTS: weights}
    given = {name: role for role, some in by_role.items() for name in some}
    return Choice(chosen, given, implied)
