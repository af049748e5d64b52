"""A transform for counts, of a matrix that has been normalised already."""

from collections.abc import Iterator, Sequence

from pca_cli.core.steps.step import Step
from pca_cli.tables.doubts.doubt import Doubt
from pca_cli.tables.stack import Stack
from pca_cli.wording import option


def count_doubts(files: Stack, steps: Sequence[Step]) -> Iterator[Doubt]:
    value = files.first.sign_of_normalising() if steps and steps[0].is_for_counts else None
    if value is not None:
        seen = f"{files.first.name} has values such as {value:.4g}, which are no counts"
        seen += f", so {steps[0].name} may normalise it twice"
        yield Doubt(
            "counts", seen, f"Choose the layer of counts with {option('sheet')}, or leave out {option('transform')}"
        )
