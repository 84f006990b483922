"""Valid splits of generated tables whose targets or widths are unusual."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtr
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeRegressor

import accord
from benchmarks.trials import Record, run_trials

SUITE_INTERVAL = 20  # every twentieth trial fits the ten models, which take most of the time


@dataclass(frozen=True, kw_only=True)
class Shape:
    """`create_target` maps a standard normal signal (n,) to the target (n,)."""

    create_target: Callable[[np.ndarray], np.ndarray]
    is_regression: bool = False
    column_count: int = 6
    train_size: int = 1600
    test_size: int = 400
    trial_count: int = 40


def create_classes(class_count: int, signal: np.ndarray) -> np.ndarray:
    """Cut `signal` into equally likely classes, whose names do not sort in that order."""
    return np.char.add("c", (ndtr(signal) * class_count).astype(int).astype(str))


SHAPES = {
    **{
        f"{class_count} classes": Shape(create_target=partial(create_classes, class_count))
        for class_count in (2, 10, 50, 200, 500)
    },
    "0.5% positives": Shape(
        create_target=lambda signal: (ndtr(signal) > 0.995).astype(int),
        train_size=4000,
        test_size=2000,
    ),
    "heavy-tailed": Shape(create_target=lambda signal: np.exp(2.5 * signal), is_regression=True),
    "zero-inflated": Shape(
        create_target=lambda signal: np.where(ndtr(signal) > 0.9, np.exp(2 * signal), 0),
        is_regression=True,
    ),
    "1,000 columns": Shape(
        create_target=partial(create_classes, 2),
        column_count=1000,
        train_size=400,
        test_size=200,
        trial_count=20,
    ),
}


def run_shape_trial(shape_name: str, seed: int, uses_suite: bool) -> Record:
    """Audit a random split with the ten models, or else with one refitted model."""
    shape, rng = SHAPES[shape_name], np.random.default_rng(seed)
    features = rng.normal(size=(shape.train_size + shape.test_size, shape.column_count))
    signal = features[:, :3] @ [0.6, 0.5, 0.4] + np.sqrt(0.23) * rng.normal(size=len(features))
    table = pd.DataFrame(features.round(4)).add_prefix("x").assign(y=shape.create_target(signal))
    model = GaussianNB(var_smoothing=0.2)
    if shape.is_regression:
        model = DecisionTreeRegressor(min_samples_leaf=10, random_state=seed)
    report = accord.audit(
        table[: shape.train_size],
        table[shape.train_size :],
        target="y",
        task="regression" if shape.is_regression else None,
        seed=seed,
        jobs=1,
        **({} if uses_suite else {"model": model, "suite": "none"}),
    )
    return {
        "shape": shape_name,
        "seed": seed,
        "uses_suite": uses_suite,
        "verdict": report.verdict,
        "failed_checks": sorted(set(report.checks.query("status == 'fail'")["id"])),
    }


def run_shapes(first_seed: int, scale: float) -> pd.DataFrame:
    """Run `trial_count * scale` trials of each shape, each with its own seed."""
    trials = [
        (name, index % SUITE_INTERVAL == 0)
        for name, shape in SHAPES.items()
        for index in range(round(shape.trial_count * scale))
    ]
    calls = [(name, seed, uses_suite) for seed, (name, uses_suite) in enumerate(trials, first_seed)]
    return pd.DataFrame(run_trials(run_shape_trial, calls))
