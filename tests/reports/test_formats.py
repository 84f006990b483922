"""The terminal, JSON, Markdown and JUnit forms of new reports."""

import json
import re
from hashlib import sha256
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from markdown_it import MarkdownIt

import accord
from accord.api.commands import COMMANDS
from accord.reports.report import REPORT_FORMATS
from accord.reports.serialization import serialize_report
from tests.helpers import HOSTILE_TEXTS, make_splits, run_fast_audit

pytestmark = pytest.mark.usefixtures("working_directory")


def save_and_read(report, suffix):
    report.save(f"report{suffix}")
    return Path(f"report{suffix}").read_text(encoding="utf-8")


@pytest.mark.parametrize("command", COMMANDS)
def test_saved_report_renders_identically(reports, command, run_cli):
    report = reports[command]
    expected = {suffix: save_and_read(report, suffix) for suffix in REPORT_FORMATS}
    output_flags = " ".join(f"-o copy{suffix}" for suffix in REPORT_FORMATS)
    result = run_cli(f"report report.json {output_flags}")
    actual = {suffix: Path(f"copy{suffix}").read_text(encoding="utf-8") for suffix in expected}
    assert (result.exit_code, actual) == (0, expected)
    assert json.loads(expected[".json"], parse_constant=pytest.fail) == report.data
    assert serialize_report(report.content) == report.data
    assert "\x1b" not in result.output + "".join(expected.values())


def test_terminal_escapes_names(reports):
    summary = str(reports["subgroups"])
    assert [text for text in HOSTILE_TEXTS[:4] if text not in summary] == []


def test_markdown_escapes_names(reports):
    markdown = save_and_read(reports["subgroups"], ".md")
    page = MarkdownIt("js-default", {"html": True}).render(markdown)
    assert "<script" not in page
    assert "= a|b</td>" in page
    assert "= [red]</td>" in page


def test_junit_has_one_case_per_set_and_family(reports):
    checks = reports["audit"].checks
    case_keys = [checks["sets"].str[-1], checks["id"].str.split(".").str[0]]
    expected = (checks["status"] == "fail").groupby(case_keys).any()
    suite = ElementTree.fromstring(save_and_read(reports["audit"], ".xml"))[0]
    actual = {}
    for case in suite.iter("testcase"):
        set_name = case.get("classname").removeprefix("accord.audit.")
        actual[set_name, case.get("name")] = case.find("failure") is not None
    assert actual == expected.to_dict()
    assert 0 < expected.sum() < len(expected)
    assert (int(suite.get("tests")), int(suite.get("failures"))) == (len(expected), expected.sum())


def test_junit_reports_inconclusive_audit_as_error():
    report = run_fast_audit(*make_splits((300, 8), with_predictions=True))
    suite = ElementTree.fromstring(save_and_read(report, ".xml"))[0]
    assert report.verdict == "inconclusive"
    assert int(suite.get("errors")) > 0


def test_report_with_many_groups_stays_within_size_limits():
    rng = np.random.default_rng(0)
    towns = [f"{'long name ' * 9}{index}" for index in range(400)]
    train, test = (
        table.assign(town=rng.choice(towns, 3000))
        for table in make_splits((3000, 3000), with_predictions=True)
    )
    options = {"by": "town,sex", "limit": 0.7, "type": {"town": "categorical"}}
    report = accord.subgroups(train, test, "y", predictions="prediction", **options)
    page, markdown = save_and_read(report, ".html"), save_and_read(report, ".md")
    assert len(page.encode()) < 500_000
    assert len(markdown) < 65_536
    assert all("the JSON report has all" in text for text in (page, markdown))


def test_report_records_input_hashes_but_no_rows(csv_files, run_cli):
    run_cli("audit train.csv test.csv --target y --predictions prediction --seed 7 -o a.json")
    text = Path("a.json").read_text()
    data = json.loads(text)
    assert data["inputs"]["test"]["sha256"] == sha256(Path("test.csv").read_bytes()).hexdigest()
    assert (data["settings"]["seed"], data["versions"]["accord"]) == (7, accord.__version__)
    assert not set(re.findall(r"[\d.]+", text)) & set(csv_files[1]["income"].astype(str))


def test_assert_passes_fails_with_summary(reports):
    accord.testing.assert_passes(run_fast_audit(*make_splits(with_predictions=True)))
    with pytest.raises(AssertionError) as failure:
        accord.testing.assert_passes(reports["audit"])
    assert str(failure.value) == str(reports["audit"])
    with pytest.raises(AssertionError, match="has no verdict"):
        accord.testing.assert_passes(reports["shift"])
