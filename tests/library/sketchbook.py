"""What the tests share: data, and an interpreter of the JSON that is independent of the package's own."""

import cmath
import io
import math
from pathlib import Path

import numpy as np
import pytest
import resvg_py
from PIL import Image

import upsynth
from upsynth_library import circle, drawing_of, line

DRAWINGS = Path(__file__).parents[3] / "shared" / "data" / "drawings"
needs_data = pytest.mark.skipif(not DRAWINGS.is_dir(), reason="the shared drawings are not beside this checkout")


def learned(domain, drawings, timeout=100, **settings):
    data = drawings if isinstance(drawings, upsynth.Dataset) else upsynth.Dataset.of(map(drawing_of, drawings))
    return upsynth.learn(domain, data, settings=settings, jobs=0, timeout=timeout)


def polygon(sides, radius=1.0, centre=0j):
    corners = [centre + cmath.rect(radius, math.tau * k / sides) for k in range(sides)]
    return [line(a.real, a.imag, b.real, b.imag) for a, b in zip(corners, corners[1:] + corners[:1], strict=True)]


def placed(strokes, scale=1.0, degrees=0.0, shift=0j):
    return [stroke.placed(cmath.rect(scale, math.radians(degrees)), shift) for stroke in strokes]


FLAG = [line(0, 0, 0, 3), line(0, 3, 2, 2.2), line(2, 2.2, 0, 1.9), circle(0.5, 0.4, 0.3)]
"""No two strokes are alike, so no loop helps."""


def interpreted(lines, library):
    """Each stroke as a kind and its points. A circle's are its centre and one on its rim."""
    picture = []
    for each in lines:
        units = {"circle": [0, 1], "line": [-0.5j, 0.5j]}
        units["curve"] = [-0.5j, *(complex(*point) for point in each.get("controls", ())), 0.5j]
        draw = each["draw"]
        strokes = [(draw, units[draw])] if draw in units else interpreted(library[draw], library)
        for step in each["steps"]:
            turn = cmath.rect(step.get("scale", 1), math.radians(step.get("rotate", 0)))
            copies = [strokes]
            for _ in range(step.get("repeat", 2) - 1):
                shift = complex(*step.get("move", (0, 0)))
                copies.append([(kind, [z * turn + shift for z in points]) for kind, points in copies[-1]])
            strokes = [stroke for copy in copies for stroke in copy] if "repeat" in step else copies[1]
        picture += strokes
    return picture


def _same(drawn, stroke, tolerance):
    kind, points = drawn
    if kind != stroke.kind:
        return False
    if kind == "circle":
        return max(abs(points[0] - stroke.start), abs(abs(points[1] - points[0]) - stroke.radius)) <= tolerance
    own = [stroke.start, *stroke.controls, stroke.end]
    return any(all(abs(a - b) <= tolerance for a, b in zip(points, way, strict=True)) for way in (own, own[::-1]))


def redraws(lines, library, drawing, tolerance=0.002):
    picture = interpreted(lines, library)
    matches = [(i, j) for i, a in enumerate(picture) for j, b in enumerate(drawing) if _same(a, b, tolerance)]
    return len({i for i, _ in matches}) == len(picture) and len({j for _, j in matches}) == len(drawing)


def assert_redrawn(model, tolerance=0.002):
    found = model.details.json
    for each in model.observations:
        assert redraws(found["programs"][each.name], found["library"], each.value, tolerance), each.name


def rendered(svg, width=200):
    """How much of each pixel resvg covers, from 0 to 1."""
    png = resvg_py.svg_to_bytes(svg_string=svg, width=width, dpi=96, skip_system_fonts=True)
    return np.array(Image.open(io.BytesIO(bytes(png))).convert("RGBA"))[..., 3] / 255


def look_alike(a, b):
    first, second = rendered(a), rendered(b)
    return first.any() and first.shape == second.shape and abs(first - second).max() < 0.5
