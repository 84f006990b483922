"""A closed standard stream does not change the exit code."""

import os
import subprocess
import sys

import pytest

SCRIPT = """
import sys
from accord.cli.runner import handle_errors, print_message

def print_and_return():
    print_message("notice")
    print("summary" * 10_000)
    return 3

sys.exit(handle_errors(print_and_return, debug=False))
"""


@pytest.mark.parametrize("redirection", ["", ">&- 2>&-"])
def test_exit_code_is_kept(redirection):
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)
    with os.fdopen(write_descriptor, "w") as closed_pipe:
        command = ["sh", "-c", f'"$0" -c "$1" {redirection}', sys.executable, SCRIPT]
        result = subprocess.run(command, stdout=closed_pipe, stderr=closed_pipe, check=False)
    assert result.returncode == 3
