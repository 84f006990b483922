"""The input of the cause rules: a failed comparison, and lazily computed column evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from accord.checks.settings import CheckSettings
from accord.data.split import DataSplit
from accord.diagnosis.column_evidence import ColumnEvidence, collect_column_evidence
from accord.harness.predictions import FoldPredictions
from accord.results.checks import CheckResult
from accord.stats.sampling import create_rng
from accord.synthetic.shifts import draw_rejection_sample

MAX_WEIGHT_QUANTILE = 0.99  # so that a few large weights do not reject nearly every row


@dataclass(frozen=True, kw_only=True)
class Symptoms:
    """One comparison. `failures` are those of its `check_results` that failed without a cause."""

    first: FoldPredictions
    second: FoldPredictions
    settings: CheckSettings
    check_results: Sequence[CheckResult]
    failures: Sequence[CheckResult]

    @property
    def set_names(self) -> tuple[str, str]:
        return self.first.name, self.second.name

    @cached_property
    def column_evidence(self) -> ColumnEvidence:
        first, second = map(_draw_unweighted_rows, (self.first, self.second))
        failed_columns = [name for result in self.failures for name in result.columns]
        has_class_weights = bool(self.settings.schema.target.classes) and _has_class_weights(
            self.first
        )
        return collect_column_evidence(
            first, second, self.settings.schema, failed_columns, has_class_weights=has_class_weights
        )


def _has_class_weights(predictions: FoldPredictions) -> bool:
    """Return whether the weights are unequal, and a function of the class."""
    labels, weights = predictions.labels, predictions.weights
    class_weights = np.zeros(labels.max() + 1)
    class_weights[labels] = weights
    return bool(np.ptp(weights) > 0 and np.allclose(class_weights[labels], weights))


def _draw_unweighted_rows(predictions: FoldPredictions) -> DataSplit:
    """Return a simple sample of the population that the weighted entries represent."""
    weights = predictions.weights
    if np.ptp(weights) == 0:
        return predictions.split
    row_indices, entries = np.unique(predictions.row_indices, return_index=True)
    row_weights = np.minimum(weights[entries], np.quantile(weights, MAX_WEIGHT_QUANTILE))
    is_accepted = draw_rejection_sample(row_weights, create_rng(0, "diagnosis", predictions.name))
    return predictions.split.select_rows(row_indices[is_accepted])
