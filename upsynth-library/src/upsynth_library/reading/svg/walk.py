"""Goes through an SVG file as a renderer does, and yields each subpath with its place and its paint.

Each element gets a `_Scope` from its parent: the inherited style, the transform to the page, and the *window*, the box
on the page outside which nothing shows. A clip or a mask is approximated by its bounding box. A point, or a width and a
height, is one complex number. What is left out is counted in `note_counts`, by the note that the user will see.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from upsynth import InputError
from upsynth_library.context import Page, Pen
from upsynth_library.geometry.strokes import Box, box_of
from upsynth_library.reading.limits import MAX_NESTING
from upsynth_library.reading.svg import shapes, styles, values
from upsynth_library.reading.svg.markup import Element, require_small
from upsynth_library.reading.svg.shapes import Subpath
from upsynth_library.reading.svg.styles import Style
from upsynth_library.reading.svg.values import Matrix

_LEFT_OUT = {"text": "text", "flowRoot": "text", "foreignObject": "text", "image": "images"}
"""The elements that draw something other than strokes, with the word for each in a note."""
_DRAWN = (*shapes.TAGS, *_LEFT_OUT, "svg", "g", "a", "switch", "use")
_EFFECTS = ("clip-path", "mask", "marker", "marker-start", "marker-mid", "marker-end")
_EVERYWHERE = complex(-math.inf, -math.inf), complex(math.inf, math.inf)
_NOWHERE = _EVERYWHERE[::-1]
_UNSIZED = 300 + 150j
"""What a browser gives a picture that has no size."""


class PaintedPath(NamedTuple):
    """A subpath on the page. It shows only in the `window`, and `fill` is a colour or empty."""

    subpath: Subpath
    pen: Pen | None
    fill: str
    window: Box
    line: int


class _Scope(NamedTuple):
    """What an element takes from those above it. `viewport` is its least corner and its size, 0 if unknown."""

    style: Style
    matrix: Matrix = Matrix()
    viewport: tuple[complex, complex] = (0j, 0j)
    window: Box = _EVERYWHERE
    font: float = values.FONT_SIZE
    depth: int = 0
    measuring: bool = False
    """Whether only a box is wanted, in which clear shapes count too."""

    def size(self, name: str, auto: str = "0") -> float:
        """Returns a property as a length, or `auto` if it is absent. A percentage is of the viewport."""
        _, viewport = self.viewport
        if name in ("r", "stroke-width"):
            whole = abs(viewport) / math.sqrt(2)
        else:
            whole = viewport.imag if name in ("y", "y1", "y2", "cy", "ry", "height") else viewport.real
        text = self.style.get(name, "auto")
        return values.length(name, auto if text == "auto" else text, whole, self.font)

    def keyword(self, name: str) -> str:
        return self.style.get(name, "").lower()

    def is_set(self, name: str) -> bool:
        return self.keyword(name) not in ("", "none")

    def clipped(self, box: Box | None) -> _Scope:
        """Returns the scope with its window cut down to a box of its own space. None hides everything."""
        if box is None:
            return self._replace(window=_NOWHERE)
        corners = [self.matrix(complex(x.real, y.imag)) for x in box for y in box]
        (low, high), (least, most) = box_of(corners), self.window
        low = complex(max(low.real, least.real), max(low.imag, least.imag))
        return self._replace(window=(low, complex(min(high.real, most.real), min(high.imag, most.imag))))


class DocumentWalker:
    """Walks a file's `elements`, of which the first is the root. `page` is the file's viewBox and size."""

    def __init__(self, elements: list[Element], path: Path, note_counts: Counter[str]) -> None:
        self._root, self._path, self._note_counts, self._visits = elements[0], path, note_counts, 0
        self._by_id = {f"#{node.attrib['id']}": node for node in reversed(elements) if "id" in node.attrib}
        self._clips: dict[Element, Box | None] = {}
        with self._reporting_errors_at(self._root):
            self.page, self._top = _page(_Scope(styles.INITIAL | self._root.attrib))
            size = _size(self._top) or self._top.viewport[1] or _UNSIZED
            self._declared = styles.declared(elements, size, note_counts)

    def shapes(self) -> Iterator[PaintedPath]:
        return self._visit(self._root, self._top._replace(style=styles.INITIAL))

    @contextmanager
    def _reporting_errors_at(self, element: Element) -> Iterator[None]:
        try:
            yield
        except (ArithmeticError, ValueError) as error:
            raise InputError(f"<{element.kind}>: {error}", self._path, element.line) from error
        except RecursionError as error:
            raise InputError(f"<{element.kind}>: its styles are nested too deeply", self._path, element.line) from error

    def _visit(self, element: Element, scope: _Scope, used: bool = False) -> Iterator[PaintedPath]:
        """Yields what an element draws. `used` is whether a <use> refers to it, which alone can draw a <symbol>."""
        self._visits += 1
        require_small(self._visits, scope.depth, self._path, element)
        if not _is_rendered(element) and not (used and element.kind == "symbol"):
            return
        with self._reporting_errors_at(element):
            style = styles.computed(self._declared[element], scope.style)
            if used and element.kind in ("svg", "symbol"):
                style |= {name: scope.style[name] for name in ("width", "height") if name in scope.style}
            scope = scope._replace(style=style, font=_font(style, scope.font), depth=scope.depth + 1)
            is_transparent = values.is_clear(scope.keyword("opacity")) and not scope.measuring
            if scope.keyword("display") == "none" or is_transparent:
                self._note_counts["passed over hidden elements"] += 1
            else:
                yield from self._content(element, self._clipped(self._transformed(element, scope)))

    def _transformed(self, element: Element, scope: _Scope) -> _Scope:
        """Returns the scope with the element's own transforms applied, about their origin."""
        names = list(filter(scope.is_set, ("translate", "rotate", "scale", "transform")))
        if not names:
            return scope
        text = " ".join(scope.style[name] if name == "transform" else f"{name}({scope.style[name]})" for name in names)
        corner, size = scope.viewport[0] if element is self._root else 0j, scope.viewport[1]
        if scope.keyword("transform-box").removesuffix("-box") in ("fill", "content", "stroke", "border"):
            content = self._content(element, scope._replace(matrix=Matrix(), measuring=True))
            corner, high = self._box(content) or (0j, 0j)
            size = high - corner
        origin = scope.style.get("transform-origin", "center" if element is self._root else "0 0")
        pivot = corner + values.origin(origin, size, scope.font)
        moved = Matrix(shift=pivot) @ values.transform(text, size, scope.font) @ Matrix(shift=-pivot)
        return scope._replace(matrix=scope.matrix @ moved)

    def _clipped(self, scope: _Scope) -> _Scope:
        """Returns the scope with its window cut down to the box of each clip and mask that the element has."""
        for effect in filter(scope.is_set, _EFFECTS):
            self._note_counts["read shapes whole, without their clips, masks or markers"] += 1
            tokens = values.tokens(scope.style[effect])
            clip = self._by_id.get(values.reference(tokens[0]) or "") if tokens else None
            if clip is None or clip.kind not in ("clipPath", "mask"):
                continue
            if clip.get("clipPathUnits", clip.get("maskContentUnits")) == "objectBoundingBox":
                continue
            box = self._clip_box(clip, scope)
            has_unknown_extent = any(node.kind in _LEFT_OUT for node in _descendants(clip))
            if box != _EVERYWHERE and not has_unknown_extent:
                scope = scope.clipped(box)
        return scope

    def _clip_box(self, clip: Element, scope: _Scope) -> Box | None:
        """Returns the box of the shapes in a clip or a mask, or None if it has none."""
        if clip not in self._clips:
            style = styles.computed(self._declared[clip], styles.INITIAL)
            inner = self._transformed(clip, scope._replace(style=style, matrix=Matrix(), measuring=True))
            self._clips[clip] = _EVERYWHERE  # For a clip that names itself.
            self._clips[clip] = self._box(self._content(clip, inner))
        return self._clips[clip]

    def _box(self, found: Iterable[PaintedPath]) -> Box | None:
        points = [z for shape in found for segment in shape.subpath.segments for z in shapes.extremes(segment)]
        return box_of(points) if points else None

    def _content(self, element: Element, scope: _Scope) -> Iterator[PaintedPath]:
        """Yields what an element draws, given a scope that already has its own style, transform and clips."""
        kind = element.kind
        if kind in _LEFT_OUT:
            if kind == "image" or "".join(element.itertext()).strip():
                self._note_counts[f"left out {_LEFT_OUT[kind]}; to keep any, turn it into paths"] += 1
        elif kind in shapes.TAGS:
            yield from self._shape(element, scope)
        elif kind == "use":
            if (href := unquote(element.get("href", "").strip())) in self._by_id:
                matrix = scope.matrix @ Matrix(shift=complex(scope.size("x"), scope.size("y")))
                yield from self._visit(self._by_id[href], scope._replace(matrix=matrix), used=True)
            elif href.partition("#")[0]:
                raise ValueError(f"{href!r:.60} is not an element of this file")
            else:
                self._note_counts["passed over uses of elements that are not there"] += 1
        else:
            children = [child for child in element if isinstance(child, Element)]
            if kind == "switch":
                children = list(filter(_is_rendered, children))[:1]
            elif kind in ("svg", "symbol") and element is not self._root:
                scope = _nested(scope)
            for child in children:
                yield from self._visit(child, scope)

    def _shape(self, element: Element, scope: _Scope) -> Iterator[PaintedPath]:
        pen, fill = None, ""
        if scope.matrix.scale and scope.keyword("visibility") not in ("hidden", "collapse"):
            fill, pen = self._paint("fill", scope.style), self._pen(scope)
        for subpath in shapes.subpaths_of(element.kind, scope.style, scope.size):
            self._visits += len(subpath.segments)
            require_small(self._visits, scope.depth, self._path, element)
            yield PaintedPath(subpath.placed(scope.matrix), pen, fill, scope.window, element.line)

    def _pen(self, scope: _Scope) -> Pen | None:
        """Returns the style of a shape's outline, with its width on the page, or None if it has no outline."""
        colour = self._paint("stroke", scope.style)
        if not colour or (width := scope.size("stroke-width")) <= 0:
            return None
        if scope.keyword("vector-effect") != "non-scaling-stroke":
            width *= scope.matrix.scale
        cap, join = scope.keyword("stroke-linecap"), scope.keyword("stroke-linejoin")
        cap = cap if cap in ("round", "square") else "butt"
        join = join if join in ("round", "bevel") else "miter"
        return Pen(colour, float(f"{width:.9g}"), cap, join)

    def _paint(self, name: str, style: Style, default: str = "none") -> str:
        """Returns the colour of a fill, a stroke or a gradient's stop, or "" if it leaves no mark."""
        if values.is_clear(style.get(f"{name.removesuffix('-color')}-opacity", "")):
            return ""
        for token in values.tokens(style.get(name, default)):
            if (link := values.reference(token)) is None:
                colour = values.colour(token) or ""
                return self._paint("color", style) if colour == "currentColor" and name != "color" else colour
            if link in self._by_id and name in ("fill", "stroke"):
                return self._gradient_colour(self._by_id[link])
        return ""

    def _gradient_colour(self, server: Element) -> str:
        """Returns the first colour of a gradient, which may take its stops from another. A pattern counts as black."""
        for _ in range(MAX_NESTING):
            if not server.kind.endswith("Gradient"):
                return "#000000"
            if stops := [node for node in _descendants(server) if node.kind == "stop"]:
                found = (styles.computed(self._declared[stop], styles.INITIAL) for stop in stops)
                return next(filter(None, (self._paint("stop-color", style, "black") for style in found)), "")
            server = self._by_id.get(server.get("href", ""), server)
        return ""


def _descendants(element: Element) -> Iterator[Element]:
    return (node for node in element.iter() if isinstance(node, Element))


def _is_rendered(element: Element) -> bool:
    """Returns whether the element is of a kind that draws, and its conditions hold for a reader of English."""
    languages = {tag.strip().partition("-")[0] for tag in element.get("systemLanguage", "en").split(",")}
    return element.kind in _DRAWN and "requiredExtensions" not in element.attrib and "en" in languages


def _font(style: Style, above: float) -> float:
    """Returns an element's font size, given that of its parent."""
    with suppress(KeyError, ValueError):  # A size by name is taken for the same size.
        return values.length("font-size", style["font-size"], above, above)
    return above


def _view_box(scope: _Scope) -> tuple[complex, complex] | None:
    """Returns the corner and the size of the element's viewBox, or None if it has none."""
    box = values.numbers("viewBox", scope.style.get("viewBox", ""))
    if box and (len(box) != 4 or min(box[2:]) <= 0):
        raise ValueError("viewBox needs four numbers, the last two above 0")
    return (complex(*box[:2]), complex(*box[2:])) if box else None


def _size(scope: _Scope) -> complex:
    """Returns the page's own width and height, or 0 if it leaves either to what shows it."""
    with suppress(ValueError):
        sides = [scope._replace(viewport=(0j, 0j)).size(name) for name in ("width", "height")]
        return complex(*sides) if min(sides) > 0 else 0j
    return 0j


def _fitted(box: tuple[complex, complex], size: complex, scope: _Scope) -> tuple[complex, complex]:
    """Returns the part of the viewBox's space that fills a viewport of this size."""
    (corner, inner), rule = box, scope.style.get("preserveAspectRatio", "")
    if "none" in rule:
        return box
    shown = size * (min if "slice" in rule else max)(inner.real / size.real, inner.imag / size.imag)
    # A rule such as xMinYMax says what share of the spare room comes before the box, on each axis.
    x, y = (0 if f"{axis}Min" in rule else 1 if f"{axis}Max" in rule else 0.5 for axis in ("x", "Y"))
    return corner + complex(x * (inner - shown).real, y * (inner - shown).imag), shown


def _page(scope: _Scope) -> tuple[Page, _Scope]:
    """Returns the root element's page, and the scope inside it.

    The page's own size only says how large to show it, so the strokes stay in the units of the viewBox.
    """
    size = _size(scope)
    if not (box := _view_box(scope) or (size and (0j, size))):
        return Page(), scope
    corner, shown = _fitted(box, size, scope) if size else box
    written = (scope.style["width"], scope.style["height"]) if size else ()
    page = Page((box[0].real, box[0].imag, box[1].real, box[1].imag), written)
    return page, scope._replace(viewport=box, window=(corner, corner + shown))


def _nested(scope: _Scope) -> _Scope:
    """Returns the scope inside a nested <svg> or a <symbol>."""
    place, box = complex(scope.size("x"), scope.size("y")), _view_box(scope)
    if not box and not scope.viewport[1] and not _size(scope):
        return scope._replace(matrix=scope.matrix @ Matrix(shift=place))
    size = complex(scope.size("width", "100%"), scope.size("height", "100%"))
    if min(size.real, size.imag) <= 0:
        return scope.clipped(None)
    if scope.keyword("overflow") not in ("visible", "auto"):
        scope = scope.clipped((place, place + size))
    corner, shown = _fitted(box, size, scope) if box else (0j, size)
    inner = Matrix(size.real / shown.real, 1j * size.imag / shown.imag, place) @ Matrix(shift=-corner)
    return scope._replace(matrix=scope.matrix @ inner, viewport=box or (0j, size))
