"""One held-out prediction for each row of each set, and the decision to borrow training rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from accord.checks.context import EvaluationContext
from accord.checks.runner import compare_splits
from accord.checks.verdict import get_verdict
from accord.data.split import DataSplit, Role
from accord.errors import InputError
from accord.estimates.refit_correction import are_clones_representative
from accord.harness.cross_validation import (
    CrossPredictions,
    Harness,
    cross_predict,
    predict_fitted_model,
)
from accord.harness.plans import ResamplingPlan
from accord.harness.predictions import RowPredictions
from accord.metrics.base import Predictions
from accord.results.checks import Status
from accord.suites.model import USER_MODEL, FitFailure


@dataclass(frozen=True, kw_only=True)
class ScoredSets:
    """The predictions from which slices are estimated."""

    cross_predictions: CrossPredictions  # over all resamples, by clones of the user's model
    rows: Mapping[str, RowPredictions]  # by set name; by the user's fitted model except on train
    focus_model: str
    borrowing_models: frozenset[str] = frozenset()  # their training rows count as labeled data
    clone_predictions: Predictions | None = None  # of the user's model, on the test rows

    def get_labeled_sets(self, model: str) -> list[RowPredictions]:
        """Return the test set and, if `model` borrows, the training set, both scored by clones."""
        test = self.rows["test"]
        if model not in self.borrowing_models:
            return [test]
        if model == USER_MODEL and self.clone_predictions is not None:
            test = replace(test, predictions=test.predictions | {model: self.clone_predictions})
        return [test, self.rows["train"]]


def predict_every_row(
    harness: Harness, splits: Sequence[DataSplit], cross_predictions: CrossPredictions
) -> tuple[dict[str, RowPredictions], dict[str, FitFailure]]:
    """Return one held-out prediction a row for each set, and the failures, by name.

    They come from `cross_predictions`, unless its scheme skips rows. Then a k-fold run is added.
    """
    if not harness.plan.scores_every_row:
        kfold_harness = replace(harness, plan=ResamplingPlan(seed=harness.plan.seed))
        cross_predictions = cross_predict(kfold_harness, splits)
    rows = {name: folds.to_rows() for name, folds in cross_predictions.splits.items()}
    return rows, cross_predictions.failures


def raise_on_failure(failures: Mapping[str, FitFailure]) -> None:
    """Raise InputError for the first of `failures`, if there is one."""
    for failure in failures.values():
        raise InputError(f"The model {failure.model!r} failed. {failure.message}")


def score_sets(
    context: EvaluationContext, splits: Sequence[DataSplit], *, allow_borrowing: bool
) -> tuple[ScoredSets, list[str]]:
    """Predict every row of `splits`, which start with train and test. Also return notices."""
    harness, user_model = context.harness, context.harness.user_model
    cross_predictions = cross_predict(harness, splits)
    rows, failures = predict_every_row(harness, splits, cross_predictions)
    if user_model is not None and user_model.is_fitted:  # it can predict even if its clones fail
        failures = {name: failure for name, failure in failures.items() if name != USER_MODEL}
    raise_on_failure(failures)

    clone_predictions = None
    if user_model is not None:
        clone_predictions = rows["test"].predictions.get(USER_MODEL)
        rows = use_fitted_model(harness, rows)
    borrowing_models, notices = frozenset[str](), list[str]()
    if allow_borrowing and rows["train"].predictions:
        borrowing_models, notices = _select_borrowing_models(
            context, cross_predictions, rows, clone_predictions
        )
    if USER_MODEL in rows["test"].predictions:
        focus_model = USER_MODEL
    else:
        focus_model = context.select_focus_model(cross_predictions.splits["train"])
    scored_sets = ScoredSets(
        cross_predictions=cross_predictions,
        rows=rows,
        focus_model=focus_model,
        borrowing_models=borrowing_models,
        clone_predictions=clone_predictions,
    )
    return scored_sets, notices


def use_fitted_model(
    harness: Harness, rows: dict[str, RowPredictions]
) -> dict[str, RowPredictions]:
    """Replace the clones' predictions outside train with those of the model fitted on all of it."""
    user_model, schema, train = harness.user_model, harness.schema, rows["train"].split
    assert user_model is not None
    if not user_model.is_fitted:
        user_model = user_model.fit_clone(
            user_model.get_inputs(schema, train),
            train.labels,
            harness.plan.seed,
            train.sample_weight,
        )
    updated = dict(rows)
    for name, set_rows in rows.items():
        if set_rows.split.role is not Role.TRAIN:
            fitted = predict_fitted_model(user_model, schema, set_rows.split)
            updated[name] = replace(set_rows, predictions=set_rows.predictions | fitted.predictions)
    return updated


def _select_borrowing_models(
    context: EvaluationContext,
    cross_predictions: CrossPredictions,
    rows: Mapping[str, RowPredictions],
    clone_predictions: Predictions | None,
) -> tuple[frozenset[str], list[str]]:
    """Return the models whose out-of-fold training scores represent the test set, and notices."""
    audit_context = context.replace_settings(comparison_count=1, strict=False)
    comparison = compare_splits(
        audit_context, cross_predictions, ("train", "test"), per_model=False
    )
    if (verdict := get_verdict(comparison.checks)) is not Status.PASS:
        return frozenset(), [
            f"Training rows are not borrowed: the verdict of the audit is {verdict}."
        ]
    models, notices, test = frozenset(rows["train"].predictions), [], rows["test"]
    if context.harness.user_model is not None and not (
        clone_predictions is not None
        and are_clones_representative(test.labels, test.predictions[USER_MODEL], clone_predictions)
    ):
        models -= {USER_MODEL}
        notices.append(
            "Training rows are not borrowed for your model: refitted clones predict differently."
        )
    if models:
        notices.append(
            "The audit passes, so the assisted estimate borrows the training rows' out-of-fold "
            "scores. The test rows take precedence where they disagree. --no-borrow turns this off."
        )
    return models, notices
