"""`augment`: the coverage of its intervals, its time, and what each method gains."""

import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import accord
from accord.commands.augmentation import create_study
from accord.commands.slice_commands import load_slice_inputs
from accord.estimates.gains import MethodComparison, estimate_gain
from accord.metrics.registry import CLASSIFICATION_METRICS
from accord.options import parse_options
from accord.parallel import configure_workers
from benchmarks.trials import Record, get_seeds, parse_arguments, partition_rows, run_trials

# Each table's target, and its minority class.
TARGETS = {
    "mammography": ("calcification", None),
    "credit": ("Status", "bad"),
    "churn": ("churn", None),
}
COVERAGE_SIZES = {"mammography": (3000, 1200), "credit": (1000, 400), "churn": (1000, 500)}
COVERAGE_SEED_COUNT, DRAW_COUNT = 4, 10
METRIC_NAMES = ("roc_auc", "average_precision", "f1")
STUDY_GENERATORS = ("trees", "tvae", "ctgan")
STUDY_FOLD_COUNT = 2
STUDY_TRAIN_SHARE = 0.6
TIMING_RUN_COUNT = 2


def load_rows(table_directory: Path, table_name: str) -> pd.DataFrame:
    return pd.read_csv(table_directory / f"{table_name}.csv.gz")


def compare_methods(
    table_name: str, train: pd.DataFrame, test: pd.DataFrame, **option_values: object
) -> tuple[dict[str, MethodComparison], dict[str, str]]:
    """Fit every method once. Return the comparison and the focus model of each metric."""
    target, positive = TARGETS[table_name]
    options = parse_options(
        {"target": target, "positive": positive, "metric": "f1", **option_values}
    )
    inputs = load_slice_inputs(train, test, options)
    study = create_study(inputs.context, options)
    methods = study.predict_methods(inputs.generator_names, None).methods
    metrics = {name: CLASSIFICATION_METRICS[name] for name in METRIC_NAMES}
    focus_models = {
        name: inputs.context.replace_settings(metric=metric).select_focus_model(
            study.unchanged.splits["train"]
        )
        for name, metric in metrics.items()
    }
    comparisons = {name: MethodComparison(metric, methods) for name, metric in metrics.items()}
    return comparisons, focus_models


def select_entries(comparison: MethodComparison, indices: np.ndarray) -> MethodComparison:
    methods = {name: test.take_entries(indices) for name, test in comparison.methods.items()}
    return replace(comparison, methods=methods)


def check_intervals(test: MethodComparison, oracle: MethodComparison) -> list[bool]:
    """Return whether each interval on `test` contains the gain of the same fits on `oracle`."""
    metric, unchanged, is_covered = test.metric, test.methods["none"], []

    def score_oracle(method: str, model: str) -> float:
        rows = oracle.methods[method]
        scorer = metric.create_scorer(rows.labels, rows.predictions[model])
        return scorer.compute_score(rows.weights)

    for model in unchanged.predictions.keys() - {"baseline"}:
        unchanged_score = score_oracle("none", model)
        for method in test.list_candidates(model):
            after = test.methods[method].predictions[model]
            gain = estimate_gain(metric, unchanged, unchanged.predictions[model], after)
            oracle_gain = score_oracle(method, model) - unchanged_score
            is_covered.append(abs(gain.value - oracle_gain) <= gain.compute_half_width())
    return is_covered


def run_coverage_trial(table_directory: Path, table_name: str, seed: int) -> list[Record]:
    """Fit once, then divide the other rows `DRAW_COUNT` times into a test set and an oracle."""
    rng, (train_size, test_size) = np.random.default_rng(seed), COVERAGE_SIZES[table_name]
    train, pool = partition_rows(load_rows(table_directory, table_name), rng, train_size)
    records = []
    with configure_workers(1, None):
        comparisons, focus_models = compare_methods(table_name, train, pool, seed=seed)
        for _ in range(DRAW_COUNT):
            is_test = rng.permutation(len(pool)) < test_size
            for metric_name, comparison in comparisons.items():
                test = select_entries(comparison, np.flatnonzero(is_test))
                oracle = select_entries(comparison, np.flatnonzero(~is_test))
                is_covered = check_intervals(test, oracle)
                model = focus_models[metric_name]
                method = test.recommend_method(model)
                oracle_gain = oracle.compare_methods(model, "none", method).value
                records.append(
                    {
                        "table": table_name,
                        "metric": metric_name,
                        "test sets": 1,
                        "intervals": len(is_covered),
                        "covered": sum(is_covered),
                        "recommended": method != "none",
                        "wrongly": method != "none" and oracle_gain <= 0,
                    }
                )
    return records


def run_study_trial(table_directory: Path, table_name: str, seed: int) -> list[Record]:
    """Return each method's gains, for the focus model and averaged over the nine others."""
    rows = load_rows(table_directory, table_name)
    train_size = round(STUDY_TRAIN_SHARE * len(rows))
    train, test = partition_rows(rows, np.random.default_rng(seed), train_size)
    options = {"generator": STUDY_GENERATORS, "resamples": STUDY_FOLD_COUNT, "seed": seed}
    records = []
    with configure_workers(1, None):
        comparisons, focus_models = compare_methods(table_name, train, test, **options)
        for metric_name, comparison in comparisons.items():
            model, gains = focus_models[metric_name], pd.DataFrame(comparison.summarize_gains())
            mean_gains = gains[gains["model"] != "baseline"].groupby("method")["gain"].mean()
            recommended = comparison.recommend_method(model)
            for gain in gains[gains["model"] == model].to_dict("records"):
                records.append(
                    {"table": table_name, "seed": seed, "metric": metric_name}
                    | gain
                    | {"mean gain": mean_gains[gain["method"]], "recommended": recommended}
                )
    return records


def measure_time(table_directory: Path, seed: int) -> None:
    """Print the least CPU time of each command, which excludes the imports of the first run."""
    rows = load_rows(table_directory, "mammography")
    train, test = partition_rows(rows, np.random.default_rng(seed), round(0.8 * len(rows)))
    seconds: dict[str, list[float]] = {"audit": [], "augment": []}
    for _ in range(TIMING_RUN_COUNT):
        for command, times in seconds.items():
            start_time = time.process_time()
            getattr(accord, command)(train, test, target="calcification", seed=seed, jobs=1)
            times.append(time.process_time() - start_time)
    audit, augment = map(min, seconds.values())
    print(f"audit {audit:.2f} s, augment {augment:.2f} s: {augment / audit:.1f} times")


def main() -> None:
    """The part `study` needs SDV, and runs only if it is named."""
    arguments = parse_arguments(__doc__, ["coverage", "time"])
    directory = arguments.table_directory
    if "time" in arguments.parts:
        measure_time(directory, arguments.seed)
    for part, run_trial, seed_count in (
        ("coverage", run_coverage_trial, COVERAGE_SEED_COUNT),
        ("study", run_study_trial, 1),
    ):
        if part not in arguments.parts:
            continue
        seeds = get_seeds(arguments.seed, seed_count, arguments.scale)
        calls = [(directory, name, seed) for seed in seeds for name in TARGETS]
        results = pd.DataFrame([row for rows in run_trials(run_trial, calls) for row in rows])
        if part == "coverage":
            results = results.groupby(["table", "metric"], sort=False).sum()
            results["coverage"] = results["covered"] / results["intervals"]
        print(results.round(3).to_string())


if __name__ == "__main__":
    main()
