"""Multiple comparisons with the best (Edwards and Hsu), from independent groups' intervals.

Two intervals are combined by the method of variance estimates recovery (MOVER; Donner and Zou),
which keeps their asymmetry. An array of intervals has shape (..., 3): value, low and high.
"""

import numpy as np


def compare_with_best(
    intervals: np.ndarray, is_eligible: np.ndarray, sign: int
) -> tuple[int, np.ndarray, np.ndarray]:
    """Return the index of the best group, and each group's difference and ratio to the best.

    The bounds are the union of the intervals against every group that could be the best one.

    Parameters
    ----------
    intervals : ndarray of shape (k, 3)
        At the level 1 - alpha / (k - 1), for a simultaneous coverage of 1 - alpha.
    is_eligible : ndarray of shape (k,)
        Whether a group may be the best. At least one must be.
    sign : int
        1 if higher is better, and else -1.

    Returns
    -------
    best_index : int
    differences, ratios : ndarray of shape (k, 3)
        NaN where a number is undefined or unbounded.
    """
    eligible = np.flatnonzero(is_eligible)
    best_index = int(eligible[np.argmax(sign * intervals[eligible, 0])])
    pairwise = sign * _subtract_intervals(intervals[eligible, None], intervals[eligible])
    is_beaten = (pairwise[..., 1:].min(axis=2) > 0).any(axis=0)
    candidates = eligible[~is_beaten]

    results = []
    for combine, neutral_value in ((_subtract_intervals, 0.0), (_divide_intervals, 1.0)):
        combined = combine(intervals[:, None], intervals[candidates])
        combined[candidates, np.arange(len(candidates))] = neutral_value
        bounds = np.column_stack([combined[..., 1].min(axis=1), combined[..., 2].max(axis=1)])
        # No eligible group is better than the best one.
        bounds[eligible] = (np.minimum if sign > 0 else np.maximum)(bounds[eligible], neutral_value)
        values = combine(intervals, intervals[best_index])[:, 0]
        result = np.column_stack([values, bounds])
        results.append(np.where(np.isfinite(result) & np.isfinite(values)[:, None], result, np.nan))
    return best_index, results[0], results[1]


def _subtract_intervals(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    first_value, first_low, first_high = np.moveaxis(first, -1, 0)
    second_value, second_low, second_high = np.moveaxis(second, -1, 0)
    difference = first_value - second_value
    low = difference - np.hypot(first_value - first_low, second_high - second_value)
    high = difference + np.hypot(first_high - first_value, second_value - second_low)
    return np.stack([difference, low, high], axis=-1)


def _divide_intervals(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the ratios r for which the interval of `first - r * second` contains 0.

    The ratio of a negative value, or to one that is not positive, is NaN.
    """
    first_value, first_low, first_high = np.moveaxis(first, -1, 0)
    second_value, second_low, second_high = np.moveaxis(second, -1, 0)
    product = first_value * second_value

    def compute_terms(first_bound: np.ndarray, second_bound: np.ndarray) -> list[np.ndarray]:
        """Return a, c and b + sqrt(b² - ac) of the quadratic a r² - 2 b r + c."""
        a = second_bound * (2 * second_value - second_bound)
        c = first_bound * (2 * first_value - first_bound)
        return [a, c, product + np.sqrt(np.maximum(product**2 - a * c, 0))]

    with np.errstate(divide="ignore", invalid="ignore"):
        _, c, root = compute_terms(first_low, second_high)
        low = np.where(first_low == 0, 0, c / root)
        a, _, root = compute_terms(first_high, second_low)
        high = np.where(second_low > 0, root / a, np.inf)
        ratios = np.stack([first_value / second_value, low, high], axis=-1)
    return np.where(((first_value >= 0) & (second_value > 0))[..., None], ratios, np.nan)
