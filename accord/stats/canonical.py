"""Scores for unordered classes, by correspondence analysis."""

import numpy as np


def compute_class_scores(codes: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the scoring of `classes` that `codes` predict best, and the variance they explain.

    Parameters
    ----------
    codes, classes : ndarray of shape (n,)
        Non-negative integers. `classes` should have few levels.

    Returns
    -------
    scores : ndarray of shape (n,)
        The score of each row's class, with mean 0 and variance 1.
    explained_variance : float
        The squared first canonical correlation, less about what independence would give.
    """
    class_count = int(classes.max()) + 1
    cell_count = (int(codes.max()) + 1) * class_count
    counts = np.bincount(codes * class_count + classes, minlength=cell_count)
    shares = counts.reshape(-1, class_count) / len(codes)
    shares = shares[shares.any(axis=1)]
    class_shares = np.maximum(shares.sum(axis=0), 1e-300)
    expected = np.outer(shares.sum(axis=1), class_shares)
    residuals = (shares - expected) / np.sqrt(expected)
    eigenvalues, eigenvectors = np.linalg.eigh(residuals.T @ residuals)
    row_freedom, column_freedom = len(shares) - 1, class_count - 1
    bias = (row_freedom + column_freedom + np.sqrt(row_freedom * column_freedom)) / len(codes)
    scores = eigenvectors[:, -1] / np.sqrt(class_shares)
    return scores[classes], max(0.0, float(eigenvalues[-1] - bias))
