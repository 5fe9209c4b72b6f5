import os
import signal
import stat
import subprocess
import sys
from unittest import mock

import pytest

from perceptron_ext import _files
from perceptron_ext._files import atomic_write

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions, links and pipes")


@pytest.fixture(params=["unnamed", "named", "unlinkable"])
def draft(request, monkeypatch):
    """Run the test with the draft that this system has, and as on systems without unnamed files or hard links."""
    if request.param == "named":
        monkeypatch.setattr(_files, "_open_unnamed", lambda folder: None)
    elif request.param == "unlinkable":
        monkeypatch.setattr(os, "link", mock.Mock(side_effect=PermissionError))


def write(path, content):
    with atomic_write(path) as file:
        file.write(content)


def test_a_failure_keeps_the_old_file_and_leaves_no_draft(tmp_path, draft):
    path = tmp_path / "out"
    write(path, b"old")
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_missing_folder_is_reported_with_the_path_that_was_asked_for(tmp_path):
    with pytest.raises(FileNotFoundError) as caught:
        write(tmp_path / "nowhere" / "out", b"")
    assert caught.value.filename == str(tmp_path / "nowhere" / "out")


@posix
def test_a_new_file_has_the_usual_permissions_and_an_old_one_keeps_its_own(tmp_path, draft):
    plain, path = tmp_path / "plain", tmp_path / "out"
    plain.touch()
    write(path, b"old")
    assert path.stat().st_mode == plain.stat().st_mode
    path.chmod(0o600)
    write(path, b"new")
    assert (stat.S_IMODE(path.stat().st_mode), path.read_bytes()) == (0o600, b"new")


@posix
def test_links_and_pipes_stay_what_they_are(tmp_path):
    link, pipe = tmp_path / "link", tmp_path / "pipe"
    link.symlink_to("real")
    write(link, b"through")
    assert link.is_symlink() and (tmp_path / "real").read_bytes() == b"through"
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write(pipe, b"piped")
        assert reader.read() == b"piped"


@posix
@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "link"])
@pytest.mark.parametrize("mode", ["ab", "r+b"])
def test_standard_output_goes_on_where_the_shell_left_it(tmp_path, name, mode):
    log = tmp_path / "log"
    log.write_bytes(b"before ")
    (tmp_path / "link").symlink_to("/dev/stdout")
    program = f"""if True:
        from perceptron_ext._files import atomic_write
        with atomic_write({str(tmp_path / name)!r}) as file:
            file.write(b"xew ")
            file.seek(0)
            file.write(b"n")
        print("after")
    """
    with open(log, mode) as stdout:
        stdout.seek(0, os.SEEK_END)
        subprocess.run([sys.executable, "-c", program], stdout=stdout, check=True)
    assert log.read_bytes() == b"before new after\n"


@posix
@pytest.mark.parametrize(
    ("name", "named"), [("SIGTERM", False), ("SIGKILL", False), ("SIGTERM", True), ("SIGHUP", True)]
)
def test_a_terminated_writer_keeps_the_old_file_and_leaves_no_draft(tmp_path, name, named):
    if name == "SIGKILL":
        with _files._open_unnamed(str(tmp_path)) or pytest.skip("this system has no files without a name"):
            pass
    path, number = tmp_path / "out", getattr(signal, name)
    path.write_bytes(b"old")
    program = f"""if True:
        import signal
        from perceptron_ext import _files
        signal.signal(signal.SIGHUP, signal.SIG_DFL)  # which nohup would have changed
        if {named}:
            _files._open_unnamed = lambda folder: None
        with _files.atomic_write({str(path)!r}) as file:
            file.write(b"new")
            signal.raise_signal({int(number)})
    """
    assert subprocess.run([sys.executable, "-c", program]).returncode == -number
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == b"old"


def test_signal_handlers_are_left_as_they_were(tmp_path, draft):
    before = signal.getsignal(signal.SIGTERM)
    try:
        for handler in (signal.SIG_DFL, signal.default_int_handler):
            signal.signal(signal.SIGTERM, handler)
            write(tmp_path / "out", b"")
            assert signal.getsignal(signal.SIGTERM) is handler
    finally:
        signal.signal(signal.SIGTERM, before)
