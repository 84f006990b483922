"""The audit's false-alarm rate on valid splits, its power on faulty ones, and its diagnoses."""

from dataclasses import dataclass, field
from itertools import islice, product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri
from sklearn.base import BaseEstimator

import accord
from benchmarks.models import create_user_model
from benchmarks.shapes import run_shapes
from benchmarks.trials import (
    FAULT_CAUSES,
    TABLES,
    VALID_SCENARIOS,
    BenchmarkTable,
    Record,
    apply_scenario,
    load_table,
    parse_arguments,
    partition_rows,
    run_trials,
)


@dataclass(frozen=True, kw_only=True)
class Part:
    """The number of valid and faulty pairs, their sizes, and the options of the audit."""

    valid_count: int = 108
    faulty_count: int = 0
    train_size: int = 1600
    test_size: int = 400
    spare_size: int = 0  # rows that are in neither set
    options: dict[str, Any] = field(default_factory=dict)


PARTS = {
    "default": Part(valid_count=360, faulty_count=360),
    "splits": Part(options={"scheme": "splits"}),
    "bootstrap": Part(options={"scheme": "bootstrap"}),
    "small": Part(train_size=200, test_size=100),
    "large": Part(train_size=5000, test_size=5000),
    "model": Part(faulty_count=120),
    "predictions": Part(faulty_count=120, spare_size=1600),
    "also": Part(faulty_count=120, spare_size=1600),
    "group": Part(faulty_count=120, options={"group": "person"}),
    "weight": Part(faulty_count=60, options={"weight": "sample_weight"}),
    "within": Part(valid_count=60, faulty_count=30, options={"protocol": "within"}),
    "seen": Part(valid_count=0, faulty_count=60, options={"suite": "none"}),
}


def expand_to_clusters(
    table: BenchmarkTable, rows: pd.DataFrame, first_person_id: int, rng: np.random.Generator
) -> pd.DataFrame:
    """Turn each row into a person with one to four visits, with noise on the numeric features."""
    people = rows.assign(person=[f"p{first_person_id + index}" for index in range(len(rows))])
    visits = people.loc[people.index.repeat(rng.integers(1, 5, len(rows)))].reset_index(drop=True)
    for name in rows.select_dtypes("number").columns.drop(table.target, errors="ignore"):
        visits[name] += rng.normal(0, 0.1 * table.rows[name].std(), len(visits))
    return visits


def add_weights(
    table: BenchmarkTable, rows: pd.DataFrame, rng: np.random.Generator
) -> pd.DataFrame:
    """Add log-normal weights with sigma 1, whose logarithm correlates 0.5 with the key feature."""
    feature = rows[table.key_feature]
    ranks = feature.rank(na_option="bottom").to_numpy()
    normal_scores = ndtri((ranks - 0.5) / len(rows))
    log_weights = 0.5 * normal_scores + np.sqrt(0.75) * rng.normal(size=len(rows))
    return rows.assign(sample_weight=np.exp(log_weights))


def add_predictions(
    model: BaseEstimator, table: BenchmarkTable, rows: pd.DataFrame
) -> pd.DataFrame:
    """Return `rows` with a `prediction` column, or a `prediction_CLASS` column for each class."""
    features = rows[model.feature_names_in_]
    if table.is_regression:
        return rows.assign(prediction=model.predict(features))
    probabilities = pd.DataFrame(model.predict_proba(features), rows.index, model.classes_)
    classes = sorted(table.rows[table.target].unique())
    return rows.join(probabilities.reindex(columns=classes, fill_value=0).add_prefix("prediction_"))


def select_prediction_columns(
    train: pd.DataFrame, test: pd.DataFrame, table: BenchmarkTable
) -> dict[str, list[str]]:
    """Return the audit's options, and renormalize in place over the classes in either set."""
    if table.is_regression:
        return {"predictions": ["prediction"], "ignore": []}
    present = {f"prediction_{label}" for label in {*train[table.target], *test[table.target]}}
    all_columns = [name for name in train if name.startswith("prediction_")]
    used_columns = [name for name in all_columns if name in present]
    for rows in (train, test):
        probabilities = rows[used_columns] + 1e-9
        rows[used_columns] = probabilities.div(probabilities.sum(axis=1), axis=0)
    unused_columns = [name for name in all_columns if name not in present]
    return {"predictions": used_columns, "ignore": unused_columns}


def run_audit_trial(
    table_directory: Path, part_name: str, table_name: str, scenario: str, seed: int
) -> Record:
    """Audit one train/test pair, and record the verdict and the first finding."""
    table, rng = load_table(table_directory, table_name), np.random.default_rng(seed)
    part = PARTS[part_name]
    test_size, options = part.test_size, dict(part.options)

    def fit_model(model_name: str, rows: pd.DataFrame) -> BaseEstimator:
        model = create_user_model(model_name, table.is_regression, seed)
        return model.fit(rows.drop(columns=table.target), rows[table.target])

    all_rows = add_weights(table, table.rows, rng) if part_name == "weight" else table.rows
    train, spare_rows, test_pool = partition_rows(all_rows, rng, part.train_size, part.spare_size)
    if part_name == "group":
        train = expand_to_clusters(table, train, 0, rng)
        test_pool = expand_to_clusters(table, test_pool[:3000], part.train_size, rng)
        person_ids = test_pool["person"].str[1:].astype(int)
        test_size = int((person_ids < part.train_size + part.test_size).sum())
    train, test = apply_scenario(table, scenario, train, test_pool, test_size, rng)
    match part_name:
        case "model":
            options["model"] = fit_model("boosting", train)
        case "seen":
            options["model"] = fit_model("forest", pd.concat([train, test]))
        case "predictions":
            model = fit_model("forest", spare_rows)
            train, test = (add_predictions(model, table, rows) for rows in (train, test))
            options |= select_prediction_columns(train, test, table)
        case "also":  # two additional valid sets, with any column that the scenario adds
            valid_scenario = scenario if scenario in VALID_SCENARIOS else "random_split"
            options["also"] = {
                name: apply_scenario(table, valid_scenario, train, rows, 800, rng)[1]
                for name, rows in (("a", spare_rows[:800]), ("b", spare_rows[800:]))
            }

    report = accord.audit(train, test, target=table.target, seed=seed, jobs=1, **options)
    has_failed = report.verdict == "fail"
    finding = report.data["findings"][0] if has_failed else {"cause": "", "columns": []}
    return {
        "table": table_name,
        "scenario": scenario,
        "seed": seed,
        "verdict": report.verdict,
        "failed_checks": sorted(set(report.checks.query("status == 'fail'")["id"])),
        "cause": finding["cause"],
        "is_cause_correct": finding["cause"] == FAULT_CAUSES.get(scenario),
        "is_column_correct": finding["columns"][:1] == [table.key_feature],
    }


def run_part(table_directory: Path, part_name: str, first_seed: int, scale: float) -> pd.DataFrame:
    """Run the part's trials, cycling through the tables and then the scenarios."""
    if part_name == "shapes":
        return run_shapes(first_seed, scale)
    part = PARTS[part_name]
    min_rows = part.train_size + part.test_size
    table_names = [
        name for name in TABLES if len(load_table(table_directory, name).rows) >= min_rows
    ]
    faulty_scenarios = ["random_split"] if part_name == "seen" else FAULT_CAUSES
    trials = []
    for scenarios, count in (
        (VALID_SCENARIOS, part.valid_count),
        (faulty_scenarios, part.faulty_count),
    ):
        trials += islice(product(range(count), scenarios, table_names), round(count * scale))
    calls = [
        (table_directory, part_name, table_name, scenario, first_seed + index)
        for index, (_, scenario, table_name) in enumerate(trials)
    ]
    return pd.DataFrame(run_trials(run_audit_trial, calls))


def print_summary(part_name: str, results: pd.DataFrame) -> None:
    def print_rate(label: str, outcomes: pd.Series) -> None:
        if len(outcomes):
            counts = f"({outcomes.sum()} of {len(outcomes)})"
            print(f"{part_name:12} {label:42} {outcomes.mean():6.1%}  {counts}", flush=True)

    if part_name == "shapes":
        has_failed = results["verdict"] == "fail"
        for shape_name, outcomes in has_failed.groupby(results["shape"], sort=False):
            print_rate(f"valid pairs that fail: {shape_name}", outcomes)
        print_rate("valid pairs that fail, with the ten models", has_failed[results["uses_suite"]])
        print_rate("valid pairs that fail", has_failed)
        return
    if part_name == "seen":
        is_detected = results["failed_checks"].map(lambda check_ids: "leakage.model" in check_ids)
        print_rate("leakage.model fails", is_detected)
        return
    valid = results[results["scenario"].isin(VALID_SCENARIOS)]
    faulty = results[results["scenario"].isin(list(FAULT_CAUSES))]
    print_rate("valid pairs that fail", valid["verdict"] == "fail")
    print_rate(
        "valid pairs that pass, except mammography",
        valid.query("table != 'mammography'")["verdict"] == "pass",
    )
    print_rate("faulty pairs that fail", faulty["verdict"] == "fail")
    print_rate("faulty pairs that pass", faulty["verdict"] == "pass")
    if part_name == "default":
        detected = faulty[faulty["verdict"] == "fail"]
        print_rate("first cause is the injected one", detected["is_cause_correct"])
        column_faults = detected[detected["scenario"].isin(["unit_change", "scrambled_column"])]
        print_rate("first column is the injected one", column_faults["is_column_correct"])
        failures = results.assign(has_failed=results["verdict"] == "fail")
        print(failures.pivot_table("has_failed", "scenario", "table").round(2).to_string())


def main() -> None:
    arguments = parse_arguments(__doc__, [*PARTS, "shapes"])
    for part_name in arguments.parts:
        results = run_part(arguments.table_directory, part_name, arguments.seed, arguments.scale)
        print_summary(part_name, results)


if __name__ == "__main__":
    main()
