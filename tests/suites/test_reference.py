"""The reference models and their feature encoding."""

import numpy as np
import pytest

import accord
from accord.suites.encoding import encode_fold
from accord.suites.reference import create_reference_models
from tests.helpers import TASKS, make_splits


@pytest.mark.parametrize("task", TASKS)
def test_nine_of_ten_models_beat_the_baseline(task):
    report = accord.audit(*make_splits(task=task), target="y")
    mean_scores = report.scores.query("set == 'test'").groupby("model")["value"].mean()
    baseline_score = mean_scores.pop("baseline")
    assert len(mean_scores) == 9
    if task == "regression":
        assert (mean_scores < 0.6 * baseline_score).all()
    else:
        assert (mean_scores > 0.65).all()


@pytest.mark.parametrize(
    ("class_count", "model"),
    [
        pytest.param(class_count, model, id=f"{class_count}-{model.name}")
        for class_count in (0, 3)
        for model in create_reference_models(class_count)
    ],
)
@pytest.mark.parametrize("train_count", [3, 40])
def test_model_handles_few_rows_empty_columns_and_an_unseen_class(class_count, model, train_count):
    rng = np.random.default_rng(0)
    columns = [rng.normal(size=50), np.full(50, np.nan), np.ones(50), rng.integers(4, size=50)]
    y_true = np.arange(50) % 2 if class_count else rng.normal(size=50)
    data = encode_fold(columns, y_true, class_count, np.arange(train_count), np.arange(40, 50), rng)
    values = model.fit_predict(data, seed=0)
    assert values.shape == ((10, 3) if class_count else (10,))
    assert np.isfinite(values).all()
    if class_count:
        assert values.sum(axis=1) == pytest.approx(1, abs=1e-5)
        assert (values > 0).all()


def test_encoding_ignores_held_out_labels():
    rng = np.random.default_rng(0)
    codes, y_true = rng.integers(60, size=300), rng.integers(2, size=300)
    flipped = np.r_[y_true[:200], 1 - y_true[200:]]
    first, second = (
        encode_fold([codes], labels, 2, np.arange(200), np.arange(200, 300), rng)
        for labels in (y_true, flipped)
    )
    assert first.x_held_out.std() > 0
    assert np.array_equal(first.x_held_out, second.x_held_out)
