"""The score to expect on new rows, from the cross-validation without the detected leaks."""

from collections.abc import Sequence

import numpy as np

from accord.checks.leakage.refit import Refit
from accord.estimates.direct import create_interval_estimate, estimate_score
from accord.harness.plans import DEFAULT_FOLD_COUNT
from accord.metrics.base import Metric
from accord.results.estimates import CorrectedScore
from accord.suites.model import exclude_baseline

# Fold scores share training rows, so an interval that treats out-of-fold rows as independent is
# too narrow. Nadeau and Bengio's correction multiplies the variance by 1 + k / (k - 1).
STANDARD_ERROR_FACTOR = np.sqrt(1 + DEFAULT_FOLD_COUNT / (DEFAULT_FOLD_COUNT - 1))


def estimate_corrected_scores(
    refit: Refit, metric: Metric, causes: Sequence[str]
) -> list[CorrectedScore]:
    """Return each refitted model's reported score, and its corrected one with a 95% interval."""
    scores = []
    for model in exclude_baseline(refit.predictions.predictions):
        naive = estimate_score(refit.predictions, model, metric)
        half_widths = (
            STANDARD_ERROR_FACTOR * (naive.value - naive.low),
            STANDARD_ERROR_FACTOR * (naive.high - naive.value),
        )
        interval = create_interval_estimate(naive.row_count, naive.value, half_widths, metric)
        scores.append(
            CorrectedScore(
                model=model,
                reported=refit.reported_scores.get(model, np.nan),
                value=interval.value,
                low=interval.low,
                high=interval.high,
                causes=tuple(causes),
            )
        )
    return scores
