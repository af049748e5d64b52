"""What a column gives the points: groups, each with its colour and shape, or a quantity."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from matplotlib import dates

from pca_cli import log
from pca_cli.core.arrays import Mask, Vector
from pca_cli.core.summary.moments import Moments
from pca_cli.errors import PcaError
from pca_cli.results.plots.palette import Palette
from pca_cli.results.plots.points import Points
from pca_cli.results.plots.style import grey
from pca_cli.settings.checks import require
from pca_cli.tables.cells.dates import DAY_OR_MONTH
from pca_cli.tables.columns.column import Column
from pca_cli.tables.names import Names, type_option
from pca_cli.values import Value
from pca_cli.wording import column_phrase, counted, listed, natural_order, option, quoted

MARKERS = "os^DvPX*"
STROKES = "x+1234|"  # for the ways of being missing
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


def quantity(points: Points, name: str) -> Quantity | None:
    """None if the column is shown as groups. So is one that may be groups, or whose values --order names."""
    column = points.columns[name]
    has_repeats = len(column.profile.values) <= max(2, points.count / 2)
    if column.is_categorical or (column.may_be_groups and has_repeats) or not np.isfinite(points.amounts(name)).any():
        return None
    order = points.plot_settings.order
    levels = set(points.levels(name)) if order else set()
    if order and len(levels) <= MOST_IN_LEGEND and not unknown_levels(levels, order):
        return None
    if column.is_ambiguous:
        log.warning(f"{ambiguity(points, name)} The dates are taken as groups.")
        return None
    amounts = points.amounts(name)
    return Quantity(np.where(np.isfinite(amounts), amounts, np.nan), are_dates=column.type == "time")


def time_formatter(locator: Any, column: Column) -> Any:
    """Times of day are held as times on 1970-01-01, a date that must not be shown."""
    if column.profile.counts.clocks:
        formats = ["%H:%M"] * 5 + [
            "%H:%M:%S"
        ]  # for ticks that are years, months, days, hours, minutes or seconds apart
        return dates.ConciseDateFormatter(  # type: ignore[no-untyped-call]
            locator, formats=formats, zero_formats=formats, show_offset=False
        )
    return dates.ConciseDateFormatter(locator)  # type: ignore[no-untyped-call]


def ambiguity(points: Points, name: str) -> str:
    return DAY_OR_MONTH.format(column=column_phrase(name), cell=quoted(max(points.cells(name))))


def colour_series(points: Points) -> list[Series]:
    rows = points.rows
    sizes = points.groups.sizes
    moments = points.groups.moments
    palette = Palette.parse(points.plot_settings.palette)
    if points.plot_settings.color is None:
        return [Series("", np.ones(len(rows.xy), dtype=bool), palette.first, "o", moments.get(""))]
    column = points.columns[points.plot_settings.color]
    members = {name: rows.groups == position for position, name in enumerate(sizes)}
    known = [name for name, _ in sizes.most_common() if not column.is_missing(name)]
    named = in_order(known[: MOST_IN_LEGEND - (len(known) > MOST_IN_LEGEND)], points.plot_settings.order)
    colours = palette.of_levels(named)
    series = [
        Series(name, members[name], colour, marker, moments.get(name))
        for name, colour, marker in zip(named, colours, _markers(colours), strict=True)
    ]
    for i, name in enumerate(filter(column.is_missing, sizes)):
        series.append(Series(name or "(missing)", members[name], grey(), STROKES[i % len(STROKES)]))
    others = f"{len(known) - len(named):,}{'+' if points.groups.overflowed else ''} others"
    return [*series, Series(others, ~np.any([one.members for one in series], axis=0), grey(), ".")]


def _markers(colours: Sequence[str]) -> list[str]:
    """Take the markers in turn, but pass over one that an earlier group of the same colour has."""
    pairs: list[tuple[str, str]] = []
    for i, colour in enumerate(colours):
        in_turn = [MARKERS[(i + step) % len(MARKERS)] for step in range(len(MARKERS))]
        pairs.append((colour, next((one for one in in_turn if (colour, one) not in pairs), in_turn[0])))
    return [marker for _, marker in pairs]


def shape_series(points: Points, name: str) -> list[Series]:
    cells = np.array([level or "(missing)" for level in points.levels(name)], dtype=object)
    levels = in_order(set(cells), points.plot_settings.order)
    if len(levels) > len(MARKERS):
        too_many = f"{quoted(name)} has {len(levels):,}"
        raise PcaError(
            f"{option('shape')} can tell {len(MARKERS)} values apart, and {too_many}. Use {option('color')}."
        )
    return [Series(level, cells == level, "", marker) for level, marker in zip(levels, "o^sDvPX*", strict=False)]


def in_order(levels: Collection[str], order: Sequence[str]) -> list[str]:
    """Those that --order names come first."""
    finder = Names(sorted(levels, key=natural_order))
    places = [place for place in map(finder.find, finder.items(order)) if place is not None]
    return list(dict.fromkeys([*(finder.names[place] for place in places), *finder.names]))


def unknown_levels(levels: Collection[str], order: Sequence[str]) -> list[str]:
    finder = Names(list(levels))
    return [item for item in finder.items(order) if finder.find(item) is None]


def check_palette(points: Points, has_colour_bar: bool) -> None:
    name = points.plot_settings.color
    palette = Palette.parse(points.plot_settings.palette)
    if name is None:
        require(not palette.pairs, f"{option('palette')} names groups. Give their column with {option('color')}.")
    elif has_colour_bar:
        require(
            palette.suits_a_colour_bar,
            f"{quoted(name)} gets a colour bar, so {option('palette')} needs a colormap or two or more colours. "
            f"If it holds groups, give {type_option([name], 'group')}.",
        )
    else:
        levels = [level for level, _ in points.groups.sizes.most_common() if not points.columns[name].is_missing(level)]
        palette.check_levels(levels)
        count = min(len(levels), MOST_IN_LEGEND)
        colours = len(set(palette.of_levels(levels[:count])))
        if colours < count and (palette.colours or palette.colormap):
            has = counted(colours, "different colour" if colours < len(palette.colours) else "colour")
            log.warning(f"{option('palette')} has {has} for {count} groups, so colours repeat.")


def check_order(points: Points) -> None:
    plot_settings = points.plot_settings
    if not plot_settings.order:
        return
    columns = [name for name in (plot_settings.color, plot_settings.shape, plot_settings.x) if name is not None]
    levels = dict.fromkeys(level for name in columns for level in points.levels(name))
    unknown = unknown_levels(levels, plot_settings.order)
    if unknown:
        raise PcaError(
            f"{option('order')}: there is no group {quoted(unknown[0])}. The groups are: {listed(levels, 20)}."
        )
