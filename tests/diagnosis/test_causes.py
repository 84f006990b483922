"""An injected fault is diagnosed with its cause, its column and its share of the gap."""

import numpy as np
import pandas as pd
import pytest

import accord
from tests.helpers import TASKS, has_notice, make_splits, run_fast_audit


def add_label_noise(table):
    return table.assign(y=table["y"].mask(table.index % 5 < 2, table["y"].to_numpy()[::-1]))


def oversample_older_people(table):
    return table.sample(400, weights=table["age"].rank() ** 1.5, random_state=0, replace=True)


# By cause: a function that returns the faulty test set, and the column that the finding names.
FAULTS = {
    "noisy_labels": (lambda train, test: add_label_noise(test), ["y"]),
    "changed_column": (lambda train, test: test.assign(age=test["age"] * 12), ["age"]),
    "lost_link": (lambda train, test: test.assign(age=np.sort(test["age"])), ["age"]),
    "biased_sample": (lambda train, test: oversample_older_people(test), ["age"]),
    "leaked_rows": (lambda train, test: pd.concat([test, train[:40]]), []),
}


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("cause", FAULTS)
def test_an_injected_fault_fails_with_its_cause(cause, task):
    train, test = make_splits((1200, 600), task=task)
    inject_fault, expected_columns = FAULTS[cause]
    report = accord.audit(train, inject_fault(train, test), target="y", resamples=3)
    finding = report.data["findings"][0]
    assert report.verdict == "fail"
    assert (finding["cause"], finding["columns"][:1]) == (cause, expected_columns)


@pytest.mark.parametrize("seed", range(4))
def test_permuted_labels_are_not_attributed_to_the_strongest_feature(seed):
    train, test = make_splits((600, 300), seed, task="regression")
    report = accord.audit(train, test.assign(y=np.sort(test["y"])), target="y", resamples=2)
    assert report.data["findings"][0]["cause"] == "noisy_labels"


def test_evidence_formats_dates_as_dates_and_large_numbers_in_full():
    train, test = (
        table.assign(age=pd.Timestamp("2020-01-01") - pd.to_timedelta(table["age"], "D"))
        for table in make_splits()
    )
    shifted_dates = test.assign(age=test["age"] - pd.Timedelta(days=30))
    rescaled_income = test.assign(income=test["income"] * 100)
    date_detail, income_detail = (
        accord.audit(train, table, target="y", resamples=2).data["findings"][0]["detail"]
        for table in (shifted_dates, rescaled_income)
    )
    assert "to 2019-12-14 in train" in date_detail
    assert f"to {rescaled_income['income'].max():,.0f} in test" in income_detail


def test_recoded_categories_are_named():
    train, test = (
        table.assign(y=table["y"] + 30 * (table["job"] == "pilot"))
        for table in make_splits(task="regression")
    )
    report = accord.audit(train, test.replace({"job": {"pilot": "aviator"}}), target="y")
    assert report.data["findings"][0]["title"] == "The categories of 'job' changed in test"
    assert has_notice(report, "test", "'aviator'")


def test_the_gap_is_decomposed_into_covariate_shift_and_a_residual():
    train, test = make_splits((4000, 6000), task="regression", with_predictions=True)
    older_people = test[test["age"].rank(pct=True) > np.random.default_rng(0).random(6000)]
    shifted, mislabeled = (
        run_fast_audit(train, table).data["gap_parts"][0]
        for table in (older_people, add_label_noise(test))
    )
    assert shifted["mix"] / shifted["gap"] == pytest.approx(1, abs=0.3)
    assert mislabeled["rest"] / mislabeled["gap"] == pytest.approx(1, abs=0.05)


def test_a_change_of_units_is_not_covariate_shift():
    train, test = make_splits((2000, 2000), task="regression")
    report = accord.audit(train, test.assign(age=test["age"] * 12), target="y", resamples=2)
    (decomposition,) = report.data["gap_parts"]
    assert decomposition["rest"] / decomposition["gap"] == pytest.approx(1, abs=0.02)
