"""`accord synthesize`."""

import numpy as np
import pandas as pd
import pytest

import accord
from tests.helpers import make_dataset


@pytest.fixture
def loans():
    rows, rng = make_dataset(600), np.random.default_rng(0)
    rows["loan"] = (rows["income"] * rng.uniform(1, 4, 600)).round()
    rows["ratio"] = rows["loan"] / rows["income"]
    rows["start"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(400, size=600), "D")
    rows["end"] = rows["start"] + pd.to_timedelta(rng.integers(30, size=600), "D")
    return rows


@pytest.mark.parametrize("generator", ["trees", pytest.param("copula", marks=pytest.mark.sdv)])
def test_every_output_row_meets_the_condition_and_the_constraints(
    working_directory, run_cli, loans, generator
):
    loans.to_csv("loans.csv", index=False)
    result = run_cli(
        f"synthesize loans.csv --rows 1234 -o output.csv --generator {generator} --where job=smith "
        "--constraint 'ratio = loan / income' --constraint 'start <= end'"
    )
    synthetic = pd.read_csv("output.csv")
    assert (result.exit_code, len(synthetic), list(synthetic)) == (0, 1234, list(loans))
    assert set(synthetic["job"]) == {"smith"}
    assert (synthetic["start"] <= synthetic["end"]).all()
    np.testing.assert_allclose(synthetic["ratio"], synthetic["loan"] / synthetic["income"])
    assert "Fidelity" in result.stdout


def test_conditioning_on_a_rare_class_reproduces_its_features():
    rows = make_dataset(3000)
    rows = rows[(rows["y"] == "no") | (rows.index % 15 == 0)]
    rows = rows.assign(y=(rows["y"] == "yes").astype(int))
    synthetic = accord.synthesize(rows, 500, where={"y": 1})
    assert synthetic["y"].tolist() == [1] * 500
    assert synthetic["age"].mean() == pytest.approx(rows.query("y == 1")["age"].mean(), abs=2)


def test_output_frame_has_the_input_dtypes(loans):
    loans = loans.assign(job=loans["job"].astype("category"), paid=loans["age"] > 40)
    synthetic = accord.synthesize(loans, 50)
    assert [dtype.kind for dtype in synthetic.dtypes] == [dtype.kind for dtype in loans.dtypes]
    assert synthetic["job"].dtype == "category"


def test_output_contains_no_real_identifier():
    rows = make_dataset(300).assign(email=[f"user{index}@example.org" for index in range(300)])
    synthetic = accord.synthesize(rows, 400)
    assert synthetic["email"].is_unique
    assert not synthetic["email"].isin(rows["email"]).any()
