"""Ranking of generators over repeated fits."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import fields, replace
from itertools import pairwise

import numpy as np

from accord.checks.verdict import combine_statuses
from accord.results.synthetic import Agreement, Fidelity, GeneratorComparison, GeneratorEvaluation
from accord.stats.intervals import compute_t_interval, compute_welch_interval


def rank_generators(fits: Sequence[GeneratorEvaluation]) -> list[GeneratorEvaluation]:
    """Merge the `fits` of each generator, and sort by verdict and then error, best first.

    Generators that copy real rows come last, however small their error.
    """
    fits_by_name = defaultdict(list)
    for fit in fits:
        fits_by_name[fit.name].append(fit)

    def get_sort_key(evaluation: GeneratorEvaluation) -> tuple[bool, int, float]:
        assert evaluation.verdict is not None
        error = np.nan_to_num(_get_agreement(evaluation).error, nan=np.inf)
        return evaluation.is_rejected, -evaluation.verdict.severity_rank, error

    return sorted(map(_merge_fits, fits_by_name.values()), key=get_sort_key)


def compare_adjacent_generators(ranked: Sequence[GeneratorEvaluation]) -> list[GeneratorComparison]:
    """Compare each generator's error with the next one's, with Welch's interval if both repeat."""
    comparisons = []
    for better, worse in pairwise(entry for entry in ranked if not entry.is_rejected):
        better_errors, worse_errors = better.fit_errors or (), worse.fit_errors or ()
        low = high = None
        if min(len(better_errors), len(worse_errors)) > 1:
            low, high = compute_welch_interval(worse_errors, better_errors)
        difference = _get_agreement(worse).error - _get_agreement(better).error
        comparisons.append(
            GeneratorComparison(
                better=better.name, worse=worse.name, difference=difference, low=low, high=high
            )
        )
    return comparisons


def sort_columns_by_similarity(evaluations: Sequence[GeneratorEvaluation]) -> list[str]:
    """Return the modeled columns by their total shape similarity, lowest first."""
    similarities = [evaluation.fidelity.column_similarities for evaluation in evaluations]
    return sorted(
        similarities[0], key=lambda name: np.nansum([by_column[name] for by_column in similarities])
    )


def _merge_fits(fits: Sequence[GeneratorEvaluation]) -> GeneratorEvaluation:
    """Average the measures of one generator's `fits`, and take their worst verdict and copies."""
    agreements = [_get_agreement(fit) for fit in fits]
    errors = [agreement.error for agreement in agreements]
    merged = replace(
        _average_float_fields(fits),
        verdict=combine_statuses(fit.verdict for fit in fits),
        fidelity=_average_float_fields([fit.fidelity for fit in fits]),
        agreement=_average_float_fields(agreements),
        fit_errors=errors,
        memorization=max(
            (fit.memorization for fit in fits if fit.memorization),
            key=lambda record: (record.is_memorized, record.near_copy_rate),
            default=None,
        ),
    )
    if len(fits) == 1:
        return merged
    low, high = compute_t_interval(errors)
    return replace(merged, error_low=max(0, low), error_high=high)


def _average_float_fields[Record: (GeneratorEvaluation, Fidelity, Agreement)](
    records: Sequence[Record],
) -> Record:
    """Return the first of `records`, with each float field replaced by its mean over all."""
    means = {
        field.name: float(np.mean([getattr(record, field.name) for record in records]))
        for field in fields(records[0])
        if isinstance(getattr(records[0], field.name), float)
    }
    return replace(records[0], **means)  # type: ignore[arg-type]


def _get_agreement(evaluation: GeneratorEvaluation) -> Agreement:
    assert evaluation.agreement is not None
    return evaluation.agreement
