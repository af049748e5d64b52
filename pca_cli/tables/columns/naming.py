"""Tests of what a column's name suggests: an id, a date, a year, a target or a class."""

import re

from pca_cli.tables.columns import words
from pca_cli.tables.names import in_words

_NUMBERED = re.compile(r"(.+?) ?(id|no|nr|num|number|code|#)")
_DUPLICATE_SUFFIX = re.compile(r"(?<=\D)\.\.\.\d+$")  # R's readr turns a second ID into ID...20


def is_id_name(name: str) -> bool:
    """Return True if the name alone shows that a column of whole numbers holds ids."""
    text = _name_in_words(name)
    first, _, _ = text.partition(" ")
    _, _, last = text.rpartition(" ")
    if not text or text in words.IDS or last in ("id", "№", "zip") or re.fullmatch(r"unnamed \d+", text):
        return True
    if first in words.ID_PREFIXES and not last.isdigit():
        return True
    numbered = _NUMBERED.fullmatch(text)
    return bool(numbered and numbered[1] in words.NUMBERED_THINGS)


def may_be_an_id(name: str) -> bool:
    """Return True if the name suggests ids, but the values must confirm it, for example by all being different."""
    text = _name_in_words(name)
    ends_in_id = len(text) > 4 and text.endswith("id") and not text.endswith(words.NOT_IDS)
    return ends_in_id or text in words.SERIAL_NAMES or text in words.NUMBERED_THINGS or text.endswith((" no", " nr"))


def is_date_name(name: str) -> bool:
    text = _name_in_words(name)
    return text == "day" or ("to date" not in text and not words.DATES.isdisjoint(text.split()))


def is_year_name(name: str) -> bool:
    return _name_in_words(name).rpartition(" ")[2] in words.YEARS


def is_target_name(name: str) -> bool:
    return _name_in_words(name) in words.TARGETS


def is_class_name(name: str) -> bool:
    """Return True for a name such as region, age group or sex code, but not for region area."""
    *first, last = _name_in_words(name).removesuffix(" code").split() or [""]
    return last in words.CLASSES and (not first or last in ("class", "label", "group", "type", "category", "sex"))


def may_be_a_code(name: str) -> bool:
    """Return True if the name suggests anything but a measurement, so that the cells are worth examining."""
    is_numbered = name[-1:].isdigit() and "..." not in name and not name.lower().startswith("unnamed")
    if is_numbered:  # a fast path, since most names in a wide table end in a digit
        return False
    return any(test(name) for test in (is_id_name, may_be_an_id, is_year_name, is_class_name, is_date_name))


def _name_in_words(name: str) -> str:
    return in_words(_DUPLICATE_SUFFIX.sub("", name))
