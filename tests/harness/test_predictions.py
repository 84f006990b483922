"""The alignment of held-out predictions with the rows of their split."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import accord
from accord.harness.cross_validation import Harness, cross_predict
from accord.harness.plans import ResamplingPlan
from accord.suites.model import USER_MODEL
from tests.helpers import load_frames, make_dataset, make_splits

TABLE = make_dataset(200, task="regression", with_predictions=True)


def cross_predict_table(has_labels=True, **plan_options):
    dataset = load_frames(TABLE, predictions="prediction")
    plan = ResamplingPlan(**plan_options)
    harness = Harness(schema=dataset.schema, plan=plan, use_reference_models=False)
    train = dataset.splits["train"]
    split = train if has_labels else replace(train, y_true=None)
    return cross_predict(harness, [split]).splits["train"]


def test_repeated_folds_reduce_to_one_entry_per_row_in_row_order():
    fold_predictions = cross_predict_table(repeat_count=2)
    assert fold_predictions.fold_indices.tolist() == np.arange(10).repeat(40).tolist()
    assert fold_predictions.design.count_units() == 200
    rows = fold_predictions.to_rows()
    assert rows.labels.tolist() == TABLE["y"].tolist()
    assert rows.predictions[USER_MODEL].values.tolist() == TABLE["prediction"].tolist()


def test_rows_are_selected_by_row_index():
    selection = cross_predict_table().to_rows().select_rows(np.array([3, 150]), np.array([1, 2.0]))
    assert selection.labels.tolist() == TABLE["y"][[3, 150]].tolist()
    assert selection.weights.tolist() == [1, 2]


def test_conversion_to_rows_fails_if_a_row_was_never_held_out():
    with pytest.raises(ValueError, match=r"each of the 200 rows .* got 40 entries"):
        cross_predict_table(scheme="splits", resample_count=1).to_rows()


def test_reweighting_takes_row_weights_and_caps_the_effective_size():
    reweighted = cross_predict_table().reweight_rows((np.arange(200) < 50).astype(float), 50)
    assert sorted(reweighted.row_indices) == list(range(50))
    assert reweighted.sample_size == pytest.approx(25)


def test_unlabeled_split_is_predicted_without_placeholder_labels():
    rows = cross_predict_table(has_labels=False).to_rows()
    assert rows.y_true is None
    assert rows.predictions[USER_MODEL].values.tolist() == TABLE["prediction"].tolist()


def test_fitted_model_is_scored_on_every_test_row_under_the_splits_scheme():
    train, test = (table[["age", "hours", "y"]] for table in make_splits())
    model = LogisticRegression().fit(train.drop(columns="y"), train["y"])
    report = accord.audit(train, test, "y", model=model, scheme="splits", resamples=3, suite="none")
    estimate = report.estimates.set_index("set").loc["test"]
    expected = roc_auc_score(test["y"], model.predict_proba(test.drop(columns="y"))[:, 1])
    assert estimate["rows"] == len(test)
    assert estimate["value"] == pytest.approx(expected)
