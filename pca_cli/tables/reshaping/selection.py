"""Choosing rows by their labels: --rows and --drop-rows."""

import fnmatch
import glob
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from pca_cli.core.arrays import Mask
from pca_cli.errors import PcaError
from pca_cli.tables.cells.cells import Cells
from pca_cli.tables.names import Names, loosely
from pca_cli.values import Value
from pca_cli.wording import listed, option, quoted

LONGEST_PATTERN = 50  # characters of a label that are repeated in a remedy
_GLOB_MARK = re.compile(r"[*?[]")


class Labels(Value):
    """Names and globs. Letter case does not matter, unless an item is exactly one of the first labels."""

    option: str
    items: tuple[str, ...] = ()
    first_labels: tuple[str, ...] = ()

    @classmethod
    def of(cls, option: str, selections: Sequence[str], first_labels: Sequence[str]) -> "Labels":
        known = tuple(label.strip() for label in first_labels) if selections else ()
        return cls(option, tuple(item.strip() for item in Names(known).items(selections)), known)

    def match(self, labels: Cells) -> tuple[Mask, Counter[str]]:
        """Which labels match, and how many each item has matched."""
        counts = Counter(labels.texts)
        matched = set[str]()
        found = Counter[str]()
        by_key: dict[str, list[str]] = defaultdict(list)
        for label in counts:
            by_key[loosely(label)].append(label)
        exact = set(self.first_labels)
        patterns = {
            item: _pattern(item) for item in self.items if item not in exact and _GLOB_MARK.search(loosely(item))
        }
        # One search for all the globs leaves few keys for each of them to try.
        candidates = list(filter(re.compile("|".join(patterns.values())).match, by_key)) if patterns else []
        for item in self.items:
            keys = filter(re.compile(patterns[item]).match, candidates) if item in patterns else [loosely(item)]
            hits = [label for key in keys for label in by_key.get(key, ())]
            if item in exact:
                hits = [label for label in hits if label.strip() == item]
            found[item] += sum(counts[label] for label in hits)
            matched.update(hits)
        return np.fromiter(map(matched.__contains__, labels.texts), bool, len(labels)), found

    def require_matches(self, found: Counter[str]) -> None:
        unmatched = [item for item in self.items if not found[item]]
        if unmatched:
            known = listed(dict.fromkeys(self.first_labels), 5)
            offer = f"The labels begin: {known}." if known else "Labels are taken from the first carried column."
            raise PcaError(f"{option(self.option)}: no row is labelled {listed(map(quoted, unmatched))}. {offer}")


def pattern_for(label: str) -> str:
    """An item of --drop-rows that matches a label. It has no comma, since commas separate the items."""
    pattern = re.sub(r"[,'\n]", "?", glob.escape(label[:LONGEST_PATTERN]))
    return f"{pattern}*" if len(label) > LONGEST_PATTERN else pattern


def _pattern(item: str) -> str:
    """A glob also matches itself, since a label may have brackets."""
    return f"{re.escape(loosely(item))}\\Z|{fnmatch.translate(loosely(item))}"
