"""The new names that --rename gives. They are for display only: options and calculations use the old names."""

from collections import Counter
from collections.abc import Iterable, Sequence

from pca_cli.core.steps.differences import Difference
from pca_cli.core.steps.effects import RemoveEffects
from pca_cli.core.steps.levels import spelling
from pca_cli.core.steps.preparation import Preparation
from pca_cli.core.steps.step import Step
from pca_cli.errors import PcaError
from pca_cli.values import Value, replace
from pca_cli.wording import option, quoted


class Renames(Value):
    """New names for components, columns and levels. Each dict maps old names to new ones."""

    components: dict[str, str] = {}
    columns: dict[str, str] = {}  # both the analysed columns and the other columns
    levels: dict[str, dict[str, str]] = {}  # keyed by the column's old name, then by the level's standard spelling

    def __bool__(self) -> bool:
        return bool(self.components or self.columns or self.levels)

    def component(self, name: str) -> str:
        return self.components.get(name, name)

    def column(self, name: str) -> str:
        return self.columns.get(name, name)

    def level(self, column: str | None, cell: str) -> str:
        """Return the new name of the cell's level, or the cell itself if there is none."""
        if column is None or column not in self.levels:
            return cell
        return self.levels[column].get(spelling(cell), cell)

    def cells(self, column: str, cells: list[str]) -> list[str]:
        """Return the cells of `column` with each renamed level replaced by its new name."""
        if column not in self.levels:
            return cells
        shown = {cell: self.level(column, cell) for cell in set(cells)}
        return [shown[cell] for cell in cells]

    def variables(self, preparation: Preparation, aliases: Sequence[str]) -> tuple[str, ...]:
        """Return the name to show for each analysed column: its new name, else its alias from --names, else its own."""
        indicators = {
            f"{category.column}={level}": f"{self.column(category.column)}={self.level(category.column, level)}"
            for category in preparation.categories
            for level in category.levels
        }
        shown = []
        for name, alias in zip(preparation.columns, aliases or preparation.columns, strict=True):
            fallback = indicators.get(name, name) if alias == name else alias
            shown.append(self.columns.get(name) or fallback)
        return tuple(shown)

    def in_preparation(self, preparation: Preparation) -> Preparation:
        """Return a copy of `preparation` with the new column names, for captions and sentences.

        The copy cannot be applied to rows, since they still have the old names.
        """
        categories = tuple(
            replace(category, column=self.column(category.column)) for category in preparation.categories
        )
        return replace(
            preparation,
            steps=tuple(map(self._rename_in_step, preparation.steps)),
            categories=categories,
            row_weights=preparation.row_weights and self.column(preparation.row_weights),
        )

    def require_distinct(self, shown: Iterable[str], what: str) -> None:
        """Raise PcaError if a new name occurs twice among the names that are `shown` together."""
        new_names = {*self.components.values(), *self.columns.values()}
        for name, count in Counter(shown).items():
            if count > 1 and name in new_names:
                raise name_clash(name, what)

    def _rename_in_step(self, step: Step) -> Step:
        if isinstance(step, Difference):
            return replace(step, column=self.column(step.column))
        if isinstance(step, RemoveEffects):
            removed = tuple(replace(effect, column=self.column(effect.column)) for effect in step.removed)
            protected = tuple(replace(effect, column=self.column(effect.column)) for effect in step.protected)
            return replace(step, removed=removed, protected=protected)
        return step


def name_clash(name: str, what: str) -> PcaError:
    """Return the error for two things that would get the same name. `what` is a plural noun, such as "columns"."""
    return PcaError(
        f"Two {what} would both be named {quoted(name)}. Give one of them another name with {option('rename')}."
    )
