"""Rejection sampling for a program with statements: perturbs an example, and parses it to check that they hold."""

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
from upsynth_vision.extended.denotation import output_of, stated
from upsynth_vision.extended.planning import plans
from upsynth_vision.extended.statements.properties import Aspect
from upsynth_vision.layout import SIDE, middle_of
from upsynth_vision.parsing import parse_image
from upsynth_vision.sampling import MARGIN, SAMPLER_TUNING, draw_scene
from upsynth_vision.scene import Scene, Shape


def sample(model: Model, rng: Random) -> Scene:
    # Samples are drawn in plain lines, so they cannot meet a statement about beads or dashes.
    statements = [said for said in stated(output_of(model).alternatives[0])[1] if not said.aspects & Aspect.TEXTURE]
    if not statements:
        return draw_scene(partial(plans, model), rng)
    for attempt in range(SAMPLER_TUNING.perturbations):
        boldness = SAMPLER_TUNING.caution**attempt
        with suppress(NoProgramError):
            if model.objective.sketch.bounds.unplaced:
                drawn = _moved(rng.choice(model.observations).value, rng, boldness)
            else:
                drawn = draw_scene(partial(plans, model, vary=partial(_varied, boldness=boldness)), rng, attempts=8)
            seen = parse_image(rendering.picture(drawn))
            if len(seen.shapes) == len(drawn.shapes) and all(statement.truth(seen) > 0.6 for statement in statements):
                return seen
    raise NoProgramError(f"no picture met all of the program's statements in {SAMPLER_TUNING.perturbations} tries")


def _varied(shape: Shape, rng: Random, boldness: float) -> Shape:
    """The shape stretched and turned. A circle is only turned, as it would be one no longer."""
    stretch = (
        math.exp(rng.gauss(0, SAMPLER_TUNING.stretch * boldness)) if shape.traits.kind not in ("circle", "dot") else 1
    )
    axis, turn = (cmath.rect(1, rng.uniform(-math.pi, math.pi) * share) for share in (1, boldness**2))
    curve = curves.from_outline(shape.outline) / axis
    curve = (curve.real * stretch + 1j * curve.imag) * axis * turn
    return evolve(shape, outline=curves.to_outline(curve / curves.radius(curve)))


def _moved(example: Scene, rng: Random, boldness: float) -> Scene:
    """The example with each shape varied and moved. Copies vary alike, and the whole is turned and shifted to fit."""
    zoom = SIDE / max(example.width, example.height)
    turn = cmath.rect(zoom, rng.uniform(-math.pi, math.pi) * boldness**2)
    spread = SAMPLER_TUNING.stray
    seed, lines = rng.random(), []
    for shape in example.shapes:
        own = Random(f"{seed} {shape.id}")
        size = shape.radius * math.exp(own.gauss(0, SAMPLER_TUNING.growth * boldness))
        place = complex(shape.x, shape.y) - middle_of(example)
        stray = complex(rng.gauss(0, spread), rng.gauss(0, spread)) * boldness**2
        lines.append((curves.from_outline(_varied(shape, own, boldness).outline) * size + place) * turn + stray)
    points = np.concatenate([*lines, [0j] * (not lines)])
    room = SIDE / 2 - 2 * MARGIN
    fit = min(1, 2 * room / (1 + max(np.ptp(points.real), np.ptp(points.imag))))
    x, y = (
        np.clip(rng.gauss(0, spread), -room - fit * at.min(), room - fit * at.max())
        for at in (points.real, points.imag)
    )
    shapes = []
    for shape, line in zip(example.shapes, lines, strict=True):
        centre, radius = line.mean(), curves.radius(line - line.mean())
        at = centre * fit + complex(x, y) + complex(SIDE, SIDE) / 2
        outline = curves.to_outline((line - centre) / radius)
        shapes.append(evolve(shape, x=at.real, y=at.imag, radius=radius * fit, outline=outline))
    return Scene(SIDE, SIDE, tuple(shapes), example.contains, covers=example.covers)
