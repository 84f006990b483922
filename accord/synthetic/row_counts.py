"""The number of times that each distinct row occurs in a table."""

import numpy as np
import pandas as pd

MAX_RARE_MULTIPLICITY = 4  # a more frequent real row identifies no individual


def count_rows(hashes: np.ndarray) -> pd.Series:
    """Return the multiplicity of each distinct one of the row `hashes`, indexed by hash."""
    return pd.Series(hashes).value_counts(sort=False)


def get_multiplicities(row_counts: pd.Series, hashes: np.ndarray) -> np.ndarray:
    """Return the entry of `row_counts` for each of `hashes`, or 0."""
    return row_counts.reindex(hashes, fill_value=0).to_numpy()
