"""Text as blocks of whole rows."""

import threading
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ..._threads import for_each, thread_count
from ...exceptions import InputError
from . import SEPARATORS
from .decoding import Decoder

MAX_LINE_BYTES = 2**24
_Result = TypeVar("_Result")


class Block(NamedTuple):
    """UTF-8 lines that each end in a line feed, and the number of the first."""

    line: int
    text: bytes


class Source:
    """The lines of a file below the first `skip`. `head` holds the first of them, for a look at the layout."""

    def __init__(self, name: str, pieces: Iterable[bytes], decoder: Decoder, skip: int | None) -> None:
        self.name, self.decoder = name, decoder
        self.block_bytes = 0  # a block is at least this long
        self._line = 1  # of the next block
        self._rest = self._blocks(_with_line_feeds(decoder.to_utf8(pieces)))
        self.head = Block((skip or 0) + 1, b"")
        for block in self._rest:
            self.head = Block(self.head.line, self.head.text + from_line(block, self.head.line).text)
            if self._line > self.head.line + 20 and self.head.text.strip():
                break

    def map_blocks(self, work: Callable[[Block], _Result], first_line: int = 1) -> Iterator[_Result]:
        """Yield `work(block)` for each block in order, working on a few at once. The file is read only once."""
        blocks, n_threads = chain([from_line(self.head, first_line)], self._rest), min(thread_count(None), 8)
        while outcomes := _work_on_next(work, blocks, 8 * n_threads, n_threads):
            for outcome in outcomes:
                if isinstance(outcome, InputError):
                    raise outcome
                yield outcome

    def _blocks(self, pieces: Iterator[bytes]) -> Iterator[Block]:
        held: list[bytes] = []
        try:
            for piece in pieces:
                held.append(piece)
                if sum(map(len, held)) >= self.block_bytes:
                    text = b"".join(held)
                    end = self._end_of_rows(text)
                    held = [text[end:]] if end < len(text) else []
                    if end:
                        yield self._numbered(text[:end])
        except UnicodeError as error:
            before = b"".join(held) + getattr(error, "object", b"")[: getattr(error, "start", 0)]
            line = self._line + before.count(b"\n")
            raise InputError(
                f"{self.name}, line {line}: this is not {self.decoder.encoding} text. "
                "Name its encoding with --encoding."
            ) from None
        if text := b"".join(held):
            yield self._numbered(text if text.endswith(b"\n") else text + b"\n")

    def _end_of_rows(self, text: bytes) -> int:
        """Where the last whole row ends. A quoted cell may hold line breaks."""
        if len(text) > MAX_LINE_BYTES and text.find(b"\n", 0, MAX_LINE_BYTES + 1) < 0:
            raise InputError(f"{self.name}, line {self._line}: longer than the limit of {MAX_LINE_BYTES >> 20} MiB.")
        ends = row_ends(text, "".join(SEPARATORS.values())) if b'"' in text else None
        if ends is None or (not len(ends) and len(text) > MAX_LINE_BYTES):
            return text.rfind(b"\n") + 1
        return int(ends[-1]) + 1 if len(ends) else 0

    def _numbered(self, text: bytes) -> Block:
        block = Block(self._line, text)
        self._line += int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))  # quicker than bytes.count
        return block


def from_line(block: Block, line: int) -> Block:
    """The part of `block` that begins at `line`."""
    return block if line <= block.line else Block(line, block.text.split(b"\n", line - block.line)[-1])


def find_all(text: bytes, character: str) -> np.ndarray:
    return np.flatnonzero(np.frombuffer(text, np.uint8) == ord(character))


def row_ends(text: bytes, separators: str) -> np.ndarray | None:
    """The places of the line feeds that lie outside quotes, or None if a quote stands in the middle of a cell."""
    ends = find_all(text, "\n")
    if b'"' not in text:
        return ends
    quotes, padded = find_all(text, '"'), np.frombuffer(b"\n" + text + b"\n", np.uint8)
    is_border = np.zeros(256, bool)
    is_border[list(f'{separators}"\n'.encode())] = True
    before_opening, after_closing = padded[quotes[::2]], padded[quotes[1::2] + 2]
    if not (is_border[before_opening].all() and is_border[after_closing].all()):
        return None
    return ends[np.searchsorted(quotes, ends) % 2 == 0]


def _with_line_feeds(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Every kind of line end becomes a line feed, also where a CRLF is cut in two."""
    after_return = False
    for piece in filter(None, pieces):
        text = piece.removeprefix(b"\n") if after_return else piece
        after_return = piece.endswith(b"\r")
        yield text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text


def _work_on_next(work: Callable[[Block], Any], blocks: Iterator[Block], most: int, n_threads: int) -> list[Any]:
    """The outcomes of the next blocks. Threads take turns to read, so that one reads while the others work.

    An error is an outcome too, so that the first in the file is reported, whichever a thread meets first.
    """
    outcomes: list[Any] = []
    turn = threading.Lock()

    def work_on_one(_: int) -> None:
        with turn:
            place = len(outcomes)
            try:
                block = next(blocks)
            except StopIteration:
                return
            except InputError as error:
                outcomes.append(error)
                return
            outcomes.append(None)
        try:
            outcomes[place] = work(block)
        except InputError as error:
            outcomes[place] = error

    for_each(work_on_one, range(most), n_threads)
    return outcomes
