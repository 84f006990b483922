"""Ranking, slice estimates and fidelity measures of `generators`."""

import numpy as np
import pytest

import accord
from tests.helpers import has_notice, make_dataset, make_splits


@pytest.fixture(scope="module")
def report():
    train, test, oracle, ideal = make_splits((1000, 600, 5000, 3000))
    broken = ideal.assign(y=ideal["y"].to_numpy()[::-1], job="clerk", hours=ideal["age"] - 1)
    return accord.generators(
        train,
        test,
        "y",
        oracle=oracle,
        generator={"trees": None, "true": ideal, "broken": broken, "copied": test},
        repeats=2,
        by="job",
        sweep="age",
        constraint="hours >= age / 9",
        resamples=3,
    )


def test_generators_are_ranked_by_agreement_with_the_oracle(report):
    table = report.generators.set_index("name")
    assert (report.verdict, *table.index[-2:]) == ("pass", "broken", "copied")
    assert table["verdict"][["true", "broken"]].tolist() == ["pass", "fail"]
    assert report.data["headline"].startswith(f"Use {table.index[0]}")
    for key in ("error", "subgroup_error", "shift_error"):
        assert table[key]["broken"] > 3 * table[key]["true"]
    assert table["utility"]["true"] > 0.75 > table["utility"]["broken"]


def test_error_is_the_mean_absolute_score_difference_from_the_oracle(report):
    means = report.scores.query("model != 'baseline'").pivot_table("value", "model", "set")
    expected = (means["synthetic:broken"] - means["oracle"]).abs().mean()
    assert report.data["generators"][-2]["error"] == pytest.approx(expected, abs=0.01)


def test_missing_categories_detection_and_copies_are_reported(report):
    table = report.generators.set_index("name")
    assert sorted(table["lost_categories"]["broken"]["job"]) == ["nurse", "pilot", "smith"]
    assert table["detection_auc"]["broken"] > 0.95
    assert table["detection_auc"]["true"] == pytest.approx(0.5, abs=0.03)
    assert table["copies"][["copied", "true"]].tolist() == [1, 0]


def test_repeated_fits_have_an_error_interval(report):
    trees = next(entry for entry in report.data["generators"] if entry["name"] == "trees")
    assert len(set(trees["errors"])) == 2
    assert trees["error"] == pytest.approx(np.mean(trees["errors"]))
    assert trees["error_low"] <= trees["error"] < trees["error_high"]


@pytest.mark.parametrize("scheme", ["kfold", "splits", "bootstrap"])
def test_group_estimates_equal_the_accuracy_of_the_group_rows(scheme):
    train, test, supplied = make_splits((800, 600, 900), with_predictions=True)
    for table in (train, test, supplied):
        table["prediction"] = table["prediction"].mask(
            table["job"] == "smith", 1 - table["prediction"]
        )
    estimates = accord.generators(
        train,
        test,
        "y",
        predictions="prediction",
        metric="accuracy",
        by="job",
        generator={"supplied": supplied},
        scheme=scheme,
    ).data["estimates"]
    for method, table in {"real": test, "oracle": train, "synthetic:supplied": supplied}.items():
        is_correct = (table["prediction"] > 0.5) == (table["y"] == "yes")
        actual = {
            entry["where"]["job"]: entry["value"]
            for entry in estimates
            if entry["method"] == method
        }
        assert actual == pytest.approx(is_correct.groupby(table["job"]).mean().to_dict())


@pytest.mark.parametrize("scheme", ["kfold", "splits", "bootstrap"])
def test_sweep_estimates_track_the_true_error(scheme):
    train, test, supplied = make_splits((1500, 1500, 1500), task="regression")
    for table in (train, test, supplied):  # the absolute error of a row is age / 10
        table["prediction"] = table["y"] + table["age"] / 10
    report = accord.generators(
        train,
        test,
        "y",
        predictions="prediction",
        sweep="age",
        generator={"supplied": supplied},
        scheme=scheme,
    )
    ages = np.array([float(shift["age"].split("~")[0]) for shift in report.estimates["shift"]])
    assert np.ptp(ages) > 20
    np.testing.assert_allclose(report.estimates["value"], ages / 10, atol=0.25)


def test_verdict_is_fail_if_no_generator_passes():
    train, test = make_splits(task="regression")
    scrambled = make_dataset(2000, 1, "regression")
    scrambled["y"] = scrambled["y"].to_numpy()[::-1]
    report = accord.generators(
        train, test, "y", generator={"bad": scrambled}, constraint="hours < age", resamples=2
    )
    assert report.verdict == "fail"
    expected_violation_rate = np.mean(scrambled["hours"] >= scrambled["age"])
    assert report.data["generators"][0]["broken"] == pytest.approx(expected_violation_rate)
    assert has_notice(report, "out-of-fold training rows")


@pytest.mark.sdv
def test_all_four_generators_are_fitted_by_default(csv_files, working_directory, run_cli):
    run_cli(
        "generators train.csv test.csv --target y --ignore prediction --epochs 3 --resamples 2 "
        "-o g.json -o g.html"
    )
    table = accord.load("g.json").generators.set_index("name")
    assert sorted(table.index) == ["copula", "ctgan", "trees", "tvae"]
    assert (table["seconds"] > 0).all()
    assert [len(curve) for curve in table["losses"]["ctgan"].values()] == [3, 3]
    assert "Training of tvae" in (working_directory / "g.html").read_text()


def test_real_scores_of_a_fitted_model_equal_those_of_subgroups():
    from sklearn.tree import DecisionTreeClassifier

    train, test = (table[["age", "hours", "y"]] for table in make_splits((300, 200)))
    model = DecisionTreeClassifier(random_state=0).fit(train[["age", "hours"]], train["y"])
    options = {"model": model, "suite": "none", "metric": "accuracy", "by": "age"}
    expected, actual = (
        [entry["value"] for entry in report.data["estimates"] if entry["method"] == "real"]
        for report in (
            accord.subgroups(train, test, "y", **options),
            accord.generators(train, test, "y", generator="trees", **options),
        )
    )
    assert actual == expected[1:]
