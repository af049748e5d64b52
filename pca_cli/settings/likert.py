"""Parsing and writing the answer scales that --likert takes."""

import csv
from collections.abc import Iterable
from typing import Any

from pca_cli.settings.checks import require
from pca_cli.wording import option, quoted

Scale = tuple[str, ...]  # the answers, lowest first


def normalise_answer(answer: str) -> str:
    """Normalise an answer for comparison, so that case, spacing and the kind of apostrophe do not matter."""
    return " ".join(answer.replace("’", "'").casefold().split())


def parse_scale(text: str) -> Scale:
    """Parse answers that are separated by commas. An answer with a comma in it is in double quotes, as in CSV."""
    answers = next(csv.reader([" ".join(text.split())], skipinitialspace=True))
    scale = tuple(answer.strip() for answer in answers)
    require(
        len(scale) >= 2 and all(scale),
        f"{option('likert')} takes two or more answers, lowest first, such as Never,Sometimes,Often; "
        f"not {quoted(text)}.",
    )
    require(len(set(map(normalise_answer, scale))) == len(scale), f"{option('likert', text)} has an answer twice.")
    return scale


def scale_text(answers: Iterable[object]) -> str:
    """Write answers as the text that `parse_scale` reads."""
    texts = (str(answer).replace('"', '""') for answer in answers)
    return ",".join(f'"{text}"' if "," in text or '"' in text else text for text in texts)


def as_scale_texts(value: Any) -> Any:
    """Convert a Python caller's scales to text. A scale may be a list of answers, and several a list of lists."""
    if not isinstance(value, list | tuple):
        return value
    if len(value) > 1 and all(isinstance(item, str) and "," not in item for item in value):
        return [scale_text(value)]
    return [scale_text(item) if isinstance(item, list | tuple) else item for item in value]
