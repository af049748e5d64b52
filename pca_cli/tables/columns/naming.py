"""What the name of a column suggests."""

import re

from pca_cli.tables.columns import words
from pca_cli.tables.names import in_words

_NUMBERED = re.compile(r"(.+?) ?(id|no|nr|num|number|code|#)")
_MADE_DISTINCT = re.compile(r"(?<=\D)\.\.\.\d+$")  # as R's readr turns a second ID into ID...20


def is_id_name(name: str) -> bool:
    """Whether the name alone says that whole numbers are ids."""
    text = _words(name)
    first, _, _ = text.partition(" ")
    _, _, last = text.rpartition(" ")
    if not text or text in words.IDS or last in ("id", "№", "zip") or re.fullmatch(r"unnamed \d+", text):
        return True
    if first in words.ID_PREFIXES and not last.isdigit():
        return True
    numbered = _NUMBERED.fullmatch(text)
    return bool(numbered and numbered[1] in words.NUMBERED)


def may_be_an_id(name: str) -> bool:
    """It is one if its values all differ."""
    text = _words(name)
    ends_in_id = len(text) > 4 and text.endswith("id") and not text.endswith(words.NOT_IDS)
    return ends_in_id or text in words.SERIALS or text in words.NUMBERED or text.endswith((" no", " nr"))


def is_date_name(name: str) -> bool:
    text = _words(name)
    return text == "day" or ("to date" not in text and not words.DATES.isdisjoint(text.split()))


def is_year_name(name: str) -> bool:
    return _words(name).rpartition(" ")[2] in words.YEARS


def is_target_name(name: str) -> bool:
    return _words(name) in words.TARGETS


def is_class_name(name: str) -> bool:
    """Such as region, age group and sex code; but not region area."""
    *first, last = _words(name).removesuffix(" code").split() or [""]
    return last in words.CLASSES and (not first or last in ("class", "label", "group", "type", "category", "sex"))


def may_be_a_code(name: str) -> bool:
    """Whether the cells are worth a look."""
    is_numbered = name[-1:].isdigit() and "..." not in name and not name.lower().startswith("unnamed")
    if is_numbered:  # as most names of a wide table are
        return False
    return any(test(name) for test in (is_id_name, may_be_an_id, is_year_name, is_class_name, is_date_name))


def _words(name: str) -> str:
    return in_words(_MADE_DISTINCT.sub("", name))
