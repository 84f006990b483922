"""When an audit passes, fails or is inconclusive."""

import re

import numpy as np
import pandas as pd
import pytest

import accord
from accord.checks.verdict import select_deciding_checks
from accord.results.checks import CheckResult, Status
from tests.helpers import get_check, make_splits, run_fast_audit


def test_a_significant_gap_within_the_margin_is_advisory():
    rng, row_count, tables = np.random.default_rng(0), 500_000, []
    for accuracy in (0.854, 0.850):
        y_true = rng.integers(2, size=row_count)
        is_wrong = np.arange(row_count) >= row_count * accuracy
        columns = {"x": rng.normal(size=row_count), "y": y_true, "prediction": y_true ^ is_wrong}
        tables.append(pd.DataFrame(columns))
    report = run_fast_audit(*tables, metric="accuracy")
    check = get_check(report, "score.gap", "model")
    assert (report.verdict, check["status"]) == ("pass", "advisory")
    assert check["statistic"] == pytest.approx(0.004)
    assert run_fast_audit(*tables, metric="accuracy", margin=0.001).verdict == "fail"


def test_too_few_rows_are_inconclusive_and_the_requested_count_suffices():
    train, test = make_splits((1500, 2000), with_predictions=True)
    report = run_fast_audit(train, test[:8])
    summary = get_check(report, "score.gap")["summary"]
    required_count = int(re.search(r"About (\d+) rows in test", summary)[1])
    assert report.verdict == "inconclusive"
    assert run_fast_audit(train, test[: required_count * 3 // 2]).verdict == "pass"


def test_a_rare_class_leaves_undefined_scores_null_and_never_passes():
    train, test = (
        pd.concat([table.query("y == 'no'"), table.query("y == 'yes'")[:positive_count]])
        for table, positive_count in zip(make_splits(), (3, 1), strict=True)
    )
    report = accord.audit(train, test, target="y")
    assert report.verdict == "inconclusive"
    assert report.scores.query("set == 'test' and model == 'knn'")["value"].isna().sum() == 4


@pytest.mark.parametrize(
    ("task", "metric"), [("binary", None), ("binary", "recall"), ("regression", None)]
)
def test_models_without_skill_are_inconclusive(task, metric):
    train, test = (table.assign(y=table["y"].to_numpy()[::-1]) for table in make_splits(task=task))
    report = accord.audit(train, test, target="y", metric=metric)
    assert report.verdict == get_check(report, "score.skill")["status"] == "inconclusive"
    assert "no_skill" in [finding["cause"] for finding in report.data["findings"]]


def test_strict_requires_the_interval_to_lie_within_the_margin():
    small_splits = make_splits(with_predictions=True)
    large_splits = make_splits((40_000, 40_000), with_predictions=True)
    assert run_fast_audit(*small_splits).verdict == "pass"
    assert run_fast_audit(*small_splits, strict=True).verdict == "inconclusive"
    assert run_fast_audit(*large_splits, strict=True).verdict == "pass"


def test_drift_in_an_uninformative_feature_is_advisory():
    train, test = make_splits(with_predictions=True)
    report = run_fast_audit(train, test.assign(sex="Male"))
    assert report.verdict == "pass"
    check = get_check(report, "features.drift")
    assert (check["status"], check["columns"]) == ("advisory", ["sex"])


def test_floating_point_rounding_is_not_drift():
    train, test = (
        table.assign(rate=table["age"] // 10 / 10) for table in make_splits(with_predictions=True)
    )
    for rate in (test["rate"] + 0.1 + 0.2 - 0.3, test["rate"].astype("float32")):
        report = run_fast_audit(train, test.assign(rate=rate))
        assert (report.verdict, get_check(report, "features.drift")["status"]) == ("pass", "pass")


def test_only_leakage_counts_against_a_set_that_is_compared_with_a_failed_set():
    comparisons = {
        sets: [
            CheckResult(id=check_id, sets=sets, status=Status.FAIL, summary="")
            for check_id in ("score.gap", "leakage.rows")
        ]
        for sets in (("train", "test"), ("test", "extra"))
    }
    deciding_checks = select_deciding_checks(comparisons)
    assert deciding_checks["train", "test"] == comparisons["train", "test"]
    assert [result.id for result in deciding_checks["test", "extra"]] == ["leakage.rows"]
