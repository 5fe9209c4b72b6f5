"""One table, saved in many ways, reads the same."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from perceptron_ext.exceptions import InputError

pa = pytest.importorskip("pyarrow")

NAMES = ["length", "weight", "colour", "kind"]
ROWS = [[i * 7 % 11 + 0.25, 1200 - 97 * i, ["red", "deep blue"][i % 3 == 0], "ab"[i % 2]] for i in range(30)]
X = [row[:3] for row in ROWS]


def text(separator=",", rows=(NAMES, *ROWS), **dialect):
    out = io.StringIO()
    csv.writer(out, delimiter=separator, lineterminator="\n", **dialect).writerows(rows)
    return out.getvalue()


def numbered(heading):
    return [heading + NAMES, *([i, *row] for i, row in enumerate(ROWS))]


def zipped(members):
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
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
    "R row names": text(" ", [NAMES, *([f"pet{i}", *row] for i, row in enumerate(ROWS))], quoting=csv.QUOTE_NONNUMERIC),
    "R index with gaps": text(" ", [NAMES, *([3 * i, *row] for i, row in enumerate(ROWS))]),
    "codes above the names": ",X1,X2,Y\n" + CLEAN,
    "groups above the names": "Size,Size,Looks,Looks\n" + CLEAN,
    "units": text(rows=[NAMES, ["cm", "g", "", ""], *ROWS]),
    "a title as wide as the table": "Survey of the pets\n\n" + text(" "),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": text("\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "bz2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped({"pets/": "", "pets/pets.csv": CLEAN, "__MACOSX/._pets.csv": "\0"}),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_table(read, blocks, form):
    data = read(FORMS[form])
    assert (data.rows, data.labels) == (X, [row[-1] for row in ROWS])
    assert data.names == (None if "no header" in form else NAMES[:3])


@pytest.mark.parametrize("form", ["clean", "decimal commas", "blank rows", "all quoted", "spaces"])
def test_a_table_reads_the_same_where_arrow_can_start_no_thread(read, monkeypatch, form):
    def read_csv(*_):
        raise pa.ArrowException("Unknown error: Failed to launch worker thread")

    expected = read(FORMS[form])
    monkeypatch.setattr("pyarrow.csv.read_csv", read_csv)
    assert read(FORMS[form]) == expected


def test_parquet_keeps_its_types(read):
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame(ROWS, columns=NAMES, index=[7 * i % 31 for i in range(30)])
    assert read(frame.to_parquet()).rows == X
    assert read(frame.rename_axis("id").to_parquet()).rows == X
    frame["kind"] = [1.0, 0.0, None] * 10
    assert read(gzip.compress(frame.to_parquet())).labels == ["1", "0", None] * 10
    with pytest.raises(InputError, match="Parquet file is damaged"):
        read(frame.to_parquet()[:-30])


def test_a_text_of_thousands_of_lines_is_one_cell(read, monkeypatch):
    monkeypatch.setattr("perceptron_ext.cli.readers.packing.PIECE_BYTES", 4096)
    rows = [[f"letter {i}\n" + "and so, on\n" * 1500 + "end", "ab"[i % 2]] for i in range(8)]
    assert read(text(rows=[["text", "y"], *rows]), "--header").columns == [[row[0] for row in rows]]


def test_quotes_hold_separators_and_line_breaks(read, blocks):
    rows = [[i / 2, ['a, "b"', "c\nd"][i % 2]] for i in range(40)]
    data = read(text(rows=[["x", "y"], *rows]))
    assert (data.labels, data.lines[:4]) == ([row[1] for row in rows], [2, 3, 5, 6])


def test_bare_quotes_swallow_no_rows(read, blocks):
    notes = ['"open', "plain", '5" nail', "plain", '"Hi" she said']
    data = read("".join(f"{i / 2}\t{notes[i % 5]}\t{i % 2}\n" for i in range(40)))
    assert data.columns[0] == [i / 2 for i in range(40)]


@given(st.lists(st.floats(-1e100, 1e100), min_size=2, max_size=8), st.sampled_from(".,"))
def test_numbers_are_read_to_the_last_bit(read, values, mark):
    content = "".join(f"{value:.17e};{i % 2}\n" for i, value in enumerate(values)).replace(".", mark)
    assert read(content, "--no-header --numbers 1").columns == [values]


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
        ("#,size,kind\n1,.5,a\n2,.7,b\n", True),
        ("#fun day,yes\n#bad day,no\nnice one,yes\npoor show,no\nall good,yes\n", False),
    ],
)
def test_the_header_is_found(read, content, header):
    assert len(read(content).labels) == content.count("\n") - header


@pytest.mark.parametrize("top", ["5.1,abc,1.4,0", "400,410,420,kind"])
def test_a_doubtful_first_row_is_asked_about(read, top):
    content = top + "\n" + "".join(f"{i}.5,2.{i},{i % 3},{'01ab'[i % 2 + 2 * top.count('kind')]}\n" for i in range(12))
    with pytest.raises(InputError, match=r"line 1: .*--header or --no-header"):
        read(content)
    assert len(read(content, "--header").labels) == 12


def test_a_header_word_that_is_also_a_value_is_asked_about(read):
    with pytest.raises(InputError, match="--header"):
        read("c,kind\n" + "a,yes\nc,no\n" * 3)


def test_a_point_that_could_mean_either_is_asked_about(read):
    content = "x;y\n1.500;a\n750;b\n"
    with pytest.raises(InputError, match=r"column 1: .*'1.500'.*--decimal"):
        read(content)
    assert read(content + "1.000.000;a\n").columns == [[1500, 750, 1e6]]


def test_a_comma_that_could_mean_either_is_asked_about(read):
    content = "x\ty\n1,500\ta\n2,250\tb\n"
    with pytest.raises(InputError, match=r"line 2, column 1 .*'1,500'.*--decimal"):
        read(content)
    assert read(content, "--decimal comma").columns == [[1.5, 2.25]]
    assert read(content, "--decimal point").columns == [[1500, 2250]]


def test_each_column_has_its_own_decimal_mark(read):
    content = "a;b;c;y\n1,5;2,5;0.5;p\n1,250;3,5;1.250;q\n"
    assert read(content).columns == [[1.5, 1.25], [2.5, 3.5], [0.5, 1.25]]


def test_new_rows_are_read_with_the_training_files_decimal_mark(run, put):
    run("train --model m.npz", put("price;n;kind\n1.200;1;dear\n950,25;1;cheap\n2.400,75;1;dear\n300,5;1;cheap\n"))
    assert run("predict m.npz", put("price;n\n2.100;1\n")).out == "result\ndear\n"
    assert run("predict m.npz", put("price,n\n2.100,1\n")).out == "result\ncheap\n"


def test_skip_settles_two_full_headers(read, blocks):
    content = "Q1,Q2,Q3,Q4\n" + CLEAN
    with pytest.raises(InputError, match=r"line 1 or line 2 could be the header\. Pass --skip 1 "):
        read(content)
    assert read(content, "--skip 1")[:3] == read(CLEAN)[:3]
    assert read("1,2,3\n" * 300 + CLEAN, "--skip 300").lines[0] == 302


def test_a_second_header_above_words_is_no_class(read):
    content = "Q1,Q2\nreview,mood\n" + "".join(f"it is {i} now,{'ab'[i % 2]}\n" for i in range(12))
    with pytest.raises(InputError, match="--skip 1"):
        read(content)
    assert read(content, "--skip 0").labels[0] == "mood" and read(content, "--skip 1").labels[0] == "a"


def test_a_header_that_lacks_a_name_costs_no_row(read):
    with pytest.raises(InputError, match="line 1: the header has 3 cells, and the rows below it have 4"):
        read("a,b,c\n" + BARE, "--header")


def test_row_numbers_from_r_are_not_taken_for_the_one_column(run, put):
    run("train --model m.npz", put("kilos,kind\n3,cat\n30,dog\n4,cat\n25,dog\n"))
    assert run("predict m.npz", put('"kilos"\n"1" 28\n"2" 3\n')).out == "result\ndog\ncat\n"


def test_skip_leaves_the_file_to_predict_whole(run, put):
    put("Q1,Q2,Q3,Q4\n" + CLEAN, "titled.csv")
    for new in ["titled.csv", put(CLEAN, "clean.csv"), put(BARE, "bare.csv")]:
        assert run("train titled.csv --skip 1 --predict", new).out.count("\n") == 31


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
        *[(FORMS[form][:-30], "compressed file is damaged") for form in ["gzip", "bz2", "xz", "zip"]],
        ("% a\n\n@RELATION pets\n@data\n1,a\n", "ARFF"),
        (b"SQLite format 3\0", "sqlite"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "is not text but image/png"),
        (zipped({"train.csv": CLEAN, "test.csv": CLEAN}), "holds 'train.csv', 'test.csv'"),
        (zipped({"[Content_Types].xml": "", "xl/workbook.bin": ""}), "xlsb"),
    ],
    ids=lambda value: ascii(value)[-20:],
)
def test_a_fault_is_named_with_its_place(read, blocks, content, message):
    with pytest.raises(InputError, match=f"^data.csv.*{message}"):
        read(content)


def test_libsvm_is_read(read, blocks):
    data = read("# made up\n" + "+1 qid:3 4:2 1:-.5e1 # unsorted\r\n\n-1\t2:1  \n1\n" * 10)
    assert (data.rows, data.labels) == ([[-5, 0, 0, 2], [0, 1, 0, 0], [0, 0, 0, 0]] * 10, ["+1", "-1", "+1"] * 10)
    assert read("1 0:3\n0 1:4\n").rows == [[3, 0], [0, 4]]


@pytest.mark.parametrize("n_single", [0, 9])
def test_libsvm_rows_with_several_labels_are_refused(read, n_single):
    with pytest.raises(InputError, match=f"line {n_single + 1}, .*several labels are not supported"):
        read("1 1:1\n" * n_single + "1,10 1:2\n3,4 2:1\n")


@pytest.mark.parametrize("pair", ["2:x", "2", "2:1:1", "-2:1", "2:nan", "2:1e999", "1:5", ":", "1000000000000:1"])
def test_a_faulty_libsvm_pair_is_named(read, blocks, pair):
    with pytest.raises(InputError, match=r"data\.csv, line 31, column 3"):
        read("1 1:1\n0 2:1\n" * 15 + f"1 1:1 {pair}\n")
