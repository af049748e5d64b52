"""Relating the columns that were not analysed to each component: is PC1 my treatment or my batch?"""

import logging
import re
from dataclasses import dataclass
from itertools import compress

import numpy as np

from pca_cli.analysis import Analysis, Extras
from pca_cli.core.arrays import Matrix, Vector
from pca_cli.core.association import Correlation, CorrelationRatio
from pca_cli.files.metadata import Matches
from pca_cli.files.names import tidy
from pca_cli.files.numbers import NumberFormat
from pca_cli.files.roles import CLASS_NAMES, Tally, is_id_name
from pca_cli.wording import listed

log = logging.getLogger(__name__)

MOST_GROUPS = 10_000
# Whole numbers under such a name are codes: batch 3 is not more than batch 2.
_GROUP_NAME = re.compile("|".join([*CLASS_NAMES, "batch", "group", "cluster", "plate"]), re.IGNORECASE)


@dataclass(frozen=True)
class Relation:
    column: str
    measure: str
    rows: int
    strengths: Vector


def relations(analysis: Analysis) -> list[Relation]:
    model, extras, matches = analysis.model, Extras(analysis.extra_names, analysis.join), Matches()
    columns = [_Column(name, model.k, is_first=name == analysis.rows.names[0]) for name in extras.names]
    blocks = analysis.rows.map(
        analysis.request(extras), lambda b: (model.scores(b.values), b.numbers, *extras.cells(b))
    )
    for scores, numbers, cells, more_matches in blocks:
        matches.add(more_matches)
        scored = ~np.isnan(scores[:, 0])
        for column in columns:
            joined = analysis.join and column.name in analysis.join.names
            number_format = analysis.join.metadata.numbers if analysis.join and joined else numbers
            column.add(list(compress(cells[column.name], scored)), number_format, scores[scored])
    extras.report(matches)
    found = {column.name: column.relation() for column in columns}
    if skipped := [name for name, relation in found.items() if not relation]:
        log.info(f"Skipped, as ids or for holding one value: {listed(skipped)}.")
    if not any(found.values()):
        log.warning("No column is left to relate to the components. Carry one with --exclude, or add --meta.")
    return [relation for relation in found.values() if relation]


class _Column:
    """Gathers both measures, since only the whole column tells whether it holds numbers or categories."""

    def __init__(self, name: str, k: int, is_first: bool) -> None:
        self.name, self.is_first, self.tally, self.correlation = name, is_first, Tally(), Correlation()
        self.by_label: CorrelationRatio | None = CorrelationRatio(k)
        self.by_code: CorrelationRatio | None = CorrelationRatio(k)

    def add(self, cells: list[str], number_format: NumberFormat, scores: Matrix) -> None:
        tally = Tally.of(cells, number_format)
        self.tally += tally
        if tally.numbers:
            values = number_format.read(cells)
            there = np.isfinite(values)
            self.correlation.add(values[there], scores[there])
            self.by_code = _grouped(self.by_code, list(map(str, values[there])) if self.by_code else [], scores[there])
        if self.by_label:
            # Only a blank is missing here: NA can be a region, and - a treatment.
            labels = list(map(tidy, cells))
            self.by_label = _grouped(self.by_label, list(filter(None, labels)), scores[list(map(bool, labels))])

    def relation(self) -> Relation | None:
        tally, is_id = self.tally, not self.name or is_id_name(self.name)
        is_text = tally.texts > tally.numbers
        if self.is_first and tally.is_counter():
            return None
        if not is_text and (tally.fractions or not (is_id or _GROUP_NAME.fullmatch(self.name))):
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
        if others := self.tally.numbers + self.tally.texts - moments.count:
            log.warning(f"{others:,} cells of {self.name} are not numbers, and take no part in its r.")
        return Relation(self.name, "r", moments.count, strengths)


def _grouped(ratio: CorrelationRatio | None, labels: list[str], scores: Matrix) -> CorrelationRatio | None:
    """The ratio with these rows added; None from when it has too many groups to hold."""
    if ratio:
        ratio.add(labels, scores)
    return ratio if ratio and len(ratio.groups) <= MOST_GROUPS else None
