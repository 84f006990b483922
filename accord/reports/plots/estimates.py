"""Plots of subgroup and shift estimates."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, islice

import numpy as np

from accord.formatting import format_metric_name
from accord.reports.plots import style
from accord.reports.plots.style import Plot, Settings
from accord.reports.selection import (
    ASSISTED,
    MEAN_SHIFT,
    ORACLE,
    REAL,
    EstimatesByMethod,
    group_estimates,
    rank_estimates,
)
from accord.reports.text import format_value
from accord.results.commands import SliceResult
from accord.results.estimates import Estimate

MAX_GROUPS = 18
MAX_HEATMAPS, MAX_HEATMAP_ROWS, MAX_HEATMAP_COLUMNS = 3, 16, 8


def draw_subgroups(result: SliceResult, settings: Settings) -> Iterator[Plot]:
    """Draw the worst subgroups' estimates, with the interval of the assisted one."""
    labels: list[str] = []
    groups: list[EstimatesByMethod] = []
    for label, by_method in rank_estimates(result).items():
        if len(groups) < MAX_GROUPS and not math.isnan(by_method[ASSISTED].value):
            short_label = ", ".join(by_method[REAL].where.values())
            labels.append(short_label if short_label and settings.get("by") else label)
            groups.append(by_method)
    if not groups:
        return
    axes = style.create_row_axes(labels, format_metric_name(result.metric), 40)
    positions = np.arange(len(groups))
    methods = [method for method in (ASSISTED, REAL, ORACLE) if method in groups[0]]
    for index, method in enumerate(methods):
        values, lows, highs = style.stack_estimates(group[method] for group in groups)
        fill_style = "full" if method == ASSISTED else "none"
        line_style = style.get_series_style(index, linestyle="", fillstyle=fill_style)
        axes.plot(values, positions, gid=method, **line_style)
        if method == ASSISTED:
            axes.hlines(positions, lows, highs, style.BLUE)
    _draw_limit(axes.axvline, settings)
    caption = f"For {result.focus_model}, with the assisted estimate's 95% interval."
    yield style.render_plot(axes, "The weakest groups", caption)


def draw_subgroup_heatmaps(result: SliceResult, settings: Settings) -> Iterator[Plot]:
    """Draw a heatmap of the assisted estimate for the first pairs of `by` columns."""
    if not settings.get("by"):  # a search reports only some cells of a pair
        return
    estimates = [by_method[ASSISTED] for by_method in group_estimates(result).values()]
    columns = dict.fromkeys(
        column for estimate in estimates if len(estimate.where) == 1 for column in estimate.where
    )
    for pair in islice(combinations(columns, 2), MAX_HEATMAPS):
        cells = [estimate for estimate in estimates if set(estimate.where) == set(pair)]
        yield _draw_heatmap(result, pair, cells)


def _draw_heatmap(result: SliceResult, pair: Sequence[str], cells: Sequence[Estimate]) -> Plot:
    levels = {
        column: list(dict.fromkeys(cell.where[column] for cell in cells))[:MAX_HEATMAP_ROWS]
        for column in pair
    }
    x_column, y_column = sorted(pair, key=lambda column: len(levels[column]))
    x_levels, y_levels = levels[x_column][:MAX_HEATMAP_COLUMNS], levels[y_column]
    cell_values = {(cell.where[y_column], cell.where[x_column]): cell.value for cell in cells}
    values = np.array([[cell_values[y, x] for x in x_levels] for y in y_levels], float)
    losses = -values if result.higher_is_better else values
    shades = (losses - np.nanmin(losses)) / (np.nanmax(losses) - np.nanmin(losses) or 1)

    axes = style.create_row_axes(y_levels, x_column, 20)
    x_positions, y_positions = range(len(x_levels)), range(len(y_levels))
    axes.pcolormesh(
        x_positions, y_positions, shades, cmap="Oranges", vmin=0, vmax=1.7, edgecolors="white"
    )
    for (y, x), value in np.ndenumerate(values):
        text = "empty" if np.isnan(value) else format_value(value)
        axes.text(x, y, text, ha="center", va="center", size=8)
    labels = [style.format_label(level, 14) for level in x_levels]
    axes.set_xticks(x_positions, labels, rotation=30 if len("".join(labels)) > 36 else 0)
    caption = f"The assisted {format_metric_name(result.metric)}. Darker is worse."
    return style.render_plot(axes, f"{y_column} by {x_column}", caption)


def draw_shifts(result: SliceResult, settings: Settings) -> Iterator[Plot]:
    """Draw each method's interval for a single shift, or each method's curve for a sweep."""
    shifts = list(group_estimates(result).values())
    methods = [ASSISTED, *(method for method in shifts[0] if method not in (ASSISTED, MEAN_SHIFT))]
    if len(shifts) > 1:
        yield _draw_sweep(result, settings, shifts, methods)
        return
    values, lows, highs = style.stack_estimates(shifts[0][method] for method in methods)
    axes = style.create_row_axes(methods, format_metric_name(result.metric))
    axes.hlines(range(len(methods)), lows, highs, style.BLUE)
    axes.plot(values, range(len(methods)), "o", color=style.BLUE)
    _draw_limit(axes.axvline, settings)
    caption = f"For {result.focus_model}, with 95% intervals."
    yield style.render_plot(axes, "Each method's estimate", caption)


def _draw_sweep(
    result: SliceResult, settings: Settings, shifts: list[EstimatesByMethod], methods: list[str]
) -> Plot:
    column = next(iter(shifts[0][REAL].shift))
    # Each shift of a sweep is written as MEAN~STANDARD_DEVIATION.
    means = [float(shift[REAL].shift[column].partition("~")[0]) for shift in shifts]
    axes = style.create_axes(3.9, f"mean of {column}", format_metric_name(result.metric))
    for index, method in enumerate(methods):
        values, lows, highs = style.stack_estimates(shift[method] for shift in shifts)
        line_style = style.get_series_style(index, linewidth=1, markersize=3.5)
        if method in (ASSISTED, ORACLE):
            line_style |= {"linewidth": 2.2, "linestyle": "-", "zorder": 3}
        if method == ORACLE:
            line_style["color"] = "black"
        axes.plot(means, values, gid=method, **line_style)
        if method == ASSISTED:
            axes.fill_between(means, lows, highs, color=style.BLUE, alpha=0.15, linewidth=0)
    _draw_limit(axes.axhline, settings)
    caption = f"For {result.focus_model}. The band is the assisted estimate's 95% interval."
    return style.render_plot(axes, "The sweep", caption)


def _draw_limit(draw_line: Callable[..., object], settings: Settings) -> None:
    if (limit := settings.get("limit")) is not None:
        draw_line(limit, color=style.GRAY, linestyle=":", gid="limit")
