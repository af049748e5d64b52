"""Digests of the rows of each file, by which an update knows rows that the model has already."""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np

from pca_cli.tables.blocks import Block
from pca_cli.tables.checks.failed_check import FailedCheck
from pca_cli.tables.stack import Member
from pca_cli.values import Sum
from pca_cli.wording import listed

_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)  # as in SplitMix64


class Digests(Sum):
    """Each is the sum of its rows' hashes, so neither the order of the rows nor the format of the file counts."""

    by_file: dict[int, int]

    @classmethod
    def of(cls, read: Block, prepared: Block) -> "Digests":
        cells = np.where(np.isnan(read.values), np.inf, read.values + 0.0).view(np.uint64)
        by_place = _mixed(cells + _mixed(np.arange(1, cells.shape[1] + 1, dtype=np.uint64)))
        return cls({read.origin.number: int(_mixed(by_place.sum(axis=1)).sum())})

    @property
    def texts(self) -> tuple[str, ...]:
        """Of each file that has rows, and of them all together."""
        sums = [*self.by_file.values(), sum(self.by_file.values())]
        return tuple(dict.fromkeys(_text(digest) for digest in sums if digest))

    def failed_checks(self, members: Sequence[Member], known: Collection[str]) -> Iterator[FailedCheck]:
        seen = set(known)
        repeated = []
        for number, digest in self.by_file.items():
            if _text(digest) in seen and digest:
                repeated.append(members[number].label)
            seen.add(_text(digest))
        if not repeated and not set(known).isdisjoint(self.texts):
            repeated = [member.label for member in members]
        if repeated:
            yield _doubt(repeated)


def group_digests(keys: Iterable[Sequence[str]]) -> dict[str, Sequence[str]]:
    """The groups of --by, by their digests. A model keeps only those, since it holds nothing of its rows."""
    return {hashlib.blake2b("\0".join(key).encode(errors="replace"), digest_size=8).hexdigest(): key for key in keys}


def check_repeated_groups(keys: Iterable[Sequence[str]], known: Collection[str]) -> Iterator[FailedCheck]:
    in_model = set(known)
    repeated = [" and ".join(key) for digest, key in group_digests(keys).items() if digest in in_model]
    if repeated:
        seen = f"The model has some of these groups already, so each would count as two rows: {listed(repeated)}"
        yield FailedCheck("repeats", seen, "Fit all the files at once")


def _doubt(files: Iterable[str]) -> FailedCheck:
    return FailedCheck(
        "repeats", f"The model has the rows of {listed(files)} already, so they would count twice", "Leave them out"
    )


def _mixed(bits: np.ndarray) -> np.ndarray:
    bits = (bits ^ (bits >> np.uint64(31))) * _MULTIPLIER
    return np.asarray((bits ^ (bits >> np.uint64(29))) * _MULTIPLIER)


def _text(digest: int) -> str:
    return f"{digest % 2**64:016x}"
