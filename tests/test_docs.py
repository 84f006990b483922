"""The manual's examples run as written, and its reference pages are complete."""

import re
import runpy
import shutil
from contextlib import chdir
from pathlib import Path

import pytest

import accord
from accord.api.commands import COMMANDS
from accord.checks.registry import CHECKS
from accord.errors import format_flag
from accord.options import OPTION_SPECS
from tests.cli.test_commands import COMMAND_LINES

ROOT = Path(__file__).parent.parent
PAGE_PATHS = {path.name: path for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]}
PAGE_TEXTS = {name: path.read_text() for name, path in sorted(PAGE_PATHS.items())}
# A code block, and the start of its output. `console` blocks install or benchmark, and are not run.
EXAMPLE_PATTERN = re.compile(r"```(sh|python)\n(.*?)```(?:\n```text\n(.*?)```)?", re.DOTALL)
PAGES_WITH_EXAMPLES = [
    pytest.param(name, marks=[pytest.mark.sdv] * ("trees,copula" in text))
    for name, text in PAGE_TEXTS.items()
    if EXAMPLE_PATTERN.search(text)
]


@pytest.fixture(scope="module")
def loans_directory(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("loans")):
        shutil.copytree(ROOT / "examples", "examples")
        runpy.run_path("examples/loans.py", run_name="__main__")
        return Path.cwd()


@pytest.fixture
def loan_files(loans_directory, working_directory):
    shutil.copytree(loans_directory, working_directory, dirs_exist_ok=True)


def normalize_output(text):
    """Remove line breaks, and decimals, which other library versions may change."""
    return " ".join(re.sub(r"\d\.\d+", "", text).split())


@pytest.mark.parametrize("page", PAGES_WITH_EXAMPLES)
def test_page_runs_as_written(page, loan_files, run_cli):
    for language, code, expected_output in EXAMPLE_PATTERN.findall(PAGE_TEXTS[page]):
        if language == "python":
            exec(code, {})
            continue
        output = ""
        for line in code.replace("\\\n", "").splitlines():
            command, _, exit_code = line.partition("# exits ")
            program, arguments = command.split(maxsplit=1)
            if program == "python":
                runpy.run_path(arguments, run_name="__main__")
                continue
            result = run_cli(arguments)
            assert (program, result.exit_code) == ("accord", int(exit_code or 0)), result.output
            output += result.stdout
        assert normalize_output(output).startswith(normalize_output(expected_output)), output


def find_undocumented(names, page):
    return [name for name in names if not re.search(rf"[` .]{name}[` (]", PAGE_TEXTS[page])]


def test_reference_lists_every_option_check_and_public_name():
    report_attributes = [name for name in dir(accord.Report) if not name.startswith("_")]
    public_names = {*accord.__all__, *report_attributes} - {"content", "create_writer"}
    assert find_undocumented(map(format_flag, OPTION_SPECS), "commands.md") == []
    assert find_undocumented([spec.id for spec in CHECKS.values()], "report.md") == []
    assert find_undocumented(public_names, "python.md") == []


@pytest.mark.parametrize("command", COMMANDS)
def test_reference_lists_every_key_of_a_new_report(csv_files, run_cli, command):
    for name, table in zip(("train.csv", "test.csv"), csv_files, strict=True):
        table.assign(on="2021-03-25").to_csv(name, index=False)
    run_cli(f"{COMMAND_LINES[command]} -o report.json")
    assert find_undocumented(accord.load("report.json").data, "report.md") == []


@pytest.mark.parametrize("page", PAGE_TEXTS)
def test_links_resolve(page):
    for file_name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", PAGE_TEXTS[page]):
        path = PAGE_PATHS[page].parent / (file_name or page)
        assert path.exists()
        headings = re.findall(r"^#+ (.*)", path.read_text().lower(), re.M) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in headings]
