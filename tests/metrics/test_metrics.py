"""Every metric equals scikit-learn's, and its influence is the derivative of its score."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy.special import softmax
from sklearn import metrics as sklearn_metrics

from accord.metrics.base import Predictions
from accord.metrics.confusion import compute_confusion_matrix
from accord.metrics.registry import CLASSIFICATION_METRICS, REGRESSION_METRICS
from tests.helpers import get_check, has_notice, make_splits, run_fast_audit

METRIC_CASES = [
    *((name, class_count) for name in CLASSIFICATION_METRICS for class_count in (2, 4)),
    *((name, 0) for name in REGRESSION_METRICS),
]
PROBABILITY_METRICS = {
    "roc_auc": partial(sklearn_metrics.roc_auc_score, multi_class="ovr"),
    "average_precision": sklearn_metrics.average_precision_score,
    "log_loss": sklearn_metrics.log_loss,
    "brier_score": sklearn_metrics.brier_score_loss,
}


def make_metric_case(name, class_count, row_count=300):
    """Return (metric, y_true, predictions, weights), with tied scores and some zero weights."""
    rng = np.random.default_rng(class_count)
    weights = rng.exponential(size=row_count) * (rng.random(row_count) > 0.1)
    if not class_count:
        y_true = rng.normal(10, 2, row_count)
        predictions = Predictions(y_true + rng.normal(size=row_count))
        return REGRESSION_METRICS[name], y_true, predictions, weights
    y_true = rng.integers(class_count, size=row_count)
    logits = (np.eye(class_count)[y_true] + rng.normal(size=(row_count, class_count))).round()
    classes = (1,) if class_count == 2 else tuple(range(class_count))
    metric = replace(CLASSIFICATION_METRICS[name], classes=classes)
    return metric, y_true, Predictions.from_probabilities(softmax(logits, axis=1)), weights


def compute_sklearn_score(name, y_true, predictions, weights):
    if predictions.labels is None:
        function = getattr(sklearn_metrics, name.replace("r2", "r2_score"))
        return function(y_true, predictions.values, sample_weight=weights)
    is_binary = predictions.values.shape[1] == 2
    if name in PROBABILITY_METRICS:
        probabilities = predictions.values[:, 1] if is_binary else predictions.values
        return PROBABILITY_METRICS[name](y_true, probabilities, sample_weight=weights)
    if name == "matthews_correlation":
        return sklearn_metrics.matthews_corrcoef(y_true, predictions.labels, sample_weight=weights)
    if name == "false_positive_rate":
        matrices = sklearn_metrics.multilabel_confusion_matrix(
            y_true, predictions.labels, sample_weight=weights
        )
        negatives = matrices[int(is_binary) :, 0]
        return (negatives[:, 1] / negatives.sum(axis=1)).mean()
    average = {} if "accuracy" in name else {"average": "binary" if is_binary else "macro"}
    function = getattr(sklearn_metrics, f"{name}_score")
    return function(y_true, predictions.labels, sample_weight=weights, **average)


def get_model_scores(report):
    """Return the user model's scores on (train, test)."""
    return get_check(report, "score.gap", "model")["scores"]


@pytest.mark.parametrize(("name", "class_count"), METRIC_CASES)
def test_weighted_score_matches_sklearn(name, class_count):
    metric, y_true, predictions, weights = make_metric_case(name, class_count)
    expected = compute_sklearn_score(name, y_true, predictions, weights)
    assert metric.create_scorer(y_true, predictions).compute_score(weights) == pytest.approx(
        expected
    )


@pytest.mark.parametrize(("name", "class_count"), METRIC_CASES)
def test_influence_matches_finite_differences(name, class_count):
    metric, y_true, predictions, weights = make_metric_case(name, class_count)
    scorer = metric.create_scorer(y_true, predictions)
    score, perturbations = scorer.compute_score(weights), np.eye(len(y_true))[:40] * weights.sum()
    expected = [
        (scorer.compute_score(weights + 1e-6 * perturbation) - score) / 1e-6
        for perturbation in perturbations
    ]
    assert scorer.compute_influence(weights)[:40] == pytest.approx(expected, abs=1e-3)


def test_confusion_matrix_matches_sklearn():
    _, y_true, predictions, weights = make_metric_case("accuracy", 4)
    expected = sklearn_metrics.confusion_matrix(y_true, predictions.labels, sample_weight=weights)
    assert compute_confusion_matrix(y_true, predictions, weights) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["roc_auc", "average_precision", "recall", "balanced_accuracy"])
def test_score_is_nan_without_positive_rows(name):
    metric, y_true, predictions, weights = make_metric_case(name, 2)
    assert np.isnan(
        metric.create_scorer(y_true, predictions).compute_score(weights * (y_true == 0))
    )


def test_classification_cost_uses_each_error_type_at_the_threshold():
    train, test = make_splits(with_predictions=True)
    report = run_fast_audit(train, test, metric="cost", cost={"fp": 2, "yes:no": 7}, threshold=0.3)
    y_pred, y_true = test["prediction"] >= 0.3, test["y"] == "yes"
    expected = (2 * (y_pred & ~y_true) + 7 * (~y_pred & y_true)).mean()
    assert get_model_scores(report)[1] == pytest.approx(expected)


def test_regression_cost_is_asymmetric():
    train, test = make_splits(task="regression", with_predictions=True)
    errors = test["prediction"] - test["y"]
    report = run_fast_audit(train, test, cost=["over=1", "under=4"])
    expected = np.where(errors > 0, errors, -4 * errors).mean()
    assert get_model_scores(report)[1] == pytest.approx(expected)


def test_positive_option_selects_the_scored_class():
    train, test = (
        table.assign(prediction=1 - table["prediction"])
        for table in make_splits(with_predictions=True)
    )
    report = run_fast_audit(train, test, metric="recall", positive="no")
    expected = (test["prediction"][test["y"] == "no"] > 0.5).mean()
    assert get_model_scores(report)[1] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("task", "name", "function"),
    [
        ("binary", "accuracy", sklearn_metrics.accuracy_score),
        ("regression", "mean_absolute_error", sklearn_metrics.mean_absolute_error),
    ],
)
def test_custom_metric_matches_the_equivalent_builtin(task, name, function):
    tables = make_splits(task=task, with_predictions=True)
    custom, builtin = (
        get_check(run_fast_audit(*tables, metric=metric), "score.gap", "model")
        for metric in (function, name)
    )
    assert custom["scores"] == pytest.approx(builtin["scores"])
    assert custom["margin"] == pytest.approx(builtin["margin"])
    expected_width = builtin["high"] - builtin["low"]
    assert custom["high"] - custom["low"] == pytest.approx(expected_width, rel=0.15)


def test_rare_class_is_excluded_from_the_macro_average_with_a_notice():
    train, test = make_splits(task="multiclass", with_predictions=True)
    train.loc[:3, "y"] = "rare"
    report = run_fast_audit(train, test, metric="recall")
    assert has_notice(report, "too few rows", "recall", "'rare'")
    expected = sklearn_metrics.recall_score(
        train["y"], train["prediction"], labels=["low", "mid", "top"], average="macro"
    )
    assert get_model_scores(report)[0] == pytest.approx(expected)
