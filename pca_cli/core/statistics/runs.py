"""Finds sustained runs of alarms: those that are too long to be due to chance."""

import math

import numpy as np

from pca_cli.core.arrays import Indices, Mask

MAX_ALARM_SPACING = 3  # an alarm continues a run if it comes within this many rows of the previous alarm
SIGNIFICANCE = 0.01  # the probability that a table of ordinary rows has any sustained run
RECOVERY_ROWS = 20  # a sustained run is a new fault only if it starts more than this many rows after the last one


def sustained_starts(is_flagged: Mask, false_alarm_rate: float, effective_share: float) -> Indices:
    """Return the positions at which sustained runs of alarms start, given a mask (n) of the flagged rows.

    `false_alarm_rate` is the probability that an ordinary row is flagged.
    `effective_share` is the effective sample size per row, which is below 1 for autocorrelated rows.
    A run starts at its first two adjacent alarms, so that a stray alarm just before a fault is not its start.
    """
    alarms = np.flatnonzero(is_flagged)
    if not len(alarms):
        return alarms
    borders = np.flatnonzero(np.diff(alarms, prepend=-np.inf, append=np.inf) > MAX_ALARM_SPACING)
    is_sustained = np.diff(borders) >= _min_sustained_length(len(is_flagged), false_alarm_rate, effective_share)
    starts = []
    previous_end = -math.inf
    for first, end in zip(borders[:-1][is_sustained], borders[1:][is_sustained], strict=True):
        run = alarms[first:end]
        if run[0] - previous_end > RECOVERY_ROWS:
            starts.append(run[np.argmax(np.diff(run) == 1)])
        previous_end = run[-1]
    return np.array(starts, dtype=np.intp)


def _min_sustained_length(rows: int, false_alarm_rate: float, effective_share: float) -> float:
    """Return the number of alarms that makes a run sustained: this many ordinary `rows` are unlikely to reach it."""
    chance_to_continue = (1 - (1 - false_alarm_rate) ** MAX_ALARM_SPACING) ** effective_share
    if not 0 < chance_to_continue < 1:
        return math.inf
    return max(2, 1 + math.log(SIGNIFICANCE / (rows * false_alarm_rate)) / math.log(chance_to_continue))


def may_start_a_run(is_flagged: Mask) -> Mask:
    """Mark the alarms in a block (n) that could start a run, read forwards or backwards.

    The result holds whatever the neighbouring blocks contain.
    """
    if not len(is_flagged):
        return is_flagged
    padded = np.pad(is_flagged.astype(np.int8), MAX_ALARM_SPACING, constant_values=1)
    is_lone = np.convolve(padded, np.ones(2 * MAX_ALARM_SPACING + 1, np.int8), "valid") == 1
    is_inside = np.zeros_like(is_flagged)
    is_inside[1:-1] = is_flagged[:-2] & is_flagged[2:]
    return np.asarray(is_flagged & ~is_lone & ~is_inside)
