"""Property tests: every command on tiny tables of unusual values."""

import json

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import accord

# Each of these has one unambiguous reading, so a table of them must not be refused.
VALID_CELLS = [st.integers(-2, 2), st.floats(-5, 5), st.booleans(), st.sampled_from(["a", "b"])]
ARBITRARY_CELLS = [*VALID_CELLS, st.floats(), st.text("aB1,. -", max_size=3), st.dates()]
OPTIONS_BY_COMMAND = {
    "audit": {},
    "subgroups": {"by": "a"},
    "shift": {"sweep": "a"},
    "monitor": {"time": "on", "every": "year"},
}


@st.composite
def draw_table(draw, cell_strategies, column_names, min_row_count=2):
    row_count, columns = draw(st.integers(min_row_count, 28)), {}
    for name in column_names:
        cells = draw(st.sampled_from(cell_strategies))
        nullable_cells = st.one_of(cells, cells, cells, st.none())
        columns[name] = draw(st.lists(nullable_cells, min_size=row_count, max_size=row_count))
    return pd.DataFrame(columns)


def add_valid_columns(table):
    """Add a binary target `y` and a numeric column `a` that varies."""
    row_indices = pd.RangeIndex(len(table))
    return table.assign(y=row_indices % 2, a=row_indices % 3 / 2)


def assert_valid_report(command, table, train_row_count):
    train, test = pd.concat([table[:train_row_count]] * 2), table[train_row_count:]
    test = test.assign(on="2020-01-01") if command == "monitor" else test
    run_command = getattr(accord, command)
    report = run_command(train, test, "y", resamples=2, jobs=1, **OPTIONS_BY_COMMAND[command])
    assert report.verdict != "pass"  # no test set here has 30 rows
    assert json.loads(json.dumps(report.data, allow_nan=False)) == report.data
    assert report.data["headline"].split()[0] in str(report)


@pytest.mark.parametrize("command", OPTIONS_BY_COMMAND)
@settings(max_examples=12)
@given(draw_table(VALID_CELLS, "bc", min_row_count=8))
def test_valid_small_table_gives_a_report(command, table):
    assert_valid_report(command, add_valid_columns(table), len(table) // 2)


@pytest.mark.parametrize("command", OPTIONS_BY_COMMAND)
@settings(max_examples=15)
@given(draw_table(ARBITRARY_CELLS, "yab"), st.data())
def test_arbitrary_small_table_raises_only_input_error(command, table, data):
    try:
        assert_valid_report(command, table, data.draw(st.integers(1, len(table) - 1)))
    except accord.InputError as error:
        assert "\n" not in str(error)


ROW_GENERATORS = [
    pytest.param(lambda table: accord.synthesize(table, 7), 7, id="synthesize"),
    pytest.param(lambda table: accord.drift(table, "a", steady=1, drifting=1), 731, id="drift"),
]


@pytest.mark.parametrize(("generate_rows", "expected_count"), ROW_GENERATORS)
@settings(max_examples=12)
@given(draw_table(VALID_CELLS, "bc"))
def test_valid_small_table_gives_rows(generate_rows, expected_count, table):
    assert len(generate_rows(pd.concat([add_valid_columns(table)] * 50))) == expected_count


@pytest.mark.parametrize(("generate_rows", "expected_count"), ROW_GENERATORS)
@settings(max_examples=20)
@given(draw_table(ARBITRARY_CELLS, "yab"))
def test_generating_from_arbitrary_table_raises_only_input_error(
    generate_rows, expected_count, table
):
    try:
        assert len(generate_rows(pd.concat([table] * 50))) == expected_count
    except accord.InputError as error:
        assert "\n" not in str(error)
