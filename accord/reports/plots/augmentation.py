"""The plots of gains from handling class imbalance, and of their effect on calibration."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from accord.formatting import format_metric_name
from accord.reports.plots import style
from accord.reports.plots.style import Plot, Settings
from accord.reports.selection import BASELINE_MODEL, USER_MODEL
from accord.results.augmentation import NO_CHANGE, AugmentationResult, MethodGain


def draw_gains(result: AugmentationResult, settings: Settings) -> Iterator[Plot]:
    """Draw each method's gain, with intervals for the focus model."""
    gains = [gain for gain in result.augmentation if gain.method != NO_CHANGE]
    axes = _draw_methods(result, gains, "gain", f"gain in {format_metric_name(result.metric)}")
    methods = _list_methods(gains)
    for gain in gains:
        if gain.model == result.focus_model:
            axes.hlines(methods.index(gain.method), gain.low, gain.high, style.BLUE, zorder=3)
    axes.axvline(0, color=style.GRAY, linewidth=0.8)
    caption = "Right of the line is better than no change. Bars are paired 95% intervals."
    yield style.render_plot(axes, "Gain on real test rows", caption)


def draw_calibration_errors(result: AugmentationResult, settings: Settings) -> Iterator[Plot]:
    if gains := [gain for gain in result.augmentation if not np.isnan(gain.calibration_error)]:
        axes = _draw_methods(result, gains, "calibration_error", "expected calibration error")
        caption = "Lower is better. Balancing inflates the probability of a rare class."
        yield style.render_plot(axes, "Effect on calibration", caption)


def _list_methods(gains: list[MethodGain]) -> list[str]:
    return list(dict.fromkeys(gain.method for gain in gains))


def _draw_methods(
    result: AugmentationResult, gains: list[MethodGain], field_name: str, x_label: str
) -> Axes:
    """Return axes with a row for each method, and a marker at `field_name` for each model."""
    methods = _list_methods(gains)
    axes = style.create_row_axes(methods, x_label)
    focus = [gain for gain in gains if gain.model == result.focus_model]
    others = [gain for gain in gains if gain.model not in (result.focus_model, BASELINE_MODEL)]
    focus_label = "your model" if result.focus_model == USER_MODEL else result.focus_model
    series = ((others, "|", style.GRAY, "other models"), (focus, "o", style.BLUE, focus_label))
    for members, marker, color, label in series:
        if members:
            values = [getattr(gain, field_name) for gain in members]
            positions = [methods.index(gain.method) for gain in members]
            axes.plot(values, positions, marker, color=color, gid=label)
    return axes
