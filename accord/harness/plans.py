"""Resampling plans: which folds are fitted, and how they become resampled scores."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import ClassVar

import numpy as np

from accord.harness.design import Fold, SamplingDesign
from accord.stats.sampling import create_rng

# The fold count of a bootstrap. A random split holds out one fold of this many.
DEFAULT_FOLD_COUNT = 5

# Maps a resample's index to the entries that it contains and the multiplicity of each.
type Resampler = Callable[[int], tuple[slice, np.ndarray]]


class _Scheme(ABC):
    """The behavior that differs between the values of `ResamplingPlan.scheme`."""

    default_resample_count: ClassVar[int]
    scores_every_row: ClassVar[bool] = True
    resamples_by_weight: ClassVar[bool] = False

    def count_folds(self, plan: ResamplingPlan) -> int:
        return DEFAULT_FOLD_COUNT

    def count_scores(self, plan: ResamplingPlan) -> int:
        return plan.resample_count * plan.repeat_count

    @abstractmethod
    def get_fit_layout(self, plan: ResamplingPlan) -> tuple[int, int]:
        """Return the number of random partitions, and the number of folds fitted in each."""

    def create_resampler(
        self, plan: ResamplingPlan, name: str, design: SamplingDesign, fold_indices: np.ndarray
    ) -> Resampler:
        """Treat each fold as one resample."""
        bounds = np.searchsorted(fold_indices, np.arange(plan.score_count + 1))

        def get_resample(index: int) -> tuple[slice, np.ndarray]:
            start, stop = bounds[index : index + 2]
            return slice(start, stop), np.ones(stop - start)

        return get_resample


class _KFoldScheme(_Scheme):
    """Repeated stratified k-fold cross-validation."""

    default_resample_count = 5

    def count_folds(self, plan: ResamplingPlan) -> int:
        return plan.resample_count

    def get_fit_layout(self, plan: ResamplingPlan) -> tuple[int, int]:
        return plan.repeat_count, plan.fold_count


class _ShuffleSplitScheme(_Scheme):
    """Independent stratified random splits."""

    default_resample_count = 10
    scores_every_row = False

    def get_fit_layout(self, plan: ResamplingPlan) -> tuple[int, int]:
        return plan.score_count, 1


class _BootstrapScheme(_Scheme):
    """Bootstrap resamples of the out-of-fold predictions. Models are not refitted for each."""

    default_resample_count = 200
    resamples_by_weight = True

    def count_scores(self, plan: ResamplingPlan) -> int:
        return plan.resample_count

    def get_fit_layout(self, plan: ResamplingPlan) -> tuple[int, int]:
        return plan.repeat_count, plan.fold_count

    def create_resampler(
        self, plan: ResamplingPlan, name: str, design: SamplingDesign, fold_indices: np.ndarray
    ) -> Resampler:
        rng = create_rng(plan.seed, "bootstrap", name)
        get_weights = design.create_bootstrap_sampler(plan.resample_count, rng)
        return lambda index: (slice(None), get_weights(index))


_SCHEMES: dict[str, _Scheme] = {
    "kfold": _KFoldScheme(),
    "splits": _ShuffleSplitScheme(),
    "bootstrap": _BootstrapScheme(),
}
DEFAULT_RESAMPLE_COUNTS = {name: scheme.default_resample_count for name, scheme in _SCHEMES.items()}


@dataclass(frozen=True, kw_only=True)
class ResamplingPlan:
    """A resampling scheme ("kfold", "splits" or "bootstrap") with its sizes and seed.

    If `is_forward_chained`, a time-ordered split is predicted only from earlier rows, and its
    earliest rows are never held out.
    """

    scheme: str = "kfold"
    resample_count: int = DEFAULT_RESAMPLE_COUNTS["kfold"]
    repeat_count: int = 1
    seed: int = 0
    is_forward_chained: bool = False

    @property
    def fold_count(self) -> int:
        """The number of folds in one partition of a split."""
        return _SCHEMES[self.scheme].count_folds(self)

    @property
    def score_count(self) -> int:
        """The number of resampled scores of one model on one split."""
        return _SCHEMES[self.scheme].count_scores(self)

    @property
    def scores_every_row(self) -> bool:
        """Whether every row is guaranteed to be held out at least once."""
        return _SCHEMES[self.scheme].scores_every_row and not self.is_forward_chained

    @property
    def resamples_by_weight(self) -> bool:
        """Whether a resample reweights all entries, as opposed to selecting one fold."""
        return _SCHEMES[self.scheme].resamples_by_weight

    def create_folds(self, name: str, design: SamplingDesign, strata: np.ndarray) -> list[Fold]:
        """Return one fold a fit for the split `name`, stratified by the codes `strata` (n,).

        Every split gets the same number of folds, from its own random stream.
        """
        partition_count, fits_per_partition = _SCHEMES[self.scheme].get_fit_layout(self)
        assign_folds = design.assign_folds
        if self.is_forward_chained:
            assign_folds = design.assign_forward_folds
        folds: list[Fold] = []
        for partition_index in range(partition_count):
            rng = create_rng(self.seed, "deal", name, partition_index)
            folds += islice(assign_folds(strata, self.fold_count, rng), fits_per_partition)
        return folds

    def create_resampler(
        self, name: str, design: SamplingDesign, fold_indices: np.ndarray
    ) -> Resampler:
        """Return the resampler of the split `name`, whose entries have sorted `fold_indices`."""
        return _SCHEMES[self.scheme].create_resampler(self, name, design, fold_indices)
