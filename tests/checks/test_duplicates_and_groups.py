"""Rows and groups that are in both sets."""

import numpy as np
import pandas as pd
import pytest

import accord
from tests.helpers import get_check, get_failed_check_ids, make_dataset, make_splits, run_fast_audit


def test_leaked_rows_are_listed_despite_new_identifiers():
    train, test = make_splits(with_predictions=True)
    test.iloc[10:30] = train.iloc[:20].to_numpy()
    report = run_fast_audit(train.assign(record=range(800)), test.assign(record=range(800, 1200)))
    assert report.data["findings"][0]["rows"] == list(range(11, 31))


@pytest.mark.parametrize("columns", [["age", "income", "y", "prediction"], ["job", "sex", "y"]])
def test_identical_sets_leak(columns):
    table = make_dataset(500, with_predictions=True)[columns]
    report = accord.audit(table, table, target="y", resamples=2)
    assert "leakage.rows" in get_failed_check_ids(report)


@pytest.mark.parametrize("distinct_count", [60, 600, 3000])
def test_natural_duplicates_are_advisory_even_if_the_test_set_is_deduplicated(distinct_count):
    population = make_dataset(distinct_count, with_predictions=True)
    table = population.sample(2400, replace=True, random_state=1)
    train, test = table[:1600], table[1600:]
    report = run_fast_audit(train, test)
    assert (report.verdict, get_check(report, "leakage.rows")["status"]) == ("pass", "advisory")
    assert "leakage.rows" not in get_failed_check_ids(run_fast_audit(train, test.drop_duplicates()))


def test_a_very_frequent_row_does_not_mask_a_leak():
    frequent_row = make_dataset(1, with_predictions=True)
    train, test = (
        pd.concat([table, frequent_row.loc[[0] * len(table)]])
        for table in make_splits(with_predictions=True)
    )
    report = run_fast_audit(train, pd.concat([test, train[:25]]))
    assert "leakage.rows" in get_failed_check_ids(report)


def test_groups_in_both_sets_leak():
    train, test = (
        table.assign(person=np.arange(len(table)) // 2)
        for table in make_splits(with_predictions=True)
    )
    check = get_check(run_fast_audit(train, test, group="person"), "leakage.groups")
    assert (check["status"], check["statistic"], check["columns"]) == ("fail", 1, ["person"])
    disjoint_test = test.assign(person=test["person"] + 400)
    assert run_fast_audit(train, disjoint_test, group="person").verdict == "pass"
