"""The Canvas that a plot is drawn on, and the look that all figures share: colours, fonts, captions and names."""

import io
import os
import re
import textwrap
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, cast

import matplotlib as mpl
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Ellipse
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, NullFormatter

from pca_cli import log
from pca_cli.core.arrays import Matrix, Vector
from pca_cli.core.model import Model
from pca_cli.core.monitoring.adjustments import LimitAdjustments
from pca_cli.results.analysis import Analysis
from pca_cli.results.plots.style import FONT_SIZE, faint, font_size, ink, is_customised, quiet_loggers, using_styles
from pca_cli.settings.plots import PlotSettings, Style
from pca_cli.values import Value
from pca_cli.wording import listed, option, printable, shorten_distinctly, shortened

# Okabe and Ito's palette, which colour-blind readers can tell apart. Its yellow is too faint on white.
BLUE = "#0072B2"
ORANGE = "#E69F00"
GREEN = "#009E73"
VERMILION = "#D55E00"
PURPLE = "#CC79A7"
SKY = "#56B4E9"
OKABE_ITO = (BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY)

REPORT_FIGURE_WIDTH = 4.2  # of a figure in the report, in inches
MAX_NAME_LENGTH = 32  # characters; a longer name is shortened
MIN_PRINTED_SHARE = 0.0005  # a smaller share of the variance would be rounded to 0.0%
CHARACTER_ASPECT = 0.56  # the approximate width of a character, as a fraction of the font size

_CJK_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Source Han Sans SC", "WenQuanYi Micro Hei", "WenQuanYi Zen Hei"),
    *("PingFang SC", "Hiragino Sans", "Apple SD Gothic Neo", "Arial Unicode MS", "Microsoft YaHei"),
    *("Malgun Gothic", "IPAGothic", "NanumGothic", "Droid Sans Fallback"),
)
_HOUSE_SETTINGS: dict[Any, Any] = {
    "font.size": FONT_SIZE,
    "axes.linewidth": 0.7,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-5, 8),
    "legend.frameon": False,
    "figure.constrained_layout.h_pad": 0.07,
    "figure.constrained_layout.w_pad": 0.07,
    "svg.hashsalt": "pca",
}
# Journals refuse Type 3 fonts. This is not applied for Python callers, since a caller's deliberate choice of Type 3
# cannot be told from matplotlib's default.
_TRUETYPE: dict[Any, Any] = {"pdf.fonttype": 42, "ps.fonttype": 42}
_PLAIN_TEXT: dict[Any, Any] = {"text.parse_math": False, "text.usetex": False}  # a $ in a name is a dollar sign
_MISSING_VALUE_CAPTIONS = {
    "drop": "incomplete rows dropped",
    "mean": "missing values imputed with the mean",
    "iterative": "missing values imputed by iterative PCA",
}
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


class RcChange(Value):
    """The caller's original value of one rcParam, and the value that was applied while the figure was drawn."""

    original: Any
    applied: Any


class PcaFigure(Figure):
    """A figure that remembers its caption for the report, and the rcParams that it needs when it is saved."""

    caption = ""
    changes: Mapping[Any, RcChange] = {}  # by rcParam

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        """Save the figure under the rcParams that it was drawn with, since some, such as the fonts, are read only now.

        An rcParam that the caller has changed since the drawing keeps the caller's new value.
        """
        settings = {
            name: change.applied for name, change in self.changes.items() if mpl.rcParams[name] == change.original
        }
        with mpl.rc_context(settings):
            super().savefig(*args, **kwargs)

    def _repr_png_(self) -> bytes:
        """Return a PNG image, so that a notebook can show the figure even if pyplot has not been set up."""
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=110)
        return image.getvalue()


class Canvas(Value):
    """Where and how a plot is drawn. It supplies the figure, the axes, the names on them and the caption."""

    model: Model
    plot_settings: PlotSettings
    new_rows: LimitAdjustments | None = None  # the adjustments to the limits, if the rows are not the fitted rows

    is_for_report: bool = False  # the report sets the caption itself, and must be legible on a phone
    ax: Axes | None = None  # the caller's axes, to draw into in place of a new figure
    earlier_texts: Mapping[Text, str] = {}  # the texts that the caller's figure held before this plot

    @classmethod
    def of(cls, analysis: Analysis, plot_settings: PlotSettings, is_for_report: bool = False) -> "Canvas":
        new_rows = analysis.monitoring(for_new_rows=False).adjustments if analysis.has_new_rows else None
        return cls(analysis.model, plot_settings, new_rows, is_for_report)

    def figure(self, width: float = 6.5, height: float = 5.2) -> Figure:
        """Return a new figure, or the one that holds the caller's axes. Get its axes from `axes` or `panels`."""
        if self.ax is not None:
            if self.plot_settings.title:  # the new title replaces any earlier title
                self.ax.set_title("")
            return cast(Figure, self.ax.get_figure(root=True))
        if is_customised("figure.figsize"):
            width, height = mpl.rcParams["figure.figsize"]
        if self.is_for_report:
            height *= 0.8
            width = REPORT_FIGURE_WIDTH
        width, height = self.plot_settings.size or (width, height)
        figure = PcaFigure((width, height), dpi=self.plot_settings.resolution, layout="constrained")
        FigureCanvasAgg(figure)
        if self.plot_settings.title:
            size = FontProperties(size=mpl.rcParams["figure.titlesize"]).get_size_in_points()
            figure.suptitle(_wrap_to_figure(printable(self.plot_settings.title), figure, size))
        return figure

    def axes(self, figure: Figure, **properties: Any) -> Axes:
        """Return the axes of a plot with one panel."""
        (axes,) = self.panels(figure, 1)
        axes.set(**properties)
        return axes

    def panels(self, figure: Figure, rows: int, columns: int = 1, **sharing: Any) -> list[Axes]:
        """Return the axes of a grid of panels. A caller's axes are accepted only for plots with a single panel."""
        return [self.ax] if self.ax else list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)

    def axis_name(self, pc: int) -> str:
        """Return a component's name and share of the variance, as in "PC1 (72.8%)". `pc` counts from 0."""
        name = self.model.view.names[pc]
        share = self.model.view.shares[pc]
        return f"{name} ({share:.1%})" if share >= MIN_PRINTED_SHARE else f"{name} (<0.1%)"

    def column_names(self, columns: Iterable[int], max_length: int = MAX_NAME_LENGTH) -> list[str]:
        """Return the shortened names of these columns. Each differs from every other column's name, drawn or not."""
        names = drawn_names(self.model.columns, max_length)
        return [names[j] for j in columns]

    def finish(self, figure: Figure, *notes: str, rows: int | None = None) -> None:
        """Add the caption and fix the layout, so that labels can be placed afterwards.

        The caption describes the model and continues with the `notes` that are not empty. `rows` is the number of rows
        that the plot is about.
        """
        caption = " ".join([self._describe_model(rows), *filter(None, notes)])
        if self.is_for_report:
            cast(PcaFigure, figure).caption = " ".join(filter(None, notes))
        elif self.plot_settings.caption and self.ax:  # the space around the caller's axes belongs to the caller
            log.info(f"The caption of this panel: {caption}")
        elif self.plot_settings.caption:
            size = font_size(7.5)
            figure.supxlabel(
                _wrap_to_figure(caption, figure, size), x=0.012, ha="left", size=size, color=ink(2 / 3), gid="caption"
            )
        if self.ax and self.plot_settings.title:  # a panel's own title, such as a component's name, stays under it
            panel_title = self.ax.get_title(mpl.rcParams["axes.titlelocation"])
            self.ax.set_title(f"{printable(self.plot_settings.title)}\n{panel_title}".strip())
        with mpl.rc_context({"text.parse_math": True}):  # the ticks that are created now hold no names
            self._keep_dollar_signs(figure)
            for _ in range(2):  # equal aspect moves the limits, and so the ticks, and so the layout
                figure.draw_without_rendering()
        if self.ax is None:
            figure.set_layout_engine("none")

    def _keep_dollar_signs(self, figure: Figure) -> None:
        """Make the plot's texts that contain a $ plain text. In its other texts, the caller may set a formula later."""
        for text, content in texts_of(figure).items():
            if content != self.earlier_texts.get(text):
                is_number = "\\mathdefault" in content  # a tick that matplotlib wrote as a formula
                text.set_parse_math("$" not in content or is_number)

    def _describe_model(self, rows: int | None) -> str:
        """Return the first sentence of the caption: the numbers of rows and variables, and the preprocessing."""
        model = self.model
        fit = model.decomposition
        preparation = model.shown_preparation
        steps = [step.caption for step in preparation.steps]
        noun = "most variable columns" if preparation.below_top else "variables"
        variables = f"{len(model.columns):,} {noun}"
        if preparation.categories:
            kinds = f"{len(preparation.inputs):,} numeric, {len(preparation.categories):,} categorical"
            variables = f"{len(preparation.sources):,} variables ({kinds})"
            steps.append("analysed as mixed data (FAMD)")
        elif model.provenance.shaping.matrix:
            steps.append(f"from their {'covariance' if fit.scale is None else 'correlation'} matrix")
        else:
            steps.append("centred" if fit.scale is None else "centred and scaled")
        if preparation.missing != "error":
            steps.append(_MISSING_VALUE_CAPTIONS[preparation.missing])
        if preparation.row_weights:
            steps.append(f"rows weighted by {drawn_name(preparation.row_weights)}")
        if model.provenance.excluded_outliers is not None:
            steps.append("robust fit")
        if fit.rotation and fit.k > 1 and self.plot_settings.kind not in ("scree", "matrix"):
            steps.append(f"{fit.rotation.name} rotation")
        n = f"{fit.n_samples:,}" if rows in (None, fit.n_samples) else f"{rows:,}, on a model of {fit.n_samples:,}"
        return printable(f"n = {n}; {variables}, {', '.join(steps)}.")


def texts_of(figure: Figure) -> dict[Text, str]:
    """Return the current content of each text in the figure."""
    return {text: text.get_text() for text in figure.findobj(Text)}


def drawn_name(name: str, max_length: int = MAX_NAME_LENGTH) -> str:
    """Fit one name on a line of at most `max_length` characters."""
    return drawn_names([name], max_length)[0]


def drawn_names(names: Iterable[str], max_length: int = MAX_NAME_LENGTH) -> list[str]:
    """Fit each name on a line of about `max_length` characters, so that different names stay different."""
    return shorten_distinctly([printable(" ".join(name.split())) for name in names], max_length, _shorten_name)


def _shorten_name(name: str, max_length: int) -> str:
    """Shorten a long path to its end, and any other long name to its start and its end."""
    if len(name) > max_length and re.search(r"\S[/\\]\S.*[/\\]|^[/\\~]|/.*\.\w{2,5}$", name):
        return "…" + re.sub(r"^[^/\\]*(?=[/\\])", "", name[1 - max_length :])
    return shortened(name, max_length)


def draw_ellipse(axes: Axes, centre: Vector, shape: Matrix, **style: Any) -> None:
    """Draw the ellipse of the points x with (x − centre)ᵀ shape⁻¹ (x − centre) = 1."""
    eigenvalues, eigenvectors = np.linalg.eigh(shape)
    minor, major = 2 * np.sqrt(np.maximum(eigenvalues, 0))
    angle = np.degrees(np.arctan2(eigenvectors[1, 1], eigenvectors[0, 1]))
    axes.add_patch(Ellipse((centre[0], centre[1]), major, minor, angle=angle, linewidth=1, **style))
    axes.autoscale_view()


def set_up_plane(axes: Axes) -> None:
    """Give the axes equal aspect, so that distances and angles are true, and draw lines through the origin."""
    siblings = axes.get_shared_x_axes().get_siblings(axes) + axes.get_shared_y_axes().get_siblings(axes)
    is_shared = len(siblings) > 2  # each of the two lists includes these axes
    axes.set_aspect("equal", adjustable="box" if is_shared else "datalim")  # shared limits must not be widened
    axes.margins(0.08)
    axes.axhline(0, color=faint(), linewidth=0.7, zorder=0)
    axes.axvline(0, color=faint(), linewidth=0.7, zorder=0)


def hide_top_and_right(axes: Axes) -> None:
    """Hide the top and right sides of the frame."""
    axes.spines[["top", "right"]].set_visible(False)


def set_log_scale(axes: Axes, axis_name: str) -> None:
    """Make the "x" or the "y" axis logarithmic, with tick labels in plain text."""

    def format_tick(value: float, position: int) -> str:
        exponent = int(f"{value:e}".split("e")[1])
        return f"{value:,g}" if -2 < exponent < 5 else "10" + str(exponent).translate(_SUPERSCRIPTS)

    axes.set(**{f"{axis_name}scale": "log"})
    axis = axes.xaxis if axis_name == "x" else axes.yaxis
    axis.set_major_formatter(FuncFormatter(format_tick))
    axis.set_minor_formatter(NullFormatter())


@contextmanager
def house_style(styles: Sequence[Style] = (), keeps_rc: bool = False, has_own_figure: bool = True) -> Iterator[None]:
    """Set the rcParams for drawing, and condense matplotlib's many warnings into a few plain ones.

    `styles` take precedence, then (with `keeps_rc`) the rcParams that the caller has changed, then the house settings.
    The house settings are not applied in a caller's figure (`has_own_figure` is False), so that its panels match each
    other.
    """
    with mpl.rc_context(), quiet_loggers(), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        if not keeps_rc:
            mpl.rcdefaults()
            mpl.rcParams.update(_TRUETYPE)
        with using_styles(styles):
            if has_own_figure:
                _apply_defaults(_HOUSE_SETTINGS)
                sizes = {"axes.labelsize": 10, "axes.titlesize": 10, "figure.titlesize": 12}
                _apply_defaults({name: font_size(points) for name, points in sizes.items()})
            mpl.rcParams["font.family"] = _font_families()
            mpl.rcParams.update(_PLAIN_TEXT)
            yield
    messages = " ".join(str(warning.message) for warning in caught)
    glyph = re.search(r"Glyph (\d+) .*? missing", messages)
    if glyph:
        log.warning(
            f"No installed font has characters such as {chr(int(glyph[1]))}, so they are drawn as boxes. "
            "For Chinese, Japanese or Korean, install Noto Sans CJK (Debian: fonts-noto-cjk)."
        )
    if "collapsed to zero" in messages:
        log.warning(f"The figure is too small for its parts. Give a larger {option('size')}.")


def current_settings() -> dict[Any, Any]:
    """Return the current rcParams, except the backend, since reading that would load pyplot."""
    return {name: mpl.rcParams[name] for name in mpl.rcParams if name != "backend"}


def changes_since(original: Mapping[Any, Any]) -> dict[Any, RcChange]:
    """Return the rcParams that differ from `original`, for the figure to apply again when it is saved.

    The plain-text settings are left out, since they are needed only during the drawing.
    """
    current = {name: value for name, value in current_settings().items() if name not in _PLAIN_TEXT}
    return {name: RcChange(original[name], value) for name, value in current.items() if value != original[name]}


def _apply_defaults(defaults: dict[Any, Any]) -> None:
    """Set each of these rcParams, unless a style or the caller has chosen it."""
    mpl.rcParams.update({name: value for name, value in defaults.items() if not is_customised(name)})


def _font_families() -> list[str]:
    """Return the style's fonts, followed by fallback fonts for any characters that they lack."""
    families = mpl.rcParams["font.family"]
    try:
        font_manager.findfont(FontProperties(family=families), fallback_to_default=False)
    except ValueError:
        log.warning(f"The style's font ({listed(families)}) is not installed, so DejaVu Sans is used.")
    return list(dict.fromkeys([*families, "DejaVu Sans", *_installed_cjk_fonts()]))


def _installed_cjk_fonts() -> list[str]:
    """Return the installed fonts for Chinese, Japanese and Korean, in order of preference."""
    manager = font_manager.fontManager
    # matplotlib's list is a cache, which lacks any font installed since it was made.
    for path in sorted(set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}):
        if re.search("cjk|wqy|sourcehan|gothic|fallback", os.path.basename(path), re.IGNORECASE):
            with suppress(OSError, RuntimeError, ValueError):  # a font that cannot be read is no reason to stop
                manager.addfont(path)
    installed = {font.name for font in manager.ttflist if font.name in _CJK_FONTS and os.access(font.fname, os.R_OK)}
    return [name for name in _CJK_FONTS if name in installed]


def _wrap_to_figure(text: str, figure: Figure, points: float) -> str:
    """Wrap the text to the width of the figure, for a font size of `points`."""
    return textwrap.fill(text, int(figure.get_figwidth() * 72 / (CHARACTER_ASPECT * points)))
