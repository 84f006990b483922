"""Write the simulated loan tables and the model that the guides use to the working directory."""

import joblib
import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

ROW_COUNTS = {"train": 4000, "test": 1500, "validation": 1500, "oracle": 10_000}


def generate_loans(row_count: int, rng: np.random.Generator) -> pd.DataFrame:
    """Return loans with the binary target `late`, which is noisiest for students."""
    age = rng.normal(42, 12, row_count).clip(18, 80).astype(int)
    job = rng.choice(["employed", "self-employed", "student"], row_count, p=[0.7, 0.24, 0.06])
    income = rng.lognormal(9.9 + age / 70 - 0.7 * (job == "student"), 0.3).astype(int)
    loan = (income * rng.beta(2, 4, row_count)).astype(int)
    region = rng.choice(["north", "south", "west"], row_count)
    noise = rng.logistic(size=row_count) * np.where(job == "student", 3, 1)
    latent_risk = 8 * loan / income - age / 11 + noise
    features = {"age": age, "job": job, "region": region, "income": income, "loan": loan}
    return pd.DataFrame(features | {"late": np.where(latent_risk > 0, "yes", "no")})


rng = np.random.default_rng(0)
tables = {name: generate_loans(row_count, rng) for name, row_count in ROW_COUNTS.items()}
train, test = tables["train"], tables["test"]
encoder = make_column_transformer((OneHotEncoder(), ["job", "region"]), remainder=StandardScaler())
model = make_pipeline(encoder, LogisticRegression()).fit(train.drop(columns="late"), train["late"])
joblib.dump(model, "model.joblib")

tables["monthly"] = test.assign(income=test["income"] // 12)  # a unit change for `audit` to detect
tables["applicants"] = generate_loans(3000, rng).query("loan > 12_000").drop(columns="late")
# A common leak: the late loans are oversampled, and only then are the rows split.
is_late = train["late"] == "yes"
copies = train[is_late].sample(len(train) - 2 * is_late.sum(), replace=True, random_state=rng)
balanced = pd.concat([train, copies]).sample(frac=1, random_state=rng)
tables["balanced_train"], tables["balanced_test"] = balanced[1200:], balanced[:1200]
# Another: a fee that is charged only once a loan is late.
tables["fees"] = train.assign(fee=(is_late * (rng.random(len(train)) < 0.9) * train["loan"]) // 50)
for name in ("validation", "test"):
    probabilities = model.predict_proba(tables[name].drop(columns="late"))[:, 1]
    tables[f"{name}_scored"] = tables[name].assign(risk=probabilities)
for name, table in tables.items():
    table.to_csv(f"{name}.csv", index=False)
