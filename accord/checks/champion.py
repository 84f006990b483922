"""A paired, one-sided test of the user's model against the champion on the same test rows.

The variance is that of the difference of the two influence functions under the sampling design.
For ROC AUC on independent rows, this is DeLong's test.
"""

from dataclasses import replace

import numpy as np
from scipy.special import stdtr, stdtrit

from accord.checks.scores import create_margin_function
from accord.checks.settings import CheckSettings
from accord.checks.spec import Cause, CheckSpec
from accord.formatting import format_number, format_score
from accord.harness.predictions import SplitPredictions
from accord.metrics.base import Metric
from accord.results.checks import CheckResult, Status
from accord.results.gate import ChampionComparison, PairedDifference
from accord.stats.sampling import compute_effective_sample_size, compute_weighted_mean
from accord.suites.model import USER_MODEL

CHAMPION_MODEL = "champion"
MIN_REGRESSION_CHANGE = 0.1  # in standard deviations of the target

MODEL_CHAMPION = CheckSpec(
    id="model.champion",
    question="Is the model no worse than the champion, beyond the margin, on the same test rows?",
    cause=Cause(
        id="worse_than_champion",
        title="The model is worse than the champion",
        remedy="Keep the champion. To accept a loss of this size, raise --margin or add a waiver.",
    ),
    inconclusive_cause=Cause(
        id="too_few_rows",
        title="The model may be worse than the champion",
        remedy="Add test rows, or accept a larger --margin.",
    ),
    advisory_cause=Cause(
        id="small_difference",
        title="The model is slightly worse than the champion",
        remedy="Nothing, unless a loss this small matters: then lower --margin.",
        is_minor=True,
    ),
)


def compute_paired_influence(
    rows: SplitPredictions, metric: Metric
) -> tuple[float, float, np.ndarray]:
    """Return the challenger's score, the champion's, and the influence (n,) on their difference."""
    challenger, champion = (
        metric.create_scorer(rows.labels, rows.predictions[model])
        for model in (USER_MODEL, CHAMPION_MODEL)
    )
    weights = rows.weights
    influence = challenger.compute_influence(weights) - champion.compute_influence(weights)
    return challenger.compute_score(weights), champion.compute_score(weights), influence


def estimate_difference(rows: SplitPredictions, metric: Metric) -> PairedDifference:
    """Compare the predictions `USER_MODEL` and `CHAMPION_MODEL`. The p-value is not adjusted."""
    challenger, champion, influence = compute_paired_influence(rows, metric)
    difference = challenger - champion
    variance, degrees_of_freedom = np.nan, 1.0
    if np.isfinite(difference):
        variance, degrees_of_freedom = _estimate_variance(rows, metric, influence)
    standard_error = np.sqrt(variance)
    half_width = stdtrit(degrees_of_freedom, 0.975) * standard_error
    # Identical predictions have no variance, and a difference that is only rounding error.
    t_statistic = metric.sign * difference / max(standard_error, 1e-12 * abs(champion), 1e-300)
    return PairedDifference(
        rows=rows.entry_count,
        challenger=challenger,
        champion=champion,
        difference=difference,
        low=float(difference - half_width),
        high=float(difference + half_width),
        p_value=float(stdtr(degrees_of_freedom, t_statistic)),
    )


def _estimate_variance(
    rows: SplitPredictions, metric: Metric, influence: np.ndarray
) -> tuple[float, float]:
    """Return the variance of the difference, and its degrees of freedom."""
    design, weights = rows.design, rows.weights
    class_count = rows.predictions[USER_MODEL].values.shape[-1]
    if not (metric.name == "roc_auc" and class_count == 2 and design.has_independent_rows):
        estimate = design.estimate_mean_variance(influence, weights)
        return estimate.value, max(estimate.degrees_of_freedom, 1)
    # DeLong's estimator applies Bessel's correction within each class, and a normal distribution.
    sizes = np.array(
        [compute_effective_sample_size(weights[rows.labels == code]) for code in (0, 1)]
    )
    if sizes.min() <= 1:
        return np.nan, 1
    corrected = influence * np.sqrt(sizes / (sizes - 1))[rows.labels]
    return design.compute_mean_variance(corrected, weights), np.inf


def compute_changed_share(rows: SplitPredictions) -> float:
    """Return the weighted share of rows whose class differs, or whose value differs materially."""
    challenger, champion = rows.predictions[USER_MODEL], rows.predictions[CHAMPION_MODEL]
    if challenger.labels is not None:
        return compute_weighted_mean(challenger.labels != champion.labels, rows.weights)
    tolerance = MIN_REGRESSION_CHANGE * rows.labels.std()
    return compute_weighted_mean(abs(challenger.values - champion.values) > tolerance, rows.weights)


def compare_with_champion(rows: SplitPredictions, settings: CheckSettings) -> ChampionComparison:
    """Return the comparison on all of `rows`, with the p-value adjusted for the whole audit."""
    paired = estimate_difference(rows, settings.metric)
    p_value = np.nan if np.isnan(paired.p_value) else settings.adjust_p_value(paired.p_value)
    return ChampionComparison(
        **vars(replace(paired, p_value=p_value)),
        margin=create_margin_function(settings, rows.labels, rows.weights)(paired.champion),
        changed_share=compute_changed_share(rows),
    )


def check_champion(
    comparison: ChampionComparison, set_name: str, settings: CheckSettings
) -> CheckResult:
    """Fail a significant loss beyond the margin. Under `strict`, require non-inferiority."""
    metric, margin = settings.metric, comparison.margin
    loss = -metric.sign * comparison.difference
    max_loss = max(-metric.sign * comparison.low, -metric.sign * comparison.high)
    summary = (
        f"On the same {comparison.rows:,} rows, {metric.label} is "
        f"{format_score(comparison.challenger)} for your model and "
        f"{format_score(comparison.champion)} for the champion, against a margin of "
        f"{format_number(margin, 3)}."
    )
    if np.isnan(max_loss):
        status = Status.INCONCLUSIVE
        summary = f"The difference in {metric.label} from the champion has no defined variance."
    else:
        status = settings.get_status(comparison.p_value, loss > margin)
        if status != Status.FAIL and max_loss > margin:
            summary += f" A loss of up to {format_number(max_loss, 2)} cannot be ruled out."
            status = Status.INCONCLUSIVE if settings.strict else status
    return CheckResult(
        id=MODEL_CHAMPION.id,
        sets=(set_name,),
        model=USER_MODEL,
        status=status,
        summary=summary,
        statistic=comparison.difference,
        p_value=comparison.p_value,
    )
