"""`accord drift`."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import accord
from accord.synthetic.dependence import compute_dependences, is_significant
from tests.helpers import load_frames, make_dataset


@pytest.fixture(scope="module")
def source():
    """A table in which pilots' ages have a higher mean and a lower variance."""
    rows = make_dataset(4000)
    return rows.assign(age=rows["age"].mask(rows["job"] == "pilot", rows["age"] // 3 + 40))


def compute_yearly_means(stream, values):
    return values.groupby(stream["date"].dt.year).mean()


def test_default_stream_has_one_row_a_day_for_ten_years(source):
    stream = accord.drift(source, "age", target="y")
    assert stream["date"].tolist() == pd.date_range("2020-01-01", "2029-12-31").tolist()
    assert len(stream) == 3653
    assert list(stream) == [*source, "date"]


@pytest.mark.parametrize("draw", ["empirical", "normal"])
def test_steady_years_preserve_group_moments_and_drifting_years_raise_the_mean(source, draw):
    stream = accord.drift(source, "age", target="y", draw=draw, per_day=10)
    steady_rows = stream[stream["date"] < "2025"]
    actual, expected = (
        rows.groupby(["job", "y"])["age"].agg(["mean", "std"]) for rows in (steady_rows, source)
    )
    np.testing.assert_allclose(actual, expected, atol=1.3)
    assert stream["age"].dtype == source["age"].dtype
    assert stream["age"].between(source["age"].min(), source["age"].max()).all()
    assert (compute_yearly_means(stream, stream["age"]).loc[2024:].diff()[1:] > 0.5).all()
    # A correlated column drifts too.
    assert compute_yearly_means(stream, stream["y"] == "yes").diff(5)[2029] > 0.1


@pytest.mark.parametrize("draw", ["empirical", "normal"])
def test_steady_years_preserve_a_correlation_that_levene_does_not_detect(source, draw):
    rows = source.assign(hours=source["age"] + np.random.default_rng(0).uniform(-9, 9, len(source)))
    stream = accord.drift(rows.reset_index(), "age", target="y", draw=draw, drifting=0, per_day=2)
    actual, expected = (
        table.corr(numeric_only=True)["age"][["hours", "income"]] for table in (stream, rows)
    )
    np.testing.assert_allclose(actual, expected, atol=0.06)
    assert (stream["age"] == rows["age"].to_numpy()[stream["index"]]).mean() < 0.2


@pytest.mark.parametrize("zero_share", [0, 0.9])
def test_normal_draws_preserve_the_moments_of_a_skewed_column(source, zero_share):
    rng = np.random.default_rng(0)
    gains = rng.exponential(1000, len(source)).round() * (rng.random(len(source)) >= zero_share)
    rows = source.assign(gains=gains)
    values = accord.drift(rows, "gains", target="y", draw="normal", drifting=0, per_day=40)["gains"]
    assert [values.mean(), values.std()] == pytest.approx([gains.mean(), gains.std()], rel=0.04)
    assert values.between(gains.min(), gains.max()).all()


def test_dependence_p_values_match_scipy(source):
    table = load_frames(source).splits["train"].table
    dependences = compute_dependences(table["age"].to_numpy(), table[["job", "sex"]])
    for dependence in dependences:
        groups = [ages for _, ages in source.groupby(dependence.column)["age"]]
        assert dependence.p_anova == pytest.approx(stats.f_oneway(*groups).pvalue, rel=1e-6, abs=0)
        assert dependence.p_levene == pytest.approx(stats.levene(*groups).pvalue, rel=1e-6, abs=0)
    significance = [(dependence.column, is_significant(dependence)) for dependence in dependences]
    assert significance == [("job", True), ("sex", False)]


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, True), ({"depends": "sex"}, False), ({"noise": 1}, False), ({"min_group": 5000}, False)],
)
def test_group_mean_is_preserved_only_when_conditioned_on(source, options, expected):
    stream = accord.drift(source, "age", drifting=0, **options)
    are_pilots_older = stream.query("job == 'pilot'")["age"].mean() > stream["age"].mean() + 5
    assert are_pilots_older == expected


def test_sudden_downward_drift_changes_one_year(source):
    stream = accord.drift(source, "age", direction="down", pattern="sudden", per_day=3)
    yearly_changes = compute_yearly_means(stream, stream["age"]).diff()
    assert yearly_changes[2025] < -5
    assert yearly_changes.drop(2025).abs().max() < 2


def test_category_share_drifts(source):
    stream = accord.drift(source, "job", category="smith", rate=0.3, per_day=5)
    shares = compute_yearly_means(stream, stream["job"] == "smith")
    assert shares[2029] > 3 * shares[2024]


def test_label_drift_leaves_the_features_stationary(source):
    stream = accord.drift(source, "age", target="y", labels=True, rate=0.3, per_day=5)
    correlations = (stream["y"] == "yes").groupby(stream["date"].dt.year).corr(stream["age"])
    assert correlations[2029] < correlations[2024] / 2
    assert np.ptp(compute_yearly_means(stream, stream["age"])) < 2


def test_split_by_year_writes_one_file_a_year(csv_files, working_directory, run_cli):
    result = run_cli(
        "drift train.csv --column age -o stream.csv --steady 1 --drifting 1 --split-by year"
    )
    row_counts = {path.name: len(pd.read_csv(path)) for path in working_directory.glob("stream*")}
    assert row_counts == {"stream-2020.csv": 366, "stream-2021.csv": 365}
    assert "Levene p" in result.stdout
