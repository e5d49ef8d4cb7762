"""Draws a classification's examples as one SVG figure: a titled grid of pictures for each label, over a caption."""

from __future__ import annotations

import base64
import math
from collections.abc import Mapping, Sequence
from textwrap import wrap
from xml.sax.saxutils import escape

from upsynth._data.escaping import one_line
from upsynth._domain.widgets import Picture

# Lengths are in pixels. A panel is one label's grid of pictures, with its title.
PICTURE_SIDE, PICTURE_GAP, PANEL_GAP, MARGIN = 150, 6, 36, 8
COLUMNS, MOST_PANELS_ACROSS = 3, 2
FONT_SIZE, LINE_HEIGHT = 15, 21
LETTER_WIDTH = 0.58 * FONT_SIZE
"""A generous mean for a sans-serif font. SVG does not wrap text, so lines are broken here by counting letters."""


def data_url(picture: Picture) -> str:
    return f"data:{picture.media_type};base64,{base64.b64encode(picture.data).decode()}"


def side_by_side(panels: Mapping[str, Sequence[Picture]], caption: str) -> Picture:
    """Returns a panel of pictures under each title, with the caption below them all."""
    pitch = PICTURE_SIDE + PICTURE_GAP
    most_pictures = max(map(len, panels.values()))
    columns = min(COLUMNS, most_pictures)
    panel_width = columns * pitch - PICTURE_GAP
    titles = [_wrapped(title, panel_width) for title in panels]
    title_height = max(map(len, titles)) * LINE_HEIGHT + PICTURE_GAP
    panel_height = title_height + math.ceil(most_pictures / columns) * pitch
    elements = []
    for number, (title, pictures) in enumerate(zip(titles, panels.values(), strict=True)):
        panel_row, panel_column = divmod(number, MOST_PANELS_ACROSS)
        left, top = panel_column * (panel_width + PANEL_GAP), panel_row * (panel_height + PICTURE_GAP)
        elements += _text(title, left, top, 'font-weight="bold"')
        for place, picture in enumerate(pictures):
            row, column = divmod(place, columns)
            x, y = left + column * pitch, top + title_height + row * pitch
            box = f'x="{x}" y="{y}" width="{PICTURE_SIDE}" height="{PICTURE_SIDE}"'
            elements.append(f'<image {box} xlink:href="{data_url(picture)}"/><rect {box} fill="none" stroke="#999"/>')
    width = MOST_PANELS_ACROSS * (panel_width + PANEL_GAP) - PANEL_GAP
    height = math.ceil(len(panels) / MOST_PANELS_ACROSS) * (panel_height + PICTURE_GAP)
    caption_lines = _wrapped(caption, width)
    elements += _text(caption_lines, 0, height)
    size = f'width="{width + 2 * MARGIN}" height="{height + len(caption_lines) * LINE_HEIGHT + 2 * MARGIN}"'
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" {size} '
        f'font-family="Helvetica, Arial, sans-serif" font-size="{FONT_SIZE}"><rect {size} fill="white"/>'
        f'<g transform="translate({MARGIN} {MARGIN})">{"".join(elements)}</g></svg>'
    )
    return Picture(svg.encode(), "image/svg+xml", caption)


def _wrapped(text: str, width: int) -> list[str]:
    return wrap(one_line(text), int(width / LETTER_WIDTH))


def _text(lines: Sequence[str], left: int, top: int, style: str = "") -> list[str]:
    return [
        f'<text x="{left}" y="{top + FONT_SIZE + number * LINE_HEIGHT}" {style}>{escape(line)}</text>'
        for number, line in enumerate(lines)
    ]
