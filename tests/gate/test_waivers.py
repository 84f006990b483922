"""Waivers with a reason and an expiry date, in the verdict and in every format."""

import datetime
import html
from pathlib import Path
from xml.etree import ElementTree

import pytest

import accord
from tests.helpers import FAST_OPTIONS, get_check, has_notice, run_fast_audit

TODAY = datetime.datetime.now(datetime.UTC).date()
OUTPUT_PATHS = ["a.json", "a.html", "a.xml", "a.md"]
REASON = "Approved by <b>risk</b>"


def run_with_waiver(tables, expires):
    Path("accord.toml").write_text(
        f'limit = 0.99\n[[waivers]]\ncheck = "estimate.limit"\nreason = "{REASON}"\n'
        f"expires = {expires}\n"
    )
    return run_fast_audit(*tables, config="accord.toml", out=OUTPUT_PATHS)


def test_waiver_passes_and_shows_its_reason_in_every_format(csv_files, capsys):
    report = run_with_waiver(csv_files, TODAY + datetime.timedelta(1))
    assert (report.verdict, report.data["sets"]["test"]["verdict"]) == ("pass", "pass")
    assert get_check(report, "estimate.limit", "model")["status"] == "waived"
    accord.testing.assert_passes(report)
    assert REASON in capsys.readouterr().out
    assert REASON in str(accord.load("a.json"))
    for path in OUTPUT_PATHS[1:]:
        text = Path(path).read_text()
        assert REASON not in text
        assert REASON in html.unescape(text)

    suite = ElementTree.parse("a.xml").find("testsuite")
    assert (suite.get("failures"), suite.get("errors")) == ("0", "0")
    seconds = sum(float(case.get("time")) for case in suite.iter("testcase"))
    assert seconds == pytest.approx(report.data["seconds"], abs=0.02)


def test_expired_waiver_blocks_again_and_says_why(csv_files):
    yesterday = TODAY - datetime.timedelta(1)
    report = run_with_waiver(csv_files, yesterday)
    assert (report.verdict, report.data["waivers"][0]["state"]) == ("fail", "expired")
    with pytest.raises(AssertionError, match=f"expired on {yesterday}"):
        accord.testing.assert_passes(report)
    for path in OUTPUT_PATHS[1:]:
        assert f"expired on {yesterday}" in Path(path).read_text()


def test_flags_add_to_the_file_and_unmatched_waivers_get_a_notice(csv_files):
    Path("accord.toml").write_text(
        '[[waivers]]\ncheck = "leakage.target"\ncolumn = "removed"\nreason = "Known."\n'
    )
    report = run_fast_audit(*csv_files, config="accord.toml", waive="leakage.rows")
    assert has_notice(report, "leakage.target:removed matches nothing")
    assert has_notice(report, "leakage.rows matches nothing")
    assert report.data["setting_sources"]["waive"] == "accord.toml, argument"


def test_waiver_applies_to_other_commands(csv_files):
    waiver = {"check": "estimate.limit", "reason": REASON}
    report = accord.subgroups(*csv_files, "y", by="sex", limit=0.99, waive=waiver, **FAST_OPTIONS)
    assert report.verdict == "pass"
    assert REASON in str(report)
