"""Read the answers on a Likert scale, which are written in words, as the scores 1, 2, 3, …."""

from collections.abc import Iterable, Sequence

import numpy as np

from pca_cli.core.arrays import Vector
from pca_cli.settings.likert import Scale, normalise_answer, scale_text
from pca_cli.tables.cells.cells import Cells, TextCells
from pca_cli.tables.cells.numbers import PLAIN, TEXT, NumberFormat
from pca_cli.values import cached
from pca_cli.wording import option, quoted, shell_quoted


class LikertFormat(NumberFormat):
    """A format that reads each answer as its position on the scale.

    A cell that is neither on the scale nor missing counts as text, even if it is a number.
    """

    scale: Scale = ()

    def read(self, cells: Sequence[str]) -> Vector:
        values = super().read(cells)
        unscored = np.where(np.isnan(values), np.nan, TEXT).tolist()
        by_value = map(self._scores_by_value.get, values.tolist(), unscored)
        return np.array(list(map(self._scores.get, map(normalise_answer, cells), by_value)), np.float64)

    def describe_off_scale(self, cell: str) -> str:
        """Return the error message for a cell that is not on the scale."""
        problem = f"{quoted(cell)} is not on the scale {scale_text(self.scale)}."
        if PLAIN.read([cell])[0] in range(1, len(self.scale) + 1):
            return f"{problem} If it is the score of an answer, replace it with the answer itself."
        return (
            f"{problem} If it means that no answer was given, mark it as missing "
            f"with {option('na', cell, quote=shell_quoted)}. Otherwise correct it, or add it to {option('likert')}."
        )

    @cached
    def _scores(self) -> dict[str, float]:
        """The score of each folded answer, with NaN for the markers of --na."""
        scores = {normalise_answer(answer): float(score) for score, answer in enumerate(self.scale, 1)}
        return scores | dict.fromkeys(map(normalise_answer, self.na), np.nan)

    @cached
    def _scores_by_value(self) -> dict[float, float]:
        """The score of each numeric answer by its value, so that 2.0 matches the answer 2."""
        values = PLAIN.read(self.scale).tolist()
        return {value: float(score) for score, value in enumerate(values, 1) if np.isfinite(value)}


def score_answers(cells: Cells, scale: Scale) -> Cells:
    """Return the same cells in a format that makes their `numbers` the scores on `scale`."""
    texts = cells.texts
    if cells.storage == "numbers":  # the texts are then value labels, and --na may name their numeric codes
        texts = ["" if is_missing else text for text, is_missing in zip(texts, np.isnan(cells.numbers), strict=True)]
    return TextCells(texts, LikertFormat(cells.format.decimal, cells.format.na, scale=scale))


def words_on_scales(scales: Iterable[Scale]) -> set[str]:
    """Return the answers on these scales that are not numbers, in their folded form."""
    return {normalise_answer(answer) for scale in scales for answer in scale if PLAIN.read([answer])[0] == TEXT}
