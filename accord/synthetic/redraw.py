"""Resampling of one column, conditional on the other columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from accord.data.encoding import (
    bin_column,
    build_column_basis,
    get_numeric_values,
    is_categorical,
    round_like_column,
)
from accord.stats.censored_normal import fit_censored_normal
from accord.stats.transforms import compute_centered_ranks, encode_by_frequency
from accord.synthetic.dependence import BIN_COUNT
from accord.synthetic.matching import draw_donors, match_nested_groups

MAX_REGRESSION_COLUMNS = 24
MAX_REGRESSION_LEVELS = 12
NOISE_GROUP = -1
type ColumnEncoder = Callable[[pd.Series], np.ndarray]  # to floats of shape (n_rows,)


@dataclass(frozen=True)
class RedrawnColumn:
    """New values of one column. Every field has one entry for each output row."""

    values: pd.Series
    donor_indices: np.ndarray  # the real row that an empirical draw takes the value from
    groups: np.ndarray  # the group that the value was drawn in, or `NOISE_GROUP`


def redraw_column(
    table: pd.DataFrame,
    column_name: str,
    grouping_columns: Sequence[str],
    row_indices: np.ndarray,
    *,
    use_normal: bool,
    min_group_size: int,
    noise_rate: float,
    rng: np.random.Generator,
) -> RedrawnColumn:
    """Draw a new value of `column_name` for each row, within the groups of `grouping_columns`.

    Parameters
    ----------
    row_indices : ndarray of shape (n_output_rows,)
        The row of `table` that each output row is a copy of.
    use_normal : bool
        Draw numbers from a censored normal with the group's moments instead of from its values.
    min_group_size : int
        A smaller group falls back to a grouping by fewer columns.
    noise_rate : float
        The share of rows that are drawn regardless of their group.
    """
    real_column, real_count = table[column_name], len(table)
    real_values = get_numeric_values(real_column)
    low, high = np.nanmin(real_values), np.nanmax(real_values)
    use_normal = use_normal and not is_categorical(real_column)
    keys = [
        encode_by_frequency(bin_column(table[name], BIN_COUNT), real_count)
        for name in grouping_columns
    ]
    is_noise = rng.random(len(row_indices)) < noise_rate
    # The real rows are matched too, to find those in small groups. Noise rows get an empty group.
    recipient_keys = [
        np.r_[key, np.where(is_noise, key.max() + 1, key[row_indices])] for key in keys
    ]
    levels = match_nested_groups(
        keys,
        recipient_keys,
        donor_count=real_count,
        recipient_count=real_count + len(row_indices),
        min_group_size=min_group_size,
    )

    donor_indices, groups = np.zeros((2, len(row_indices)), np.intp)
    locations, scales = np.zeros((2, len(row_indices)))
    for level in levels:
        is_real = level.recipient_indices < real_count
        output_indices = level.recipient_indices[~is_real] - real_count
        output_groups = level.recipient_groups[~is_real]
        pool = _select_pool(level.donor_groups, level.recipient_indices[is_real], min_group_size)
        pool_groups = level.donor_groups[pool]
        donor_indices[output_indices] = pool[draw_donors(pool_groups, output_groups, rng)]
        groups[output_indices] = groups.max() + 1 + output_groups
        if use_normal:
            grouped_values = pd.Series(real_values[pool]).groupby(pool_groups)
            moments = grouped_values.agg(["mean", "std"]).fillna(0)
            means, stds = moments.to_numpy().T
            group_locations, group_scales = fit_censored_normal(means, stds, low, high)
            moment_indices = moments.index.get_indexer(output_groups)
            locations[output_indices] = group_locations[moment_indices]
            scales[output_indices] = group_scales[moment_indices]

    values = pd.Series(real_column.array.take(donor_indices))
    if use_normal:
        normal_values = round_like_column(rng.normal(locations, scales), real_column)
        values = values.mask(values.notna(), normal_values)
    return RedrawnColumn(values, donor_indices, np.where(is_noise, NOISE_GROUP, groups))


def restore_associations(
    redrawn: RedrawnColumn,
    encode_column: ColumnEncoder,
    real_column: pd.Series,
    predictors: pd.DataFrame,
    row_indices: np.ndarray,
) -> pd.Series:
    """Permute the redrawn values within each group to restore their association with `predictors`.

    Group sizes allow few grouping columns, and a steady year without the other associations would
    raise a false alarm. Each row's target rank is its prediction from a ridge regression of the
    real ranks on `predictors`, plus its donor's residual. `row_indices` is as in `redraw_column`.
    """
    design_matrix = np.hstack(
        [
            build_column_basis(predictors[name], max_levels=MAX_REGRESSION_LEVELS)
            for name in list(predictors)[:MAX_REGRESSION_COLUMNS]
        ]
    )
    real_ranks = compute_centered_ranks(encode_column(real_column))
    penalized_gram = design_matrix.T @ design_matrix + np.eye(design_matrix.shape[1])
    coefficients = np.linalg.solve(penalized_gram, real_ranks.astype(np.float32) @ design_matrix)
    predicted_ranks = design_matrix @ coefficients.astype(np.float32)
    residuals = real_ranks - predicted_ranks
    target_ranks = predicted_ranks[row_indices] + residuals[redrawn.donor_indices]

    encoded_values = encode_column(redrawn.values)
    movable = np.flatnonzero((redrawn.groups != NOISE_GROUP) & ~np.isnan(encoded_values))
    destinations, sources = (
        movable[np.lexsort((sort_key[movable], redrawn.groups[movable]))]
        for sort_key in (target_ranks, encoded_values)
    )
    permutation = np.arange(len(row_indices))
    permutation[destinations] = sources
    return pd.Series(redrawn.values.array.take(permutation))


def _select_pool(
    donor_groups: np.ndarray, fallback_indices: np.ndarray, min_group_size: int
) -> np.ndarray:
    """Return the donors at one level; `fallback_indices` are the rows with no finer group.

    Where those rows together reach `min_group_size`, they are their group's only donors: drawing
    from large sibling groups would bias the coarser group's mean toward those siblings.
    """
    fallback_counts = np.bincount(donor_groups[fallback_indices], minlength=donor_groups.max() + 1)
    is_restricted = (fallback_counts >= min_group_size) & donor_groups.any()
    return np.union1d(fallback_indices, np.flatnonzero(~is_restricted[donor_groups]))
