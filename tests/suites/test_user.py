"""The user's model: loading, refitting, leakage and failures."""

import pickle
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC

import accord
from benchmarks.models import create_pipeline
from tests.helpers import get_check, get_failed_check_ids, has_notice, make_splits, strip_timings

IDENTIFIER_NOTICE = "Your model predicts from"


class AgeThresholdModel:
    """A model without scikit-learn's conventions, which uses the global random state."""

    def fit(self, inputs, labels):
        assert list(inputs) == ["age", "income", "hours", "job", "sex"]
        assert set(inputs["sex"]) == {"Female", "Male"}
        assert pd.api.types.is_integer_dtype(inputs["age"])
        self.threshold = inputs["age"].groupby(labels).mean().mean() + np.random.normal()

    def predict(self, inputs):
        return np.where(inputs["age"] > self.threshold, "yes", "no")


class FixedRuleModel:
    def fit(self, inputs, labels):
        return self

    def predict(self, inputs):
        return np.where(inputs["age"] > 45, "yes", "no")


class InvalidOutputModel:
    def __init__(self, create_output):
        self.create_output = create_output

    def fit(self, inputs, labels):
        return self

    def predict(self, inputs):
        return self.create_output(len(inputs))


def fit_pipeline(estimator, table):
    return create_pipeline(estimator).fit(table.drop(columns="y"), table["y"])


def audit_without_suite(train, test, model, **options):
    return accord.audit(train, test, target="y", model=model, suite="none", **options)


def add_row_numbers(train, test):
    train = train.reset_index(drop=True)
    return train.assign(record=train.index), test.assign(record=len(train) + np.arange(len(test)))


def test_fitted_pipeline_joins_the_suite_and_is_not_modified():
    train, test = make_splits()
    model = fit_pipeline(LogisticRegression(), train)
    original_state = pickle.dumps(model)
    report = accord.audit(train, test, target="y", model=model)
    assert (report.verdict, report.scores["model"].nunique()) == ("pass", 11)
    assert pickle.dumps(model) == original_state
    estimates = report.estimates.set_index("set")
    for name, table in (("train", train), ("test", test)):
        expected = roc_auc_score(table["y"], model.predict_proba(table)[:, 1])
        assert estimates.loc[name, "value"] == pytest.approx(expected)
    low, value, high = estimates.loc["test", ["low", "value", "high"]]
    assert low < value < high


@pytest.mark.parametrize(
    "model",
    [
        AgeThresholdModel(),
        create_pipeline(LinearSVC()),
        create_pipeline(RandomForestClassifier(10)),
    ],
)
def test_report_of_an_unfitted_model_is_independent_of_the_worker_count(model):
    serial, parallel = (audit_without_suite(*make_splits(), model, jobs=jobs) for jobs in (1, 2))
    assert (serial.verdict, get_check(serial, "leakage.model")["status"]) == ("pass", "skipped")
    assert strip_timings(serial) == strip_timings(parallel)


def test_lightgbm_receives_categorical_dtypes():
    train, test = (table.astype({"job": "category", "sex": "category"}) for table in make_splits())
    model = LGBMClassifier(n_estimators=20, verbose=-1, n_jobs=1)
    model.fit(train.drop(columns="y"), train["y"])
    assert audit_without_suite(train, test, model).verdict == "pass"
    report = accord.shift(train, test, "y", model=model, suite="none", shift="age=+3")
    assert report.estimates["value"].min() > 0.7


@pytest.mark.parametrize("spec", ["model.joblib", f"{__name__}:AgeThresholdModel"])
def test_model_is_loaded_from_a_file_or_a_module(csv_files, run_cli, spec):
    train = csv_files[0].drop(columns="prediction")
    joblib.dump(fit_pipeline(LogisticRegression(), train), "model.joblib")
    result = run_cli(
        "audit train.csv test.csv --target y --ignore prediction --suite none "
        f"--model {spec} -o report.json"
    )
    assert result.exit_code == 0, result.output
    assert set(accord.load(Path("report.json")).scores["model"]) == {"model"}


@pytest.mark.parametrize(
    ("task", "forest_type"),
    [("binary", RandomForestClassifier), ("regression", RandomForestRegressor)],
)
def test_only_a_model_trained_on_test_rows_leaks(task, forest_type):
    train, test = make_splits(task=task)
    valid_model, leaked_model = (
        fit_pipeline(forest_type(20, random_state=0), table)
        for table in (train, pd.concat([train, test]))
    )
    assert audit_without_suite(train, test, valid_model).verdict == "pass"
    report = audit_without_suite(train, test, leaked_model)
    assert get_failed_check_ids(report) == {"leakage.model"}
    assert report.data["findings"][0]["cause"] == "leaked_model"


def test_gain_from_a_larger_training_set_is_not_leakage():
    table = pd.DataFrame(np.random.default_rng(8).normal(size=(1200, 2)), columns=["a", "b"])
    table = table.eval("y = exp(a) + 0.1 * b")
    train, test = table[:800], table[800:]
    model = HistGradientBoostingRegressor(max_iter=30).fit(train[["a", "b"]], train["y"])
    check = get_check(audit_without_suite(train, test, model), "leakage.model", "model")
    assert check["statistic"] > 0.15
    assert check["status"] == "pass"


def test_nearest_neighbor_interpolator_passes():
    table = pd.DataFrame({"x": np.random.default_rng(0).uniform(size=2000)}).eval("y = x * x")
    # The only feature determines the target, which `leakage.target` reports.
    model, options = KNeighborsRegressor(1), {"waive": "leakage.target"}
    assert audit_without_suite(table[:1600], table[1600:], model, **options).verdict == "pass"


@pytest.mark.parametrize("suite", ["none", "standard"])
def test_model_that_uses_the_row_number_passes_a_valid_split(suite):
    train, test = add_row_numbers(*make_splits())
    model = create_pipeline(HistGradientBoostingClassifier(max_iter=40, random_state=0))
    report = accord.audit(train, test, target="y", model=model, suite=suite)
    assert report.verdict == "pass"
    assert has_notice(report, f"{IDENTIFIER_NOTICE} 'record'")
    assert get_check(report, "rows.errors")["status"] == ("skipped" if suite == "none" else "pass")


def test_model_that_uses_the_date_passes_a_temporal_split():
    train, test = (
        table.assign(day=pd.to_datetime(table.pop("record"), unit="D"))
        for table in add_row_numbers(*make_splits())
    )
    date_encoder = FunctionTransformer(lambda table: table.assign(day=table["day"].astype("int64")))
    model = make_pipeline(
        date_encoder, create_pipeline(HistGradientBoostingClassifier(max_iter=40))
    )
    report = audit_without_suite(train, test, model)
    assert report.verdict == "pass"
    assert has_notice(report, f"{IDENTIFIER_NOTICE} 'day'")


def test_model_that_drops_the_row_number_keeps_its_row_checks():
    selector = make_column_transformer((SimpleImputer(), ["age", "hours"]))
    model = make_pipeline(selector, LogisticRegression())
    report = audit_without_suite(*add_row_numbers(*make_splits()), model)
    assert get_check(report, "rows.errors")["status"] == "pass"
    assert not has_notice(report, IDENTIFIER_NOTICE)


@pytest.mark.parametrize("suite", ["none", "standard"])
def test_score_that_depends_on_the_row_number_fails_and_names_the_column(suite):
    train, test = make_splits()
    train, test = add_row_numbers(train.sort_values("y"), test)
    model = create_pipeline(RandomForestClassifier(20, random_state=0))
    finding = accord.audit(train, test, target="y", model=model, suite=suite).data["findings"][0]
    assert (finding["status"], finding["cause"]) == ("fail", "identifier_used")
    assert finding["columns"] == ["record"]


@pytest.mark.parametrize(
    "create_model",
    [
        lambda train: FixedRuleModel(),
        lambda train: FrozenEstimator(fit_pipeline(RandomForestClassifier(10), train)),
    ],
)
def test_frozen_model_is_not_cross_validated(create_model):
    train, test = make_splits()
    report = accord.audit(train, test, target="y", model=create_model(train))
    assert "model" not in set(report.scores["model"])
    assert has_notice(report, "not refitted")
    assert list(report.estimates["set"]) == ["test", "train"]
    assert report.verdict == "pass"


@pytest.mark.parametrize(
    ("create_output", "message"),
    [
        (lambda row_count: 1 / 0, "ZeroDivisionError"),
        (lambda row_count: np.full(row_count, np.nan), "NaN"),
        (lambda row_count: np.zeros(3), "shape"),
        (lambda row_count: ["maybe"] * row_count, "'maybe'"),
    ],
)
def test_invalid_model_output_is_reported_and_never_passes(create_output, message):
    model = InvalidOutputModel(create_output)
    report = accord.audit(*make_splits(), target="y", model=model)
    assert report.verdict == "inconclusive"
    assert message in get_check(report, "score.gap", "model")["summary"]
    with pytest.raises(accord.InputError, match=message):
        accord.subgroups(*make_splits(), target="y", model=model, suite="none", by="job")
