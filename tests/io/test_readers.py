"""Every supported export of a table loads to the same rows as a plain CSV file."""

import csv
import gzip
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import accord
from accord import limits
from tests.helpers import FAST_OPTIONS, get_outcome, load_frames, make_dataset


def make_table():
    table = make_dataset(120, with_predictions=True)
    table.loc[[3, 50], "hours"] = np.nan
    dates = pd.Timestamp("2021-01-01") + pd.to_timedelta(np.arange(120) * 37 % 700, "D")
    towns = np.resize(["Zürich", "São Paulo", "NA", 'The "Old" Port, West', "None"], 120)
    return table.assign(joined=dates, town=towns)


def make_csv(table=None, **csv_options):
    return (make_table() if table is None else table).to_csv(index=False, **csv_options)


def make_formatted_csv(column, formatter, **csv_options):
    table = make_table()
    return make_csv(table.assign(**{column: table[column].map(formatter)}), **csv_options)


def format_euros(number):
    return f"{number:,.2f} €".translate(str.maketrans(".,", ",."))


def format_with_spaces(number):
    return f"{number:,.2f}".replace(",", "\xa0")


CSV_VARIANTS = {
    "semicolons": lambda: make_csv(sep=";"),
    "tabs": lambda: make_csv(sep="\t"),
    "pipes": lambda: make_csv(sep="|"),
    "decimal commas": lambda: make_csv(sep=";", decimal=","),
    "quoted decimal commas": lambda: make_csv(decimal=","),
    "dollars and thousands": lambda: make_formatted_csv("income", "${:,.2f}".format),
    "euros and thousands": lambda: make_formatted_csv("income", format_euros, sep=";", decimal=","),
    "spaced thousands": lambda: make_formatted_csv("income", format_with_spaces),
    "percent": lambda: make_formatted_csv("prediction", "{:.2%}".format),
    "byte order mark": lambda: make_csv().encode("utf-8-sig"),
    "utf-16": lambda: make_csv(sep="\t").encode("utf-16"),
    "windows-1252": lambda: make_csv().encode("cp1252"),
    "crlf": lambda: make_csv(lineterminator="\r\n"),
    "all quoted": lambda: make_csv(quoting=csv.QUOTE_ALL),
    "title": lambda: "Staff survey\n\n" + make_csv(),
    "padded title": lambda: "Staff survey,,,,,,,,\n,,,,,,,,\n" + make_csv(),
    "empty rows": lambda: make_csv().replace("\n", "\n,,,,,,,,\n\n", 3) + "\n\n,,,,,,,,\n",
    "trailing delimiter": lambda: make_csv().replace("\n", ",\n"),
    "spaces": lambda: make_csv(sep="|").replace("|", ", "),
    "question marks": lambda: make_csv(na_rep="?"),
    "NA": lambda: make_csv(na_rep="NA"),
    "n/a": lambda: make_csv(na_rep="n/a"),
    "null": lambda: make_csv(na_rep="null"),
    "header case": lambda: make_csv(make_table().rename(columns=lambda name: f" {name.upper()} ")),
    "label case": lambda: make_formatted_csv("y", lambda label: f" {label.upper()}"),
    "column order": lambda: make_csv(make_table().iloc[:, ::-1]),
    "day first": lambda: make_csv(date_format="%d/%m/%Y"),
    "month first": lambda: make_csv(date_format="%m/%d/%y"),
    "dotted": lambda: make_csv(date_format="%d.%m.%Y"),
    "month names": lambda: make_csv(date_format="%b %d, %Y"),
    "excel dates": lambda: make_csv(date_format="%d-%b-%y"),
    "utc offset": lambda: make_csv(date_format="%Y-%m-%dT02:00:00+02:00"),
}
FORMAT_WRITERS = {
    "test.csv.gz": lambda table, path: table.to_csv(path, index=False),
    "test.parquet": lambda table, path: table.to_parquet(path),
    "test.jsonl": lambda table, path: table.to_json(
        path, orient="records", lines=True, date_format="iso"
    ),
    "test.xlsx": lambda table, path: table.to_excel(path, index=False, startrow=2),
}


def assert_matches_plain_csv(path):
    Path("train.csv").write_text(make_csv(), encoding="utf-8")
    expected, actual = load_frames("train.csv", path).splits.values()
    pd.testing.assert_frame_equal(
        actual.table.reset_index(drop=True), expected.table.reset_index(drop=True)
    )
    assert list(expected.table["town"][:3]) == ["Zürich", "São Paulo", "NA"]
    assert expected.table["joined"].iloc[1] == pd.Timestamp("2021-02-07").timestamp()
    np.testing.assert_array_equal(expected.table["hours"], make_table()["hours"])


@pytest.mark.parametrize("variant", CSV_VARIANTS)
def test_csv_variant_loads_the_same_rows(working_directory, variant):
    content = CSV_VARIANTS[variant]()
    Path("test.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    assert_matches_plain_csv("test.csv")


@pytest.mark.parametrize("file_name", FORMAT_WRITERS)
def test_file_format_loads_the_same_rows(working_directory, file_name):
    FORMAT_WRITERS[file_name](make_table(), file_name)
    assert_matches_plain_csv(file_name)


def test_files_and_data_frames_give_the_same_report(csv_files):
    file_report = accord.audit("train.csv", "test.csv", target="y", ignore="prediction")
    frame_report = accord.audit(*csv_files, target="y", ignore="prediction")
    assert get_outcome(file_report) == get_outcome(frame_report)


def test_quoted_line_break_stays_in_its_cell(working_directory):
    content = make_formatted_csv("job", lambda job: f"{job}\nretired")
    Path("a.csv").write_text(content, encoding="utf-8")
    jobs = load_frames("a.csv").splits["train"].table["job"]
    assert list(jobs) == list(make_table()["job"] + "\nretired")


def test_names_option_supplies_a_missing_header(csv_files):
    for file_name, table in zip(("a.data", "b.data"), csv_files, strict=True):
        body = make_csv(table, header=False).replace(",", ", ")
        Path(file_name).write_text("|a line of preamble\n" + body)
    names = list(csv_files[0])
    report = accord.audit("a.data", "b.data", target="y", names=names, **FAST_OPTIONS)
    assert get_outcome(report) == get_outcome(accord.audit(*csv_files, target="y", **FAST_OPTIONS))


def test_workbook_with_several_tables_requires_a_sheet_name(working_directory):
    with pd.ExcelWriter("book.xlsx") as workbook:
        make_table()[:50].to_excel(workbook, sheet_name="old", index=False)
        make_table().to_excel(workbook, sheet_name="new", index=False)
    with pytest.raises(accord.InputError, match=r"'old', 'new'\. Select one with `sheet`"):
        load_frames("book.xlsx")
    assert len(load_frames("book.xlsx", sheet="new").splits["train"]) == 120


def test_byte_limit_applies_to_the_decompressed_size(working_directory, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    Path("big.csv.gz").write_bytes(gzip.compress(b"1,2\n" * 100_000))
    with zipfile.ZipFile("big.xlsx", "w", zipfile.ZIP_DEFLATED) as workbook:
        workbook.writestr("xl/worksheets/sheet1.xml", " " * 200_000)
    long_strings = pd.DataFrame({"y": [f"{index:0500}" for index in range(1000)]})
    long_strings.to_parquet("big.parquet", compression="zstd")
    for file_name in ("big.csv.gz", "big.xlsx", "big.parquet"):
        assert Path(file_name).stat().st_size < 100_000
        expected_message = f"Decompressed bytes in {file_name}: more than the limit of 100,000"
        with pytest.raises(accord.InputError, match=expected_message):
            load_frames(file_name)


@pytest.mark.parametrize("file_name", FORMAT_WRITERS)
def test_error_names_a_truncated_file(working_directory, file_name):
    FORMAT_WRITERS[file_name](make_table(), file_name)
    Path(file_name).write_bytes(Path(file_name).read_bytes()[:-40])
    with pytest.raises(accord.InputError, match=f"{file_name} cannot be read"):
        load_frames(file_name)
