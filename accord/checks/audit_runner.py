"""Runs the registered checks that apply once to an audit, and not to each pair of sets."""

from accord.checks.inputs import AuditInputs
from accord.checks.leakage.analysis import LeakAnalysis, analyze_leaks
from accord.checks.registry import CHECKS
from accord.checks.spec import AuditCheckSpec, LeakCheckSpec, PairCheckSpec
from accord.checks.waivers import apply_waivers
from accord.results.checks import CheckResult, Status


def run_leak_checks(inputs: AuditInputs) -> LeakAnalysis:
    """Run every `LeakCheckSpec`. The refit also removes the leaks that pair checks failed."""
    failed_specs = [
        CHECKS[result.id] for result in inputs.pair_results if result.status == Status.FAIL
    ]
    known_repairs = {
        spec.cause.id: spec.find_repair(inputs.pooled_rows)
        for spec in failed_specs
        if isinstance(spec, PairCheckSpec) and spec.cause and spec.find_repair
    }
    judged_ids = {result.id for result in inputs.pair_results}
    candidates = [
        spec.leak_check if isinstance(spec, PairCheckSpec) else spec
        for spec in CHECKS.values()
        if spec.id not in judged_ids
    ]
    specs = [spec for spec in candidates if isinstance(spec, LeakCheckSpec)]
    return analyze_leaks(inputs, specs, known_repairs)


def run_audit_checks(inputs: AuditInputs) -> list[CheckResult]:
    """Run every `AuditCheckSpec`."""
    results: list[CheckResult] = []
    for spec in CHECKS.values():
        if not isinstance(spec, AuditCheckSpec):
            continue
        if reason := spec.get_skip_reason(inputs):
            results.append(spec.create_skipped_result(inputs.set_names, reason))
        else:
            results += spec.evaluate(inputs)
    return apply_waivers(results, inputs.settings.waivers)
