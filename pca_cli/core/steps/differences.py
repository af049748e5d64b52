"""--diff, as a model remembers it."""

from pca_cli.core.steps.step import Step
from pca_cli.wording import column_name


class Difference(Step, tag="diff"):
    """Marks where among the steps the differences are taken.

    A difference needs the row before, which may be in another block. So the reshape `Differenced` takes them.
    """

    column: str

    @property
    def caption(self) -> str:
        return f"changes along {column_name(self.column)}"

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.column,)
