"""Estimates, support checks and oracle comparisons of `shift`."""

import numpy as np
import pandas as pd
import pytest

import accord
from tests.helpers import has_notice, make_dataset, make_splits


@pytest.fixture(scope="module")
def splits():
    """The true model's mean absolute error is age / 10."""
    return make_splits((3000, 1000), task="regression", with_predictions=True)


def run_shift(splits, **options):
    return accord.shift(*splits, "y", predictions="prediction", **options)


def test_every_method_tracks_the_true_error_over_a_sweep(splits):
    report = run_shift(splits, sweep="age")
    estimates = report.estimates
    ages = np.array([float(shift["age"].split("~")[0]) for shift in estimates["shift"]])
    errors = (estimates["value"] - ages / 10).abs().groupby(estimates["method"])
    assert (errors.size() == 10).all()
    assert errors.mean()[["real", "rejection", "assisted"]].max() < 0.3
    assert errors.mean()["assisted"] < errors.mean()["real"]
    assert has_notice(report, "given the shifted columns")


def test_like_accepts_an_unlabeled_subset_of_the_columns(splits):
    older = make_dataset(8000, 5, "regression").query("age > 50")
    report = run_shift(splits, like=older[["age", "sex"]])
    estimate = report.estimates.set_index("method").loc["assisted"]
    assert estimate["low"] < older["age"].mean() / 10 < estimate["high"]
    assert estimate["low"] > 4.6  # the unshifted error is 4.2


def test_shift_with_a_small_effective_sample_has_no_intervals(splits):
    report = run_shift(splits, shift="age=77~1")
    assert report.verdict == "inconclusive"
    assert "effective" in report.data["findings"][0]["detail"]
    assert report.estimates["low"].isna().all()


def test_like_rows_outside_the_observed_range_are_inconclusive(splits):
    out_of_range = make_dataset(500, 5, "regression")[["age"]] + 100
    assert run_shift(splits, like=out_of_range, limit=20).verdict == "inconclusive"


@pytest.mark.parametrize(("limit", "expected"), [(4.4, "fail"), (6, "pass")])
def test_limit_sets_the_verdict(splits, limit, expected):
    assert run_shift(splits, shift="age=+8", limit=limit).verdict == expected


def test_surrogates_are_compared_with_the_oracle_and_saved(working_directory):
    train, test, oracle, ideal = make_splits((1000, 700, 6000, 3000))
    scrambled = ideal.assign(y=ideal["y"].to_numpy()[::-1])
    report = accord.shift(
        train,
        test,
        "y",
        shift="age=+5",
        oracle=oracle,
        generator={"true": ideal, "scrambled": scrambled, "trees": None},
        save_sets="sets",
        resamples=3,
    )
    verdicts = {name: summary.get("verdict") for name, summary in report.data["sets"].items()}
    assert [verdicts[name] for name in ("real", "rejection", "synthetic:true")] == ["pass"] * 3
    assert (verdicts["synthetic:scrambled"], report.verdict) == ("fail", "fail")
    assert report.data["sets"]["synthetic:trees"]["rows"] < 700
    assert {"center.t", "rows.errors", "score.gap"} < set(report.checks["id"])
    for name in ("real", "rejection", "mean_shift", "synthetic-trees", "oracle"):
        table = pd.read_csv(f"sets/{name}.csv")
        mean_age = np.average(table["age"], weights=table.get("weight"))
        tolerance = 1.5 if name == "rejection" else 0.1
        assert mean_age == pytest.approx(test["age"].mean() + 5, abs=tolerance)
