"""Invalid input produces one message and exit code 2. Set UPDATE=1 to rewrite the snapshot."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

SNAPSHOT_PATH = Path(__file__).with_name("messages.txt")
COMMAND_PREFIX = "$ accord "


def write_invalid_files(table):
    def replace_cell(column, row_index, value=np.nan):
        return table.assign(**{column: table[column].mask(table.index == row_index, value)})

    def add_dates(*dates):
        return table.assign(joined=np.resize(dates, len(table)))

    invalid_tables = {
        "missing_column": table.drop(columns="age"),
        "punctuated_labels": table.assign(y=table["y"] + "."),
        "non_numeric": table.assign(age=table["age"].astype(str).mask(table.index == 6, "forty")),
        "overflow": replace_cell("income", 4, 1e300),
        "infinite": replace_cell("income", 4, np.inf),
        "zero": replace_cell("income", 2, 0),
        "ambiguous_dates": add_dates("03/04/2021", "05/04/2021"),
        "mixed_dates": add_dates("25/04/2021", "04/25/2021"),
        "constant": table.assign(y="yes"),
        "small": table[:60],
        "missing_prediction": replace_cell("prediction", 8),
        "duplicate_names": table.set_axis(["age", "age", *table.columns[2:]], axis=1),
        "wide": pd.DataFrame(np.ones((3, 5001), int)).add_prefix("c"),
    }
    valid_text = table.to_csv(index=False, lineterminator="\n")
    lines = valid_text.splitlines()
    texts = {name: invalid.to_csv(index=False) for name, invalid in invalid_tables.items()} | {
        "empty": "",
        "header_only": lines[0] + "\n",
        "no_header": "\n".join(lines[1:]),
        "ragged": "\n".join([*lines[:40], lines[40] + ",1", *lines[41:]]),
        "truncated": valid_text[:-14],
        "open_quote": "\n".join([*lines[:500], lines[500].replace(",0.", ',"0.'), *lines[501:]]),
    }
    for name, text in texts.items():
        Path(f"{name}.csv").write_text(text)
    Path("directory").mkdir()
    Path("newer.json").write_text('{"schema": 99}')


def test_error_messages_match_the_snapshot(csv_files, run_cli):
    write_invalid_files(csv_files[0])
    expected = SNAPSHOT_PATH.read_text(encoding="utf-8")
    command_lines = [line for line in expected.splitlines() if line.startswith(COMMAND_PREFIX)]
    assert command_lines
    actual = ""
    for line in command_lines:
        result = run_cli(line.removeprefix(COMMAND_PREFIX))
        assert (result.exit_code, result.stdout) == (2, ""), line
        actual += f"{line}\n{result.stderr}\n"
    if os.environ.get("UPDATE"):
        SNAPSHOT_PATH.write_text(actual, encoding="utf-8")
    assert actual == expected
