import shlex

import pytest
from hypothesis import settings
from typer.testing import CliRunner

from accord.cli.app import app
from tests.helpers import make_splits

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture
def working_directory(tmp_path, monkeypatch):
    """Change to an empty directory."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def csv_files(working_directory):
    """Write train.csv and test.csv in the working directory, and return their tables."""
    tables = make_splits((600, 300), with_predictions=True)
    for name, table in zip(("train.csv", "test.csv"), tables, strict=True):
        table.to_csv(name, index=False)
    return tables


@pytest.fixture
def run_cli():
    return lambda line: CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)
