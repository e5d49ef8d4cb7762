"""Drawings as SVG for a designer: a file for each, or one sprite sheet."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from upsynth_library.context import Page, Pen
from upsynth_library.geometry.canvas import Canvas
from upsynth_library.geometry.strokes import Drawing, bounds
from upsynth_library.solution import Solution
from upsynth_library.writing.paths import numerals, path_of, traces_of
from upsynth_library.writing.symbols import StyledElement, Symbols, unique, use

DEFAULT_PEN = Pen("#1c2330")
DEFAULT_SIDE = 256
"""The pen, and the size in pixels, of a drawing that did not come from SVG."""
_CELL, _GAP = 64, 16
"""Pixels, in a sprite sheet's preview."""
_LONGEST_NAME = 60
"""Characters of an id that go into a file's name, as a name may have 255 bytes."""


def to_svg(drawing: Drawing, y_axis: str = "down") -> str:
    """Returns a drawing as an SVG document. With y down, reading it gives the same strokes."""
    return _plain(drawing, Page(), DEFAULT_PEN, y_axis)


def sample_files(drawings: Sequence[Drawing], pages: Iterable[Page], y_axis: str) -> dict[str, bytes]:
    """Returns numbered files, with the data's commonest pen, and on its page if it has just one."""
    pages, digits = list(pages), max(3, len(str(len(drawings) - 1)))
    page = Page(pages[0].box, pages[0].size) if len({other.box for other in pages}) == 1 else Page()
    pen = _commonest(trace.pen for other in pages for trace in other.traces if page.box)
    return {
        f"sample-{i:0{digits}}.svg": _plain(drawing, page, pen, y_axis).encode() for i, drawing in enumerate(drawings)
    }


def svg_files(solution: Solution, pages: Mapping[str, Page], tolerance: float | None, y_axis: str) -> dict[str, str]:
    """Returns a document for each drawing, in their order. Each has the symbols that it uses."""
    symbols, files = Symbols(solution.library, tolerance, set()), {}
    for name, file in zip(solution.programs, _file_names(solution.programs), strict=True):
        page, drawing = _page_of(solution, pages, name), solution.redrawn[name]
        elements = symbols.elements(drawing, page.traces, solution.programs[name], DEFAULT_PEN)
        files[f"{file}.svg"] = _document(
            _page_element("svg", elements, drawing, page, y_axis), symbols.used_by(elements)
        )
    return files


def sprite(solution: Solution, pages: Mapping[str, Page], tolerance: float | None, y_axis: str) -> str:
    """Returns one document with a symbol for each part and each drawing. By itself, it shows them in a grid."""
    taken: set[str] = set()
    ids = [unique(re.sub(r"[^\w.-]+", "-", name), taken) for name in _file_names(solution.programs)]
    symbols, columns, step = Symbols(solution.library, tolerance, taken), math.isqrt(len(ids) - 1) + 1, _CELL + _GAP
    root = Element("svg", viewBox=numerals(0, 0, columns * step, math.ceil(len(ids) / columns) * step))
    drawing_symbols, everything = [], []
    for i, (name, program) in enumerate(solution.programs.items()):
        page, drawing = _page_of(solution, pages, name), solution.redrawn[name]
        everything += (elements := symbols.elements(drawing, page.traces, program, DEFAULT_PEN))
        drawing_symbols.append(_page_element("symbol", elements, drawing, page, y_axis))
        drawing_symbols[-1].attrib = {"id": ids[i], **drawing_symbols[-1].attrib}
        y, x = (numerals(position * step + _GAP / 2) for position in divmod(i, columns))
        root.append(use(ids[i], x=x, y=y, width=str(_CELL), height=str(_CELL)))
    return _document(root, [*symbols.used_by(everything), *drawing_symbols])


def _page_of(solution: Solution, pages: Mapping[str, Page], name: str) -> Page:
    """A page's traces refer to the observed strokes, so they do not apply to a drawing that is only approximated."""
    page = pages.get(name, Page())
    return page if solution.tolerance is None else page._replace(traces=())


def _file_names(names: Iterable[str]) -> list[str]:
    """Returns safe file names, without .svg or the folders that all share. No two differ only in case."""
    paths = [[part for part in re.split(r"[/\\]", name) if part.strip(".")] or ["drawing"] for name in names]
    levels, taken = zip(*(path[:-1] for path in paths), strict=False), set[str]()
    shared = len(list(takewhile(lambda folders: len(set(folders)) == 1, levels)))
    stems = ("/".join(_truncated(part) for part in path[shared:]) for path in paths)
    return [unique(re.sub(r"(?i)(?<=[^/])\.svg$", "", re.sub(r'[\0-\x1f<>:"|?*]', "_", stem)), taken) for stem in stems]


def _truncated(part: str) -> str:
    return part if len(part.encode(errors="replace")) <= 4 * _LONGEST_NAME else part[:_LONGEST_NAME]


def _plain(drawing: Drawing, page: Page, pen: Pen, y_axis: str) -> str:
    traces = traces_of(drawing, Canvas.of(drawing, None, 1e-6).tolerance, pen)
    elements = [StyledElement(path_of(trace, drawing), pen) for trace in traces]
    return _document(_page_element("svg", elements, drawing, page, y_axis), [])


def _commonest(pens: Iterable[Pen]) -> Pen:
    return next((pen for pen, _ in Counter(pens).most_common(1)), DEFAULT_PEN)


def _page_element(tag: str, elements: Sequence[StyledElement], drawing: Drawing, page: Page, y_axis: str) -> Element:
    """Puts the elements on their page. The commonest pen is set once, and an element says how its own differs."""
    if not page.box:
        low, high = bounds(drawing)
        span = (
            1.1 * max((high - low).real, (high - low).imag) + 4 * max((x.pen.width for x in elements), default=0) or 1.0
        )
        corner = (low + high - span * (1 + 1j)) / 2
        page = Page((corner.real, corner.imag, span, span), (str(DEFAULT_SIDE),) * 2)

    def attributes(pen: Pen, scale: float = 1.0) -> dict[str, str]:
        width = f"{(pen.width or 1.3 * max(page.box[2:]) / DEFAULT_SIDE) / scale:.9g}"
        return {"stroke": pen.colour, "stroke-width": width, "stroke-linecap": pen.cap, "stroke-linejoin": pen.join}

    usual = attributes(_commonest(styled.pen for styled in elements))
    size = dict(zip(("width", "height"), page.size if tag == "svg" else (), strict=False))
    page_element = holder = Element(tag, {**size, "viewBox": numerals(*page.box), "fill": "none", **usual})
    if y_axis == "up":
        holder = SubElement(
            page_element, "g", transform=f"matrix(1 0 0 -1 0 {numerals(2 * page.box[1] + page.box[3])})"
        )
    for styled in elements:
        styled.element.attrib |= {k: v for k, v in attributes(styled.pen, styled.scale).items() if usual[k] != v}
        holder.append(styled.element)
    return page_element


def _document(root: Element, symbols: Sequence[Element]) -> str:
    spaces = {"xmlns": "http://www.w3.org/2000/svg"}
    if symbols:
        spaces["xmlns:xlink"] = "http://www.w3.org/1999/xlink"
        root.insert(0, Element("defs"))
        root[0].extend(symbols)
    root.attrib = spaces | root.attrib
    indent(root)
    return tostring(root, "unicode") + "\n"
