"""Relating the columns that were not analysed to each component: is PC1 my treatment or my batch?"""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from pca_cli import log
from pca_cli.core.arrays import Matrix, Vector
from pca_cli.core.model import Model
from pca_cli.core.statistics.association import Correlation, CorrelationRatio, holm, p_value
from pca_cli.core.steps.effects import RemoveEffects
from pca_cli.passes.intake import fitted_rows
from pca_cli.results.analysis import Analysis
from pca_cli.tables.blocks import Block
from pca_cli.tables.cells.numbers import NumberFormat
from pca_cli.tables.cells.text import as_text
from pca_cli.tables.names import tidy
from pca_cli.tables.roles.kinds import Profile, kind_of
from pca_cli.tables.roles.naming import is_id_name
from pca_cli.tables.roles.role import Role
from pca_cli.values import Value, replace
from pca_cli.wording import listed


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
        self.names = [name for name in analysis.carried if table.schema[name].role is not Role.GROUP]
        self._columns = [
            _Column(name, analysis.model.k, table.number_format(name), is_first=name == table.names[0])
            for name in self.names
        ]

    def add(self, block: Block, scores: Matrix) -> None:
        block = fitted_rows("drop", replace(block, values=scores))
        weights = np.ones(len(block)) if block.row_weights is None else block.row_weights
        for column in self._columns:
            column.add(block.text[column.name], block.values, weights)

    def found(self) -> list[Relation]:
        found = {column.name: column.relation() for column in self._columns}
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
        log.warning("No column is left to relate to the components. Add some with --meta.")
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


class _Column:
    """Gathers both measures, since only the whole column tells whether it holds numbers or categories."""

    def __init__(self, name: str, k: int, numbers: NumberFormat, is_first: bool) -> None:
        self.numbers = numbers
        self.name = name
        self.is_first = is_first
        self.profile = Profile()
        self.correlation = Correlation()
        self.by_label = CorrelationRatio(k)
        self.by_code = CorrelationRatio(k)

    def add(self, cells: list[str], scores: Matrix, weights: Vector) -> None:
        profile = Profile.of(cells, self.numbers)
        self.profile += profile
        if profile.numbers:
            values = self.numbers.read(cells)
            there = np.isfinite(values)
            self.correlation.add(values[there], scores[there], weights[there])
            self.by_code.add(values[there].tolist(), scores[there], weights[there])
        if self.by_label.has_room:
            # Only a blank is missing here: NA can be a region, and - a treatment.
            label_of = {cell: tidy(cell) for cell in set(cells)}
            labels = list(map(label_of.__getitem__, cells))
            there = np.fromiter(map(bool, labels), bool, len(labels))
            self.by_label.add(list(filter(None, labels)), scores[there], weights[there])

    def relation(self) -> Relation | None:
        is_id = is_id_name(self.name)
        kind = kind_of(self.name, self.profile)
        is_text = kind is Role.TEXT
        if self.is_first and self.profile.is_counter():
            return None
        if kind in (Role.MEASUREMENT, Role.YEAR):
            return self._as_numbers()
        groups = self.by_label if is_text else self.by_code
        # With a group for nearly every row, η² is near 1 whatever the scores are.
        if groups.has_room and len(groups.groups) <= groups.rows * (0.5 if is_id or not is_text else 0.8):
            return self._as_groups(groups)
        return None if is_text or is_id else self._as_numbers()

    def _as_groups(self, groups: CorrelationRatio) -> Relation | None:
        strengths = groups.result()
        if strengths is None:
            return None
        labels = list(map(as_text, groups.groups))
        ends = [(labels[means.argmin()], labels[means.argmax()]) for means in groups.means.T]
        return Relation(self.name, "eta2", groups.rows, groups.effective_rows, strengths, len(labels) - 1, ends)

    def _as_numbers(self) -> Relation | None:
        moments = self.correlation.moments
        strengths = self.correlation.result()
        if moments is None or strengths is None:
            return None
        others = self.profile.numbers + self.profile.texts - moments.count
        if others:
            log.warning(f"{others:,} cells of {self.name} are not numbers, and take no part in its r.")
        return Relation(self.name, "r", moments.count, moments.weight**2 / moments.squared_weight, strengths)
