"""Simulated drift in adult's age: false alarms in steady years, and the detection delay."""

from pathlib import Path

import numpy as np
import pandas as pd

import accord
from benchmarks.trials import (
    Record,
    get_seeds,
    load_table,
    parse_arguments,
    partition_rows,
    run_trials,
)

SEED_COUNT = 100
MIN_GROUP_ROWS = 100  # in the steady years
GROUP_COLUMNS = ["income", "marital_status"]


def compute_moment_z_scores(steady_rows: pd.DataFrame, source_rows: pd.DataFrame) -> np.ndarray:
    """Return the absolute z-scores of each large group's mean and variance of age."""
    source_groups = source_rows.groupby(GROUP_COLUMNS)["age"]
    z_scores = []
    for key, stream_ages in steady_rows.groupby(GROUP_COLUMNS)["age"]:
        if len(stream_ages) < MIN_GROUP_ROWS:
            continue
        ages = (stream_ages, source_groups.get_group(key))
        squared_deviations = [(values - values.mean()) ** 2 for values in ages]
        for observed, expected in (ages, squared_deviations):
            standard_error = expected.std() / np.sqrt(len(observed))
            z_scores.append((observed.mean() - expected.mean()) / standard_error)
    return np.abs(z_scores)


def run_monitoring_trial(table_directory: Path, draw: str, seed: int) -> Record:
    """Monitor a stream of five steady and five drifting years, resampled from held-out rows."""
    rows = load_table(table_directory, "adult").rows
    train, held_out = partition_rows(rows, np.random.default_rng(seed), 8400)
    options = {"target": "income", "seed": seed, "jobs": 1}
    stream = accord.drift(held_out, "age", draw=draw, **options)
    report = accord.monitor(train, stream, time="date", every="year", **options)
    alarms = [report.data["sets"][str(year)]["verdict"] == "fail" for year in range(2020, 2030)]
    mean_ages = stream.groupby(stream["date"].dt.year)["age"].mean()
    z_scores = compute_moment_z_scores(stream[stream["date"] < "2025"], held_out)
    return {
        "rows": len(stream),
        "moments within two standard errors": (z_scores < 1.96).mean(),
        "mean age rises every drifting year": (mean_ages.loc[2024:].diff()[1:] > 0).all(),
        "alarm in a steady year": any(alarms[:5]),
    } | {f"detected by drifting year {year}": any(alarms[5 : 5 + year]) for year in range(1, 6)}


def main() -> None:
    arguments = parse_arguments(__doc__, ["empirical", "normal"])
    seeds = get_seeds(arguments.seed, SEED_COUNT, arguments.scale)
    for draw in arguments.parts:
        calls = [(arguments.table_directory, draw, seed) for seed in seeds]
        results = pd.DataFrame(run_trials(run_monitoring_trial, calls))
        print(f"{draw}, {len(seeds)} seeds")
        print(results.mean().round(3).to_string(), flush=True)


if __name__ == "__main__":
    main()
