"""Estimate how much of a score gap covariate shift explains."""

from collections.abc import Mapping, Sequence

import numpy as np

from accord.checks.feature_strength import compute_feature_strengths
from accord.checks.registry import CHECKS
from accord.checks.score_gap import SCORE_GAP
from accord.checks.settings import CheckSettings
from accord.diagnosis import failure_causes
from accord.harness.predictions import FoldPredictions
from accord.results.checks import CheckResult, GapDecomposition, Status
from accord.results.commands import AuditResult
from accord.stats.sampling import get_stride_slice
from accord.suites.model import USER_MODEL, exclude_baseline
from accord.synthetic.reweighting import compute_density_ratio, find_unsupported_columns

MAX_REWEIGHTED_FEATURES = 40
MAX_REWEIGHTED_ENTRIES = 30_000
MIN_SHIFT_SHARE = 0.2  # of the gap, for covariate shift to be its cause
MAX_SHIFT_SHARE = 0.5  # of the gap, for anything else to be its cause


def decompose_material_gaps(
    result: AuditResult, predictions: Mapping[str, FoldPredictions], settings: CheckSettings
) -> list[GapDecomposition]:
    """Decompose each material gap to the training set, unless a leak or a finding explains it."""
    decompositions = []
    for name in predictions:
        set_names = ("train", name)
        checks = [check for check in result.checks if check.sets == set_names]
        has_leak = any(
            check.status == Status.FAIL and CHECKS[check.id].is_leakage and name in check.sets
            for check in result.checks
        )
        if has_leak or not has_material_gap(checks):
            continue
        decomposition = decompose_gap(predictions["train"], predictions[name], settings)
        if decomposition and all(
            is_consistent_with_cause(decomposition, finding.cause)
            for finding in result.findings
            if finding.status == Status.FAIL and finding.sets == set_names
        ):
            decompositions.append(decomposition)
    return decompositions


def has_material_gap(checks: Sequence[CheckResult]) -> bool:
    """Return whether a gap fails, and the one that `decompose_gap` splits exceeds its margin."""
    gaps = {check.model: check for check in checks if check.id == SCORE_GAP.id}
    main = gaps.get(USER_MODEL) or gaps.get(None)
    if main is None or main.gap is None or abs(main.statistic or 0) <= main.gap.margin:
        return False
    return any(check.status == Status.FAIL for check in gaps.values())


def is_consistent_with_cause(decomposition: GapDecomposition, cause_id: str) -> bool:
    """Return whether the share of the gap that covariate shift explains suits `cause_id`."""
    share = decomposition.covariate_shift / decomposition.gap
    if cause_id == failure_causes.COVARIATE_SHIFT.id:
        return share >= MIN_SHIFT_SHARE
    return cause_id == failure_causes.UNEXPLAINED.id or share <= MAX_SHIFT_SHARE


def decompose_gap(
    first: FoldPredictions, second: FoldPredictions, settings: CheckSettings
) -> GapDecomposition | None:
    """Split the gap by importance weighting, or return None if there are no features.

    Covariate shift explains the change in the first set's score when it is reweighted to the
    second's feature distribution. The scores are the user's model's, or the mean over models.
    """
    schema, metric = settings.schema, settings.metric
    if not schema.features:
        return None
    has_user_model = USER_MODEL in first.predictions
    models = [USER_MODEL] if has_user_model else exclude_baseline(first.predictions)
    features = list(compute_feature_strengths(first.split, schema))[:MAX_REWEIGHTED_FEATURES]
    sample = first.take_entries(get_stride_slice(first.entry_count, MAX_REWEIGHTED_ENTRIES))
    source_table = first.split.table[features].iloc[sample.row_indices]
    target = second.split.subsample_rows()
    target_table = target.table[features]
    # No reweighting reaches values outside the first set's support, as after a change of units.
    target_table = target_table.drop(columns=find_unsupported_columns(source_table, target_table))
    shifted_weights = sample.weights
    if target_table.shape[1]:
        source_weights = first.split.weights[sample.row_indices]
        ratio = compute_density_ratio(source_table, target_table, source_weights, target.weights)
        shifted_weights = sample.weights * ratio

    first_scores, second_scores = (
        side.compute_scores(metric, settings.plan).overall for side in (first, second)
    )
    gap = float(np.mean([first_scores[model] - second_scores[model] for model in models]))
    scorers = [metric.create_scorer(sample.labels, sample.predictions[model]) for model in models]
    score_changes = [
        scorer.compute_score(sample.weights) - scorer.compute_score(shifted_weights)
        for scorer in scorers
    ]
    covariate_shift = float(np.mean(score_changes))
    return GapDecomposition(
        sets=(first.name, second.name),
        model=models[0] if len(models) == 1 else None,
        gap=gap,
        covariate_shift=covariate_shift,
        residual=gap - covariate_shift,
    )
