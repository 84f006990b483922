"""A split with its held-out predictions. Every later question is a set of weights on these."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np

from accord.data.split import DataSplit
from accord.harness.design import SamplingDesign
from accord.harness.plans import Resampler, ResamplingPlan
from accord.metrics.base import Metric, Predictions
from accord.parallel import get_worker_count, map_parallel
from accord.stats.sampling import compute_weighted_mean

# Above this sample size, a bootstrap score is linearized with the influence function. The error
# of that falls as 1/n, and the sampling error that the bootstrap measures only as 1/sqrt(n).
MAX_EXACT_BOOTSTRAP_ROWS = 100_000
# Up to these entry counts, threads cost more than they save.
MAX_SERIAL_MODEL_ENTRIES = 5000
MAX_SERIAL_RESAMPLE_ENTRIES = 20_000


@dataclass(frozen=True)
class ModelScores:
    """By model name: the score on all entries, and the scores (score_count,) on the resamples."""

    overall: dict[str, float]
    resampled: dict[str, np.ndarray]


@dataclass(frozen=True, kw_only=True)
class SplitPredictions:
    """Predictions for n entries of a split, in no particular order: enough to compute a score.

    Attributes
    ----------
    row_indices : ndarray of shape (n,)
        The position in `split` of each entry's row.
    y_true : ndarray of shape (n,) or None
        None if the split is unlabeled.
    design : SamplingDesign
        The design of the entries, not of the rows of `split`.
    predictions : dict of model name to Predictions
    weights : ndarray of shape (n,)
        The sample weights of `split`, or weights that include them as a factor.
    effective_size : float or None
        The equivalent number of independent rows, if the entries are not a simple sample.
        Sample weights alone leave it None, because rows are exchangeable with their weights.
    """

    split: DataSplit
    row_indices: np.ndarray
    y_true: np.ndarray | None
    design: SamplingDesign
    predictions: dict[str, Predictions]
    weights: np.ndarray
    effective_size: float | None = None

    @property
    def name(self) -> str:
        return self.split.name

    @property
    def labels(self) -> np.ndarray:
        """`y_true` of a split that must be labeled."""
        assert self.y_true is not None, f"The split {self.name!r} has no labels."
        return self.y_true

    @property
    def cluster_ids(self) -> np.ndarray:
        return self.design.cluster_ids

    @property
    def entry_count(self) -> int:
        return len(self.row_indices)

    @property
    def sample_size(self) -> float:
        if self.effective_size is None:
            return self.split.effective_row_count
        return self.effective_size

    def rename_split(self, name: str) -> Self:
        """Return the same predictions under the split name `name`."""
        return replace(self, split=replace(self.split, name=name))

    def _take_into[Result: SplitPredictions](
        self, result_type: type[Result], indices: np.ndarray | slice, **extra_fields: np.ndarray
    ) -> Result:
        """Return the entries at `indices` as a `result_type`."""
        return result_type(
            split=self.split,
            row_indices=self.row_indices[indices],
            y_true=None if self.y_true is None else self.y_true[indices],
            design=self.design.take_entries(indices),
            predictions={model: values[indices] for model, values in self.predictions.items()},
            weights=self.weights[indices],
            effective_size=self.effective_size,
            **extra_fields,
        )


@dataclass(frozen=True, kw_only=True)
class RowPredictions(SplitPredictions):
    """Exactly one entry for each row of the split, in row order."""

    def __post_init__(self) -> None:
        if not np.array_equal(self.row_indices, np.arange(len(self.split))):
            raise ValueError(
                f"RowPredictions needs one entry for each of the {len(self.split):,} rows of "
                f"{self.name!r}, in row order, but got {self.entry_count:,} entries."
            )

    def select_rows(self, row_indices: np.ndarray, weights: np.ndarray) -> SplitPredictions:
        """Return the rows at `row_indices` (m,) under `weights` (m,), for scoring."""
        selection = self._take_into(SplitPredictions, row_indices)
        return replace(selection, weights=weights, design=selection.design.renumber_units())


@dataclass(frozen=True, kw_only=True)
class FoldPredictions(SplitPredictions):
    """One entry for each time that a row was held out, sorted by `fold_indices` (n,).

    An entry's index is not its row's index. Use `to_rows` or `reweight_rows` to address rows.
    """

    fold_indices: np.ndarray
    _score_cache: dict[tuple[Metric, ResamplingPlan], ModelScores] = field(
        default_factory=dict, init=False, repr=False
    )

    def take_entries(self, indices: np.ndarray | slice) -> FoldPredictions:
        """Return the entries at `indices`, which index entries and not rows."""
        return self._take_into(FoldPredictions, indices, fold_indices=self.fold_indices[indices])

    def to_rows(self) -> RowPredictions:
        """Return the first entry of each row. Raise ValueError if a row was never held out."""
        first_entries = np.unique(self.row_indices, return_index=True)[1]
        return self._take_into(RowPredictions, first_entries)

    def reweight_rows(
        self, row_weights: np.ndarray, max_effective_size: float = np.inf
    ) -> FoldPredictions:
        """Replace the weights by `row_weights` (len(split),), and drop the entries of zero weight.

        For synthetic rows, `max_effective_size` is the number of rows that their generator was
        fitted on. The two sampling variances add, so the sizes combine harmonically.
        """
        weights = row_weights[self.row_indices]
        kish_size = self.design.compute_effective_size(weights)
        effective_size = 0.0
        if kish_size and max_effective_size:
            effective_size = 1 / (1 / kish_size + 1 / max_effective_size)
        reweighted = replace(self, weights=weights, effective_size=effective_size)
        return reweighted.take_entries(weights > 0)

    def get_resampler(self, plan: ResamplingPlan) -> Resampler:
        """Return a function from a resample's index to its entries and their multiplicities."""
        return plan.create_resampler(self.name, self.design, self.fold_indices)

    def compute_scores(self, metric: Metric, plan: ResamplingPlan) -> ModelScores:
        """Score every model on all entries and on each resample of `plan`. Results are cached."""
        if (metric, plan) not in self._score_cache:
            models = list(self.predictions)
            # Parallelize over models if they fill the workers, and otherwise over resamples.
            fills_workers = len(models) >= get_worker_count()
            results = map_parallel(
                partial(self._score_model, metric, plan, self.get_resampler(plan)),
                models,
                enabled=fills_workers and self.entry_count > MAX_SERIAL_MODEL_ENTRIES,
            )
            by_model = dict(zip(models, results, strict=True))
            self._score_cache[metric, plan] = ModelScores(
                {model: overall for model, (overall, _) in by_model.items()},
                {model: resampled for model, (_, resampled) in by_model.items()},
            )
        return self._score_cache[metric, plan]

    def _score_model(
        self, metric: Metric, plan: ResamplingPlan, resampler: Resampler, model: str
    ) -> tuple[float, np.ndarray]:
        """Return the overall score of `model` and its resampled scores (score_count,)."""
        predictions = self.predictions[model]
        scorer = metric.create_scorer(self.labels, predictions)
        overall = scorer.compute_score(self.weights)
        influence = None
        if plan.resamples_by_weight and self.sample_size > MAX_EXACT_BOOTSTRAP_ROWS:
            influence = scorer.compute_influence(self.weights)

        def score_resample(index: int) -> float:
            entries, counts = resampler(index)
            if not plan.resamples_by_weight:
                fold_scorer = metric.create_scorer(self.labels[entries], predictions[entries])
                return fold_scorer.compute_score(self.weights[entries])
            weights = counts * self.weights
            if influence is None:
                return scorer.compute_score(weights)
            linearized = overall + compute_weighted_mean(influence, weights)
            return min(linearized, 1 if metric.is_bounded else np.inf)

        is_large = self.entry_count > MAX_SERIAL_RESAMPLE_ENTRIES
        resampled = map_parallel(score_resample, range(plan.score_count), enabled=is_large)
        return overall, np.array(resampled)
