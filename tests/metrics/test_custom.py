"""A callable metric gets labels or scores, as a direct call would give it."""

from functools import partial

import numpy as np
import pytest
from sklearn import metrics

from accord.data.target import Target
from accord.metrics.base import Predictions
from accord.metrics.custom import create_custom_metric

RNG = np.random.default_rng(0)
CHURN_SCORES = RNG.random(200)
LABELS = np.where(RNG.random(200) < CHURN_SCORES, "churn", "stay")
Y_PRED = np.where(CHURN_SCORES > 0.5, "churn", "stay")
IS_CHURN = LABELS == "churn"


@pytest.mark.parametrize(
    ("function", "expected", "higher_is_better"),
    [
        (metrics.roc_auc_score, metrics.roc_auc_score(IS_CHURN, CHURN_SCORES), True),
        (metrics.log_loss, metrics.log_loss(IS_CHURN, CHURN_SCORES), False),
        (
            metrics.average_precision_score,
            metrics.average_precision_score(IS_CHURN, CHURN_SCORES),
            True,
        ),
        (
            lambda y_true, scores: np.mean(((y_true == "churn") - scores) ** 2),
            metrics.brier_score_loss(IS_CHURN, CHURN_SCORES),
            False,
        ),
        (metrics.f1_score, metrics.f1_score(LABELS, Y_PRED, pos_label="churn"), True),
        (
            partial(metrics.recall_score, pos_label="stay"),
            metrics.recall_score(LABELS, Y_PRED, pos_label="stay"),
            True,
        ),
    ],
)
def test_callable_equals_a_direct_call(function, expected, higher_is_better):
    classes = ("stay", "churn")  # the positive class sorts first
    target = Target(name="y", task="binary", classes=classes, labels=classes)
    y_true = IS_CHURN.astype(int)
    metric = create_custom_metric(function, target, y_true)
    predictions = Predictions.from_probabilities(np.column_stack([1 - CHURN_SCORES, CHURN_SCORES]))
    assert metric.create_scorer(y_true, predictions).compute_score(np.ones(200)) == pytest.approx(
        expected
    )
    assert metric.higher_is_better == higher_is_better


def test_arithmetic_on_labels_still_receives_labels():
    target = Target(name="y", task="binary", classes=("0", "1"), labels=(0, 1))
    y_true = IS_CHURN.astype(int)
    metric = create_custom_metric(lambda y, y_pred: (y @ y_pred) / y_pred.sum(), target, y_true)
    predictions = Predictions.from_probabilities(np.column_stack([1 - CHURN_SCORES, CHURN_SCORES]))
    expected = metrics.precision_score(IS_CHURN, CHURN_SCORES > 0.5)
    assert metric.create_scorer(y_true, predictions).compute_score(np.ones(200)) == pytest.approx(
        expected
    )
