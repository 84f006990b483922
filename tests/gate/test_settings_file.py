"""The settings file: discovery, precedence, paths, errors and recorded sources."""

import inspect
import json
from pathlib import Path

import pytest

import accord
from accord.api.commands import COMMANDS
from accord.options.settings_file import find_settings_file

SETTINGS = """
train = "train.csv"
test = "test.csv"
target = "y"
predictions = "prediction"
scheme = "kfold"
"""


def resolve_settings(text, command="audit", path="accord.toml", **arguments):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(text)
    return COMMANDS[command].resolve_arguments({"config": path} | arguments)


def test_bare_command_reads_the_file_and_flags_override_it(csv_files, run_cli):
    Path("accord.toml").write_text(
        f'{SETTINGS}alpha = 0.2\nstrict = true\nout = "a.json"\nbins = 3\n[audit]\nseed = 7\n'
    )
    assert run_cli("audit").exit_code == 3
    report = json.loads(Path("a.json").read_text())
    assert (report["settings"]["alpha"], report["settings"]["seed"]) == (0.2, 7)
    sources = [report["setting_sources"][name] for name in ("train", "seed", "margin")]
    assert sources == ["accord.toml", "accord.toml [audit]", "default"]

    assert run_cli("audit --alpha 0.01 --no-strict -o a.json -o a.html").exit_code == 0
    report = json.loads(Path("a.json").read_text())
    assert (report["settings"]["alpha"], report["setting_sources"]["alpha"]) == (0.01, "argument")
    assert "accord.toml [audit]" in Path("a.html").read_text()
    assert "audit needs TRAIN" in run_cli("audit --config none").stderr


def test_python_reads_a_file_only_when_given(csv_files):
    Path("accord.toml").write_text(f"{SETTINGS}seed = 7\nmargin = 0.5\nalpha = 0.02\n")
    with pytest.raises(accord.InputError, match="audit needs TRAIN"):
        accord.audit()
    settings = accord.audit(config="accord.toml", seed=0, margin=None).data["settings"]
    assert [settings[name] for name in ("seed", "margin", "alpha")] == [0, None, 0.02]
    assert inspect.signature(accord.audit).parameters["seed"].default == 0
    with pytest.raises(TypeError, match=r"audit.*'sed'"):
        accord.audit(sed=0)


def test_discovery_prefers_accord_toml_and_skips_other_projects(working_directory):
    Path("pyproject.toml").write_text('[project]\nname = "accord"\n')
    assert find_settings_file() is None
    with pytest.raises(accord.InputError, match=r"no \[tool.accord\] table"):
        accord.audit(config="pyproject.toml")
    text = "[tool.accord]\nseed = 1\n[tool.accord.audit]\ntest-size = 0.3\n"
    resolved = resolve_settings(text, path="pyproject.toml")
    assert resolved.sources["test_size"] == "pyproject.toml [tool.accord.audit]"
    assert find_settings_file() == "pyproject.toml"
    Path("accord.toml").touch()
    assert find_settings_file() == "accord.toml"


def test_paths_are_relative_to_the_file(working_directory):
    text = """
    train = "data/train.csv"
    test = "/data/test.csv"
    model = "models:create"
    champion = "old.joblib"
    out = "a.json"
    also = { later = "later.csv" }
    generator = ["trees", "mine=rows.csv"]
    """
    values = resolve_settings(text, path="ci/gate.toml").values
    assert [values[name] for name in ("train", "test", "model", "champion", "out", "also")] == [
        "ci/data/train.csv",
        "/data/test.csv",
        "models:create",
        "ci/old.joblib",
        ["ci/a.json"],
        {"later": "ci/later.csv"},
    ]
    values = resolve_settings(text, "generators", path="ci/gate.toml", train="own.csv").values
    assert values["generator"] == {"trees": None, "mine": "ci/rows.csv"}
    assert values["train"] == "own.csv"


def test_sub_table_applies_to_its_command_only(working_directory):
    text = 'limit = 0.8\n[shift]\nshift = { age = "+5" }\nlimit = 0.6\n'
    assert resolve_settings(text).values["limit"] == 0.8
    values = resolve_settings(text, "shift").values
    assert (values["limit"], values["shift"]) == (0.6, {"age": "+5"})


def test_argument_overrides_its_alternative(working_directory):
    text = 'test = "test.csv"\nmodel = "a.joblib"\nchampion = "b.joblib"\n'
    values = resolve_settings(text, test_size=0.3, predictions="p").values
    assert [values[name] for name in ("test", "model", "champion")] == [None, None, "b.joblib"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("alpah = 0.1", "accord.toml: there is no setting 'alpah'. Did you mean 'alpha'?"),
        ("[audti]\nseed = 1", "Did you mean 'audit'?"),
        ("[monitor]\nevry = 'year'", "accord.toml [monitor]: there is no setting 'evry'"),
        ("[audit]\nbins = 3", "accord.toml [audit]: there is no setting 'bins'"),
        ("audit = 3", "must be a table"),
        ("alpha = 2", "accord.toml: `alpha` takes a number"),
        ("strict = 'no'", "takes True or False"),
        ("train = 3", "'train' takes a path"),
        ("test_size = 0.1\ntest-size = 0.2", "set twice"),
        ("alpha = ", "is not valid TOML"),
        ("waivers = ['leakage.rows']", "takes tables"),
        ("[[waivers]]\ncheck = 'leakage.rows'", "needs 'reason'"),
        ("[[waivers]]\ncheck = 'a'\nreason = 'b'\nexpiry = 1", "Did you mean 'expires'?"),
        ("[[waivers]]\ncheck = 'a'\nreason = 'b'\nexpires = 'soon'", "takes a date"),
    ],
)
def test_invalid_file_is_refused(working_directory, text, message):
    with pytest.raises(accord.InputError) as raised:
        resolve_settings(text)
    assert message in str(raised.value)


def test_champion_none_overrides_the_file(csv_files, run_cli):
    Path("accord.toml").write_text(f'{SETTINGS}champion = "absent.joblib"\n')
    assert run_cli("audit").exit_code == 2
    assert run_cli("audit --champion none").exit_code == 0


def test_unbounded_option_omits_its_bounds_from_the_error(working_directory):
    with pytest.raises(accord.InputError, match="takes a finite number, not 'high'"):
        resolve_settings('limit = "high"')
