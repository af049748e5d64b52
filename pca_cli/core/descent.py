"""A limited-memory BFGS minimiser for the criteria of rotations.

SciPy's minimisers stop when the value stops changing, and half the digits of the solution are then still wrong. This
minimiser stops on the gradient instead.
"""

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pca_cli.core.arrays import Matrix
from pca_cli.errors import NotConvergedError
from pca_cli.wording import option

GRADIENT_TOLERANCE = 1e-12  # the search stops when k times the largest entry of the gradient is below this
VALUE_ROUNDING = 1e-14  # a rise of the criterion by this much may be rounding error, so the step is still accepted
MAX_STEPS = 100_000
REMEMBERED_STEPS = 8
STEPS_PER_PRECONDITIONER = 10  # making a preconditioner costs as much as a few steps

# Returns the value at a matrix, and the gradient with respect to the moves that the constraints allow.
Criterion = Callable[[Matrix], tuple[float, Matrix]]
# Applies a move to a matrix, and returns a matrix that still meets the constraints.
Retraction = Callable[[Matrix, Matrix], Matrix]
# Multiplies a gradient by an estimate of the inverse Hessian.
Preconditioner = Callable[[Matrix], Matrix]


class _Step(NamedTuple):
    move: Matrix
    gradient_change: Matrix
    curvature: float  # the inner product of the move and the change in the gradient


def minimise(
    criterion: Criterion,
    point: Matrix,
    apply_move: Retraction,
    preconditioner_at: Callable[[Matrix], Preconditioner] = lambda _: np.copy,
    tolerance: float = GRADIENT_TOLERANCE,
) -> Matrix:
    """Minimise `criterion` from the starting `point` (k × k), and return the matrix (k × k) at the minimum.

    The method is Nocedal's limited-memory BFGS, with a preconditioner that is renewed every few steps.
    """
    value, gradient = criterion(point)
    steps: deque[_Step] = deque(maxlen=REMEMBERED_STEPS)
    precondition = preconditioner_at(point)
    move = -precondition(gradient)
    for iteration in range(1, MAX_STEPS + 1):
        if np.abs(gradient).max() * len(point) < tolerance:
            return point
        trial = apply_move(point, move)
        trial_value, trial_gradient = criterion(trial)
        if not trial_value <= value + VALUE_ROUNDING:
            move = move / 3  # backtrack
            continue
        gradient_change = trial_gradient - gradient
        curvature = float(np.vdot(move, gradient_change))
        point = trial
        value = trial_value
        gradient = trial_gradient
        if iteration % STEPS_PER_PRECONDITIONER == 0:
            precondition = preconditioner_at(point)
        if curvature > 0:
            steps.append(_Step(move, gradient_change, curvature))
            move = _quasi_newton_move(gradient, steps, precondition)
        else:  # the slope is getting steeper, so try a move of twice the length
            steps.clear()
            downhill = -precondition(gradient)
            move = 2 * downhill * np.linalg.norm(move) / np.linalg.norm(downhill)
    raise NotConvergedError(f"The rotation did not converge in {MAX_STEPS:,} steps. Lower {option('k')}.")


def _quasi_newton_move(gradient: Matrix, steps: Sequence[_Step], precondition: Preconditioner) -> Matrix:
    """Return the quasi-Newton move for the curvature that `steps` have shown, by the two-loop recursion of L-BFGS."""
    move = -gradient
    coefficients = []
    for step in reversed(steps):
        coefficients.append(np.vdot(step.move, move) / step.curvature)
        move -= coefficients[-1] * step.gradient_change
    latest = steps[-1]
    move = precondition(move)
    move *= latest.curvature / np.vdot(latest.gradient_change, precondition(latest.gradient_change))
    for step, coefficient in zip(steps, reversed(coefficients), strict=True):
        move += step.move * (coefficient - np.vdot(step.gradient_change, move) / step.curvature)
    return move
