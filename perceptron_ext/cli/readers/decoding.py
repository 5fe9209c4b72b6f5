"""Turning bytes into UTF-8, and knowing when that rests on a guess."""

import codecs
import contextlib
import itertools
from collections.abc import Iterable, Iterator

from ...exceptions import InputError, require
from ..wording import listed, quoted

#: By how much the detector's confidence in a reading must exceed its confidence in any other reading.
SAFE_LEAD = 0.05
_ALWAYS_SHOWN = ("cp1252", "gb18030", "big5", "cp932", "cp949")  # a few short words can hide these from the detector


class Decoder:
    """Decodes one file. ASCII needs no encoding, so the first piece with any other byte decides."""

    def __init__(self, file: str, encoding: str | None, usual: str | None = None) -> None:
        self.encoding = encoding
        self._file, self._usual = file, usual
        self._confidence: dict[str, float] = {}  # in each candidate, if the encoding was detected

    def to_utf8(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        """Raises UnicodeError for bytes that the encoding does not have."""
        decoder = None
        for piece in itertools.chain(pieces, [b""]):
            if self.encoding is None and piece.isascii() and b"\0" not in piece:
                yield piece
                continue
            self.encoding = self.encoding or self._detect(piece)
            decoder = decoder or codecs.getincrementaldecoder(self.encoding)()
            yield decoder.decode(piece, final=not piece).replace("\ufeff", "").replace("\0", "").encode()

    @property
    def is_sure(self) -> bool:
        """Whether no cell can be in doubt."""
        return not self._confidence or self._leads(set(self._confidence) - {self.encoding})

    def confirm(self, texts: Iterable[str]) -> None:
        """Stop if one of `texts`, which are to be shown or written back, could be garbled."""
        for text in () if self.is_sure else itertools.filterfalse(str.isascii, texts):
            raw = text.encode(str(self.encoding), "replace")
            readings = _readings(raw, self._confidence)
            if not self._leads(name for other, name in readings.items() if other != text):
                readings = dict(list(readings.items())[:3]) | _readings(raw, _ALWAYS_SHOWN)
                shown = listed([f"{quoted(reading)} in {name}" for reading, name in readings.items()])
                raise InputError(
                    f"{self._file} is not UTF-8, and its encoding is in doubt: one cell reads {shown}. "
                    "Name the right one with --encoding, or save the file as UTF-8."
                )

    def _leads(self, rivals: Iterable[str]) -> bool:
        best_rival = max((self._confidence[name] for name in rivals), default=0)
        return self._confidence[str(self.encoding)] - best_rival >= SAFE_LEAD

    def _detect(self, piece: bytes) -> str:
        chardet = require("chardet", "cli")
        era = chardet.EncodingEra
        candidates = chardet.detect_all(
            piece,
            ignore_threshold=True,
            encoding_era=era.MODERN_WEB | era.LEGACY_ISO | era.LEGACY_MAC | era.DOS,
            exclude_encodings=["ascii"],
            max_bytes=len(piece),
            compat_names=False,
        )
        if candidates[0]["encoding"] is None:
            kind = str(candidates[0]["mime_type"]).replace("application/octet-stream", "binary data")
            raise InputError(f"{self._file} is not text but {kind}. Save the table as CSV, xlsx or Parquet.")
        self._confidence = {each["encoding"]: each["confidence"] for each in candidates}
        if self._usual and candidates[0]["confidence"] < SAFE_LEAD:  # new rows are read as the training rows were
            self._confidence.setdefault(self._usual, 0)
            return self._usual
        return candidates[0]["encoding"]


def _readings(raw: bytes, encodings: Iterable[str]) -> dict[str, str]:
    """Each thing that the bytes could say, and the first of the encodings in which they say it."""
    readings: dict[str, str] = {}
    for name in encodings:
        with contextlib.suppress(UnicodeError):
            readings.setdefault(raw.decode(name), name)
    return readings
