"""Libraries of drawings made by hand, whose parts match only approximately."""

import cmath
import json
import math
from itertools import pairwise
from random import Random
from xml.etree import ElementTree

import numpy as np
import pytest
from attrs import evolve
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import upsynth
from sketchbook import assert_redrawn, interpreted, learned
from upsynth_library import (
    Statement,
    Stroke,
    circle,
    coherence,
    curve,
    drawing_of,
    grammar_of,
    line,
    read,
    solution_of,
    to_svg_files,
)
from upsynth_library.library.freehand.parameters import PARAMETERS
from upsynth_library.library.freehand.pen_strokes import pen_drawing

F = [[70, 0, 110j], [55j, 45 + 55j]]
N = [[100j, 0, 70 + 100j, 70]]
KITE = [[0, 50 + 30j, 120j, -30 + 40j, 0]]


def shaken(shape, rng, jitter=3, scale=1, shift=0j):
    def point(z):
        return (z + complex(rng.uniform(-jitter, jitter), rng.uniform(-jitter, jitter))) * scale + shift

    return [[point(z) for z in stroke][:: rng.choice([1, -1])] for stroke in rng.sample(shape, len(shape))]


def lines(shape):
    return [Stroke(complex(a), complex(b)) for stroke in shape for a, b in pairwise(stroke)]


def on_pixels(stroke):
    """As a tablet records it: a point on every pixel."""
    steps = [a + (b - a) * t for a, b in pairwise(stroke) for t in np.linspace(0, 1, int(abs(b - a)) + 2)]
    return [complex(round(z.real), round(z.imag)) for z in steps]


@pytest.fixture
def recorded(tmp_path):
    def write(shapes):
        records = ([[[z.real for z in stroke], [z.imag for z in stroke]] for stroke in shape] for shape in shapes)
        (path := tmp_path / "pen.ndjson").write_text("".join(json.dumps({"drawing": x}) + "\n" for x in records))
        return read(path)

    return write


def farthest_ink(model):
    """The Hausdorff distance between each drawing and what an independent interpreter draws, over the diagonal."""

    def dense(segments):
        return np.concatenate([np.linspace(a, b, 40) for a, b in segments])

    found, worst = model.details.json, 0
    for observation in model.observations:
        drawn = dense(ends for _, ends in interpreted(found["programs"][observation.name], found["library"]))
        seen = dense(stroke[:2] for stroke in observation.value)
        gaps, diagonal = abs(drawn[:, None] - seen), math.hypot(np.ptp(seen.real), np.ptp(seen.imag))
        worst = max(worst, gaps.min(axis=0).max() / diagonal, gaps.min(axis=1).max() / diagonal)
    return worst


def part_sizes(model):
    return sorted(map(len, solution_of(model).library.bodies.values()))


def test_shaky_copies_are_one_part_with_a_tolerance_that_follows_the_hand(recorded):
    tolerances = []
    for jitter in 6, 4, 2:
        rng = Random(jitter)
        model = learned("library", recorded(shaken(F, rng, jitter) for _ in range(40)))
        assert part_sizes(model) == [3]
        assert model.details.json["sizes"]["lines"] == 3 + 40
        assert farthest_ink(model) < 3 * jitter / 130
        tolerances.append(model.details.json["tolerance"] / (jitter / math.sqrt(3) / 130))
    assert all(0.5 < ratio < 1 for ratio in tolerances)  # Fitting the pose takes up some of the jitter.
    assert isinstance(grammar_of(model), Statement)


def test_each_kind_of_shape_gets_its_own_part_in_any_pose_and_company(recorded):
    rng = Random(0)

    def somewhere(shape, shift):
        return shaken(shape, rng, 2, cmath.rect(rng.uniform(0.8, 1.3), rng.uniform(0, math.tau)), shift)

    model = learned("library", recorded(somewhere(F, 0) + somewhere(rng.choice([N, KITE]), 300) for _ in range(40)))
    assert part_sizes(model) == [3, 3, 4]
    assert all(len(program) == 2 for program in solution_of(model).programs.values())


def test_a_closed_stroke_may_start_at_any_corner(recorded):
    rng, corners = Random(1), KITE[0][:-1] * 2
    model = learned("library", recorded(shaken([corners[k % 4 : k % 4 + 5]], rng, 2) for k in range(32)))
    assert len(part_sizes(model)) == 1
    assert all(len(program) == 1 for program in solution_of(model).programs.values())


def test_pen_strokes_that_cross_on_a_pixel_are_told_apart():
    rng = Random(2)
    for _ in range(20):
        cross = [on_pixels(stroke) for stroke in shaken([[20j, 90 + 60j], [20, 60 + 90j]], rng)]
        strokes, size = pen_drawing(drawing_of(lines(cross)))
        found = {frozenset(np.round(stroke[[0, -1]] * size).tolist()) for stroke in strokes}
        assert found == {frozenset([stroke[0], stroke[-1]]) for stroke in cross}


def test_densely_recorded_strokes_give_the_same_part(recorded):
    rng = Random(3)
    model = learned("library", recorded(list(map(on_pixels, shaken(N, rng))) for _ in range(20)))
    assert part_sizes(model) == [3]
    assert farthest_ink(model) < 0.08


@pytest.mark.parametrize(
    "shapes",
    [
        [[[z * cmath.rect(1 + k / 7, k) for z in stroke] for stroke in F] for k in range(8)],
        [[[0, 40j, (50 + k) / 2 + 70j, 50 + k + 40j, 50 + k, 0]] for k in range(20)],
    ],
    ids=["turned copies", "houses of different widths"],
)
def test_exact_drawings_are_redrawn_exactly_even_in_quick_draws_format(recorded, shapes):
    model = learned("library", recorded(shapes))
    assert "tolerance" not in model.details.json
    assert_redrawn(model)


def test_the_setting_overrules_the_format(recorded):
    rng = Random(4)
    shapes = [shaken(N, rng) for _ in range(12)]
    assert_redrawn(exact := learned("library", map(lines, shapes)))
    assert "noise=graded" in exact.details.text
    assert part_sizes(learned("library", map(lines, shapes), noise="graded")) == [3]
    assert_redrawn(learned("library", recorded(shapes), noise="exact"))
    assert_redrawn(learned("library", recorded(shapes), tolerance=0.5), 0.5)
    with pytest.raises(upsynth.InputError, match="learns its own tolerance"):
        learned("library", recorded(shapes), noise="graded", tolerance=0.5)


def test_the_noise_grows_with_the_distance_as_a_gaussian_does():
    model = learned("library", [[line(0, 0, 100, 0)]], noise="graded")
    program = upsynth.Node("freehand", solution_of(model).library, 0.03, ())

    def nats(gap):
        drawn = (Statement("line", 100, 90, complex(50, gap)),)
        return model.objective.score(program, [drawn], [model.observations[0].value]).noise * PARAMETERS.nats_per_line

    assert nats(0) == pytest.approx(0)
    assert nats(6) == pytest.approx(math.log(0.03 / PARAMETERS.precision) + (6 / 3) ** 2 / 2)


def test_a_saved_model_explains_samples_and_writes_svg(recorded, tmp_path):
    rng = Random(5)
    upsynth.save(first := learned("library", recorded(shaken(F, rng) for _ in range(15))), tmp_path / "model.json")
    model = upsynth.load(tmp_path / "model.json")
    assert (model.bits, model.notes, model.details) == (first.bits, (), first.details)
    copy, stranger = upsynth.explain(model, recorded([shaken(F, rng, scale=2j), shaken(KITE, rng)]))
    assert [call.draw for call in copy.input] == ["f1"] and 1 < copy.bits < 3
    assert {call.draw for call in stranger.input} == {"line"}
    assert [len(drawing) for drawing in upsynth.sample(model, 2)] == [3, 3]
    assert coherence(model, 5)["sample"]["together"] == 1
    assert "learned tolerance" in upsynth.report(model)
    for text in to_svg_files(model).values():
        assert [element.tag.partition("}")[2] for element in ElementTree.fromstring(text)] == ["defs", "use"]


def test_drawings_beyond_the_sample_are_written_with_its_library(monkeypatch):
    monkeypatch.setattr("upsynth_library.library.freehand.search.PARAMETERS", evolve(PARAMETERS, batch_strokes=20))
    rng = Random(6)
    model = learned("library", [lines(shaken(N, rng)) for _ in range(50)], noise="graded")
    assert model.details.json["sizes"]["lines"] == 3 + 50


NUMBERS = st.one_of(st.integers(-2, 2), st.sampled_from([1e-4, 1e-300, 1e8]), st.floats(-9, 9))
STROKES = st.one_of(
    st.builds(line, *[NUMBERS] * 4),
    st.builds(lambda x, y: line(x, y, x, y), NUMBERS, NUMBERS),
    st.builds(circle, NUMBERS, NUMBERS, NUMBERS.map(abs).filter(bool)),
    st.builds(curve, *[NUMBERS] * 8),
)


@settings(derandomize=True, database=None, deadline=None, max_examples=30, phases=[Phase.generate])
@given(st.lists(st.lists(STROKES, max_size=4), min_size=1, max_size=3), st.sampled_from([0, 1]))
@pytest.mark.filterwarnings("error")
def test_any_drawings_get_a_model_that_explains_them(drawings, w):
    model = learned("library", drawings * 3, noise="graded", w=w)
    assert (model.stopped, model.notes) == ("finished", ())
    assert all(found.bits is not None for found in upsynth.explain(model, upsynth.Dataset(model.observations)))
    assert len(to_svg_files(model)) == 3 * len(drawings)
