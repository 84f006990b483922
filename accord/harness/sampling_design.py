"""Sampling designs: the dependence between rows, and everything that follows from it.

A design describes n entries. An entry is a row of a split, or one held-out prediction of a row.
A unit is what is never divided: a row, or a group of rows. Units are independent, except in a
time-ordered design.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import ClassVar, Protocol, Self

import numpy as np
from scipy import sparse


@dataclass(frozen=True)
class Fold:
    """The training and held-out entries of one fit. An entry may be in neither.

    `train_mask` has shape (n,). It takes an eighth of the memory of indices, which only the
    training split needs.
    """

    train_mask: np.ndarray
    held_out_indices: np.ndarray

    @property
    def train_indices(self) -> np.ndarray:
        return np.flatnonzero(self.train_mask)


@dataclass(frozen=True)
class MeanVariance:
    """The variance of a mean, corrected for small samples, and the degrees of freedom of its t."""

    value: float
    degrees_of_freedom: float


class SamplingDesign(Protocol):
    """The only source of folds, bootstrap weights, permutation blocks and standard errors."""

    unit_name: ClassVar[str]  # plural, for messages
    has_independent_rows: ClassVar[bool]

    @property
    def cluster_ids(self) -> np.ndarray:
        """The non-negative id (n,) of each entry's unit. Ids have gaps after `take_entries`."""

    def take_entries(self, indices: np.ndarray | slice) -> Self:
        """Return the design of the entries at `indices`, with the same ids."""

    def renumber_units(self) -> Self:
        """Return the same design with consecutive ids, in the same order."""

    def append_entries(self, other: SamplingDesign) -> Self:
        """Return the design of these entries followed by the independent ones of `other`."""

    def count_units(self) -> int:
        """Return the number of units that have an entry."""

    def compute_effective_size(self, weights: np.ndarray) -> float:
        """Return Kish's effective number of units under the entry `weights` (n,)."""

    def compute_mean_variance(
        self, influence: np.ndarray, weights: np.ndarray | None = None
    ) -> float:
        """Return the variance of a weighted mean, robust to the dependence between rows.

        Parameters
        ----------
        influence : ndarray of shape (n,)
            Values that are already centered: their mean under `weights` is zero.
        weights : ndarray of shape (n,), optional
            Entry weights, at any scale. Equal by default.
        """

    def estimate_mean_variance(self, influence: np.ndarray, weights: np.ndarray) -> MeanVariance:
        """Return `compute_mean_variance` as an interval needs it. It is NaN for a single unit."""

    def assign_folds(
        self, strata: np.ndarray, fold_count: int, rng: np.random.Generator
    ) -> Iterator[Fold]:
        """Yield `fold_count` folds that keep units whole and balance the codes `strata` (n,)."""

    def assign_forward_folds(
        self, strata: np.ndarray, fold_count: int, rng: np.random.Generator
    ) -> Iterator[Fold]:
        """Yield folds that train only on earlier rows. Without an order, as `assign_folds`."""

    def create_bootstrap_sampler(
        self, resample_count: int, rng: np.random.Generator
    ) -> Callable[[int], np.ndarray]:
        """Return a function from a resample's index to its bootstrap weights (n,)."""

    def subsample_units(self, max_count: int, rng: np.random.Generator) -> np.ndarray | None:
        """Return the entry indices of up to `max_count` random units.

        If no unit has to be dropped, return None without consuming `rng`.
        """

    def partition_units(
        self, part_count: int, max_part_size: int, rng: np.random.Generator
    ) -> list[np.ndarray]:
        """Return the entry indices of `part_count` disjoint random samples of as many units."""

    def build_permutation_blocks(
        self,
        weights: np.ndarray,
        block_size: int,
        rng: np.random.Generator,
        sample_size: int | None = None,
    ) -> sparse.csc_array:
        """Assign whole units to the exchangeable blocks of a permutation test.

        Parameters
        ----------
        weights : ndarray of shape (n,)
            Entry weights. A unit of zero weight is in no block.
        block_size : int
            The approximate number of units in a block.
        sample_size : int, optional
            Draw this many units in proportion to their weight. By default each is used once.

        Returns
        -------
        csc_array of shape (block_count, n)
            The number of times that each entry is in each block.
        """
