"""The look that all figures share, and turning a figure into the same bytes each time."""

import io
import logging
import os
import re
import textwrap
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse
from matplotlib.ticker import FuncFormatter, NullFormatter

from pca_cli import log
from pca_cli.core.arrays import Matrix, Vector
from pca_cli.core.model import Model
from pca_cli.core.monitoring.character import Character
from pca_cli.results.analysis import Analysis
from pca_cli.settings.picture import Picture
from pca_cli.values import Value
from pca_cli.wording import option, printable, shortened, shortened_apart

# Okabe and Ito's colours, which stay apart under colour blindness. Their yellow is too faint on white.
BLUE = "#0072B2"
ORANGE = "#E69F00"
GREEN = "#009E73"
VERMILION = "#D55E00"
PURPLE = "#CC79A7"
SKY = "#56B4E9"
BLACK = "#000000"
_DARKER = ("#882255", "#999933", "#332288", "#117733", "#8C510A", "#AA4499")  # for the eighth group and later
PALETTE = (BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY, BLACK, *_DARKER)
INK = "#222222"
GREY = "#999999"
FAINT = "#CCCCCC"

PAGE_WIDTH = 4.2  # inches

_CJK_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Source Han Sans SC", "WenQuanYi Micro Hei", "WenQuanYi Zen Hei"),
    *("PingFang SC", "Hiragino Sans", "Apple SD Gothic Neo", "Arial Unicode MS", "Microsoft YaHei"),
    *("Malgun Gothic", "IPAGothic", "NanumGothic", "Droid Sans Fallback"),
)
_SETTINGS: dict[Any, Any] = {
    "font.size": 9,
    "axes.labelsize": 10,
    "axes.linewidth": 0.7,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-5, 8),
    "legend.frameon": False,
    "figure.constrained_layout.h_pad": 0.07,
    "figure.constrained_layout.w_pad": 0.07,
    "text.parse_math": False,  # a $ in a name is a dollar; `logarithmic` makes up for the ticks
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "svg.hashsalt": "pca",
}
_GAPS = {
    "drop": "incomplete rows dropped",
    "mean": "gaps filled with the mean",
    "iterative": "gaps filled by iterative PCA",
}
_NO_DATES = {"png": {"Software": None}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


class Plot(Figure):
    caption = ""

    def _repr_png_(self) -> bytes:
        """So that a notebook shows it, though pyplot has not been set up."""
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=110)
        return image.getvalue()


class Canvas(Value):
    model: Model
    picture: Picture
    new_rows: Character | None = None  # what their limits rest on, if the rows are not the fitted ones

    is_for_a_page: bool = False  # which sets the caption itself, and must be legible on a phone

    @classmethod
    def of(cls, analysis: Analysis, picture: Picture, is_for_a_page: bool = False) -> "Canvas":
        new_rows = analysis.monitoring(for_new_rows=False).character if analysis.has_new_rows else None
        return cls(analysis.model, picture, new_rows, is_for_a_page)

    def figure(self, width: float = 6.5, height: float = 5.2) -> Figure:
        if self.is_for_a_page:
            height *= 0.8
            width = PAGE_WIDTH
        width, height = self.picture.size or (width, height)
        figure = Plot((width, height), dpi=self.picture.dpi, layout="constrained")
        FigureCanvasAgg(figure)
        if self.picture.title:
            figure.suptitle(_wrapped(printable(self.picture.title), figure, 12), size=12)
        return figure

    def axis_name(self, pc: int) -> str:
        """`pc` counts from 0."""
        name = self.model.view.names[pc]
        share = self.model.view.shares[pc]
        return f"{name} ({share:.1%})" if share >= 0.0005 else f"{name} (<0.1%)"

    def column_names(self, columns: Iterable[int], most: int = 32) -> list[str]:
        """Name some of the model's columns, so that none can be taken for another, whether that is drawn or not."""
        names = drawn_names(self.model.columns, most)
        return [names[j] for j in columns]

    def finish(self, figure: Figure, *notes: str, rows: int | None = None) -> None:
        """Add the caption and fix the layout, so that labels can be placed in it."""
        if self.is_for_a_page:
            vars(figure)["caption"] = " ".join(filter(None, notes))
        else:
            caption = " ".join([self._description(rows), *filter(None, notes)])
            figure.supxlabel(
                _wrapped(caption, figure, 7.5), x=0.012, ha="left", size=7.5, color="#555555", gid="caption"
            )
        for _ in range(2):  # equal aspect moves the limits, and so the ticks, and so the layout
            figure.draw_without_rendering()
        figure.set_layout_engine("none")

    def _description(self, rows: int | None) -> str:
        model = self.model
        fit = model.decomposition
        preparation = model.preparation
        steps = [step.caption for step in preparation.steps]
        variables = f"{len(model.columns):,} {'most variable columns' if preparation.below_top else 'variables'}"
        if preparation.categories:
            kinds = f"{len(preparation.inputs):,} numeric, {len(preparation.categories):,} categorical"
            variables = f"{len(preparation.sources):,} variables ({kinds})"
            steps.append("analysed as mixed data (FAMD)")
        elif model.provenance.shaping.matrix:
            steps.append(f"from their {'covariance' if fit.scale is None else 'correlation'} matrix")
        else:
            steps.append("centred" if fit.scale is None else "centred and scaled")
        if preparation.missing != "error":
            steps.append(_GAPS[preparation.missing])
        if preparation.row_weights:
            steps.append(f"rows weighted by {as_drawn(preparation.row_weights)}")
        if model.provenance.outsiders is not None:
            steps.append("robust fit")
        if fit.rotation and fit.k > 1 and self.picture.kind not in ("scree", "matrix"):
            steps.append(f"{fit.rotation.name} rotation")
        n = f"{fit.n_samples:,}" if rows in (None, fit.n_samples) else f"{rows:,}, on a model of {fit.n_samples:,}"
        return printable(f"n = {n}; {variables}, {', '.join(steps)}.")


def as_drawn(name: str, most: int = 32) -> str:
    """Fit one name on a line of at most `most` characters."""
    return drawn_names([name], most)[0]


def drawn_names(names: Iterable[str], most: int = 32) -> list[str]:
    """Fit each name on a line of about `most` characters, so that different names stay different."""
    return shortened_apart([printable(" ".join(name.split())) for name in names], most, _shortened_name)


def _shortened_name(name: str, most: int) -> str:
    """A long path keeps its end, and any other long name both of its ends."""
    if len(name) > most and re.search(r"\S[/\\]\S.*[/\\]|^[/\\~]|/.*\.\w{2,5}$", name):
        return "…" + re.sub(r"^[^/\\]*(?=[/\\])", "", name[1 - most :])
    return shortened(name, most)


def draw_ellipse(axes: Axes, centre: Vector, shape: Matrix, **style: Any) -> None:
    """The points x with (x − centre)ᵀ shape⁻¹ (x − centre) = 1."""
    squares, directions = np.linalg.eigh(shape)
    minor, major = 2 * np.sqrt(np.maximum(squares, 0))
    angle = np.degrees(np.arctan2(directions[1, 1], directions[0, 1]))
    axes.add_patch(Ellipse((centre[0], centre[1]), major, minor, angle=angle, linewidth=1, **style))
    axes.autoscale_view()


def plane(axes: Axes) -> None:
    """Equal aspect, so that distances and angles are true, and lines through the origin."""
    axes.set_aspect("equal", adjustable="datalim")
    axes.margins(0.08)
    axes.axhline(0, color=FAINT, linewidth=0.7, zorder=0)
    axes.axvline(0, color=FAINT, linewidth=0.7, zorder=0)


def open_frame(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)


def logarithmic(axes: Axes, which: str) -> None:
    def power_of_ten(value: float, position: int) -> str:
        exponent = int(f"{value:e}".split("e")[1])
        return f"{value:,g}" if -2 < exponent < 5 else "10" + str(exponent).translate(_SUPERSCRIPTS)

    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    axis.set_major_formatter(FuncFormatter(power_of_ten))
    axis.set_minor_formatter(NullFormatter())


def saved(figure: Figure, form: str) -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format=form, metadata=_NO_DATES[form])
    return image.getvalue()


@contextmanager
def house_style() -> Iterator[None]:
    """Our settings in place of the user's, and matplotlib's many warnings as a few of ours."""
    for chatty in ("matplotlib", "fontTools"):
        logging.getLogger(chatty).setLevel(logging.ERROR)
    with mpl.rc_context(), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        mpl.rcdefaults()
        mpl.rcParams.update(_SETTINGS | {"font.family": ["DejaVu Sans", *_installed_cjk_fonts()]})
        yield
    messages = " ".join(str(warning.message) for warning in caught)
    glyph = re.search(r"Glyph (\d+) .*? missing", messages)
    if glyph:
        log.warning(
            f"No font here has characters such as {chr(int(glyph[1]))}, so they are drawn as boxes. "
            "For Chinese, Japanese or Korean, install Noto Sans CJK (Debian: fonts-noto-cjk)."
        )
    if "collapsed to zero" in messages:
        log.warning(f"The figure is too small for its parts. Give a larger {option('size')}.")


def _installed_cjk_fonts() -> list[str]:
    manager = font_manager.fontManager
    # matplotlib's list is a cache, which lacks any font installed since it was made.
    for path in sorted(set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}):
        if re.search("cjk|wqy|sourcehan|gothic|fallback", os.path.basename(path), re.IGNORECASE):
            with suppress(OSError, RuntimeError, ValueError):  # a font that cannot be read is no reason to stop
                manager.addfont(path)
    installed = {font.name for font in manager.ttflist if font.name in _CJK_FONTS and os.access(font.fname, os.R_OK)}
    return [name for name in _CJK_FONTS if name in installed]


def _wrapped(text: str, figure: Figure, points: float) -> str:
    return textwrap.fill(text, int(figure.get_figwidth() * 72 / (0.56 * points)))
