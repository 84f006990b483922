"""The interface between the cross-validation harness and every kind of model."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from accord.data.schema import Schema
from accord.data.split import DataSplit
from accord.metrics.base import Predictions

USER_MODEL = "model"
BASELINE_MODEL = "baseline"


def exclude_baseline(names: Iterable[str]) -> list[str]:
    """Return the model `names` other than the constant baseline."""
    return [name for name in names if name != BASELINE_MODEL]


@dataclass(frozen=True)
class FitFailure:
    """The reason that `model` could not be fitted or could not predict."""

    model: str
    message: str


@dataclass(frozen=True)
class FoldRows:
    """The rows that one fit trains on and predicts.

    Attributes
    ----------
    index : int
        The position of the fold in the resampling plan.
    train_mask : ndarray of shape (n,)
        The training rows, all of which are in the first split.
    held_out_indices : mapping of split name to ndarray
        The rows to predict in each split.
    """

    index: int
    train_mask: np.ndarray
    held_out_indices: Mapping[str, np.ndarray]

    @property
    def held_out_counts(self) -> dict[str, int]:
        return {name: len(indices) for name, indices in self.held_out_indices.items()}


@dataclass(frozen=True)
class Preprocessor:
    """Builds the inputs that all models of one family share.

    Attributes
    ----------
    prepare_fold : callable
        Maps a fold to the `data` and `selection` arguments of `Model.predict_fold`. A cluster
        receives each distinct `data` object once, and `selection` with every fit.
    max_batch_size : int or None
        The number of folds that may be prepared at a time, if they take much memory.
    progress_label : str or None
        Replaces the caller's progress label for this family.
    """

    prepare_fold: Callable[[FoldRows], tuple[Any, Any]]
    max_batch_size: int | None = None
    progress_label: str | None = None


class Model(Protocol):
    """A source of held-out predictions."""

    @property
    def name(self) -> str:
        """The key of the model in predictions and reports."""

    @property
    def family(self) -> str:
        """Models of one family share a preprocessor, and are fitted in one parallel batch."""

    @property
    def can_refit(self) -> bool:
        """Whether the predictions depend on the training rows of a fold."""

    def create_preprocessor(
        self, schema: Schema, splits: Sequence[DataSplit], seed: int
    ) -> Preprocessor:
        """Do the work that all folds share. The first of `splits` holds the training rows."""

    def predict_fold(
        self, data: Any, selection: Any, seed: int, /
    ) -> dict[str, Predictions] | FitFailure:
        """Return one fold's held-out predictions by split name, omitting unsupported splits."""


def partition_predictions(
    predictions: Predictions, row_counts: Mapping[str, int]
) -> dict[str, Predictions]:
    """Cut concatenated `predictions` into consecutive views of `row_counts` rows, by split."""
    parts, start = {}, 0
    for name, row_count in row_counts.items():
        parts[name] = predictions[start : start + row_count]
        start += row_count
    return parts
