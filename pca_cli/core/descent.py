"""The descent to a rotation. SciPy's minimisers stop when the value does, with half the digits still wrong."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pca_cli.core.arrays import Matrix
from pca_cli.errors import NotConvergedError
from pca_cli.wording import option

FLAT = 1e-12
ROUNDING = 1e-14  # of a criterion's value
MOST_STEPS = 100_000
REMEMBERED_STEPS = 8
STEPS_PER_PRECONDITIONER = 10  # making one costs as much as a few steps

Criterion = Callable[[Matrix], tuple[float, Matrix]]  # the value at a matrix, and the gradient among allowed moves
Mover = Callable[[Matrix, Matrix], Matrix]  # the allowed matrix that a move leads to from another
Preconditioner = Callable[[Matrix], Matrix]  # a gradient, times an estimate of the inverse Hessian


class _Step(NamedTuple):
    move: Matrix
    change: Matrix  # in the gradient
    curvature: float


def least(
    criterion: Criterion,
    point: Matrix,
    moved: Mover,
    preconditioner_at: Callable[[Matrix], Preconditioner] = lambda _: np.copy,
    flat: float = FLAT,
) -> Matrix:
    """The matrix (k, k) where the gradient is flat, by Nocedal's limited-memory BFGS from `point` (k, k)."""
    value, gradient = criterion(point)
    steps: deque[_Step] = deque(maxlen=REMEMBERED_STEPS)
    preconditioned = preconditioner_at(point)
    move = -preconditioned(gradient)
    for count in range(1, MOST_STEPS + 1):
        if np.abs(gradient).max() * len(point) < flat:
            return point
        later = moved(point, move)
        later_value, later_gradient = criterion(later)
        if not later_value <= value + ROUNDING:
            move = move / 3
            continue
        change = later_gradient - gradient
        curvature = float(np.vdot(move, change))
        point = later
        value = later_value
        gradient = later_gradient
        if count % STEPS_PER_PRECONDITIONER == 0:
            preconditioned = preconditioner_at(point)
        if curvature > 0:
            steps.append(_Step(move, change, curvature))
            move = _newton_move(gradient, steps, preconditioned)
        else:  # the slope is steepening, so the way is open for a longer move
            steps.clear()
            downhill = -preconditioned(gradient)
            move = 2 * downhill * np.linalg.norm(move) / np.linalg.norm(downhill)
    raise NotConvergedError(f"The rotation was still turning after {MOST_STEPS:,} steps. Lower {option('k')}.")


def _newton_move(gradient: Matrix, steps: Sequence[_Step], preconditioned: Preconditioner) -> Matrix:
    """To the bottom of the bowl whose curvature these steps have shown."""
    move = -gradient
    shares = []
    for step in reversed(steps):
        shares.append(np.vdot(step.move, move) / step.curvature)
        move -= shares[-1] * step.change
    latest = steps[-1]
    move = preconditioned(move)
    move *= latest.curvature / np.vdot(latest.change, preconditioned(latest.change))
    for step, share in zip(steps, reversed(shares), strict=True):
        move += step.move * (share - np.vdot(step.change, move) / step.curvature)
    return move
