"""Tunes a classifier's decision rule on out-of-fold predictions."""

from dataclasses import replace
from functools import partial

import numpy as np

from accord.metrics.base import Metric, Predictions
from accord.metrics.registry import CLASSIFICATION_METRICS
from accord.stats.sampling import get_stride_slice

MAX_TUNING_ROWS = 200_000
QUANTILES = np.linspace(0, 1, 51)  # of the scores within each class
PRIOR_EXPONENTS = np.linspace(-0.5, 1.5, 21)


def tune_decision_rule(
    metric: Metric,
    y_true: np.ndarray,
    out_of_fold: Predictions,
    test: Predictions,
    sample_weight: np.ndarray | None = None,
) -> Predictions:
    """Relabel `test` by the rule that scores best on `out_of_fold` against `y_true` (n,).

    For two classes, the rule is a threshold. For more, each probability is divided by a power of
    its class's frequency. The model's own labels are kept unless a rule beats them. A metric that
    a constant prediction maximizes, such as recall, is tuned as balanced accuracy.
    """
    if metric.is_one_sided:
        metric = replace(CLASSIFICATION_METRICS["balanced_accuracy"], classes=metric.classes)
    weights = np.ones(len(y_true)) if sample_weight is None else sample_weight
    class_counts = np.bincount(y_true, weights, test.values.shape[1])
    rows = get_stride_slice(len(y_true), MAX_TUNING_ROWS)
    y_true, out_of_fold = y_true[rows], out_of_fold[rows]
    if len(class_counts) == 2:
        thresholds = _list_thresholds(y_true, out_of_fold.values[:, 1].astype(float))
        rules = [partial(_apply_threshold, threshold) for threshold in thresholds]
    else:
        frequencies = np.where(class_counts > 0, class_counts, class_counts.max())
        rules = [partial(_apply_divisors, frequencies**power) for power in PRIOR_EXPONENTS]

    def compute_score(predictions: Predictions) -> float:
        score = metric.create_scorer(y_true, predictions).compute_score(weights[rows])
        return float(np.nan_to_num(metric.sign * score, nan=-np.inf))

    scores = [compute_score(rule(out_of_fold)) for rule in rules]
    if not scores or max(scores) <= compute_score(out_of_fold):
        return test
    return rules[int(np.argmax(scores))](test)


def _list_thresholds(y_true: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Return midpoints between adjacent distinct `scores`, at the `QUANTILES` of each class."""
    distinct = np.unique(scores)
    quantiles = [np.quantile(scores[y_true == code], QUANTILES) for code in np.unique(y_true)]
    indices = np.unique(np.searchsorted(distinct, np.concatenate(quantiles)))
    indices = indices[(indices > 0) & (indices < len(distinct))]
    return (distinct[indices - 1] + distinct[indices]) / 2


def _apply_threshold(threshold: float, predictions: Predictions) -> Predictions:
    return replace(predictions, labels=(predictions.values[:, 1] >= threshold).astype(np.int16))


def _apply_divisors(divisors: np.ndarray, predictions: Predictions) -> Predictions:
    labels = (predictions.values / divisors).argmax(axis=1)
    return replace(predictions, labels=labels.astype(np.int16))
