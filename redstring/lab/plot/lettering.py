"""Keeping a plot's text readable: in a font that has its letters, and clear of other text."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from itertools import product
from textwrap import fill
from typing import Any
from unicodedata import east_asian_width

import numpy as np
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.text import Text
from matplotlib.transforms import Bbox

SIDES = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)])
GAPS = (8, 20, 40, 70)  # points between a marker's centre and its label
SHARES = (0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8)  # of the way along a line
LEADER = {"arrowstyle": "-", "color": "#999999", "lw": 0.5, "shrinkA": 0, "shrinkB": 6}


def wrapped(text: str, width: int) -> str:
    """Lines of about this many letters. A Chinese character is as wide as two."""
    wide = sum(east_asian_width(letter) == "W" for letter in text)
    return fill(text, width // 2 if wide > len(text) / 2 else width)


def find_fonts(artist: Artist) -> None:
    """Give each text that has letters beyond ASCII the installed fonts that have them."""
    for text in artist.findobj(Text):
        fonts = {_font_with(c) for c in text.get_text() if c.isprintable() and not c.isascii()}
        text.set_fontfamily([*text.get_fontfamily(), *sorted(filter(None, fonts))])


@cache
def _font_with(letter: str) -> str | None:
    # The default font is tried first. Matplotlib's own list lacks the fonts that were installed after it.
    for path in [font_manager.findfont(font_manager.FontProperties()), *_installed_fonts()]:
        with suppress(RuntimeError, OSError):  # a font that it cannot use
            font = font_manager.get_font(path)
            if font.get_char_index(ord(letter)) and "lastresort" not in path.lower():  # that one draws boxes
                font_manager.fontManager.addfont(path)
                return font.family_name
    _ask_for_font()
    return None


@cache
def _installed_fonts() -> list[str]:
    return sorted(font_manager.findSystemFonts())


@cache  # so it is said once
def _ask_for_font() -> None:
    logging.getLogger("redstring").warning(
        "no installed font has some of this plot's letters: install one (Noto Sans CJK for Chinese, "
        "Japanese and Korean) and restart Python"
    )


def add_labels(
    ax: Axes, points: Sequence[tuple[str, Any]], lines: Sequence[tuple[str, Any, Any]] = ()
) -> Axes:
    """Label points and lines, each at the first place where it covers no label, point or arrowhead.

    Earlier ones choose first. The title counts those that had no room, so the plot must be finished.
    """
    figure: Any = ax.get_figure(root=True)
    figure.draw_without_rendering()  # which settles the layout
    pixels = ax.transData.transform
    gaps = np.array(GAPS) * figure.dpi / 72
    taken = [Bbox([pixels(point)] * 2).padded(0.9 * gaps[0]) for _, point in points]
    for _, start, end in lines:
        back = pixels(start) - pixels(end)
        arrowhead = pixels(end) + 1.6 * gaps[0] * back / max(np.hypot(*back), 1)
        taken.append(Bbox([arrowhead] * 2).padded(0.4 * gaps[0]))
    backing = {"fc": ax.get_facecolor(), "ec": "none", "pad": 0.5, "alpha": 0.7}
    look: dict[str, Any] = {"ha": "center", "va": "center", "bbox": backing, "in_layout": False}

    def place(label: Any, spots: Iterable[tuple[Any, Any, float]]) -> bool:
        """Each spot is a point, a side of it, and a gap."""
        find_fonts(label)
        half = label.get_window_extent().size / 2
        for point, side, gap in spots:
            centre = pixels(point) + side * (half + gap)
            box = Bbox([centre - half, centre + half])
            if ax.bbox.count_contains(box.corners()) == 4 and not box.count_overlaps(taken):
                taken.append(box.padded(2))
                label.set_position(ax.transData.inverted().transform(centre))
                return True
        label.remove()
        return False

    placed = []
    for text, point in points:
        label = ax.annotate(text, point, point, arrowprops=LEADER, size=9, zorder=4, **look)
        placed.append(place(label, [(point, side, gap) for gap, side in product(gaps, SIDES)]))
    for text, start, end in lines:
        label = ax.annotate(text, start, start, size=7.5, color="#666666", **look)
        placed.append(place(label, [(start + share * (end - start), 0, 0) for share in SHARES]))
    if not all(placed):
        note = f"; no room for {placed.count(False)} of {len(placed)} labels"
        ax.set_title(ax.get_title("left") + note, loc="left", fontsize="medium", y=1)
    return ax
