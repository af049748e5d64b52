"""The guesses about column types that a fit rests on, until a pass has seen all the rows."""

from contextlib import suppress

from pca_cli.errors import ColumnError, PcaError
from pca_cli.passes.columns import carried_in_files
from pca_cli.passes.dataset import Dataset
from pca_cli.settings.expressions import parse_condition, parse_definition
from pca_cli.settings.options import FitPlan
from pca_cli.tables.blocks import Request
from pca_cli.tables.columns.column import Column, Role
from pca_cli.tables.notes import Notes
from pca_cli.tables.reshaping.typing import Typed
from pca_cli.wording import quoted

# These roles rest on the cells, so the head can be wrong about them.
_PROVISIONAL = (Role.EMPTY, Role.OTHER_TYPE, Role.ID, Role.YEAR, Role.COUNTER, Role.STRAY)


class Guesses:
    """Has the passes over a dataset profile the guessed columns, and says afterwards whether the guesses held."""

    def __init__(self, dataset: Dataset, plan: FitPlan) -> None:
        self._dataset = dataset
        self._fitting = fitting = plan.fitting
        self._carried = self._carried_in_files()
        table = dataset.typed
        expressions = [*map(parse_definition, plan.reading.set), *map(parse_condition, plan.reading.where)]
        computed_from = table.known([name for expression in expressions for name in expression.columns])
        keys = [*fitting.by, *fitting.shaping().pivot_columns[:1]]
        as_groups = table.schema.finder.matching([*keys, *fitting.remove, *fitting.protect, *fitting.categorical])
        as_order = table.schema.finder.matching([fitting.diff or ""])
        named = {name: table.column(name) for name in (*computed_from, *as_groups, *as_order)}
        self._named = {name: column for name, column in named.items() if column.is_guess}
        self._watched = [table.column(name) for name, role in self._carried.items() if role in _PROVISIONAL]
        self._watched = list(filter(_could_be_a_measurement, self._watched))

        # A cell that is no number or no time stops arithmetic and --diff by itself, so those columns need no profile.
        computed_from = [name for name in computed_from if named[name].type != "number" or named[name].profile.is_empty]
        profiled = [name for name in (*computed_from, *as_groups) if name in self._named]
        table.unconfirmed = list(dict.fromkeys([*(column.name for column in self._watched), *profiled]))

    @property
    def need_a_copy_of_a_pipe(self) -> bool:
        """Text and ids are seldom overturned, and nearly every table has some, so they are not worth a copy."""
        may_change = any(column.type != "text" and column.role is not Role.ID for column in self._watched)
        return self._dataset.files.outline.size is None and (may_change or bool(self._named))

    def hold(self, notes: Notes) -> bool:
        """Whether the whole columns, as these notes show them, agree with the guesses."""
        self._dataset.typed.confirm(notes)
        overturned = self._overturned()
        if overturned and not self._dataset.files.can_restart:
            raise PcaError(
                f"Column {quoted(overturned[0])} holds other things further down than at its top, and a pipe cannot "
                "be read again. Give its type with --type, or save the data as a file."
            )
        return not overturned

    def caused(self, error: PcaError) -> bool:
        """Whether an error may have come of a wrong guess. Finding out takes a pass."""
        suspects = [*self._named, *(error.columns if isinstance(error, ColumnError) else ())]
        table = self._dataset.typed
        with suppress(PcaError):  # the first error is the one to report
            if self._dataset.files.can_restart:
                table.confirm_by_a_pass(Request((), table.known(suspects)), self._dataset.new_pass())
                return bool(self._overturned())
        return False

    def _overturned(self) -> list[str]:
        table = self._dataset.typed
        changed = [name for name, column in self._named.items() if not column.is_read_like(table.column(name))]
        return [*sorted(self._carried.keys() ^ self._carried_in_files().keys()), *changed]

    def _carried_in_files(self) -> dict[str, Role]:
        return carried_in_files(Typed(self._dataset.files, self._dataset.typed.types), self._fitting)


def _could_be_a_measurement(column: Column) -> bool:
    is_stated = column.basis in ("--type", "source") and not column.has_value_labels
    return column.is_guess and not is_stated and not column.profile.holds_times
