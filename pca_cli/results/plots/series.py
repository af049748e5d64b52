"""Turning a column into the look of the points: groups with colours and shapes, or a quantity for a colour bar."""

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
from pca_cli.tables.cells.dates import DAY_OR_MONTH_MESSAGE
from pca_cli.tables.columns.column import Column
from pca_cli.tables.names import Names, type_option
from pca_cli.values import Value
from pca_cli.wording import column_phrase, counted, listed, natural_order, option, quoted

MARKERS = "os^DvPX*"
MISSING_MARKERS = "x+1234|"  # one for each spelling of a missing value
MAX_LEGEND_GROUPS = 40  # with more groups than this, the smallest are merged into one entry


class Series(Value):
    """A group of points that share a colour, a marker and a legend entry."""

    name: str
    members: Mask
    colour: str
    marker: str
    moments: Moments | None = None  # of the coordinates of all the group's rows, if it gets an ellipse


class Quantity(Value):
    """The values of a column that is shown on a continuous scale."""

    values: Vector  # NaN for a missing value
    are_dates: bool = False


def quantity(points: Points, name: str) -> Quantity | None:
    """Return the column as a continuous quantity, or None if it is to be shown as groups.

    A numeric column is also shown as groups if it may hold group codes and its values repeat, or if --order names its
    values. So is a column of dates whose day and month are ambiguous.
    """
    column = points.columns[name]
    has_repeats = len(column.profile.values) <= max(2, points.count / 2)
    if column.is_categorical or (column.may_be_groups and has_repeats) or not np.isfinite(points.amounts(name)).any():
        return None
    order = points.plot_settings.order
    levels = set(points.levels(name)) if order else set()
    if order and len(levels) <= MAX_LEGEND_GROUPS and not unknown_levels(levels, order):
        return None
    if column.is_ambiguous:
        log.warning(f"{ambiguous_date_message(points, name)} The dates are taken as groups.")
        return None
    amounts = points.amounts(name)
    return Quantity(np.where(np.isfinite(amounts), amounts, np.nan), are_dates=column.type == "time")


def time_formatter(locator: Any, column: Column) -> Any:
    """Return a tick formatter for a column of dates or times.

    Times of day are stored as times on 1970-01-01, so their date is hidden.
    """
    if column.profile.counts.clocks:
        # The formats are for ticks that are years, months, days, hours, minutes or seconds apart.
        formats = ["%H:%M"] * 5 + ["%H:%M:%S"]
        return dates.ConciseDateFormatter(  # type: ignore[no-untyped-call]
            locator, formats=formats, zero_formats=formats, show_offset=False
        )
    return dates.ConciseDateFormatter(locator)  # type: ignore[no-untyped-call]


def ambiguous_date_message(points: Points, name: str) -> str:
    """Return the message for a column whose dates could have either the day or the month first."""
    return DAY_OR_MONTH_MESSAGE.format(column=column_phrase(name), cell=quoted(max(points.cells(name))))


def colour_series(points: Points) -> list[Series]:
    """Return a series for each group of --color, then for the missing values, and last for all other rows.

    Without --color, all rows form one series.
    """
    rows = points.rows
    sizes = points.groups.sizes
    moments = points.groups.moments
    palette = Palette.parse(points.plot_settings.palette)
    if points.plot_settings.color is None:
        return [Series("", np.ones(len(rows.xy), dtype=bool), palette.first, "o", moments.get(""))]
    column = points.columns[points.plot_settings.color]
    members = {name: rows.groups == position for position, name in enumerate(sizes)}
    known = [name for name, _ in sizes.most_common() if not column.is_missing(name)]
    needs_entry_for_others = len(known) > MAX_LEGEND_GROUPS
    named_count = MAX_LEGEND_GROUPS - 1 if needs_entry_for_others else MAX_LEGEND_GROUPS
    named = sort_levels(known[:named_count], points.plot_settings.order)
    colours = palette.of_levels(named)
    series = [
        Series(name, members[name], colour, marker, moments.get(name))
        for name, colour, marker in zip(named, colours, _choose_markers(colours), strict=True)
    ]
    for i, name in enumerate(filter(column.is_missing, sizes)):
        series.append(Series(name or "(missing)", members[name], grey(), MISSING_MARKERS[i % len(MISSING_MARKERS)]))
    others = f"{len(known) - len(named):,}{'+' if points.groups.overflowed else ''} others"
    is_other = ~np.any([group.members for group in series], axis=0)
    return [*series, Series(others, is_other, grey(), ".")]


def _choose_markers(colours: Sequence[str]) -> list[str]:
    """Return a marker for each colour. Markers are taken in turn, skipping any already used with the same colour."""
    pairs: list[tuple[str, str]] = []
    for i, colour in enumerate(colours):
        in_turn = [MARKERS[(i + step) % len(MARKERS)] for step in range(len(MARKERS))]
        unused = (marker for marker in in_turn if (colour, marker) not in pairs)
        pairs.append((colour, next(unused, in_turn[0])))
    return [marker for _, marker in pairs]


def shape_series(points: Points, name: str) -> list[Series]:
    """Return a series for each group of the column of --shape. Raise PcaError if there are too few markers."""
    cells = np.array([level or "(missing)" for level in points.levels(name)], dtype=object)
    levels = sort_levels(set(cells), points.plot_settings.order)
    if len(levels) > len(MARKERS):
        too_many = f"{quoted(name)} has {len(levels):,}"
        raise PcaError(
            f"{option('shape')} can tell {len(MARKERS)} values apart, and {too_many}. Use {option('color')}."
        )
    return [Series(level, cells == level, "", marker) for level, marker in zip(levels, "o^sDvPX*", strict=False)]


def sort_levels(levels: Collection[str], order: Sequence[str]) -> list[str]:
    """Sort the levels: those that --order names come first, and the rest follow in natural order."""
    finder = Names(sorted(levels, key=natural_order))
    positions = [position for position in map(finder.find, finder.items(order)) if position is not None]
    return list(dict.fromkeys([*(finder.names[position] for position in positions), *finder.names]))


def unknown_levels(levels: Collection[str], order: Sequence[str]) -> list[str]:
    """Return the items of --order that are not among the levels."""
    finder = Names(list(levels))
    return [item for item in finder.items(order) if finder.find(item) is None]


def check_palette(points: Points, has_colour_bar: bool) -> None:
    """Raise an error if --palette does not suit the column of --color, and warn if its colours will repeat."""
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
        count = min(len(levels), MAX_LEGEND_GROUPS)
        colour_count = len(set(palette.of_levels(levels[:count])))
        if colour_count < count and (palette.colours or palette.colormap):
            available = counted(colour_count, "different colour" if colour_count < len(palette.colours) else "colour")
            log.warning(f"{option('palette')} has {available} for {count} groups, so colours repeat.")


def check_order(points: Points) -> None:
    """Raise PcaError if --order names a group that is in none of the columns of --color, --shape and --x."""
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
