"""Scenes as pictures."""

from __future__ import annotations

import base64
import cmath
import html
import io
import math
from collections.abc import Iterable, Sequence

from PIL import Image, ImageChops, ImageDraw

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


def draw(width: int, height: int, lines: Iterable[Curve], fills: Iterable[Curve] = ()) -> Image.Image:
    """Curves in black on white. What lies inside a filled curve shows in white."""
    ink = Image.new("1", (width, height))
    for curve in fills:
        fill = Image.new("1", ink.size)
        ImageDraw.Draw(fill).polygon(curves.to_outline(curve.round()), fill=1)
        ink = ImageChops.logical_xor(ink, fill)
    strokes = Image.new("1", ink.size)
    for curve in lines:
        points = curves.to_outline(curve.round())
        ImageDraw.Draw(strokes).line(points + points[:2], fill=1, width=max(1, max(ink.size) // 256), joint="curve")
    return ImageChops.invert(ImageChops.logical_xor(ink, strokes).convert("L"))


def to_png(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()


def png(scene: Scene) -> bytes:
    """The scene as a PNG file's content."""
    lines = [trace(shape) for shape in scene.shapes if not shape.filled]
    fills = [trace(shape) for shape in scene.shapes if shape.filled]
    return to_png(draw(scene.width, scene.height, lines, fills))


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
