"""ROC and precision-recall curves, the reliability diagram, the confusion matrix, and residuals."""

from collections.abc import Iterator, Sequence

import numpy as np

from accord.reports.plots import style
from accord.reports.plots.style import Plot, Settings
from accord.reports.selection import USER_MODEL
from accord.results.commands import AuditResult
from accord.results.estimates import Curves


def draw_curves(result: AuditResult, settings: Settings) -> Iterator[Plot]:
    """Draw the focus model's classification or regression diagnostics."""
    if not (curves := result.curves):
        return
    subject = _describe_model(curves[0], settings)
    rows = "every row. It was fitted on train" if curves[0].is_fitted else "held-out rows"
    roc_lines = {entry.set_name: entry.roc for entry in curves if entry.roc}
    precision_lines = {
        entry.set_name: entry.precision_recall for entry in curves if entry.precision_recall
    }
    for lines, title, x_label, y_label in (
        (roc_lines, "ROC curves", "false positive rate", "recall"),
        (precision_lines, "Precision and recall", "recall", "precision"),
    ):
        if len(lines) == len(curves):
            axes = style.create_axes(3, x_label, y_label)
            for index, (set_name, line) in enumerate(lines.items()):
                axes.plot(*line, gid=set_name, **style.get_series_style(index, marker=""))
            axes.set_ylim(0, 1.02)
            yield style.render_plot(axes, title, f"{subject}, on {rows}.")
    if curves[-1].reliability is not None:
        yield _draw_reliability(curves[-1], subject)
    if curves[-1].confusion_matrix is not None:
        yield _draw_confusion_matrix(curves[-1], subject)
    elif curves[-1].residual_quantiles is not None:
        yield _draw_residuals(curves, subject)


def _describe_model(curves: Curves, settings: Settings) -> str:
    if curves.model != USER_MODEL:
        return f"The best model, {curves.model}"
    if curves.is_fitted:
        return "Your fitted model"
    return "Refits of your model" if settings.get("model") else "Your model"


def _draw_reliability(curves: Curves, subject: str) -> Plot:
    probabilities, rates = np.array(curves.reliability)
    axes = style.create_axes(3, "mean predicted probability", "observed rate")
    upper_limit = min(1, 1.1 * max(probabilities.max(), rates.max()))
    axes.plot([0, upper_limit], [0, upper_limit], color=style.GRAY, linewidth=0.8)
    axes.plot(probabilities, rates, **style.get_series_style(0))
    scored_class = "positive" if len(curves.classes or ()) == 2 else "most likely"
    caption = (
        f"{subject}, by decile of the {scored_class} class's probability. "
        "On the diagonal, it is calibrated."
    )
    return style.render_plot(axes, f"Reliability in {curves.set_name}", caption)


def _draw_confusion_matrix(curves: Curves, subject: str) -> Plot:
    counts = np.array(curves.confusion_matrix)
    labels = [style.format_label(name, 14) for name in curves.classes or ()]
    axes = style.create_axes(2.4 + 0.15 * len(labels), "predicted", "true")
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1.2, edgecolors="white")
    for (y, x), count in np.ndenumerate(counts):
        if count or len(labels) < 6:
            color = "white" if shares[y, x] > 0.7 else "black"
            axes.text(x + 0.5, y + 0.5, f"{count:,}", ha="center", va="center", size=8, color=color)
    centers = np.arange(len(labels)) + 0.5
    axes.set_xticks(centers, labels, rotation=45 if len("".join(labels)) > 45 else 0)
    axes.set_yticks(centers, labels)
    axes.invert_yaxis()
    caption = f"{subject}. Shaded by the share of each true class."
    return style.render_plot(axes, f"Confusion matrix in {curves.set_name}", caption)


def _draw_residuals(curves: Sequence[Curves], subject: str) -> Plot:
    axes = style.create_axes(3, "prediction", "target minus prediction")
    axes.axhline(0, color=style.GRAY, linewidth=0.8)
    for index, entry in enumerate(curves):
        predictions = np.array(entry.mean_predictions)
        lows, medians, highs = np.array(entry.residual_quantiles).T
        line_style = style.get_series_style(index)
        color = line_style["color"]
        axes.fill_between(predictions, lows, highs, color=color, alpha=0.15, linewidth=0)
        axes.plot(predictions, medians, gid=entry.set_name, **line_style)
    caption = f"{subject}: the median, in a band that holds 80% of rows."
    return style.render_plot(axes, "Residuals", caption)
