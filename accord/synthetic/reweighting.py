"""Importance weights that match a table's distribution to that of a target table."""

import numpy as np
import pandas as pd

from accord.data.encoding import build_column_basis, compute_unseen_share
from accord.stats.density_ratio import MAX_FIT_ROWS, estimate_density_ratio
from accord.stats.sampling import get_stride_slice

MAX_UNSEEN_SHARE = 0.1


def find_unsupported_columns(table: pd.DataFrame, target_table: pd.DataFrame) -> list[str]:
    """Return the columns where `target_table` lies too far outside the support of `table`."""
    target_table = target_table[get_stride_slice(len(target_table), MAX_FIT_ROWS)]
    sampling_allowance = 6 / len(table)
    return [
        name
        for name in target_table
        if compute_unseen_share(table[name], target_table[name])
        > MAX_UNSEEN_SHARE + sampling_allowance
    ]


def compute_density_ratio(
    table: pd.DataFrame,
    target_table: pd.DataFrame,
    weights: np.ndarray,
    target_weights: np.ndarray | None,
) -> np.ndarray:
    """Return the factors (n_rows,) that match `table` under `weights` to `target_table`.

    They are fitted on a spline basis of `target_table`'s columns, under any `target_weights`.
    """
    stride = get_stride_slice(len(target_table), MAX_FIT_ROWS)
    target_table = target_table[stride]
    target_weights = (
        np.ones(len(target_table)) if target_weights is None else target_weights[stride]
    )
    pooled_table = pd.concat([table[list(target_table)], target_table])
    knot_count = 6 if target_table.shape[1] < 50 else 2
    design_matrix = np.hstack(
        [build_column_basis(pooled_table[name], knot_count=knot_count) for name in target_table]
    )
    return estimate_density_ratio(
        design_matrix[: len(table)], design_matrix[len(table) :], weights, target_weights
    )
