"""Generated tables for the tests of the column signatures."""

import numpy as np
import pandas as pd

from accord.checks.leakage.signatures.leak import PooledRows

TRAIN_SHARE = 0.8


def make_table(
    class_count: int = 2, row_count: int = 2000
) -> tuple[pd.DataFrame, pd.Series, np.random.Generator]:
    """Return features, a target that they predict moderately, and the generator that drew them.

    A `class_count` of 0 gives a numeric target.
    """
    rng = np.random.default_rng(0)
    features = pd.DataFrame(
        {
            "score": rng.normal(size=row_count),
            "income": rng.lognormal(3, 1, row_count).round(2),
            "age": rng.normal(40, 12, row_count).round(),
            "region": rng.choice(list("abcde"), row_count),
        }
    )
    latent = features.score + 0.06 * features.age + rng.normal(0, 1.3, row_count)
    if class_count == 0:
        return features, np.exp(latent / 4), rng
    if class_count == 2:
        return features, (latent > 3.5).astype(int), rng
    return features, pd.qcut(latent, class_count, labels=False), rng


def pool_rows(features: pd.DataFrame, target: pd.Series) -> PooledRows:
    """Return the table as `PooledRows`. A float target means regression."""
    dtypes = {
        name: float if column.dtype.kind in "biuf" else "category"
        for name, column in features.items()
    }
    class_count = 0 if target.dtype.kind == "f" else target.max() + 1
    return PooledRows(
        features=features.astype(dtypes).reset_index(drop=True),
        y_true=target.to_numpy(),
        classes=tuple(f"class_{code}" for code in range(class_count)),
        train_row_count=int(TRAIN_SHARE * len(target)),
    )


def make_degenerate_rows(class_count: int, row_count: int) -> PooledRows:
    """Return a table without a leak that has constant, empty, huge and identifier columns."""
    features, target, rng = make_table(class_count, row_count)
    features = features.assign(
        constant=1.0,
        empty=np.nan,
        empty_text=pd.Categorical([None] * row_count),
        huge=rng.choice([-1e300, 1e300, 0.5, 1.0, 2.0, 3.0, np.inf], row_count),
        identifier=[f"row_{index}" for index in range(row_count)],
    )
    return pool_rows(features, target)
