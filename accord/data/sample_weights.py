"""Validation and normalization of the column of sample weights."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from accord.data.encoding import is_categorical
from accord.errors import InputError, format_option
from accord.io.readers import RawTable

MIN_RELATIVE_WEIGHT = 1e-30  # of the mean; keeps a positive weight positive in single precision


def get_sample_weights(table: pd.DataFrame, weight_column: str | None) -> np.ndarray:
    """Return the weights (n_rows,) of `table` with a mean of 1, or ones if it has none.

    They are rounded to single precision, so that rescaling the column leaves them identical.
    """
    if weight_column is None or weight_column not in table or table.empty:
        return np.ones(len(table))
    weights = table[weight_column].to_numpy(float)
    relative_weights = np.maximum(weights / weights.mean(), MIN_RELATIVE_WEIGHT)
    return relative_weights.astype(np.float32).astype(float)


def select_weighted_rows(
    tables: Mapping[str, pd.DataFrame], raw_tables: Mapping[str, RawTable], weight_column: str
) -> tuple[dict[str, pd.DataFrame], list[str]]:
    """Return the typed `tables` without their rows of weight 0, and notices on those rows."""
    selected, notices = dict(tables), []
    for name, table in tables.items():
        if weight_column not in table:
            continue
        is_positive = _validate_weights(table[weight_column], raw_tables[name]) > 0
        if not is_positive.all():
            notices.append(f"Rows of {name} dropped for a weight of 0: {(~is_positive).sum():,}.")
            selected[name] = table.iloc[is_positive]
    return selected, notices


def has_unequal_weights(table: pd.DataFrame, weight_column: str | None) -> bool:
    """Return whether `table` has `weight_column`, with more than one value."""
    return weight_column in table and len(table) > 0 and np.ptp(table[weight_column].to_numpy()) > 0


def _validate_weights(column: pd.Series, raw_table: RawTable) -> np.ndarray:
    """Return `column` as floats. Raise InputError unless they are finite, >= 0 and not all 0."""
    weights = np.full(len(column), np.nan) if is_categorical(column) else column.to_numpy(float)
    prefix = f"{format_option('weight')}: column {column.name!r} of {raw_table.label}"
    if (is_invalid := ~(np.isfinite(weights) & (weights >= 0))).any():
        row_number = column.index[is_invalid.argmax()]
        cell = raw_table.cells[column.name].loc[row_number]
        is_missing = pd.isna(cell) is True or not str(cell).strip()
        raise InputError(
            f"{prefix} {'is missing' if is_missing else f'is {str(cell)!r}'} in row "
            f"{row_number:,}. A weight must be a finite number of at least 0."
        )
    if not weights.any():
        raise InputError(f"{prefix} is 0 in every row. At least one weight must be positive.")
    return weights
