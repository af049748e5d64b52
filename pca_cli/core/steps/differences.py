"""--diff, as a model remembers it."""

from pca_cli.core.steps.step import Step


class Difference(Step, tag="diff"):
    """It needs each row's neighbour, so the table takes the differences, between the steps before and after it."""

    column: str

    @property
    def caption(self) -> str:
        return f"changes along {self.column}"

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.column,)
