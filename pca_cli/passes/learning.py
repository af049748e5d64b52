"""The passes that some steps need before the rows can be summed up."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from pca_cli.core.steps.categories import learn_categories
from pca_cli.core.steps.step import Rows, Step, Survey
from pca_cli.passes.intake import Intake, fitted_rows, read_rows
from pca_cli.passes.settling import Settling
from pca_cli.settings.fitting import MissingPolicy
from pca_cli.tables.blocks import Block
from pca_cli.tables.scan import add_up
from pca_cli.values import replace


def with_steps_learned(settling: Settling, intake: Intake, steps: Sequence[Step]) -> Intake:
    """The intake has no steps or categories yet. Each step learns from the rows as the earlier ones leave them."""
    preparation = intake.preparation
    columns = settling.columns
    steps = [step.for_columns(preparation.inputs) for step in steps]
    # Every pass asks for the same text, so that the later ones can be served from the first one's blocks.
    intake = replace(intake, text=[*columns.categorical, *(name for step in steps for name in step.needs)])
    if columns.categorical:
        markers = columns.dataset.reading.na
        survey = _survey(settling, intake)
        categories = learn_categories(columns.categorical, survey, markers, preparation.missing == "drop")
        preparation = replace(preparation, categories=categories)
    for step in steps:
        learned = step.learn(_survey(settling, replace(intake, preparation=preparation)), preparation.missing)
        preparation = replace(preparation, steps=(*preparation.steps, learned))
    return replace(intake, preparation=preparation, text=())


def _survey(settling: Settling, intake: Intake) -> Survey:
    def survey(measure: Callable[[Rows], Any]) -> Any:
        work = partial(_measure_block, measure, intake.preparation.missing, intake.preparation.inputs)
        read = partial(read_rows, settling.columns.dataset, work=work, gather=add_up, keep=True)
        return settling.read(intake, read).total

    return survey


def _measure_block(measure: Callable[[Rows], Any], missing: MissingPolicy, inputs: Sequence[str], block: Block) -> Any:
    """A gap in a category can cost a row its place, but the categories' own columns come after the steps."""
    block = fitted_rows(missing, block)
    return measure(block.with_values(inputs, block.values[:, : len(inputs)]))
