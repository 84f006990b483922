"""The one-sentence recommendation of `augment`."""

import math
from collections.abc import Mapping, Sequence

from accord.formatting import format_model_name, format_score
from accord.metrics.base import Metric
from accord.results.augmentation import (
    CLASS_WEIGHT,
    NO_CHANGE,
    OVERSAMPLE,
    SMOTE,
    THRESHOLD,
    MethodGain,
)

METHOD_PHRASES = {
    THRESHOLD: "a tuned threshold",
    CLASS_WEIGHT: "class weights",
    OVERSAMPLE: "random oversampling",
    SMOTE: "SMOTE",
}
MIN_CALIBRATION_CHANGE = 0.01  # for the headline to mention it


def format_augmentation_headline(
    gains: Mapping[str, MethodGain], candidates: Sequence[str], recommended: str, metric: Metric
) -> str:
    """Recommend a method for one model, whose `gains` are by method."""
    unchanged = gains[NO_CHANGE]
    owner = format_model_name(unchanged.model)
    if math.isnan(unchanged.value):
        return f"No method can be compared, because {metric.label} is undefined on the test set."
    if recommended != NO_CHANGE:
        gain = gains[recommended]
        calibration = ""
        if gain.calibration_change >= MIN_CALIBRATION_CHANGE:
            calibration = (
                f", but its calibration error rises from {unchanged.calibration_error:.3f} "
                f"to {gain.calibration_error:.3f}"
            )
        return (
            f"Use {_format_method(recommended)}: for {owner}, {metric.label} improves from "
            f"{format_score(unchanged.value)} to {format_score(gain.value)}, a gain of "
            f"{gain.format_gain()}{calibration}."
        )
    opening = f"None helps: for {owner}, {metric.label} is {format_score(unchanged.value)}"
    measured = [gains[method] for method in candidates if not math.isnan(gains[method].gain)]
    best = max(measured, key=lambda gain: gain.gain, default=None)
    if best is None or best.gain <= 0:
        return f"{opening}, and no method improves it."
    return (
        f"{opening}, and the largest gain, {best.format_gain()} with "
        f"{_format_method(best.method)}, is within chance for the best of "
        f"{len(candidates)} methods."
    )


def _format_method(method: str) -> str:
    return METHOD_PHRASES.get(method) or f"minority rows from {method.partition(':')[2]}"
