"""The designs whose units are independent and identically distributed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse

from accord.harness.sampling_design import Fold, MeanVariance, SamplingDesign
from accord.stats.sampling import compute_effective_sample_size, draw_systematic_sample

MAX_BOOTSTRAP_BLOCKS = 2000


@dataclass(frozen=True)
class _ExchangeableDesign:
    """Implements `SamplingDesign` for units that are independent and identically distributed."""

    cluster_ids: np.ndarray

    def take_entries(self, indices: np.ndarray | slice) -> Self:
        return replace(self, cluster_ids=self.cluster_ids[indices])

    def renumber_units(self) -> Self:
        return replace(self, cluster_ids=np.unique(self.cluster_ids, return_inverse=True)[1])

    def append_entries(self, other: SamplingDesign) -> Self:
        appended_ids = other.cluster_ids + self._count_ids()
        return replace(self, cluster_ids=np.concatenate([self.cluster_ids, appended_ids]))

    def count_units(self) -> int:
        return int(np.count_nonzero(self._sum_by_unit(None)))

    def compute_effective_size(self, weights: np.ndarray) -> float:
        return compute_effective_sample_size(self._sum_by_unit(weights))

    def compute_mean_variance(
        self, influence: np.ndarray, weights: np.ndarray | None = None
    ) -> float:
        if weights is None:
            unit_terms = self._sum_by_unit(influence) / len(influence)
        else:
            unit_terms = self._sum_by_unit(weights * influence) / weights.sum()
        return float(unit_terms @ unit_terms)

    def assign_folds(
        self, strata: np.ndarray, fold_count: int, rng: np.random.Generator
    ) -> Iterator[Fold]:
        unit_strata = np.zeros(self._count_ids(), np.int16)
        unit_strata[self.cluster_ids] = strata
        order = rng.permutation(len(unit_strata))
        order = order[np.argsort(unit_strata[order], kind="stable")]
        unit_folds = np.empty(len(order), np.int16)
        unit_folds[order] = rng.permutation(fold_count)[np.arange(len(order)) % fold_count]
        entry_folds = unit_folds[self.cluster_ids]
        for fold_index in range(fold_count):
            is_held_out = entry_folds == fold_index
            yield Fold(~is_held_out, np.flatnonzero(is_held_out))

    def assign_forward_folds(
        self, strata: np.ndarray, fold_count: int, rng: np.random.Generator
    ) -> Iterator[Fold]:
        return self.assign_folds(strata, fold_count, rng)

    def create_bootstrap_sampler(
        self, resample_count: int, rng: np.random.Generator
    ) -> Callable[[int], np.ndarray]:
        # Many units are resampled in equal random blocks, which bounds the size of `draw_counts`.
        id_count = self._count_ids()
        block_count = min(id_count, MAX_BOOTSTRAP_BLOCKS)
        entry_blocks = (rng.permutation(id_count) % block_count)[self.cluster_ids]
        probabilities = np.full(block_count, 1 / block_count)
        draw_counts = rng.multinomial(block_count, probabilities, resample_count).astype(float)
        return lambda resample_index: draw_counts[resample_index][entry_blocks]

    def subsample_units(self, max_count: int, rng: np.random.Generator) -> np.ndarray | None:
        id_count = self._count_ids()
        if id_count <= max_count:
            return None
        return np.flatnonzero(rng.permutation(id_count)[self.cluster_ids] < max_count)

    def partition_units(
        self, part_count: int, max_part_size: int, rng: np.random.Generator
    ) -> list[np.ndarray]:
        id_count = self._count_ids()
        part_size = min(max_part_size, id_count // part_count)
        entry_parts = rng.permutation(id_count)[self.cluster_ids] // part_size
        return [np.flatnonzero(entry_parts == index) for index in range(part_count)]

    def build_permutation_blocks(
        self,
        weights: np.ndarray,
        block_size: int,
        rng: np.random.Generator,
        sample_size: int | None = None,
    ) -> sparse.csc_array:
        unit_weights = np.bincount(self.cluster_ids, weights)
        if sample_size is None:
            units = rng.permutation(np.flatnonzero(unit_weights))
        else:  # systematic sampling repeats a unit only where its weight requires it
            order = rng.permutation(len(unit_weights))
            units = rng.permutation(order[draw_systematic_sample(unit_weights[order], sample_size)])
        block_count = max(1, len(units) // block_size)
        membership = sparse.csc_array(
            (np.ones(len(units)), (np.arange(len(units)) % block_count, units)),
            shape=(block_count, len(unit_weights)),
        )
        return membership[:, self.cluster_ids]

    def _count_ids(self) -> int:
        """Return the size of the id range, including ids that have no entry."""
        return int(self.cluster_ids.max(initial=-1)) + 1

    def _sum_by_unit(self, values: np.ndarray | None) -> np.ndarray:
        """Sum `values` (n,) within units, in no fixed order and possibly with extra zeros."""
        ids = self.cluster_ids
        if self._count_ids() > 16 * len(ids):  # a small subset must not cost the whole id range
            ids = pd.factorize(ids)[0]
        return np.bincount(ids, values)


class IndependentDesign(_ExchangeableDesign):
    """Each row is a unit. Entries share an id only if they are predictions of the same row."""

    unit_name: ClassVar[str] = "rows"
    has_independent_rows: ClassVar[bool] = True

    def estimate_mean_variance(self, influence: np.ndarray, weights: np.ndarray) -> MeanVariance:
        """Apply Bessel's correction."""
        size = self.compute_effective_size(weights)
        correction = size / (size - 1) if size >= 1.5 else np.nan
        return MeanVariance(self.compute_mean_variance(influence, weights) * correction, size - 1)


class ClusteredDesign(_ExchangeableDesign):
    """Each group is a unit, and the rows of a group may be arbitrarily correlated."""

    unit_name: ClassVar[str] = "groups"
    has_independent_rows: ClassVar[bool] = False

    def estimate_mean_variance(self, influence: np.ndarray, weights: np.ndarray) -> MeanVariance:
        """Use the cluster jackknife (CR3), which stays valid with few groups of unequal size."""
        size = self.compute_effective_size(weights)
        if size < 1.5:
            return MeanVariance(np.nan, 1)
        remaining_weights = weights.sum() - self._sum_by_unit(weights)
        changes = self._sum_by_unit(weights * influence) / remaining_weights
        return MeanVariance(float(changes @ changes) * (size - 1) / size, size - 1)
