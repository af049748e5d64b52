"""Recognising a questionnaire: columns of text that share a few answers, and words that stand for no answer."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from pca_cli.settings.likert import Scale, folded, scale_text
from pca_cli.tables.table import Table
from pca_cli.values import Value
from pca_cli.wording import listed, option, quoted, repeated_option, together

MOST_ANSWERS = 12  # different ones in a column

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
_MIDDLES = ("Neutral", "Neither {high} nor {low}", "Neither {low} nor {high}", "Neither", "Undecided")
_POLES = (("disagree", "agree"), ("dissatisfied", "satisfied"), ("unlikely", "likely"), ("unimportant", "important"))
_DEGREES = (  # from the strongest
    ("Strongly", ""),
    ("Strongly", "Somewhat"),
    ("Strongly", "", "Somewhat"),
    ("Strongly", "", "Slightly"),
    ("Very", ""),
    ("Very", "Somewhat"),
    ("Extremely", "Somewhat"),
    ("",),
)
_ONE_SIDED = (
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
    """Whether an answer or a value label says that there is no answer, as "Don't know" and "Refused" do."""
    return bool(_NO_ANSWER.search(folded(text)))


def stem_of(name: str) -> str:
    """What the names of a block of items share: trust_1 and trust_2 have the stem trust_."""
    return re.sub(r"\d+\D?$", "", name)


def _is_gap(answer: str) -> bool:
    return is_no_answer(answer) or bool(_SKIP_CODE.fullmatch(answer))


class SharedAnswers(Value):
    columns: list[str]
    answers: dict[str, str]  # as they are written, by their folded form

    @property
    def scale(self) -> Scale | None:
        """The shortest common scale that has all the real answers, or else the order of their own numbers."""
        real = {answer for answer in self.answers if not _is_gap(answer)}
        fitting = (scale for scale in _common_scales() if real <= set(map(folded, scale)))
        scale = min(fitting, key=len, default=None) if real else None
        scale = scale or _numbered_scale(real)
        return scale and tuple(self.answers.get(folded(answer), answer) for answer in scale)

    @property
    def is_likely_a_scale(self) -> bool:
        """Two columns alone may as well be the home and away teams."""
        return len(self.columns) > 2 or self.scale is not None


def shared_answers(table: Table, other_columns: Sequence[str]) -> list[SharedAnswers]:
    """Each set of two or more of these columns that has the same few answers in words."""
    found: list[SharedAnswers] = []
    for name in other_columns:
        answers = _few_answers(table, name)
        if len(answers) < 2:
            continue
        alike = next((one for one in found if _are_alike(answers, one.answers)), None)
        if alike:
            alike.columns.append(name)
            alike.answers.update(answers | alike.answers)
        else:
            found.append(SharedAnswers([name], answers))
    return [one for one in found if len(one.columns) > 1]


def answers_like(table: Table, name: str, columns: Sequence[str]) -> list[SharedAnswers]:
    """The scales among these columns, if the named one has any. Only their ends need be in words."""
    found = [one for one in shared_answers(table, columns) if one.is_likely_a_scale]
    if any(name in one.columns and one.scale for one in found):
        return found
    own = _written_answers(table, name)
    worded = {answer for answer in own if not answer.isdigit() and not _is_gap(answer)}
    numbered = SharedAnswers([], {})
    for other in columns if _numbered_scale(worded) else ():
        answers = _written_answers(table, other)
        if not worded.isdisjoint(answers):
            numbered.columns.append(other)
            numbered.answers.update(answers)
    if len(numbered.columns) > 1 and numbered.scale:
        return [numbered]
    return found if any(name in one.columns for one in found) else []


def largest_block(names: Iterable[str]) -> list[str]:
    """The most columns that share a stem, or all the columns if no two do."""
    stems = {name: stem_of(name) for name in names}
    [(commonest, count)] = Counter(stems.values()).most_common(1)
    return [name for name, stem in stems.items() if stem == commonest or count == 1]


def likert_options(known: Sequence[SharedAnswers]) -> list[str]:
    """The options that score these sets of columns, whose scales must be known."""
    options = [repeated_option("likert", [scale_text(one.scale or ()) for one in known])]
    gaps = dict.fromkeys(answer for one in known for answer in one.answers.values() if _is_gap(answer))
    if gaps:
        options += [repeated_option("na", list(gaps)), option("missing", "drop")]
    return options


def likert_offer(found: Sequence[SharedAnswers]) -> str:
    """Sentences that offer --likert. It is spelled out only where the order of the answers is known."""
    sentences = []
    known = [one for one in found if one.scale]
    if known:
        names = listed(name for one in known for name in one.columns)
        sentences.append(
            f"{names} hold answers in words. To score them 1, 2, 3, …, give {together(likert_options(known))}."
        )
    for one in found:
        if not one.scale:
            sentences.append(
                f"{listed(one.columns)} share the answers {listed(map(quoted, one.answers.values()), MOST_ANSWERS)}. "
                f"If those form a scale, give them to {option('likert')}, lowest first, with commas between them."
            )
    return " ".join(sentences)


def _few_answers(table: Table, name: str) -> dict[str, str]:
    column = table.column(name)
    if column.type not in ("text", "group") or column.basis == "given" or not column.profile.is_text:
        return {}
    return _written_answers(table, name)


def _written_answers(table: Table, name: str) -> dict[str, str]:
    head = table.head_of(name)
    written = head.take(~np.isnan(head.numbers)).distinct
    answers = {folded(text): text.strip() for text in written}
    return answers if len(answers) <= min(MOST_ANSWERS, len(head) - 1) else {}


def _are_alike(one: Iterable[str], other: Iterable[str]) -> bool:
    """Whether more than half of the smaller set of real answers is in the other."""
    first, second = ({answer for answer in answers if not _is_gap(answer)} for answers in (one, other))
    return len(first & second) > max(min(len(first), len(second)) / 2, 1)


def _numbered_scale(answers: Iterable[str]) -> Scale | None:
    """Such as "No trust - 1", 2, 3, 4 and "Full trust - 5". A point that nobody chose keeps its place."""
    points: dict[int, str] = {}
    for answer in answers:
        match = _NUMBERED_POINT.fullmatch(answer)
        if not match or points.setdefault(int(match[1] or match[2]), answer) != answer:
            return None
    if not points or max(points) > MOST_ANSWERS:
        return None
    return tuple(points.get(point, str(point)) for point in range(min(1, *points), max(points) + 1))


def _common_scales() -> list[Scale]:
    scales = [tuple(text.split(",")) for text in _ONE_SIDED]
    for low, high in _POLES:
        middles = [[], *([middle.format(low=low, high=high)] for middle in _MIDDLES)]
        for degrees in _DEGREES:
            below = [f"{degree} {low}".strip().capitalize() for degree in degrees]
            above = [f"{degree} {high}".strip().capitalize() for degree in reversed(degrees)]
            scales += [(*below, *middle, *above) for middle in middles]
    return scales
