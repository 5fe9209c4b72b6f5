"""A sheet reads like the same table as text."""

import datetime
import gzip
import io

import pytest
from test_table_formats import NAMES, ROWS, X, zipped

from perceptron_ext.exceptions import InputError


def workbook(*sheets):
    book = pytest.importorskip("openpyxl").Workbook()  # its own first sheet stays empty
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(out := io.BytesIO())
    return out.getvalue()


def xlsx_of(rows):
    """A workbook around the XML of its rows, with no word on its size."""
    relation = '<Relationships><Relationship Id="r" Type="{}" Target="{}"/></Relationships>'
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    return zipped(
        {
            "[Content_Types].xml": "<Types/>",
            "_rels/.rels": relation.format(f"{kinds}/officeDocument", "xl/workbook.xml"),
            "xl/workbook.xml": f'<workbook xmlns:r="{kinds}"><sheets><sheet name="S" r:id="r"/></sheets></workbook>',
            "xl/_rels/workbook.xml.rels": relation.format(f"{kinds}/worksheet", "worksheets/s.xml"),
            "xl/worksheets/s.xml": f"<worksheet><sheetData>{rows}</sheetData></worksheet>",
        }
    )


def ods_of(rows):
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f'<office:spreadsheet><table:table table:name="S">{rows}</table:table></office:spreadsheet>',
        }
    )


def ods_row(cells, before=""):
    kinds = {str: 'string" office:string-value', int: 'float" office:value', float: 'float" office:value'}
    written = "".join(f'<table:table-cell office:value-type="{kinds[type(cell)]}="{cell}"/>' for cell in cells)
    return f"<table:table-row>{before}{written}</table:table-row>"


ODS_GAP = '<table:table-cell table:number-columns-repeated="99"/>'
ODS_EMPTY_ROWS = f'<table:table-row table:number-rows-repeated="999000">{ODS_GAP}</table:table-row>'


def test_a_workbook_reads_like_its_csv(read):
    content = workbook([["Survey"], [], NAMES, *ROWS], [["x", "y"], [0.1, 1], [1 / 3, 0]])
    for packed in [content, gzip.compress(content), zipped({"book.xlsx": content})]:
        assert read(packed).rows == X
    assert read(content, "--sheet Sheet2")[1:3] == ([[0.1, 1 / 3]], ["1", "0"])
    with pytest.raises(InputError, match=r"no sheet 'Other'.*'Sheet1'"):
        read(content, "--sheet Other")


def test_a_fault_is_placed_by_its_row_though_cells_have_line_breaks(read):
    with pytest.raises(InputError, match=r"line 34, column 2 \('weight'\): 'heavy'"):
        read(workbook([["Survey\nof pets"], [], NAMES, *ROWS, [1, "heavy", "red", "a"]]))
    assert read(workbook([["x", "y"], [1.5, "a\nb"], [2.5, "c"]])).labels == ["a\nb", "c"]


def test_an_ods_workbook_may_end_in_a_million_empty_rows(read):
    assert read(ods_of("".join(map(ods_row, [NAMES, *ROWS])) + ODS_EMPTY_ROWS)).rows == X


def test_formatted_cells_with_no_value_take_no_room(read):
    rows = "".join(f"<row><c><v>{i}.5</v></c><c><v>{i % 2}</v></c></row>" for i in range(4))
    assert read(xlsx_of(rows + '<row r="999999"><c r="XFD999999" s="0"/></row>')).columns == [[0.5, 1.5, 2.5, 3.5]]


@pytest.mark.parametrize(
    ("cells", "flags", "numbers"),
    [
        (["3,125", "30,5"], "", [3.125, 30.5]),
        (["3,125", "30,5"], "--decimal comma", [3.125, 30.5]),
        (["1.200", "2.400,75"], "", [1200, 2400.75]),
        ([1.234, "1.200", "9,5"], "", [1.234, 1200, 9.5]),
        ([1.234, 2.5], "--decimal comma", [1.234, 2.5]),
        ([1.234, "1,200"], "--decimal point", [1.234, 1200]),
    ],
)
def test_numbers_typed_as_text_follow_the_decimal_mark_and_true_ones_do_not(read, cells, flags, numbers):
    assert read(workbook([["x", "y"], *([cell, i % 2] for i, cell in enumerate(cells))]), flags).columns == [numbers]


@pytest.mark.parametrize("cells", [[4.5, "3,125"], ["750", "1.200"], [950, "1.200"]])
def test_true_numbers_settle_no_doubt_about_typed_ones(read, cells):
    with pytest.raises(InputError, match=rf"'{cells[-1]}' could mark decimals or thousands.*--decimal"):
        read(workbook([["x", "y"], *([cell, i % 2] for i, cell in enumerate(cells))]))


def test_dates_and_times_are_learnt_from(run, put):
    rows = [[datetime.date(2024, 1 + i % 12, 9), datetime.time(i % 24, 30), "ab"[i % 24 < 6]] for i in range(48)]
    report = run("train", put(workbook([["day", "hour", "y"], *rows]))).err
    assert "date: day, hour" in report and "accuracy 100" in report


def test_notes_before_the_table_are_not_taken_for_it(read):
    notes = [["column", "type"], ["length", "number"], ["weight", "number"], ["colour", "word"], ["kind", "word"]]
    with pytest.raises(InputError, match=r"'Sheet1', 'Sheet2'.*--sheet"):
        read(workbook(notes, [NAMES, *ROWS]))
    assert read(workbook([NAMES, *ROWS[:9]], notes, [NAMES, *ROWS])).rows == X[:9]
