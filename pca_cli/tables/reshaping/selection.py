"""Choosing rows by their labels: --rows and --drop-rows."""

import fnmatch
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from pca_cli.core.arrays import Mask
from pca_cli.errors import PcaError
from pca_cli.tables.cells.cells import Cells
from pca_cli.tables.names import Names, loosely
from pca_cli.values import Value
from pca_cli.wording import listed, option, quoted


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
        keys = dict(zip(counts, map(loosely, counts), strict=True))
        for item in self.items:
            if item in self.first_labels:
                hits = [label for label in counts if label.strip() == item]
            else:
                pattern = re.compile(f"{re.escape(loosely(item))}\\Z|{fnmatch.translate(loosely(item))}")
                hits = [label for label, key in keys.items() if pattern.match(key)]
            found[item] += sum(counts[label] for label in hits)
            matched.update(hits)
        return np.fromiter(map(matched.__contains__, labels.texts), bool, len(labels)), found

    def require_matches(self, found: Counter[str]) -> None:
        unmatched = [item for item in self.items if not found[item]]
        if unmatched:
            known = listed(dict.fromkeys(self.first_labels), 5)
            offer = f"The labels begin: {known}." if known else "Labels are taken from the first carried column."
            raise PcaError(f"{option(self.option)}: no row is labelled {listed(map(quoted, unmatched))}. {offer}")
