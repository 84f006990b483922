"""Delimiters, quoting, encodings and containers: every row is read, or the cause is named."""

import csv
import gzip
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars
import pyarrow as pa
import pytest

from accord import InputError, limits, synthesize
from accord.io.readers import ReadSettings, read_table
from accord.options.parsers import parse_separator
from tests.helpers import load_frames, make_dataset

pytestmark = pytest.mark.usefixtures("working_directory")
TABLE = make_dataset(100)


def read_cells(path, **settings):
    return read_table(path, "train", ReadSettings(**settings)).cells


def assert_loads_table(source, expected=TABLE):
    dataset = load_frames(source)
    actual = dataset.schema.restore_table(dataset.splits["train"].table)[list(expected)]
    actual, expected = (
        table.astype(object).sort_values("income", ignore_index=True)
        for table in (actual, expected)
    )
    pd.testing.assert_frame_equal(actual, expected)


@pytest.mark.parametrize("delimiter", [",", ";", "\t", "|", " "])
def test_free_text_is_read_under_each_delimiter(delimiter):
    notes = ["it was 'fine' I guess", "Slow, dear; late|lost", '5" pipe', "a,b\nc", "d\n\ne", None]
    expected = TABLE.assign(note=np.resize(np.array(notes, object), 100))
    expected.to_csv("a.txt", sep=delimiter, index=False)
    assert read_cells("a.txt")["note"].fillna("").tolist() == expected["note"].fillna("").tolist()


def test_cell_longer_than_a_block_is_read():
    Path("a.csv").write_text(f'x,y\n"{"word, " * 1_500_000}",1\nb,2\n')
    assert read_cells("a.csv")["x"].str.len().tolist() == [9_000_000, 1]


def test_file_with_the_maximum_column_count_is_read():
    Path("a.csv").write_text(",".join(f"c{n}" for n in range(5000)) + f"\n{'0.125,' * 4999}1" * 3)
    assert read_cells("a.csv").shape == (3, 5000)


def test_decimal_commas_without_a_header_do_not_hide_the_semicolon():
    Path("a.csv").write_text("1,5;2,5\n3,5;4,25\n")
    assert read_cells("a.csv", names=["a", "b"])["b"].tolist() == ["2,5", "4,25"]


def test_separator_option_selects_any_character():
    TABLE.to_csv("a.txt", sep=":", index=False)
    assert list(load_frames("a.txt", separator=":").schema.columns) == list(TABLE)
    assert parse_separator("separator", "tab") == parse_separator("separator", r"\t") == "\t"
    with pytest.raises(InputError, match="one ASCII character"):
        parse_separator("separator", "::")


@pytest.mark.parametrize("position", [0, 3, 6])
@pytest.mark.parametrize("quoted_rows", [(2, 3), (10, 90), (70, None)])
def test_unpaired_quotes_never_merge_rows(position, quoted_rows):
    table = TABLE.copy()
    table.insert(position, "part", "plain")
    lines = table.to_csv(sep="\t", index=False).splitlines()
    for index, cell in zip(quoted_rows, ['"Big part', 'pipe 5"'], strict=True):
        if index:
            lines[index] = lines[index].replace("plain", cell)
    text = "\n".join(lines) + "\n"
    Path("a.tsv").write_text(text)
    assert read_cells("a.tsv")["part"].tolist() == [
        line.split("\t")[position] for line in lines[1:]
    ]
    Path("a.csv").write_text(text.replace("\t", ","))
    with pytest.raises(InputError, match="quotation mark"):
        read_cells("a.csv")


def test_addresses_with_line_breaks_are_not_merged_rows():
    addresses = [f"{number} Main St\nLeeds, UK" for number in range(50)]
    pd.DataFrame({"address": addresses, "y": 1}).to_csv("a.csv", index=False)
    assert read_cells("a.csv")["address"].tolist() == addresses


@pytest.mark.parametrize("names", [["Ann Lee"], ["Ann Lee", "Bo"], ["Ann B Lee"]])
def test_aligned_cells_with_spaces_are_refused_by_format(names):
    TABLE.assign(name=np.resize(names, 100)).to_string("a.txt", index=False)
    with pytest.raises(InputError, match="fixed-width"):
        read_cells("a.txt")


def write_hidden_sheet(path):
    with pd.ExcelWriter(path) as workbook:
        TABLE[:5].to_excel(workbook, sheet_name="lookup", index=False)
        TABLE.to_excel(workbook, sheet_name="data", index=False)
        workbook.sheets["lookup"].sheet_state = "hidden"


WRITERS = {
    "aligned.txt": lambda path: Path(path).write_text(TABLE.to_string(index=False)),
    "indexed.txt": lambda path: Path(path).write_text(TABLE.to_string()),
    "fenced.csv": lambda path: Path(path).write_text(f"```csv\n{TABLE.to_csv()}```\n"),
    "edited.jsonl": lambda path: Path(path).write_text(
        "// rows\r" + TABLE.to_json(orient="records", lines=True).replace("\n", ",\r")
    ),
    "a.csv.bz2": TABLE.to_csv,
    "a.csv.xz": TABLE.to_csv,
    "a.csv.zip": TABLE.to_csv,
    "a.feather": TABLE.to_feather,
    "a.parquet.gz": lambda path: Path(path).write_bytes(gzip.compress(TABLE.to_parquet())),
    "codec.parquet.gz": lambda path: TABLE.to_parquet(path, compression="gzip"),
    "index.parquet": TABLE.set_index("age", drop=False).set_index("job", append=True).to_parquet,
    "partitions": lambda path: TABLE.to_parquet(path, partition_cols=["job", "y"]),
    "hidden.xlsx": write_hidden_sheet,
    **{
        f"{orient}.json": lambda path, orient=orient: TABLE.to_json(path, orient=orient)
        for orient in ("columns", "index", "records", "split", "table")
    },
}


@pytest.mark.parametrize("file_name", WRITERS)
def test_container_is_read_whole(file_name):
    WRITERS[file_name](file_name)
    assert_loads_table(file_name)


@pytest.mark.parametrize("convert", [polars.from_pandas, pa.Table.from_pandas])
def test_arrow_stream_is_read_whole(convert):
    assert_loads_table(convert(TABLE.astype({"job": "category"})))


def test_nested_columns_are_left_out_with_a_notice():
    columns = {
        "tags": pd.array([[1]] * 100, pd.ArrowDtype(pa.list_(pa.int64()))),
        "key": pd.arrays.ArrowExtensionArray(pa.array([b"0" * 16] * 100, pa.uuid())),
        "record": [{"a": 1}] * 100,
        "blob": [b"\xff", b"\x00"] * 50,
        "band": pd.arrays.IntervalArray.from_tuples([(0, 1), (1, 2)] * 50),
    }
    dataset = load_frames(TABLE.assign(**columns))
    assert set(columns) & set(dataset.schema.features) == {"key", "blob", "band"}
    assert sum("holds lists or records" in notice for notice in dataset.notices) == 2


@pytest.mark.parametrize("file_name", ["a.arff", "a.txt"])
def test_arff_is_refused_by_name(file_name):
    Path(file_name).write_text("% a, b\n@RELATION r\n@attribute a real\n@data\n" + "1,2\n" * 80)
    with pytest.raises(InputError, match="ARFF format"):
        read_cells(file_name)


@pytest.mark.parametrize("word", ["café", "€5", "it’s", "Köln Straße", "25°C", "été\xa0»"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_one_non_ascii_cell_at_the_end_is_decoded(word, encoding):
    Path("a.csv").write_bytes(("x,y\n" + "a,1\n" * 60_000 + f"{word},2\n").encode(encoding))
    assert read_cells("a.csv")["x"].iloc[-1] == word


@pytest.mark.parametrize(
    "row",
    [
        "Zürich,".encode() + "café".encode("cp1252"),
        *(f"{word},1".encode("shift_jis") for word in ("東京", "はい", "女")),
        "Москва,1".encode("cp1251"),
    ],
)
def test_unsupported_or_mixed_encoding_is_refused(row):
    Path("a.csv").write_bytes(b"x,y\na,1\n" + row + b"\n")
    with pytest.raises(InputError, match="not text in one supported encoding"):
        read_cells("a.csv")


@pytest.mark.parametrize(("limit", "quantity"), [("MAX_ROWS", "Rows"), ("MAX_CELLS", "Cells")])
def test_limit_is_enforced_before_the_file_is_in_memory(monkeypatch, limit, quantity):
    monkeypatch.setattr(limits, limit, 1_000_000)
    Path("a.csv.gz").write_bytes(gzip.compress(b"1,2\n" * 1_000_000) * 200)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=f"{quantity} in a.csv.gz: more than the limit"):
            read_cells("a.csv.gz")
        assert tracemalloc.get_traced_memory()[1] < 20_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x,y\n1,a,\n2,b,\n", {"x": ["1", "2"], "y": ["a", "b"]}),
        ("x\ty\n1\ta\t\n2\tb\t\n", {"x": ["1", "2"], "y": ["a", "b"]}),
        ("x,y\nr,1,a\ns,2,b\n", {"Unnamed: 0": ["r", "s"], "x": ["1", "2"], "y": ["a", "b"]}),
    ],
)
def test_trailing_delimiter_is_distinguished_from_row_names(text, expected):
    Path("a.csv").write_text(text)
    assert read_cells("a.csv").to_dict("list") == expected


def test_zip_member_in_a_directory_is_read_by_its_own_suffix():
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.mkdir("export")
        archive.writestr("export/a.jsonl", '{"x": 1, "y": 2}\n{"x": 3, "y": 4}\n')
    assert read_cells("a.zip").to_dict("list") == {"x": [1, 3], "y": [2, 4]}


@pytest.mark.parametrize("file_name", ["a.csv", "a.parquet"])
def test_git_lfs_pointer_is_refused_by_name(file_name):
    Path(file_name).write_text("version https://git-lfs.github.com/spec/v1\nsize 12345\n")
    with pytest.raises(InputError, match="git lfs pull"):
        read_cells(file_name)


@pytest.mark.parametrize("dialect", [{}, {"doublequote": False, "escapechar": "\\"}])
def test_quotes_escaped_by_doubling_or_by_backslash_are_read(dialect):
    notes = ['say "hi", ok', '"a"', 'a\\"b', '{"a":1,"b":"\\"c\\""}', "plain"]
    table = pd.DataFrame({"x": list("12345"), "note": notes, "y": list("ababa")})
    table.to_csv("a.csv", index=False, quoting=csv.QUOTE_ALL, **dialect)
    assert read_cells("a.csv").to_dict("list") == table.to_dict("list")


def test_backslash_before_a_closing_quote_is_not_an_escape():
    Path("a.csv").write_text('x,y\n"C:\\","a"\n"D:\\",""\n')
    assert read_cells("a.csv")["x"].tolist() == ["C:\\", "D:\\"]


@pytest.mark.parametrize(("word", "encoding"), [("護士", "big5"), ("Müller", "mac_roman")])
def test_code_page_that_decodes_as_windows_1252_is_refused(word, encoding):
    TABLE.assign(note=word).to_csv("a.csv", index=False, encoding=encoding)
    with pytest.raises(InputError, match="supported encoding"):
        read_cells("a.csv")


def test_zero_padded_partition_key_keeps_its_zeros(tmp_path):
    table = make_dataset(200).assign(store=["007", "120"] * 100)
    table.to_parquet(tmp_path / "rows", partition_cols=["store"])
    assert set(synthesize(tmp_path / "rows", 50)["store"]) == {"007", "120"}
