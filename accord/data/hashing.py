"""Additive 64-bit hashes of cells and rows, for duplicate detection."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from accord.data.encoding import get_numeric_values, is_categorical

GOLDEN_RATIO_64 = 0x9E3779B97F4A7C15


def hash_cells(column: pd.Series, column_index: int) -> np.ndarray:
    """Return uint64 hashes of shape (n_rows,), salted with `column_index`.

    A row's hash is the sum of its cell hashes, so subtracting these removes the column from it.
    """
    values = get_numeric_values(column)
    if not is_categorical(column):
        # Integers are exact. Other values may have lost precision in float32 or in a text file.
        rounded = np.where(values == np.rint(values), values, values.astype(np.float32))
        values = np.nan_to_num(rounded, nan=-np.pi) + 0.0  # Adding 0.0 maps -0.0 to 0.0.
    salt = np.uint64(GOLDEN_RATIO_64 * (column_index + 1) % 2**64)
    return pd.util.hash_array(values.astype(float).view(np.uint64) ^ salt)


def hash_rows(table: pd.DataFrame, column_names: Sequence[str]) -> np.ndarray:
    """Return uint64 hashes, of shape (n_rows,), of the rows of `table` in `column_names`."""
    row_hashes = np.zeros(len(table), np.uint64)
    for column_index, name in enumerate(column_names):
        row_hashes += hash_cells(table[name], column_index)
    return row_hashes
