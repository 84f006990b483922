"""A training set that alone was resampled."""

import numpy as np
import pytest
from imblearn.over_sampling import SMOTE, SMOTENC, RandomOverSampler
from imblearn.under_sampling import RandomUnderSampler

from accord.checks.leakage.signatures.training_resampling import (
    _find_reduced_classes,
    detect_training_resampling,
)
from tests.checks.leakage.row_leak_data import make_table, pool_rows, resample_table, split_table

OVERSAMPLERS = {
    "oversampling": RandomOverSampler(random_state=0),
    "smote": SMOTENC(["region", "plan"], random_state=0),
}


@pytest.mark.parametrize("is_shuffled", [False, True])
@pytest.mark.parametrize("method", OVERSAMPLERS)
def test_generated_rows_are_marked(method, is_shuffled):
    original, test = split_table(make_table())
    train = resample_table(original, OVERSAMPLERS[method])
    train = train.sample(frac=1, random_state=0) if is_shuffled else train
    result = detect_training_resampling(pool_rows(train, test.assign(age=test["age"] * 2.2)))
    assert (result.method, result.classes) == (method, ("c1",))
    differences = set(train["rating"][~result.is_generated]) ^ set(original["rating"])
    assert len(differences) <= (8 if is_shuffled else 1)
    assert np.count_nonzero(~result.is_generated) == pytest.approx(len(original), abs=8)


def test_appended_rows_are_marked_without_a_geometric_signature():
    original, test = split_table(make_table()[["age", "target"]])
    train = resample_table(original, SMOTE(random_state=0))
    result = detect_training_resampling(pool_rows(train, test))
    assert result.is_generated[len(original) :].all()
    assert result.is_generated[: len(original)].sum() <= 3


@pytest.mark.parametrize(
    ("class_shares", "ratio", "expected_classes"),
    [
        ((0.8, 0.2), 1.0, ("c0",)),
        ((0.9, 0.1), 0.5, ("c0",)),
        ((0.6, 0.3, 0.1), "auto", ("c0", "c1")),
    ],
)
def test_undersampling_is_recognized(class_shares, ratio, expected_classes):
    train, test = split_table(make_table(class_shares=class_shares))
    train = resample_table(train, RandomUnderSampler(sampling_strategy=ratio, random_state=0))
    result = detect_training_resampling(pool_rows(train, test))
    assert (result.method, result.classes) == ("undersampling", expected_classes)
    assert not result.is_generated.any()


def test_other_changes_of_class_shares_are_not_training_resampling():
    table = make_table(2000)
    train, test = split_table(table)
    for pair in (
        (train, test),
        (train, test[test["rating"] > 0.5]),
        (train, test[test["rating"] < -0.5]),
        (train.sort_values("target"), test[test["rating"] < -0.5]),
        (train, resample_table(test, RandomUnderSampler(random_state=0))),
        (train, resample_table(test, OVERSAMPLERS["oversampling"])),
        split_table(resample_table(table, OVERSAMPLERS["oversampling"])),
    ):
        assert detect_training_resampling(pool_rows(*pair)) is None


@pytest.mark.parametrize(
    ("train_counts", "test_counts", "expected_labels"),
    [
        ((630, 570), (100, 280), []),
        ((570, 570), (100, 280), [1]),
        ((500, 430, 270), (60, 60, 280), []),
        ((500, 270, 270), (60, 50, 290), [2]),
    ],
)
def test_smallest_training_class_is_undersampled_only_if_tied(
    train_counts, test_counts, expected_labels
):
    assert _find_reduced_classes(np.array(train_counts), np.array(test_counts)) == expected_labels
