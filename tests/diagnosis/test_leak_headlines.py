"""The headline of an audit that found a leak."""

import pytest

from accord.diagnosis.headlines import format_audit_headline
from accord.results.checks import Finding, Status
from accord.results.commands import AuditResult
from accord.results.estimates import CorrectedScore


@pytest.mark.parametrize(
    ("model", "reported", "expected_fragments"),
    [
        ("model", 0.9, ["The test score is inflated", ". ROC AUC is 0.9", "Expect 0.8"]),
        ("unpruned_forest", 0.9, ["is inflated", "For an unpruned forest, ROC AUC is 0.9"]),
        ("model", 0.7, ["The test set has a leak", "no inflation was measured for your model"]),
    ],
)
def test_headline_agrees_with_the_corrected_score(model, reported, expected_fragments):
    finding = Finding(
        cause="leak", status=Status.FAIL, sets=("train", "test"), title="X", detail="", remedy=""
    )
    corrected = CorrectedScore(
        model=model, reported=reported, value=0.8, low=0.75, high=0.85, causes=("leak",)
    )
    result = AuditResult(
        verdict=Status.FAIL,
        headline="",
        metric="roc_auc",
        higher_is_better=True,
        sets={},
        findings=[finding],
        checks=[],
        corrected=corrected,
    )
    headline = format_audit_headline(result)
    assert all(fragment in headline for fragment in expected_fragments), headline
