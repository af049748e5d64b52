"""Relating the columns that were not analysed to each component: is PC1 my treatment or my batch?"""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress

import numpy as np

from pca_cli.core.arrays import Matrix, Vector
from pca_cli.core.association import Correlation, CorrelationRatio
from pca_cli.results.analysis import Analysis
from pca_cli.tables.kinds import Kind, Profile, is_id_name, kind_of
from pca_cli.tables.names import tidy
from pca_cli.tables.numbers import NumberFormat
from pca_cli.wording import listed

log = logging.getLogger(__name__)

MOST_GROUPS = 10_000


@dataclass(frozen=True)
class Relation:
    column: str
    measure: str
    rows: int
    strengths: Vector


def relations(analysis: Analysis) -> list[Relation]:
    k, names = analysis.model.k, analysis.extra_names
    columns = [
        _Column(name, k, analysis.number_format(name), is_first=name == analysis.rows.names[0]) for name in names
    ]

    def gather(results: Iterator[tuple[dict[str, list[str]], Matrix]], share: int) -> None:
        for text, scores in results:
            scored = ~np.isnan(scores[:, 0])
            for column in columns:
                column.add(list(compress(text[column.name], scored)), scores[scored])

    analysis.scan(names, lambda block, rows: (block.text, rows.scores), gather)
    found = {column.name: column.relation() for column in columns}
    if skipped := [name for name, relation in found.items() if not relation]:
        log.info(f"Skipped, as ids or for holding one value: {listed(skipped)}.")
    if not any(found.values()):
        log.warning("No column is left to relate to the components. Add some with --meta.")
    return [relation for relation in found.values() if relation]


class _Column:
    """Gathers both measures, since only the whole column tells whether it holds numbers or categories."""

    def __init__(self, name: str, k: int, numbers: NumberFormat, is_first: bool) -> None:
        self.numbers = numbers
        self.name, self.is_first, self.profile, self.correlation = name, is_first, Profile(), Correlation()
        self.by_label: CorrelationRatio | None = CorrelationRatio(k)
        self.by_code: CorrelationRatio | None = CorrelationRatio(k)

    def add(self, cells: list[str], scores: Matrix) -> None:
        profile = Profile.of(cells, self.numbers)
        self.profile += profile
        if profile.numbers:
            values = self.numbers.read(cells)
            there = np.isfinite(values)
            self.correlation.add(values[there], scores[there])
            self.by_code = _grouped(self.by_code, list(map(str, values[there])) if self.by_code else [], scores[there])
        if self.by_label:
            # Only a blank is missing here: NA can be a region, and - a treatment.
            labels = list(map(tidy, cells))
            self.by_label = _grouped(self.by_label, list(filter(None, labels)), scores[list(map(bool, labels))])

    def relation(self) -> Relation | None:
        profile, is_id, kind = self.profile, is_id_name(self.name), kind_of(self.name, self.profile)
        is_text = kind is Kind.TEXT
        if self.is_first and profile.is_counter():
            return None
        if kind in (Kind.MEASUREMENT, Kind.YEAR):
            return self._as_numbers()
        groups = self.by_label if is_text else self.by_code
        rows = int(groups.counts.sum()) if groups else 0
        # With a group for nearly every row, η² is near 1 whatever the scores are.
        if groups and len(groups.groups) <= rows * (0.5 if is_id or not is_text else 0.8):
            strengths = groups.result()
            return None if strengths is None else Relation(self.name, "eta2", rows, strengths)
        return None if is_text or is_id else self._as_numbers()

    def _as_numbers(self) -> Relation | None:
        moments, strengths = self.correlation.moments, self.correlation.result()
        if moments is None or strengths is None:
            return None
        if others := self.profile.numbers + self.profile.texts - moments.count:
            log.warning(f"{others:,} cells of {self.name} are not numbers, and take no part in its r.")
        return Relation(self.name, "r", moments.count, strengths)


def _grouped(ratio: CorrelationRatio | None, labels: list[str], scores: Matrix) -> CorrelationRatio | None:
    """The ratio with these rows added; None from when it has too many groups to hold."""
    if ratio:
        ratio.add(labels, scores)
    return ratio if ratio and len(ratio.groups) <= MOST_GROUPS else None
