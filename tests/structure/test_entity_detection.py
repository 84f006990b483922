"""Entity keys, the columns that only resemble them, and entities without a key."""

import numpy as np
import pandas as pd
import pytest

from accord.checks.leakage.pooled_rows import pool_rows
from accord.structure.hidden_entities import detect_hidden_entities
from accord.synthetic.splits import create_synthetic_split
from tests.helpers import make_dataset
from tests.structure.dependent_tables import (
    load_structured,
    make_panel,
    split_at_random,
    split_by_mask,
    split_in_order,
)

KEY_FORMATS = {
    "consecutive": lambda key: key,
    "text": lambda key: "c" + key.astype(str),
    "sparse": lambda key: 10**8 + key * 7_654_321 % 10**8,
}


@pytest.mark.parametrize("key_format", KEY_FORMATS)
def test_a_split_by_entity_is_clustered_and_its_key_is_no_feature(key_format):
    panel = make_panel()
    train, test = split_in_order(panel.assign(ref=KEY_FORMATS[key_format](panel["ref"])))
    dataset = load_structured(train, test)
    assert dataset.schema.group_column == "ref"
    assert "ref" not in dataset.schema.features
    codes = dataset.splits["train"].group_codes
    np.testing.assert_array_equal(pd.factorize(codes)[0], pd.factorize(train["ref"])[0])
    assert [notice for notice in dataset.notices if "'ref'" in notice] == [
        "Column 'ref' identifies entities (80 in train) and is not used as a feature. The rows of "
        "an entity form one cluster. To override this, pass --group COL, or --type ref=categorical."
    ]


def test_a_random_split_names_the_key_and_keeps_the_independent_design():
    dataset = load_structured(*split_at_random(make_panel()))
    assert (dataset.schema.structure.entity_column, dataset.schema.group_column) == ("ref", None)
    assert dataset.splits["train"].group_codes is None


def test_known_entities_in_a_later_year_are_clustered_and_time_ordered():
    panel = make_panel()
    dataset = load_structured(*split_by_mask(panel, panel["year"] == 2015))
    assert (dataset.schema.group_column, dataset.schema.time_columns) == ("ref", ("year",))
    assert set(dataset.splits["test"].timestamps) == {2015}


@pytest.mark.parametrize("options", [{"type": {"ref": "categorical"}}, {"group": "none"}])
def test_options_disable_the_detection(options):
    schema = load_structured(*split_in_order(make_panel()), **options).schema
    assert schema.structure.entity_column is None
    assert "ref" in schema.features


def test_test_size_keeps_each_detected_entity_in_one_set():
    splits = load_structured(make_panel(), test_size=0.25).splits
    assert not set(splits["train"].table["ref"]) & set(splits["test"].table["ref"])
    assert len(splits["test"]) == 150


def test_a_model_gets_the_original_key_in_real_and_synthetic_rows(working_directory):
    train, test = split_in_order(make_panel())
    train.to_csv("train.csv", index=False)
    test.to_csv("test.csv", index=False)
    dataset = load_structured("train.csv", "test.csv")
    schema, real = dataset.schema, dataset.splits["test"]
    assert "ref" not in schema.withheld_columns
    assert schema.restore_table(real.table)["ref"].tolist() == test["ref"].tolist()
    modeled = real.table.drop(columns="ref")
    synthetic = create_synthetic_split("synthetic", modeled, real, schema, np.random.default_rng(0))
    assert schema.restore_table(synthetic.table)["ref"].isin(test["ref"]).all()


def add_state(table, rng):
    codes = rng.integers(50, size=len(table))
    return table.assign(state=codes.astype(str), tax=rng.random(50)[codes], coast=codes % 3)


def add_category(table, rng):
    codes = rng.integers(40, size=len(table))
    return table.assign(route=[f"r{code}" for code in codes], hub=codes % 4)


def add_functions_of_a_measurement(table, _):
    return table.assign(born=2020 - table["age"], decade=table["age"] // 10)


def add_noisy_copies(table, rng):
    table = pd.concat([table.assign(customer_id=np.arange(len(table)) * 7)] * 2)
    return table.assign(income=table["income"] + rng.normal(0, 10, len(table)))


def add_interpolated_minority(table, rng):
    table = table.assign(customer_id=[f"c{index}" for index in table.index])
    copies = table[table["y"] == "yes"].sample(len(table), replace=True, random_state=0)
    return pd.concat([table, copies.assign(income=rng.permutation(copies["income"]))])


@pytest.mark.parametrize(
    "modify_table",
    [
        add_state,
        add_category,
        add_functions_of_a_measurement,
        add_noisy_copies,
        add_interpolated_minority,
    ],
)
def test_other_repeated_values_are_no_entities(modify_table):
    table = modify_table(make_dataset(800), np.random.default_rng(0))
    assert load_structured(*split_at_random(table)).schema.structure.entity_column is None


def test_a_recoded_category_is_no_split_by_entity():
    train, test = split_at_random(add_category(make_dataset(1500), np.random.default_rng(0)))
    dataset = load_structured(train, test.assign(route="new " + test["route"]))
    assert "route" in dataset.schema.features


def test_entities_without_a_key_are_recovered_from_their_attributes():
    panel = make_panel()
    panel["age"] += panel["year"] - 2010
    train, test = split_at_random(panel)
    dataset = load_structured(train, test, ignore=["ref"])
    entities = detect_hidden_entities(pool_rows(dataset).features)
    assert ("age", "year") in entities.attributes
    keys = pd.concat([train, test])["ref"].to_numpy()
    assert pd.Series(entities.codes).groupby(keys).nunique().max() == 1
    assert entities.codes.max() + 1 >= 95


def test_correlated_columns_of_independent_rows_are_no_entities():
    table = add_functions_of_a_measurement(make_dataset(1500), None)
    table = add_category(table.assign(hours=table["hours"].round()), np.random.default_rng(0))
    features = pool_rows(load_structured(*split_at_random(table))).features
    assert detect_hidden_entities(features) is None
