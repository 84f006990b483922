"""Parsing and evaluation of shifts and constraints."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import accord
from accord.parallel import configure_workers
from accord.synthetic.constraints import (
    add_derived_columns,
    evaluate_constraints,
    find_violations,
    parse_constraints,
)
from accord.synthetic.shifts import Shift, create_sweep, parse_shift
from tests.helpers import load_frames, make_dataset

DATASET = load_frames(make_dataset(5000))
TABLE, SCHEMA = DATASET.splits["train"].table, DATASET.schema


def compute_shifted_mean(values, **specs):
    return np.average(values, weights=parse_shift(specs, TABLE, SCHEMA).compute_weights(TABLE))


@pytest.mark.parametrize("offset", ["+5", "-5"])
def test_tilt_moves_the_mean_by_the_offset(offset):
    expected = TABLE["age"].mean() + float(offset)
    assert compute_shifted_mean(TABLE["age"], age=offset) == pytest.approx(expected)


def test_normal_shift_meets_its_moments_and_moves_correlated_columns():
    assert compute_shifted_mean(TABLE["age"], age="50~3") == pytest.approx(50, abs=0.05)
    variance = compute_shifted_mean((TABLE["age"] - 50) ** 2, age="50~3")
    assert variance**0.5 == pytest.approx(3, abs=0.05)
    mean_hours = compute_shifted_mean(TABLE["hours"], age="50~3")
    assert mean_hours == pytest.approx(35 + 0.15 * 50, abs=0.4)


def test_raking_meets_every_constraint():
    specs = {"sex": "Female:0.7", "age": "+4", "hours": "-1"}
    assert compute_shifted_mean(TABLE["sex"] == "Female", **specs) == pytest.approx(0.7)
    assert compute_shifted_mean(TABLE["age"], **specs) == pytest.approx(TABLE["age"].mean() + 4)
    assert compute_shifted_mean(TABLE["hours"], **specs) == pytest.approx(TABLE["hours"].mean() - 1)


def test_sweep_spans_two_standard_deviations_in_ten_normals():
    shifts = create_sweep("age", TABLE, SCHEMA, Shift({}))
    parameters = np.array([shift.specs["age"].split("~") for shift in shifts], float)
    mean, std = TABLE["age"].agg(["mean", "std"])
    expected = [[mean + std * z_score, std / 4] for z_score in np.linspace(-1, 1, 10)]
    np.testing.assert_allclose(parameters, expected, atol=0.01)


def create_text_strategy(*tokens):
    return st.lists(st.sampled_from(tokens) | st.text(max_size=2), max_size=7).map("".join)


@settings(max_examples=300)
@given(
    st.sampled_from(["age", "sex", "y"]),
    create_text_strategy(*"+-~:.", "1e999", "1e-20", "0", "40", "Male"),
)
@example("age", "40~1e-20")
@example("sex", "Male:0")
def test_shift_parses_to_weights_or_raises_input_error(name, spec):
    try:
        with configure_workers(1, None):
            weights = parse_shift({name: spec}, TABLE, SCHEMA).compute_weights(TABLE)
    except accord.InputError:
        return
    assert weights.mean() == pytest.approx(1)


@settings(max_examples=300)
@given(
    create_text_strategy("age", "new", "job", *"+-*/()`[. ", "**", "9", "_0"),
    create_text_strategy("<=", "=", ">"),
    create_text_strategy("hours", *"+*()-", "1e999", "0", "**", "if "),
)
@example("new", "=", "hours**1e999")
def test_constraint_parses_or_raises_input_error(left, relation, right):
    try:
        constraints = parse_constraints([left + relation + right], SCHEMA)
    except accord.InputError:
        return
    table = add_derived_columns(TABLE[:9], constraints)
    assert evaluate_constraints(table, constraints).shape == (9,)


def test_derived_columns_are_computed_in_dependency_order():
    texts = ["total > 80", "total = half * 2 + hours", "half = age / 2"]
    constraints = parse_constraints(texts, SCHEMA)
    expected_totals = TABLE["age"] + TABLE["hours"]
    np.testing.assert_allclose(add_derived_columns(TABLE, constraints)["total"], expected_totals)
    np.testing.assert_array_equal(find_violations(TABLE, constraints), expected_totals <= 80)


def test_constraint_is_never_executed(working_directory):
    with pytest.raises(accord.InputError):
        parse_constraints(["age = open('executed', 'w')"], SCHEMA)
    assert not list(working_directory.iterdir())
