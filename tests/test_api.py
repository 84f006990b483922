"""The public functions' signatures, docstrings and error messages."""

import inspect

import pytest

import accord
from accord.api.commands import COMMANDS
from accord.options import DEFAULTS, OPTION_SPECS


@pytest.mark.parametrize("command", COMMANDS)
def test_options_are_typed_documented_keywords(command):
    function = getattr(accord, command)
    parameters = inspect.signature(function).parameters
    for name in COMMANDS[command].option_names[1:]:  # the first may be positional
        parameter = parameters[name]
        assert parameter.kind is parameter.KEYWORD_ONLY
        assert parameter.annotation is not parameter.empty
        assert parameter.default is None or parameter.default == getattr(DEFAULTS, name)
        assert f"\n{name} : " in function.__doc__
        assert OPTION_SPECS[name].help in function.__doc__


def test_every_option_belongs_to_a_command():
    assert {name for spec in COMMANDS.values() for name in spec.option_names} == set(OPTION_SPECS)


@pytest.mark.parametrize(
    ("keywords", "flags"),
    [
        ({"test_size": 2.0}, "--test-size 2"),
        ({"group": "nobody"}, "--group nobody"),
        ({"suite": "none"}, "--suite none"),
    ],
)
def test_error_names_the_keyword_in_python_and_the_flag_in_the_cli(
    csv_files, run_cli, keywords, flags
):
    with pytest.raises(accord.InputError, match=next(iter(keywords))) as raised:
        accord.audit(*csv_files, "y", **keywords)
    assert "--" not in str(raised.value)
    assert flags.split()[0] in run_cli(f"audit train.csv test.csv --target y {flags}").stderr


def test_text_is_not_a_boolean(csv_files):
    with pytest.raises(accord.InputError, match="takes True or False, not 'false'"):
        accord.audit(*csv_files, "y", strict="false")
