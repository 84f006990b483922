"""Exported tables keep the format of the input, and their text is safe in a spreadsheet."""

import pandas as pd

import accord
from tests.helpers import make_dataset


def test_formulas_are_escaped_in_csv_and_unchanged_in_parquet(working_directory):
    jobs = {"clerk": "=SUM(A1)", "nurse": "@cmd", "pilot": "+1+1", "smith": "-"}
    table = make_dataset(300).replace({"job": jobs}).rename(columns={"sex": "=sex"})
    accord.synthesize(table.assign(hours=-table["hours"]), rows=200, out=["a.csv", "a.parquet"])
    exported = pd.read_csv("a.csv")
    assert set(exported["job"]) == {"'=SUM(A1)", "'@cmd", "'+1+1", "-"}
    assert "'=sex" in exported
    assert (exported["hours"] < 0).all()
    assert set(pd.read_parquet("a.parquet")["job"]) == set(jobs.values())


def test_zero_padded_integers_keep_their_width(working_directory):
    zip_codes = ["00501", "02134", "90210"]
    make_dataset(300).assign(zip=zip_codes * 100).to_csv("a.csv", index=False)
    accord.synthesize("a.csv", rows=100, out="b.csv")
    assert set(pd.read_csv("b.csv", dtype=str)["zip"]) == set(zip_codes)
