"""The settings of the `plot` and `report` commands."""

import os
import re
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, Literal, NamedTuple

from pca_cli.errors import UsageError
from pca_cli.settings.checks import Settings, component_numbers, require, split_at_commas
from pca_cli.settings.projection import check_alpha
from pca_cli.values import force_setattr
from pca_cli.wording import option, quoted

PlotKind = Literal[
    "scores",
    "biplot",
    "3d",
    "scree",
    "variables",
    "weights",
    "matrix",
    "axes",
    "convergence",
    "outliers",
    "control",
    "causes",
]
Style = str | dict[Any, Any]  # a name, a path or rcParams

DEFAULT_DPI = 300
MAX_DRAWN_COLUMNS = 150  # columns in one plot
MIN_INCHES = 2
MAX_INCHES = 50
MIN_DPI = 30
MAX_DPI = 1200
MAX_PIXELS = 15_000  # along each side of a figure
_SIZE = re.compile(r"([0-9]+\.?[0-9]*)[xX×,]([0-9]+\.?[0-9]*)")


class ComponentCount(NamedTuple):
    """How many components a kind of plot shows: at least, by default, and at most."""

    fewest: int = 0
    usual: int = 0
    most: int = 0


_COMPONENTS_SHOWN = {
    "scores": ComponentCount(1, 2, 6),
    "axes": ComponentCount(1, 2, 6),
    "weights": ComponentCount(1, 3, 8),
    "3d": ComponentCount(3, 3, 3),
    "convergence": ComponentCount(1, 1, 1),
    "biplot": ComponentCount(2, 2, 2),
    "variables": ComponentCount(2, 2, 2),
}


class PlotSettings(Settings):
    """The settings of one plot. `pcs` counts from 1, and `size` is in inches."""

    kind: PlotKind = "scores"
    pcs: tuple[int, ...] = ()
    color: str | None = None
    label: str | None = None
    ellipse: bool = False
    alpha: float | None = None
    title: str | None = None
    size: tuple[float, ...] = ()
    dpi: int | None = None
    shape: str | None = None
    x: str | None = None
    row: str | None = None
    n: int | None = None
    arrows: tuple[str, ...] = ()
    order: tuple[str, ...] = ()
    palette: tuple[str, ...] = ()
    style: tuple[Style, ...] = ()
    caption: bool = True

    def __post_init__(self) -> None:
        force_setattr(self, "pcs", component_numbers(self.pcs, "pcs"))
        force_setattr(self, "style", _as_styles(self.style))
        force_setattr(self, "row", _row_text(self.row, self.kind))
        force_setattr(self, "size", _parse_size(self.size))
        super().__post_init__()
        _check_palette(self.palette)
        self._check_components()
        self._check_options_suit_the_kind()
        self._check_size()

    @property
    def resolution(self) -> int:
        return DEFAULT_DPI if self.dpi is None else self.dpi

    @property
    def component_count(self) -> ComponentCount:
        return _COMPONENTS_SHOWN.get(self.kind, ComponentCount())

    @property
    def shows_rows(self) -> bool:
        return self.kind in ("scores", "biplot", "3d", "axes") or self.judges_rows

    @property
    def reads_rows(self) -> bool:
        return self.shows_rows or bool(self.arrows)

    @property
    def judges_rows(self) -> bool:
        """Whether the plot compares the rows with the outlier limits."""
        return self.kind in ("outliers", "control", "causes")

    @property
    def names_columns(self) -> bool:
        """Whether the plot shows the names of the analysed columns."""
        return self.kind in ("biplot", "variables", "weights", "matrix", "axes", "causes")

    def _check_components(self) -> None:
        fewest, _, most = self.component_count
        allowed = f"{fewest} to {most}" if fewest < most else most or "no"
        is_allowed = not self.pcs or fewest <= len(self.pcs) <= most
        require(is_allowed, f"{option('kind', self.kind)} takes {allowed} {option('pcs')}, not {len(self.pcs)}.")

    def _check_options_suit_the_kind(self) -> None:
        kind = option("kind", self.kind)
        has_points = self.shows_rows and self.kind != "causes"
        shows_scores = self.kind in ("scores", "biplot")
        is_along_axis = self.kind == "control" or (self.kind == "scores" and (len(self.pcs) == 1 or self.x is not None))
        is_plane = self.kind == "axes" or (shows_scores and not is_along_axis)
        require(
            has_points or not (self.color or self.shape),
            f"{kind} has no points for {option('color')} or {option('shape')}.",
        )
        require(
            has_points or self.kind == "matrix" or not self.palette,
            f"{kind} has no points or colour bar for {option('palette')}.",
        )
        require(self.shows_rows or not self.label, f"{kind} has no rows for {option('label')}.")
        require(self.x is None or is_along_axis, f"{option('x')} goes with {option('kind', 'scores', 'control')}.")
        has_one_plane = self.kind == "variables" or (shows_scores and not is_along_axis and len(self.pcs) <= 2)
        require(
            has_one_plane or not self.arrows,
            f"{option('arrows')} goes with scores on two components, biplot and variables.",
        )
        has_groups = self.color or self.shape or self.x
        require(
            has_groups or not self.order,
            f"{option('order')} sorts the groups of {option('color')}, {option('shape')} or {option('x')}. "
            "Add one of those.",
        )
        require(self.row is not None or self.kind != "causes", f"{kind} needs {option('row', 'LABEL')}.")
        kinds_with_row = ("scores", "biplot", "3d", "causes")
        require(
            self.row is None or self.kind in kinds_with_row,
            f"{option('row')} goes with {option('kind', *kinds_with_row)}.",
        )
        require(
            is_plane or not self.ellipse, f"{option('ellipse')} goes with scores on two components, biplot and axes."
        )
        if self.n is not None:
            require(
                self.names_columns and self.kind != "axes",
                f"{kind} does not take {option('n')}, which sets how many columns are drawn.",
            )
            require(
                1 <= self.n <= MAX_DRAWN_COLUMNS, f"{option('n')} must be from 1 to {MAX_DRAWN_COLUMNS}, not {self.n}."
            )
        check_alpha(self.alpha, self.judges_rows or shows_scores, option("kind", "outliers", "control", "causes"))

    def _check_size(self) -> None:
        require(len(self.size) in (0, 2), f"{option('size')} takes a width and a height.")
        require(
            all(MIN_INCHES <= side <= MAX_INCHES for side in self.size),
            f"{option('size')} must be from {MIN_INCHES} to {MAX_INCHES} inches each way.",
        )
        require(
            MIN_DPI <= self.resolution <= MAX_DPI,
            f"{option('dpi')} must be from {MIN_DPI} to {MAX_DPI}, not {self.dpi}.",
        )
        pixels = max(self.size, default=0) * self.resolution
        require(
            pixels <= MAX_PIXELS,
            f"{option('size')} times {option('dpi')} must be at most {MAX_PIXELS:,} pixels a side.",
        )


class ReportSettings(Settings):
    """The settings of a report."""

    color: str | None = None
    label: str | None = None
    pcs: tuple[int, ...] = ()
    x: str | None = None
    n: int | None = None
    alpha: float | None = None
    title: str | None = None
    order: tuple[str, ...] = ()
    palette: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        force_setattr(self, "pcs", component_numbers(self.pcs, "pcs"))
        super().__post_init__()
        _check_palette(self.palette)
        require(len(self.pcs) in (0, 2), f"A report takes two {option('pcs')}.")
        PlotSettings("biplot", self.pcs, n=self.n, alpha=self.alpha)  # building it validates these settings

    @property
    def plot_settings(self) -> PlotSettings:
        """The settings with which the report draws its rows."""
        return PlotSettings(
            "control",
            color=self.color,
            label=self.label,
            x=self.x,
            alpha=self.alpha,
            order=self.order,
            palette=self.palette,
        )


def palette_text(palette: Any) -> str | None:
    """Convert a Python caller's palette to the text that the command takes. A colour may be RGB from 0 to 1."""
    if palette is None or isinstance(palette, str):
        return palette
    if isinstance(palette, Mapping):
        return ",".join(f"{level}={_colour_text(colour)}" for level, colour in palette.items()) or None
    if isinstance(palette, Iterable):  # the last comma makes "pink," a list of one colour, and not the colormap
        return "".join(f"{_colour_text(colour)}," for colour in palette) or None
    is_colormap = callable(palette) and hasattr(palette, "name")
    remedy = f" Give its name, as in {option('palette', palette.name)}." if is_colormap else ""
    raise UsageError(
        f"{option('palette')} takes the name of a colormap, a list of colours, or a dict from level to colour, "
        f"not {type(palette).__name__}.{remedy}"
    )


def _check_palette(items: tuple[str, ...]) -> None:
    require(not items or split_at_commas(items), f"{option('palette')} is empty. Give a colormap or colours.")


def _as_styles(styles: Any) -> tuple[Style, ...]:
    is_list = isinstance(styles, Iterable) and not isinstance(styles, str | Mapping)
    return tuple(map(_as_style, styles if is_list else [styles]))


def _as_style(style: Any) -> Style:
    if isinstance(style, Mapping):
        return dict(style)
    require(
        isinstance(style, str | os.PathLike),
        f"{option('style')} takes a name, a path, a dict of rcParams or a list of those, not {type(style).__name__}.",
    )
    return str(os.fspath(style))


def _row_text(value: Any, kind: str) -> str | None:
    """Convert a row, or a list of rows, to the comma-separated text that the command takes."""
    if value is None:
        return None
    rows = list(value) if isinstance(value, Iterable) and not isinstance(value, str | Mapping) else [value]
    are_labels = all(isinstance(row, str | Real) and not isinstance(row, bool) for row in rows)
    require(rows and are_labels, f"{option('row')} takes a label, a number or a list of those, not {value!r}.")
    labels = list(map(str, rows))
    if len(labels) > 1:
        require(kind != "causes", f"{option('kind', 'causes')} takes one {option('row')}, or a range as FIRST..LAST.")
        for label in labels:
            require(
                "," not in re.sub(r"\(.*?\)", "", label),
                f"{option('row')}: {quoted(label)} has a comma, so in a list give its number, as in 'row 7'.",
            )
    return ",".join(labels)


def _colour_text(colour: Any) -> str:
    """Return a colour's name as it is, and an RGB or RGBA colour as #rrggbb."""
    parts = list(colour) if isinstance(colour, Iterable) else []
    if len(parts) in (3, 4) and all(isinstance(part, Real) and 0 <= float(part) <= 1 for part in parts):
        return "#" + "".join(f"{round(255 * part):02x}" for part in parts[:3])
    require(isinstance(colour, str), f"{option('palette')}: {colour!r} is not a colour.")
    return str(colour)


def _parse_size(size: Any) -> Any:
    """Parse text such as "7x5" as a width and a height in inches. Return any other value as it is."""
    if not isinstance(size, str):
        return size
    sides = _SIZE.fullmatch(size)
    require(sides, f"{option('size')} takes inches, such as 7x5, not {size!r}.")
    return sides and (float(sides[1]), float(sides[2]))
