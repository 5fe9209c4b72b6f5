from pathlib import Path

import pytest

from perceptron_ext import Perceptron
from perceptron_ext.datasets import load_iris

pytest.importorskip("pyarrow")
matplotlib = pytest.importorskip("matplotlib")


def drawn(run, line):
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        run(f"plot m.npz {line} -o out.svg")
    return Path("out.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("", ["height", "weight"]),
        ("--features weight 2", ["height", "weight", "+1"]),
        ("--kind data --features 2 4", ["height", "weight"]),
        ("--kind weights", ["coat", "height"]),
        ("--kind effect --features coat", ["fur", "hair"]),
        ("--features 4", ["weight"]),
        ("--kind confusion --lang zh", ["预测"]),
        ("--kind confusion", ["+1", "-1"]),
        ("--kind errors", ["poch"]),
    ],
)
def test_pictures_use_the_files_own_words(run, put, flags, words):
    run(
        "train --model m.npz",
        put("coat,height,id,weight,y\nfur,1,1,4,-1\nhair,8,2,9,+1\nfur,2,3,3,-1\nhair,7,4,7,+1\n"),
    )
    picture = drawn(run, f"data.csv {flags}").replace("−", "-")
    assert all(word in picture for word in words)


def test_a_model_from_python_is_drawn(run, iris):
    Perceptron().fit(*load_iris()).save("m.npz")
    run(f"plot m.npz {iris} -o out.png")
    assert Path("out.png").read_bytes().startswith(b"\x89PNG")
    assert "no column '9'" in run(f"plot m.npz {iris} -o out.png --features 1 9", status=1).err
    assert "end the name in" in run(f"plot m.npz {iris} -o out.txt", status=1).err


@pytest.mark.parametrize("kind", ["regions", "weights"])
def test_columns_with_no_heading_go_by_their_number_in_the_file(run, put, kind):
    run("train --target 1 --model m.npz", put("a,1.5,4\nb,8.5,9\na,2.5,3\nb,7.5,7\n"))
    picture = drawn(run, f"data.csv --kind {kind}")
    assert "column 2" in picture and "column 3" in picture
