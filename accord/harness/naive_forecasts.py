"""The baselines of a series: the last known value, and the value one season earlier."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from accord.metrics.base import Predictions
from accord.stats.serial import compute_autocovariances

MIN_SEASONAL_AUTOCORRELATION = 0.2
MIN_SEASON_COUNT = 3  # in the history
MAX_STEPS_PER_TIMESTAMP = 10  # beyond this, the timestamps are too irregular to have a season


@dataclass(frozen=True, kw_only=True)
class TargetSeries:
    """The target of n rows. `class_count` is 0 for regression, and `group_codes` may be None."""

    y_true: np.ndarray
    timestamps: np.ndarray
    group_codes: np.ndarray | None
    class_count: int


def compute_phases(series: TargetSeries, history_mask: np.ndarray) -> np.ndarray | None:
    """Return each row's position (n,) in the season, or None if the history has no season.

    The season is the lag of the highest peak in the autocorrelation of the detrended target.
    """
    ticks, tick_codes = np.unique(series.timestamps, return_inverse=True)
    if len(ticks) < 2 * MIN_SEASON_COUNT:
        return None
    intervals = np.diff(ticks)
    tick_steps = np.r_[0, np.cumsum(np.round(intervals / np.median(intervals)))]
    if tick_steps[-1] > MAX_STEPS_PER_TIMESTAMP * len(ticks):
        return None
    steps = tick_steps.astype(np.intp)[tick_codes]
    past_steps, values = steps[history_mask], series.y_true[history_mask].astype(float)
    if not np.ptp(past_steps):
        return None
    values -= np.polynomial.Polynomial.fit(past_steps, values, 1)(past_steps)
    means = np.bincount(past_steps, values) / np.maximum(np.bincount(past_steps), 1)
    covariances = compute_autocovariances(means)[: len(means) // MIN_SEASON_COUNT + 2]
    inner = covariances[1:-1]
    is_peak = (inner > covariances[:-2]) & (inner >= covariances[2:])
    peaks = np.where(is_peak, inner, 0)
    if not peaks.max(initial=0) > MIN_SEASONAL_AUTOCORRELATION * covariances[0]:
        return None
    return steps % (peaks.argmax() + 1)


def forecast_last_values(
    series: TargetSeries,
    history_mask: np.ndarray,
    row_indices: np.ndarray,
    phases: np.ndarray | None = None,
) -> Predictions:
    """Predict the rows at `row_indices` by the latest history of their group and phase.

    Rows with one timestamp are averaged. A row without such a history gets the mean of all of it.
    Class shares are smoothed by one pseudo-observation of the history's shares.
    """
    keys = np.zeros(len(series.y_true), np.int64) if phases is None else phases.astype(np.int64)
    if series.group_codes is not None:
        keys = keys + (keys.max() + 1) * (series.group_codes + 1)
    codes, distinct_keys = pd.factorize(keys)
    latest = np.full(len(distinct_keys), -np.inf)
    np.maximum.at(latest, codes[history_mask], series.timestamps[history_mask])
    is_latest = history_mask & (series.timestamps == latest[codes])
    latest_codes, latest_values = codes[is_latest], series.y_true[is_latest]
    counts = np.bincount(latest_codes, minlength=len(latest))[codes[row_indices]]
    history = series.y_true[history_mask]
    if not series.class_count:
        sums = np.bincount(latest_codes, latest_values, len(latest))[codes[row_indices]]
        return Predictions(np.where(counts > 0, sums / np.maximum(counts, 1), history.mean()))
    class_counts = np.zeros((len(latest), series.class_count))
    np.add.at(class_counts, (latest_codes, latest_values), 1)
    priors = np.bincount(history, minlength=series.class_count) / len(history)
    probabilities = (class_counts[codes[row_indices]] + priors) / (counts[:, None] + 1)
    return Predictions.from_probabilities(probabilities)
