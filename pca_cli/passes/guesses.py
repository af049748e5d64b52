"""Tracks the columns whose types were guessed from the first rows, and checks the guesses after a full pass."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from pca_cli.errors import ColumnError, PcaError
from pca_cli.passes.columns import other_columns_in_files
from pca_cli.passes.dataset import Dataset
from pca_cli.passes.reshapes import Recipe
from pca_cli.settings.expressions import COMPARISONS, Expression
from pca_cli.settings.fitting import FitSettings
from pca_cli.tables.blocks import Request
from pca_cli.tables.columns.column import Column, Role
from pca_cli.tables.notes import Notes
from pca_cli.tables.reshaping.typed import Typed
from pca_cli.wording import option, quoted

# These roles depend on the cells, so the first rows can suggest the wrong one.
_PROVISIONAL = (Role.EMPTY, Role.OTHER_TYPE, Role.ID, Role.YEAR, Role.COUNTER, Role.ALMOST_EMPTY)


class TypeGuesses:
    """The guessed types that matter to a fit: those of possible measurements, and of columns that options use."""

    def __init__(self, dataset: Dataset, recipe: Recipe, fitting: FitSettings) -> None:
        self._dataset = dataset
        self._table = table = dataset.typed
        self._recipe = recipe
        self._fitting = fitting
        self._other_columns = self._other_columns_in_files()
        provisional = (table.column(name) for name, role in self._other_columns.items() if role in _PROVISIONAL)
        self._may_be_measurements = list(filter(_may_be_a_measurement, provisional))
        keys = [*fitting.by, *fitting.shaping().pivot_columns[:1]]
        self._grouping = table.schema.finder.matching([*keys, *fitting.remove, *fitting.protect, *fitting.categorical])
        order = table.schema.finder.matching([fitting.diff or ""])
        used = map(table.column, [*table.known(recipe.expression_columns), *self._grouping, *order])
        self._used_by_options = {column.name: column for column in used if column.is_guess}

    @property
    def columns_to_profile(self) -> list[str]:
        """The columns that the pass must profile, because a wrong guess about them would raise no error.

        Arithmetic and --diff raise an error at a cell of the wrong type, so the columns that only they read are left
        out.
        """
        table = self._table
        used = self._used_by_options
        in_expressions = [name for name in table.known(self._recipe.expression_columns) if name in used]
        not_numbers = [
            name for name in in_expressions if not used[name].profile.holds_numbers or used[name].is_categorical
        ]
        copied_or_compared = table.known(list(_copied_or_compared_columns(self._recipe.expressions)))
        whole_numbers = [name for name in copied_or_compared if name in used and used[name].profile.is_whole]
        grouping = [name for name in self._grouping if name in used]
        other_columns = [column.name for column in self._may_be_measurements]
        return list(dict.fromkeys([*other_columns, *not_numbers, *whole_numbers, *grouping]))

    @property
    def may_read_a_pipe_again(self) -> bool:
        """True if a guess may well be wrong, in which case piped input is copied so that it can be read twice.

        Nearly every table has labels or ids, and their types seldom change, so they alone do not justify a copy.
        """
        may_change = any(
            column.type != "text" and column.default_role is not Role.ID for column in self._may_be_measurements
        )
        return self._dataset.files.outline.size is None and (may_change or bool(self._used_by_options))

    def check_after_pass(self, notes: Notes) -> bool:
        """Replace the guesses by what a full pass has shown, and return whether any of them was wrong."""
        self._table.confirm(notes)
        wrong = self._wrong_guesses()
        if wrong and not self._dataset.files.can_restart:
            raise PcaError(
                f"Column {quoted(wrong[0])} changes type after its first rows, and a pipe cannot be read again. "
                f"Give its type with {option('type')}, or save the data as a file."
            )
        return bool(wrong)

    def check_after_error(self, error: PcaError) -> bool:
        """Confirm by a pass the guesses that may have caused the error, and return whether any of them was wrong."""
        suspects = [*self._used_by_options, *(error.columns if isinstance(error, ColumnError) else ())]
        with suppress(PcaError):  # the first error is the one to report
            if self._dataset.files.can_restart:
                self._table.confirm_by_a_pass(Request((), self._table.known(suspects)), self._dataset.new_pass())
                return bool(self._wrong_guesses())
        return False

    def _wrong_guesses(self) -> list[str]:
        """Return the columns whose role or type has changed since it was guessed."""
        used = self._used_by_options
        with_other_types = [name for name, guess in used.items() if not guess.is_read_like(self._table.column(name))]
        with_other_roles = sorted(self._other_columns.keys() ^ self._other_columns_in_files().keys())
        return [*with_other_roles, *with_other_types]

    def _other_columns_in_files(self) -> dict[str, Role]:
        return other_columns_in_files(Typed(self._dataset.scored_files, self._table.types), self._fitting)


def _may_be_a_measurement(column: Column) -> bool:
    is_stated = column.basis in ("given", "source") and not column.has_value_labels
    return column.is_guess and not is_stated and not column.profile.holds_times


def _copied_or_compared_columns(expressions: Sequence[Expression]) -> Iterator[str]:
    """Yield the columns that --set copies with their type, or that are compared with each other, as long ids may be."""
    for expression in expressions:
        if expression.root.kind == "column":
            yield expression.root.text
        for node in expression.root.walk():
            columns = [operand.text for operand in node.operands if operand.kind == "column"]
            if node.kind in COMPARISONS and len(columns) > 1:
                yield from columns
