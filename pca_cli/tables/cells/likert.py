"""Reading answers in words as the scores 1, 2, 3, …."""

from collections.abc import Iterable, Sequence

import numpy as np

from pca_cli.core.arrays import Vector
from pca_cli.settings.likert import Scale, folded, scale_text
from pca_cli.tables.cells.cells import Cells, TextCells
from pca_cli.tables.cells.numbers import PLAIN, TEXT, NumberFormat
from pca_cli.values import cached
from pca_cli.wording import option, quoted, shell_quoted


class LikertFormat(NumberFormat):
    """Any cell that is neither on the scale nor a gap is text, even if it is a number."""

    scale: Scale = ()

    def read(self, cells: Sequence[str]) -> Vector:
        values = super().read(cells)
        unscored = np.where(np.isnan(values), np.nan, TEXT).tolist()
        by_value = map(self._scores_by_value.get, values.tolist(), unscored)
        return np.array(list(map(self._scores.get, map(folded, cells), by_value)), np.float64)

    def message(self, cell: str) -> str:
        """The message for a cell that is not on the scale."""
        seen = f"{quoted(cell)} is not on the scale {scale_text(self.scale)}."
        if PLAIN.read([cell])[0] in range(1, len(self.scale) + 1):
            return f"{seen} It may be the score of an answer. Write the answer in its place."
        return (
            f"{seen} If it means that no answer was given, mark it as missing "
            f"with {option('na', cell, quote=shell_quoted)}. Otherwise correct it, or add it to {option('likert')}."
        )

    @cached
    def _scores(self) -> dict[str, float]:
        scores = {folded(answer): float(score) for score, answer in enumerate(self.scale, 1)}
        return scores | dict.fromkeys(map(folded, self.na), np.nan)

    @cached
    def _scores_by_value(self) -> dict[float, float]:
        """The answer 2 may also be written as 2.0."""
        values = PLAIN.read(self.scale).tolist()
        return {value: float(score) for score, value in enumerate(values, 1) if np.isfinite(value)}


def scored(cells: Cells, scale: Scale) -> Cells:
    """The same cells, whose numbers are now their scores."""
    texts = cells.texts
    if cells.storage == "numbers":  # then the texts are value labels, and --na may name the codes behind them
        texts = ["" if is_gap else text for text, is_gap in zip(texts, np.isnan(cells.numbers), strict=True)]
    return TextCells(texts, LikertFormat(cells.format.decimal, cells.format.na, scale=scale))


def words_on_scales(scales: Iterable[Scale]) -> set[str]:
    """The answers that are not numbers, folded."""
    return {folded(answer) for scale in scales for answer in scale if PLAIN.read([answer])[0] == TEXT}
