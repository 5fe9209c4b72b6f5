"""Users' text, drawn as typed, in fonts that have its characters.

Fonts are set on each piece of text, so they hold when the figure is saved and ``rcParams`` stays as it is.
"""

import contextlib
import functools
import unicodedata
from collections.abc import Iterable
from typing import Any

from matplotlib import font_manager, rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from ..exceptions import warn

# Any font with the characters will do. These come first, being the plain sans-serif ones of each system.
PREFERRED = (
    "Noto Sans CJK SC",
    "Source Han Sans SC",
    "Microsoft YaHei",
    "PingFang SC",
    "Hiragino Sans GB",
    "WenQuanYi Micro Hei",
    "Noto Sans CJK JP",
    "SimHei",
    "Arial Unicode MS",
)
BUNDLED = "DejaVu Sans"  # has the minus sign, which many CJK fonts lack
PLACEHOLDERS = "Last Resort High-Efficiency"  # naming it stops matplotlib's warning for each missing character


def width(text: str) -> float:
    """About how wide the longest line of `text` is, in ems."""
    return max(sum(1.0 if unicodedata.east_asian_width(c) in "WF" else 0.58 for c in line) for line in text.split("\n"))


def number(value: float) -> str:
    """A short figure with a proper minus sign."""
    return f"{value + 0.0:.4g}".replace("-", "−")


def typeset(ax: Axes, typed: Iterable[str], more: Iterable[Text] = ()) -> None:
    """Prepare the text of a finished plot, and `more` that lies outside it. The strings in `typed` are never TeX."""
    families = [*rcParams["font.family"], BUNDLED, *[name for name in PREFERRED if name in _installed()][:1]]
    families = list(dict.fromkeys(families))
    ax.tick_params(labelfontfamily=families)
    for text in (ax.title, ax.xaxis.label, ax.yaxis.label, ax.xaxis.get_offset_text(), ax.yaxis.get_offset_text()):
        text.set_fontfamily(families)
    typesetter = _Typesetter(families, typed)
    ax.add_artist(typesetter)
    typesetter.prepare([*ax.xaxis.get_ticklabels(), *ax.yaxis.get_ticklabels(), *more])


class _Typesetter(Artist):
    """An artist that draws nothing, but sets the fonts of its axes' text just before they are measured or drawn.

    So it also reaches text that is added later, such as the new legend of ``plt.legend(loc="upper left")``.
    """

    zorder = -1e9

    def __init__(self, families: list[str], typed: Iterable[str]) -> None:
        super().__init__()
        self.set_clip_on(False)  # layout skips clipped artists
        self.families, self.typed, self.warned = families, set(typed), False

    def draw(self, renderer: Any) -> None:
        self.prepare()

    def get_tightbbox(self, renderer: Any = None) -> None:
        self.prepare()

    def prepare(self, more: Iterable[Text] = ()) -> None:
        ax: Any = self.axes
        legend = ax.get_legend()
        texts = [ax.title, ax.xaxis.label, ax.yaxis.label, *ax.texts, *more]
        for text in texts + ([*legend.get_texts(), legend.get_title()] if legend else []):
            string = text.get_text()
            # Other text keeps its settings, so that a later set_xlabel("$x_1$") is mathematics.
            if string in self.typed and (text.get_usetex() or "$" in string):
                text.set(usetex=False, parse_math=False)
            if not string.isascii():
                self._cover(text)

    def _cover(self, text: Text) -> None:
        families = list(dict.fromkeys([*text.get_fontfamily(), *self.families]))
        missing = {c for c in text.get_text() if c.isprintable()}
        for family in families:
            missing = _lacking(missing, _installed().get(family))
        extra, lost = _search(frozenset(missing), len(font_manager.fontManager.ttflist)) if missing else ((), "")
        if lost and not self.warned:
            self.warned = True
            warn(
                UserWarning,
                f"No installed font has {lost[0]!r}, so {text.get_text()!r} is drawn with boxes. For Chinese, Japanese "
                "or Korean, install Noto Sans CJK or WenQuanYi (Debian and Ubuntu: apt install fonts-wqy-microhei).",
            )
        families += [*extra, PLACEHOLDERS] if lost and PLACEHOLDERS in _installed() else extra
        if list(dict.fromkeys(families)) != text.get_fontfamily():
            text.set_fontfamily(families)


def _installed() -> dict[str, str]:
    """The file of each font family that matplotlib knows, upright and of regular weight where there is a choice."""
    return _regular_files(len(font_manager.fontManager.ttflist))


@functools.lru_cache(1)
def _regular_files(n_fonts: int) -> dict[str, str]:
    fonts = font_manager.fontManager.ttflist
    return {f.name: f.fname for f in sorted(fonts, key=lambda f: (f.style == "normal", f.weight in (400, "normal")))}


def _lacking(characters: set[str], path: str | None) -> set[str]:
    if not characters or path is None:
        return characters
    try:
        font = FT2Font(path)
    except (OSError, RuntimeError):  # matplotlib's list outlives uninstalled fonts
        return characters
    return {c for c in characters if not font.get_char_index(ord(c))}


@functools.lru_cache(256)
def _search(characters: frozenset[str], n_fonts: int) -> tuple[tuple[str, ...], str]:
    """Families that have `characters`, and the characters that none has. `n_fonts` only keys the cache."""
    _register_new_fonts()
    files, missing, found = _installed(), set(characters), []
    for family in (*PREFERRED, *sorted(files)):
        if "lastresort" not in family.lower().replace(" ", ""):
            before, missing = missing, _lacking(missing, files.get(family))
            if missing != before:
                found.append(family)
    return tuple(found), "".join(sorted(missing))


@functools.cache
def _register_new_fonts() -> None:
    """Add any new fonts. matplotlib lists them once, on its first run ever, and misses those installed later."""
    manager = font_manager.fontManager
    for path in sorted(set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}):
        with contextlib.suppress(OSError, RuntimeError, ValueError):  # bitmap and damaged fonts
            manager.addfont(path)
