"""The scales of --likert, as they are typed."""

import csv
from collections.abc import Iterable
from typing import Any

from pca_cli.settings.checks import require
from pca_cli.wording import option, quoted

Scale = tuple[str, ...]  # the answers, lowest first


def folded(answer: str) -> str:
    """An answer in the form in which it is compared, where case, spacing and the kind of apostrophe do not matter."""
    return " ".join(answer.replace("’", "'").casefold().split())


def parse_scale(text: str) -> Scale:
    """Commas separate the answers. An answer that holds a comma is in double quotes, as in CSV."""
    answers = next(csv.reader([" ".join(text.split())], skipinitialspace=True))
    scale = tuple(answer.strip() for answer in answers)
    require(
        len(scale) >= 2 and all(scale),
        f"{option('likert')} takes two or more answers, lowest first, such as Never,Sometimes,Often; "
        f"not {quoted(text)}.",
    )
    require(len(set(map(folded, scale))) == len(scale), f"{option('likert', text)} has an answer twice.")
    return scale


def scale_text(answers: Iterable[object]) -> str:
    """The text from which `parse_scale` gives these answers."""
    texts = (str(answer).replace('"', '""') for answer in answers)
    return ",".join(f'"{text}"' if "," in text or '"' in text else text for text in texts)


def as_scale_texts(given: Any) -> Any:
    """In Python a scale may also be a list of answers, and several scales a list of such lists."""
    if not isinstance(given, list | tuple):
        return given
    if len(given) > 1 and all(isinstance(item, str) and "," not in item for item in given):
        return [scale_text(given)]
    return [scale_text(item) if isinstance(item, list | tuple) else item for item in given]
