"""Differences and ratios to the best subgroup, and scores of subgroups that lack classes."""

import numpy as np
import pytest
from sklearn import metrics as sklearn_metrics

import accord
from accord.metrics.base import Predictions
from accord.metrics.registry import CLASSIFICATION_METRICS
from accord.stats.comparisons import compare_with_best
from tests.helpers import FAST_OPTIONS, make_splits


def test_groups_are_compared_with_the_best_on_their_test_rows(tmp_path):
    train, test = (
        table.assign(prediction=table["prediction"].mask(table["job"] == "nurse", 0.9))
        for table in make_splits(with_predictions=True)
    )
    path = tmp_path / "report.json"
    options = FAST_OPTIONS | {"metric": "accuracy", "by": "job", "out": path}
    report = accord.subgroups(train, test, "y", **options)
    accuracies = ((test["prediction"] > 0.5) == (test["y"] == "yes")).groupby(test["job"]).mean()
    entries = {entry["where"]["job"]: entry for entry in report.data["disparities"]}
    assert list(entries) == list(accuracies.sort_values(kind="stable").index)
    for job, entry in entries.items():
        assert entry["best"] == {"job": accuracies.idxmax()}
        assert entry["difference"] == pytest.approx(accuracies[job] - accuracies.max())
        assert entry["ratio"] == pytest.approx(accuracies[job] / accuracies.max())
        assert entry["difference_low"] <= entry["difference"] <= entry["difference_high"] <= 0
    assert {job for job, entry in entries.items() if entry["ratio_high"] < 1} == {"nurse"}
    assert "Each group against the best group" in str(report)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("spread", [0, 0.05, 0.3])
def test_intervals_cover_all_groups_at_once(spread, sign):
    rng, means = np.random.default_rng(0), 1 + spread * np.linspace(0, 1, 6)
    best_mean = sign * (sign * means).max()
    half_width, covered_count = 2.5758 * 0.03, 0  # the normal quantile at 1 - 0.05 / 5 / 2
    for values in rng.normal(means, 0.03, (300, 6)):
        intervals = values[:, None] + [0, -half_width, half_width]
        _, differences, ratios = compare_with_best(intervals, np.ones(6, bool), sign)
        covered_count += all(
            ((bounds[:, 1] <= expected) & (expected <= bounds[:, 2])).all()
            for bounds, expected in ((differences, means - best_mean), (ratios, means / best_mean))
        )
    assert covered_count >= 0.93 * 300


def test_a_clear_best_group_gives_the_pairwise_intervals():
    intervals = np.array([[0.5, 0.47, 0.53], [0.9, 0.86, 0.94], [1.0, 0.2, 1.0]])
    best_index, differences, ratios = compare_with_best(intervals, np.array([1, 1, 0], bool), 1)
    assert best_index == 1
    assert differences[0] == pytest.approx([-0.4, -0.45, -0.35])
    for ratio in ratios[0, 1:]:  # Fieller's equation
        assert (0.5 - ratio * 0.9) ** 2 == pytest.approx(0.03**2 + (ratio * 0.04) ** 2)
    assert ratios[1].tolist() == [1, 1, 1]


@pytest.mark.parametrize("name", ["f1", "precision", "recall", "roc_auc", "average_precision"])
def test_a_macro_average_covers_only_the_classes_that_occur(name):
    rng, classes = np.random.default_rng(0), [3, 150, 299]
    y_true = rng.choice(classes, 200).astype(np.int16)
    probabilities = rng.random((200, 300))
    probabilities[np.arange(200), y_true] += rng.random(200)
    predictions = Predictions.from_probabilities(probabilities)
    scorer = CLASSIFICATION_METRICS[name].scorer_factory(y_true, predictions, np.arange(300))
    compute_score = getattr(sklearn_metrics, f"{name}_score")
    is_ranking = name in ("roc_auc", "average_precision")
    expected = [
        compute_score(
            y_true == code, probabilities[:, code] if is_ranking else predictions.labels == code
        )
        for code in classes
    ]
    assert scorer.compute_score(np.ones(200)) == pytest.approx(np.mean(expected))
    assert scorer.compute_influence(np.ones(200)).mean() == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("metric", ["roc_auc", "f1"])
def test_a_subgroup_with_one_class_has_no_score_by_any_method(metric):
    train, test = (
        table.assign(y=table["y"].mask(table["job"] == "smith", "no"))
        for table in make_splits(with_predictions=True)
    )
    report = accord.subgroups(train, test, "y", by="job", metric=metric, limit=0.1, **FAST_OPTIONS)
    estimates = [entry for entry in report.data["estimates"] if entry["where"] == {"job": "smith"}]
    assert len(estimates) == 3
    assert all(entry["value"] is None for entry in estimates)
    assert "lack a class" in report.data["findings"][0]["detail"]
