"""The headline of `generators`."""

import math
from collections.abc import Sequence

from accord.checks.limit import UNDEFINED_REASON
from accord.formatting import format_names, format_number
from accord.results.checks import Status
from accord.results.synthetic import GeneratorComparison, GeneratorEvaluation


def format_generators_headline(
    ranked: Sequence[GeneratorEvaluation],
    comparisons: Sequence[GeneratorComparison],
    metric_label: str,
    *,
    has_oracle: bool,
) -> str:
    """Recommend the first of `ranked` unless it fails, and name the generators that copy rows."""
    rejected_names = [evaluation.name for evaluation in ranked if evaluation.is_rejected]
    verb = "copies" if len(rejected_names) == 1 else "copy"
    rejection = f"Do not use {format_names(rejected_names)}, which {verb} real rows."
    if ranked[0].is_rejected:
        return rejection
    sentences = [_format_recommendation(ranked[0], metric_label, has_oracle)]
    lead = comparisons[0] if comparisons else None
    if lead and lead.low is not None and lead.high is not None and math.isfinite(lead.low):
        relation = "beats" if lead.low > 0 else "is not clearly closer than"
        difference, low, high = (
            format_number(value, 2) for value in (lead.difference, lead.low, lead.high)
        )
        sentences.append(f"It {relation} {lead.worse}, by {difference} ({low} to {high}).")
    return " ".join([*sentences, rejection] if rejected_names else sentences)


def _format_recommendation(best: GeneratorEvaluation, metric_label: str, has_oracle: bool) -> str:
    assert best.agreement is not None
    if not math.isfinite(best.agreement.error):
        return (
            f"No generator can be ranked, because {metric_label} is undefined: {UNDEFINED_REASON}."
        )
    reference = "the oracle" if has_oracle else "held-out real rows"
    agreement = (
        f"the models' {metric_label} on its rows is {format_number(best.agreement.error, 3)} "
        f"from that on {reference}, on average"
    )
    if best.verdict is Status.PASS:
        return f"Use {best.name}: {agreement}."
    if best.verdict is Status.INCONCLUSIVE:
        return f"No verdict yet, but {best.name} comes closest: {agreement}."
    return (
        "Test on real rows: no generator can replace them. "
        f"The closest is {best.name}: {agreement}."
    )
