"""Cross-fits a target-encoded column again, which keeps its category's legitimate signal."""

import numpy as np
import pandas as pd

from accord.stats.sampling import create_rng

FOLD_COUNT = 5
PRIOR_ROW_COUNT = 5  # of the overall mean, in each level's out-of-fold mean
MIN_LEVEL_ROWS = 8


def find_cross_fitted_donors(values: np.ndarray, y_true: np.ndarray) -> np.ndarray | None:
    """Return for each row the index of a row whose encoded value is free of its own target.

    Each distinct value is taken for one level of the original category. A row's donor belongs to
    the level whose target mean is closest to the out-of-fold mean of the row's own level. Copying
    values keeps the encoder's unknown scale. Returns None if the levels are too small to recover.

    Parameters
    ----------
    values : ndarray of shape (n_rows,)
    y_true : ndarray of shape (n_rows,)
        Integer class codes, or floats for regression.
    """
    levels = pd.factorize(values, use_na_sentinel=False)[0]
    if _estimate_level_size(levels, y_true) < MIN_LEVEL_ROWS:
        return None
    outcome = y_true
    if y_true.dtype.kind != "f":  # score each class by its mean encoded value
        class_sums = np.bincount(y_true, np.nan_to_num(values))
        outcome = (class_sums / np.maximum(np.bincount(y_true), 1))[y_true]
    outcome = outcome - outcome.mean()
    sums, counts = np.bincount(levels, outcome), np.bincount(levels)
    cells = levels * FOLD_COUNT + create_rng(0, "reencode").integers(FOLD_COUNT, size=len(levels))
    other_sums = sums[levels] - np.bincount(cells, outcome)[cells]
    other_counts = counts[levels] - np.bincount(cells)[cells]
    out_of_fold_means = other_sums / (other_counts + PRIOR_ROW_COUNT)

    donor_levels = np.argsort(sums / counts)
    donor_means = (sums / counts)[donor_levels]
    nearest = np.searchsorted((donor_means[1:] + donor_means[:-1]) / 2, out_of_fold_means)
    return np.unique(levels, return_index=True)[1][donor_levels[nearest]]


def _estimate_level_size(levels: np.ndarray, y_true: np.ndarray) -> float:
    """Return a lower bound on the size of the median row's level in the original category.

    Small levels with equal class shares get the same value, which cross-fitting cannot undo. Their
    number is at most the greatest common divisor of the value's class counts.
    """
    sizes = np.bincount(levels)
    if y_true.dtype.kind != "f":
        class_counts = pd.Series(y_true).groupby(levels).value_counts()
        sizes //= class_counts.groupby(level=0).agg(np.gcd.reduce).to_numpy()
    return float(np.median(sizes[levels]))
