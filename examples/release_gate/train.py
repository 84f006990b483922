"""Prepares the tables and fits the model. It writes them to build/, beside this file."""

from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

OUTPUT_DIRECTORY = Path(__file__).parent / "build"
COLUMNS = ["age", "income", "debt_ratio"]
TARGET = "late"


def load_loans(row_count: int = 4000) -> pd.DataFrame:
    """Generate loans. A real project would query its database here."""
    rng = np.random.default_rng(0)
    loans = pd.DataFrame(
        {
            "age": rng.integers(20, 70, row_count),
            "income": rng.lognormal(10.5, 0.4, row_count).round(),
            "debt_ratio": rng.beta(2, 5, row_count).round(4),
            "inquiries": rng.poisson(1.5, row_count),
        }
    )
    log_odds = 9 * loans.debt_ratio - loans.income / 12_000 + 0.5 * loans.inquiries - 1.8
    loans[TARGET] = (log_odds + rng.logistic(size=row_count) > 0).astype(int)
    loans["fee"] = (40 + 60 * loans[TARGET] + rng.normal(0, 10, row_count)).round(2)
    return loans


def main() -> None:
    loans = load_loans()[[*COLUMNS, TARGET]]
    train, test = train_test_split(loans, test_size=0.4, random_state=0)
    model = RandomForestClassifier(20, min_samples_leaf=5, random_state=0)
    model.fit(train[COLUMNS], train[TARGET])

    OUTPUT_DIRECTORY.mkdir(exist_ok=True)
    train.to_csv(OUTPUT_DIRECTORY / "train.csv", index=False)
    test.to_csv(OUTPUT_DIRECTORY / "test.csv", index=False)
    joblib.dump(model, OUTPUT_DIRECTORY / "model.joblib")


if __name__ == "__main__":
    main()
