"""Exit codes, output streams and file handling that all commands share."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

import accord
from accord.api.commands import COMMANDS
from tests.helpers import get_outcome

SCORING_ARGUMENTS = "train.csv test.csv --target y --predictions prediction"
COMMAND_LINES = {
    "audit": f"audit {SCORING_ARGUMENTS}",
    "subgroups": f"subgroups {SCORING_ARGUMENTS} --by job,age",
    "shift": f"shift {SCORING_ARGUMENTS} --shift income=+100",
    "generators": f"generators {SCORING_ARGUMENTS} --generator trees",
    "augment": "augment train.csv test.csv --target y --ignore prediction --resamples 2",
    "monitor": f"monitor {SCORING_ARGUMENTS} --time on --every year",
    "synthesize": "synthesize test.csv --rows 50 -o synthetic.csv",
    "drift": "drift test.csv --column income -o synthetic.csv",
}
AUDIT = COMMAND_LINES["audit"]


def test_each_verdict_has_an_exit_code_and_notices_go_to_stderr(csv_files, run_cli):
    test, results = csv_files[1].assign(extra=1), []
    for table in (test, test.assign(y=test["y"].to_numpy()[::-1]), test[:8]):
        table.to_csv("test.csv", index=False)
        results.append(run_cli(AUDIT))
    outcomes = [(result.exit_code, result.stdout.split()[0]) for result in results]
    assert outcomes == [(0, "PASS"), (1, "FAIL"), (3, "INCONCLUSIVE")]
    assert results[0].stderr == "Note: Only test has 'extra', which is not used.\n"


@pytest.mark.parametrize("command", COMMANDS)
def test_spreadsheet_export_gives_the_result_of_a_clean_file(csv_files, run_cli, command):
    def get_result():
        run_cli(f"{COMMAND_LINES[command]} -o report.json")
        report, rows_path = accord.load("report.json"), Path("synthetic.csv")
        Path("report.json").unlink()
        rows_text = rows_path.exists() and rows_path.read_text()
        return get_outcome(report), report.data["estimates"], rows_text

    tables = {
        name: table.assign(on=pd.Timestamp("2021-03-25"))
        for name, table in zip(("train.csv", "test.csv"), csv_files, strict=True)
    }
    for name, table in tables.items():
        table.to_csv(name, index=False)
    expected = get_result()
    for name, table in tables.items():
        text = table.to_csv(
            index=False, sep=";", decimal=",", date_format="%d.%m.%Y", lineterminator="\r\n"
        )
        Path(name).write_bytes(f"Export;;;;;;;\r\n\r\n{text};;;;;;;\r\n".encode("utf-16"))
    assert get_result() == expected


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_refuses_an_empty_file(csv_files, run_cli, command):
    Path("test.csv").write_text("")
    result = run_cli(COMMAND_LINES[command])
    assert result.exit_code == 2
    assert result.output == "Error: test.csv is empty. It needs a header and data rows.\n"


def test_internal_error_is_one_line_without_debug(csv_files, run_cli, monkeypatch):
    monkeypatch.setattr("accord.commands.audit.create_context", lambda *_, **__: 1 / 0)
    plain, debug = run_cli(AUDIT), run_cli(f"{AUDIT} --debug")
    assert (plain.exit_code, plain.output.count("\n"), debug.exit_code) == (2, 1, 2)
    assert "Traceback" in debug.stderr


def test_invalid_output_path_is_refused_before_reading(working_directory, run_cli):
    output_path = shlex.quote(str(working_directory / "missing" / "a.html"))
    assert "Cannot write" in run_cli(f"{AUDIT} -o {output_path}").stderr


def test_demo_shows_every_command_and_writes_nothing(working_directory, run_cli):
    result = run_cli("demo all")
    assert result.exit_code == 0
    assert all(f"=== accord {command}" in result.stdout for command in COMMANDS)
    assert re.findall("^(PASS|FAIL)", result.stdout, re.M)[:3] == ["FAIL", "PASS", "FAIL"]
    assert "The test score is inflated" in result.stdout.split("PASS")[0]
    assert not list(working_directory.iterdir())
