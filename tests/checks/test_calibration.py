"""The family-wise error rate is alpha, under each sampling scheme and design."""

import numpy as np
import pandas as pd
import pytest

import accord
from tests.helpers import (
    get_check,
    get_failed_check_ids,
    has_notice,
    make_dataset,
    make_splits,
    run_fast_audit,
)


def get_min_p_value(report):
    return report.checks.query("id != 'score.skill'")["p_value"].min()


def make_repeated_measures(person_count, seed, first_person_id):
    persons = make_dataset(person_count, seed, with_predictions=True)
    persons["person"] = np.arange(person_count) + first_person_id
    hours = np.random.default_rng(seed).normal(40, 5, person_count * 5)
    return persons.loc[persons.index.repeat(5)].assign(hours=hours)


def make_clustered_splits(seed):
    return make_repeated_measures(150, seed, 0), make_repeated_measures(100, seed + 999, 1000)


def make_scored_splits(seed, row_counts=(800, 400)):
    return make_splits(row_counts, seed, with_predictions=True)


def make_splits_with_rescaled_noise(seed):
    return [
        table.assign(noise=np.random.default_rng(seed + scale).normal(0, scale, len(table)))
        for table, scale in zip(make_scored_splits(seed, (1500, 150)), (1, 10), strict=True)
    ]


NULL_SCENARIOS = {
    "groups": (make_clustered_splits, {"group": "person"}),
    "bootstrap": (make_scored_splits, {"scheme": "bootstrap", "resamples": 30}),
    "splits": (make_scored_splits, {"scheme": "splits"}),
    "multi-row blocks": (lambda seed: make_scored_splits(seed, (3000, 1500)), {}),
    "unbalanced sizes": (lambda seed: make_scored_splits(seed, (8000, 60)), {}),
    "rescaled noise feature": (make_splits_with_rescaled_noise, {}),
}


def test_exchangeable_splits_fail_at_about_alpha_with_the_reference_models():
    failure_count = 0
    for seed in range(50):
        splits = make_splits((300, 150), seed, task=("binary", "regression")[seed % 2])
        failure_count += accord.audit(*splits, target="y", alpha=0.2, resamples=3).verdict == "fail"
    assert 3 <= failure_count <= 16


@pytest.mark.parametrize("scenario", NULL_SCENARIOS)
def test_the_false_positive_rate_is_controlled(scenario):
    make_pair, options = NULL_SCENARIOS[scenario]
    p_values = [get_min_p_value(run_fast_audit(*make_pair(seed), **options)) for seed in range(50)]
    assert np.isfinite(p_values).all()
    assert np.less(p_values, 0.1).sum() <= 10


def test_clustered_rows_fail_only_if_the_detection_of_their_group_is_disabled():
    pairs = [make_clustered_splits(seed) for seed in range(10)]
    assert sum(run_fast_audit(*pair, group="none").verdict == "fail" for pair in pairs) >= 4
    reports = [run_fast_audit(*pair) for pair in pairs]
    assert all(report.verdict != "fail" for report in reports)
    assert has_notice(reports[0], "'person' identifies entities")


def test_a_large_effect_fails_at_an_alpha_below_the_permutation_resolution():
    train, test = make_splits(with_predictions=True)
    reversed_labels = test.assign(y=test["y"].to_numpy()[::-1])
    assert run_fast_audit(train, reversed_labels, alpha=1e-6).verdict == "fail"
    table = make_dataset(20_000, with_predictions=True)
    assert "leakage.rows" in get_failed_check_ids(run_fast_audit(table, table[:12], alpha=1e-6))


def test_a_few_correctly_predicted_rows_are_not_significant():
    train, test = make_splits(with_predictions=True)
    correct_rows = test[(test["prediction"] > 0.5) == (test["y"] == "yes")][:9]
    report = run_fast_audit(train, correct_rows, metric="accuracy")
    assert get_check(report, "score.gap", "model")["p_value"] > 0.3
    assert report.verdict == "inconclusive"


def test_the_timestamp_of_a_temporal_split_is_not_a_feature():
    timestamps = pd.date_range("2020", periods=1200, freq="7h", tz="Europe/Oslo")
    table = make_dataset(1200).assign(time=timestamps)
    report = accord.audit(table[:800], table[800:], target="y")
    assert (report.verdict, report.data["columns"]["time"]) == ("pass", "date")
    assert "time" not in report.data["features"]
    assert has_notice(report, "'time'", "overlap")
    assert "time" in accord.audit(table[::2], table[1::2], target="y").data["features"]


def test_the_effective_size_of_a_synthetic_set_is_capped_by_its_source():
    train, test = make_splits(with_predictions=True)
    oversampled = test.sample(20_000, replace=True, random_state=0)
    report = run_fast_audit(train, test, also={"generated": oversampled}, synthetic="generated")
    real_width, synthetic_width = (
        check["high"] - check["low"]
        for check in report.data["checks"]
        if check["id"] == "score.gap" and check["sets"][0] == "train" and check["model"]
    )
    assert report.data["sets"]["generated"]["verdict"] == "pass"
    assert synthetic_width == pytest.approx(real_width, rel=0.15)
