"""A file, gzipped or not, or standard input, as blocks of whole UTF-8 lines."""

import codecs
import contextlib
import gzip
import io
import itertools
import math
import re
import sys
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ...exceptions import InputError, require
from .sheets import sheet_as_csv

BLOCK_BYTES = 2**21
MAX_LINE_BYTES = 2**24
_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]  # among more, GBK passes for Korean


class Options(NamedTuple):
    """What the user has said about the files. None means: find out."""

    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header: bool | None = None
    sheet: str | None = None


class Block(NamedTuple):
    """Lines that each end in a line feed, and the number of the first."""

    line: int
    text: bytes


class Source:
    """`head` holds the first lines, for a look at the layout, and `rest` yields the others, once."""

    def __init__(self, path: str, options: Options) -> None:
        self.name = "standard input" if path == "-" else path
        self.encoding = options.encoding
        self.sheet: str | None = None
        self.block_bytes = BLOCK_BYTES
        self._line = 1
        self.rest = self._blocks(self._decoded(self._bytes(path, options.sheet)))
        self.head = b""
        for block in self.rest:
            self.head += block.text
            if self._line > 20:
                break

    def describe(self) -> str:
        return f"xlsx, sheet {self.sheet!r}" if self.sheet else (self.encoding or "UTF-8").upper().replace("_", "-")

    def _bytes(self, path: str, sheet: str | None) -> Iterator[bytes]:
        with contextlib.nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as opened:
            file: Any = opened
            try:
                if file.peek(2).startswith(b"\x1f\x8b"):
                    file = gzip.GzipFile(fileobj=file)
                if file.peek(4).startswith(b"PK\x03\x04"):
                    self.sheet, text = sheet_as_csv(file.read(), self.name, sheet)
                    self.encoding, file = "utf-8", io.BytesIO(text)
                while piece := file.read(self.block_bytes):
                    yield piece + file.readline(self.block_bytes // 32)  # whole lines need no more copying
            except (EOFError, zlib.error, gzip.BadGzipFile) as error:
                raise InputError(f"{self.name}: the gzip file is damaged or cut short ({error}).") from None

    def _decoded(self, pieces: Iterator[bytes]) -> Iterator[bytes]:
        decoder = None
        for piece in itertools.chain(pieces, [b""]):
            if not self.encoding:
                if piece.isascii():  # ASCII says nothing of the encoding, and needs none
                    yield piece
                    continue
                piece += next(pieces, b"")
                self.encoding = self._detect(piece)
            try:
                decoder = decoder or codecs.getincrementaldecoder(self.encoding)()
                yield decoder.decode(piece, final=not piece).encode().replace(codecs.BOM_UTF8, b"")
            except UnicodeError as error:
                line = self._line + piece.count(b"\n", 0, getattr(error, "start", 0))
                raise InputError(
                    f"{self.name}, line {line}: this is not {self.describe()} text. Name the encoding with --encoding."
                ) from None

    def _detect(self, text: bytes) -> str:
        """The detector is shown only the words that are not ASCII: a few labels are lost among the numbers."""
        cut_short = len(text) >= 2 * self.block_bytes and not text.endswith(b"\n")
        lines = text.splitlines()[: -1 if cut_short else None]
        foreign = b",".join(itertools.islice((line for line in lines if not line.isascii()), 1000))
        words = b" ".join(dict.fromkeys(word for word in re.split(rb"[\s,;]", foreign) if not word.isascii())) + b" "
        sample = text[:2] if text.startswith((codecs.BOM_LE, codecs.BOM_BE)) else words * (1 + 400 // len(words))
        found = require("charset_normalizer", "cli").from_bytes(sample, cp_isolation=_ENCODINGS, threshold=math.inf)
        if not found:
            raise self._not_text()
        return "utf_8" if any("utf_8" in each.could_be_from_charset for each in found) else found.best().encoding

    def _not_text(self) -> InputError:
        return InputError(
            f"{self.name} is not text in UTF-8, UTF-16, GB18030 or cp1252, nor an xlsx file. "
            "Save it as CSV or xlsx, or name its encoding with --encoding."
        )

    def _blocks(self, pieces: Iterator[bytes]) -> Iterator[Block]:
        held = b""
        for piece in pieces:
            if b"\0" in piece:
                raise self._not_text()
            text = held + piece
            if b"\r" in text:  # a CR at the very end may be half of a CRLF
                text = text[:-1].replace(b"\r\n", b"\n") if text.endswith(b"\r") else text.replace(b"\r\n", b"\n")
                text = text.replace(b"\r", b"\n") + b"\r" * (piece or held).endswith(b"\r")
            if len(text) > MAX_LINE_BYTES and text.find(b"\n", 0, MAX_LINE_BYTES + 1) < 0:
                raise InputError(
                    f"{self.name}, line {self._line}: longer than the limit of {MAX_LINE_BYTES >> 20} MiB."
                )
            end = _end_of_rows(text)
            held = text[end:]
            if end:
                yield self._numbered(text[:end])
        if held:
            yield self._numbered(held.rstrip(b"\r\n") + b"\n")

    def _numbered(self, text: bytes) -> Block:
        block = Block(self._line, text)
        self._line += count(text, b"\n")
        return block


def count(text: bytes, character: bytes) -> int:
    """`bytes.count`, several times as fast and without the GIL."""
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord(character)))


def _end_of_rows(text: bytes) -> int:
    """The last line end that is outside quotes, or just the last if none nearby is."""
    last = end = text.rfind(b"\n") + 1
    quotes = count(text, b'"') - text.count(b'"', end) if b'"' in text else 0
    for _ in range(1000):
        if quotes % 2 == 0:
            return end
        start = text.rfind(b"\n", 0, end - 1) + 1
        quotes, end = quotes - text.count(b'"', start, end), start
    return last
