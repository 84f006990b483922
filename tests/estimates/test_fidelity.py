"""Fidelity measures agree with their counterparts in SDMetrics."""

import pytest

from accord.estimates.fidelity import (
    compute_copy_rate,
    compute_pair_similarities,
    compute_shape_similarity,
)
from tests.helpers import load_frames, make_dataset

pytestmark = pytest.mark.sdv


@pytest.fixture(scope="module")
def raw_tables():
    real, synthetic = make_dataset(500), make_dataset(700, 1)
    synthetic = synthetic.assign(
        age=synthetic["age"] + 4,
        hours=synthetic["hours"].to_numpy()[::-1],
        job=synthetic["job"].replace("smith", "clerk"),
    )
    real["income"] = real["income"].mask(real.index % 9 == 0)
    return real, synthetic


@pytest.fixture(scope="module")
def typed_tables(raw_tables):
    return [split.table for split in load_frames(*raw_tables).splits.values()]


@pytest.mark.parametrize("column", ["age", "income", "job"])
def test_shape_similarity_matches_sdmetrics(raw_tables, typed_tables, column):
    from sdmetrics.single_column import KSComplement, TVComplement

    reference = TVComplement if column == "job" else KSComplement
    expected = reference.compute(*(table[column] for table in raw_tables))
    actual = compute_shape_similarity(*(table[column] for table in typed_tables))
    assert actual == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("pair", [("age", "hours"), ("age", "income"), ("job", "y")])
def test_pair_similarity_matches_sdmetrics(raw_tables, typed_tables, pair):
    from sdmetrics.column_pairs import ContingencySimilarity, CorrelationSimilarity

    reference = ContingencySimilarity if "job" in pair else CorrelationSimilarity
    expected = reference.compute(*(table[list(pair)] for table in raw_tables))
    assert compute_pair_similarities(*typed_tables)[pair] == pytest.approx(expected)


def test_copy_rate_matches_sdmetrics(raw_tables, typed_tables):
    from sdmetrics.single_table import NewRowSynthesis

    raw, typed = (
        [table[["age", "job"]][:200] for table in tables] for tables in (raw_tables, typed_tables)
    )
    metadata = {"columns": {"age": {"sdtype": "numerical"}, "job": {"sdtype": "categorical"}}}
    new_row_rate = NewRowSynthesis.compute(*raw, metadata, numerical_match_tolerance=0)
    assert compute_copy_rate(*typed) == pytest.approx(1 - new_row_rate)
