"""The tables of gains from handling class imbalance."""

import math
from collections.abc import Iterator

from accord.formatting import format_metric_name, format_model_name
from accord.reports.tables.table import Table
from accord.reports.text import UNDEFINED, format_value
from accord.results.augmentation import NO_CHANGE, THRESHOLD, AugmentationResult, MethodGain

INTERVAL_NOTE = (
    "A positive gain is an improvement. Each 95% interval is paired, and holds for one method; "
    "the recommendation allows for having tried them all."
)
THRESHOLD_NOTE = " A threshold changes only a metric of labels, such as --metric f1."


def build_gain_tables(result: AugmentationResult) -> Iterator[Table]:
    """Yield the focus model's gains, and then those of the other models."""
    columns = ["method", format_metric_name(result.metric), "gain", "calibration error"]
    gains = [gain for gain in result.augmentation if gain.model == result.focus_model]
    is_threshold_inert = any(gain.method == THRESHOLD and gain.low == gain.high for gain in gains)
    yield Table(
        title=f"Gain on the test set, for {format_model_name(result.focus_model or '')}",
        columns=columns,
        rows=[_format_row(gain) for gain in gains],
        note=INTERVAL_NOTE + (THRESHOLD_NOTE if is_threshold_inert else ""),
        in_summary=True,
    )
    others = [gain for gain in result.augmentation if gain.model != result.focus_model]
    yield Table(
        title="Gain for the other models",
        columns=["model", *columns],
        rows=[[gain.model, *_format_row(gain)] for gain in others],
    )


def _format_row(gain: MethodGain) -> list[str]:
    if gain.method == NO_CHANGE or math.isnan(gain.value + gain.gain):
        interval = UNDEFINED
    else:
        interval = "0" if gain.gain == gain.low == gain.high else gain.format_gain()
    return [gain.method, format_value(gain.value), interval, format_value(gain.calibration_error)]
