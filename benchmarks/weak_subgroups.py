"""Trials with an injected low-accuracy subgroup: the `planted` part of `benchmarks.estimates`."""

from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.oracle import (
    TRAIN_SIZE,
    OracleSplit,
    covers_oracle,
    create_oracle_split,
    get_subgroup_mask,
    group_estimates,
)
from benchmarks.trials import Record

ACCURACY_DROP = 0.25
MIN_CLEAN_ACCURACY = 0.78
MIN_JACCARD_INDEX = 0.7  # a subgroup with other labels may hold the same rows


def choose_subgroup(split: OracleSplit) -> tuple[dict[str, str], float]:
    """Return a pair of categories with about 60 test rows, and the share of its labels to flip."""
    is_correct = pd.Series(split.score_rows(split.oracle))
    names = split.test.select_dtypes(exclude="number").columns.drop(split.table.target)
    candidates = []
    for pair in combinations(names, 2):
        sizes = split.test.groupby(list(pair)).size()
        accuracies = is_correct.groupby([split.oracle[name] for name in pair]).mean()
        for levels in sizes.index[sizes.between(50, 70)]:
            if accuracies[levels] > MIN_CLEAN_ACCURACY:
                flip_rate = ACCURACY_DROP / (2 * accuracies[levels] - 1)
                candidates.append((dict(zip(pair, levels, strict=True)), flip_rate))
    return candidates[np.random.default_rng(split.seed).integers(len(candidates))]


def flip_labels(
    split: OracleSplit, rows: pd.DataFrame, where: dict[str, str], flip_rate: float
) -> pd.DataFrame:
    """Return `rows` with a share `flip_rate` of the binary labels in `where` inverted."""
    labels, rng = rows[split.table.target], np.random.default_rng([split.seed, len(rows)])
    inverted = labels.map(dict(zip(labels.unique(), labels.unique()[::-1], strict=True)))
    is_flipped = get_subgroup_mask(rows, where) & (rng.random(len(rows)) < flip_rate)
    return rows.assign(**{labels.name: labels.mask(is_flipped, inverted)})


def run_weak_subgroup_trial(table_directory: Path, model_name: str, seed: int) -> list[Record]:
    """Inject the subgroup into every set, into the test set only, and into the model only."""
    clean = create_oracle_split(table_directory, "adult", seed).fit_model(model_name)
    where, flip_rate = choose_subgroup(clean)
    train, test, oracle = (
        flip_labels(clean, rows, where, flip_rate)
        for rows in (clean.train, clean.test, clean.oracle)
    )

    noisy = replace(clean, train=train, test=test).fit_model(model_name)
    injected_mask, is_detected = get_subgroup_mask(oracle, where), False
    for estimates in group_estimates(noisy.run_command("subgroups", oracle=oracle)).values():
        mask = get_subgroup_mask(oracle, estimates["real"]["where"])
        is_match = (injected_mask & mask).sum() > MIN_JACCARD_INDEX * (injected_mask | mask).sum()
        is_detected |= is_match and covers_oracle(estimates)

    def is_covered(split: OracleSplit, oracle_rows: pd.DataFrame) -> bool:
        report = split.run_command("subgroups", by=list(where), oracle=oracle_rows)
        return covers_oracle(group_estimates(report)[str(where)])

    external_rows = flip_labels(clean, clean.oracle[:TRAIN_SIZE], where, 0.6)
    return [
        {
            "detected by the search, and covered": is_detected,
            "weak in test and oracle only: covered": is_covered(replace(clean, test=test), oracle),
            "model fitted on other rows: covered": is_covered(
                clean.fit_model(model_name, external_rows), clean.oracle[TRAIN_SIZE:]
            ),
        }
    ]
