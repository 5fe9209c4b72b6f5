"""Damaged and oversized files end in a result or in one clear message."""

import gzip
import lzma
import os
import struct
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_table_formats import FORMS, NAMES, ROWS, zipped
from test_workbooks import ODS_EMPTY_ROWS, ODS_GAP, ods_of, ods_row, workbook, xlsx_of

pytest.importorskip("pyarrow")

LIBSVM = "+1 1:0.5 3:2\n-1 2:1e-3 4:7 # note\n" * 12
SAMPLES = [content.encode() if isinstance(content, str) else content for content in [*FORMS.values(), LIBSVM]]
SCRAPS = [*'\n\r",;\t :#?-.0e\0\xa0²٣\ufeff', "1e999", "9" * 30, "NA", "是", '""', "\n\n", "1e308"]
scraps = st.sampled_from([scrap.encode() for scrap in SCRAPS]) | st.binary(max_size=3)


@st.composite
def damaged(draw, samples):
    content = draw(st.sampled_from(samples))
    for _ in range(draw(st.integers(1, 4))):
        at = draw(st.integers(0, min(len(content), draw(st.sampled_from([40, 10_000])))))
        content = content[:at] + draw(scraps) + content[at + draw(st.sampled_from([0, 1, 5, 30, 10_000])) :]
    return content


def ends_well(outcome):
    return outcome.status == 0 or (outcome.status == 1 and outcome.err.count("perceptron-ext: error: ") == 1)


@given(content=damaged(SAMPLES) | st.lists(scraps, max_size=30).map(b"".join))
def test_damaged_text(run, put, content):
    assert ends_well(run("train --max-iter 2 --predict data.csv", put(content), status=None))


@pytest.mark.parametrize("sample", [FORMS["clean"], FORMS["no header"], LIBSVM], ids=["names", "positions", "LIBSVM"])
def test_damaged_rows_for_a_model(run, put, sample):
    run("train --model m.npz", put(sample))

    @given(damaged([sample.encode()]) | damaged(SAMPLES), st.sampled_from(["predict --scores", "evaluate"]))
    def check(content, command):
        assert ends_well(run(command, "m.npz", put(content), status=None))

    check()


@given(content=damaged([b"target\n" + b"0\n1\n" * 15, b"".join(b"%d,%d\n" % (i, i % 2) for i in range(30))]))
def test_damaged_labels(run, put, content):
    assert ends_well(run("train --max-iter 2 --labels", put(content, "y.csv"), put(FORMS["clean"]), status=None))


def test_damaged_workbooks(run, put):
    @given(damaged([workbook([NAMES, *ROWS])]))
    def check(content):
        assert ends_well(run("train --max-iter 2", put(content), status=None))

    check()


CORNER = '<row r="1"><c r="A1"><v>1</v></c></row><row r="{0}"><c r="CU{0}"><v>1</v></c></row>'
OVERSIZED = {
    "index": (lambda: "1 1:1\n0 1000000000000:1\n", "past the limit of 67,108,864"),
    "weights": (lambda: "".join(f"{i % 10} 60000000:1\n" for i in range(40)), "limit is 4 GiB"),
    "target": (lambda: "".join(f"{i % 7},c{i}\n" for i in range(1_000_000)), "1,000,000 distinct values"),
    "columns": (lambda: ("1," * 200_000 + "1\n") * 2, "limit for a table is 100,000"),
    "line": (lambda: gzip.compress(b"1," * 2**20) * 2000, "limit of 16 MiB"),
    "gzip": (lambda: gzip.compress(b"1.5,0\n2.5,1\n" * 2**18) * 2000, "250 times its size"),
    "xz": (lambda: lzma.compress(b"1.5,0\n2.5,1\n" * 2**18, preset=0) * 2000, "250 times its size"),
    "gzipped workbook": (lambda: gzip.compress(b"PK\3\4" + bytes(2**22)) * 2000, "250 times its size"),
    "workbook part": (lambda: xlsx_of(" " * 2**26), "250 times its size"),
    "far corner": (lambda: xlsx_of(CORNER.format(1_000_000)), "row 1,000,000 and column 99"),
    "near corner": (lambda: zipped({"a.xlsx": xlsx_of(CORNER.format(400_000))}), "row 400,000 and column 99"),
    "unaddressed": (lambda: xlsx_of(f'<row r="999999">{"<c><v>1</v></c>" * 99}</row>'), "row 999,999 and column 99"),
    "xls": (lambda: b"\xd0\xcf\x11\xe0" + struct.pack("<HHIIHHH", 512, 14, 0, 2**16, 0, 256, 0), "row 65,536 and"),
    "ods": (lambda: ods_of(ods_row([1]) + ODS_EMPTY_ROWS + ods_row([1], ODS_GAP)), "row 999,002 and column 100"),
}
needs_limits = pytest.mark.skipif(
    sys.platform != "linux" or "asan" in os.environ.get("LD_PRELOAD", ""),
    reason="needs Linux's limit on address space, of which the sanitiser reserves terabytes",
)


@needs_limits
@pytest.mark.parametrize("case", OVERSIZED)
def test_input_past_a_limit_is_refused_within_1_gb(process, put, case):
    content, message = OVERSIZED[case]
    cap = "import os, resource; resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))"
    done = process(f"train {put(content())}", f"{cap}; os.environ['OMP_NUM_THREADS'] = '2'")
    assert done.returncode == 1 and message in done.stderr and done.stderr.count("\n") == 1, done.stderr


@needs_limits
def test_a_table_is_read_where_no_thread_can_start(process, run, put):
    import resource

    def forbid_threads():
        """A thread's stack is as large as this limit, which the address space cannot hold."""
        resource.setrlimit(resource.RLIMIT_STACK, (2**33, resource.RLIM_INFINITY))
        resource.setrlimit(resource.RLIMIT_AS, (2**32, 2**32))

    line = f"train {put(FORMS['clean'])} --predict data.csv --scores"
    small_pieces = "import os; os.environ['OPENBLAS_NUM_THREADS'] = '1'\n"
    small_pieces += "from perceptron_ext.cli.readers import packing; packing.PIECE_BYTES = 64"
    done = process(line, small_pieces, preexec_fn=forbid_threads)
    assert (done.returncode, done.stdout) == (0, run(line).out), done.stderr
