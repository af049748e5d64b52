"""Select rows by their labels, for --rows and --drop-rows."""

import fnmatch
import glob
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from pca_cli.core.arrays import Mask
from pca_cli.errors import PcaError
from pca_cli.tables.cells.cells import Cells
from pca_cli.tables.names import Names, loose_key
from pca_cli.values import Value
from pca_cli.wording import listed, option, quoted

MAX_PATTERN_LENGTH = 50  # a suggested --drop-rows item repeats at most this many characters of a label
_GLOB_MARK = re.compile(r"[*?[]")


class RowSelector(Value):
    """The labels and globs that were given to --rows or --drop-rows.

    Matching ignores letter case, unless an item is exactly the label of one of the first rows.
    """

    option: str
    items: tuple[str, ...] = ()
    first_labels: tuple[str, ...] = ()

    @classmethod
    def of(cls, option: str, selections: Sequence[str], first_labels: Sequence[str]) -> "RowSelector":
        known = tuple(label.strip() for label in first_labels) if selections else ()
        return cls(option, tuple(item.strip() for item in Names(known).items(selections)), known)

    def match(self, labels: Cells) -> tuple[Mask, Counter[str]]:
        """Return a mask of the labels that match, and the number of labels that each item matched."""
        counts = Counter(labels.texts)
        matched = set[str]()
        match_counts = Counter[str]()
        by_key: dict[str, list[str]] = defaultdict(list)
        for label in counts:
            by_key[loose_key(label)].append(label)
        exact = set(self.first_labels)
        patterns = {
            item: _glob_to_regex(item)
            for item in self.items
            if item not in exact and _GLOB_MARK.search(loose_key(item))
        }
        # One combined search narrows down the labels, so that each glob has only a few to try.
        candidates = list(filter(re.compile("|".join(patterns.values())).match, by_key)) if patterns else []
        for item in self.items:
            keys = filter(re.compile(patterns[item]).match, candidates) if item in patterns else [loose_key(item)]
            hits = [label for key in keys for label in by_key.get(key, ())]
            if item in exact:
                hits = [label for label in hits if label.strip() == item]
            match_counts[item] += sum(counts[label] for label in hits)
            matched.update(hits)
        return np.fromiter(map(matched.__contains__, labels.texts), bool, len(labels)), match_counts

    def require_matches(self, match_counts: Counter[str]) -> None:
        """Raise `PcaError` if any item matched no row."""
        unmatched = [item for item in self.items if not match_counts[item]]
        if unmatched:
            known = listed(dict.fromkeys(self.first_labels), 5)
            hint = "Labels are taken from the first column that is not analysed."
            if known:
                hint = f"The labels begin: {known}."
            raise PcaError(f"{option(self.option)}: no row is labelled {listed(map(quoted, unmatched))}. {hint}")


def pattern_for(label: str) -> str:
    """Return an item of --drop-rows that matches a label. It contains no comma, since commas separate the items."""
    pattern = re.sub(r"[,'\n]", "?", glob.escape(label[:MAX_PATTERN_LENGTH]))
    return f"{pattern}*" if len(label) > MAX_PATTERN_LENGTH else pattern


def _glob_to_regex(item: str) -> str:
    """Return a regular expression for a glob. It also matches the glob literally, since a label may have brackets."""
    return f"{re.escape(loose_key(item))}\\Z|{fnmatch.translate(loose_key(item))}"
