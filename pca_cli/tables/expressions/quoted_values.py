"""Track whether the quoted values in an expression match any cell. A value that matches none is probably mistyped."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from pca_cli import log
from pca_cli.core.steps.levels import spelling
from pca_cli.errors import PcaError
from pca_cli.tables.expressions.terms import Term
from pca_cli.values import Sum
from pca_cli.wording import in_prose, quoted

QuotedValue = tuple[str, str]  # the value's position in the option, and its text


class QuotedValues(Sum):
    """The matches of the quoted values, which add up over the blocks of a pass."""

    matches: dict[QuotedValue, int] = {}  # the number of blocks in which each value was found
    near_misses: Counter[tuple[QuotedValue, str]] = Counter()  # levels that match a value but for case or spaces

    def with_match(self, value: Term, is_found: bool) -> "QuotedValues":
        """Return a copy that records whether one value was found in a block."""
        return self + QuotedValues({(value.place, value.text): int(is_found)})

    def with_levels(self, literals: Sequence[Term], levels: Collection[str]) -> "QuotedValues":
        """Return a copy that records which of the quoted literals match, or nearly match, the levels in a block."""
        values = [(literal.place, literal.text) for literal in literals if literal.kind == "text"]
        matches = {(place, text): int(spelling(text) in levels) for place, text in values}
        absent: dict[str, list[QuotedValue]] = defaultdict(list)
        for place, text in values:
            if not matches[place, text]:
                absent[_without_case_or_spaces(text)].append((place, text))
        candidates = levels if absent else ()
        near_misses = Counter(
            (value, level) for level in candidates for value in absent.get(_without_case_or_spaces(level), ())
        )
        return self + QuotedValues(matches, near_misses)

    def log_summary(self, expected_absent: Collection[str]) -> None:
        """Warn about the values that match no cell, or raise an error if one misses a level only by case or spaces.

        `expected_absent` holds the positions of the values in a model's own expressions. They get no warning, since a
        few new rows may well lack them.
        """
        for (place, text), level in sorted(self.near_misses):
            if not self.matches[place, text]:
                raise PcaError(f"{place}: no cell is {quoted(text)}, but some are {quoted(level)}. Use that spelling.")
        unmatched = [
            (place, text) for (place, text), count in self.matches.items() if not count and place not in expected_absent
        ]
        if unmatched:
            log.warning(_describe_unmatched(unmatched))


def _describe_unmatched(values: Sequence[QuotedValue]) -> str:
    """Return one warning for all the values. It gives the position of the first, and lists the others."""
    first_place, first_text = values[0]
    message = f"{first_place}: no cell is {quoted(first_text)}."
    others = [quoted(text) for _, text in values[1:]]
    if others:
        message += f" Nothing matches {in_prose(others, 'or')} either."
    return message


def _without_case_or_spaces(text: str) -> str:
    return "".join(text.split()).casefold()
