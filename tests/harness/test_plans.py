"""Resampling plans: the folds and the bootstrap weights of each scheme."""

import numpy as np
import pytest

import accord
from accord.harness.design import ClusteredDesign, IndependentDesign
from accord.harness.plans import ResamplingPlan
from tests.helpers import make_splits


def test_folds_are_stratified_and_hold_out_each_row_once_per_repeat():
    y_true = (np.arange(200) < 20).astype(int)
    plan = ResamplingPlan(repeat_count=2)
    folds = plan.create_folds("train", IndependentDesign(np.arange(200)), y_true)
    held_out = [fold.held_out_indices for fold in folds]
    assert [y_true[indices].sum() for indices in held_out] == [4] * 10
    assert sorted(np.concatenate(held_out[:5])) == list(range(200))
    assert not np.array_equal(held_out[0], held_out[5])
    for fold in folds:
        assert sorted([*fold.train_indices, *fold.held_out_indices]) == list(range(200))


@pytest.mark.parametrize("scheme", ["kfold", "splits"])
def test_folds_keep_groups_whole(scheme):
    cluster_ids = np.arange(300) // 3
    plan = ResamplingPlan(scheme=scheme)
    folds = plan.create_folds("train", ClusteredDesign(cluster_ids), np.arange(300) % 2)
    assert len(folds) == 5
    for fold in folds:
        assert set(np.bincount(cluster_ids[fold.held_out_indices])) == {0, 3}


def test_bootstrap_resamples_whole_groups():
    plan = ResamplingPlan(scheme="bootstrap", resample_count=20)
    design = ClusteredDesign(np.arange(300) // 3)
    _, weights = plan.create_resampler("test", design, np.zeros(300, int))(7)
    assert weights.sum() == 300
    assert not np.ptp(weights.reshape(-1, 3), axis=1).any()
    assert {0, 1, 2} <= set(weights)


@pytest.mark.parametrize(
    ("options", "score_count"),
    [
        ({}, 5),
        ({"resamples": 3, "repeats": 2}, 6),
        ({"scheme": "splits"}, 10),
        ({"scheme": "bootstrap"}, 200),
    ],
)
def test_each_scheme_scores_every_model_on_every_resample(options, score_count):
    report = accord.audit(*make_splits(), target="y", **options)
    assert report.verdict == "pass"
    assert list(report.scores.groupby(["set", "model"])["value"].count()) == [score_count] * 20
