"""Finding runs of alarms that are too long to be due to chance."""

import math

import numpy as np

from pca_cli.core.arrays import Indices, Mask

REACH = 3  # an alarm continues a run if it comes within this many rows of the last one
UNLIKELY = 0.01  # the chance that ordinary rows have any sustained run
RECOVERY = 20  # rows without a sustained run, after which the next one counts as a new fault


def sustained_starts(is_flagged: Mask, chance: float, row_worth: float) -> Indices:
    """Return the positions at which sustained runs of alarms start.

    `chance` is the probability that an ordinary row is flagged. `row_worth` is below 1 for autocorrelated rows.
    A run starts at its first two adjacent alarms, so that a stray alarm just before a fault is not its start.
    """
    alarms = np.flatnonzero(is_flagged)
    if not len(alarms):
        return alarms
    borders = np.flatnonzero(np.diff(alarms, prepend=-np.inf, append=np.inf) > REACH)
    is_sustained = np.diff(borders) >= shortest_sustained(len(is_flagged), chance, row_worth)
    starts = []
    previous_end = -math.inf
    for first, end in zip(borders[:-1][is_sustained], borders[1:][is_sustained], strict=True):
        run = alarms[first:end]
        if run[0] - previous_end > RECOVERY:
            starts.append(run[np.argmax(np.diff(run) == 1)])
        previous_end = run[-1]
    return np.array(starts, dtype=np.intp)


def shortest_sustained(rows: int, chance: float, row_worth: float) -> float:
    """Return the number of alarms in a run that this many ordinary rows are unlikely to reach."""
    continues = (1 - (1 - chance) ** REACH) ** row_worth
    if not 0 < continues < 1:
        return math.inf
    return max(2, 1 + math.log(UNLIKELY / (rows * chance)) / math.log(continues))


def may_start_a_run(is_flagged: Mask) -> Mask:
    """Mark the alarms of a block that could start a run, in either direction and whatever the next blocks hold."""
    if not len(is_flagged):
        return is_flagged
    padded = np.pad(is_flagged.astype(np.int8), REACH, constant_values=1)
    is_lone = np.convolve(padded, np.ones(2 * REACH + 1, np.int8), "valid") == 1
    is_inside = np.zeros_like(is_flagged)
    is_inside[1:-1] = is_flagged[:-2] & is_flagged[2:]
    return np.asarray(is_flagged & ~is_lone & ~is_inside)
