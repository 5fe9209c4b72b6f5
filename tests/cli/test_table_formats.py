"""One table, saved in many ways, reads the same."""

import csv
import gzip
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perceptron_ext.exceptions import InputError

pytest.importorskip("pyarrow")

NAMES = ["length", "weight", "colour", "kind"]
ROWS = [[i * 7 % 11 + 0.25, 1200 - 97 * i, ["red", "deep blue"][i % 3 == 0], "ab"[i % 2]] for i in range(30)]
X = [[a, b, colour == "deep blue", colour == "red"] for a, b, colour, _ in ROWS]


def text(separator=",", rows=(NAMES, *ROWS), **dialect):
    out = io.StringIO()
    csv.writer(out, delimiter=separator, lineterminator="\n", **dialect).writerows(rows)
    return out.getvalue()


def numbered(heading):
    return [heading + NAMES, *([i, *row] for i, row in enumerate(ROWS))]


def workbook(*sheets):
    book = pytest.importorskip("openpyxl").Workbook()  # its own first sheet stays empty
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(out := io.BytesIO())
    return out.getvalue()


CLEAN, BARE = text(), text(rows=ROWS)
FORMS = {
    "clean": CLEAN,
    "tabs": text("\t"),
    "bars": text("|"),
    "semicolons": text(";"),
    "decimal commas": text(";").replace(".", ","),
    "decimal commas and no header": text(";", ROWS).replace(".", ","),
    "quoted decimal commas": text(quoting=csv.QUOTE_ALL).replace(".", ","),
    "thousands": text(rows=[NAMES, *([a, f"{b:,}", *rest] for a, b, *rest in ROWS)]),
    "German thousands and no header": text(
        ";", [[f"{a}".replace(".", ","), f"{b:_}".replace("_", "."), *r] for a, b, *r in ROWS]
    ),
    "money": text(rows=[NAMES, *([f"${a}", f"{b} €", *rest] for a, b, *rest in ROWS)]),
    "percent": text(rows=[NAMES, *([f"{a * 100:g}%", *rest] for a, *rest in ROWS)]),
    "true minus": CLEAN.replace("-", "−"),
    "spaces": text(" "),
    "aligned": "  " + text(" ").replace(".25 ", ".25 \t  ").replace("\n", " \n  "),
    "padded": CLEAN.replace(",", " , "),
    "space before quotes": text(quoting=csv.QUOTE_NONNUMERIC).replace(",", ", "),
    "all quoted": text(quoting=csv.QUOTE_ALL),
    "no header": BARE,
    "no last line end": CLEAN.rstrip(),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "CRCRLF": CLEAN.replace("\n", "\r\r\n"),
    "blank rows": "\n \n" + CLEAN.replace("b\n", "b\n\n,,,\n  \n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": text(rows=[NAMES]) + BARE.replace("\n", ",\n"),
    "empty first column": text(rows=[["", *row] for row in [NAMES, *ROWS]]),
    "title": "Survey of 2024\n\n" + CLEAN,
    "padded titles": "Survey,,,\nExported,2024-01-05,,\n,,,\n" + CLEAN,
    "title and no header": "Survey\n" + BARE,
    "comment": "# one, two, three, four\n" + CLEAN,
    "commented header": "# " + CLEAN,
    "Excel's hint": "sep=;\n" + text(";"),
    "pandas index": text(rows=numbered([""])),
    "R index": text(rows=numbered([])),
    "row numbers and no header": text(rows=numbered([""])[1:]),
    "shuffled index": text(rows=[["", *NAMES], *([i * 7 % 31, *row] for i, row in enumerate(ROWS))]),
    "letter case": CLEAN.replace("red", "RED", 3),
    "full stop": CLEAN.replace("red", "red.", 3),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": text("\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_matrix(read, blocks, form):
    data = read(FORMS[form])
    assert data.X.tolist() == X
    assert data.classes.values[data.classes.codes].tolist() == [row[-1] for row in ROWS]
    assert [c.name for c in data.schema.columns if c.name] == ([] if "no header" in form else NAMES)


@pytest.mark.parametrize("form", FORMS)
def test_the_splitter_for_wide_tables_agrees(read, monkeypatch, form):
    monkeypatch.setattr("perceptron_ext.cli.readers.records._WIDE", 0)
    assert read(FORMS[form]).X.tolist() == X


def test_a_workbook_reads_like_its_csv(read):
    content = workbook([["Survey"], [], NAMES, *ROWS], [["x", "y"], [0.1, 1], [1 / 3, 0]])
    assert read(content).X.tolist() == X
    other = read(content, sheet="Sheet2")
    assert (other.X.tolist(), other.schema.labels) == ([[0.1], [1 / 3]], ["0", "1"])
    with pytest.raises(InputError, match=r"no sheet 'Other'.*'Sheet1'"):
        read(content, sheet="Other")
    with pytest.raises(InputError, match=r"line 34, column 2 \('weight'\): 'heavy'"):
        read(workbook([["Survey"], [], NAMES, *ROWS, [1, "heavy", "red", "a"]]))


def test_a_stray_cell_in_the_far_corner_of_a_sheet_is_refused(read):
    book = pytest.importorskip("openpyxl").Workbook()
    book.active["A1"] = book.active["XFD100000"] = 1
    book.save(out := io.BytesIO())
    with pytest.raises(InputError, match=r"XFD100000.*limit"):
        read(out.getvalue())


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        *[("utf-8", word) for word in ["Maë Fâvö-Liçténé", "é", "✅", "山鸢尾"]],
        *[("gbk", word) for word in ["是", "否", "男", "山鸢尾", "合格"]],
        *[("cp1252", word) for word in ["Köln", "São Paulo", "élevé"]],
    ],
)
def test_one_foreign_label_among_numbers_is_decoded(read, blocks, encoding, word):
    lines = [f"{i / 7:.3f},{word if i > 40 else 'other'}\n" for i in range(60)]
    assert set(read("".join(lines).encode(encoding)).schema.labels) == {word, "other"}


def test_the_encoding_can_be_named(read):
    content = "x,y\n1.5,да\n2.5,нет\n".encode("cp1251")
    assert read(content, encoding="cp1251").schema.labels == ["да", "нет"]
    with pytest.raises(InputError, match="line 2: this is not UTF-8 text"):
        read(content, encoding="utf-8")


def test_quotes_hold_separators_and_line_breaks(read, blocks):
    rows = [[i / 2, ['a, "b"', "c\nd"][i % 2]] for i in range(40)]
    data = read(text(rows=[["x", "y"], *rows]))
    assert data.classes.values[data.classes.codes].tolist() == [row[1] for row in rows]
    assert data.labels.lines[:4].tolist() == [2, 3, 5, 6]


def test_bare_quotes_swallow_no_rows(read, blocks):
    notes = ['"open', "plain", '5" nail', "plain", '"Hi" she said']
    data = read("".join(f"{i / 2}\t{notes[i % 5]}\t{i % 2}\n" for i in range(40)))
    assert data.X[:, 0].tolist() == [i / 2 for i in range(40)]


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=8), st.sampled_from(".,"))
def test_numbers_are_read_to_the_last_bit(read, values, mark):
    content = "".join(f"{value:.17e};{i % 2}\n" for i, value in enumerate(values)).replace(".", mark)
    assert read(content, header=False, numbers=["1"]).X[:, 0].tolist() == values


@pytest.mark.parametrize(
    ("content", "header"),
    [
        ("0,1,2\n.5,.7,1\n.2,.1,0\n", True),
        ("1,2,Letter\n5,3,A\n2,8,B\n4,4,A\n", True),
        ("1,2,A\n5,3,A\n2,8,B\n4,4,B\n", False),
        ("0,0,0\n0,1,1\n1,0,1\n1,1,0\n", False),
        ("0,1,1\n0,0,0\n1,0,1\n1,1,0\n", False),
        ("400,410,420,kind\n.1,.2,.3,0\n.3,.2,.1,1\n", True),
        ("sky,play\nsun,yes\nrain,no\nsun,yes\nrain,no\n", True),
        ("sun,yes\nrain,no\nsun,yes\nrain,no\n", False),
    ],
)
def test_the_header_is_found(read, content, header):
    assert len(read(content).X) == content.count("\n") - header


@pytest.mark.parametrize("top", ["5.1,abc,1.4,0", "400,410,420,kind"])
def test_a_doubtful_first_row_is_asked_about(read, top):
    content = top + "\n" + "".join(f"{i}.5,2.{i},{i % 3},{'01ab'[i % 2 + 2 * top.count('kind')]}\n" for i in range(12))
    with pytest.raises(InputError, match=r"line 1: .*--header or --no-header"):
        read(content)
    assert len(read(content, header=True).X) == 12


def test_a_header_word_that_is_also_a_value_is_asked_about(read):
    with pytest.raises(InputError, match="--header"):
        read("c,kind\n" + "a,yes\nc,no\n" * 3)


def test_a_point_that_could_mean_either_is_asked_about(read):
    content = "x;y\n1.500;a\n750;b\n"
    with pytest.raises(InputError, match=r"column 1: .*'1.500'.*--decimal"):
        read(content)
    assert read(content + "1.000.000;a\n").X.tolist() == [[1500], [750], [1e6]]


def test_a_comma_that_could_mean_either_is_asked_about(read):
    content = "x\ty\n1,500\ta\n2,250\tb\n"
    with pytest.raises(InputError, match=r"line 2, column 1 .*'1,500'.*--decimal"):
        read(content)
    assert read(content, decimal=",").X.tolist() == [[1.5], [2.25]]
    assert read(content, decimal=".").X.tolist() == [[1500], [2250]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "has no rows"),
        ('{"a": 1, "y": 0}\n', "is JSON"),
        ("身高，性别\n170，男\n160，女\n", "one column.*ASCII commas"),
        ("a,b,c\n", "header and no rows"),
        ("x\n1\n2\n", "has one column"),
        (CLEAN + "1,2\n", "line 32, column 3: this row has 2 cells"),
        (CLEAN + "1,2,red,a,9\n", "line 32, column 5: this row has 5 cells"),
        ("1.5,2\n" + BARE, "line 1, column 3: this row has 2 cells"),
        ("a,b,c\n" + BARE, "line 1, column 4: this row has 3 cells"),
        ("1.5,abc,red,a\n" + BARE, "line 1, column 2: 'abc'"),
        (CLEAN + CLEAN, "line 32, column 1 .*'length' is not a number"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-20], "gzip file is damaged"),
        (b"PK\x03\x04 and no more", "not an xlsx file"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "is not text"),
    ],
    ids=lambda value: ascii(value)[-20:],
)
def test_a_fault_is_named_with_its_place(read, blocks, content, message):
    with pytest.raises(InputError, match=f"^data.csv.*{message}"):
        read(content)


def test_libsvm_stays_sparse(read, blocks):
    data = read("# made by hand\n" + "+1 qid:3 4:2 1:-.5e1 # unsorted\r\n\n-1\t2:1  \n1\n" * 10)
    assert data.X.format == "csr" and data.schema.labels == ["-1", "+1"]
    assert np.array_equal(data.X.toarray(), [[-5, 0, 0, 2], [0, 1, 0, 0], [0, 0, 0, 0]] * 10)
    assert read("1 0:3\n0 1:4\n").X.toarray().tolist() == [[3, 0], [0, 4]]


@pytest.mark.parametrize("pair", ["2:x", "2", "2:1:1", "-2:1", "2:nan", "2:1e999", "1:5", ":", "1000000000000:1"])
def test_a_faulty_libsvm_pair_is_named(read, blocks, pair):
    with pytest.raises(InputError, match=r"data\.csv, line 31, column 3"):
        read("1 1:1\n0 2:1\n" * 15 + f"1 1:1 {pair}\n")
