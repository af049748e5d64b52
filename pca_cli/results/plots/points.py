"""Gathering the rows to draw, in one pass and bounded memory."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pca_cli.core.arrays import Indices, Matrix, Vector, generator
from pca_cli.core.model import Projected
from pca_cli.core.moments import Moments
from pca_cli.core.thinning import MOST_POINTS, worth_drawing
from pca_cli.errors import PcaError
from pca_cli.results.analysis import Analysis
from pca_cli.settings import Picture
from pca_cli.tables.blocks import Block
from pca_cli.tables.kinds import is_id_name
from pca_cli.tables.names import tidy
from pca_cli.tables.numbers import TEXT, NumberFormat

MOST_GROUPS = 1000  # that are counted; a column with more has no groups worth the name

Cells = NDArray[np.object_]  # of text


@dataclass(frozen=True)
class Rows:
    """Arrays with an entry for each row."""

    xy: Matrix
    numbers: Indices  # counting the table's rows from 1
    lots: Vector
    groups: Indices  # positions in `Groups.sizes`
    colours: Cells
    labels: Cells

    def take(self, chosen: Indices) -> "Rows":
        return Rows(*(getattr(self, part.name)[chosen] for part in fields(self)))

    @staticmethod
    def joined(parts: list["Rows"]) -> "Rows":
        return Rows(*(np.concatenate([getattr(rows, part.name) for rows in parts]) for part in fields(Rows)))


@dataclass
class Groups:
    """The values of the colour column over all rows, in order of first sight."""

    sizes: Counter[str] = field(default_factory=Counter)
    moments: dict[str, Moments] = field(default_factory=dict)
    overflowed: bool = False

    def add(self, cells: Cells, xy: Matrix, with_moments: bool) -> Indices:
        """Count these rows, and give each its group's position; -1 for a group that is not counted."""
        codes, values = pd.factorize(cells, use_na_sentinel=False)
        position_of = {name: position for position, name in enumerate(self.sizes)}
        positions = np.full(len(values), -1)
        for code, (value, count) in enumerate(zip(values[: 2 * MOST_GROUPS], np.bincount(codes), strict=False)):
            if (name := tidy(value)) not in position_of and len(position_of) == MOST_GROUPS:
                self.overflowed = True
                continue
            positions[code] = position_of.setdefault(name, len(position_of))
            self.sizes[name] += int(count)
            if with_moments:
                more = Moments.of(xy[codes == code])
                self.moments[name] = Moments.merged([self.moments[name], more]) if name in self.moments else more
        return positions[codes]


@dataclass(frozen=True)
class Points:
    rows: Rows  # those to draw
    count: int  # of all that could be drawn
    groups: Groups
    colour_name: str | None
    colour_format: NumberFormat
    label_name: str | None

    @property
    def sampling_note(self) -> str:
        shown = len(self.rows.xy)
        return (
            f"A sample of {shown:,} is drawn, which keeps the extremes and rare groups." if shown < self.count else ""
        )


def gather(analysis: Analysis, picture: Picture, place: Callable[[Projected], Matrix], spread: Vector) -> Points:
    """`place` turns rows into coordinates, and `spread` is the size of an ordinary one."""
    model, names = (analysis.model, analysis.all_names)
    colour = None if picture.color is None else names.select_one(picture.color, "--color")
    if picture.label is None:
        label = _naming_column(analysis, ids_will_do=picture.kind == "outliers")
    else:
        label = None if picture.label == "none" else names.select_one(picture.label, "--label")
    groups, random = Groups(), generator(model.convergence.solver.seed)

    def read(block: Block, rows: Projected) -> tuple[Matrix, Cells, Cells]:
        blank = [""] * len(block.lines)
        colours, labels = (
            np.array(blank if name is None else block.text[name], dtype=object) for name in (colour, label)
        )
        return place(rows), colours, labels

    def thin(results: Iterator[tuple[Matrix, Cells, Cells]], share: int) -> Rows:
        seen, waiting = 0, list[Rows]()
        for xy, colours, labels in results:
            there = np.flatnonzero(~np.isnan(xy).any(axis=1))
            positions = groups.add(colours[there], xy[there], picture.ellipse)
            lots = random.random(len(there))
            waiting.append(Rows(xy[there], seen + there + 1, lots, positions, colours[there], labels[there]))
            seen += len(xy)
            if sum(len(rows.xy) for rows in waiting) > 5 * MOST_POINTS:
                waiting = [_thinned(waiting, spread, groups)]
        return _thinned(waiting, spread, groups)

    outcome = analysis.scan([name for name in (colour, label) if name is not None], read, thin)
    if not (count := outcome.facts.rows - outcome.facts.dropped):
        raise PcaError(f"{analysis.rows.name} has no complete rows to draw.")
    return Points(outcome.total, count, groups, colour, analysis.number_format(colour), label)


def _thinned(parts: list[Rows], spread: Vector, groups: Groups) -> Rows:
    rows = Rows.joined(parts)
    return rows.take(worth_drawing(rows.xy / spread, rows.lots, rows.groups * (not groups.overflowed)))


def _naming_column(analysis: Analysis, ids_will_do: bool) -> str | None:
    """The first carried column that gives the rows at the head different names."""
    ids = []
    for name in analysis.carried:
        cells = analysis.rows.head(name)
        if len(set(cells)) >= 0.9 * len(cells) > 0:
            if (analysis.number_format(name).read(cells) == TEXT).mean() > 0.5:
                return name
            ids += [name] * is_id_name(name)
    return ids[0] if ids and ids_will_do else None
