"""Parses made directly, and of generated and real pictures."""

from functools import cache
from pathlib import Path

import pytest

import upsynth
from upsynth_vision import Scene, Shape, generate, parse

SVRT = Path(__file__).parents[3] / "shared" / "data" / "svrt"


def scene(places, ids=None, contains=(), borders=(), radii=None):
    ids, radii = ids or range(len(places)), radii or [6.0] * len(places)
    shapes = [Shape(z.real, z.imag, radius, kind) for z, kind, radius in zip(places, ids, radii, strict=True)]
    return Scene(128, 128, tuple(shapes), tuple(contains), tuple(borders))


def scattered(rng, count):
    places = []
    while len(places) < count:
        place = complex(rng.uniform(10, 118), rng.uniform(10, 118))
        places += [place] * all(abs(place - other) > 16 for other in places)
    return places


@cache
def generated(problem, label="positive", count=3):
    return tuple(map(parse, generate(problem, count)[label]))


def real(problem, label, count):
    if not SVRT.is_dir():
        pytest.skip("the SVRT's pictures are not beside the repository")
    return [parse(file) for file in sorted((SVRT / f"{problem:02}" / label).glob("*.png"))[:count]]


def learn(scenes, grammar="extended", **options):
    model = upsynth.learn("vision", upsynth.Dataset.of(scenes), settings={"grammar": grammar}, jobs=0, **options)
    assert model.status == "optimal"
    return model


def labels(models, scenes):
    return [prediction.label for prediction in upsynth.predict(models, upsynth.Dataset.of(scenes))]
