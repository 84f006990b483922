"""The worked repository, and the examples for GitLab and pytest."""

import runpy
from pathlib import Path

import pytest
import yaml

import accord
from tests.helpers import get_check

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_good_change_passes_the_gitlab_job(apply_patches, run_cli):
    job = yaml.safe_load((EXAMPLES / "gitlab-ci.yml").read_text())["audit"]
    train_line, audit_line = job["script"]
    assert train_line == "python train.py"
    apply_patches("add-feature")
    assert run_cli(audit_line.removeprefix("accord ")).exit_code == 0
    artifacts = [*job["artifacts"]["paths"], job["artifacts"]["reports"]["junit"]]
    assert all(Path(name).stat().st_size for name in artifacts)
    assert accord.load("audit.json").data["champion"]["low"] > 0


def test_worse_model_fails_the_pytest_gate(apply_patches):
    apply_patches("drop-feature")
    run_gate = runpy.run_path(EXAMPLES / "test_gate.py")["test_model_can_be_released"]
    with pytest.raises(AssertionError, match="FAIL  The model is worse than the champion"):
        run_gate()


def test_leak_fails_and_the_limit_takes_the_corrected_score(apply_patches, run_cli):
    apply_patches("oversample")
    assert run_cli("audit --suite none -o audit.json").exit_code == 1
    report = accord.load("audit.json")
    assert report.findings.cause[0] == "resampled_before_split"
    limit_check = get_check(report, "estimate.limit", "model")
    assert limit_check["statistic"] == report.data["corrected"]["value"]


def test_waiver_lets_a_known_finding_through(apply_patches, run_cli):
    apply_patches("add-fee")
    assert run_cli("audit --suite none").exit_code == 3
    apply_patches("waive-fee")
    result = run_cli("audit --suite none")
    assert result.exit_code == 0
    assert "leakage.target (fee): The fee is fixed at application." in result.stdout
