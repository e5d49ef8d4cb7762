"""The classifier's test that compares two programs of named shapes."""

import math
import re
from itertools import permutations
from random import Random

import numpy as np
import pytest

import upsynth
from upsynth import Dataset, TimeBudget
from upsynth_vision.extended.classifier.programs import ProgramSpace
from upsynth_vision.extended.noise import SceneCosts, unconstrained_bits
from upsynth_vision.extended.places import CENTROID_ERROR, PIXEL_ERROR, PLACES
from upsynth_vision.extended.survey import Survey
from upsynth_vision.layout import layout_of
from vision_scenes import generated, learn, scattered, scene


def classify(first, second, queries):
    train = {"first": Dataset.of(first), "second": Dataset.of(second)}
    result = upsynth.classify("vision", train, Dataset.of(queries), jobs=0, validate=False)
    return [prediction.label for prediction in result.predictions], result.rule


def test_the_printed_weights_give_the_saving_that_brute_force_finds():
    *examples, query = generated(12, count=4)
    model, context = learn(examples[:1]), Survey((3, 3))
    sketch = next(sketch for sketch in model.domain.sketches(model.settings, context) if sketch.name == "3 named")
    program = ProgramSpace(model, context, sketch, examples, TimeBudget(60)).learn(range(3))
    printed = [int(per_cent) / 100 for per_cent in re.findall(r"\((\d+)%\)", "\n".join(program.lines()))]
    assert len(printed) > 1
    assert sorted(printed) == sorted(weight for step in program.steps for weight in step.values())
    costs = SceneCosts(query, discount=True)

    def odds(step, assignment):
        saved = {said: unconstrained_bits(said) - costs.bits(said, assignment) for said in step}
        return 1 - sum(step.values()) + sum(weight * 2 ** saved[said] for said, weight in step.items())

    mean = np.mean([math.prod(odds(step, order) for step in program.steps) for order in permutations(range(3))])
    assert program.saving(query) == pytest.approx(math.log2(mean), abs=1e-3)


@pytest.mark.parametrize(("relation", "kind"), [("contains", "nested"), ("borders", "touching")])
def test_one_contact_is_told_from_none_or_two(relation, kind):
    rng = Random(0)

    def pictures(*counts):
        return [
            scene(scattered(rng, 3), radii=[30.0, 6.0, 6.0], **{relation: [(0, 1), (0, 2)][:count]}) for count in counts
        ]

    labels, rule = classify(pictures(1, 1, 1), pictures(0, 2, 0), pictures(1, 0, 2, 1, 0, 2))
    assert labels == ["first", "second", "second"] * 2
    assert f"at most 1 {kind} pair of shapes" in rule


def test_the_sentence_is_true_where_the_roles_could_be_given_either_way_round():
    train = {"inside": Dataset.of(generated(8)), "apart": Dataset.of(generated(19))}
    result = upsynth.classify("vision", train, train["apart"], jobs=0, validate=False)
    assert re.search("smaller copy of a .* or larger copy of a", result.rule)
    assert "copy of a" in result.difference and "fails" not in result.difference


def test_a_program_about_a_dozen_shapes_saves_bits():
    rng = Random(0)
    pairs, singles = ([scene(scattered(rng, 12), [i // n for i in range(12)]) for _ in range(3)] for n in (2, 1))
    labels, rule = classify(pairs[:2], singles[:2], [pairs[2], singles[2]])
    assert labels == ["first", "second"]
    assert "each shape: copy of another" in rule


@pytest.mark.parametrize("ids", [(0, 0), (0, 1)], ids=["copies", "unlike"])
def test_a_mirror_place_allows_for_the_error_that_centroids_really_have(ids):
    """If the tolerance is the errors' standard deviation, the mean log-likelihood is half a nat under its peak."""
    rng, radius = Random(0), 10.0

    def log_odds(first_error, second_error):
        pair = scene([33.5 + 50j + first_error, 93.5 + 50j + second_error], ids, radii=[radius] * 2)
        return math.log(PLACES["flip-x"].odds(layout_of(pair), 0, 1))

    def errors():
        drifts = [rng.gauss(0, CENTROID_ERROR * radius) for _ in ids]
        return [drifts[kind] + rng.gauss(0, PIXEL_ERROR) for kind in ids]

    assert log_odds(0, 0) - np.mean([log_odds(*errors()) for _ in range(1000)]) == pytest.approx(0.5, abs=0.07)
