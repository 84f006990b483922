import runpy
import shutil
import subprocess
from pathlib import Path

import pytest

EXAMPLE_DIRECTORY = Path(__file__).parents[2] / "examples" / "release_gate"


@pytest.fixture
def apply_patches(working_directory):
    """Copy the worked repository and train its champion. Return a function that changes it."""
    shutil.copytree(EXAMPLE_DIRECTORY, working_directory, dirs_exist_ok=True)
    shutil.copytree(EXAMPLE_DIRECTORY, "champion")
    runpy.run_path("champion/train.py", run_name="__main__")

    def apply_and_retrain(*names):
        for name in names:
            subprocess.run(["git", "apply", f"changes/{name}.patch"], check=True)
        runpy.run_path("train.py", run_name="__main__")

    return apply_and_retrain
