"""Names and shares, as they stand in the page's sentences."""

from collections.abc import Iterable

from pca_cli.wording import column_name, in_prose

LONGEST_NAME = 70


def named(label: str) -> str:
    """Fit a label into a sentence. A long one loses its middle, since labels often differ only at one end."""
    name = column_name(label).strip()
    is_a_phrase = ", " in name or (" " in name and name.endswith((".", "?", "!")))
    name = name.rstrip(".") or name
    if len(name) > LONGEST_NAME:
        name = f"{name[: LONGEST_NAME // 2]}…{name[-LONGEST_NAME // 2 :]}"
    return f"“{name}”" if is_a_phrase else name


def all_named(labels: Iterable[str], most: int = 12, conjunction: str = "and") -> str:
    names = list(map(named, labels))
    if len(names) > most + 1:
        names[most:] = [f"{len(names) - most:,} more"]
    return in_prose(names, conjunction)


def percent(share: float) -> str:
    """A share is never rounded up to the whole."""
    return "over 99%" if 0.995 <= share < 1 else f"{share:.0%}"
