"""An SVG file as one drawing: the outline of every visible shape, in the units of its viewBox."""

from __future__ import annotations

import math
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from svgelements import Matrix, Viewbox

from upsynth import InputError
from upsynth_library.reading import markup, shapes, values
from upsynth_library.reading.limits import MOST_STROKES
from upsynth_library.reading.markup import Element
from upsynth_library.strokes import Drawing, Stroke, drawing_of

_REFUSED = ("text", "flowRoot", "image", "foreignObject")
_INHERITED = ("fill", "stroke", "visibility")
_EFFECTS = ("clip-path", "mask", "marker", "marker-start", "marker-mid", "marker-end")


class _Scope(NamedTuple):
    """What an element takes from those above it. `viewport` is a width and a height, or 0 where unknown."""

    matrix: Matrix
    style: dict[str, str]
    viewport: tuple[float, float]
    depth: int

    def size(self, attributes: dict[str, str], name: str, default: str = "0") -> float:
        width, height = self.viewport
        whole = math.hypot(width, height) / math.sqrt(2) if name == "r" else width
        return values.length(name, attributes.get(name, default), height if "y" in name or name == "height" else whole)


def read_svg(content: bytes | str, path: Path, notes: list[str]) -> Drawing:
    elements = markup.parse(content, path)
    walk = _Walk(path, {f"#{each.attributes['id']}": each for each in reversed(elements) if "id" in each.attributes})
    walk.visit(elements[0], _Scope(Matrix(), {}, (0.0, 0.0), 0))
    notes += [f"{path}: {remark} ({count:,})" for remark, count in walk.remarks.items()]
    if not walk.strokes:
        notes.append(f"{path}: draws nothing")
    return drawing_of(walk.strokes)


class _Walk:
    def __init__(self, path: Path, by_id: dict[str, Element]) -> None:
        self._path, self._by_id, self._visits = path, by_id, 0
        self.strokes: list[Stroke] = []
        self.remarks: Counter[str] = Counter()

    def visit(self, element: Element, scope: _Scope, user: dict[str, str] | None = None) -> None:
        """`user` is the attributes of the <use> that asks for the element, if one does."""
        self._visits += 1
        markup.require_small(self._visits, scope.depth, self._path, element)
        drawn = (*shapes.TAGS, *_REFUSED, "svg", "g", "a", "switch", "use", *["symbol"] * (user is not None))
        if element.tag not in drawn:
            return
        if element.attributes.get("display") == "none":
            self.remarks["passed over hidden elements"] += 1
            return
        try:
            self._draw(element, self._entered(element, scope), user or {})
        except ValueError as error:
            raise InputError(f"<{element.tag}>: {error}", self._path, element.line) from error

    def _entered(self, element: Element, scope: _Scope) -> _Scope:
        attributes = element.attributes
        if any(attributes.get(effect, "none") != "none" for effect in _EFFECTS):
            self.remarks["read shapes whole, without their clips, masks or markers"] += 1
        style = {key: attributes[key] for key in _INHERITED if attributes.get(key, "inherit") != "inherit"}
        matrix = scope.matrix
        if "transform" in attributes:
            if attributes.get("transform-origin", "0 0") != "0 0" or "transform-box" in attributes:
                raise ValueError("transform-origin and transform-box cannot be read; put them into the transform")
            matrix = values.transform(attributes["transform"]) * matrix
        return _Scope(matrix, scope.style | style, scope.viewport, scope.depth + 1)

    def _draw(self, element: Element, scope: _Scope, user: dict[str, str]) -> None:
        tag, attributes, _, children, _ = element
        if tag in _REFUSED:
            raise ValueError("it is not made of strokes; turn it into paths, or remove it")
        if tag in shapes.TAGS:
            self._shape(element, scope)
        elif tag == "use":
            if (href := attributes.get("href", "")) not in self._by_id:
                raise ValueError(f"{href!r:.60} is not an element of this file")
            shift = Matrix.translate(scope.size(attributes, "x"), scope.size(attributes, "y"))
            self.visit(self._by_id[href], scope._replace(matrix=shift * scope.matrix), attributes)
        else:
            if tag in ("svg", "symbol"):
                scope = _viewport(attributes | {key: user[key] for key in ("width", "height") if key in user}, scope)
            if tag == "switch":
                children = [each for each in children if "requiredExtensions" not in each.attributes]
                children = [each for each in children if each.tag not in ("title", "desc", "metadata")][:1]
            for child in children:
                self.visit(child, scope)

    def _shape(self, element: Element, scope: _Scope) -> None:
        style, attributes = scope.style, element.attributes
        if style.get("visibility") in ("hidden", "collapse"):
            self.remarks["passed over hidden elements"] += 1
        elif style.get("fill") == style.get("stroke", "none") == "none":
            self.remarks["passed over shapes with neither a fill nor a stroke"] += 1
        else:
            path = shapes.path_of(element.tag, attributes, lambda name: scope.size(attributes, name))
            self._visits += len(path)
            self.strokes += shapes.strokes_of(path, scope.matrix)
            if len(self.strokes) > MOST_STROKES:
                raise ValueError(f"the drawing has more than the limit of {MOST_STROKES:,} strokes")


def _viewport(attributes: dict[str, str], scope: _Scope) -> _Scope:
    box = values.numbers("viewBox", attributes.get("viewBox", ""))
    if box and (len(box) != 4 or min(box[2:]) <= 0):
        raise ValueError("viewBox needs four numbers, the last two above 0")
    if scope.depth == 1 and box:  # The page's own size only says how large to show it.
        return scope._replace(viewport=(box[2], box[3]))
    width, height = (
        whole if attributes.get(name, "100%") in ("100%", "auto") else scope.size(attributes, name)
        for name, whole in zip(("width", "height"), scope.viewport, strict=True)
    )
    if scope.depth == 1:
        return scope._replace(viewport=(width, height))
    x, y = scope.size(attributes, "x"), scope.size(attributes, "y")
    if not box:
        return scope._replace(matrix=Matrix.translate(x, y) * scope.matrix, viewport=(width, height))
    if min(width, height) <= 0:
        raise ValueError("it has a viewBox, but no width and height to fit that into")
    fitted = Viewbox.viewbox_transform(x, y, width, height, *box, attributes.get("preserveAspectRatio"))
    return scope._replace(matrix=Matrix(fitted) * scope.matrix, viewport=(box[2], box[3]))
