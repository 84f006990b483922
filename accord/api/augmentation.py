"""The function that compares methods of handling class imbalance."""

from typing import Any

from accord.api.commands import COMMANDS, register_command
from accord.api.types import (
    Assignments,
    FilePath,
    Generators,
    MetricSpec,
    OutputPaths,
    TableSource,
    Texts,
)
from accord.options import DEFAULTS
from accord.reports.report import Report


@register_command("target")
def augment(
    train: TableSource | None = None,
    test: TableSource | None = None,
    target: str | None = None,
    *,
    generator: Generators | None = None,
    epochs: int | None = None,
    constraint: Texts | None = None,
    task: str | None = None,
    metric: MetricSpec | None = None,
    cost: Assignments | None = None,
    positive: Any = None,
    threshold: float | None = None,
    model: Any = None,
    predictions: Any = None,
    suite: str | None = None,
    scheme: str | None = None,
    resamples: int | None = None,
    repeats: int = DEFAULTS.repeats,
    group: str | None = None,
    time: str | None = None,
    weight: str | None = None,
    ignore: Texts | None = None,
    config: FilePath | None = None,
    out: OutputPaths | None = None,
    type: Assignments | None = None,
    names: Texts | None = None,
    decimal: str | None = None,
    separator: str | None = None,
    sheet: str | None = None,
    seed: int = DEFAULTS.seed,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Report:
    """Do synthetic minority rows improve the model?

    Compares no change, a tuned threshold, class weights, random oversampling, SMOTE and each
    generator. Each is fitted inside the folds of `train`, and scored on `test`. The report has no
    verdict. `predictions` is refused, because the models must be refitted.
    """
    return COMMANDS["augment"].run_command(locals())[0]
