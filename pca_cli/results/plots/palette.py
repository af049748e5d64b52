"""The colours of groups and colour bars. They come from --palette, or else the style, or else the built-in palette."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from itertools import cycle, islice

import matplotlib as mpl
from matplotlib.colors import CSS4_COLORS, Colormap, LinearSegmentedColormap, is_color_like, to_hex, to_rgba

from pca_cli.core.steps.levels import spelling
from pca_cli.errors import PcaError, UsageError
from pca_cli.results.plots.canvas import OKABE_ITO
from pca_cli.results.plots.style import background, ink, is_customised, legible, luma, mix_colours
from pca_cli.settings.checks import require, split_at_commas
from pca_cli.tables.names import Names
from pca_cli.values import Value
from pca_cli.wording import listed, option, quoted

_DARKER = ("#882255", "#999933", "#332288", "#117733", "#8C510A", "#AA4499")  # for the eighth group and later
MAX_QUALITATIVE_COLOURS = 20  # a colormap with more colours is a gradient
MIN_CONTRAST = 0.25  # in luma, between the background and a group colour that is taken from a gradient
_PAIR = re.compile(r"(.+?)=([^,=]*)(?:,|$)")  # a level may itself hold a comma or an equals sign


class Palette(Value):
    """The parsed value of --palette. At most one field is set, and an empty palette means the style's colours."""

    colormap: str | None = None
    colours: tuple[str, ...] = ()
    pairs: tuple[tuple[str, str], ...] = ()  # each is a level and its colour

    @classmethod
    def parse(cls, items: Sequence[str]) -> "Palette":
        """Parse the name of a colormap, a list of colours, or a list of LEVEL=COLOUR pairs."""
        text = ",".join(items).strip()
        if text in mpl.colormaps:
            return cls(colormap=text)
        if "=" not in text:
            return cls(colours=tuple(map(_parse_colour, split_at_commas(items))))
        unparsed = _PAIR.sub("", text)
        require(not unparsed, f"{option('palette')}: {quoted(unparsed)} is not of the form LEVEL=COLOUR.")
        return cls(pairs=tuple((level.strip(), _parse_colour(colour.strip())) for level, colour in _PAIR.findall(text)))

    @property
    def first(self) -> str:
        """The colour of the points when they are not grouped."""
        if self.colormap and is_color_like(self.colormap):  # such as pink or gray
            return to_hex(self.colormap)
        return self._group_colours(1)[0]

    def of_levels(self, levels: Sequence[str]) -> list[str]:
        """Return a colour for each level. The colours repeat if there are too few.

        A level that no pair names keeps its default colour. If a pair has taken that colour, the level gets an unused
        colour.
        """
        positions = self._paired_positions(levels)
        paired = {position: colour for position, (_, colour) in zip(positions, self.pairs, strict=True)}
        sequence = self._group_colours(len(levels))
        free = [colour for colour in sequence if to_hex(colour) not in paired.values()]
        defaults = islice(cycle(sequence), len(levels))
        kept = {
            position: colour for position, colour in enumerate(defaults) if position not in paired and colour in free
        }
        spare = cycle([colour for colour in free if colour not in kept.values()] or free or sequence)
        return [paired.get(position) or kept.get(position) or next(spare) for position in range(len(levels))]

    def gradient(self, default: str | None = None) -> Colormap:
        """Return the colormap for a colour bar. It falls back on `default`, and then on the style's colormap."""
        if len(self.colours) > 1:
            return LinearSegmentedColormap.from_list("palette", self.colours)
        return mpl.colormaps.get_cmap(self.colormap or default or mpl.rcParams["image.cmap"])

    @property
    def suits_a_colour_bar(self) -> bool:
        return not self.pairs and len(self.colours) != 1

    def check_levels(self, levels: Sequence[str]) -> None:
        """Raise an error if the pairs name a level that does not exist, or name a level twice."""
        positions = self._paired_positions(levels)
        for (level, _), position in zip(self.pairs, positions, strict=True):
            if position is None:
                raise PcaError(
                    f"{option('palette')}: there is no group {quoted(level)}. The groups are: {listed(levels, 20)}."
                )
            require(positions.count(position) == 1, f"{option('palette')} names the group {quoted(level)} twice.")

    def _paired_positions(self, levels: Sequence[str]) -> list[int | None]:
        """Return the position in `levels` of each pair's level, or None for a level that is not there."""
        finder = Names(levels)
        return [finder.find(spelling(level)) for level, _ in self.pairs]

    def _group_colours(self, count: int) -> Sequence[str]:
        """Return `count` evenly spaced colours from a gradient, or all the colours of any other palette."""
        if self.colormap is None:
            return self.colours or _style_colours()
        colormap = mpl.colormaps[self.colormap]
        colours = [to_hex(colormap(i)) for i in range(colormap.N)]
        if colormap.N <= MAX_QUALITATIVE_COLOURS:
            return colours
        background_luma = luma(background())
        visible = [colour for colour in colours if abs(luma(colour) - background_luma) >= MIN_CONTRAST]
        if len(visible) < max(count, len(colours) / 4):  # too little of the gradient to tell the groups apart
            visible = colours
        return [visible[int(len(visible) * (i + 0.5) / count)] for i in range(count)]


def main_colour(default: str, strength: float = 1) -> str:
    """Return the colour for a plot's bars, lines or arrows.

    If the style sets a colour cycle, its first colour is mixed with the background at this `strength`. Otherwise the
    colour is `default`.
    """
    return (
        mix_colours(_style_colours()[0], background(), strength)
        if is_customised("axes.prop_cycle")
        else legible(default)
    )


def _style_colours() -> Sequence[str]:
    """Return the style's colour cycle if it sets one, and otherwise the built-in palette."""
    colours = mpl.rcParams["axes.prop_cycle"].by_key().get("color")
    if colours and is_customised("axes.prop_cycle"):
        return list(map(to_hex, colours))
    return (*OKABE_ITO, ink(1), *map(legible, _DARKER))


def _parse_colour(name: str) -> str:
    """Return the colour in hexadecimal. Raise UsageError if it is unknown or fully transparent."""
    if re.fullmatch("[0-9a-fA-F]{6}", name):  # style files write colours without the #
        return to_hex(f"#{name}")
    if is_color_like(name) and to_rgba(name)[3]:
        return to_hex(name)
    nearest = get_close_matches(name, [*CSS4_COLORS, *mpl.colormaps], n=1)
    guess = f" Did you mean {quoted(nearest[0])}?" if nearest and nearest != [name] else ""
    raise UsageError(
        f"{option('palette')}: {quoted(name)} is not a colour.{guess} Give one colormap, as in "
        f"{option('palette', 'Set2')}, or colours, as in {option('palette', 'navy,#bb2200')}."
    )
