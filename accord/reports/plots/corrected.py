"""The plot of reported against corrected scores."""

from collections.abc import Iterator

import numpy as np

from accord.formatting import format_metric_name
from accord.reports.plots import style
from accord.reports.plots.style import Plot, Settings
from accord.results.commands import AuditResult


def draw_corrected_scores(result: AuditResult, settings: Settings) -> Iterator[Plot]:
    """Draw each model's test score, joined to its score without the leak."""
    if not (scores := result.corrected_scores):
        return
    axes = style.create_row_axes(
        [score.model for score in scores], format_metric_name(result.metric)
    )
    positions = np.arange(len(scores))
    reported, values, lows, highs = np.array(
        [(score.reported, score.value, score.low, score.high) for score in scores], float
    ).T
    axes.hlines(positions, values, reported, style.LIGHT_GRAY, linestyles=":")
    axes.hlines(positions, lows, highs, style.BLUE)
    axes.plot(values, positions, "o", color=style.BLUE, gid="expected on new rows")
    axes.plot(reported, positions, "X", color=style.RED, markersize=7, gid="reported on test")
    caption = "Each model is refitted without the leak. Bars are 95% intervals."
    yield style.render_plot(axes, "Reported against corrected", caption)
