"""Forward-chained backtests of a training period, at the horizon of a later test set."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from accord.data.split import DataSplit
from accord.harness.cross_validation import Harness, predict_folds
from accord.harness.design import TimeOrderedDesign
from accord.harness.predictions import FoldPredictions
from accord.suites.model import FoldRows, Model

MAX_BACKTESTS = 5
MIN_HISTORY_SHARE = 0.25  # of the training timestamps, which precede the first backtest
MAX_WINDOW_SHARE = 0.25  # of the training timestamps
MIN_LATER_SHARE = 0.9  # of the test rows, for the test set to be out of time


def is_out_of_time(first: FoldPredictions, second: FoldPredictions) -> bool:
    """Return whether both sets are time-ordered, and `second` follows `first`."""
    if not (
        isinstance(first.design, TimeOrderedDesign) and isinstance(second.design, TimeOrderedDesign)
    ):
        return False
    timestamps = first.design.timestamps
    end = np.quantile(timestamps, 0.99, method="lower")
    is_later = second.design.timestamps >= end
    return bool(end > timestamps.min() and is_later.mean() >= MIN_LATER_SHARE)


def create_backtest_folds(
    name: str, timestamps: np.ndarray, test_timestamps: np.ndarray
) -> list[FoldRows]:
    """Return consecutive windows that end with the split `name`, each trained on earlier rows.

    A window has as many distinct timestamps as the test set, and is as far from its training rows
    as the test set is from the split. Both are shortened if the split is too short for that.
    """
    ticks = np.unique(timestamps)
    width = max(1, min(len(np.unique(test_timestamps)), int(MAX_WINDOW_SHARE * len(ticks))))
    first_start = max(1, int(MIN_HISTORY_SHARE * len(ticks)))
    starts = range(len(ticks) - width, first_start - 1, -width)[:MAX_BACKTESTS][::-1]
    step = (ticks[-1] - ticks[0]) / max(len(ticks) - 1, 1)
    skipped_count = max(0, round((test_timestamps.min() - ticks[-1]) / step) - 1) if step else 0
    folds = []
    for index, start in enumerate(starts):
        is_held_out = (ticks[start] <= timestamps) & (timestamps <= ticks[start + width - 1])
        train_mask = timestamps < ticks[start - min(skipped_count, start // 2)]
        folds.append(FoldRows(index, train_mask, {name: np.flatnonzero(is_held_out)}))
    return folds


def predict_backtests(
    harness: Harness,
    model: Model,
    train: DataSplit,
    design: TimeOrderedDesign,
    folds: Sequence[FoldRows],
) -> FoldPredictions | None:
    """Return the predictions of `model` for `folds` of `train`, or None if a fit fails."""
    result = predict_folds(harness, [model], [train], [design], folds, "Backtesting")
    return None if result.failures else result.splits[train.name]


def select_model(predictions: FoldPredictions, model: str) -> FoldPredictions:
    """Return `predictions` without those of the other models."""
    return replace(predictions, predictions={model: predictions.predictions[model]})
