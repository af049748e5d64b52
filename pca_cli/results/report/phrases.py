"""Names and shares, as they stand in the page's sentences."""

from collections.abc import Iterable, Sequence

from pca_cli.wording import fit_for_sentences, in_prose

LONGEST_NAME = 70


def named(label: str, among: Sequence[str] = ()) -> str:
    """Fit a label into a sentence. If it is shortened, it still differs from the labels that it is `among`."""
    return fit_for_sentences([label, *among], LONGEST_NAME)[label]


def all_named(labels: Iterable[str], most: int = 12, conjunction: str = "and", among: Sequence[str] = ()) -> str:
    labels = list(labels)
    forms = fit_for_sentences([*labels, *among], LONGEST_NAME)
    names = [forms[label] for label in labels]
    if len(names) > most + 1:
        names[most:] = [f"{len(names) - most:,} more"]
    return in_prose(names, conjunction)


def percent(share: float) -> str:
    """A share is never rounded up to the whole."""
    return "over 99%" if 0.995 <= share < 1 else f"{share:.0%}"
