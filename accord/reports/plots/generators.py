"""Plots of the generators' errors and training losses."""

from collections.abc import Iterator

import numpy as np

from accord.formatting import format_metric_name
from accord.reports.plots import style
from accord.reports.plots.style import Plot, Settings
from accord.results.commands import GeneratorsResult, SynthesisResult


def draw_errors(result: GeneratorsResult, settings: Settings) -> Iterator[Plot]:
    """Draw each generator's error with its interval, above the error of the real test rows."""
    generators = result.generators
    names = [*(generator.name for generator in generators), "real test rows"]
    agreements = [*(generator.agreement for generator in generators), result.real_agreement]
    errors = np.nan_to_num([agreement.error if agreement else 0 for agreement in agreements])
    axes = style.create_row_axes(names, f"mean error in {format_metric_name(result.metric)}")
    colors = [style.BLUE] * len(generators) + [style.LIGHT_GRAY]
    axes.barh(range(len(names)), errors, 0.6, color=colors)
    lows = np.array([generator.error_low for generator in generators], float)
    highs = np.array([generator.error_high for generator in generators], float)
    axes.hlines(range(len(generators)), lows, highs, "black")
    caption = "The mean absolute difference between the models' scores on each set and the oracle."
    yield style.render_plot(axes, "Error against the oracle", caption)


def draw_losses(result: GeneratorsResult | SynthesisResult, settings: Settings) -> Iterator[Plot]:
    """Draw the training losses of each generator that has any."""
    for generator in result.generators:
        if not generator.losses:
            continue
        axes = style.create_axes(2.7, "share of training", "loss")
        for index, (name, losses) in enumerate(generator.losses.items()):
            progress = np.linspace(0, 1, len(losses))
            axes.plot(progress, losses, gid=name, **style.get_series_style(index, marker=""))
        caption = "If a loss has not converged, raise --epochs."
        yield style.render_plot(axes, f"Training of {generator.name}", caption)
