"""Predictions stored in the input: labels, one score, or one score column a class."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd

from accord.data.encoding import is_categorical
from accord.data.schema import Schema
from accord.data.split import DataSplit
from accord.data.target import Target, normalize_label
from accord.errors import InputError, format_option
from accord.formatting import format_names
from accord.metrics.base import OutputKind, Predictions
from accord.suites.class_columns import find_scored_class, match_class_columns
from accord.suites.model import USER_MODEL, FoldRows, Preprocessor

# If fewer rows of a set are outside [0, 1], they are invalid cells in a column of probabilities.
MIN_MARGIN_SHARE = 0.02


@dataclass(frozen=True)
class PrecomputedModel:
    """A `Model` that reads prediction columns: `columns`, or else those of the schema.

    `name` is its key in predictions, and errors name `option_name`.
    """

    family: ClassVar[str] = "precomputed"
    can_refit: ClassVar[bool] = False

    threshold: float | None = None
    name: str = USER_MODEL
    option_name: str = "predictions"
    columns: tuple[str, ...] = ()

    def create_preprocessor(
        self, schema: Schema, splits: Sequence[DataSplit], seed: int
    ) -> Preprocessor:
        predictions = self.read_predictions(schema, splits)
        return Preprocessor(lambda fold: (predictions, fold))

    def predict_fold(
        self, predictions: Mapping[str, Predictions], fold: FoldRows, seed: int, /
    ) -> dict[str, Predictions]:
        return {name: values[fold.held_out_indices[name]] for name, values in predictions.items()}

    def read_predictions(
        self, schema: Schema, splits: Sequence[DataSplit]
    ) -> dict[str, Predictions]:
        """Return one prediction a row by split name, for each of `splits` that has the columns."""
        names, target = self.columns or schema.prediction_columns, schema.target
        if len(names) not in (1, target.class_count):
            alternative = f", or one for each of {format_names(target.classes)}"
            raise InputError(
                f"{format_option(self.option_name)} takes one column"
                f"{alternative if target.classes else ''}, not {len(names)}."
            )
        splits = [split for split in splits if all(name in split.table for name in names)]
        for split in splits:
            for name in names:
                is_missing = split.table[name].isna().to_numpy()
                self._reject_rows(split, name, is_missing, "is empty. Every row needs a prediction")
        if target.classes and len(names) == 1:
            columns = [split.table[names[0]] for split in splits]
            if target.class_count == 2 and _contains_indicators(columns, target):
                indicators = ("0", "1") if find_scored_class(names[0], target) else ("1", "0")
                target = replace(target, classes=indicators)
            if all(_contains_labels(column, target) for column in columns):
                return {split.name: self._read_labels(split, names[0], target) for split in splits}

        scores = {split.name: self._read_numbers(split, names) for split in splits}
        if not target.classes:
            return {name: Predictions(values[:, 0]) for name, values in scores.items()}
        if len(names) == 1:  # the complement is inserted as column 0
            order = [0, 1] if find_scored_class(names[0], target) else [1, 0]
        else:
            order = match_class_columns(names, target, self.option_name)
        first_scores = scores[splits[0].name]
        if ((first_scores < 0) | (first_scores > 1)).any(axis=1).mean() >= MIN_MARGIN_SHARE:
            self._reject_threshold("scores outside 0 to 1")
            return {
                name: _convert_margins(values, first_scores, order)
                for name, values in scores.items()
            }
        return {
            split.name: self._convert_probabilities(split, names, scores[split.name], order)
            for split in splits
        }

    def _read_numbers(self, split: DataSplit, names: Sequence[str]) -> np.ndarray:
        """Return the columns `names` as an array of shape (n, len(names))."""
        for name in names:
            column, is_finite = split.table[name], np.zeros(len(split), bool)
            if not is_categorical(column):
                is_finite = np.isfinite(column.to_numpy())
            self._reject_rows(split, name, ~is_finite, "is not a finite number")
        return np.column_stack([split.table[name] for name in names])

    def _convert_probabilities(
        self, split: DataSplit, names: Sequence[str], values: np.ndarray, order: Sequence[int]
    ) -> Predictions:
        for name, column in zip(names, values.T, strict=True):
            is_invalid = (column < 0) | (column > 1)
            self._reject_rows(split, name, is_invalid, "is not a probability from 0 to 1")
        if len(names) == 1:
            values = np.column_stack([1 - values, values])
        else:
            tolerance = 0.005 * len(names) + 0.01  # allows for rounding to two decimals
            is_unnormalized = np.abs(values.sum(axis=1) - 1) > tolerance
            self._reject_rows(split, names[0], is_unnormalized, "does not add up to 1")
        return Predictions.from_probabilities(values[:, order], self.threshold)

    def _read_labels(self, split: DataSplit, name: str, target: Target) -> Predictions:
        labels = target.encode_labels(split.table[name])
        problem = f"is none of the classes {format_names(target.classes)}"
        self._reject_rows(split, name, labels < 0, problem)
        self._reject_threshold("labels")
        values = np.eye(target.class_count, dtype=np.float32)[labels]
        return Predictions(values, labels, OutputKind.LABEL)

    def _reject_threshold(self, content: str) -> None:
        if self.threshold is not None:
            raise InputError(
                f"{format_option('threshold')} needs probabilities, but "
                f"{format_option(self.option_name)} holds {content}."
            )

    def _reject_rows(
        self, split: DataSplit, name: str, is_invalid: np.ndarray, problem: str
    ) -> None:
        """Raise InputError for the first row where `is_invalid` (n,) is true."""
        if is_invalid.any():
            raise InputError(
                f"{format_option(self.option_name)}: {name!r} of {split.name}, "
                f"row {split.table.index[is_invalid.argmax()]:,}, {problem}."
            )


def _contains_indicators(columns: Sequence[pd.Series], target: Target) -> bool:
    """Return whether `columns` hold only 0 and 1, or booleans, and the classes have other names."""
    if any(len(column[:1000].unique()) > 2 for column in columns):
        return False
    values = [value for column in columns for value in column.unique()]
    is_binary = all(normalize_label(value) in ("0", "1") for value in values)
    return is_binary and bool((target.encode_labels(values) < 0).any())


def _contains_labels(column: pd.Series, target: Target) -> bool:
    """Return whether the only prediction column holds class labels and not scores."""
    if is_categorical(column) or target.class_count > 2:
        return True
    if len(column[:1000].unique()) > 2:  # avoids a pass over a long column of probabilities
        return False
    return bool((target.encode_labels(column.unique()) >= 0).all())


def _convert_margins(
    values: np.ndarray, first_values: np.ndarray, order: Sequence[int]
) -> Predictions:
    """Standardize `values` (n, column_count) by `first_values`, those of the first split.

    One column whose values all have the same sign, such as scorecard points, only ranks the rows.
    """
    is_single = values.shape[1] == 1
    has_threshold = not is_single or first_values.min() < 0 < first_values.max()
    center = 0 if is_single and has_threshold else np.median(first_values)
    margins = (values - center) / (first_values.std() or 1)
    if is_single:
        margins = np.column_stack([-margins, margins])
    predictions = Predictions.from_margins(margins[:, order])
    return predictions if has_threshold else replace(predictions, kind=OutputKind.RANKING)
