"""Whether the values in an expression's quotes match any cell. One that matches none is most likely mistyped."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from pca_cli import log
from pca_cli.core.steps.levels import spelling
from pca_cli.errors import PcaError
from pca_cli.tables.expressions.terms import Term
from pca_cli.values import Sum
from pca_cli.wording import quoted

QuotedValue = tuple[str, str]  # its place in the option, and its text


class QuotedValues(Sum):
    matches: dict[QuotedValue, int] = {}  # the blocks in which each was found
    near_misses: Counter[tuple[QuotedValue, str]] = Counter()  # levels that differ from one only by case or spaces

    def counting(self, value: Term, is_found: bool) -> "QuotedValues":
        return self + QuotedValues({(value.place, value.text): int(is_found)})

    def among(self, literals: Sequence[Term], levels: Collection[str]) -> "QuotedValues":
        """With what these levels show of the literals."""
        values = [(one.place, one.text) for one in literals if one.kind == "text"]
        matches = {(place, text): int(spelling(text) in levels) for place, text in values}
        absent: dict[str, list[QuotedValue]] = defaultdict(list)
        for place, text in values:
            if not matches[place, text]:
                absent[_simplified(text)].append((place, text))
        near_misses = Counter(
            (value, level) for level in (levels if absent else ()) for value in absent.get(_simplified(level), ())
        )
        return self + QuotedValues(matches, near_misses)

    def log_summary(self, expected_absent: Collection[str]) -> None:
        """`expected_absent` has the places of a model's own values, which a few new rows may well lack."""
        for (place, text), level in sorted(self.near_misses):
            if not self.matches[place, text]:
                raise PcaError(f"{place}: no cell is {quoted(text)}, but some are {quoted(level)}. Spell them alike.")
        for (place, text), count in self.matches.items():
            if not count and place not in expected_absent:
                log.warning(f"{place}: no cell is {quoted(text)}.")


def _simplified(text: str) -> str:
    return "".join(text.split()).casefold()
