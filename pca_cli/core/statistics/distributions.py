"""Upper tail probabilities and upper quantiles. Each quantile is the value that is exceeded with probability alpha."""

import math
from typing import Any


def beta_quantile(a: float, b: float, alpha: float) -> float:
    return float(_special().betainccinv(a, b, alpha))


def f_quantile(numerator_df: float, denominator_df: float, alpha: float) -> float:
    """Return the F quantile by way of the Beta distribution, because 1 − alpha would lose precision."""
    beta = beta_quantile(numerator_df / 2, denominator_df / 2, alpha)
    return denominator_df / numerator_df * beta / (1 - beta) if beta < 1 else math.inf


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
    """Return the probability of at least `count` successes. Neither `count` nor `trials` need be a whole number."""
    return float(_special().betainc(count, trials - count + 1, chance)) if count > 0 else 1.0


def _special() -> Any:
    from scipy import special  # imported late, because it is slow to load and a fit does not need it

    return special
