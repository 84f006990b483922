"""The audit's checks between each surrogate sample and the oracle, under the same shift."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from accord.checks.context import EvaluationContext
from accord.checks.runner import compare_predictions
from accord.checks.verdict import get_verdict
from accord.data.split import Role
from accord.estimates.shifted_splits import ShiftedSample, ShiftScenario
from accord.estimates.slice_estimates import ORACLE_METHOD, get_max_effective_size
from accord.harness.cross_validation import CrossPredictions
from accord.harness.predictions import FoldPredictions
from accord.parallel import map_parallel
from accord.results.checks import CheckResult
from accord.results.commands import SetSummary
from accord.results.estimates import ResampleScore


@dataclass(frozen=True)
class SurrogateComparison:
    """The checks on one surrogate sample under one shift."""

    name: str
    summary: SetSummary
    checks: list[CheckResult]


def compare_with_oracle(
    context: EvaluationContext,
    cross_predictions: CrossPredictions,
    scenarios: Sequence[ShiftScenario],
    *,
    is_sweep: bool,
) -> tuple[list[SurrogateComparison], list[ResampleScore]]:
    """Return the comparisons and the compared samples' scores, or nothing without an oracle.

    Alpha is divided among all comparisons. A sweep gets pooled checks only, and none by model.
    """
    splits = cross_predictions.splits
    if "oracle" not in splits or not splits["test"].predictions or not scenarios:
        return [], []
    surrogate_methods = [
        method
        for method, sample in scenarios[0].samples.items()
        if sample.split.role not in (Role.SHIFTED, Role.ORACLE)
    ]
    context = context.replace_settings(comparison_count=len(scenarios) * len(surrogate_methods))

    def compare_scenario(
        scenario: ShiftScenario,
    ) -> tuple[list[SurrogateComparison], list[ResampleScore]]:
        suffix = f" at {scenario.shift.label}" if is_sweep else ""
        oracle, *surrogates = (
            _reweight_folds(cross_predictions, scenario.samples[method]).rename_split(
                method + suffix
            )
            for method in (ORACLE_METHOD, *surrogate_methods)
        )
        comparisons = []
        for surrogate in surrogates:
            checks = compare_predictions(
                oracle, surrogate, context.settings, per_model=not is_sweep
            )
            checks = [replace(check, shift=scenario.shift.specs) for check in checks]
            summary = SetSummary(
                row_count=round(surrogate.sample_size), verdict=get_verdict(checks)
            )
            comparisons.append(SurrogateComparison(surrogate.name, summary, checks))
        return comparisons, context.collect_scores([oracle, *surrogates])

    results = map_parallel(compare_scenario, scenarios, "Checking against the oracle")
    return (
        [comparison for comparisons, _ in results for comparison in comparisons],
        [score for _, scores in results for score in scores],
    )


def _reweight_folds(cross_predictions: CrossPredictions, sample: ShiftedSample) -> FoldPredictions:
    row_weights = np.zeros(len(sample.split))
    row_weights[sample.selection.row_indices] = sample.selection.weights
    max_effective_size = get_max_effective_size(sample.split, sample.data_slice)
    return cross_predictions.splits[sample.split.name].reweight_rows(
        row_weights, max_effective_size
    )
