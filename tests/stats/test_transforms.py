"""Array transforms and sampling utilities, against SciPy and closed forms."""

import numpy as np
import pytest
from scipy import stats

from accord.stats import sampling, transforms


def test_centered_ranks_match_scipy_and_put_nan_in_the_middle():
    values = np.random.default_rng(0).normal(size=200).round(1)
    ranks = transforms.compute_centered_ranks(np.r_[values, np.nan])
    assert ranks.tolist() == [*((stats.rankdata(values) - 0.5) / 200 - 0.5), 0]
    assert transforms.compute_centered_ranks(np.full(2, np.nan)).tolist() == [0, 0]


def test_grid_merges_only_rounding_differences():
    snapped = transforms.snap_to_grid(np.array([0.3, 0.1 + 0.2, 0.301, 0, 1, np.nan]))
    assert snapped[0] == snapped[1] < snapped[2]
    assert np.isnan(snapped[-1])


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (range(1, 101), [25, 50, 75]),
        ([1, 1, 2, 3, np.nan], [1, 2]),
        ([1, 2, 3, 4, *[5] * 96], [4]),
        ([np.nan], []),
    ],
)
def test_quantile_edges(values, expected):
    assert transforms.compute_quantile_edges(np.array(values, float), 4).tolist() == expected


def test_frequency_encoding_breaks_ties_by_first_appearance_and_merges_rare_levels():
    codes = np.array([9, 4, 7, 7, 7, 4, 9, 1, 2])
    assert transforms.encode_by_frequency(codes, 3).tolist() == [1, 2, 0, 0, 0, 2, 1, 3, 3]


def test_spline_basis_consists_of_consecutive_ramps():
    basis = transforms.build_spline_basis(np.array([-0.5, -0.25, 0.25, 0.5]), 2)
    assert basis.tolist() == [[0, 0], [0.5, 0], [1, 0.5], [1, 1]]


def test_explained_variance_is_epsilon_squared():
    codes = np.arange(90) % 3
    outcomes = codes + np.random.default_rng(0).normal(size=90)
    f_statistic = stats.f_oneway(*(outcomes[codes == code] for code in range(3))).statistic
    expected = (f_statistic - 1) / (f_statistic + 87 / 2)
    actual = transforms.compute_explained_variance(codes, outcomes[:, None])
    assert actual == pytest.approx(expected)


def test_systematic_sample_is_proportional_to_weights():
    indices = sampling.draw_systematic_sample(np.array([0.1, 0, 0.6, 0.3]), 10)
    assert np.bincount(indices).tolist() == [1, 0, 6, 3]


@pytest.mark.parametrize(("row_count", "expected"), [(0, 0), (10, 10), (11, 6), (100, 10)])
def test_stride_slice_keeps_at_most_max_count_rows(row_count, expected):
    assert len(range(row_count)[sampling.get_stride_slice(row_count, 10)]) == expected


def test_weight_summaries_handle_zero_weights():
    values, weights = np.array([1.0, 5, 9]), np.array([3.0, 1, 0])
    assert sampling.compute_weighted_mean(values, weights) == 2
    assert sampling.compute_effective_sample_size(weights) == 1.6
    assert np.isnan(sampling.compute_weighted_mean(values, np.zeros(3)))
    assert sampling.compute_effective_sample_size(np.zeros(3)) == 0


def test_random_streams_depend_only_on_seed_and_purpose():
    arguments = [(0, "fit", 1), (0, "fit", 1), (0, "fit", 2), (1, "fit", 1)]
    draws = [sampling.create_rng(*argument).random() for argument in arguments]
    assert draws[0] == draws[1]
    assert len(set(draws)) == 3


def test_global_rng_is_seeded_and_restored():
    with sampling.seed_global_rng(1):
        expected_next = np.random.RandomState(1).random_sample()
        assert np.random.random() == expected_next
    state = np.random.get_state()
    with sampling.seed_global_rng(2):
        np.random.random()
    np.testing.assert_equal(np.random.get_state(), state)
