"""Users' text and counts, as messages show them."""

import sys
from collections.abc import Sequence


def printable(text: str) -> str:
    """`text` with control characters escaped, so that a terminal shows them and does not obey them."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def quoted(text: str) -> str:
    return f"'{printable(text if len(text) <= 60 else text[:57] + '...')}'"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


def listed(items: Sequence[str], most: int = 12) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most:,} more" if len(items) > most else "")


def say(*lines: str) -> None:
    """Reports go to standard error, which leaves standard output to the results."""
    print(*lines, sep="\n", file=sys.stderr)
