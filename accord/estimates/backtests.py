"""The score of each backtest and of the out-of-time test, beside those of a naive forecast."""

import numpy as np

from accord.checks.backtest_comparison import BacktestRun
from accord.checks.settings import CheckSettings
from accord.estimates.direct import estimate_score
from accord.harness.design import create_time_ordered_design
from accord.harness.naive_forecasts import TargetSeries, compute_phases, forecast_last_values
from accord.metrics.base import Metric
from accord.results.backtests import Backtests, BacktestWindow

LAST_VALUE, SEASONAL = "last value", "seasonal"

# The history (n,) of a forecast, and the indices of the rows that it predicts.
type Window = tuple[np.ndarray, np.ndarray]


def summarize_backtests(run: BacktestRun | None, settings: CheckSettings) -> Backtests | None:
    """Score each window. The baseline is the naive forecast that is better in the backtests."""
    if run is None:
        return None
    metric, schema, train_count = settings.metric, settings.schema, len(run.train.split)
    series = _concatenate_series(run, schema.target.class_count)
    is_train = np.arange(len(series.y_true)) < train_count
    windows = [
        (np.pad(fold.train_mask, (0, len(run.test.split))), fold.held_out_indices[run.train.name])
        for fold in run.folds
    ]
    windows.append((is_train, np.flatnonzero(~is_train)))
    weights = np.r_[run.train.split.weights, run.test.split.weights]
    baseline, baseline_scores = LAST_VALUE, _score_forecasts(series, weights, windows, None, metric)
    if (phases := compute_phases(series, is_train)) is not None:
        seasonal_scores = _score_forecasts(series, weights, windows, phases, metric)
        if metric.sign * np.nansum((seasonal_scores - baseline_scores)[:-1]) > 0:
            baseline, baseline_scores = SEASONAL, seasonal_scores

    parts = [run.train.take_entries(run.train.fold_indices == fold.index) for fold in run.folds]
    summaries = []
    for part, (_, indices), score in zip([*parts, run.test], windows, baseline_scores, strict=True):
        estimate = estimate_score(part, run.model, metric)
        summaries.append(
            BacktestWindow(
                start=float(series.timestamps[indices].min()),
                end=float(series.timestamps[indices].max()),
                is_test=part is run.test,
                row_count=len(indices),
                value=estimate.value,
                low=estimate.low,
                high=estimate.high,
                baseline_value=float(score),
            )
        )
    return Backtests(
        model=run.model,
        baseline=baseline,
        time_columns=schema.time_columns,
        has_dates=bool(schema.time_columns) and bool(series.timestamps.min() > 1e8),
        windows=summaries,
    )


def _concatenate_series(run: BacktestRun, class_count: int) -> TargetSeries:
    train, test = run.train.split, run.test.split
    assert train.timestamps is not None and test.timestamps is not None
    group_codes = None
    if train.group_codes is not None and test.group_codes is not None:
        group_codes = np.r_[train.group_codes, test.group_codes]
    timestamps = [
        create_time_ordered_design(split).timestamps
        for split in (train.timestamps, test.timestamps)
    ]
    return TargetSeries(
        y_true=np.r_[train.labels, test.labels],
        timestamps=np.concatenate(timestamps),
        group_codes=group_codes,
        class_count=class_count,
    )


def _score_forecasts(
    series: TargetSeries,
    weights: np.ndarray,
    windows: list[Window],
    phases: np.ndarray | None,
    metric: Metric,
) -> np.ndarray:
    """Return the score (n_windows,) of the last value with the same phase."""
    scores = []
    for history_mask, indices in windows:
        forecast = forecast_last_values(series, history_mask, indices, phases)
        scorer = metric.create_scorer(series.y_true[indices], forecast)
        scores.append(scorer.compute_score(weights[indices]))
    return np.array(scores)
