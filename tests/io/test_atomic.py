"""Output files are written completely or not at all, and never replace an input."""

import errno
import stat
from pathlib import Path

import pytest

import accord
from accord.io.atomic import write_atomically


def write_new_content(path):
    path.write_text("new")


def test_full_disk_keeps_existing_files_and_leaves_no_partial_file(working_directory):
    def raise_disk_full(path):
        path.write_text("partial")
        raise OSError(errno.ENOSPC, "No space left on device")

    Path("a.json").write_text("old")
    with pytest.raises(accord.InputError, match=r"b\.json: No space left"):
        write_atomically({Path("a.json"): write_new_content, Path("b.json"): raise_disk_full})
    contents = {path.name: path.read_text() for path in working_directory.iterdir()}
    assert contents == {"a.json": "old"}


def test_replaced_file_keeps_its_mode(tmp_path):
    path = tmp_path / "a.json"
    path.touch(0o600)
    write_atomically({path: write_new_content})
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("new", 0o600)


def test_symlink_to_an_input_is_not_overwritten(csv_files):
    expected_content = Path("train.csv").read_bytes()
    Path("alias.csv").symlink_to("train.csv")
    with pytest.raises(accord.InputError, match="one of the inputs"):
        accord.synthesize("train.csv", rows=5, out="alias.csv")
    assert Path("train.csv").read_bytes() == expected_content
