"""Fits each model on each training fold, and predicts that fold's held-out rows in every split."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched, groupby
from typing import Any

import numpy as np

from accord.data.schema import Schema
from accord.data.split import DataSplit
from accord.errors import InputError, describe_exception, format_option
from accord.harness.design import SamplingDesign, create_design, create_designs
from accord.harness.plans import ResamplingPlan
from accord.harness.predictions import FoldPredictions, RowPredictions
from accord.metrics.base import Predictions
from accord.parallel import map_fits, map_parallel
from accord.stats.sampling import create_rng
from accord.suites.model import FitFailure, FoldRows, Model
from accord.suites.precomputed import PrecomputedModel
from accord.suites.reference import create_reference_models
from accord.suites.user import UserModel

# Stratification moves a held-out training row's classmates into its training fold, which it cannot
# do for a test row. The bias of the two-sample statistics grows with the root of the class count.
MAX_STRATIFIED_CLASSES = 10

type FoldResult = dict[str, Predictions] | FitFailure


@dataclass(frozen=True, kw_only=True)
class Harness:
    """The models to cross-validate, and the plan to do it by."""

    schema: Schema
    plan: ResamplingPlan
    use_reference_models: bool = True
    user_model: UserModel | None = None
    threshold: float | None = None

    def create_models(self) -> list[Model]:
        """Return every model that has held-out predictions, in report order."""
        models: list[Model] = []
        if self.use_reference_models:
            models += create_reference_models(self.schema.target.class_count, self.threshold)
        if self.schema.prediction_columns:
            models.append(PrecomputedModel(self.threshold))
        elif self.user_model is not None and self.user_model.can_refit:
            models.append(self.user_model)
        return models


@dataclass(frozen=True)
class CrossPredictions:
    """Held-out predictions by split name, and by model name the failures that they omit."""

    splits: dict[str, FoldPredictions]
    failures: dict[str, FitFailure]


def cross_predict(
    harness: Harness,
    splits: Sequence[DataSplit],
    progress_label: str | None = "Fitting models",
    models: Sequence[Model] | None = None,
) -> CrossPredictions:
    """Cross-validate on the first of `splits`, and predict the others with the same fits.

    Every split is divided into folds by the same stratified scheme, and fit k predicts fold k of
    each. A split without `y_true` is one stratum. A model that fails on any fold is dropped.
    `models` replaces those of `harness`.
    """
    models = models or harness.create_models()
    designs = create_designs(splits)
    if any(model.can_refit for model in models):
        _require_enough_units(splits[0], designs[0], harness.plan.fold_count)
    folds = create_fold_rows(harness, splits, designs)
    return predict_folds(harness, models, splits, designs, folds, progress_label)


def predict_folds(
    harness: Harness,
    models: Sequence[Model],
    splits: Sequence[DataSplit],
    designs: Sequence[SamplingDesign],
    folds: Sequence[FoldRows],
    progress_label: str | None,
) -> CrossPredictions:
    """Fit `models` on each of `folds`, and collect the predictions of its held-out rows."""
    results: dict[str, list[FoldResult]] = {}
    for _, family in groupby(models, key=lambda model: model.family):
        results |= _predict_family(harness, list(family), splits, folds, progress_label)
    failures: dict[str, FitFailure] = {}
    successes: dict[str, list[dict[str, Predictions]]] = {}
    for name, fold_results in results.items():
        if errors := [result for result in fold_results if isinstance(result, FitFailure)]:
            failures[name] = errors[-1]
        else:
            successes[name] = [result for result in fold_results if isinstance(result, dict)]

    predictions = {
        split.name: _collect_predictions(split, design, folds, successes)
        for split, design in zip(splits, designs, strict=True)
    }
    return CrossPredictions(predictions, failures)


def predict_holdout(
    harness: Harness, model: Model, train: DataSplit, test: DataSplit
) -> FoldPredictions | None:
    """Fit `model` once on all of `train`, and predict all of `test`. Return None if it fails."""
    held_out_indices = {train.name: np.arange(0), test.name: np.arange(len(test))}
    folds = [FoldRows(0, np.ones(len(train), bool), held_out_indices)]
    (result,) = _predict_family(harness, [model], [train, test], folds, None)[model.name]
    if isinstance(result, FitFailure):
        return None
    return _collect_predictions(test, create_design(test), folds, {model.name: [result]})


def predict_fitted_model(user_model: UserModel, schema: Schema, split: DataSplit) -> RowPredictions:
    """Return the predictions of the fitted `user_model`, with no refit, for every row."""
    try:
        predictions = user_model.predict(user_model.get_inputs(schema, split))
    except Exception as error:
        raise InputError(
            f"The model cannot predict {split.name}: {describe_exception(error)}"
        ) from error
    return RowPredictions(
        split=split,
        row_indices=np.arange(len(split)),
        y_true=split.y_true,
        design=create_design(split),
        predictions={user_model.name: predictions},
        weights=split.weights,
    )


def _require_enough_units(train: DataSplit, design: SamplingDesign, fold_count: int) -> None:
    if (unit_count := design.count_units()) < fold_count:
        raise InputError(
            f"{train.name} has {unit_count} {design.unit_name}, too few for {fold_count} folds. "
            f"Add {design.unit_name}, or lower {format_option('resamples')}."
        )


def create_fold_rows(
    harness: Harness, splits: Sequence[DataSplit], designs: Sequence[SamplingDesign]
) -> list[FoldRows]:
    """Combine the training rows of the first split with the held-out rows of all splits."""
    train_masks: list[np.ndarray] = []
    held_out: dict[str, list[np.ndarray]] = {}
    for split, design in zip(splits, designs, strict=True):
        class_count = harness.schema.target.class_count
        is_stratified = 0 < class_count <= MAX_STRATIFIED_CLASSES and split.y_true is not None
        strata = split.labels if is_stratified else np.zeros(len(split), np.int16)
        folds = harness.plan.create_folds(split.name, design, strata)
        train_masks = train_masks or [fold.train_mask for fold in folds]
        held_out[split.name] = [fold.held_out_indices for fold in folds]
    return [
        FoldRows(index, train_mask, {name: indices[index] for name, indices in held_out.items()})
        for index, train_mask in enumerate(train_masks)
    ]


def _predict_family(
    harness: Harness,
    models: Sequence[Model],
    splits: Sequence[DataSplit],
    folds: Sequence[FoldRows],
    progress_label: str | None,
) -> dict[str, list[FoldResult]]:
    """Return the result of each fold by model name, for `models` that share a preprocessor."""
    seed, can_refit = harness.plan.seed, models[0].can_refit
    preprocessor = models[0].create_preprocessor(harness.schema, splits, seed)
    progress_label = progress_label and (preprocessor.progress_label or progress_label)
    results: dict[str, list[FoldResult]] = {model.name: [] for model in models}
    for batch in batched(folds, preprocessor.max_batch_size or len(folds), strict=False):
        prepared = map_parallel(preprocessor.prepare_fold, batch, enabled=can_refit)
        calls = []
        for fold, (data, selection) in zip(batch, prepared, strict=True):
            fit_seed = int(create_rng(seed, "fit", fold.index).integers(2**31))
            # The slowest models are last. Starting with them keeps all workers busy.
            calls += [(data, model, selection, fit_seed) for model in reversed(models)]
        if can_refit:
            batch_results = map_fits(_predict_fold, calls, progress_label)
        else:  # a lookup costs less than its dispatch to a worker
            batch_results = [_predict_fold(*call) for call in calls]
        for (_, model, _, _), result in zip(calls, batch_results, strict=True):
            results[model.name].append(result)
    return results


def _predict_fold(data: Any, model: Model, selection: Any, seed: int) -> FoldResult:
    """Call `model.predict_fold`. `data` is first because `map_fits` sends that argument once."""
    return model.predict_fold(data, selection, seed)


def _collect_predictions(
    split: DataSplit,
    design: SamplingDesign,
    folds: Sequence[FoldRows],
    results: dict[str, list[dict[str, Predictions]]],
) -> FoldPredictions:
    """Concatenate the part for `split` of each model's `results`, in fold order."""
    held_out = [fold.held_out_indices[split.name] for fold in folds]
    row_indices = np.concatenate(held_out)
    return FoldPredictions(
        split=split,
        row_indices=row_indices,
        fold_indices=np.arange(len(folds)).repeat([len(indices) for indices in held_out]),
        y_true=None if split.y_true is None else split.y_true[row_indices],
        design=design.take_entries(row_indices),
        predictions={
            model: Predictions.concatenate([result[split.name] for result in fold_results])
            for model, fold_results in results.items()
            if split.name in fold_results[0]
        },
        weights=split.weights[row_indices],
    )
