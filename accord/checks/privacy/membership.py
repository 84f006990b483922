"""Distance statistics that compare a set's members with held-out real rows.

Each function takes the embedded rows, `points`, and arrays of indices into them. A row is never
its own neighbor, so passing the members as the synthetic rows gives the value for real rows.
"""

from typing import NamedTuple

import numpy as np

from accord.stats.intervals import Z95, compute_wilson_interval
from accord.stats.neighbors import find_nearest_neighbors

DISTANCE_DECIMALS = 4  # float32 distances that agree to this precision are ties


class Proportion(NamedTuple):
    """A value between 0 and 1, with its 95% interval."""

    value: float
    low: float
    high: float


def compute_dcr_share(
    points: np.ndarray, synthetic: np.ndarray, members: np.ndarray, held_out: np.ndarray
) -> Proportion:
    """Return the share of `synthetic` rows nearer to `members` than to as many `held_out` rows.

    A tie counts half. Synthetic rows with the same closest record are one cluster of the interval.
    """
    size = min(len(members), len(held_out))
    (member_indices, member_distances), (held_out_indices, held_out_distances) = (
        _find_closest_records(points, synthetic, rows[:size]) for rows in (members, held_out)
    )
    signs = np.sign(held_out_distances - member_distances)
    share = float(signs.mean() + 1) / 2
    cluster_sizes = np.bincount(np.where(signs > 0, member_indices, held_out_indices)[signs != 0])
    sample_size = len(signs) ** 2 / max(int(cluster_sizes @ cluster_sizes), len(signs))
    return Proportion(share, *compute_wilson_interval(share, sample_size))


def compute_membership_auc(
    points: np.ndarray, synthetic: np.ndarray, members: np.ndarray, held_out: np.ndarray
) -> Proportion:
    """Return the ROC AUC of inferring membership from the distance to the nearest synthetic row.

    The interval uses DeLong's variance.
    """
    distances = _find_closest_records(points, np.r_[members, held_out], synthetic)[1]
    member_distances, held_out_distances = np.split(distances, [len(members)])
    placements = (
        _compute_placements(held_out_distances, member_distances),
        _compute_placements(member_distances, held_out_distances),
    )
    auc = float(placements[0].mean())
    half_width = Z95 * float(np.sqrt(sum(values.var() / len(values) for values in placements)))
    return Proportion(auc, max(0.0, auc - half_width), min(1.0, auc + half_width))


def _find_closest_records(
    points: np.ndarray, queries: np.ndarray, references: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    indices, distances = find_nearest_neighbors(points, queries, references, 1)
    return indices[:, 0], distances[:, 0].round(DISTANCE_DECIMALS)


def _compute_placements(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return the share of `others` below each of `values`, with ties counting half."""
    others = np.sort(others)
    return (others.searchsorted(values) + others.searchsorted(values, "right")) / (2 * len(others))
