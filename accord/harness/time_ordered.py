"""The design of rows that are ordered in time, and correlated with their neighbors."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from scipy import sparse

from accord.harness.exchangeable import ClusteredDesign, IndependentDesign
from accord.harness.sampling_design import Fold, MeanVariance, SamplingDesign
from accord.stats.sampling import draw_systematic_sample
from accord.stats.serial import estimate_sum_variance, select_block_length

EMBARGO_SHARE = 0.02  # of the rows, excluded from training on each side of a held-out period
MIN_HISTORY_SHARE = 0.5  # of the rows, which precede the first forward-chained fold
MAX_GROUPED_PERIODS = 20  # with no more timestamps than this, a panel is bootstrapped by group


@dataclass(frozen=True)
class TimeOrderedDesign:
    """Each row is a unit, and folds, bootstraps and permutations move runs of consecutive units.

    Attributes
    ----------
    cluster_ids : ndarray of shape (n,)
        The rank in time of each entry's row. Ties keep the order of the rows.
    timestamps : ndarray of shape (n,)
    group_ids : ndarray of shape (n,) or None
        In a panel, the group of each entry. A group may recur in any period.
    """

    cluster_ids: np.ndarray
    timestamps: np.ndarray
    group_ids: np.ndarray | None = None

    unit_name: ClassVar[str] = "rows"
    has_independent_rows: ClassVar[bool] = False

    def take_entries(self, indices: np.ndarray | slice) -> Self:
        return replace(
            self,
            cluster_ids=self.cluster_ids[indices],
            timestamps=self.timestamps[indices],
            group_ids=None if self.group_ids is None else self.group_ids[indices],
        )

    def renumber_units(self) -> Self:
        return replace(self, cluster_ids=self._get_ranks())

    def append_entries(self, other: SamplingDesign) -> Self:
        """Order the entries of `other` after these. Its groups count as new ones."""
        cluster_ids = self._rows.append_entries(other).cluster_ids
        other_groups, group_ids = other.cluster_ids, None
        timestamps = np.full(len(other_groups), self.timestamps.max(initial=0))
        if isinstance(other, TimeOrderedDesign):
            timestamps = other.timestamps
            other_groups = other_groups if other.group_ids is None else other.group_ids
        if self.group_ids is not None:
            group_ids = np.r_[self.group_ids, other_groups + self.group_ids.max(initial=-1) + 1]
        return type(self)(cluster_ids, np.r_[self.timestamps, timestamps], group_ids)

    def count_units(self) -> int:
        return self._rows.count_units()

    def compute_effective_size(self, weights: np.ndarray) -> float:
        return self._rows.compute_effective_size(weights)

    def compute_mean_variance(
        self, influence: np.ndarray, weights: np.ndarray | None = None
    ) -> float:
        weights = np.ones(len(influence)) if weights is None else weights
        return float(np.nan_to_num(self.estimate_mean_variance(influence, weights).value))

    def estimate_mean_variance(self, influence: np.ndarray, weights: np.ndarray) -> MeanVariance:
        """Use the long-run variance, with two-way clustering by time and group in a panel."""
        independent = self._rows.estimate_mean_variance(influence, weights)
        terms = self.sum_by_row(weights * influence) / weights.sum()
        serial = MeanVariance(*estimate_sum_variance(terms))
        base = independent
        if self.group_ids is not None:
            grouped = ClusteredDesign(self.group_ids).estimate_mean_variance(influence, weights)
            base = grouped if grouped.value > independent.value else independent
        excess = serial.value - independent.value
        if not excess > 0:
            return base
        dominant = serial if serial.value >= base.value else base
        return MeanVariance(base.value + excess, dominant.degrees_of_freedom)

    def sum_by_row(self, values: np.ndarray) -> np.ndarray:
        """Sum `values` (n,) over the entries of each row, and return the sums in time order."""
        return np.bincount(self._get_ranks(), values)

    def select_block_length(self, values: np.ndarray) -> float:
        """Return the block length, in rows, that the autocorrelation of `values` (n,) requires."""
        return select_block_length(self.sum_by_row(np.nan_to_num(values - values.mean())))

    def assign_folds(
        self, strata: np.ndarray, fold_count: int, rng: np.random.Generator
    ) -> Iterator[Fold]:
        """Yield purged blocked folds, whose boundaries have a random offset. Ignore `strata`."""
        ranks, offset = self._get_ranks(), rng.random()
        folds = self._cut_periods(lambda times: (times + offset) % 1 * fold_count, fold_count)
        row_folds = np.empty(ranks.max() + 1, folds.dtype)
        row_folds[ranks] = folds
        embargo = int(EMBARGO_SHARE * len(row_folds))
        for fold_index in rng.permutation(fold_count):
            counts = np.pad(np.r_[0, np.cumsum(row_folds == fold_index)], embargo, "edge")
            is_distant = counts[2 * embargo + 1 :] == counts[: -2 * embargo - 1]
            yield Fold(is_distant[ranks], np.flatnonzero(folds == fold_index))

    def assign_forward_folds(
        self, strata: np.ndarray, fold_count: int, rng: np.random.Generator
    ) -> Iterator[Fold]:
        """Hold out consecutive periods of the later rows, each with all rows before it.

        No timestamp is on both sides of a fit, so that with few timestamps several folds share one
        period and its training rows. With a single timestamp, this is `assign_folds`.
        """
        ranks = self._get_ranks()
        ordered = np.sort(self.timestamps)
        if ordered[0] == ordered[-1]:
            yield from self.assign_folds(strata, fold_count, rng)
            return
        origin = ordered[int(MIN_HISTORY_SHARE * len(ordered))]
        is_later = self.timestamps > origin if origin == ordered[0] else self.timestamps >= origin
        later_indices = np.flatnonzero(is_later)
        later = replace(self, cluster_ids=ranks).take_entries(later_indices)
        folds = later._cut_periods(lambda times: times * fold_count, fold_count)
        for fold_index in range(fold_count):
            held_out_indices = later_indices[folds == fold_index]
            start = self.timestamps[held_out_indices].min(initial=np.inf)
            yield Fold(self.timestamps < start, held_out_indices)

    def create_bootstrap_sampler(
        self, resample_count: int, rng: np.random.Generator
    ) -> Callable[[int], np.ndarray]:
        """Resample blocks of about 2 sqrt(n) consecutive rows, or the groups of a short panel."""
        if self.group_ids is not None and len(np.unique(self.timestamps)) <= MAX_GROUPED_PERIODS:
            return ClusteredDesign(self.group_ids).create_bootstrap_sampler(resample_count, rng)
        ranks = self._get_ranks()
        row_count = int(ranks.max()) + 1
        block_ids = ranks * int(np.ceil(np.sqrt(row_count) / 2) + 1) // row_count
        return ClusteredDesign(block_ids).create_bootstrap_sampler(resample_count, rng)

    def subsample_units(self, max_count: int, rng: np.random.Generator) -> np.ndarray | None:
        """Keep the latest rows, because a random sample would hide their dependence."""
        ranks = self._get_ranks()
        excess_count = ranks.max(initial=-1) + 1 - max_count
        return np.flatnonzero(ranks >= excess_count) if excess_count > 0 else None

    def partition_units(
        self, part_count: int, max_part_size: int, rng: np.random.Generator
    ) -> list[np.ndarray]:
        """Return runs of consecutive rows at random positions on the circular time axis."""
        ranks = self._get_ranks()
        row_count = int(ranks.max()) + 1
        size = min(max_part_size, row_count // part_count)
        gaps = np.sort(rng.integers(row_count - part_count * size + 1, size=part_count))
        starts = rng.permutation(gaps + size * np.arange(part_count))
        positions = (ranks + (rng.integers(row_count) if part_count > 1 else 0)) % row_count
        return [
            np.flatnonzero((start <= positions) & (positions < start + size)) for start in starts
        ]

    def build_permutation_blocks(
        self,
        weights: np.ndarray,
        block_size: int,
        rng: np.random.Generator,
        sample_size: int | None = None,
    ) -> sparse.csc_array:
        """Return blocks of consecutive rows, in time order."""
        row_weights = np.bincount(self.cluster_ids, weights)
        if sample_size is None:
            rows = np.flatnonzero(row_weights)
        else:
            rows = draw_systematic_sample(row_weights, sample_size)
        block_count = max(1, len(rows) // block_size)
        membership = sparse.csc_array(
            (np.ones(len(rows)), (np.arange(len(rows)) * block_count // len(rows), rows)),
            shape=(block_count, len(row_weights)),
        )
        return membership[:, self.cluster_ids]

    @property
    def _rows(self) -> IndependentDesign:
        return IndependentDesign(self.cluster_ids)

    def _get_ranks(self) -> np.ndarray:
        """Return `cluster_ids` without gaps."""
        ids = self.cluster_ids
        if ids.max(initial=0) > 16 * len(ids):  # a small subset must not cost the whole id range
            return np.unique(ids, return_inverse=True)[1]
        return (np.cumsum(np.bincount(ids) > 0) - 1)[ids]

    def _cut_periods(
        self, get_period: Callable[[np.ndarray], np.ndarray], period_count: int
    ) -> np.ndarray:
        """Return each entry's period: the floor of `get_period` of its quantile in time.

        Rows with equal timestamps stay together, unless that would leave a period empty.
        """
        _, codes, counts = np.unique(self.timestamps, return_inverse=True, return_counts=True)
        midpoints = (np.cumsum(counts) - counts / 2) / counts.sum()
        periods = get_period(midpoints).astype(np.intp)
        if len(np.unique(periods)) == period_count:
            return periods[codes]
        ranks = self._get_ranks()
        return get_period((ranks + 0.5) / (ranks.max() + 1)).astype(np.intp)


def create_time_ordered_design(
    timestamps: np.ndarray, group_ids: np.ndarray | None = None
) -> TimeOrderedDesign:
    """Return the design of rows with `timestamps` (n,). A missing one counts as the earliest."""
    is_known = np.isfinite(timestamps)
    if not is_known.all():
        earliest = timestamps[is_known].min() if is_known.any() else 0.0
        timestamps = np.where(is_known, timestamps, earliest)
    ranks = np.empty(len(timestamps), np.intp)
    ranks[np.argsort(timestamps, kind="stable")] = np.arange(len(timestamps))
    return TimeOrderedDesign(ranks, timestamps, group_ids)
