"""Hot-deck matching: each recipient row gets a donor row from its group, or a coarser one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd


class MatchLevel(NamedTuple):
    """The grouping by the first few keys, and the recipients that are matched in it."""

    donor_groups: np.ndarray  # shape (n_donors,)
    recipient_indices: np.ndarray  # shape (n_matched,)
    recipient_groups: np.ndarray  # shape (n_matched,)


def refine_groups(groups: np.ndarray, key: np.ndarray) -> np.ndarray:
    """Return dense codes for the distinct pairs of `groups` and `key`."""
    return pd.factorize(groups * (key.max() + 1) + key)[0]


def match_nested_groups(
    donor_keys: Sequence[np.ndarray],
    recipient_keys: Sequence[np.ndarray],
    *,
    donor_count: int,
    recipient_count: int,
    min_group_size: int,
) -> list[MatchLevel]:
    """Assign each recipient to its finest group that has `min_group_size` donors.

    Parameters
    ----------
    donor_keys : sequence of ndarray of shape (donor_count,)
    recipient_keys : sequence of ndarray of shape (recipient_count,)
        Non-negative codes. Level `k` groups rows by the first `k` keys.

    Returns
    -------
    list of MatchLevel
        The levels that have recipients, coarsest first.
    """
    groups = np.zeros(donor_count + recipient_count, np.intp)
    groups_by_depth = [groups]
    recipient_depths = np.zeros(recipient_count, int)
    for donor_key, recipient_key in zip(donor_keys, recipient_keys, strict=True):
        groups = refine_groups(groups, np.concatenate([donor_key, recipient_key]))
        group_sizes = np.bincount(groups[:donor_count], minlength=groups.max() + 1)
        recipient_depths += group_sizes[groups[donor_count:]] >= min_group_size
        groups_by_depth.append(groups)

    levels = []
    for depth, groups in enumerate(groups_by_depth):
        indices = np.flatnonzero(recipient_depths == depth)
        if len(indices):
            levels.append(MatchLevel(groups[:donor_count], indices, groups[donor_count:][indices]))
    return levels


def draw_donors(
    donor_groups: np.ndarray,
    recipient_groups: np.ndarray,
    rng: np.random.Generator,
    *,
    round_robin: bool = False,
) -> np.ndarray:
    """Return, for each of `recipient_groups`, the index of a random donor in that group.

    With `round_robin`, no donor is repeated until its whole group has been used.
    """
    order = rng.permutation(len(donor_groups))
    order = order[np.argsort(donor_groups[order], kind="stable")]
    group_sizes = np.bincount(donor_groups)
    group_starts = np.cumsum(group_sizes) - group_sizes
    donor_counts = group_sizes[recipient_groups]
    if round_robin:
        occurrences = pd.Series(recipient_groups).groupby(recipient_groups).cumcount().to_numpy()
        offsets = occurrences % donor_counts
    else:
        offsets = (rng.random(len(recipient_groups)) * donor_counts).astype(np.intp)
    return order[group_starts[recipient_groups] + offsets]
