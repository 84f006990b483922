"""Confidence intervals for a proportion, a mean and a difference of means."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtrit
from scipy.stats import ttest_ind

# Half-widths of two-sided normal intervals, in standard errors.
Z95 = 1.959964
Z90 = 1.644854


def compute_wilson_interval(
    proportion: float, sample_size: float, level: float = 0.95
) -> tuple[float, float]:
    """Return the Wilson score interval. Unlike in SciPy, `sample_size` may be fractional."""
    prior_weight = ndtri(0.5 + level / 2) ** 2 / sample_size
    center = (proportion + prior_weight / 2) / (1 + prior_weight)
    radicand = prior_weight * proportion * (1 - proportion) + prior_weight**2 / 4
    half_width = np.sqrt(radicand) / (1 + prior_weight)
    low = max(0.0, min(proportion, center - half_width))
    high = min(1.0, max(proportion, center + half_width))
    return low, high


def compute_t_interval(sample: ArrayLike, level: float = 0.95) -> tuple[float, float]:
    """Return Student's t interval for the mean of `sample`, of shape (n,) with n >= 2."""
    values = np.asarray(sample, float)
    standard_error = values.std(ddof=1) / np.sqrt(len(values))
    half_width = stdtrit(len(values) - 1, 0.5 + level / 2) * standard_error
    return float(values.mean() - half_width), float(values.mean() + half_width)


def compute_welch_interval(
    first: ArrayLike, second: ArrayLike, level: float = 0.95
) -> tuple[float, float]:
    """Return Welch's interval for mean(`first`) - mean(`second`), each of 2 or more values."""
    first, second = np.asarray(first, float), np.asarray(second, float)
    # SciPy warns or returns NaN for a constant sample, where the one-sample interval is exact.
    if np.ptp(second) == 0:
        return compute_t_interval(first - second[0], level)
    if np.ptp(first) == 0:
        return compute_t_interval(first[0] - second, level)
    low, high = ttest_ind(first, second, equal_var=False).confidence_interval(level)
    return float(low), float(high)
