"""The values that cross between a table's encoders and their inner loops, and the alphabet that splits texts."""

import functools
from typing import NamedTuple

import numpy as np

from .types import Array, Floats, Indices


class Layout(NamedTuple):
    """How numbers and category codes become features. A part is one such series; a date column has several.

    A category's code c sets the feature `first + c`, and a negative code sets none. A number is filled in if it is
    missing, and clipped. Its first feature is the line `x - centre`. Then comes a hat for each knot, which is 1 there
    and falls to 0 at the knots on either side, and then the flag of a missing number.

    Every row has the same number of entries, zeros included: one for each category, line and flag, and two for the
    hats of each curve.
    """

    parts: Indices  # for each part: its first feature; its number of knots, or -1 for a category; its flag, or -1
    bounds: Floats  # for each part: low, high, fill, centre
    knots: Floats  # for each part: rising from low to high, then padding
    heights: Floats  # a factor on each feature


class TermCounts(NamedTuple):
    """The terms of some texts in order of appearance, and how many of the texts hold each."""

    letters: Array  # the code points of the words, with a space after each word
    word_counts: Array
    pairs: Array  # the numbers of each pair's two words
    pair_counts: Array


#: A word is known by a 64-bit fingerprint: from 0, each letter is XORed in and the result multiplied by this.
MULTIPLIER = 0x9E3779B97F4A7C15
#: The flag on a character that is a word by itself.
STANDS_ALONE = 1 << 31

# The classes of characters are fixed ranges, since the running Python's Unicode tables change between versions.
_SEPARATORS = (
    "00-20 22-23 26-2F 3A-3E 40 5B-60 7B-A1 A6-A9 AB-B1 B4 B6-B8 BB BF D7 F7 37E 387 55A-55F 589-58A 5BE 5F3-5F4 60C "
    "61B 61F 66A-66D 6D4 964-965 F0B-F14 104A-104B 1361-1368 17D4-17D6 2000-206F 2190-25FF 2E00-2E7F 3000-3004 "
    "3008-3020 30FB D800-F8FF FE00-FE1F FE30-FE6F FEFF FF5F-FF65 FFF0-FFFF"
)
_SYMBOLS = "21 24-25 3F A2-A5 20A0-20CF 2600-27BF 2B00-2BFF 1F000-1FAFF"  # ! $ % ?, currencies and emoji
_WITHOUT_SPACES = (  # Thai, Lao, Burmese, Khmer, Japanese and Chinese
    "E00-EFF 1000-109F 1780-17FF 2E80-2FDF 3005-3007 3040-312F 31F0-31FF 3400-9FFF F900-FAFF FF66-FF9F 20000-323AF"
)
_CASED = (  # the Latin, Greek, Cyrillic and Armenian capitals, whose small letters Unicode has promised to keep
    "41-5A C0-24F 386 388-38A 38C 38E-3A1 3A3-52F 531-556 1E00-1EFF"
)


def _ranges(spans: str) -> list[slice]:
    ends = (span.split("-") for span in spans.split())
    return [slice(int(span[0], 16), int(span[-1], 16) + 1) for span in ends]


@functools.cache
def alphabet() -> Array:
    """For each code point: 0 if it separates words, else its lower case, with `STANDS_ALONE` where that applies.

    Code points past the end separate words.
    """
    letters = np.arange(0x323B0, dtype=np.uint32)
    for span in _ranges(_CASED):
        letters[span] = [ord(chr(code).lower()[0]) for code in range(span.start, span.stop)]
    letters[ord("ς")] = ord("σ")
    for span in _ranges(f"{_SYMBOLS} {_WITHOUT_SPACES}"):
        letters[span] |= STANDS_ALONE
    for span in _ranges(_SEPARATORS):
        letters[span] = 0
    letters[0xFF01:0xFF5F] = letters[0x21:0x7F]  # the full-width forms of ASCII
    letters.flags.writeable = False
    return letters
