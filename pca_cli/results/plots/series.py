"""What a column gives the points: groups, each with its colour and shape, or a quantity."""

from collections.abc import Collection, Sequence

import numpy as np

from pca_cli import log
from pca_cli.core.arrays import Mask, Vector
from pca_cli.core.groups import GROUP_NAMES
from pca_cli.core.steps.levels import NO_LEVEL
from pca_cli.core.summary.moments import Moments
from pca_cli.errors import PcaError
from pca_cli.results.plots.canvas import BLUE, GREY, PALETTE
from pca_cli.results.plots.points import Points
from pca_cli.tables.cells.dates import days
from pca_cli.tables.names import Names, tidy
from pca_cli.tables.roles.kinds import Profile, kind_of
from pca_cli.tables.roles.role import Role
from pca_cli.values import Value
from pca_cli.wording import listed, natural_order, quoted

MARKERS = "os^DvPX*"  # with the palette's 13 colours, no pair repeats in a legend
STROKES = "x+1234|"  # for the ways of being missing
MOST_CODES = 12  # whole numbers or dates with more values than this are a quantity
MOST_IN_LEGEND = 40


class Series(Value):
    name: str
    members: Mask
    colour: str
    marker: str
    moments: Moments | None = None


class Quantity(Value):
    values: Vector  # NaN where there is none
    are_dates: bool = False


def quantity(points: Points, name: str, fewest_dates: int = MOST_CODES + 1) -> Quantity | None:
    """None for names and class codes. A column that --order speaks of is one of groups."""
    cells = points.cells(name)
    kinds = set(map(tidy, cells))
    if len(kinds) <= MOST_IN_LEGEND and points.picture.order and not unknown_levels(kinds, points.picture.order):
        return None
    profile = Profile.of(cells, points.formats[name])
    kind = kind_of(name, profile)
    if kind in (Role.TEXT, Role.EMPTY):
        try:
            times = days(cells, name) if len(kinds) >= fewest_dates else None
        except PcaError as error:
            log.warning(f"{error} They are taken as categories.")
            return None
        return None if times is None else Quantity(times, are_dates=True)
    is_group = kind is Role.CLASS or name in GROUP_NAMES
    most = MOST_IN_LEGEND if is_group else min(MOST_CODES, max(2, points.count / 2))
    if not profile.fractions and len(profile.levels) <= most:
        return None
    values = points.values(name)
    return Quantity(np.where(np.isfinite(values), values, np.nan))


def colour_series(points: Points) -> list[Series]:
    rows = points.rows
    sizes = points.groups.sizes
    moments = points.groups.moments
    if points.picture.color is None:
        return [Series("", np.ones(len(rows.xy), dtype=bool), BLUE, "o", moments.get(""))]
    members = {name: rows.groups == position for position, name in enumerate(sizes)}
    known = [name for name, _ in sizes.most_common() if name.lower() not in NO_LEVEL]
    named = in_order(known[: MOST_IN_LEGEND - (len(known) > MOST_IN_LEGEND)], points.picture.order)
    series = [
        Series(name, members[name], PALETTE[i % len(PALETTE)], MARKERS[i % len(MARKERS)], moments.get(name))
        for i, name in enumerate(named)
    ]
    for i, name in enumerate(name for name in sizes if name.lower() in NO_LEVEL):
        series.append(Series(name or "(missing)", members[name], GREY, STROKES[i % len(STROKES)]))
    others = f"{len(known) - len(named):,}{'+' if points.groups.overflowed else ''} others"
    return [*series, Series(others, ~np.any([one.members for one in series], axis=0), GREY, ".")]


def shape_series(points: Points, name: str) -> list[Series]:
    cells = np.array([tidy(cell) or "(missing)" for cell in points.cells(name)], dtype=object)
    levels = in_order(set(cells), points.picture.order)
    if len(levels) > len(MARKERS):
        too_many = f"{quoted(name)} has {len(levels):,}"
        raise PcaError(f"--shape can tell {len(MARKERS)} values apart, and {too_many}. Use --color.")
    return [Series(level, cells == level, "", marker) for level, marker in zip(levels, "o^sDvPX*", strict=False)]


def in_order(levels: Collection[str], order: Sequence[str]) -> list[str]:
    """Those that --order names come first."""
    finder = Names(sorted(levels, key=natural_order))
    places = [place for place in map(finder.find, finder.items(order)) if place is not None]
    return list(dict.fromkeys([*(finder.names[place] for place in places), *finder.names]))


def unknown_levels(levels: Collection[str], order: Sequence[str]) -> list[str]:
    finder = Names(list(levels))
    return [item for item in finder.items(order) if finder.find(item) is None]


def check_order(points: Points) -> None:
    picture = points.picture
    if not picture.order:
        return
    columns = [name for name in (picture.color, picture.shape, picture.x) if name is not None]
    levels = dict.fromkeys(tidy(cell) for name in columns for cell in points.cells(name))
    unknown = unknown_levels(levels, picture.order)
    if unknown:
        raise PcaError(f"--order: there is no group {quoted(unknown[0])}. The groups are: {listed(levels, 20)}.")
