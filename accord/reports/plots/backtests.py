"""The plot of backtests and the out-of-time test on a time axis."""

from collections.abc import Iterator

import numpy as np
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from accord.formatting import format_metric_name, format_model_name
from accord.reports.plots import style
from accord.reports.plots.style import Plot, Settings
from accord.results.commands import AuditResult

SECONDS_PER_DAY = 86_400


def draw_backtests(result: AuditResult, settings: Settings) -> Iterator[Plot]:
    """Draw each window's score across its period, with its interval and the baseline's score."""
    if (backtests := result.backtests) is None:
        return
    x_label = ", ".join(backtests.time_columns) or "row order"
    axes = style.create_axes(3.4, x_label, format_metric_name(result.metric))
    starts, ends, values, lows, highs, baseline_values = np.array(
        [
            (window.start, window.end, window.value, window.low, window.high, window.baseline_value)
            for window in backtests.windows
        ],
        float,
    ).T
    if backtests.has_dates:  # Matplotlib counts days since 1970
        starts, ends = starts / SECONDS_PER_DAY, ends / SECONDS_PER_DAY
        locator = AutoDateLocator(minticks=3, maxticks=7)
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    elif (starts % 1 == 0).all():
        axes.locator_params("x", integer=True)
    centers, is_test = (starts + ends) / 2, np.array([item.is_test for item in backtests.windows])
    for mask, name, color, marker in (
        (~is_test, "backtest", style.BLUE, "o"),
        (is_test, "out-of-time test", style.RED, "D"),
    ):
        axes.hlines(values[mask], starts[mask], ends[mask], color, linewidth=1)
        axes.vlines(centers[mask], lows[mask], highs[mask], color, linewidth=1)
        axes.plot(centers[mask], values[mask], marker, color=color, gid=name)
    axes.plot(
        centers, baseline_values, "x:", color=style.GRAY, gid=f"{backtests.baseline} baseline"
    )
    caption = (
        f"For {format_model_name(backtests.model)}, with 95% intervals. "
        "Each backtest is predicted from earlier rows only."
    )
    yield style.render_plot(axes, "Backtests and the out-of-time test", caption)
