"""The step that records --diff in a model."""

from pca_cli.core.steps.step import Step
from pca_cli.wording import column_name


class Difference(Step, tag="diff"):
    """Marks the point among the steps at which each row is replaced by its difference from the previous row.

    The previous row may be in another block, so the differences are computed by a reshape and not by this step.
    """

    column: str  # the column along which the differences are taken

    @property
    def caption(self) -> str:
        return f"changes along {column_name(self.column)}"

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.column,)
