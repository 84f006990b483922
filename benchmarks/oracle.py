"""Train/test/oracle splits, and ground truth that is computed independently of Accord."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import norm
from sklearn.model_selection import cross_val_predict

import accord
from benchmarks.models import create_user_model
from benchmarks.trials import BenchmarkTable, Record, load_table, partition_rows

TRAIN_SIZE, TEST_SIZE = 8400, 2100
Z95 = 1.96


@dataclass(frozen=True, kw_only=True)
class OracleSplit:
    """One random partition of `table`, and optionally a fitted model."""

    table: BenchmarkTable
    train: pd.DataFrame
    test: pd.DataFrame
    oracle: pd.DataFrame
    seed: int
    model: Any = None

    def fit_model(self, model_name: str, rows: pd.DataFrame | None = None) -> OracleSplit:
        """Return a copy with a model fitted on `rows`, by default the training set."""
        rows, target = self.train if rows is None else rows, self.table.target
        model = create_user_model(model_name, self.table.is_regression, self.seed)
        return replace(self, model=model.fit(rows.drop(columns=target), rows[target]))

    def score_rows(self, rows: pd.DataFrame, *, out_of_fold: bool = False) -> np.ndarray:
        """Return each row's absolute error, or for classification 1 if it is correct."""
        features, y_true = rows.drop(columns=self.table.target), rows[self.table.target].to_numpy()
        if out_of_fold:
            y_pred = cross_val_predict(self.model, features, y_true)
        else:
            y_pred = self.model.predict(features)
        if self.table.is_regression:
            return np.abs(y_pred - y_true)
        return (y_pred == y_true).astype(float)

    def run_command(self, command: str, **options: Any) -> accord.Report:
        """Run an Accord command with the metric that is the mean of `score_rows`."""
        if self.model:
            options |= {"model": self.model, "suite": "none"}
        return getattr(accord, command)(
            self.train,
            self.test,
            target=self.table.target,
            metric="mean_absolute_error" if self.table.is_regression else "accuracy",
            seed=self.seed,
            jobs=1,
            **options,
        )


def create_oracle_split(table_directory: Path, table_name: str, seed: int) -> OracleSplit:
    table = load_table(table_directory, table_name)
    rng = np.random.default_rng(seed)
    train, test, oracle = partition_rows(table.rows, rng, TRAIN_SIZE, TEST_SIZE)
    return OracleSplit(table=table, train=train, test=test, oracle=oracle, seed=seed)


def group_estimates(report: accord.Report) -> dict[str, dict[str, Record]]:
    """Return the report's estimates by subgroup or shift, and then by method."""
    estimates_by_slice: dict[str, dict[str, Record]] = {}
    for estimate in report.data["estimates"]:
        slice_key = str(estimate["where"] | estimate["shift"])
        estimates_by_slice.setdefault(slice_key, {})[estimate["method"]] = estimate
    return estimates_by_slice


def covers_value(estimate: Record, oracle_value: float, oracle_standard_error: float) -> bool:
    """Return whether the interval, widened by the oracle's own error, covers `oracle_value`."""
    bound = estimate["high"] if oracle_value > estimate["value"] else estimate["low"]
    half_width = np.hypot(bound - estimate["value"], Z95 * oracle_standard_error)
    return bool(abs(oracle_value - estimate["value"]) <= half_width)


def covers_oracle(estimates: dict[str, Record]) -> bool:
    """Return whether one slice's `assisted` interval covers its `oracle` estimate."""
    oracle = estimates["oracle"]
    standard_error = (oracle["high"] - oracle["low"]) / (2 * Z95)
    return covers_value(estimates["assisted"], oracle["value"], standard_error)


def get_subgroup_mask(rows: pd.DataFrame, where: dict[str, str]) -> np.ndarray:
    """Return the mask of `rows` that have the category or bin label of each column in `where`."""
    mask = np.ones(len(rows), bool)
    for name, label in where.items():
        if label == "(missing)":
            mask &= rows[name].isna()
        elif pd.api.types.is_numeric_dtype(rows[name]):
            mask &= rows[name].between(*_parse_bin_label(label), "right")
        else:
            mask &= rows[name] == label
    return np.asarray(mask)


def compute_normal_weights(values: pd.Series, spec: str) -> np.ndarray:
    """Return weights that sum to 1 and give `values` the normal distribution `MEAN~STD`."""
    mean, std = map(float, spec.split("~"))
    bins = values if values.nunique() <= 100 else pd.qcut(values, 100, duplicates="drop")
    codes = pd.factorize(bins, sort=True)[0]
    centers = np.bincount(codes, values) / np.bincount(codes)
    edges = np.r_[values.min(), (centers[1:] + centers[:-1]) / 2, values.max()]
    weights = (np.diff(norm.cdf(edges, mean, std)) / np.bincount(codes))[codes]
    return weights / weights.sum()


def _parse_bin_label(label: str) -> tuple[float, float]:
    """Return the bounds of `(1, 2]`, `<= 1` or `> 2`."""
    bounds = [float(bound) for bound in label.strip("(]<=> ").split(", ")]
    low = -np.inf if label.startswith("<") else bounds[0]
    high = np.inf if label.startswith(">") else bounds[-1]
    return low, high
