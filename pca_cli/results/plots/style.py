"""Matplotlib styles: reading a style, and deriving colours and font sizes from the current style."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

import matplotlib as mpl
import matplotlib.style
import numpy as np
from matplotlib.colors import to_hex, to_rgb, to_rgba

from pca_cli.errors import UsageError
from pca_cli.settings.plots import Style
from pca_cli.wording import listed, option, quoted

FONT_SIZE = 9  # points; all other font sizes are stated for this base size, and `font_size` scales them
TEXT_STRENGTH = 13 / 15  # black at this strength on white is #222222, which is softer than pure black
DARK_LUMA = 0.52  # a colour with a lower luma counts as dark

_set_by_styles: ContextVar[frozenset[str]] = ContextVar("set_by_styles", default=frozenset())


@contextmanager
def using_styles(styles: Sequence[Style]) -> Iterator[None]:
    """Apply the styles in order, and let `is_customised` know which rcParams they set."""
    settings = {name: value for style in styles for name, value in read_style(style).items()}
    token = _set_by_styles.set(frozenset(settings))
    try:
        with mpl.style.context(settings):
            yield
    finally:
        _set_by_styles.reset(token)


@contextmanager
def quiet_loggers() -> Iterator[None]:
    """Silence the warnings of matplotlib and fontTools temporarily.

    Matplotlib logs a warning for each text whose font is missing, and fontTools for each table that it drops.
    """
    levels = {logger: logger.level for logger in map(logging.getLogger, ("matplotlib", "fontTools"))}
    for logger in levels:
        logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)


def read_style(style: Style) -> dict[Any, Any]:
    """Return the rcParams of a dict, a built-in style or a local file.

    Matplotlib's loader is not used, because it would also fetch a URL.
    """
    if isinstance(style, str):
        return _read_named_style(style)
    try:
        return dict(mpl.RcParams(style))
    except (KeyError, TypeError, ValueError) as error:
        raise UsageError(f"{option('style')} is not a valid matplotlib style: {error.args[0]}") from None


def _read_named_style(name: str) -> dict[Any, Any]:
    if name == "default":  # reading the backend would load pyplot
        return {setting: mpl.rcParamsDefault[setting] for setting in mpl.rcParamsDefault if setting != "backend"}
    if name in mpl.style.library:
        return dict(mpl.style.library[name])
    try:
        is_file = (path := Path(name).expanduser()).is_file()
    except (OSError, RuntimeError):
        is_file = False
    if not is_file:
        raise UsageError(
            f"{option('style')}: {quoted(name)} is neither a local file nor a built-in style. "
            f"The built-in styles are: {listed(mpl.style.available, 40)}."
        )
    settings, problems = _read_style_file(path.resolve())
    if problems:
        raise UsageError(f"{option('style')}: {name} is not a valid matplotlib style. {problems[0]}")
    return settings


def _read_style_file(path: Path) -> tuple[dict[Any, Any], list[str]]:
    """Return a style file's rcParams and a list of its problems.

    Matplotlib only logs a bad line and continues without it, so the problems are captured from its log.
    """
    handler = BufferingHandler(capacity=10_000)
    logger = logging.getLogger("matplotlib")
    level, propagates = logger.level, logger.propagate
    logger.setLevel(logging.WARNING)
    logger.propagate = False
    logger.addHandler(handler)
    try:
        settings = dict(mpl.rc_params_from_file(str(path), use_default_template=False))
    except (OSError, ValueError) as error:
        return {}, [f"It cannot be read: {error}."]
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        logger.propagate = propagates
    messages = [record.getMessage().strip().splitlines()[0] for record in handler.buffer]
    return settings, [f"{text.replace(str(path), path.name)}." for text in messages if not text.startswith("Duplicate")]


def is_customised(setting: Any) -> bool:
    """Return True if a style sets this rcParam, or the caller has changed it from matplotlib's default."""
    return setting in _set_by_styles.get() or bool(mpl.rcParams[setting] != mpl.rcParamsDefault[setting])


def font_size(points: float) -> float:
    """Scale a font size in proportion to the style's font size."""
    return float(points * mpl.rcParams["font.size"] / FONT_SIZE)


def background() -> str:
    """Return the colour behind the data: that of the axes, or of the figure if the axes are transparent."""
    colours = (to_rgba(mpl.rcParams[setting]) for setting in ("axes.facecolor", "figure.facecolor"))
    return to_hex(next((colour for colour in colours if colour[3]), "white"))


def ink(strength: float = TEXT_STRENGTH) -> str:
    """Mix the style's text colour with its background. A strength of 1 gives the text colour itself."""
    return mix_colours(mpl.rcParams["text.color"], background(), strength)


def mix_colours(colour: str, other: str, share: float) -> str:
    """Mix two colours. `share` is the fraction of the first."""
    return to_hex(tuple(blend_over(np.array(to_rgb(colour)), other, share)))


def blend_over(rgb: Any, other: str, opacity: Any) -> Any:
    """Return the RGB values that result from laying one or more translucent colours over the colour `other`."""
    return np.clip(opacity * rgb + (1 - opacity) * np.array(to_rgb(other)), 0, 1)


def luma(colour: Any) -> float:
    """Return the brightness of a colour from 0 to 1, as ITU-R BT.601 defines it."""
    return float(np.dot(to_rgb(colour), (0.299, 0.587, 0.114)))


def is_dark(colour: Any) -> bool:
    return luma(colour) < DARK_LUMA


def legible(colour: str) -> str:
    """Lighten a dark colour if the background is dark too."""
    return mix_colours(colour, "white", 0.6) if is_dark(colour) and is_dark(background()) else colour


def grey() -> str:
    return ink(0.4)


def faint() -> str:
    return ink(0.2)
