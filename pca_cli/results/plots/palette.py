"""The colours of groups and of colour bars: from --palette, or else from the style, or else our own."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from itertools import cycle, islice

import matplotlib as mpl
from matplotlib.colors import CSS4_COLORS, Colormap, LinearSegmentedColormap, is_color_like, to_hex, to_rgba

from pca_cli.core.steps.levels import spelling
from pca_cli.errors import PcaError, UsageError
from pca_cli.results.plots.canvas import OKABE_ITO
from pca_cli.results.plots.style import background, ink, is_chosen, legible, luma, mixed
from pca_cli.settings.checks import require, split_at_commas
from pca_cli.tables.names import Names
from pca_cli.values import Value
from pca_cli.wording import listed, option, quoted

_DARKER = ("#882255", "#999933", "#332288", "#117733", "#8C510A", "#AA4499")  # for the eighth group and later
MOST_QUALITATIVE = 20  # a colormap with more colours is a gradient
LEAST_CONTRAST = 0.25  # in luma, between the background and a group's colour from a gradient
_PAIR = re.compile(r"(.+?)=([^,=]*)(?:,|$)")  # a level may itself hold a comma or an equals sign


class Palette(Value):
    """At most one of the fields is set."""

    colormap: str | None = None
    colours: tuple[str, ...] = ()
    pairs: tuple[tuple[str, str], ...] = ()  # of a level and its colour

    @classmethod
    def parse(cls, items: Sequence[str]) -> "Palette":
        text = ",".join(items).strip()
        if text in mpl.colormaps:
            return cls(colormap=text)
        if "=" not in text:
            return cls(colours=tuple(map(_colour, split_at_commas(items))))
        rest = _PAIR.sub("", text)
        require(not rest, f"{option('palette')}: {quoted(rest)} is not of the form LEVEL=COLOUR.")
        return cls(pairs=tuple((level.strip(), _colour(colour.strip())) for level, colour in _PAIR.findall(text)))

    @property
    def first(self) -> str:
        """The colour of points that are in no groups."""
        if self.colormap and is_color_like(self.colormap):  # such as pink or gray
            return to_hex(self.colormap)
        return self._sequence(1)[0]

    def of_levels(self, levels: Sequence[str]) -> list[str]:
        """Give each level a colour. The colours repeat if there are too few.

        A level that no pair names keeps its usual colour. If a pair has taken that, it gets one that is not in use.
        """
        given = {place: colour for place, (_, colour) in zip(self._places(levels), self.pairs, strict=True)}
        sequence = self._sequence(len(levels))
        free = [colour for colour in sequence if to_hex(colour) not in given.values()]
        usual = islice(cycle(sequence), len(levels))
        kept = {place: colour for place, colour in enumerate(usual) if place not in given and colour in free}
        spare = cycle([colour for colour in free if colour not in kept.values()] or free or sequence)
        return [given.get(place) or kept.get(place) or next(spare) for place in range(len(levels))]

    def gradient(self, default: str | None = None) -> Colormap:
        """The colours of a colour bar. Without a `default`, the style's colormap is the default."""
        if len(self.colours) > 1:
            return LinearSegmentedColormap.from_list("palette", self.colours)
        return mpl.colormaps.get_cmap(self.colormap or default or mpl.rcParams["image.cmap"])

    @property
    def suits_a_colour_bar(self) -> bool:
        return not self.pairs and len(self.colours) != 1

    def check_levels(self, levels: Sequence[str]) -> None:
        places = self._places(levels)
        for (level, _), place in zip(self.pairs, places, strict=True):
            if place is None:
                raise PcaError(
                    f"{option('palette')}: there is no group {quoted(level)}. The groups are: {listed(levels, 20)}."
                )
            require(places.count(place) == 1, f"{option('palette')} names the group {quoted(level)} twice.")

    def _places(self, levels: Sequence[str]) -> list[int | None]:
        finder = Names(levels)
        return [finder.find(spelling(level)) for level, _ in self.pairs]

    def _sequence(self, count: int) -> Sequence[str]:
        """A gradient gives `count` colours, and any other palette gives all that it has."""
        if self.colormap is None:
            return self.colours or _style_colours()
        colormap = mpl.colormaps[self.colormap]
        colours = [to_hex(colormap(i)) for i in range(colormap.N)]
        if colormap.N <= MOST_QUALITATIVE:
            return colours
        behind = luma(background())
        visible = [colour for colour in colours if abs(luma(colour) - behind) >= LEAST_CONTRAST]
        if len(visible) < max(count, len(colours) / 4):  # too little of the gradient to tell the groups apart
            visible = colours
        return [visible[int(len(visible) * (i + 0.5) / count)] for i in range(count)]


def main_colour(default: str, strength: float = 1) -> str:
    """The colour of a plot's bars, lines or arrows: the first of the style's cycle, if the style sets one."""
    return mixed(_style_colours()[0], background(), strength) if is_chosen("axes.prop_cycle") else legible(default)


def _style_colours() -> Sequence[str]:
    colours = mpl.rcParams["axes.prop_cycle"].by_key().get("color")
    if colours and is_chosen("axes.prop_cycle"):
        return list(map(to_hex, colours))
    return (*OKABE_ITO, ink(1), *map(legible, _DARKER))


def _colour(name: str) -> str:
    if re.fullmatch("[0-9a-fA-F]{6}", name):  # as style files write a colour
        return to_hex(f"#{name}")
    if is_color_like(name) and to_rgba(name)[3]:
        return to_hex(name)
    nearest = get_close_matches(name, [*CSS4_COLORS, *mpl.colormaps], n=1)
    guess = f" Did you mean {quoted(nearest[0])}?" if nearest and nearest != [name] else ""
    raise UsageError(
        f"{option('palette')}: {quoted(name)} is not a colour.{guess} Give one colormap, as in "
        f"{option('palette', 'Set2')}, or colours, as in {option('palette', 'navy,#bb2200')}."
    )
