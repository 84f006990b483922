"""SMOTE against imbalanced-learn, and on the columns that imbalanced-learn refuses."""

import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTENC
from scipy.stats import ks_2samp

from accord.synthetic.smote import fit_smote


def create_minority(row_count=40):
    rng = np.random.default_rng(0)
    numbers = rng.lognormal(size=(row_count, 2))
    table = pd.DataFrame((numbers - numbers.mean(axis=0)) / numbers.std(axis=0), columns=["a", "b"])
    is_high = table["a"] + rng.normal(size=row_count) > 0
    return table.assign(level=pd.Categorical(np.where(is_high, "high", "low")))


def test_neighbors_and_distribution_match_imbalanced_learn():
    minority, rng = create_minority(), np.random.default_rng(0)
    majority = minority.sample(20_040, replace=True, random_state=0)
    reference = SMOTENC(["level"], random_state=0)
    features = pd.concat([minority, majority], ignore_index=True)
    expected = reference.fit_resample(features, np.arange(len(features)) < 40)[0][len(features) :]
    generator = fit_smote(minority, [], rng)
    expected_neighbors = reference.nn_k_.kneighbors(n_neighbors=5, return_distance=False)
    np.testing.assert_array_equal(generator.neighbors, expected_neighbors)
    actual = generator.sample(20_000, rng)
    for name in ("a", "b"):
        assert ks_2samp(actual[name], expected[name]).statistic < 0.02
    means = [rows.groupby("level", observed=True)[["a", "b"]].mean() for rows in (actual, expected)]
    np.testing.assert_allclose(*means, atol=0.05)


def test_neighbors_do_not_depend_on_units():
    table, rng = create_minority(), np.random.default_rng(0)
    rescaled = fit_smote(table.assign(a=table["a"] * 1000), [], rng)
    np.testing.assert_array_equal(rescaled.neighbors, fit_smote(table, [], rng).neighbors)


def test_missing_values_integers_and_codes_are_preserved():
    rng = np.random.default_rng(0)
    table = create_minority().assign(
        count=np.arange(40.0) * 3, code=[10.0, 70.0] * 20, empty=np.nan
    )
    table.loc[:9, ["b", "level"]] = np.nan
    rows = fit_smote(table, ["code"], rng).sample(4000, rng)
    assert abs(rows["b"].isna().mean() - 0.25) < 0.03
    assert rows["level"].isna().any()
    assert rows["empty"].isna().all()
    assert set(rows["count"] % 3) == {0, 1, 2}
    assert set(rows["code"]) == {10, 70}


def test_single_row_is_repeated():
    table, rng = create_minority()[:1], np.random.default_rng(0)
    rows = fit_smote(table, [], rng).sample(3, rng)
    pd.testing.assert_frame_equal(rows, table.iloc[[0, 0, 0]].reset_index(drop=True))
