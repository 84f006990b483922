"""Tests of which columns a column depends on, and selection of the ones to group rows by."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from accord.data.encoding import bin_column
from accord.results.synthetic import ColumnDependence
from accord.stats.sampling import get_stride_slice
from accord.stats.transforms import compute_explained_variance
from accord.synthetic.matching import refine_groups

BIN_COUNT = 5
SIGNIFICANCE_LEVEL = 0.001
MIN_COVERAGE = 0.5  # the share of rows that must remain in groups of the minimum size
MAX_TEST_ROWS = 100_000


@dataclass(frozen=True)
class Conditioning:
    """The columns that the redrawn column is conditioned on."""

    dependences: list[ColumnDependence]  # of every candidate column, strongest first
    grouping_columns: list[str]  # values are drawn within their groups
    regression_columns: list[str]  # their associations are restored by rank matching


def select_conditioning(
    values: np.ndarray,
    candidates: pd.DataFrame,
    required_columns: Sequence[str],
    *,
    min_group_size: int,
    automatic: bool,
) -> Conditioning:
    """Choose the columns of `candidates` to condition `values`, of shape (n_rows,), on.

    Rows are grouped by `required_columns`. If `automatic`, they are also grouped by the
    significant columns that the group sizes allow, and the rest become regression columns.
    """
    dependences = compute_dependences(values, candidates)
    optional = [item for item in dependences if automatic and item.column not in required_columns]
    significant_columns = [item.column for item in optional if is_significant(item)]
    grouping_columns = _select_grouping_columns(
        candidates, required_columns, significant_columns, min_group_size
    )
    return Conditioning(
        [replace(item, is_used=item.column in grouping_columns) for item in dependences],
        grouping_columns,
        [item.column for item in optional if item.column not in grouping_columns],
    )


def compute_dependences(values: np.ndarray, table: pd.DataFrame) -> list[ColumnDependence]:
    """Test `values`, of shape (n_rows,), across the bins of each column; strongest first.

    Levene's test is the one-way ANOVA of absolute deviations from the group medians.
    """
    row_indices = np.flatnonzero(~np.isnan(values))
    row_indices = row_indices[get_stride_slice(len(row_indices), MAX_TEST_ROWS)]
    values = values[row_indices]
    dependences = []
    for name in table:
        groups = pd.factorize(bin_column(table[name].iloc[row_indices], BIN_COUNT))[0]
        group_medians = pd.Series(values).groupby(groups).transform("median").to_numpy()
        dependence = ColumnDependence(
            column=name,
            explained_variance=compute_explained_variance(groups, values[:, None]),
            p_anova=_compute_anova_p_value(groups, values),
            p_levene=_compute_anova_p_value(groups, np.abs(values - group_medians)),
        )
        dependences.append(dependence)
    return sorted(dependences, key=lambda dependence: -dependence.explained_variance)


def is_significant(dependence: ColumnDependence) -> bool:
    """Return whether both the means and the variances differ between groups."""
    return max(dependence.p_anova, dependence.p_levene) < SIGNIFICANCE_LEVEL


def _compute_anova_p_value(groups: np.ndarray, values: np.ndarray) -> float:
    """Return the p-value of the one-way F test of `values` across the dense codes `groups`.

    SciPy's `f_oneway` and `levene` take one array a group. They are 2 times slower on 5 groups,
    and 200 times slower on a column of 15,000 categories.
    """
    group_sizes, centered = np.bincount(groups), values - values.mean()
    ss_between = (np.bincount(groups, centered) ** 2 / group_sizes).sum()
    df_between, df_within = len(group_sizes) - 1, len(values) - len(group_sizes)
    if min(df_between, df_within) < 1 or ss_between == 0:
        return 1.0
    ss_within = max(centered @ centered - ss_between, 1e-300)
    return float(fdtrc(df_between, df_within, ss_between / df_between / (ss_within / df_within)))


def _select_grouping_columns(
    table: pd.DataFrame,
    required_columns: Sequence[str],
    optional_columns: Sequence[str],
    min_group_size: int,
) -> list[str]:
    """Return `required_columns`, then the leading `optional_columns` that keep `MIN_COVERAGE`."""
    selected_columns = []
    groups = np.zeros(len(table), np.intp)
    for name in [*required_columns, *optional_columns]:
        groups = refine_groups(groups, bin_column(table[name], BIN_COUNT))
        coverage = (np.bincount(groups)[groups] >= min_group_size).mean()
        if name not in required_columns and coverage < MIN_COVERAGE:
            break
        selected_columns.append(name)
    return selected_columns
