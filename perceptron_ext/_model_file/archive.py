"""The container: a zip archive of .npy members, with JSON metadata and checksums."""

import contextlib
import io
import json
import math
import os
import re
import zipfile
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy

from .._core.types import Array
from .._files import atomic_write
from ..exceptions import InputError, MissingDependencyError, ModelFileError
from . import short_form
from .contents import MAX_BYTES, MAX_METADATA_BYTES, VERSION, Contents, Fault, expect, expect_readable, expect_within

FORMAT = "perceptron-ext model"
_FOREIGN = "it is not a perceptron-ext model file"
_CHUNK = 2**18
#: The header that NumPy writes for an array of numbers. NumPy's own parser takes most of a small model's loading time.
_HEADER = re.compile(rb"\{'descr': '([<>|][biuf]\d)', 'fortran_order': False, 'shape': \(([\d, ]*)\), \} *\n")


def write(path: str | os.PathLike[str], metadata: dict[str, Any], arrays: dict[str, Any]) -> None:
    """Write the parts of a model. Raises Fault, before the file is touched, if they could not be read back."""
    members, shapes = short_form.shorten(arrays)
    try:
        text = json.dumps({"format": FORMAT, "version": VERSION, **metadata, "sparse": shapes}).encode()
    except (TypeError, ValueError) as error:
        raise Fault(str(error)) from None
    # The members' headers count towards the limits too, and together are far below a chunk.
    expect_within(len(text) + _CHUNK, MAX_METADATA_BYTES, "its labels, names and parameters")
    expect_within(_unpacked_size(members, shapes) + len(text) + _CHUNK, MAX_BYTES, "its arrays")
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, array in {"metadata": np.frombuffer(text, np.uint8), **members}.items():
            _write_member(archive, name, array)
        _write_member(archive, "checksums", _checksums(archive))


def _write_member(archive: zipfile.ZipFile, name: str, array: Array) -> None:
    """The date, the system and the byte order are fixed, so that a model gives the same bytes on every machine."""
    array = np.asarray(array, array.dtype.newbyteorder("<"), order="C")
    entry = zipfile.ZipInfo(f"{name}.npy")
    entry.create_system = 3  # Unix
    with archive.open(entry, "w", force_zip64=array.nbytes > 2**30) as member:
        npy.write_array_header_1_0(member, {"descr": array.dtype.str, "fortran_order": False, "shape": array.shape})
        member.write(array.reshape(-1).view(np.uint8).data)


def _checksums(archive: zipfile.ZipFile) -> Array:
    """zipfile holds each member to its own CRC. A list of them all also shows one that is replaced, lost or swapped."""
    entries = sorted((entry.filename, entry.CRC) for entry in archive.infolist() if entry.filename != "checksums.npy")
    return np.array([crc for _, crc in entries], np.uint32)


def _unpacked_size(members: dict[str, Array], shapes: dict[str, list[int]]) -> int:
    return sum(array.nbytes for array in members.values()) + 8 * sum(abs(math.prod(shape)) for shape in shapes.values())


@contextlib.contextmanager
def opened(path: str | os.PathLike[str]) -> Iterator[Contents]:
    """Yield a file's contents. Whatever goes wrong while they are read becomes a ModelFileError."""
    with open(path, "rb") as file:
        try:
            yield _read(file)
            return
        except MissingDependencyError:
            raise
        except (Fault, InputError) as fault:
            cause = str(fault).rstrip(".")
        except MemoryError:
            cause = "it declares more data than there is memory for"
        except Exception as error:  # zipfile, zlib, json and NumPy's header parser raise a dozen kinds between them
            cause = f"it is damaged or cut short ({type(error).__name__}: {str(error)[:200]})"
    raise ModelFileError(f"Cannot load the model {os.fspath(path)!r}: {cause}.")


def _read(file: BinaryIO) -> Contents:
    start = file.read(4)
    expect(start, "it is empty")
    expect(start == b"PK\3\4", _FOREIGN)
    if not file.seekable():
        file = _buffered(start, file)
    file_size = file.seek(0, os.SEEK_END)
    with zipfile.ZipFile(file) as archive:
        entries = {entry.filename.removesuffix(".npy"): entry for entry in archive.infolist()}
        expect("metadata" in entries, _FOREIGN)
        _check_sizes(entries, file_size)
        metadata = json.loads(_read_member(archive, entries.pop("metadata")).tobytes())
        expect(isinstance(metadata, dict) and metadata.get("format") == FORMAT, _FOREIGN)
        head = Contents(metadata, {})
        expect_readable(version := head.count("version", least=1))
        intact = "checksums" in entries and np.array_equal(
            _read_member(archive, entries.pop("checksums")), _checksums(archive)
        )
        expect(intact, "its parts do not match its checksums, so it was changed after it was saved")
        members = {name: _read_member(archive, entry) for name, entry in entries.items()}
    shapes = head.field("sparse", dict)
    expect(all(type(n) is int for shape in shapes.values() for n in shape), "a shape in 'sparse' is not whole numbers")
    expect_within(_unpacked_size(members, shapes), MAX_BYTES, "its arrays")
    return Contents(metadata, short_form.gather(members, shapes), version)


def _buffered(start: bytes, pipe: BinaryIO) -> BinaryIO:
    """A zip archive's directory is at its end, so one that comes through a pipe is read whole first."""
    buffer = io.BytesIO()
    buffer.write(start)
    while chunk := pipe.read(_CHUNK):
        expect_within(buffer.tell() + len(chunk), MAX_BYTES, "its arrays")
        buffer.write(chunk)
    return buffer


def _check_sizes(entries: dict[str, zipfile.ZipInfo], file_size: int) -> None:
    """Refuse sizes past the limits, and a small file that would unpack to far more than its own size.

    Deflate can pack a thousand bytes into one, and parsed JSON takes up to 25 times the memory of its text.
    """
    total, metadata = sum(entry.file_size for entry in entries.values()), entries["metadata"].file_size
    expect_within(total, MAX_BYTES, "its arrays")
    expect_within(metadata, MAX_METADATA_BYTES, "its metadata")
    if total > 2**24 + 32 * file_size or metadata > 2**21 + 8 * file_size:
        raise Fault(
            f"its {file_size:,} bytes would unpack to {total:,}, which is past the limit for a compressed file. "
            "Use the file as `save` wrote it, or zip its members again without compression"
        )


def _read_member(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Array:
    name = entry.filename.removesuffix(".npy")
    expect(entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED), f"{name!r} is packed an unknown way")
    with archive.open(entry) as member:
        start = member.read(10)
        expect(start[:8] == npy.magic(1, 0), f"{name!r} is not in version 1.0 of the .npy format")
        header = member.read(int.from_bytes(start[8:], "little"))
        shape, dtype = _parse_header(name, start[8:], header)
        n_bytes = math.prod(shape) * dtype.itemsize
        expect_within(n_bytes, MAX_BYTES, f"the array {name!r}")
        expect(n_bytes == entry.file_size - 10 - len(header), f"the array {name!r} is not as long as it declares")
        array = np.empty(shape, dtype)
        room = array.reshape(-1).view(np.uint8).data
        for offset in range(0, n_bytes, _CHUNK):
            room[offset : offset + _CHUNK] = member.read(_CHUNK)
    return array


def _parse_header(name: str, length: bytes, header: bytes) -> tuple[tuple[int, ...], np.dtype]:
    if usual := _HEADER.fullmatch(header):
        return tuple(map(int, usual[2].replace(b",", b" ").split())), np.dtype(usual[1].decode())
    shape, by_column, dtype = npy.read_array_header_1_0(io.BytesIO(length + header))
    expect(dtype.kind in "biuf", f"the array {name!r} is {dtype}, not numbers")
    expect(not by_column, f"the array {name!r} is not in C order")
    return shape, dtype
