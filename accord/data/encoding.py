"""Numeric encodings of typed columns: codes, bins, regression bases and support."""

import numpy as np
import pandas as pd
import pyarrow as pa

from accord.data.dates import SECONDS_PER_DAY
from accord.data.durations import parse_durations
from accord.data.numbers import parse_numbers
from accord.formatting import format_cell
from accord.stats.transforms import (
    build_spline_basis,
    compute_centered_ranks,
    compute_quantile_edges,
    encode_by_frequency,
)

MAX_DECIMALS = 8


def is_categorical(column: pd.Series) -> bool:
    """Return whether `column` has a categorical dtype."""
    return isinstance(column.dtype, pd.CategoricalDtype)


def get_numeric_values(column: pd.Series) -> np.ndarray:
    """Return numbers unchanged, and categories as codes from 1, with 0 for a missing value."""
    return column.array.codes.astype(np.intp) + 1 if is_categorical(column) else column.to_numpy()


def format_level(value: object, column: pd.Series) -> str:
    """Return the user's `value` as `format_cell` spells it in `column`, where 007 is 7."""
    text = format_cell(value)
    if is_categorical(column):
        return text
    cells = pa.array([text])
    number = np.fmax(parse_numbers(cells).values_by_mark["."], parse_durations(cells)).item()
    return text if np.isnan(number) else format_cell(number)


def bin_column(column: pd.Series, bin_count: int, reference: pd.Series | None = None) -> np.ndarray:
    """Return codes of shape (n_rows,) that start at 1, with 0 for a missing value.

    Categories keep their codes. Numbers fall into at most `bin_count` quantile bins of
    `reference`, which defaults to `column`.
    """
    values = get_numeric_values(column)
    if is_categorical(column):
        return values
    edges = compute_quantile_edges(values if reference is None else reference.to_numpy(), bin_count)
    return np.where(np.isnan(values), 0, np.searchsorted(edges, values) + 1)


def build_column_basis(column: pd.Series, knot_count: int = 4, max_levels: int = 20) -> np.ndarray:
    """Return a centered float32 design matrix, of shape (n_rows, n_terms), for one column.

    Categories are one-hot encoded, with all but the `max_levels` most frequent merged. Numbers
    become a linear spline of their ranks with `knot_count` terms, and a missing-value indicator.
    """
    values = get_numeric_values(column)
    if is_categorical(column):
        codes = encode_by_frequency(values, max_levels)
        basis = codes[:, None] == np.arange(codes.max() + 1)
    else:
        basis = build_spline_basis(compute_centered_ranks(values), knot_count)
        if (is_missing := np.isnan(values)).any():
            basis = np.column_stack([basis, is_missing])
    return (basis - basis.mean(axis=0)).astype(np.float32)


def get_unseen_values(reference: pd.Series, column: pd.Series) -> pd.Series:
    """Return the values of `column` outside the range or the categories of `reference`."""
    reference, column = reference.dropna(), column.dropna()
    if is_categorical(reference):
        return column[~column.isin(reference.unique())]
    tolerance = 1e-6 * reference.abs().max()
    return column[~column.between(reference.min() - tolerance, reference.max() + tolerance)]


def compute_unseen_share(reference: pd.Series, column: pd.Series) -> float:
    """Return the share of `column` unseen in `reference`, beyond what rare categories explain.

    For categories it subtracts twice the Good-Turing estimate of the unseen probability mass, so
    the result can be negative.
    """
    singleton_share = 0.0
    if is_categorical(reference):
        singleton_share = (reference.value_counts() == 1).sum() / max(reference.count(), 1)
    unseen_share = len(get_unseen_values(reference, column)) / max(column.count(), 1)
    return unseen_share - 2 * singleton_share


def round_like_column(values: np.ndarray, column: pd.Series) -> np.ndarray:
    """Round `values` to the precision of `column` (days or decimals), and clip to its range."""
    reference = column.dropna().to_numpy()
    if not (reference % SECONDS_PER_DAY).any():
        values = np.rint(values / SECONDS_PER_DAY) * SECONDS_PER_DAY
    for decimal_count in range(MAX_DECIMALS + 1):
        if (reference.round(decimal_count) == reference).all():
            values = values.round(decimal_count)
            break
    return values.clip(reference.min(), reference.max())
