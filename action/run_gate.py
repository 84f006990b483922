"""Runs Accord, and writes the job summary and the outputs. A later step applies the exit code."""

import os
import secrets
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

REPORT_SUFFIXES = (".html", ".json", ".xml", ".md")
VERDICTS = {0: "pass", 1: "fail", 3: "inconclusive"}
EXIT_ERROR = 2
MAX_ERROR_LENGTH = 4000


def run_accord(arguments: str, report_directory: Path) -> tuple[int, str]:
    """Return the exit code and the standard error of `accord` with `arguments`."""
    try:
        command = [sys.executable, "-m", "accord", *shlex.split(arguments)]
    except ValueError as error:
        return EXIT_ERROR, f"Error: the input 'arguments' cannot be split: {error}."
    for suffix in REPORT_SUFFIXES:
        command += ["--out", str(report_directory / f"report{suffix}")]
    process = subprocess.run(command, stderr=subprocess.PIPE, text=True, errors="replace")
    return process.returncode, process.stderr


def format_error_report(error_output: str) -> str:
    """Return Markdown that holds the end of `error_output` in an indented code block."""
    lines = error_output[-MAX_ERROR_LENGTH:].splitlines()
    return "## Accord could not run\n\n" + "".join(f"    {line}\n" for line in lines)


def append_to_runner_file(variable: str, text: str) -> None:
    with Path(os.environ[variable]).open("a", encoding="utf-8") as file:
        file.write(text)


def main() -> None:
    report_directory = Path(tempfile.mkdtemp(prefix="accord-", dir=os.environ["RUNNER_TEMP"]))
    # The output quotes column names and values, which the runner must not read as commands.
    resume_token = secrets.token_hex(16)
    print(f"::stop-commands::{resume_token}", flush=True)
    exit_code, error_output = run_accord(os.environ["ACCORD_ARGUMENTS"], report_directory)
    print(f"{error_output}\n::{resume_token}::", flush=True)

    markdown_path = report_directory / "report.md"
    if not markdown_path.exists():  # Python also exits with 1 if Accord is not installed
        exit_code = EXIT_ERROR
        markdown_path.write_text(format_error_report(error_output), encoding="utf-8")
    append_to_runner_file("GITHUB_STEP_SUMMARY", markdown_path.read_text(encoding="utf-8"))
    outputs = {
        "exit-code": exit_code if exit_code in VERDICTS else EXIT_ERROR,
        "verdict": VERDICTS.get(exit_code, "error"),
        "report-directory": report_directory,
    }
    append_to_runner_file(
        "GITHUB_OUTPUT", "".join(f"{name}={value}\n" for name, value in outputs.items())
    )


if __name__ == "__main__":
    main()
