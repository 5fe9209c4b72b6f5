"""Writing a file whole or not at all."""

import contextlib
import os
import re
import shutil
import signal
import stat
import threading
from collections.abc import Iterator
from typing import Any, BinaryIO, cast

#: Where /dev/stdout and the like lead: the folders that list a process's open descriptors.
_DESCRIPTOR = r"(?:/dev|/proc/{}(?:/task/\d+)?)/fd/(\d+)"


@contextlib.contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a seekable binary file, whose content reaches `path` only if the block ends without an error.

    A new file gets the usual permissions, an existing one keeps its own, and a symbolic link is followed.
    A pipe, a device or an open descriptor such as /dev/stdout is not replaced: it receives the content at the end.
    """
    try:
        mode = os.stat(path).st_mode
    except FileNotFoundError:
        mode = None
    descriptor = None if mode is None else _descriptor(path)
    if descriptor is not None or (mode is not None and not stat.S_ISREG(mode)):
        # Opening /dev/stdout by its name would empty the file that the shell is appending to.
        with open(path if descriptor is None else os.dup(descriptor), "wb") as stream, _sending(stream) as file:
            yield file
        return
    if mode is not None:
        os.close(os.open(path, os.O_WRONLY))  # a rename would replace even a write-protected file
    with _replacing(path, mode) as file:
        yield file


def _descriptor(path: str | os.PathLike[str]) -> int | None:
    """The open descriptor of this process that an existing path stands for, if any."""
    while True:
        folder = os.path.realpath(os.path.dirname(path))
        path = os.path.join(folder, os.path.basename(path))
        if found := re.fullmatch(_DESCRIPTOR.format(os.getpid()), path):
            return int(found[1])
        if not os.path.islink(path):
            return None
        path = os.path.join(folder, os.readlink(path))


@contextlib.contextmanager
def _sending(stream: BinaryIO) -> Iterator[BinaryIO]:
    import tempfile

    with tempfile.SpooledTemporaryFile(2**26) as file:
        yield cast(BinaryIO, file)
        file.seek(0)
        shutil.copyfileobj(file, stream)


@contextlib.contextmanager
def _replacing(path: str | os.PathLike[str], mode: int | None) -> Iterator[BinaryIO]:
    """Write a draft beside the file, and rename it. Where it can, the draft has no name until it is complete."""
    target = os.path.realpath(path)
    folder = os.path.dirname(target)
    draft = os.path.join(folder, f".{os.urandom(8).hex()}.part")
    unnamed = _open_unnamed(folder)
    try:
        with unnamed or _open_named(draft) as file:
            if mode is not None:
                os.chmod(file.fileno() if unnamed else draft, stat.S_IMODE(mode))
            yield file
            _flush(file)
            if unnamed:
                _give_name(unnamed, draft)
        os.replace(draft, target)
    except BaseException as error:
        _remove(draft)
        if isinstance(error, OSError) and draft in (error.filename, error.filename2):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise


def _remove(draft: str) -> None:
    with contextlib.suppress(OSError):
        os.unlink(draft)


def _open_unnamed(folder: str) -> BinaryIO | None:
    """A file that Linux discards however the process ends, or None where the system or the disk has no such files."""
    with contextlib.suppress(OSError):
        if hasattr(os, "O_TMPFILE") and os.path.isdir("/proc/self/fd"):
            return open(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb")
    return None


def _give_name(unnamed: BinaryIO, draft: str) -> None:
    source = f"/proc/self/fd/{unnamed.fileno()}"
    try:  # Python follows the link only if it is given a folder's descriptor, which an absolute path then ignores
        os.link(source, draft, src_dir_fd=unnamed.fileno())
    except OSError:  # some sandboxes forbid hard links
        with _open_named(draft) as file, open(source, "rb") as content:
            shutil.copymode(source, draft)
            shutil.copyfileobj(content, file)
            _flush(file)


def _flush(file: BinaryIO) -> None:
    """Put the content on the disk, so that a power cut after the rename cannot leave an empty file."""
    file.flush()
    os.fsync(file.fileno())


@contextlib.contextmanager
def _open_named(draft: str) -> Iterator[BinaryIO]:
    """A new file that is removed if a signal that nobody handles ends the process while it is being written."""

    def terminate(number: int, frame: Any) -> None:
        _remove(draft)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    in_main_thread = threading.current_thread() is threading.main_thread()  # no other may set a handler
    unhandled = [number for number in numbers if in_main_thread and signal.getsignal(number) is signal.SIG_DFL]
    try:
        for number in unhandled:
            signal.signal(number, terminate)
        with open(draft, "xb") as file:
            yield file
    finally:
        for number in unhandled:
            signal.signal(number, signal.SIG_DFL)
