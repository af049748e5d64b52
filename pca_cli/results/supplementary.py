"""Relating the columns that were not analysed to each component: is PC1 my treatment or my batch?"""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from pca_cli import log
from pca_cli.core.arrays import Matrix, Vector
from pca_cli.core.model import Model
from pca_cli.core.statistics.association import Correlation, CorrelationRatio, holm, p_value
from pca_cli.core.steps.effects import RemoveEffects
from pca_cli.core.steps.levels import NO_LEVEL, factorize
from pca_cli.passes.preprocessing import fitted_rows
from pca_cli.results.analysis import Analysis
from pca_cli.tables.blocks import Block
from pca_cli.tables.cells.cells import Cells
from pca_cli.tables.cells.dates import DAY_OR_MONTH
from pca_cli.tables.columns.column import Column, Role
from pca_cli.tables.names import type_option
from pca_cli.values import Value, replace
from pca_cli.wording import column_phrase, counted, listed, option, quoted


class Relation(Value):
    """Each sequence has an entry for each component."""

    column: str
    measure: Literal["r", "eta2"]
    rows: int
    effective_rows: float
    strengths: Vector
    terms: int = 1  # one for a slope, and one fewer than there are groups
    ends: Sequence[tuple[str, str]] = ()  # the groups with the lowest and the highest mean score


class Test(Value):
    relation: Relation
    component: int  # from 0
    p: float
    p_holm: float = 1

    @property
    def value(self) -> float:
        return float(self.relation.strengths[self.component])

    @property
    def share(self) -> float:
        """Of the component's variance."""
        return self.value**2 if self.relation.measure == "r" else self.value


class Relating:
    """Gathers, a block at a time, how each column beside the analysed ones goes with the components."""

    def __init__(self, analysis: Analysis) -> None:
        table = analysis.table
        self.names = [name for name in analysis.carried if table.schema[name].role is not Role.SCORE_GROUP]
        columns = analysis.columns(self.names)
        self._columns = {name: _relating(name, column, analysis) for name, column in columns.items()}

    def add(self, block: Block, scores: Matrix) -> None:
        block = fitted_rows("drop", replace(block, values=scores))
        weights = np.ones(len(block)) if block.row_weights is None else block.row_weights
        for name, column in self._columns.items():
            if column:
                column.add(block.cells[name], block.values, weights)

    def found(self) -> list[Relation]:
        found = {name: column.relation() if column else None for name, column in self._columns.items()}
        skipped = [name for name, relation in found.items() if not relation]
        if skipped:
            log.info(f"Not related to the components, being ids or holding one value: {listed(skipped)}.")
        return [relation for relation in found.values() if relation]


def relations(analysis: Analysis) -> list[Relation]:
    relating = Relating(analysis)
    weighs = analysis.model.preparation.row_weights in analysis.carried
    analysis.visit(relating.names, relating.add, lambda block, rows: (block, rows.scores), weighs)
    found = relating.found()
    if not found:
        log.warning(f"No column is left to relate to the components. Add some with {option('meta')}.")
    return found


def tests_of(model: Model, found: Sequence[Relation]) -> list[Test]:
    """Of each column with each component. A column that shaped the fit gets none, since that would be circular."""
    shaping = _columns_that_shaped(model)
    circular = [relation.column for relation in found if relation.column in shaping]
    if circular:
        log.info(f"Not tested, having shaped the fit: {listed(circular)}.")
    tests = []
    for relation in found:
        rows = relation.effective_rows - model.decomposition.lost_rows
        for component in range(0 if relation.column in shaping else model.k):
            test = Test(relation, component, p=1)
            tests.append(replace(test, p=p_value(test.share, relation.terms, rows)))
    adjusted = holm(np.array([test.p for test in tests]))
    return [replace(test, p_holm=p) for test, p in zip(tests, adjusted.tolist(), strict=True)]


def _columns_that_shaped(model: Model) -> set[str]:
    preparation = model.preparation
    names = {category.column for category in preparation.categories}
    for step in preparation.steps:
        if isinstance(step, RemoveEffects):
            names.update(covariate.column for covariate in (*step.removed, *step.protected))
    return names


class _ByAmount:
    """Pearson's r, for numbers and times."""

    def __init__(self, name: str, column: Column) -> None:
        self._name = name
        self._column = column
        self._correlation = Correlation()
        self._misfits = 0

    def add(self, cells: Cells, scores: Matrix, weights: Vector) -> None:
        amounts = self._column.amounts(cells)
        there = np.isfinite(amounts)
        self._misfits += int(np.isinf(amounts).sum())
        self._correlation.add(amounts[there], scores[there], weights[there])

    def relation(self) -> Relation | None:
        moments = self._correlation.moments
        strengths = self._correlation.result()
        if moments is None or strengths is None:
            return None
        column = self._column
        subject = column_phrase(self._name)
        if self._misfits:
            log.warning(f"The r of {subject} leaves out {counted(self._misfits, 'cell')} with no {column.type} in it.")
        if column.needs_a_given_type and len(column.profile.values) <= moments.count / 2:
            as_groups = type_option([self._name], "group")
            log.warning(f"The {subject} gets an r. If its few numbers stand for groups, give {as_groups}.")
        return Relation(self._name, "r", moments.count, moments.weight**2 / moments.squared_weight, strengths)


class _ByGroup:
    """The correlation ratio η², for all other types."""

    def __init__(self, name: str, column: Column, k: int) -> None:
        self._name = name
        self._column = column
        self._groups = CorrelationRatio(k)

    def add(self, cells: Cells, scores: Matrix, weights: Vector) -> None:
        if self._groups.has_room:
            codes, levels = factorize(cells, self._column.gaps)
            there = codes != NO_LEVEL
            self._groups.add(list(map(levels.__getitem__, codes[there].tolist())), scores[there], weights[there])

    def relation(self) -> Relation | None:
        groups = self._groups
        strengths = groups.result()
        # With a group for nearly every row, η² is near 1 whatever the scores are.
        has_few_groups = groups.has_room and len(groups.groups) <= groups.rows * (0.5 if self._column.is_id else 0.8)
        if strengths is None or not has_few_groups:
            return None
        labels = list(map(str, groups.groups))
        ends = [(labels[means.argmin()], labels[means.argmax()]) for means in groups.means.T]
        return Relation(self._name, "eta2", groups.rows, groups.effective_rows, strengths, len(labels) - 1, ends)


def _relating(name: str, column: Column, analysis: Analysis) -> _ByAmount | _ByGroup | None:
    if column.is_ambiguous:
        ambiguity = DAY_OR_MONTH.format(column=column_phrase(name), cell=quoted(min(column.profile.labels)))
        log.warning(f"{ambiguity} The dates are taken as groups.")
    if column.is_categorical or column.is_ambiguous:
        return _ByGroup(name, column, analysis.model.k)
    return None if column.is_id else _ByAmount(name, column)
