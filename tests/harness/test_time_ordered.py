"""Folds, blocks and variances of dependent rows, backtest windows and naive forecasts."""

import numpy as np
import pytest

from accord.harness.backtests import create_backtest_folds
from accord.harness.design import ClusteredDesign, create_time_ordered_design
from accord.harness.naive_forecasts import TargetSeries, compute_phases, forecast_last_values
from accord.harness.plans import ResamplingPlan

TIMESTAMPS = {
    "distinct": np.arange(500.0),
    "days": np.arange(50.0).repeat(10),
    "two years": np.array([2020.0, 2021.0]).repeat(250),
}


def create_folds(timestamps, **plan_settings):
    timestamps = np.random.default_rng(0).permutation(timestamps)
    design, strata = create_time_ordered_design(timestamps), np.zeros(len(timestamps), int)
    return timestamps, ResamplingPlan(**plan_settings).create_folds("train", design, strata)


@pytest.mark.parametrize("name", TIMESTAMPS)
def test_blocked_folds_hold_out_each_row_once(name):
    _, folds = create_folds(TIMESTAMPS[name])
    assert sorted(np.concatenate([fold.held_out_indices for fold in folds])) == list(range(500))
    assert not any(fold.train_mask[fold.held_out_indices].any() for fold in folds)


def test_blocked_folds_exclude_the_neighbors_of_held_out_rows():
    timestamps, folds = create_folds(TIMESTAMPS["distinct"])
    for fold in folds:
        distances = timestamps[fold.train_mask, None] - timestamps[fold.held_out_indices]
        assert np.abs(distances).min() == 11


@pytest.mark.parametrize("name", TIMESTAMPS)
def test_forward_folds_train_on_earlier_rows_only(name):
    timestamps, folds = create_folds(TIMESTAMPS[name], is_forward_chained=True)
    assert sum(len(fold.held_out_indices) for fold in folds) == 250
    for fold in folds:
        assert timestamps[fold.train_mask].max() < timestamps[fold.held_out_indices].min()


def test_blocks_bootstraps_and_partitions_keep_runs_of_rows():
    rng = np.random.default_rng(0)
    timestamps = rng.permutation(400).astype(float)
    design, order = create_time_ordered_design(timestamps), np.argsort(timestamps)
    blocks = design.build_permutation_blocks(np.ones(400), 40, rng).toarray()
    assert np.array_equal(blocks.argmax(axis=0), timestamps // 40)
    weights = design.create_bootstrap_sampler(1, rng)(0)
    assert 0 < np.count_nonzero(np.diff(weights[order])) <= 10
    (part,) = design.partition_units(1, 100, rng)
    assert len(part) == 100 and np.ptp(timestamps[part]) == 99
    first, second = design.partition_units(2, 150, rng)
    assert len(set(first) | set(second)) == 300


def test_cluster_variance_is_the_jackknife():
    cluster_ids = np.arange(6).repeat(5)
    values = np.random.default_rng(0).normal(size=30) + cluster_ids
    means = np.array([values[cluster_ids != index].mean() for index in range(6)])
    estimate = ClusteredDesign(cluster_ids).estimate_mean_variance(
        values - values.mean(), np.ones(30)
    )
    assert estimate.value == pytest.approx(5 * means.var())
    assert estimate.degrees_of_freedom == 5


def test_panel_variance_counts_a_recurring_group_once():
    values = np.random.default_rng(0).normal(size=200)
    group_ids, timestamps = np.tile(np.arange(200), 4), np.arange(4.0).repeat(200)
    design = create_time_ordered_design(timestamps, group_ids)
    variance = design.compute_mean_variance(values[group_ids] - values.mean())
    assert variance == pytest.approx(values.var(ddof=1) / 200, rel=0.15)


@pytest.mark.parametrize(("test_start", "distance"), [(100, 1), (105, 6)])
def test_backtests_have_the_horizon_of_the_test_set(test_start, distance):
    timestamps = np.arange(100.0)
    folds = create_backtest_folds("train", timestamps, np.arange(20.0) + test_start)
    windows = [timestamps[fold.held_out_indices["train"]] for fold in folds]
    assert [(window[0], window[-1]) for window in windows] == [(40, 59), (60, 79), (80, 99)]
    for fold, window in zip(folds, windows, strict=True):
        assert window[0] - timestamps[fold.train_mask].max() == distance


def test_naive_forecasts_repeat_the_last_value_of_a_group_or_a_season():
    days = np.arange(70.0)
    values = np.array([3, 1, 4, 1, 5, 9, 2])[np.arange(70) % 7] + days / 100
    series = TargetSeries(y_true=values, timestamps=days, group_codes=None, class_count=0)
    history_mask, indices = days < 56, np.arange(56, 70)
    assert np.allclose(forecast_last_values(series, history_mask, indices).values, values[55])
    phases = compute_phases(series, history_mask)
    seasonal = forecast_last_values(series, history_mask, indices, phases)
    assert np.allclose(seasonal.values, np.tile(values[49:56], 2))
    panel = TargetSeries(
        y_true=values, timestamps=days // 2, group_codes=np.arange(70) % 2, class_count=0
    )
    forecast = forecast_last_values(panel, history_mask, indices)
    assert np.allclose(forecast.values, np.tile(values[54:56], 7))
