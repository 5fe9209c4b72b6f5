"""The container: a zip of .npy members, with JSON metadata, checksums, and a short form for mostly-zero arrays."""

import contextlib
import json
import math
import os
import zipfile
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.lib import format as npy

from .._core.types import Array
from .._files import atomic_write
from ..exceptions import InputError, MissingDependencyError, ModelFileError
from .contents import (
    MAX_BYTES,
    MAX_METADATA_BYTES,
    Contents,
    Fault,
    Shape,
    expect,
    expect_form,
    expect_within,
    in_range,
)

FORMAT, VERSION = "perceptron-ext model", 1
_FOREIGN = "it is not a perceptron-ext model file"
_CHUNK = 2**18


def write(path: str | os.PathLike[str], metadata: dict[str, Any], arrays: dict[str, Array]) -> None:
    members, shapes = {}, {}
    for name, array in arrays.items():
        flat = array.ravel()
        if array.dtype == np.float64 and array.size > 4096 and np.count_nonzero(used := flat != 0) <= array.size // 4:
            positions = np.flatnonzero(used)
            shapes[name], members[name] = array.shape, flat[positions]
            members[f"{name}.positions"] = positions.astype(np.int64, copy=False)
        else:
            members[name] = flat.reshape(array.shape)
    try:
        text = json.dumps({"format": FORMAT, "version": VERSION, **metadata, "sparse": shapes}).encode()
        # The members' headers count too; they are far below a chunk in all.
        expect_within(len(text) + _CHUNK, MAX_METADATA_BYTES, "its labels, names and parameters")
        expect_within(sum(a.nbytes for a in arrays.values()) + len(text) + _CHUNK, MAX_BYTES, "its arrays")
    except (Fault, TypeError, ValueError) as fault:
        raise InputError(f"The model cannot be saved: {fault}.") from None

    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:

        def add(name: str, array: Array) -> None:
            # ZipInfo's date is fixed, so the same model gives the same bytes.
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=array.nbytes > 2**30) as member:
                npy.write_array_header_1_0(member, npy.header_data_from_array_1_0(array))
                member.write(array.reshape(-1).view(np.uint8).data)

        for name, array in {"metadata": np.frombuffer(text, np.uint8), **members}.items():
            add(name, array)
        add("checksums", _checksums(archive))


def _checksums(archive: zipfile.ZipFile) -> Array:
    """zipfile holds each member to its own CRC. Listing those also shows one that is replaced, lost or swapped."""
    entries = sorted((entry.filename, entry.CRC) for entry in archive.infolist() if entry.filename != "checksums.npy")
    return np.array([crc for _, crc in entries], np.uint32)


@contextlib.contextmanager
def opened(path: str | os.PathLike[str]) -> Iterator[Contents]:
    """Yield a file's contents. Whatever goes wrong while they are read becomes a ModelFileError."""
    with open(path, "rb") as file:
        try:
            start = file.read(4)
            expect(start, "it is empty")
            expect(start == b"PK\3\4", _FOREIGN)
            with zipfile.ZipFile(file) as archive:
                contents = _Archived(archive)
                yield contents
                intact = np.array_equal(contents.array("checksums", np.uint32, None), _checksums(archive))
                expect(intact, "its parts do not match its checksums, so it was changed after it was saved")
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


class _Archived(Contents):
    """Reads an array only when asked, and only after its header has passed."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.arrays = {entry.filename.removesuffix(".npy"): entry for entry in archive.infolist()}
        expect("metadata" in self.arrays, _FOREIGN)
        self.n_bytes = sum(entry.file_size for entry in archive.infolist())
        expect_within(self.n_bytes, MAX_BYTES, "its arrays")
        expect_within(self.arrays["metadata"].file_size, MAX_METADATA_BYTES, "its metadata")
        self.metadata = json.loads(self._member("metadata", np.uint8, (None,)).tobytes())
        expect(isinstance(self.metadata, dict) and self.metadata.get("format") == FORMAT, _FOREIGN)
        version = self.count("version", least=1)
        expect(
            version <= VERSION,
            f"it is in the newer format version {version}, and this release reads up to {VERSION}. "
            "Upgrade perceptron-ext",
        )

    def _fetch(self, name: str, dtype: type, shape: Shape, least: float) -> Array:
        declared = self.field("sparse", dict).get(name)
        if declared is None:
            return in_range(name, self._member(name, dtype, shape), least)
        known = [n for n in shape if n is not None]
        expect(dtype is np.float64 and len(known) == len(shape), f"the array {name!r} may not be stored as sparse")
        values = in_range(name, self._member(name, dtype, (None,)), least)
        expect_form(name, values.dtype, tuple(declared), dtype, shape)
        positions, size = self._member(f"{name}.positions", np.int64, values.shape), math.prod(known)
        self.n_bytes += size * values.itemsize - values.nbytes - positions.nbytes
        expect_within(self.n_bytes, MAX_BYTES, "its arrays")
        bounded = np.concatenate([[-1], positions, [size]])
        expect((bounded[1:] > bounded[:-1]).all(), f"the positions in {name!r} are out of order or out of range")
        array: Array = np.zeros(size, dtype)
        array[positions] = values
        return array.reshape(known)

    def _member(self, name: str, dtype: type, shape: Shape) -> Array:
        expect(name in self.arrays, f"the array {name!r} is missing")
        entry = self.arrays[name]
        expect(entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED), f"{name!r} is packed an unknown way")
        with self.archive.open(entry) as member:
            expect(npy.read_magic(member) == (1, 0), f"{name!r} is not in version 1.0 of the .npy format")
            found_shape, by_column, found_dtype = npy.read_array_header_1_0(member)
            n_bytes = math.prod(found_shape) * found_dtype.itemsize
            expect_within(n_bytes, MAX_BYTES, f"the array {name!r}")
            expect_form(name, found_dtype, found_shape, dtype, shape)
            expect(not by_column, f"the array {name!r} is not in C order")
            expect(n_bytes == entry.file_size - member.tell(), f"the array {name!r} is not as long as it declares")
            array = np.empty(found_shape, found_dtype)
            room = array.reshape(-1).view(np.uint8).data
            for start in range(0, n_bytes, _CHUNK):
                room[start : start + _CHUNK] = member.read(_CHUNK)
        return array.astype(dtype, copy=False)
