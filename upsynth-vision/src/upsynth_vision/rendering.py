"""Draws a `Scene` (a parsed picture: a list of shapes) as a bitmap, or as an SVG that annotates the original.

Curves are arrays of complex numbers, x + iy. A shape's `outline` is relative to its centre and in units of its radius.
"""

from __future__ import annotations

import base64
import html
import io
from collections.abc import Iterable, Sequence

from PIL import Image, ImageDraw

from upsynth import Picture
from upsynth_vision import curves
from upsynth_vision.colours import has_hue
from upsynth_vision.curves import Curve
from upsynth_vision.scene import Colour, Scene, Shape

BLACK, WHITE = (0, 0, 0), (255, 255, 255)
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7b3294", "#8c6d31")
MARK_COLOUR = "#d4007a"
OVERLAY_SIDE, FONT_SIZE = 192, 14
"""An SVG's longer side and the size of its labels, in the report's pixels."""
LETTER_WIDTH = 0.7 * FONT_SIZE


def trace(shape: Shape) -> Curve:
    """Returns a shape's outline in the picture's pixels."""
    return curves.from_outline(shape.outline) * shape.radius + complex(shape.x, shape.y)


def draw(width: int, height: int, lines: Iterable[Curve], *, fill: bool = False) -> Image.Image:
    """Returns an image of the curves, in black on white."""
    image = Image.new("L", (width, height), 255)
    for curve in lines:
        _paint(image, curve, None if fill else 0, 0 if fill else None)
    return image


def _paint(image: Image.Image, curve: Curve, line: int | Colour | None, fill: int | Colour | None) -> None:
    """Draws a curve with a line colour, a fill colour or both. The pen is wider in a larger image."""
    points, pen = curves.to_outline(curve.round()), ImageDraw.Draw(image)
    if fill is not None:
        pen.polygon(points, fill=fill)
    if line is not None:
        pen.line(points + points[:2], fill=line, width=max(1, max(image.size) // 256), joint="curve")


def picture(scene: Scene) -> Image.Image:
    """Returns the scene on white. A shape with no hue is black, or white where it lies within a filled one."""
    image = Image.new("RGB", (scene.width, scene.height), WHITE)
    on_top = {upper for upper, _ in scene.covers}
    on_fill: set[int] = set()  # The shapes whose background has been painted in.
    for i in sorted(range(len(scene.shapes)), key=lambda i: i in on_top):
        shape = scene.shapes[i]
        ink = WHITE if i in on_fill else BLACK
        if shape.colour and has_hue(shape.colour):
            ink = shape.colour
        if shape.filled or (i in on_fill and not shape.open):
            _paint(image, trace(shape), line=None, fill=ink)
            inside = {inner for outer, inner in scene.contains if outer == i}
            on_fill = on_fill - inside if ink == WHITE else on_fill | inside
        else:
            _paint(image, trace(shape), line=ink, fill=WHITE if i in on_top else None)
    return image


def to_png(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()


def png(scene: Scene) -> bytes:
    """Returns the scene as a PNG file: the original picture if its thumbnail is full size, and else a drawing."""
    is_whole = scene.thumbnail and Image.open(io.BytesIO(scene.thumbnail)).size == (scene.width, scene.height)
    return scene.thumbnail if is_whole else to_png(picture(scene))


def overlay(scene: Scene, labels: Sequence[str], caption: str = "") -> Picture:
    """Returns the picture with its parse drawn over it. Copies share a colour, and each shape has its label."""
    elements = []
    for shape, label in zip(scene.shapes, labels, strict=True):
        colour, curve = COLOURS[shape.id % len(COLOURS)], trace(shape)
        points = " ".join(f"{point.real:.1f},{point.imag:.1f}" for point in curve)
        elements.append(f'<polygon points="{points}" fill="none" stroke="{colour}"/>')
        top_right = curve[(curve.real - curve.imag).argmax()]
        elements.append(_label(scene, label, top_right, colour))
    return _svg(scene, elements, caption)


def marked(scene: Scene, marks: Iterable[tuple[Shape, str]] = ()) -> Picture:
    """Returns the picture as it was given, with a box round each marked shape, and a label beside it."""
    elements, unit = [], _unit(scene)
    for shape, label in marks:
        curve, clearance = trace(shape), 4 * unit
        left, top = max(unit, curve.real.min() - clearance), max(unit, curve.imag.min() - clearance)
        right = min(scene.width - 2 * unit, curve.real.max() + clearance)
        bottom = min(scene.height - 2 * unit, curve.imag.max() + clearance)
        box = f'x="{left:.1f}" y="{top:.1f}" width="{right - left:.1f}" height="{bottom - top:.1f}" rx="{3 * unit:.1f}"'
        elements.append(f'<rect {box} fill="none" stroke="{MARK_COLOUR}"/>')
        elements.append(_label(scene, label, complex(right, top + 6 * unit), MARK_COLOUR))
    return _svg(scene, elements)


def _unit(scene: Scene) -> float:
    """Returns how many of the picture's pixels make one of the report's."""
    return max(scene.width, scene.height) / OVERLAY_SIDE


def _label(scene: Scene, label: str, place: complex, colour: str) -> str:
    """Returns a short label up and to the right of a place, but within the picture."""
    unit = _unit(scene)
    x = min(place.real + unit, scene.width - LETTER_WIDTH * len(label) * unit)
    y = max(place.imag - unit, FONT_SIZE * unit)
    halo = f'stroke="white" stroke-width="{3 * unit:.1f}" paint-order="stroke"'
    return f'<text x="{x:.1f}" y="{y:.1f}" fill="{colour}" {halo}>{html.escape(label)}</text>' if label else ""


def _svg(scene: Scene, elements: Sequence[str], caption: str = "") -> Picture:
    """Returns an SVG that has the picture as its background, and these elements over it."""
    unit = _unit(scene)
    source = base64.b64encode(scene.thumbnail or to_png(picture(scene))).decode()
    svg = (
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'viewBox="-0.5 -0.5 {scene.width} {scene.height}" '
        f'width="{scene.width / unit:.0f}" height="{scene.height / unit:.0f}" stroke-width="{1.4 * unit:.2f}" '
        f'stroke-linejoin="round" font-family="sans-serif" font-size="{FONT_SIZE * unit:.1f}">'
        f'<image x="-0.5" y="-0.5" width="{scene.width}" height="{scene.height}" preserveAspectRatio="none" '
        f'xlink:href="data:image/png;base64,{source}"/>{"".join(elements)}</svg>'
    )
    return Picture(svg.encode(), "image/svg+xml", caption)
