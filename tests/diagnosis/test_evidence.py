"""A cause is named only on its own evidence, and a failure needs a difference that matters."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from scipy.stats import ecdf
from scipy.stats.contingency import crosstab
from sklearn.naive_bayes import GaussianNB

import accord
from accord.stats.canonical import compute_class_scores
from tests.helpers import FAST_OPTIONS, get_check, get_failed_check_ids, make_splits, run_fast_audit


def get_first_finding(report):
    return report.data["findings"][0]


def permute_labels(table, share, seed=0):
    rng = np.random.default_rng(seed)
    indices = rng.choice(len(table), round(share * len(table)), replace=False)
    labels = table["y"].to_numpy().copy()
    labels[indices] = rng.permutation(labels[indices])
    return table.assign(y=labels)


def make_weak_classes(row_count, seed):
    """Return seven unordered classes that depend weakly on 'a', with their true probabilities."""
    rng = np.random.default_rng(seed)
    features = 0.6 * rng.normal(size=(row_count, 1)) + 0.8 * rng.normal(size=(row_count, 3))
    logits = features[:, :1] * [0.4, -0.4, 0.1, 0, -0.1, -0.4, 0.4]
    labels = np.array(list("pqrstuv"))[(logits + rng.gumbel(size=logits.shape)).argmax(axis=1)]
    probabilities = pd.DataFrame(softmax(logits, axis=1), columns=list("pqrstuv"))
    table = pd.DataFrame(features, columns=list("abc")).assign(y=labels)
    return table.join(probabilities.add_prefix("prediction_"))


WEAK_FAULTS = {
    "biased_sample": lambda rows: rows[rows["a"] + np.roll(rows["a"], 1) > 0][:400],
    "lost_link": lambda rows: rows[:400].assign(a=np.sort(rows["a"][:400])),
    "changed_column": lambda rows: rows[:400].assign(a=0.0),
}


@pytest.mark.parametrize("cause", WEAK_FAULTS)
def test_faults_are_found_among_weakly_predictable_classes(cause):
    train, test = make_weak_classes(1600, 0), WEAK_FAULTS[cause](make_weak_classes(1000, 1))
    report = run_fast_audit(train, test, predictions=list(train.filter(like="prediction_")))
    finding = get_first_finding(report)
    assert (report.verdict, finding["cause"], finding["columns"][0]) == ("fail", cause, "a")


def test_label_noise_that_cannot_be_ruled_out_is_inconclusive():
    train, test = make_weak_classes(1600, 0), make_weak_classes(400, 1)
    options = {"predictions": list(train.filter(like="prediction_")), "alpha": 1e-6}
    statuses = [
        get_check(run_fast_audit(train, table, **options), "rows.label_noise")["status"]
        for table in (train[:400].assign(b=test["b"]), permute_labels(test, 0.6))
    ]
    assert statuses == ["pass", "inconclusive"]


def test_class_scores_give_the_first_canonical_correlation():
    table = make_weak_classes(20_000, 0)
    codes, classes = pd.qcut(table["a"], 10, labels=False).to_numpy(), pd.factorize(table["y"])[0]
    scores, explained_variance = compute_class_scores(codes, classes)
    counts = crosstab(codes, classes).count
    scaled = counts / np.sqrt(np.outer(counts.sum(axis=1), counts.sum(axis=0)))
    expected = np.linalg.svd(scaled, compute_uv=False)[1] ** 2
    assert pd.Series(scores).groupby(codes).transform("mean").var() == pytest.approx(expected, 1e-3)
    assert explained_variance == pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize("task", ["binary", "regression"])
@pytest.mark.parametrize("noisy_name", ["train", "test"])
def test_noisy_labels_name_their_set_and_their_share(noisy_name, task):
    tables = dict(
        zip(
            ("train", "test"),
            make_splits((2000, 2000), task=task, with_predictions=True),
            strict=True,
        )
    )
    tables[noisy_name] = permute_labels(tables[noisy_name], 0.4)
    finding = get_first_finding(run_fast_audit(*tables.values()))
    assert finding["title"].startswith(f"The labels of {noisy_name} are noisier")
    assert int(finding["detail"].partition("about ")[2][:2]) == pytest.approx(40, abs=10)


def test_an_easier_test_set_is_not_blamed_on_the_training_labels():
    train, test = make_splits((2000, 2000), with_predictions=True)
    is_correct = (test["prediction"] > 0.5) == (test["y"] == "yes")
    report = run_fast_audit(train, test[is_correct])
    assert report.verdict == "fail"
    assert "noisy_labels" not in [finding["cause"] for finding in report.data["findings"]]


def test_a_noisy_feature_with_the_same_mean_is_not_a_different_mix():
    train, test = make_splits((2000, 1000), task="regression", with_predictions=True)
    noise = np.random.default_rng(0).normal(0, 6, len(test)).round()
    test = test.assign(age=(test["age"] + noise).clip(18, 80))
    report = run_fast_audit(train, test.assign(prediction=test["prediction"] + noise * 10 / 8))
    finding = get_first_finding(report)
    assert finding["cause"] == "unexplained"
    assert "Failed checks: " in finding["detail"]
    assert "'rows.errors'" in finding["detail"]


@pytest.mark.parametrize(("value", "state"), [(np.nan, "empty"), (0, "constant")])
def test_a_blank_training_column_is_named(value, state):
    train, test = make_splits(with_predictions=True)
    report = run_fast_audit(train.assign(age=value), test)
    assert get_first_finding(report)["title"] == f"The column 'age' is {state} in train"


def test_a_set_with_one_class_is_named():
    train, test = make_splits(with_predictions=True)
    for table, verdict in ((test, "fail"), (test[:3], "inconclusive")):
        report = run_fast_audit(train, table.assign(y="no"))
        assert report.verdict == verdict
        assert report.data["headline"].endswith("there is only one class of 'y' in test.")


def test_a_period_with_one_class_is_named():
    train, stream = make_splits(with_predictions=True)
    stream = stream.assign(date=["2020-01-15", "2020-02-15"] * 200)
    stream.loc[1::2, "y"] = "no"
    report = accord.monitor(train, stream, "y", time="date", every="month", **FAST_OPTIONS)
    assert report.data["headline"].endswith("there is only one class of 'y' in 2020-02.")


def test_a_shift_in_predictions_that_moves_no_score_is_advisory():
    rng = np.random.default_rng(0)
    tables = []
    for offset in (0, -0.15):
        feature = rng.normal(offset, 1, 30_000)
        probabilities = expit(0.35 * feature - 3.95)  # means of 2.0% and 1.9%
        labels = (rng.random(len(feature)) < probabilities).astype(int)
        tables.append(pd.DataFrame({"x": feature, "prediction": probabilities, "y": labels}))
    report = run_fast_audit(*tables)
    assert not get_failed_check_ids(report)
    assert get_check(report, "rows.predictions")["status"] == "advisory"


def test_the_gap_is_not_decomposed_after_a_leak_or_without_a_gap():
    train, test = make_splits((800, 600), with_predictions=True)
    leaked = pd.concat([permute_labels(test, 0.5), train[:60]])
    for table in (leaked, test.assign(age=np.sort(test["age"]))):
        report = run_fast_audit(train, table)
        assert (report.verdict, report.data["gap_parts"]) == ("fail", [])


def test_the_class_mix_of_a_balanced_training_set_is_not_the_cause():
    train, test = (
        table[(table["y"] == "no") | (table.index % 4 == 0)]
        for table in make_splits((6000, 2000), with_predictions=True)
    )
    balanced = train.groupby("y").sample((train["y"] == "yes").sum(), random_state=0)
    report = run_fast_audit(balanced.sample(frac=1, random_state=0), permute_labels(test, 0.6))
    assert get_first_finding(report)["cause"] == "noisy_labels"


def test_many_classes_with_few_rows_each_do_not_fail():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(1600, 3)), columns=list("abc"))
    signal = table.sum(axis=1) + np.random.default_rng(1).normal(0, 0.3, len(table))
    table["y"] = (ecdf(signal).cdf.evaluate(signal) * 199).astype(int).astype(str)
    options = {"task": "multiclass", "model": GaussianNB(var_smoothing=0.2), "suite": "none"}
    assert not get_failed_check_ids(accord.audit(table[:800], table[800:], "y", **options))


def test_a_clipped_p_value_is_a_bound():
    train, test = make_splits(with_predictions=True)
    report = run_fast_audit(train, permute_labels(test, 1), scheme="bootstrap")
    check = get_check(report, "distribution.anderson_darling")
    assert (check["p_textbook_bound"], check["p_textbook"]) == ("<", 0.001)
