"""The user's model as a `Model`: its inputs, label encoding, predictions and refits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from accord.data.schema import Schema
from accord.data.split import DataSplit
from accord.data.target import Target
from accord.errors import describe_exception
from accord.formatting import format_names
from accord.metrics.base import OutputKind, Predictions
from accord.suites.adapters.base import Adapter
from accord.suites.class_weights import compute_balanced_weights
from accord.suites.model import (
    USER_MODEL,
    FitFailure,
    FoldRows,
    Preprocessor,
    partition_predictions,
)
from accord.suites.model_inputs import cast_categories, select_inputs

# The model inputs by split name, the training split first, and that split's `y_true` and weights.
type TrainingData = tuple[Mapping[str, pd.DataFrame], np.ndarray, np.ndarray | None]


@dataclass(frozen=True, kw_only=True)
class UserModel:
    """A `Model` around a copy of the user's estimator. Build it with `load_user_model`.

    Attributes
    ----------
    feature_names : mapping from column name to feature name, optional
        If None, the model gets every column that is not withheld, in the order of the table.
    category_dtypes : mapping from feature name to dtype
    encoded_classes : tuple of int, optional
        For a model whose labels are 0, 1, ...: the target's class code for each of them.
    refit_obstacle : str, optional
        Why the model has no out-of-fold predictions, as a clause.
    """

    family: ClassVar[str] = "user"

    adapter: Adapter
    target: Target
    threshold: float | None
    name: str = USER_MODEL
    feature_names: Mapping[str, str] | None = None
    category_dtypes: Mapping[Any, pd.CategoricalDtype] = field(default_factory=dict)
    encoded_classes: tuple[int, ...] | None = None
    is_fitted: bool = False
    refit_obstacle: str | None = None
    use_class_weights: bool = False  # refits give every class the same total weight
    accepts_sample_weight: bool = True  # if false, refits ignore the sample weights

    @property
    def can_refit(self) -> bool:
        return self.refit_obstacle is None

    def format_refit_notice(self) -> str:
        return f"Your model is scored as it is, and not refitted: {self.refit_obstacle}."

    def create_preprocessor(
        self, schema: Schema, splits: Sequence[DataSplit], seed: int
    ) -> Preprocessor:
        inputs = {split.name: self.get_inputs(schema, split) for split in splits}
        data = (inputs, splits[0].labels, splits[0].sample_weight)
        return Preprocessor(lambda fold: (data, fold), progress_label="Fitting your model")

    def predict_fold(
        self, data: TrainingData, fold: FoldRows, seed: int, /
    ) -> dict[str, Predictions] | FitFailure:
        inputs, y_true, sample_weight = data
        train_indices = np.flatnonzero(fold.train_mask)
        try:
            x_train = next(iter(inputs.values())).iloc[train_indices].reset_index(drop=True)
            weights = None if sample_weight is None else sample_weight[train_indices]
            fitted = self.fit_clone(x_train, y_true[train_indices], seed, weights)
            parts = [
                fitted.predict(inputs[name].iloc[indices].reset_index(drop=True))
                for name, indices in fold.held_out_indices.items()
                if len(indices)
            ]
            return partition_predictions(Predictions.concatenate(parts), fold.held_out_counts)
        except Exception as error:
            return FitFailure(self.name, describe_exception(error))

    def get_inputs(self, schema: Schema, split: DataSplit) -> pd.DataFrame:
        """Return the estimator's input columns of `split`, in the dtypes that it was fitted on."""
        inputs = select_inputs(schema, split, self.feature_names)
        return cast_categories(inputs, self.category_dtypes) if self.category_dtypes else inputs

    def fit_clone(
        self,
        inputs: pd.DataFrame,
        y_true: np.ndarray,
        seed: int,
        sample_weight: np.ndarray | None = None,
    ) -> UserModel:
        """Return a clone fitted on `inputs` and the class codes or values `y_true` (n,).

        `sample_weight` (n,) is rescaled to a mean of 1, which preserves the regularization.
        """
        labels, encoded_classes = y_true, self.encoded_classes
        if encoded_classes is not None:  # XGBoost requires consecutive codes
            is_present = np.bincount(y_true, minlength=self.target.class_count) > 0
            order = dict.fromkeys([*encoded_classes, *range(self.target.class_count)])
            encoded_classes = tuple(code for code in order if is_present[code])
            labels = pd.Index(encoded_classes).get_indexer(y_true)
        elif self.target.classes:
            labels = pd.Series(self.target.labels).to_numpy()[y_true]
        label_series = pd.Series(labels, inputs.index, name=self.target.name)
        weights = None
        if sample_weight is not None and self.accepts_sample_weight:
            weights = sample_weight / sample_weight.mean()
        if self.use_class_weights:
            weights = compute_balanced_weights(y_true, weights)
        adapter = self.adapter.fit_clone(inputs, label_series, seed, weights)
        return replace(self, adapter=adapter, encoded_classes=encoded_classes, is_fitted=True)

    def predict(self, inputs: pd.DataFrame) -> Predictions:
        """Return the estimator's predictions. Raise ValueError if its output is invalid."""
        output = self.adapter.predict_output(inputs, bool(self.target.classes))
        if not self.target.classes:
            return Predictions(_validate_y_pred(output.y_pred, len(inputs)).astype(float))
        labels = None
        if output.y_pred is not None:
            labels = self._encode_labels(_validate_y_pred(output.y_pred, len(inputs)))
        if self.threshold is not None and (output.scores is None or not output.is_probability):
            # The message may be stored in a report, so the flag is spelled literally.
            raise ValueError("--threshold needs a model with predict_proba")
        if output.scores is None:
            return Predictions(np.eye(self.target.class_count)[labels], labels, OutputKind.LABEL)
        scores = self._order_scores(output.scores, output.is_probability, len(inputs))
        if output.is_probability:
            predictions = Predictions.from_probabilities(scores, self.threshold)
        else:
            predictions = Predictions.from_margins(scores)
        if self.threshold is not None:
            return predictions
        if labels is not None:
            return replace(predictions, labels=labels)
        # A regressor's output has no decision threshold at zero.
        is_ranking = not output.is_probability and self.adapter.is_regressor
        return replace(predictions, kind=OutputKind.RANKING) if is_ranking else predictions

    def _order_scores(self, raw_scores: Any, is_probability: bool, row_count: int) -> np.ndarray:
        """Return probabilities or margins (row_count, class_count), in the target's class order."""
        scores = np.asarray(raw_scores, float)
        if scores.shape in ((row_count,), (row_count, 1)):
            scores = np.column_stack([1 - scores if is_probability else -scores, scores])
        if self.encoded_classes is None:
            codes = self._encode_labels(self.adapter.classes or sorted(self.target.labels))
        else:
            codes = np.array(self.encoded_classes)
        if scores.shape != (row_count, len(codes)) or not np.isfinite(scores).all():
            raise ValueError(f"predict_proba returned NaN, or not {len(codes)} columns a row")
        ordered = np.full((row_count, self.target.class_count), 0.0 if is_probability else -np.inf)
        ordered[:, codes] = scores
        return ordered

    def _encode_labels(self, labels: Any) -> np.ndarray:
        if self.encoded_classes is None:
            codes = self.target.encode_labels(labels)
        else:
            indices = pd.Index(range(len(self.encoded_classes))).get_indexer(labels)
            codes = np.array([*self.encoded_classes, -1])[indices]
        if (codes < 0).any():
            unknown = format_names(pd.unique(np.asarray(labels)[codes < 0]), 3)
            classes = format_names(self.target.classes)
            raise ValueError(f"it predicts {unknown}, but the classes are {classes}")
        return codes


def _validate_y_pred(y_pred: Any, row_count: int) -> np.ndarray:
    """Return `y_pred` with the shape (row_count,). Raise ValueError if it is invalid."""
    y_pred = np.asarray(y_pred)
    if y_pred.shape not in ((row_count,), (row_count, 1)):
        raise ValueError(f"predict returned the shape {y_pred.shape} for {row_count} rows")
    if pd.isna(y_pred).any() or (y_pred.dtype.kind == "f" and np.isinf(y_pred).any()):
        raise ValueError("predict returned NaN or infinity")
    return y_pred.ravel().astype(int) if y_pred.dtype == bool else y_pred.ravel()
