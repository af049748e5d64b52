"""Recognise a questionnaire, so that messages can suggest --likert.

Its signs are text columns that share a few answers, and non-answers such as "Don't know".
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from pca_cli.settings.likert import Scale, normalise_answer, scale_text
from pca_cli.tables.table import Table
from pca_cli.values import Value
from pca_cli.wording import listed, option, quoted, repeated_option, together

MAX_ANSWERS = 12  # a column with more distinct answers is not a questionnaire item

_NO_ANSWER = re.compile(
    r"\b(?:(?:do|does|did)(?: not|n'?t) (?:know|apply|remember|answer)|refus\w*|declined? to|(?:prefer|rather) not"
    r"|no (?:answer|response|opinion|reply|data|idea)|can(?:not|'?t) (?:say|choose|tell|remember)"
    r"|not (?:applicable|asked|answered|ascertained|available|stated|known|reported|sure|in universe)"
    r"|inapplicable|non-?response|(?:valid|legitimate) skip|system missing"
    r"|weiss nicht|keine angabe|verweigert|ne sai[st] pas|sans réponse|no sabe|no contesta|não sabe|weet niet)\b"
    r"|^\W*(?:-?\d+\W+)?(?:dk|na|n/a|dk/na|dk/ref|nap|iap|niu|nsp|ns/nc|missing|unknown|skipped|declined|unsure)\W*$"
)
_SKIP_CODE = re.compile(r"-(?:9+|77|88|98)")  # Qualtrics writes -99 for a question that was seen and skipped
_NUMBERED_POINT = re.compile(r"\(?(\d{1,2})\)?(?:[\s.:=–-]+\D+)?|\D+?[\s:=(–-](\d{1,2})\)?")
_MIDPOINTS = ("Neutral", "Neither {high} nor {low}", "Neither {low} nor {high}", "Neither", "Undecided")
_POLES = (("disagree", "agree"), ("dissatisfied", "satisfied"), ("unlikely", "likely"), ("unimportant", "important"))
_INTENSIFIERS = (  # each set starts with the strongest
    ("Strongly", ""),
    ("Strongly", "Somewhat"),
    ("Strongly", "", "Somewhat"),
    ("Strongly", "", "Slightly"),
    ("Very", ""),
    ("Very", "Somewhat"),
    ("Extremely", "Somewhat"),
    ("",),
)
_UNIPOLAR_SCALES = (
    "Never,Sometimes,Often",
    "Never,Sometimes,Always",
    "Never,Rarely,Sometimes,Often",
    "Never,Sometimes,Often,Always",
    "Never,Rarely,Sometimes,Often,Always",
    "Never,Seldom,Sometimes,Often,Always",
    "Never,Rarely,Sometimes,Often,Very often",
    "Not at all,Slightly,Moderately,Very,Extremely",
    "Not at all,Several days,More than half the days,Nearly every day",
    "Poor,Fair,Good,Excellent",
    "Poor,Fair,Good,Very good,Excellent",
    "Low,Medium,High",
    "None,Mild,Moderate,Severe",
)


def is_no_answer(text: str) -> bool:
    """Return True if an answer or a value label is a non-answer, such as "Don't know" or "Refused"."""
    return bool(_NO_ANSWER.search(normalise_answer(text)))


def stem_of(name: str) -> str:
    """Return the prefix that the names of a block of items share: trust_1 and trust_2 have the stem trust_."""
    return re.sub(r"\d+\D?$", "", name)


def _is_missing_answer(answer: str) -> bool:
    return is_no_answer(answer) or bool(_SKIP_CODE.fullmatch(answer))


class SharedAnswers(Value):
    """A group of columns that use the same few answers."""

    columns: list[str]
    answers: dict[str, str]  # each answer as it is written, keyed by its folded form

    @property
    def scale(self) -> Scale | None:
        """The answers from lowest to highest, or None if their order is unknown.

        This is the shortest common scale that contains every real answer. If there is none, the answers are ordered by
        the numbers in them.
        """
        real_answers = {answer for answer in self.answers if not _is_missing_answer(answer)}
        fitting = (scale for scale in _common_scales() if real_answers <= set(map(normalise_answer, scale)))
        scale = min(fitting, key=len, default=None) if real_answers else None
        scale = scale or _numbered_scale(real_answers)
        return scale and tuple(self.answers.get(normalise_answer(answer), answer) for answer in scale)

    @property
    def is_likely_a_scale(self) -> bool:
        """Whether the columns are probably items. Two columns with no known scale could be home and away teams."""
        return len(self.columns) > 2 or self.scale is not None


def shared_answers(table: Table, other_columns: Sequence[str]) -> list[SharedAnswers]:
    """Return each group of two or more of these columns that have the same few answers in words."""
    found: list[SharedAnswers] = []
    for name in other_columns:
        answers = _answers_of_text_column(table, name)
        if len(answers) < 2:
            continue
        alike = next((group for group in found if _are_alike(answers, group.answers)), None)
        if alike:
            alike.columns.append(name)
            alike.answers.update(answers | alike.answers)
        else:
            found.append(SharedAnswers([name], answers))
    return [group for group in found if len(group.columns) > 1]


def answers_like(table: Table, name: str, columns: Sequence[str]) -> list[SharedAnswers]:
    """Return the groups of `columns` that share a scale, or an empty list if the column `name` is in none of them.

    A numbered scale counts too, even if only its end points are in words.
    """
    found = [group for group in shared_answers(table, columns) if group.is_likely_a_scale]
    if any(name in group.columns and group.scale for group in found):
        return found
    answers_in_column = _written_answers(table, name)
    worded_answers = {answer for answer in answers_in_column if not answer.isdigit() and not _is_missing_answer(answer)}
    numbered = SharedAnswers([], {})
    if _numbered_scale(worded_answers):
        for other in columns:
            answers = _written_answers(table, other)
            if not worded_answers.isdisjoint(answers):
                numbered.columns.append(other)
                numbered.answers.update(answers)
    if len(numbered.columns) > 1 and numbered.scale:
        return [numbered]
    return found if any(name in group.columns for group in found) else []


def largest_block(names: Iterable[str]) -> list[str]:
    """Return the largest set of names that share a stem, or all the names if no two share one."""
    stems = {name: stem_of(name) for name in names}
    [(commonest, count)] = Counter(stems.values()).most_common(1)
    return [name for name, stem in stems.items() if stem == commonest or count == 1]


def likert_options(known: Sequence[SharedAnswers]) -> list[str]:
    """Return the options that score these groups of columns, whose scales must be known."""
    options = [repeated_option("likert", [scale_text(group.scale or ()) for group in known])]
    non_answers = dict.fromkeys(
        answer for group in known for answer in group.answers.values() if _is_missing_answer(answer)
    )
    if non_answers:
        options += [repeated_option("na", list(non_answers)), option("missing", "drop")]
    return options


def likert_offer(found: Sequence[SharedAnswers]) -> str:
    """Return sentences that suggest --likert. They give its value only where the order of the answers is known."""
    sentences = []
    known = [group for group in found if group.scale]
    if known:
        names = listed(name for group in known for name in group.columns)
        sentences.append(
            f"{names} hold answers in words. To score them 1, 2, 3, …, give {together(likert_options(known))}."
        )
    for group in found:
        if not group.scale:
            answers = listed(map(quoted, group.answers.values()), MAX_ANSWERS)
            sentences.append(
                f"{listed(group.columns)} share the answers {answers}. "
                f"If those form a scale, give them to {option('likert')}, lowest first, with commas between them."
            )
    return " ".join(sentences)


def _answers_of_text_column(table: Table, name: str) -> dict[str, str]:
    """Return the answers in a column of text or groups, or none if --type has set the column's type."""
    column = table.column(name)
    if column.type not in ("text", "group") or column.basis == "given" or not column.profile.is_text:
        return {}
    return _written_answers(table, name)


def _written_answers(table: Table, name: str) -> dict[str, str]:
    """Return the distinct answers in the first rows, by folded form, or none if they are too many for a scale."""
    head = table.head_of(name)
    written = head.take(~np.isnan(head.numbers)).distinct
    answers = {normalise_answer(text): text.strip() for text in written}
    return answers if len(answers) <= min(MAX_ANSWERS, len(head) - 1) else {}


def _are_alike(answers: Iterable[str], other_answers: Iterable[str]) -> bool:
    """Return True if two sets share at least two real answers, and more than half of those in the smaller set."""
    first = {answer for answer in answers if not _is_missing_answer(answer)}
    second = {answer for answer in other_answers if not _is_missing_answer(answer)}
    return len(first & second) > max(min(len(first), len(second)) / 2, 1)


def _numbered_scale(answers: Iterable[str]) -> Scale | None:
    """Order answers by their numbers, as in "No trust - 1", 2, 3, 4, "Full trust - 5", or return None.

    A point that nobody chose keeps its place on the scale.
    """
    points: dict[int, str] = {}
    for answer in answers:
        match = _NUMBERED_POINT.fullmatch(answer)
        if not match or points.setdefault(int(match[1] or match[2]), answer) != answer:
            return None
    if not points or max(points) > MAX_ANSWERS:
        return None
    return tuple(points.get(point, str(point)) for point in range(min(1, *points), max(points) + 1))


def _common_scales() -> list[Scale]:
    """Return the well-known scales, each from its lowest answer to its highest."""
    scales = [tuple(text.split(",")) for text in _UNIPOLAR_SCALES]
    for low, high in _POLES:
        midpoints = [[], *([midpoint.format(low=low, high=high)] for midpoint in _MIDPOINTS)]
        for intensifiers in _INTENSIFIERS:
            below = [f"{word} {low}".strip().capitalize() for word in intensifiers]
            above = [f"{word} {high}".strip().capitalize() for word in reversed(intensifiers)]
            scales += [(*below, *midpoint, *above) for midpoint in midpoints]
    return scales
