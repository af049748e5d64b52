"""The passes that some steps need before the rows can be summed up."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from pca_cli.core.steps.categories import learn_categories
from pca_cli.core.steps.step import Rows, Step, Survey
from pca_cli.passes.dataset import Dataset
from pca_cli.passes.intake import Intake, fitted_rows, read_rows
from pca_cli.settings.fitting import MissingPolicy
from pca_cli.tables.blocks import Block
from pca_cli.tables.scan import add_up
from pca_cli.values import replace


def with_steps_learned(dataset: Dataset, intake: Intake, steps: Sequence[Step], categorical: Sequence[str]) -> Intake:
    """The intake has no steps or categories yet. Each step learns from the rows as the earlier ones leave them."""
    preparation = intake.preparation
    if categorical:
        survey = _survey(dataset, replace(intake, text=categorical))
        categories = learn_categories(categorical, survey, dataset.reading.na, preparation.missing == "drop")
        preparation = replace(preparation, categories=categories)
    for step in steps:
        learned = step.for_columns(preparation.inputs).learn(
            _survey(dataset, replace(intake, preparation=preparation, text=step.needs))
        )
        preparation = replace(preparation, steps=(*preparation.steps, learned))
    return replace(intake, preparation=preparation)


def _survey(dataset: Dataset, intake: Intake) -> Survey:
    def survey(measure: Callable[[Rows], Any]) -> Any:
        work = partial(_measure_block, measure, intake.preparation.missing, intake.preparation.inputs)
        return read_rows(dataset, intake, work, add_up, keep=True).total

    return survey


def _measure_block(measure: Callable[[Rows], Any], missing: MissingPolicy, inputs: Sequence[str], block: Block) -> Any:
    """A gap in a category can cost a row its place, but the categories' own columns come after the steps."""
    block = fitted_rows(missing, block)
    return measure(block.with_values(inputs, block.values[:, : len(inputs)]))
