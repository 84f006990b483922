"""Whether a set has a single class, or a single value of a regression target."""

from functools import partial

import numpy as np

from accord.checks.inputs import PairInputs
from accord.checks.spec import Calibration, Cause, PairCheckSpec, TitledCheckResult
from accord.formatting import format_names, format_number
from accord.results.checks import CheckResult, Status

ALPHA_SHARE = 0.01  # outside the joint calibration, so it must add almost no false alarms


def _evaluate_target(inputs: PairInputs, _: Calibration) -> list[CheckResult]:
    """Fail if a random split would almost never put all other values into the other set."""
    settings, first, second = inputs.settings, inputs.first, inputs.second
    target = settings.schema.target
    side, other = (second, first) if np.ptp(second.labels) == 0 else (first, second)
    create_result = partial(TitledCheckResult, id=CONSTANT_TARGET.id, sets=inputs.set_names)
    if np.ptp(side.labels) > 0:
        summary = f"{target.name!r} varies in both sets."
        return [
            CheckResult(
                id=CONSTANT_TARGET.id, sets=inputs.set_names, status=Status.PASS, summary=summary
            )
        ]

    value = side.labels[0]
    differs = other.labels != value
    other_count, side_count = other.design.count_units(), side.design.count_units()
    differing_count = other.design.take_entries(np.flatnonzero(differs)).count_units()
    if other.effective_size is not None:  # weights may have changed the class shares
        differing_count = round(other.effective_size * np.average(differs, weights=other.weights))
    # Each factor bounds the probability from above: one for each unit of either kind.
    pooled_count = other_count + side_count
    probability = min(
        (other_count / pooled_count) ** differing_count,
        (1 - differing_count / pooled_count) ** min(side_count, side.sample_size),
    )
    p_value = settings.adjust_p_value(probability / ALPHA_SHARE)
    has_failed = p_value < settings.alpha
    label = format_names([target.classes[value]]) if target.classes else format_number(value)
    return [
        create_result(
            status=Status.FAIL if has_failed else Status.INCONCLUSIVE,
            summary=(
                f"{target.name!r} is {label} in every row of {side.name}, and in "
                f"{1 - np.average(differs, weights=other.weights):.1%} of {other.name}."
            ),
            p_value=p_value,
            columns=(target.name,),
            finding_title=(
                f"There is only one {'class' if target.classes else 'value'} of {target.name!r} "
                f"in {side.name}"
            ),
            finding_remedy=None if has_failed else f"Add labelled rows to {side.name}.",
        )
    ]


SINGLE_VALUE = Cause(
    id="constant_target",
    title="The target is constant in one set",
    remedy="Check whether the labels are placeholders, or were used to sort or filter rows.",
)
CONSTANT_TARGET = PairCheckSpec(
    id="target.constant",
    question="Does the target have more than one value in each set?",
    cause=SINGLE_VALUE,
    inconclusive_cause=SINGLE_VALUE,
    evaluate=_evaluate_target,
)
