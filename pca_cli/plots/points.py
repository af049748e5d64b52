"""Gathering the rows to draw, in one pass and bounded memory."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pca_cli import account
from pca_cli.analysis import Analysis, Extras
from pca_cli.core.arrays import Indices, Matrix, Vector, generator
from pca_cli.core.moments import Moments
from pca_cli.core.thinning import MOST_POINTS, worth_drawing
from pca_cli.errors import PcaError
from pca_cli.files.blocks import Block
from pca_cli.files.census import Census, count_gaps
from pca_cli.files.metadata import Matches
from pca_cli.files.names import Names, tidy
from pca_cli.files.numbers import TEXT, NumberFormat
from pca_cli.files.roles import is_id_name
from pca_cli.settings import Picture

MOST_GROUPS = 1000  # that are counted; a column with more has no groups worth the name

Cells = NDArray[Any]  # text from a carried column, or numbers from an analysed one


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
        if self.overflowed and cells.dtype.kind == "f":
            return np.full(len(cells), -1)
        codes, values = pd.factorize(cells, use_na_sentinel=False)
        position_of = {name: position for position, name in enumerate(self.sizes)}
        positions = np.full(len(values), -1)
        for code, (value, count) in enumerate(zip(values[: 2 * MOST_GROUPS], np.bincount(codes), strict=False)):
            if (name := as_text(value)) not in position_of and len(position_of) == MOST_GROUPS:
                self.overflowed = True
                continue
            positions[code] = position_of.setdefault(name, len(position_of))
            self.sizes[name] += int(count)
            if with_moments:
                more = Moments.of(xy[codes == code])
                self.moments[name] = self.moments[name] + more if name in self.moments else more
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


def as_text(cell: str | float) -> str:
    return tidy(cell) if isinstance(cell, str) else "" if np.isnan(cell) else f"{cell:.15g}"


def gather(analysis: Analysis, picture: Picture, place: Callable[[Matrix], Matrix], spread: Vector) -> Points:
    """`place` turns standardised rows into coordinates, and `spread` is the size of an ordinary one."""
    model, names = (analysis.model, analysis.all_names)
    colour = None if picture.color is None else names.select_one(picture.color, "--color")
    if picture.label is None:
        label = _naming_column(analysis, ids_will_do=picture.kind == "outliers")
    else:
        label = None if picture.label == "none" else names.select_one(picture.label, "--label")
    # An analysed column is at hand as numbers. Any other is read as text.
    wanted = [name for name in dict.fromkeys([colour, label]) if name is not None]
    in_model = Names(model.columns).find
    extras = Extras([name for name in wanted if name in analysis.extra_names or in_model(name) is None], analysis.join)

    def read(block: Block) -> tuple[Matrix, Cells, Cells, Census, Matches]:
        text, matches = extras.cells(block)

        def cells(name: str | None) -> Cells:
            if name is None:
                return np.full(len(block.values), "", dtype=object)
            return np.array(text[name], dtype=object) if name in text else block.values[:, in_model(name)].copy()

        gaps = count_gaps(block.values, model.preparation.missing)
        return place(model.standardise(block.values)), cells(colour), cells(label), gaps, matches

    random = generator(model.convergence.solver.seed)
    census, matches, groups, waiting = Census(), Matches(), Groups(), list[Rows]()
    for xy, colours, labels, more, more_matches in analysis.rows.map(analysis.request(extras), read):
        there = np.flatnonzero(~np.isnan(xy).any(axis=1))
        positions = groups.add(colours[there], xy[there], picture.ellipse)
        waiting.append(
            Rows(
                xy[there], census.rows + there + 1, random.random(len(there)), positions, colours[there], labels[there]
            )
        )
        census += more
        matches.add(more_matches)
        if sum(len(rows.xy) for rows in waiting) > 5 * MOST_POINTS:
            waiting = [_thinned(waiting, spread, groups)]
    extras.report(matches)
    if analysis.is_saved_model:
        account.tell_new_rows(analysis.rows, model, census)
    if census.rows == census.dropped:
        raise PcaError(f"{analysis.rows.name} has no complete rows to draw.")
    join = analysis.join
    numbers = join.metadata.numbers if join and colour in join.names else analysis.rows.head.layout.numbers
    return Points(_thinned(waiting, spread, groups), census.rows - census.dropped, groups, colour, numbers, label)


def _thinned(parts: list[Rows], spread: Vector, groups: Groups) -> Rows:
    rows = Rows.joined(parts)
    return rows.take(worth_drawing(rows.xy / spread, rows.lots, rows.groups * (not groups.overflowed)))


def _naming_column(analysis: Analysis, ids_will_do: bool) -> str | None:
    """The first carried column that gives the rows at the head different names."""
    head, ids = analysis.rows.head, []
    for name in analysis.carried:
        position = head.layout.names.index(name)
        cells = [row.cells[position] for row in head.rows]
        if len(set(cells)) >= 0.9 * len(cells) > 0:
            if (head.layout.numbers.read(cells) == TEXT).mean() > 0.5:
                return name
            ids += [name] * (not name or is_id_name(name))
    return ids[0] if ids and ids_will_do else None
