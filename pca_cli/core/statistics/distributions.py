"""Tails and quantiles. Each quantile is the value that is exceeded with probability alpha."""

import math
from typing import Any


def beta_quantile(a: float, b: float, alpha: float) -> float:
    return float(_special().betainccinv(a, b, alpha))


def f_quantile(above: float, below: float, alpha: float) -> float:
    """By way of the beta distribution, since 1 − alpha would round."""
    beta = beta_quantile(above / 2, below / 2, alpha)
    return below / above * beta / (1 - beta) if beta < 1 else math.inf


def chi2_quantile(degrees_of_freedom: float, alpha: float) -> float:
    return float(_special().chdtri(degrees_of_freedom, alpha))


def student_quantile(degrees_of_freedom: float, alpha: float) -> float:
    return -float(_special().stdtrit(degrees_of_freedom, alpha))


def normal_tail(value: float) -> float:
    return math.erfc(value / math.sqrt(2)) / 2


def chi2_tail(statistic: float, degrees_of_freedom: float) -> float:
    return float(_special().chdtrc(degrees_of_freedom, statistic))


def beta_tail(a: float, b: float, share: float) -> float:
    return float(_special().betaincc(a, b, share))


def binomial_tail(count: float, trials: float, chance: float) -> float:
    """The probability of so many or more. Neither number need be whole."""
    return float(_special().betainc(count, trials - count + 1, chance)) if count > 0 else 1.0


def _special() -> Any:
    from scipy import special  # slow to load, and a fit has no need of it

    return special
