"""Error rates of `privacy.memorization`, on copied rows, fresh real rows and the default generator.

Each trial samples a training set, a test set and disjoint fresh rows from one public table.
"""

from collections.abc import Callable
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from accord.checks.privacy.memorization import check_memorization
from accord.commands.synthesize import run_synthesize
from accord.options import parse_options
from accord.synthetic.trees import fit_trees
from benchmarks.trials import (
    TABLES,
    Record,
    get_seeds,
    load_table,
    parse_arguments,
    partition_rows,
    run_trials,
)

SIZES = ((1600, 400), (300, 150), (2400, 1200))  # of the training and test sets
FRESH_ROW_COUNT = 1000
SYNTHESIS_SIZES = (100, 300, 2000)


def load_typed_rows(table_directory: Path, table_name: str) -> pd.DataFrame:
    """Return the table with float and categorical columns, as Accord types it."""
    table = load_table(table_directory, table_name)
    dtypes = dict.fromkeys(table.rows, "category")
    dtypes |= dict.fromkeys(table.rows.select_dtypes("number"), "float64")
    return table.rows.astype(dtypes if table.is_regression else dtypes | {table.target: "category"})


def add_noise(rows: pd.DataFrame, scale: float, rng: np.random.Generator) -> pd.DataFrame:
    """Add normal noise of `scale` standard deviations to every numeric column."""
    numbers = rows.select_dtypes("number")
    return rows.assign(**numbers + scale * numbers.std().values * rng.normal(size=numbers.shape))


def mix_rows(
    copies: pd.DataFrame, fresh: pd.DataFrame, share: float, rng: np.random.Generator
) -> pd.DataFrame:
    """Return as many rows as `fresh`, of which `share` are sampled from `copies`."""
    count = round(share * len(fresh))
    return pd.concat([copies.sample(count, replace=True, random_state=rng), fresh[count:]])


def run_detection_trial(table_directory: Path, table_name: str, seed: int) -> Record:
    """Return whether each kind of synthetic table fails. The copied set alternates by `seed`."""
    rng, sizes = np.random.default_rng(seed), SIZES[seed % len(SIZES)]
    rows = load_typed_rows(table_directory, table_name)
    train, test, fresh, _ = partition_rows(rows, rng, *sizes, FRESH_ROW_COUNT)
    copied = (test, train)[seed % 2]
    edited_column = rng.choice(rows.select_dtypes("number").columns)
    tables = {
        "fresh": fresh,
        "trees": fit_trees(test, seed).sample(10 * len(test), rng),
        "1% noise": add_noise(copied, 0.01, rng),
        "10% verbatim": mix_rows(copied, fresh, 0.1, rng),
        "20% noise": add_noise(copied, 0.2, rng),
        "edited column": copied.assign(**{edited_column: rng.permutation(copied[edited_column])}),
        "20% with 1% noise": mix_rows(add_noise(copied, 0.01, rng), fresh, 0.2, rng),
    }
    real_tables = {"test": test, "train": train}
    return {"table": table_name} | {
        name: check_memorization(name, table, real_tables, seed).record.is_memorized
        for name, table in tables.items()
    }


def run_fresh_trial(table_directory: Path, table_name: str, seed: int) -> Record:
    """Return whether fresh real rows fail, against two real sets and against one."""
    rng, sizes = np.random.default_rng(seed), SIZES[seed % len(SIZES)]
    rows = load_typed_rows(table_directory, table_name)
    train, test, fresh, _ = partition_rows(rows, rng, *sizes, FRESH_ROW_COUNT)
    real_sets = {"two sets": {"test": test, "train": train}, "one set": {"test": test}}
    return {"table": table_name} | {
        name: check_memorization("fresh", fresh, real_tables, seed).record.is_memorized
        for name, real_tables in real_sets.items()
    }


def run_synthesis_trial(table_directory: Path, table_name: str, seed: int) -> Record:
    """Return whether `synthesize` fails, without a condition and with a rare value as one."""
    table = load_table(table_directory, table_name)
    rows = table.rows.sample(SYNTHESIS_SIZES[seed % len(SYNTHESIS_SIZES)], random_state=seed)
    column = (
        rows.select_dtypes(exclude="number").columns[0] if table.is_regression else table.target
    )
    conditions = {"all rows": None, "where": {column: rows[column].value_counts().index[-1]}}
    record: Record = {"table": table_name}
    for name, where in conditions.items():
        options = parse_options({"rows": 2000, "where": where, "seed": seed})
        record[name] = run_synthesize(rows, options).result.verdict == "fail"
    return record


# Each part's trial function, and its seed count for each table.
PARTS: dict[str, tuple[Callable[[Path, str, int], Record], int]] = {
    "detection": (run_detection_trial, 12),
    "fresh": (run_fresh_trial, 48),
    "synthesize": (run_synthesis_trial, 12),
}


def main() -> None:
    arguments = parse_arguments(__doc__, PARTS)
    for part_name in arguments.parts:
        run_trial, seed_count = PARTS[part_name]
        seeds = get_seeds(arguments.seed, seed_count, arguments.scale)
        calls = product([arguments.table_directory], TABLES, seeds)
        results = pd.DataFrame(run_trials(run_trial, calls)).set_index("table")
        rates = results.groupby("table").mean().T.assign(all=results.mean())
        print(f"{part_name}: the share of {len(results)} trials that fail")
        print(rates.round(3).to_string(), flush=True)


if __name__ == "__main__":
    main()
