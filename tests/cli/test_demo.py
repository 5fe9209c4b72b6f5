import subprocess
import sys
from pathlib import Path

import pytest

from perceptron_ext.cli import demo


@pytest.mark.filterwarnings("error")
def test_the_demo_reports_backend_mistakes_and_accuracy(backend, capsys):
    assert demo.run(None, "en") == 0
    out, err = capsys.readouterr()
    assert f"Backend: {backend}\n" in out
    assert "Mistakes per epoch: [2, 2, 3, 2, 1, 0]\nAccuracy: 100%" in out
    assert err == ""


def test_only_the_pictures_need_matplotlib(tmp_path):
    script = (
        "import sys; sys.modules.update(dict.fromkeys(['matplotlib', 'pandas', 'scipy', 'sklearn']));"
        "from perceptron_ext.cli import demo; demo.run(None, 'en'); print('done'); demo.run(sys.argv[1], 'en')"
    )
    command = [sys.executable, "-c", script, tmp_path / "pictures"]
    result = subprocess.run(command, capture_output=True, text=True, cwd=Path(demo.__file__).parents[2])
    assert "done" in result.stdout
    assert 'pip install ".[plot]"' in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.filterwarnings("ignore:No installed font", "ignore:Glyph")
@pytest.mark.parametrize(("lang", "label"), [("en", "petal length (cm)"), ("zh", "花瓣长度（cm）")])
def test_the_demo_writes_three_pictures_and_prints_their_paths(lang, label, tmp_path, capsys, monkeypatch):
    figure, labels = pytest.importorskip("matplotlib.figure").Figure, []
    save = figure.savefig
    monkeypatch.setattr(figure, "savefig", lambda f, *a, **k: labels.append(f.axes[0].get_ylabel()) or save(f, *a, **k))
    assert demo.run(str(tmp_path / "new" / "folder"), lang) == 0
    paths = [Path(line) for line in capsys.readouterr().out.splitlines()[-3:]]
    assert sorted(paths) == sorted((tmp_path / "new" / "folder").iterdir())
    assert [path.read_bytes()[:4] for path in paths] == [b"\x89PNG"] * 3
    assert labels[0] == labels[2] == label
