"""A transform for counts, of a matrix that has been normalised already."""

from collections.abc import Iterator, Sequence

from pca_cli.core.steps.step import Step
from pca_cli.tables.checks.failed_check import FailedCheck
from pca_cli.tables.stack import Stack
from pca_cli.wording import option


def check_counts(files: Stack, steps: Sequence[Step]) -> Iterator[FailedCheck]:
    value = files.first.sign_of_normalising() if steps and steps[0].is_for_counts else None
    if value is not None:
        seen = f"{files.first.name} has values such as {value:.4g}, which are no counts"
        seen += f", so {steps[0].name} may normalise it twice"
        yield FailedCheck(
            "counts", seen, f"Choose the layer of counts with {option('sheet')}, or leave out {option('transform')}"
        )
