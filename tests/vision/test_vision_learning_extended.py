"""`grammar=extended`: what it learns, and how it classifies."""

import math
from itertools import permutations
from random import Random

import numpy as np
import pytest
from attrs import evolve

import upsynth
from upsynth import Dataset
from upsynth_vision.extended.denotation import Constraint
from upsynth_vision.extended.noise import SceneCosts
from upsynth_vision.extended.places import PLACES
from vision_scenes import generated, labels, learn, real, scattered, scene


@pytest.mark.parametrize(
    ("problem", "words"),
    [(4, "inside|in the middle of"), (6, "as far from"), (11, "touching"), (20, "mirrored"), (21, "turned copy")],
)
def test_the_rule_is_found_and_read_out(problem, words):
    model = learn(generated(problem))
    reading = model.details.json["reading"]
    assert any(phrase in model.text and phrase in reading for phrase in words.split("|"))
    assert reading.count(".") == 1


@pytest.mark.parametrize("problem", [2, 8])
@pytest.mark.long
def test_the_engines_agree(problem):
    scenes = generated(problem)[:2]
    assert learn(scenes).bits.total == pytest.approx(learn(scenes, engine="reference").bits.total, abs=2e-3)


@pytest.mark.parametrize("problem", [2, 12, 14, 17])
@pytest.mark.long
def test_three_real_examples_a_class_label_new_pictures(problem):
    scenes = {label: real(problem, label, 11) for label in ("positive", "negative")}
    models = {label: learn(pictures[:3]) for label, pictures in scenes.items()}
    assert sum(labels(models, pictures[3:]).count(label) for label, pictures in scenes.items()) >= 15


@pytest.mark.long
def test_examples_may_differ_in_their_number_of_shapes():
    rng = Random(0)

    def pictures(kinds, counts):
        return [scene(scattered(rng, count), [kinds(i) for i in range(count)]) for count in counts]

    kinds = {"alike": lambda i: 0, "pairs": lambda i: i // 2, "unlike": lambda i: i}
    models = {label: learn(pictures(kind, (4, 6, 4))) for label, kind in kinds.items()}
    assert "each other shape: copy of a" in models["alike"].text
    assert "each shape: copy of another" in models["pairs"].text
    for label, kind in kinds.items():
        assert labels(models, pictures(kind, (6, 8))) == [label] * 2


def test_a_pair_is_found_among_eight_shapes():
    rng = Random(1)
    model = learn([scene(scattered(rng, 8), [0, 1, 2, 3, 4, 5, 6, twin]) for twin in (2, 5, 0)])
    assert model.text.count("copy") == 1
    assert [set(casting.shapes) >= {twin, 7} for casting, twin in zip(model.inputs, (2, 5, 0), strict=True)] == [
        True
    ] * 3


def test_copies_at_random_get_no_accidental_rule_however_many_the_examples():
    rng = Random(3)
    model = learn([scene(scattered(rng, 5), [0] * 5) for _ in range(10)])
    assert model.text.splitlines()[1:] == ["a: new, anywhere", "each other shape: copy of a, anywhere"]


def test_one_badly_parsed_example_is_an_exception_and_the_rule_stays():
    good = generated(1)
    bad = evolve(good[2], shapes=(good[2].shapes[0], evolve(good[2].shapes[1], id=1)))
    model = learn([*good[:2], bad])
    assert "copy of" in model.text
    assert list(model.details.json["remarks"]) == ["2"]
    models = {"same": model, "different": learn(generated(1, "negative"))}
    assert labels(models, [good[2], generated(1, "negative", 4)[3]]) == ["same", "different"]


def test_a_concept_may_have_two_alternatives():
    rng = Random(2)
    copies = [scene(scattered(rng, 2), [0, 0]) for _ in range(4)]
    nested = [scene([z, z + 1], contains=[(0, 1)], radii=[30.0, 6.0]) for z in scattered(rng, 4)]
    model = learn(copies + nested)
    assert {"either", "or", "  b: copy of a, anywhere"} < set(model.text.splitlines())
    assert [casting.alternative for casting in model.inputs] in ([0] * 4 + [1] * 4, [1] * 4 + [0] * 4)


def test_a_picture_costs_the_same_at_any_resolution():
    small = generated(14)[0]
    shapes = [evolve(s, x=4 * s.x + 1.5, y=4 * s.y + 1.5, radius=4 * s.radius) for s in small.shapes]
    large = evolve(small, width=512, height=512, shapes=tuple(shapes), gaps=tuple(map(tuple, 4 * np.array(small.gaps))))
    first, second = upsynth.explain(learn(generated(14)), Dataset.of([small, large]))
    assert first.bits == pytest.approx(second.bits)


A, B, C = 30 + 40j, 50 + 45j, 60 + 80j
WITNESSES = {
    "level": (A, 90 + 40j),
    "plumb": (A, 30 + 99j),
    "flip-x": (A, 97 + 40j),
    "flip-y": (A, 30 + 87j),
    "flip-xy": (A, 97 + 87j),
    "in-line": (A, B, A + 2.5 * (B - A)),
    "between": (A, C, A + 0.3 * (C - A)),
    "equidistant": (A, C, (A + C) / 2 + 0.4j * (C - A)),
    "right-angle": (A, B, B + 1.7j * (B - A)),
    "square": (A, B, B + 1j * (B - A)),
    "triangle": (A, B, A + (B - A) * np.exp(1j * math.pi / 3)),
    "orbit": (A, B, A + (B - A) * np.exp(2j)),
    "as-far": (A, B, C, C + (B - A) * np.exp(2j)),
    "same-way": (A, B, C, C + 1.8 * (B - A)),
    "offset": (A, B, C, C + B - A),
    "reflected": (30 + 40j, 70 + 40j, 20 + 70j, 80 + 70j),
    "same-turn": tuple(64 + 64j + 40 * np.exp(0.9j * i) for i in range(4)),
    "on-circle": tuple(64 + 64j + 40 * np.exp(1j * turn) for turn in (0, 1.5, 3.9, 2.4)),
}


@pytest.mark.parametrize("rule", WITNESSES)
def test_a_measured_relation_saves_bits_where_it_holds_and_costs_them_elsewhere(rule):
    *others, last = WITNESSES[rule]
    roles = tuple(range(len(others) + 1))

    def saved(place):
        costs = SceneCosts(scene([*others, place], [0] * len(roles)))
        return costs.bits(Constraint("anywhere", (), roles[-1:]), roles) - costs.bits(
            Constraint(rule, (), roles), roles
        )

    assert saved(last) > 4
    assert saved(last - 9 + 13j) < -4


def test_costs_are_finite_even_when_shapes_share_a_centre():
    costs = SceneCosts(scene([50 + 50j] * 4, radii=[40.0, 20.0, 10.0, 5.0], contains=[(0, 1), (0, 2), (1, 2)]))
    for rule, place in PLACES.items():
        references = place.previous + {None: 0, "any": 1, "pair": 2}[place.chosen]
        constraint = Constraint(rule, (), (*range(references), 3))
        assert all(0 <= costs.bits(constraint, cast) < 100 for cast in permutations(range(4), 3))
