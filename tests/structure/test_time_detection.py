"""Time columns in each format, serial row order, and the option `time`."""

import numpy as np
import pandas as pd
import pytest

from accord.errors import InputError
from tests.helpers import make_dataset
from tests.structure.dependent_tables import (
    add_dates,
    load_structured,
    make_series,
    split_at_random,
    split_by_mask,
    split_in_order,
)

DAYS = pd.date_range("2020-01-01", periods=600)
SECONDS = np.array([day.timestamp() for day in DAYS])
POSITIONS = np.arange(600)
TIME_FORMATS = {
    "date": ({"on": DAYS.strftime("%Y-%m-%d")}, SECONDS),
    "packed": ({"on": DAYS.strftime("%Y%m%d").astype(int)}, SECONDS),
    "apart": ({"yr": DAYS.year, "month": DAYS.month, "day": DAYS.day}, SECONDS),
    "unix": ({"ts": SECONDS}, SECONDS),
    "period": ({"week": POSITIONS // 10}, POSITIONS // 10),
    "unnamed": ({"k": POSITIONS // 2}, POSITIONS // 2),
    "quarter": (
        {"on": [f"{2000 + index // 40}Q{index // 10 % 4 + 1}" for index in POSITIONS]},
        8001 + POSITIONS // 10,
    ),
}


def get_timestamps(dataset):
    return np.concatenate([split.timestamps for split in dataset.splits.values()])


@pytest.mark.parametrize("time_format", TIME_FORMATS)
def test_a_later_test_set_is_time_ordered(time_format):
    columns, expected = TIME_FORMATS[time_format]
    dataset = load_structured(*split_in_order(make_series().assign(**columns)))
    assert dataset.schema.time_columns == tuple(columns)
    assert next(iter(columns)) not in dataset.schema.features
    np.testing.assert_array_equal(get_timestamps(dataset), expected)


@pytest.mark.parametrize("time_format", ["date", "packed", "period", "quarter"])
def test_the_option_takes_dates_and_numbers_and_splits_by_them(time_format):
    columns, expected = TIME_FORMATS[time_format]
    table = make_series().assign(**columns).sample(frac=1, random_state=0)
    dataset = load_structured(table, time=next(iter(columns)), test_size=0.25)
    np.testing.assert_array_equal(np.sort(dataset.splits["test"].timestamps), expected[450:])


def test_interleaved_sets_keep_the_independent_design():
    dataset = load_structured(*split_at_random(add_dates(make_series())))
    assert (dataset.schema.structure.time_columns, dataset.schema.time_columns) == (("day",), ())
    assert dataset.splits["train"].timestamps is None


def test_a_series_without_a_time_column_is_ordered_by_position():
    pair = split_in_order(make_series(autocorrelation=0.8))
    np.testing.assert_array_equal(get_timestamps(load_structured(*pair)), POSITIONS)
    assert load_structured(*pair, time="none").splits["train"].timestamps is None


@pytest.mark.parametrize("sort_keys", [["y"], ["age"], ["income"], ["job", "y"], ["sex", "age"]])
def test_a_sorted_table_is_no_series(sort_keys):
    pair = split_at_random(make_dataset(1000, task="regression"))
    dataset = load_structured(*(table.sort_values(sort_keys) for table in pair))
    assert dataset.splits["train"].timestamps is None


def test_a_random_subset_in_file_order_does_not_continue_the_series():
    is_test = np.random.default_rng(0).random(2000) < 0.2
    dataset = load_structured(*split_by_mask(make_series(2000), is_test))
    assert dataset.splits["train"].timestamps is None


@pytest.mark.parametrize("factor", [60, 1000.5])
def test_a_change_of_units_is_no_passage_of_time(factor):
    train, test = split_in_order(make_dataset(600).rename(columns={"age": "time"}))
    dataset = load_structured(train, test.assign(time=test["time"] * factor))
    assert dataset.splits["train"].timestamps is None


def test_a_date_of_birth_is_no_time_column():
    table = add_dates(make_series()).rename(columns={"day": "birth_date"})
    assert load_structured(*split_at_random(table)).schema.structure.time_columns == ()


@pytest.mark.parametrize(("cell", "problem"), [("soon", "holds 'soon'"), (None, "is empty")])
def test_a_declared_time_column_must_be_complete(cell, problem):
    train, test = split_in_order(add_dates(make_series()))
    test.loc[2, "day"] = cell
    with pytest.raises(InputError, match=f"row 3 of column 'day' in test {problem}"):
        load_structured(train, test, time="day")
