"""The dataset, harness and settings shared by the commands that score models."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from accord.checks.settings import CheckSettings
from accord.data.dataset import Dataset
from accord.harness.cross_validation import Harness
from accord.harness.predictions import FoldPredictions
from accord.results.estimates import ResampleScore
from accord.suites.model import USER_MODEL, exclude_baseline


@dataclass(frozen=True, kw_only=True)
class EvaluationContext:
    """Everything needed to fit models on a dataset and to compare its sets.

    `protocol` is "within" if each set of a comparison is cross-validated separately.
    """

    dataset: Dataset
    harness: Harness
    settings: CheckSettings
    protocol: str

    def replace_settings(self, **changes: Any) -> EvaluationContext:
        """Return a copy with the named fields of `settings` replaced."""
        return replace(self, settings=replace(self.settings, **changes))

    def select_focus_model(self, fold_predictions: FoldPredictions) -> str:
        return select_focus_model(fold_predictions, self.settings)

    def collect_scores(self, sets: Iterable[FoldPredictions]) -> list[ResampleScore]:
        """Return the headline metric of each model on each resample of each set."""
        metric, plan = self.settings.metric, self.settings.plan
        return [
            ResampleScore(
                set_name=predictions.name,
                model=model,
                resample_index=resample_index,
                metric=metric.name,
                value=value,
            )
            for predictions in sets
            for model, values in predictions.compute_scores(metric, plan).resampled.items()
            for resample_index, value in enumerate(values.tolist())
        ]


def select_focus_model(fold_predictions: FoldPredictions, settings: CheckSettings) -> str:
    """Return the model that summaries show: the user's, or else the best-scoring one."""
    if USER_MODEL in fold_predictions.predictions:
        return USER_MODEL
    metric = settings.metric
    scores = fold_predictions.compute_scores(metric, settings.plan).overall
    return max(exclude_baseline(scores), key=lambda model: metric.sign * scores[model])
