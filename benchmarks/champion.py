"""Error rates of `model.champion` on 2,000 test rows, and its agreement with DeLong's test.

Models are fitted on 1,500 rows. The other rows of the table are the population: they define the
true difference, and each trial samples its test set from them with replacement.
"""

from pathlib import Path
from statistics import NormalDist

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

from accord.checks.champion import CHAMPION_MODEL, check_champion, compare_with_champion
from accord.commands.audit_inputs import load_audit_splits
from accord.commands.context import create_context
from accord.estimates.champion_subgroups import add_worse_subgroups
from accord.harness.design import create_design
from accord.harness.predictions import RowPredictions
from accord.metrics.base import Predictions
from accord.options import parse_options
from accord.suites.model import USER_MODEL
from benchmarks.trials import TABLES, Record, get_seeds, load_table, parse_arguments, run_trials

TRAIN_ROW_COUNT, TEST_ROW_COUNT = 1500, 2000
MAX_POPULATION_ROWS = 20_000
AUC_LOSS = 0.04
FIT_COUNT, SAMPLE_COUNT = 4, 50  # fits for each table, and test sets for each fit
CHECKED_SAMPLE_COUNT = 10  # of those, for DeLong's test and the subgroup search
COMPARISON_COUNT = 2  # the pair of sets and the champion share alpha


def compute_delong_interval(
    is_positive: ArrayLike, challenger: ArrayLike, champion: ArrayLike
) -> tuple[float, float, float]:
    """Return the AUC difference and its 95% interval, from every pair of rows (DeLong, 1988)."""
    is_positive, wins = np.asarray(is_positive, bool), []
    for scores in map(np.asarray, (challenger, champion)):
        wins.append((np.sign(scores[is_positive, None] - scores[~is_positive]) + 1) / 2)
    differences = wins[0] - wins[1]
    components = differences.mean(axis=1), differences.mean(axis=0)
    variance = sum(values.var(ddof=1) / len(values) for values in components)
    half_width = NormalDist().inv_cdf(0.975) * np.sqrt(variance)
    return differences.mean(), differences.mean() - half_width, differences.mean() + half_width


def degrade_scores(
    y_true: np.ndarray, scores: np.ndarray, auc: float, rng: np.random.Generator
) -> np.ndarray:
    """Add the normal noise to the log odds of `scores` that lowers their ROC AUC to `auc`."""
    log_odds, noise = logit(scores.clip(0.005, 0.995)), rng.normal(size=len(scores))
    scale = brentq(lambda x: roc_auc_score(y_true, log_odds + x * noise) - auc, 0, 50, xtol=1e-3)
    return expit(log_odds + scale * noise)


def run_fit(table_directory: Path, name: str, seed: int) -> list[Record]:
    """Fit a champion and two challengers, and judge them on `SAMPLE_COUNT` test sets."""
    table, rng = load_table(table_directory, name), np.random.default_rng(seed)
    rows = table.rows.sample(frac=1, random_state=rng)[: TRAIN_ROW_COUNT + MAX_POPULATION_ROWS]
    target = rows.pop(table.target)
    is_binary = target.nunique() == 2
    y_true = (target == target.max() if is_binary else target > target.median()).to_numpy(int)
    features = pd.get_dummies(rows).to_numpy(float)
    champion, reseeded = (
        RandomForestClassifier(50, min_samples_leaf=3, random_state=2 * seed + index)
        .fit(features[:TRAIN_ROW_COUNT], y_true[:TRAIN_ROW_COUNT])
        .predict_proba(features[TRAIN_ROW_COUNT:])[:, 1]
        for index in range(2)
    )
    options = parse_options({"target": "y", "group": "none", "time": "none"})
    rows = rows.assign(y=y_true)
    dataset = load_audit_splits(rows[:TRAIN_ROW_COUNT], rows[TRAIN_ROW_COUNT:], options)
    splits = list(dataset.splits.values())
    settings = create_context(dataset, options, splits, COMPARISON_COUNT)[0].settings
    population = dataset.splits["test"]
    champion_auc = roc_auc_score(population.labels, champion)
    worse = degrade_scores(population.labels, reseeded, champion_auc - AUC_LOSS, rng)

    records = []
    for scenario, challenger in {"another seed": reseeded, "0.04 worse": worse}.items():
        true_difference = roc_auc_score(population.labels, challenger) - champion_auc
        predictions = {
            model: Predictions.from_probabilities(np.column_stack([1 - scores, scores]))
            for model, scores in {USER_MODEL: challenger, CHAMPION_MODEL: champion}.items()
        }
        for sample_index in range(SAMPLE_COUNT):
            indices = rng.integers(len(population), size=TEST_ROW_COUNT)
            test = population.select_rows(indices)
            test_rows = RowPredictions(
                split=test,
                row_indices=np.arange(len(test)),
                y_true=test.y_true,
                design=create_design(test),
                predictions={model: values[indices] for model, values in predictions.items()},
                weights=np.ones(len(test)),
            )
            comparison = compare_with_champion(test_rows, settings)
            record = {
                "scenario": scenario,
                "table": name,
                "fails": check_champion(comparison, "test", settings).status == "fail",
                "covers": comparison.low <= true_difference <= comparison.high,
            }
            if sample_index < CHECKED_SAMPLE_COUNT:
                expected = compute_delong_interval(
                    test.labels, challenger[indices], champion[indices]
                )
                actual = comparison.difference, comparison.low, comparison.high
                record["delong_error"] = np.abs(np.subtract(actual, expected)).max()
                subgroups = add_worse_subgroups(comparison, test_rows, settings).subgroups
                record["lists_subgroup"] = float(bool(subgroups))
            records.append(record)
    return records


def main() -> None:
    arguments = parse_arguments(__doc__, TABLES)
    seeds = get_seeds(arguments.seed, FIT_COUNT, arguments.scale)
    calls = [(arguments.table_directory, name, seed) for name in arguments.parts for seed in seeds]
    records = pd.DataFrame([record for batch in run_trials(run_fit, calls) for record in batch])
    records = pd.concat([records, records.assign(table="all")])
    summary = records.groupby(["scenario", "table"], sort=False).agg(
        trials=("fails", "size"),
        fails=("fails", "mean"),
        covers=("covers", "mean"),
        delong_error=("delong_error", "max"),
        lists_subgroup=("lists_subgroup", "mean"),
    )
    print(summary.sort_index(level=0, sort_remaining=False).to_string(float_format="{:.3g}".format))


if __name__ == "__main__":
    main()
