"""Oversampling before the split, with imbalanced-learn's output."""

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import ADASYN, SMOTE, SMOTENC, BorderlineSMOTE, RandomOverSampler

from accord.checks.leakage.signatures.resampling import detect_resampling
from tests.checks.leakage.row_leak_data import make_table, pool_rows, resample_table, split_table
from tests.helpers import make_dataset


@pytest.mark.parametrize("dropped_columns", [[], ["rating", "ratio"]], ids=["mixed", "integer"])
@pytest.mark.parametrize(
    "sampler",
    [
        SMOTE(random_state=0),
        SMOTE(sampling_strategy=0.5, random_state=0),
        SMOTENC(["region", "plan"], random_state=0),
        ADASYN(random_state=0),
        BorderlineSMOTE(random_state=0),
    ],
    ids=lambda sampler: type(sampler).__name__,
)
def test_interpolated_rows_are_marked(sampler, dropped_columns):
    table = make_table().drop(columns=dropped_columns)
    train, test = split_table(resample_table(table, sampler))
    leak = detect_resampling(pool_rows(train, test))
    is_generated = np.r_[train.index, test.index] >= len(table)
    assert leak.title == "Class 'c1' was oversampled with SMOTE before the split"
    assert leak.repair.is_dropped[is_generated].mean() > 0.93
    assert leak.repair.is_dropped[~is_generated].sum() <= 15
    assert leak.statistic == len(leak.test_indices) / len(test)


@pytest.mark.parametrize("class_shares", [(0.8, 0.2), (0.6, 0.25, 0.1, 0.05)])
def test_each_oversampled_row_is_kept_once(class_shares):
    table = make_table(class_shares=class_shares)
    rows = pool_rows(*split_table(resample_table(table, RandomOverSampler(random_state=0))))
    is_kept = ~detect_resampling(rows).repair.is_dropped
    assert sorted(rows.features["rating"][is_kept]) == sorted(table["rating"])


@pytest.mark.parametrize("sampler", [SMOTE(random_state=0), RandomOverSampler(random_state=0)])
def test_resampled_training_set_is_no_leak_even_with_copied_rows(sampler):
    train, test = split_table(make_table().select_dtypes("number"))
    train = resample_table(train, sampler)
    assert detect_resampling(pool_rows(train, test)) is None
    test = pd.concat([test, train.sample(20, random_state=0)])
    assert detect_resampling(pool_rows(train, test)) is None


def test_natural_duplicates_are_no_leak():
    table = make_table().select_dtypes("number")
    zero_rows = table.copy()
    zero_rows.loc[(table["target"] == 1) & (table["age"] < 50), table.columns[:-1]] = 0
    repeated_rows = pd.concat([table, table.sample(300, random_state=0)])
    coarse_rows = make_table()[["region", "plan", "target"]].assign(age=table["age"] // 20)
    for variant in (table, zero_rows, repeated_rows, coarse_rows):
        assert detect_resampling(pool_rows(*split_table(variant))) is None


@pytest.mark.parametrize("row_count", [5, 50, 300])
def test_degenerate_columns_are_no_leak(row_count):
    table = make_table(row_count).assign(rating=np.nan, ratio=1.0)
    assert detect_resampling(pool_rows(*split_table(table))) is None


def test_integer_columns_may_be_standardized_after_smote():
    table = make_table().drop(columns=["rating", "ratio"])
    resampled = resample_table(table, SMOTE(random_state=0))
    features = resampled.drop(columns="target")
    train, test = split_table(resampled.assign(**(features - features.mean()) / features.std()))
    is_generated = np.r_[train.index, test.index] >= len(table)
    leak = detect_resampling(pool_rows(train, test))
    assert np.mean(leak.repair.is_dropped == is_generated) > 0.97


def test_column_that_is_constant_in_one_class_is_no_sign_of_smote():
    table = make_dataset(1600, 1).rename(columns={"y": "target"})
    is_positive = table["target"] == "yes"
    fees = np.random.default_rng(0).lognormal(3, 1, len(table)).round(2)
    table = table.assign(fee=is_positive * fees, target=is_positive.astype(int))
    table = table[["age", "income", "hours", "fee", "target"]]
    assert detect_resampling(pool_rows(*split_table(table))) is None
    table = table[~is_positive | (table.index % 4 == 0)]
    table = resample_table(table, RandomOverSampler(random_state=0))
    leak = detect_resampling(pool_rows(*split_table(table)))
    assert leak.title == "Class 'c1' was oversampled before the split"
