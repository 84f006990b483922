"""How often `model.fitted` fails broken and sound fitted models.

Each trial cross-validates one model once, and checks every artifact against those refits.
"""

import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from accord.checks.artifact.fitted import FITTED_MODEL
from accord.checks.inputs import AuditInputs
from accord.checks.leakage.training_set import inspect_resampling
from accord.commands.audit_inputs import load_audit_splits
from accord.commands.context import create_context
from accord.harness.cross_validation import cross_predict, predict_fitted_model
from accord.options import parse_options
from accord.parallel import configure_workers
from accord.suites.probing import load_user_model
from benchmarks.trials import (
    TABLES,
    Record,
    create_trial,
    get_seeds,
    load_table,
    parse_arguments,
    run_trials,
)

MODEL_NAMES = ("linear", "forest", "boosting")
SOUND_KINDS = ("all_rows", "half_rows", "oversampled")
BROKEN_KINDS = ("inverted_labels", "shuffled_labels", "constant", "column_order")
# `refits` compares an artifact with its refits, and `references` with the reference models.
PARTS = ("refits", "references")


@dataclass(frozen=True)
class PredictOnly:
    """Hides `fit`, as a native model file does."""

    model: Any

    def __getattr__(self, name: str) -> Any:
        if name not in ("predict", "predict_proba", "classes_"):
            raise AttributeError(name)
        return getattr(self.model, name)


def create_model(model_name: str, is_regression: bool, seed: int) -> Any:
    if model_name == "linear":
        return make_pipeline(StandardScaler(), Ridge() if is_regression else LogisticRegression())
    if model_name == "forest":
        forest_type = RandomForestRegressor if is_regression else RandomForestClassifier
        return forest_type(20, max_features=0.4, min_samples_leaf=2, random_state=seed)
    booster_type = LGBMRegressor if is_regression else LGBMClassifier
    return booster_type(n_estimators=30, num_leaves=12, n_jobs=1, verbose=-1, random_state=seed)


def fit_artifact(
    model: Any, kind: str, inputs: np.ndarray, labels: np.ndarray, rng: np.random.Generator
) -> Any:
    """Return a clone of `model` that is fitted on arrays, as `kind` requires."""
    indices = np.arange(len(labels))
    values, codes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    is_regression = len(values) > 20
    match kind:
        case "half_rows":
            indices = rng.permutation(indices)[: len(indices) // 2]
        case "oversampled":  # a bootstrap sample, with balanced classes
            weights = np.ones(len(labels)) if is_regression else 1 / counts[codes]
            indices = rng.choice(indices, len(indices), p=weights / weights.sum())
        case "inverted_labels":
            labels = values[::-1][codes]
        case "shuffled_labels":
            labels = rng.permutation(labels)
        case "constant":
            inputs = np.zeros_like(inputs)
        case "column_order":  # no column keeps its position
            order = rng.permutation(inputs.shape[1])
            inputs = inputs[:, np.roll(order, 1)[np.argsort(order)]]
    return clone(model).fit(inputs[indices], labels[indices])


def run_trial(directory: Path, table_name: str, part: str, seed: int) -> list[Record]:
    warnings.simplefilter("ignore")
    table, rng = load_table(directory, table_name), np.random.default_rng(seed)
    features = table.rows.drop(columns=table.target)
    text_columns = features.select_dtypes(exclude="number")
    rows = table.rows.assign(**{name: pd.factorize(features[name])[0] for name in text_columns})
    train, test = create_trial(replace(table, rows=rows.dropna()), "random_split", seed)
    inputs, labels = train[features.columns].to_numpy(float), train[table.target].to_numpy()
    task = "regression" if table.is_regression else None
    options = parse_options({"target": table.target, "task": task, "seed": seed})
    resampling = inspect_resampling(load_audit_splits(train, test, options))
    dataset, splits = resampling.dataset, list(resampling.dataset.splits.values())
    records, predictions = [], None
    for model_name in MODEL_NAMES:
        model = create_model(model_name, table.is_regression, seed)
        changes = {"model": model, "suite": "none"} if part == "refits" else {}
        context, _ = create_context(dataset, replace(options, **changes), splits)
        if predictions is None or part == "refits":
            with configure_workers(1, None):
                predictions = cross_predict(context.harness, splits, None)
        for kind in (*SOUND_KINDS, *BROKEN_KINDS):
            artifact = fit_artifact(model, kind, inputs, labels, rng)
            artifact = artifact if part == "refits" else PredictOnly(artifact)
            user_model = load_user_model(artifact, dataset.schema, splits[0], None, seed)
            audit_inputs = AuditInputs(
                context=replace(context, harness=replace(context.harness, user_model=user_model)),
                cross_predictions=predictions,
                fitted_predictions={
                    split.name: predict_fitted_model(user_model, dataset.schema, split)
                    for split in splits
                },
                resampling=resampling,
                pair_results=(),
            )
            (result,) = FITTED_MODEL.evaluate(audit_inputs)
            record = {"part": part, "table": table_name, "model": model_name, "kind": kind}
            records.append(record | {"fails": result.status == "fail", "share": result.statistic})
    return records


def main() -> None:
    arguments = parse_arguments(__doc__, PARTS)
    calls = [
        (arguments.table_directory, table_name, part, seed)
        for part in arguments.parts
        for table_name in TABLES
        for seed in get_seeds(arguments.seed, 4, arguments.scale)
    ]
    results = pd.DataFrame([record for trial in run_trials(run_trial, calls) for record in trial])
    results["is_broken"] = results["kind"].isin(BROKEN_KINDS)
    for keys in (["part", "is_broken", "kind"], ["part", "is_broken"]):
        summary = results.groupby(keys)["fails"].agg(failed="sum", trials="size", rate="mean")
        print(summary.round(3).to_string(), end="\n\n")
    errors = results[results["fails"] != results["is_broken"]]
    print("Wrong results, with the share of skill retained:", errors.round(2).to_string(), sep="\n")


if __name__ == "__main__":
    main()
