"""Density-ratio estimation by probabilistic classification."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from accord.stats.sampling import compute_effective_sample_size, get_stride_slice

MAX_FIT_ROWS = 20_000  # of each sample
MAX_NEWTON_FEATURES = 499


def estimate_density_ratio(
    source: np.ndarray, target: np.ndarray, source_weights: np.ndarray, target_weights: np.ndarray
) -> np.ndarray:
    """Return the density ratio of `target` to `source`, as the odds of a logistic regression.

    Parameters
    ----------
    source : ndarray of shape (n_source, n_features)
    target : ndarray of shape (n_target, n_features)
    source_weights, target_weights : ndarray of shape (n_source,) and (n_target,)
        The sample weights that define the two distributions.

    Returns
    -------
    weights : ndarray of shape (n_source,)
        The importance weight of each `source` row, normalized to a mean of 1.
    """
    source_sample, source_weights = _subsample_rows(source, source_weights)
    target_sample, target_weights = _subsample_rows(target, target_weights)
    features = np.vstack([source_sample, target_sample]).astype(float)
    is_target = np.arange(len(features)) >= len(source_sample)
    solver = "newton-cholesky" if features.shape[1] <= MAX_NEWTON_FEATURES else "lbfgs"
    classifier = LogisticRegression(C=0.5, solver=solver, tol=1e-4)
    classifier.fit(features, is_target, np.r_[source_weights, target_weights])
    log_odds = classifier.decision_function(source)
    weights = np.exp(log_odds - log_odds.max()).astype(float)
    return weights / weights.mean()


def _subsample_rows(rows: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return at most `MAX_FIT_ROWS` rows, with weights that sum to their effective sample size."""
    stride = get_stride_slice(len(rows), MAX_FIT_ROWS)
    weights = weights[stride]
    return rows[stride], weights * (compute_effective_sample_size(weights) / weights.sum())
