"""Paired intervals, calibration errors, tuned thresholds and the choice among methods."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.calibration import calibration_curve
from sklearn.metrics import f1_score, precision_recall_curve, roc_auc_score

from accord.estimates.balancing import count_missing_rows
from accord.estimates.gains import MethodComparison, compute_calibration_error, estimate_gain
from accord.estimates.thresholds import tune_decision_rule
from accord.harness.design import ClusteredDesign, IndependentDesign
from accord.harness.predictions import FoldPredictions
from accord.metrics.base import Predictions
from accord.metrics.registry import CLASSIFICATION_METRICS

ROC_AUC, ACCURACY, F1 = (CLASSIFICATION_METRICS[name] for name in ("roc_auc", "accuracy", "f1"))
Y_TRUE = (np.random.default_rng(0).random(1000) < 0.2).astype(int)


def predict_scores(seed, signal=1.0):
    margins = signal * Y_TRUE + np.random.default_rng(seed).normal(size=len(Y_TRUE)) - 1.5
    positive = 1 / (1 + np.exp(-margins))
    return Predictions.from_probabilities(np.column_stack([1 - positive, positive]))


def create_test(predictions=None):
    indices = np.arange(len(Y_TRUE))
    return FoldPredictions(
        split=None,
        row_indices=indices,
        fold_indices=np.zeros(len(indices), int),
        y_true=Y_TRUE,
        design=IndependentDesign(indices),
        predictions={"model": predictions},
        weights=np.ones(len(indices)),
    )


def test_gain_and_standard_error_match_a_paired_bootstrap():
    before, after = predict_scores(1), predict_scores(1, 1.3)

    def compute_gain(rows):
        old, new = (roc_auc_score(Y_TRUE[rows], each.values[rows, 1]) for each in (before, after))
        return new - old

    gain = estimate_gain(ROC_AUC, create_test(), before, after)
    resamples = np.random.default_rng(0).integers(1000, size=(150, 1000))
    assert gain.value == pytest.approx(compute_gain(slice(None)))
    assert gain.standard_error == pytest.approx(np.std([*map(compute_gain, resamples)]), rel=0.2)


def test_copies_within_a_group_do_not_narrow_the_interval():
    before, after, copies = predict_scores(1), predict_scores(2), np.arange(1000).repeat(4)
    test = replace(create_test(before).take_entries(copies), design=ClusteredDesign(copies))
    expected = estimate_gain(ROC_AUC, create_test(), before, after).standard_error
    actual = estimate_gain(ROC_AUC, test, before[copies], after[copies]).standard_error
    assert actual == pytest.approx(expected, rel=0.01)


def test_identical_labels_leave_the_uncertainty_of_one_row():
    gain = estimate_gain(ACCURACY, create_test(), predict_scores(1), predict_scores(1))
    assert (gain.value, gain.standard_error) == pytest.approx((0, 1 / 1000))


def test_calibration_error_matches_scikit_learn():
    predictions = predict_scores(1)
    curve = calibration_curve(Y_TRUE, predictions.values[:, 1], n_bins=10, strategy="quantile")
    expected = np.abs(np.subtract(*curve)).mean()
    assert compute_calibration_error(create_test(), predictions) == pytest.approx(expected)


def test_tuned_threshold_nearly_attains_the_best_f1():
    predictions = predict_scores(1)
    precision, recall, _ = precision_recall_curve(Y_TRUE, predictions.values[:, 1])
    best = (2 * precision * recall / (precision + recall + 1e-12)).max()
    tuned = tune_decision_rule(F1, Y_TRUE, predictions, predictions)
    assert f1_score(Y_TRUE, predictions.labels) + 0.05 < best
    assert f1_score(Y_TRUE, tuned.labels) == pytest.approx(best, abs=0.005)


def test_recommendation_allows_for_the_number_of_methods():
    methods = {"none": create_test(predict_scores(1)), "smote": create_test(predict_scores(2))}
    for signal in np.arange(1, 2, 0.01):  # until the gain is only just significant
        methods["smote"] = create_test(predict_scores(2, signal))
        if MethodComparison(ROC_AUC, methods).recommend_method("model") == "smote":
            break
    assert signal < 1.9
    others = dict.fromkeys(["oversample", "class_weight"], methods["none"])
    assert MethodComparison(ROC_AUC, methods | others).recommend_method("model") == "none"


@pytest.mark.parametrize(("signal", "expected"), [(2.05, "class_weight"), (4, "smote")])
def test_simpler_method_is_recommended_unless_it_is_clearly_beaten(signal, expected):
    signals = {"none": 0.5, "class_weight": 2, "smote": signal}
    methods = {
        name: create_test(predict_scores(seed, signal))
        for seed, (name, signal) in enumerate(signals.items(), 1)
    }
    assert MethodComparison(ROC_AUC, methods).recommend_method("model") == expected


def test_missing_rows_skip_absent_classes_and_respect_the_limit():
    y_true = np.repeat([0, 2, 3], [100, 40, 10])
    assert count_missing_rows(y_true, 1000) == {2: 60, 3: 90}
    assert count_missing_rows(y_true, 50) == {2: 20, 3: 30}
