"""The check `counts`: a transform meant for raw counts is applied to data that is already normalised."""

from collections.abc import Iterator, Sequence

from pca_cli.core.steps.step import Step
from pca_cli.tables.checks.failed_check import FailedCheck
from pca_cli.tables.stack import Stack
from pca_cli.wording import option


def check_counts(files: Stack, steps: Sequence[Step]) -> Iterator[FailedCheck]:
    """Fail if the first step expects counts but the first file holds values that are not counts."""
    value = files.first.non_count_value() if steps and steps[0].is_for_counts else None
    if value is not None:
        problem = f"{files.first.name} has values such as {value:.4g}, which are not counts"
        problem += f", so {steps[0].name} may normalise it twice"
        remedy = f"Choose the layer of counts with {option('sheet')}, or leave out {option('transform')}"
        yield FailedCheck("counts", problem, remedy)
