"""Damaged and oversized files end in a result or in one clear message."""

import gzip
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_table_formats import FORMS, NAMES, ROWS, workbook

import perceptron_ext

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


MILLION = range(1_000_000)
OVERSIZED = {
    "index": (lambda: "1 1:1\n0 1000000000000:1\n", "", "past the limit of 67,108,864"),
    "weights": (lambda: "".join(f"{i % 10} 60000000:1\n" for i in range(40)), "", "limit is 4 GiB"),
    "target": (lambda: "".join(f"{i % 7},c{i}\n" for i in MILLION), "", "1,000,000 distinct values"),
    "categories": (lambda: "".join(f"k{i},{i % 2}\n" for i in MILLION), "--categories 1", "1,000,000 categories"),
    "identifiers": (lambda: "".join(f"k{i},{i % 2}\n" for i in MILLION), "", "column 1 is free text"),
    "columns": (lambda: ("1," * 200_000 + "1\n") * 2, "", "limit for a table is 100,000"),
    "line": (lambda: gzip.compress(b"1," * 2**20) * 2000, "", "limit of 16 MiB"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on address space")
@pytest.mark.skipif("asan" in os.environ.get("LD_PRELOAD", ""), reason="the sanitiser reserves terabytes of addresses")
@pytest.mark.parametrize("case", OVERSIZED)
def test_input_past_a_limit_is_refused_within_2_gb(put, case):
    content, flags, message = OVERSIZED[case]
    capped = "import resource, runpy; resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9,) * 2); runpy.run_module"
    done = subprocess.run(
        [
            sys.executable,
            "-c",
            capped + "('perceptron_ext', run_name='__main__')",
            "train",
            put(content()),
            *flags.split(),
        ],
        env={**os.environ, "PYTHONPATH": str(Path(perceptron_ext.__file__).parents[1])},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and message in done.stderr and done.stderr.count("\n") == 1, done.stderr
