"""Inexpensive tests of whether the target depends on a row's entity or on its time."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from accord.data.encoding import build_column_basis, is_categorical
from accord.stats.transforms import compute_centered_ranks, encode_by_frequency
from accord.structure.similarity import Pairs, pair_equal_rows

MAX_OUTCOME_CLASSES = 5
MAX_SCREENED_FEATURES = 20
MIN_Z_SCORE = 3
TIME_BIN_COUNT = 8
MAX_P_VALUE = 0.002


def depends_on_entity(y_true: np.ndarray, is_regression: bool, codes: np.ndarray) -> bool:
    """Return whether rows with equal `codes` (n,) have correlated targets `y_true` (n,)."""
    order = np.random.default_rng(0).permutation(len(codes))
    outcomes = _encode_outcomes(y_true[order], is_regression)
    return _are_correlated(outcomes, pair_equal_rows(codes[order]))


def depends_on_time(features: pd.DataFrame, y_true: np.ndarray, is_regression: bool) -> bool:
    """Return whether the target, or its relation to a feature, varies along the time-sorted rows.

    It tests the lag-1 autocorrelation of the target, and compares the means of the target and of
    its products with the features between TIME_BIN_COUNT periods.
    """
    outcomes, indices = _encode_outcomes(y_true, is_regression), np.arange(len(y_true))
    if _are_correlated(outcomes, (indices[:-1], indices[1:])):
        return True
    terms = [outcomes]
    for _, column in list(features.items())[:MAX_SCREENED_FEATURES]:
        if is_categorical(column):
            basis = build_column_basis(column, max_levels=2)
        else:
            basis = compute_centered_ranks(column.to_numpy())[:, None]
        terms.append(outcomes[:, :1] * basis)
    values = np.column_stack(terms)
    values = values[:, values.std(axis=0) > 0]
    if not values.size:
        return False
    standardized = (values - values.mean(axis=0)) / values.std(axis=0)
    periods = np.array_split(standardized, TIME_BIN_COUNT)
    chi_squares = np.sum([len(period) * period.mean(axis=0) ** 2 for period in periods], axis=0)
    return bool(chdtrc(TIME_BIN_COUNT - 1, chi_squares.max()) * len(chi_squares) < MAX_P_VALUE)


def _encode_outcomes(y_true: np.ndarray, is_regression: bool) -> np.ndarray:
    """Return centered ranks (n, 1), or centered indicators (n, k) of the most frequent classes."""
    if is_regression:
        return compute_centered_ranks(y_true)[:, None]
    codes = encode_by_frequency(y_true, MAX_OUTCOME_CLASSES)
    indicators = codes[:, None] == np.arange(max(codes.max(), 1))
    return indicators - indicators.mean(axis=0)


def _are_correlated(outcomes: np.ndarray, pairs: Pairs) -> bool:
    """Return whether a centered column of `outcomes` (n, k) is correlated within `pairs`."""
    products = (outcomes[pairs[0]] * outcomes[pairs[1]]).sum(axis=0)
    return bool((products > MIN_Z_SCORE * outcomes.var(axis=0) * np.sqrt(len(pairs[0]))).any())
