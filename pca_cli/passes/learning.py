"""The passes that some steps, and categories, need before the rows can be summed up."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from pca_cli.core.arrays import Matrix
from pca_cli.core.steps.categories import Category, level_of
from pca_cli.core.steps.preparation import Preparation
from pca_cli.core.steps.step import Step
from pca_cli.core.summary.moments import ColumnMoments
from pca_cli.errors import PcaError
from pca_cli.passes.columns import Columns
from pca_cli.passes.rows import fitted_rows, read_rows
from pca_cli.tables.blocks import Block
from pca_cli.tables.scan import add_up
from pca_cli.values import replace
from pca_cli.wording import quoted

MOST_LEVELS = 2000
MOST_LEVELS_A_ROW = 0.7


def learned(columns: Columns, bare: Preparation, steps: Sequence[Step]) -> Preparation:
    """`bare` has no steps or categories yet. Each step learns from the rows as the earlier ones leave them."""
    preparation = replace(bare, categories=_categories(columns, bare)) if columns.categorical else bare
    for step in steps:
        step = step.learn(partial(_measure, columns, preparation))
        preparation = replace(preparation, steps=(*preparation.steps, step))
    return preparation


def _measure(columns: Columns, preparation: Preparation, step: Step, function: Callable[[Matrix], Matrix]) -> Any:
    work = partial(_moments, preparation, step, function)
    return read_rows(columns.table, columns.intake(preparation), work, add_up, keep=True).total


def _moments(preparation: Preparation, step: Step, function: Callable[[Matrix], Matrix], block: Block) -> ColumnMoments:
    block = fitted_rows(preparation.missing, block)
    rows = block.values[:, : len(preparation.inputs)]
    preparation.check(step, rows, block.place)
    return ColumnMoments.of(function(rows), block.row_weights)


def _categories(columns: Columns, bare: Preparation) -> tuple[Category, ...]:
    work = partial(_levels, columns.categorical, bare, columns.table.reading.na)
    counts: Counter[tuple[str, str]] = read_rows(columns.table, columns.intake(bare), work, add_up, keep=True).total
    categories = []
    for name in columns.categorical:
        levels = {level: count for (column, level), count in counts.items() if column == name}
        if len(levels) > min(MOST_LEVELS, max(2, MOST_LEVELS_A_ROW * sum(levels.values()))) or not levels:
            raise _too_many_levels(name, len(levels), sum(levels.values()))
        categories.append(Category(name, tuple(sorted(levels))))
    return tuple(categories)


def _levels(names: Sequence[str], bare: Preparation, markers: Sequence[str], block: Block) -> Counter[tuple[str, str]]:
    block = fitted_rows(bare.missing, block)
    levels = {}
    for name in names:
        level = {cell: level_of(cell, markers) for cell in set(block.text[name])}
        if len(level) > 2 * MOST_LEVELS:  # so that an id is refused at its first block
            raise _too_many_levels(name, len(level), len(block))
        levels[name] = np.array(list(map(level.__getitem__, block.text[name])), dtype=object)
    is_fitted = np.all([cells.astype(bool) for cells in levels.values()], axis=0) | (bare.missing != "drop")
    counts = {name: Counter(levels[name][is_fitted]) for name in names}
    return Counter({(name, one): count for name in names for one, count in counts[name].items() if one})


def _too_many_levels(name: str, levels: int, rows: int) -> PcaError:
    return PcaError(
        f"Column {quoted(name)} has {levels:,} levels in {rows:,} rows, so it is no category: it may have from 1 to "
        f"{MOST_LEVELS:,}, and well fewer than rows. Merge its levels, or leave it out of --categorical."
    )
