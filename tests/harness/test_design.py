"""Sampling designs: unit counts, cluster-robust variances and permutation blocks."""

import numpy as np
import pytest
from scipy import stats

from accord.harness.design import ClusteredDesign, IndependentDesign


def test_independent_variance_is_the_squared_standard_error():
    values = np.random.default_rng(0).normal(size=50)
    variance = IndependentDesign(np.arange(50)).compute_mean_variance(values - values.mean())
    assert variance == pytest.approx(stats.sem(values, ddof=0) ** 2)


@pytest.mark.parametrize("id_step", [1, 1000])
def test_duplicates_within_a_cluster_add_no_information(id_step):
    rng = np.random.default_rng(0)
    values, weights = rng.normal(size=50), rng.exponential(size=50)
    influence = values - np.average(values, weights=weights)
    design = ClusteredDesign(id_step * np.arange(50).repeat(4))
    assert design.count_units() == 50
    assert design.compute_effective_size(np.ones(200)) == pytest.approx(50)
    assert design.compute_mean_variance(influence.repeat(4), weights.repeat(4)) == pytest.approx(
        np.sum((weights * influence) ** 2) / weights.sum() ** 2
    )


def test_permutation_blocks_hold_each_weighted_cluster_whole_and_once():
    cluster_ids = np.arange(120) // 3
    weights = (cluster_ids >= 10).astype(float)
    design = ClusteredDesign(cluster_ids)
    blocks = design.build_permutation_blocks(weights, 5, np.random.default_rng(0)).toarray()
    assert blocks.sum(axis=1).tolist() == [15] * 6
    assert blocks.sum(axis=0).tolist() == weights.tolist()
    assert not np.ptp(blocks.reshape(6, 40, 3), axis=2).any()


def test_sampled_permutation_blocks_repeat_units_in_proportion_to_weight():
    design, weights = IndependentDesign(np.arange(4)), np.array([0.5, 0.25, 0.25, 0])
    blocks = design.build_permutation_blocks(weights, 2, np.random.default_rng(0), sample_size=8)
    assert blocks.shape == (4, 4)
    assert blocks.sum(axis=0).tolist() == [4, 2, 2, 0]


def test_subsamples_and_partitions_keep_clusters_whole():
    design, rng = ClusteredDesign(np.arange(60) // 3), np.random.default_rng(0)
    assert design.subsample_units(20, rng) is None
    first, second = design.partition_units(2, 15, rng)
    assert not set(first) & set(second)
    for indices in (first, second, design.subsample_units(10, rng)):
        assert (len(indices), design.take_entries(indices).count_units()) == (30, 10)
