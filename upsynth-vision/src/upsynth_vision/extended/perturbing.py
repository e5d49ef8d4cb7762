"""Draws a new picture from a program of the extended grammar, by rejection sampling if the program has statements.

The sampler can meet constraints on named shapes directly, but not a statement such as "every shape is a triangle". So
this module perturbs an example's shapes, draws them, and parses the drawing to check the statements. `boldness` scales
the perturbations. It starts at 1, and falls after each rejection. Points are complex numbers, x + iy, so a complex
factor turns and scales.
"""

from __future__ import annotations

import cmath
import math
from contextlib import suppress
from functools import partial
from random import Random

import numpy as np
from attrs import evolve

from upsynth import Model, NoProgramError
from upsynth_vision import curves, rendering
from upsynth_vision.extended.denotation import alternatives_of
from upsynth_vision.extended.planning import plans
from upsynth_vision.extended.statements.properties import Aspect
from upsynth_vision.layout import SIDE, middle_of
from upsynth_vision.parsing import parse_image
from upsynth_vision.sampling import MARGIN, draw_scene
from upsynth_vision.scene import Scene, Shape

TRIES, BOLDNESS_DECAY = 120, 0.93
LAYOUT_ATTEMPTS = 8
"""How often the sampler tries to lay out one set of perturbed shapes."""
STRETCH_SPREAD, SIZE_SPREAD, PLACE_SPREAD = 0.25, 0.15, 10
"""At full boldness, the standard deviations of a shape's log stretch, its log size, and its place in pixels."""
LEAST_TRUTH = 0.6
"""A statement's truth runs from 0 to 1. A sample must meet it with something to spare."""


def sample(model: Model, rng: Random) -> Scene:
    """Returns a new picture. Raises `NoProgramError` if none is found."""
    # Samples are drawn in plain lines, so they cannot meet a statement about beads or dashes.
    statements = [said for said in alternatives_of(model)[0].statements if not said.aspects & Aspect.TEXTURE]
    if not statements:
        return draw_scene(partial(plans, model), rng)
    for attempt in range(TRIES):
        boldness = BOLDNESS_DECAY**attempt
        with suppress(NoProgramError):
            if model.objective.sketch.bounds.unplaced:  # Only statements place the shapes, so keep their layout.
                drawn = _perturbed_scene(rng.choice(model.observations).value, rng, boldness)
            else:
                vary = partial(_perturbed_shape, boldness=boldness)
                drawn = draw_scene(partial(plans, model, vary=vary), rng, LAYOUT_ATTEMPTS)
            parsed = parse_image(rendering.picture(drawn))
            if len(parsed.shapes) == len(drawn.shapes) and all(said.truth(parsed) > LEAST_TRUTH for said in statements):
                return parsed
    raise NoProgramError(f"no picture met all of the program's statements in {TRIES} tries")


def _perturbed_shape(shape: Shape, rng: Random, boldness: float) -> Shape:
    """Returns the shape stretched along a random axis, and turned. A circle is not stretched."""
    stretch = 1 if shape.traits.kind in ("circle", "dot") else math.exp(rng.gauss(0, STRETCH_SPREAD * boldness))
    axis = cmath.rect(1, rng.uniform(-math.pi, math.pi))
    turn = cmath.rect(1, rng.uniform(-math.pi, math.pi) * boldness**2)
    curve = curves.from_outline(shape.outline) / axis
    curve = (curve.real * stretch + 1j * curve.imag) * axis * turn
    return evolve(shape, outline=curves.to_outline(curve / curves.radius(curve)))


def _perturbed_scene(example: Scene, rng: Random, boldness: float) -> Scene:
    """Returns the example with each shape perturbed, resized and moved, and the whole of it turned."""
    zoom = SIDE / max(example.width, example.height)
    turn = cmath.rect(zoom, rng.uniform(-math.pi, math.pi) * boldness**2)
    seed, lines = rng.random(), []
    for shape in example.shapes:
        outline_rng = Random(f"{seed} {shape.id}")  # Copies share an id, and so change alike.
        size = shape.radius * math.exp(outline_rng.gauss(0, SIZE_SPREAD * boldness))
        outline = curves.from_outline(_perturbed_shape(shape, outline_rng, boldness).outline)
        place = complex(shape.x, shape.y) - middle_of(example)
        shift = complex(rng.gauss(0, PLACE_SPREAD), rng.gauss(0, PLACE_SPREAD)) * boldness**2
        lines.append((outline * size + place) * turn + shift)
    scale, offset = _fit_in_picture(np.concatenate(lines) if lines else np.zeros(1, complex), rng)
    shapes = []
    for shape, line in zip(example.shapes, lines, strict=True):
        centred, centre = line - line.mean(), line.mean() * scale + offset + complex(SIDE, SIDE) / 2
        radius = curves.radius(centred)
        outline_points = curves.to_outline(centred / radius)
        shapes.append(evolve(shape, x=centre.real, y=centre.imag, radius=radius * scale, outline=outline_points))
    return Scene(SIDE, SIDE, tuple(shapes), example.contains, covers=example.covers)


def _fit_in_picture(points: curves.Curve, rng: Random) -> tuple[float, complex]:
    """Returns a scale and a random offset that keep points within the picture, measured from its middle."""
    room = SIDE / 2 - 2 * MARGIN
    scale = min(1, 2 * room / (1 + max(np.ptp(points.real), np.ptp(points.imag))))
    x, y = (
        np.clip(rng.gauss(0, PLACE_SPREAD), -room - scale * along.min(), room - scale * along.max())
        for along in (points.real, points.imag)
    )
    return scale, complex(x, y)
