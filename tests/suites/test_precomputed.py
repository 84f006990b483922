"""Predictions that are stored in the input tables."""

import numpy as np
import pytest
from scipy.special import logit
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import roc_auc_score

import accord
from accord.data.target import Target
from accord.suites.class_columns import find_scored_class, match_class_columns
from tests.helpers import get_check, has_notice, make_splits, run_fast_audit


@pytest.mark.parametrize("columns", ["prediction", "label", "p_yes,p_no", "p_no,prediction"])
def test_labels_one_probability_and_class_columns_are_equivalent(columns):
    tables = [
        table.assign(
            p_yes=table["prediction"],
            p_no=1 - table["prediction"],
            label=np.where(table["prediction"] > 0.5, "yes", "no"),
        )
        for table in make_splits(with_predictions=True)
    ]
    report = accord.audit(*tables, target="y", predictions=columns, metric="accuracy")
    expected = [(table["label"] == table["y"]).mean() for table in tables]
    assert len(report.scores) == 2 * 200
    assert get_check(report, "score.gap", "model")["scores"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("task", "forest_type"),
    [("binary", RandomForestClassifier), ("regression", RandomForestRegressor)],
)
def test_in_sample_predictions_are_diagnosed(task, forest_type):
    train, test = make_splits(task=task)
    features = ["age", "income", "hours"]
    model = forest_type(30, random_state=0).fit(train[features], train["y"])

    def add_predictions(table):
        if task == "binary":
            return table.assign(prediction=model.predict_proba(table[features])[:, 1])
        return table.assign(prediction=model.predict(table[features]))

    report = run_fast_audit(add_predictions(train), add_predictions(test))
    assert has_notice(report, "in-sample")
    assert report.data["findings"][0]["cause"] == "in_sample"


@pytest.mark.parametrize(
    ("classes", "names", "expected"),
    [
        (("a", "b", "p"), ["P(P)", "P(A)", "P(B)"], [1, 2, 0]),
        (("high", "low", "very high"), ["very_high_prob", "low_prob", "high_prob"], [2, 1, 0]),
        (("1", "2", "10"), ["class10", "class2", "class1"], [2, 1, 0]),
        (("1", "2", "3"), ["p0", "p1", "p2"], [0, 1, 2]),
        (("-1", "1"), ["probPos 1", "prob -1"], [1, 0]),
        (("churn", "no churn"), ["probNoChurn", "probChurn"], [1, 0]),
        (("stay", "churn"), ["first", "second"], [1, 0]),
    ],
)
def test_columns_are_matched_to_classes_by_name(classes, names, expected):
    labels = tuple(int(name) if name[-1].isdigit() else name for name in classes)
    target = Target(name="y", task="multiclass", classes=classes, labels=labels)
    assert match_class_columns(names, target, "predictions") == expected


@pytest.mark.parametrize(
    ("classes", "name", "expected"),
    [
        (("churn", "stay"), "p_churn", 0),
        (("churn", "stay"), "not_churn_score", 1),
        (("churn", "stay"), "risk", 1),
        (("0", "1"), "prob_0", 0),
        (("0", "1"), "fold_0", 1),
        (("no", "yes"), "model_no", 1),
        (("<=50K", ">50K"), "P(<=50K)", 0),
    ],
)
def test_single_column_scores_the_class_that_it_names(classes, name, expected):
    assert find_scored_class(name, Target(name="y", task="binary", classes=classes)) == expected


def transform_predictions(function):
    return [
        table.assign(prediction=function(table)) for table in make_splits(with_predictions=True)
    ]


@pytest.mark.parametrize("offset", [0, 600])
def test_log_odds_and_points_are_ranked_but_are_not_probabilities(offset):
    train, test = transform_predictions(lambda table: offset + 20 * logit(table["prediction"]))
    report = run_fast_audit(train, test)
    expected = roc_auc_score(test["y"], test["prediction"])
    assert report.verdict == "pass"
    assert get_check(report, "score.gap", "model")["scores"][1] == pytest.approx(expected)
    assert report.metrics["log_loss"].isna().all()
    assert report.metrics["accuracy"].isna().all() == bool(offset)
    with pytest.raises(accord.InputError, match=r"brier_score.* needs probabilities"):
        run_fast_audit(train, test, metric="brier_score")


def test_scores_of_the_other_class_point_to_positive():
    report = run_fast_audit(*transform_predictions(lambda table: 1 - table["prediction"]))
    assert report.verdict == "fail"
    assert "--positive" in report.data["findings"][0]["remedy"]


def test_predictions_that_equal_the_target_do_not_pass():
    report = run_fast_audit(*transform_predictions(lambda table: table["y"]))
    assert report.verdict == "inconclusive"
    assert "equal the target" in report.data["headline"]


@pytest.mark.parametrize("form", ["vectors", "matrices", "mapping"])
def test_predictions_may_be_arrays(form, working_directory):
    train, test = make_splits(with_predictions=True)
    arrays = [table.pop("prediction").to_numpy() for table in (train, test)]
    expected = roc_auc_score(test["y"], arrays[1])
    if form == "matrices":
        arrays = [np.column_stack([1 - values, values]) for values in arrays]
    elif form == "mapping":
        arrays = {"test": arrays[1].tolist(), "train": arrays[0]}
        train.to_csv("train.csv", index=False)
        train = "train.csv"
    report = run_fast_audit(train, test, predictions=arrays)
    assert get_check(report, "score.gap", "model")["scores"][1] == pytest.approx(expected)
    with pytest.raises(accord.InputError, match="needs 800 rows"):
        run_fast_audit(train, test, predictions=[np.zeros(5), np.zeros(400)])


@pytest.mark.parametrize("dtype", [int, bool])
def test_indicator_predictions_are_labels_of_the_positive_class(dtype):
    train, test = (
        table.assign(prediction=(table.prediction > 0.5).astype(dtype))
        for table in make_splits((400, 400), with_predictions=True)
    )
    report = run_fast_audit(train, test, metric="accuracy")
    score = report.data["test_score"]["value"]
    assert score == pytest.approx((test.prediction == (test.y == "yes")).mean())
    assert "miscalibrated" not in [finding["cause"] for finding in report.data["findings"]]
