"""Scenes as pictures."""

from __future__ import annotations

import base64
import cmath
import html
import io
import math
from collections.abc import Iterable, Sequence

from PIL import Image, ImageDraw

from upsynth import Picture
from upsynth_vision import curves
from upsynth_vision.curves import Curve
from upsynth_vision.scene import Outline, Scene, Shape

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7b3294", "#8c6d31")
OVERLAY_SIDE = 192


def place(
    outline: Outline, x: float, y: float, radius: float, *, id: int = 0, rotation: float = 0, mirrored: bool = False
) -> Shape:
    """A shape with this outline: mirrored left to right if `mirrored`, then turned clockwise by `rotation` degrees."""
    curve = curves.from_outline(outline)
    posed = (curves.mirror(curve) if mirrored else curve) * cmath.rect(1, math.radians(rotation))
    return Shape(x, y, radius, id, rotation=rotation % 360, mirrored=mirrored, outline=curves.to_outline(posed))


def trace(shape: Shape) -> Curve:
    """A shape's outline in the picture's pixels."""
    return curves.from_outline(shape.outline) * shape.radius + complex(shape.x, shape.y)


def draw(width: int, height: int, lines: Iterable[Curve], *, fill: bool = False) -> Image.Image:
    """Curves in black on white."""
    image = Image.new("L", (width, height), 255)
    for curve in lines:
        _paint(image, curve, None if fill else 0, 0 if fill else None)
    return image


def _paint(image: Image.Image, curve: Curve, line: int | None, fill: int | None) -> None:
    points, pen = curves.to_outline(curve.round()), ImageDraw.Draw(image)
    if fill is not None:
        pen.polygon(points, fill=fill)
    if line is not None:
        pen.line(points + points[:2], fill=line, width=max(1, max(image.size) // 256), joint="curve")


def picture(scene: Scene) -> Image.Image:
    """The scene in black on white. What lies within a black shape shows in white."""
    image = Image.new("L", (scene.width, scene.height), 255)
    uppers, under = {upper for upper, _ in scene.covers}, dict.fromkeys(range(len(scene.shapes)), 255)
    for i in sorted(under, key=lambda i: i in uppers):
        shape, ink = scene.shapes[i], 255 - under[i]
        if shape.filled or (ink and not shape.open):
            _paint(image, trace(shape), None, ink)
            under |= {inner: ink for outer, inner in scene.contains if outer == i}
        else:
            _paint(image, trace(shape), ink, 255 if i in uppers else None)
    return image


def to_png(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()


def png(scene: Scene) -> bytes:
    """The scene as a PNG file's content: its source, if the thumbnail is the whole of that."""
    is_whole = scene.thumbnail and Image.open(io.BytesIO(scene.thumbnail)).size == (scene.width, scene.height)
    return scene.thumbnail if is_whole else to_png(picture(scene))


def overlay(scene: Scene, caption: str = "", labels: Sequence[str] | None = None) -> Picture:
    """The parse over its source. Copies share a colour, and each shape has a label: by default, its position."""
    unit = max(scene.width, scene.height) / OVERLAY_SIDE
    box = f'x="-0.5" y="-0.5" width="{scene.width}" height="{scene.height}"'
    parts = [f'<rect {box} fill="white"/>']
    if scene.thumbnail:
        source = base64.b64encode(scene.thumbnail).decode()
        parts.append(f'<image {box} opacity="0.5" preserveAspectRatio="none" href="data:image/png;base64,{source}"/>')
    for position, shape in enumerate(scene.shapes):
        colour, curve = COLOURS[shape.id % len(COLOURS)], trace(shape)
        points = " ".join(f"{point.real:.1f},{point.imag:.1f}" for point in curve)
        corner = curve[(curve.real - curve.imag).argmax()]
        x, y = min(corner.real + unit, scene.width - 8 * unit), max(corner.imag - unit, 9 * unit)
        label = html.escape(labels[position]) if labels else position
        parts.append(f'<polygon points="{points}" fill="{colour}" fill-opacity="0.15" stroke="{colour}"/>')
        parts.append(f'<text x="{x:.1f}" y="{y:.1f}" fill="{colour}">{label}</text>')
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="-0.5 -0.5 {scene.width} {scene.height}" '
        f'width="{scene.width / unit:.0f}" height="{scene.height / unit:.0f}" stroke-width="{1.2 * unit:.2f}" '
        f'stroke-linejoin="round" font-family="sans-serif" font-size="{11 * unit:.1f}">{"".join(parts)}</svg>'
    )
    return Picture(svg.encode(), "image/svg+xml", caption)
