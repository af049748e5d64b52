"""Formatting names and percentages for the sentences of the report."""

from collections.abc import Iterable, Sequence

from pca_cli.wording import in_prose, labels_for_sentences

MAX_NAME_LENGTH = 70


def format_name(label: str, among: Sequence[str] = ()) -> str:
    """Format a label for a sentence. If it must be shortened, it stays distinct from the labels in `among`."""
    return labels_for_sentences([label, *among], MAX_NAME_LENGTH)[label]


def format_names(labels: Iterable[str], limit: int = 12, conjunction: str = "and", among: Sequence[str] = ()) -> str:
    """Format labels as a list such as "a, b and c". A long list ends in "and N more" after `limit` labels."""
    labels = list(labels)
    forms = labels_for_sentences([*labels, *among], MAX_NAME_LENGTH)
    names = [forms[label] for label in labels]
    if len(names) > limit + 1:
        names[limit:] = [f"{len(names) - limit:,} more"]
    return in_prose(names, conjunction)


def percent(share: float) -> str:
    """Format a share as a whole percentage, but never round it up to 100%."""
    return "over 99%" if 0.995 <= share < 1 else f"{share:.0%}"
