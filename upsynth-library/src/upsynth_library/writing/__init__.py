"""Writes drawings as SVG for a designer: a file for each, or one sprite sheet.

A drawing is a set of strokes. If it was read from SVG, its `Page` has the original viewBox and *traces*: which strokes
formed each path, and with what `Pen`. A `Solution` has each drawing's program and the *parts*, or subroutines, that
they call. A part is written as a <symbol>, and a call as a <use>.
"""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from upsynth_library.context import Page, Pen
from upsynth_library.geometry.canvas import Canvas
from upsynth_library.geometry.strokes import Drawing
from upsynth_library.solution import Solution
from upsynth_library.writing.paths import HAIRLINE_PIXELS, numerals, path_of, square_around, traces_of
from upsynth_library.writing.symbols import StyledElement, Symbols, unique, use

DEFAULT_PEN = Pen("#1c2330")
DEFAULT_SIDE = 256
"""The pen, and the size in pixels, of a drawing that did not come from SVG."""
_CELL, _GAP = 64, 16
"""In a sprite sheet's preview, the pixels of a drawing and between two."""
_MAX_NAME_BYTES = 240
"""A file's name may have 255 bytes, of which some are kept for a number and the suffix."""


def to_svg(drawing: Drawing, y_axis: str = "down") -> str:
    """Returns a drawing as an SVG document. With y down, reading it gives the same strokes."""
    return _plain(drawing, Page(), DEFAULT_PEN, y_axis)


def sample_files(drawings: Sequence[Drawing], pages: Iterable[Page], y_axis: str) -> dict[str, bytes]:
    """Returns numbered files. If the data's `pages` all have one viewBox, they get that, and its commonest pen."""
    pages, page, pen = list(pages), Page(), DEFAULT_PEN
    if len({other.box for other in pages}) == 1:
        page = Page(pages[0].box, pages[0].size)
    if page.box:
        pen = _commonest(trace.pen for other in pages for trace in other.traces)
    digits = max(3, len(str(len(drawings) - 1)))
    return {
        f"sample-{i:0{digits}}.svg": _plain(drawing, page, pen, y_axis).encode() for i, drawing in enumerate(drawings)
    }


def svg_files(solution: Solution, pages: Mapping[str, Page], tolerance: float | None, y_axis: str) -> dict[str, str]:
    """Returns a document for each drawing, in their order. Each has the symbols that it uses."""
    symbols, files = Symbols(solution.library, tolerance, set()), {}
    for name, file in zip(solution.programs, _file_names(solution.programs), strict=True):
        page, drawing = _page_of(solution, pages, name), solution.redrawn[name]
        elements = symbols.elements(drawing, page.traces, solution.programs[name], DEFAULT_PEN)
        root = _page_element("svg", elements, drawing, page, y_axis)
        files[f"{file}.svg"] = _document(root, symbols.used_by(elements))
    return files


def sprite(solution: Solution, pages: Mapping[str, Page], tolerance: float | None, y_axis: str) -> str:
    """Returns one document with a symbol for each part and each drawing. By itself, it shows them in a grid."""
    taken: set[str] = set()
    ids = [unique(re.sub(r"[^\w.-]+", "-", name), taken) for name in _file_names(solution.programs)]
    symbols = Symbols(solution.library, tolerance, taken)
    columns, step = math.ceil(math.sqrt(len(ids))), _CELL + _GAP
    root = Element("svg", viewBox=numerals(0, 0, columns * step, math.ceil(len(ids) / columns) * step))
    drawing_symbols, all_elements = [], []
    for i, (name, program) in enumerate(solution.programs.items()):
        page, drawing = _page_of(solution, pages, name), solution.redrawn[name]
        elements = symbols.elements(drawing, page.traces, program, DEFAULT_PEN)
        all_elements += elements
        drawing_symbols.append(_page_element("symbol", elements, drawing, page, y_axis))
        drawing_symbols[-1].attrib = {"id": ids[i], **drawing_symbols[-1].attrib}
        y, x = (numerals(position * step + _GAP / 2) for position in divmod(i, columns))
        root.append(use(ids[i], x=x, y=y, width=str(_CELL), height=str(_CELL)))
    return _document(root, [*symbols.used_by(all_elements), *drawing_symbols])


def _page_of(solution: Solution, pages: Mapping[str, Page], name: str) -> Page:
    """Returns a drawing's page. Its traces refer to the observed strokes, so an approximate redrawing loses them."""
    page = pages.get(name, Page())
    return page if solution.tolerance is None else page._replace(traces=())


def _file_names(names: Iterable[str]) -> list[str]:
    """Returns safe file names, without .svg or the folders that all share. No two differ only in case."""
    paths = [[part for part in re.split(r"[/\\]", name) if part.strip(".")] or ["drawing"] for name in names]
    folders_by_depth = zip(*(path[:-1] for path in paths), strict=False)
    shared_folders = len(list(takewhile(lambda folders: len(set(folders)) == 1, folders_by_depth)))
    taken: set[str] = set()
    file_names = []
    for path in paths:
        name = "/".join(map(_truncated, path[shared_folders:]))
        name = re.sub(r'[\0-\x1f<>:"|?*]', "_", name)  # Windows forbids these characters.
        file_names.append(unique(re.sub(r"(?i)(?<=[^/])\.svg$", "", name), taken))
    return file_names


def _truncated(part: str) -> str:
    """Returns a file's or a folder's name, cut if it is too long. A character takes at most four bytes."""
    return part if len(part.encode(errors="replace")) <= _MAX_NAME_BYTES else part[: _MAX_NAME_BYTES // 4]


def _plain(drawing: Drawing, page: Page, pen: Pen, y_axis: str) -> str:
    """Returns a document of plain paths in one pen. Only strokes whose ends meet almost exactly are joined."""
    traces = traces_of(drawing, Canvas.of(drawing, None, share=1e-6).tolerance, pen)
    elements = [StyledElement(path_of(trace, drawing), pen) for trace in traces]
    return _document(_page_element("svg", elements, drawing, page, y_axis), [])


def _commonest(pens: Iterable[Pen]) -> Pen:
    return next((pen for pen, _ in Counter(pens).most_common(1)), DEFAULT_PEN)


def _page_element(tag: str, elements: Sequence[StyledElement], drawing: Drawing, page: Page, y_axis: str) -> Element:
    """Puts the elements on their page. The commonest pen is set once, and an element says how its own differs."""
    if not page.box:
        widest_pen = max((styled.pen.width for styled in elements), default=0)
        centre, span = square_around(drawing, margin=2 * widest_pen)
        corner = centre - complex(span, span) / 2
        page = Page((corner.real, corner.imag, span, span), (str(DEFAULT_SIDE),) * 2)

    def attributes(pen: Pen, scale: float = 1.0) -> dict[str, str]:
        width = f"{(pen.width or HAIRLINE_PIXELS * max(page.box[2:]) / DEFAULT_SIDE) / scale:.9g}"
        return {"stroke": pen.colour, "stroke-width": width, "stroke-linecap": pen.cap, "stroke-linejoin": pen.join}

    usual = attributes(_commonest(styled.pen for styled in elements))
    size = dict(zip(("width", "height"), page.size if tag == "svg" else (), strict=False))
    page_element = holder = Element(tag, {**size, "viewBox": numerals(*page.box), "fill": "none", **usual})
    if y_axis == "up":
        _, top, _, height = page.box
        holder = SubElement(page_element, "g", transform=f"matrix(1 0 0 -1 0 {numerals(2 * top + height)})")
    for element, pen, scale in elements:
        element.attrib |= {name: value for name, value in attributes(pen, scale).items() if value != usual[name]}
        holder.append(element)
    return page_element


def _document(root: Element, symbols: Sequence[Element]) -> str:
    """Returns the text of an SVG document, with the symbols in its <defs>."""
    namespaces = {"xmlns": "http://www.w3.org/2000/svg"}
    if symbols:
        namespaces["xmlns:xlink"] = "http://www.w3.org/1999/xlink"
        root.insert(0, Element("defs"))
        root[0].extend(symbols)
    root.attrib = namespaces | root.attrib
    indent(root)
    return tostring(root, "unicode") + "\n"
