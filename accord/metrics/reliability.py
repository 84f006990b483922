"""Calibration statistics of probabilities: reliability bins and the Kuiper test."""

import numpy as np
from scipy.special import ndtr

from accord.metrics.base import Predictions

BIN_COUNT = 10
SERIES_TERM_COUNT = 50


def get_forecasts(y_true: np.ndarray, predictions: Predictions) -> tuple[np.ndarray, np.ndarray]:
    """Return the probabilities (n,) of the positive or most likely class, and 0/1 outcomes (n,)."""
    values = predictions.values
    if values.shape[1] == 2:
        return values[:, 1].astype(float), y_true.astype(float)
    return values.max(axis=1).astype(float), (values.argmax(axis=1) == y_true).astype(float)


def bin_forecasts(
    forecasts: np.ndarray, outcomes: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the mean forecast, the mean outcome and the weight share of each decile."""
    edges = np.quantile(forecasts, np.arange(1, BIN_COUNT) / BIN_COUNT)
    bins = np.searchsorted(edges, forecasts)
    sums = np.array([np.bincount(bins, weights * values) for values in (forecasts, outcomes, 1)])
    forecast_sums, outcome_sums, totals = sums[:, sums[2] > 0]
    return forecast_sums / totals, outcome_sums / totals, totals / totals.sum()


def compute_kuiper_range(forecasts: np.ndarray, outcomes: np.ndarray, weights: np.ndarray) -> float:
    """Return the range of the cumulative weighted residuals, over the distinct forecasts."""
    ranks = np.unique(forecasts, return_inverse=True)[1]
    return float(np.ptp(np.r_[0, np.bincount(ranks, weights * (outcomes - forecasts)).cumsum()]))


def compute_kuiper_p_value(statistic: float) -> float:
    """Return the probability that the range of Brownian motion on [0, 1] exceeds `statistic`."""
    if statistic < 0.3:  # the series converges slowly, and to 1 within 1e-20
        return 1.0
    orders = np.arange(1, SERIES_TERM_COUNT + 1)
    return min(1.0, float(8 * ((-1.0) ** (orders - 1) * orders) @ ndtr(-orders * statistic)))
