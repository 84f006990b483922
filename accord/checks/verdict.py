"""Reduce check results to a verdict."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from accord.checks.registry import CHECKS
from accord.results.checks import CheckResult, LargestGap, Status
from accord.suites.model import BASELINE_MODEL


def combine_statuses(statuses: Iterable[Status | None]) -> Status:
    """Return `FAIL`, `INCONCLUSIVE` or `PASS`, according to the most severe of `statuses`."""
    distinct_statuses = set(statuses)
    if Status.FAIL in distinct_statuses:
        return Status.FAIL
    if distinct_statuses & {Status.INCONCLUSIVE, Status.ERROR}:
        return Status.INCONCLUSIVE
    return Status.PASS


def get_verdict(check_results: Iterable[CheckResult]) -> Status:
    """Return the verdict that the statuses of `check_results` imply."""
    return combine_statuses(result.status for result in check_results)


def select_deciding_checks(
    comparisons: Mapping[tuple[str, str], Sequence[CheckResult]],
) -> dict[tuple[str, str], list[CheckResult]]:
    """Return the results that count against the second set of each pair of set names.

    If the first set of a pair has itself failed, only leakage from it counts, not disagreement.
    """
    failed_sets = {
        second
        for (_, second), results in comparisons.items()
        if get_verdict(results) == Status.FAIL
    }
    return {
        (first, second): [
            result for result in results if first not in failed_sets or CHECKS[result.id].is_leakage
        ]
        for (first, second), results in comparisons.items()
    }


def downgrade_to_advisory(check_results: Iterable[CheckResult]) -> list[CheckResult]:
    """Make failed and inconclusive results advisory, so that they are shown but do not decide."""
    return [
        replace(result, status=Status.ADVISORY)
        if result.status in (Status.FAIL, Status.INCONCLUSIVE)
        else result
        for result in check_results
    ]


def find_largest_gap(check_results: Iterable[CheckResult]) -> LargestGap | None:
    """Return the largest gap of one model relative to its margin, preferring gaps that fail."""
    candidates = []
    for result in check_results:
        if result.gap is None or result.model is None or result.model == BASELINE_MODEL:
            continue
        value = result.statistic or 0.0
        sort_key = (result.status == Status.FAIL, abs(value) / max(result.gap.margin, 1e-300))
        gap = LargestGap(sets=result.sets, model=result.model, value=value, gap=result.gap)
        candidates.append((sort_key, gap))
    return max(candidates, key=lambda candidate: candidate[0])[1] if candidates else None
