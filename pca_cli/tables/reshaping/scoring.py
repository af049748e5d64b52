"""Convert answers in words to numeric scores, for --likert."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import partial

from pca_cli import log
from pca_cli.settings.likert import Scale
from pca_cli.tables.blocks import Block, Part, Request, map_blocks
from pca_cli.tables.cells.cells import Cells, FloatCells
from pca_cli.tables.cells.likert import score_answers
from pca_cli.tables.cells.numbers import PLAIN, TEXT
from pca_cli.tables.notes import Notes
from pca_cli.tables.schema import Declared
from pca_cli.tables.table import Pass, Reshape, Table
from pca_cli.wording import listed


class Scored(Reshape):
    """A table in which the answers on Likert scales are replaced by their scores.

    An answer that is not on its scale stays as text, so that it stops the run only if its row is analysed.
    """

    def __init__(self, source: Table, scales: Mapping[str, Scale]) -> None:
        super().__init__(source)
        self._scales = scales
        declared = {name: Declared("number", label=source.schema[name].label) for name in scales}
        self.schema = source.schema.with_columns(declared, numeric=True)

    def head(self, field: int) -> Cells:
        scale = self._scales.get(self.names[field])
        return score_answers(super().head(field), scale) if scale else super().head(field)

    def parts(self, request: Request, run: Pass) -> Iterable[Part]:
        wanted = {*request.numeric, *request.others}
        scales = {name: scale for name, scale in self._scales.items() if name in wanted}
        parts = self.source.parts(request.without(scales).with_others(scales), run)
        return map_blocks(parts, partial(_score_block, scales, request))

    def log_summary(self, notes: Notes) -> None:
        super().log_summary(notes)
        by_scale = defaultdict(list)
        for name, scale in self._scales.items():
            by_scale[scale].append(name)
        for scale, names in by_scale.items():
            scores = ", ".join(f"{answer} = {score}" for score, answer in enumerate(scale, 1))
            log.info(f"Scored {listed(names)} as {scores}.")


def with_scores(files: Table, scales: Mapping[str, Scale]) -> Table:
    """Return the table with its Likert columns scored, or unchanged if there are no scales."""
    return Scored(files, scales) if scales else files


def _score_block(scales: Mapping[str, Scale], request: Request, block: Block) -> Block:
    cells = {name: score_answers(block.cells[name], scale) for name, scale in scales.items()}
    values = {j: _as_values(cells[name]) for j, name in enumerate(request.numeric) if name in cells}
    return block.with_cells(cells).with_columns(request.numeric).with_values_from(values)


def _as_values(cells: Cells) -> Cells:
    """Return the scores without their original text, unless an error message may need to quote it.

    Otherwise an answer such as "over 50%" would be mistaken for a number with a unit.
    """
    return cells if TEXT in cells.numbers else FloatCells(cells.numbers, PLAIN)
