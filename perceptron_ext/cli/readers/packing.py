"""The bytes of a file or of standard input, unpacked if they are compressed."""

import contextlib
import importlib
import io
import re
import sys
from collections.abc import Iterator
from typing import Any

from ...exceptions import InputError, PerceptronError
from ..wording import listed, quoted

PIECE_BYTES = 2**21
MAX_EXPANSION = 250  # real tables shrink 3 to 30 times
ALWAYS_UNPACKED_BYTES = 2**25
ZIP = b"PK\x03\x04"
_SIGNATURES = {"gzip": rb"\x1f\x8b", "bz2": rb"BZh\d1AY&SY", "lzma": rb"\xfd7zXZ\x00", "zipfile": ZIP}
_WORKBOOK_PARTS = {"[Content_Types].xml", "content.xml"}


def read_pieces(path: str, name: str) -> Iterator[bytes]:
    """The content, in pieces that end with a line where one is near."""
    file: Any
    with contextlib.nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as file:
        start = file.peek(10)
        module = next((module for module, signature in _SIGNATURES.items() if re.match(signature, start)), None)
        if module is None:
            yield from _pieces(file)
        else:
            yield from _unpacked_pieces(file if file.seekable() else io.BytesIO(file.read()), module, name)


def check_expansion(name: str, unpacked: int, packed: int) -> None:
    """Refuse a small file that would fill the memory."""
    if unpacked > max(ALWAYS_UNPACKED_BYTES, MAX_EXPANSION * packed):
        raise InputError(
            f"{name} unpacks to more than {MAX_EXPANSION} times its size, which is the limit. "
            "If it really is a table, unpack it or save it as CSV."
        )


@contextlib.contextmanager
def reporting_damage(name: str, kind: str) -> Iterator[None]:
    """Turn the many errors that libraries raise on a damaged file into one message."""
    try:
        yield
    except (PerceptronError, MemoryError, KeyboardInterrupt, GeneratorExit):
        raise
    except BaseException as error:  # a panic in the workbook reader is no Exception
        raise InputError(f"{name}: this {kind} is damaged, cut short or protected ({error}).") from None


def _pieces(file: Any) -> Iterator[bytes]:
    while piece := file.read(PIECE_BYTES):
        yield piece + file.readline(2**16)


def _unpacked_pieces(file: Any, module: str, name: str) -> Iterator[bytes]:
    library, size = importlib.import_module(module), 0
    with reporting_damage(name, "compressed file"):
        for piece in _pieces(_zip_content(library.ZipFile(file), name) if module == "zipfile" else library.open(file)):
            size += len(piece)
            check_expansion(name, size, file.tell())
            yield piece


def _zip_content(archive: Any, name: str) -> Any:
    """The one file in a zip archive, or the whole archive if it is a workbook."""
    members = [member for member in archive.namelist() if not re.search(r"/$|^__MACOSX/|\.DS_Store$", member)]
    if _WORKBOOK_PARTS.intersection(members):
        archive.fp.seek(0)
        return archive.fp
    if len(members) != 1:
        raise InputError(f"{name} holds {listed([quoted(each) for each in members]) or 'nothing'}. Unpack one table.")
    return archive.open(members[0])
