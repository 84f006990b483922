"""Generated tables for the tests of the row-leak detectors."""

import numpy as np
import pandas as pd

from accord.checks.leakage.signatures.leak import PooledRows


def make_table(row_count=1000, class_shares=(0.8, 0.2), seed=0):
    """Return independent rows of mixed types. Empty `class_shares` gives a numeric target."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": rng.integers(18, 80, row_count),
            "income": rng.lognormal(8, 0.5, row_count).astype(int),
            "debt": rng.lognormal(7, 0.8, row_count).astype(int),
            "hours": rng.normal(40, 12, row_count).astype(int),
            "rating": rng.normal(0, 1, row_count),
            "ratio": rng.random(row_count),
            "region": rng.choice(list("abcdef"), row_count),
            "plan": rng.choice(["basic", "plus", "pro"], row_count),
        }
    )
    score = table["rating"] + rng.normal(0, 1.5, row_count)
    if not class_shares:
        return table.assign(target=score)
    edges = np.quantile(score, np.cumsum(class_shares)[:-1])
    return table.assign(target=np.searchsorted(edges, score))


def split_table(table):
    shuffled = table.sample(frac=1, random_state=0)
    train_row_count = len(table) * 4 // 5
    return shuffled[:train_row_count], shuffled[train_row_count:]


def resample_table(table, sampler):
    """Return the output of `sampler`, in which an index of len(table) or more is a new row."""
    features = table.drop(columns="target")
    if type(sampler).__name__ not in ("SMOTENC", "RandomOverSampler", "RandomUnderSampler"):
        features = features.select_dtypes("number")
    features, target = sampler.fit_resample(features, table["target"])
    return features.assign(target=target).reset_index(drop=True)


def pool_rows(train, test):
    table = pd.concat([train, test], ignore_index=True)
    y_true = table.pop("target").to_numpy()
    dtypes = {name: float if table[name].dtype.kind in "if" else "category" for name in table}
    class_count = 0 if y_true.dtype.kind == "f" else y_true.max() + 1
    return PooledRows(
        features=table.astype(dtypes),
        y_true=y_true,
        classes=tuple(f"c{label}" for label in range(class_count)),
        train_row_count=len(train),
    )
