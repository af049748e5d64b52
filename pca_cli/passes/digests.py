"""Hashes of each file's rows, by which an update recognises rows that the model already has."""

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
    """A digest for each file: the sum of its rows' hashes, which depends on neither row order nor file format."""

    by_file: dict[int, int]

    @classmethod
    def of(cls, read: Block, prepared: Block) -> "Digests":
        # All NaNs get the same bits, and adding 0.0 turns -0.0 into 0.0.
        cells = np.where(np.isnan(read.values), np.inf, read.values + 0.0).view(np.uint64)
        cell_hashes = _mix_bits(cells + _mix_bits(np.arange(1, cells.shape[1] + 1, dtype=np.uint64)))
        return cls({read.origin.number: int(_mix_bits(cell_hashes.sum(axis=1)).sum())})

    @property
    def texts(self) -> tuple[str, ...]:
        """The hexadecimal digests of each file that has rows, and of all the files together."""
        sums = [*self.by_file.values(), sum(self.by_file.values())]
        return tuple(dict.fromkeys(_as_hex(digest) for digest in sums if digest))

    def failed_checks(self, members: Sequence[Member], known: Collection[str]) -> Iterator[FailedCheck]:
        """Yield a failed check if a file repeats an earlier file, or has a digest among the model's `known` ones."""
        seen = set(known)
        repeated = []
        for number, digest in self.by_file.items():
            if _as_hex(digest) in seen and digest:
                repeated.append(members[number].label)
            seen.add(_as_hex(digest))
        if not repeated and not set(known).isdisjoint(self.texts):
            repeated = [member.label for member in members]
        if repeated:
            yield _repeated_rows_check(repeated)


def group_digests(keys: Iterable[Sequence[str]]) -> dict[str, Sequence[str]]:
    """Return the keys of the --by groups, by their digests. A model saves only the digests, so it reveals no keys."""
    return {hashlib.blake2b("\0".join(key).encode(errors="replace"), digest_size=8).hexdigest(): key for key in keys}


def check_repeated_groups(keys: Iterable[Sequence[str]], known: Collection[str]) -> Iterator[FailedCheck]:
    """Yield a failed check if a group's digest is among the model's `known` ones."""
    in_model = set(known)
    repeated = [" and ".join(key) for digest, key in group_digests(keys).items() if digest in in_model]
    if repeated:
        seen = f"The model has some of these groups already, so each would count as two rows: {listed(repeated)}"
        yield FailedCheck("repeats", seen, "Fit all the files at once")


def _repeated_rows_check(files: Iterable[str]) -> FailedCheck:
    return FailedCheck(
        "repeats", f"The model has the rows of {listed(files)} already, so they would count twice", "Leave them out"
    )


def _mix_bits(bits: np.ndarray) -> np.ndarray:
    bits = (bits ^ (bits >> np.uint64(31))) * _MULTIPLIER
    return np.asarray((bits ^ (bits >> np.uint64(29))) * _MULTIPLIER)


def _as_hex(digest: int) -> str:
    return f"{digest % 2**64:016x}"
