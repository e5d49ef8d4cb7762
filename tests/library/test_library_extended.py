"""Libraries whose parts match however they are moved, turned or scaled."""

import math
from random import Random

import pytest
from attrs import evolve
from hypothesis import given, settings
from hypothesis import strategies as st

import upsynth
from sketchbook import DRAWINGS, FLAG, assert_redrawn, learned, needs_data, placed, polygon, redraws
from upsynth_library import Library, Loop, Statement, circle, curve, drawing_of, expand, line, read, solution_of
from upsynth_library.language.printing import program_json
from upsynth_library.language.statements import stroke_by_stroke


def scattered(part, count, rng):
    return [placed(part, rng.uniform(0.5, 2), rng.uniform(0, 360), rng.uniform(-9, 9) * 1j) for _ in range(count)]


def test_one_part_is_found_however_it_is_placed():
    model = learned("library", scattered(FLAG, 12, Random(0)))
    assert (model.bits.program, model.bits.inputs) == (len(FLAG), 12)
    assert model.details.json["sizes"]["strokes_a_line"] == 12 * 4 / (12 + 4)
    assert_redrawn(model)


def test_a_mirror_image_is_another_part():
    mirrored = [s._replace(start=s.start.conjugate(), end=s.end.conjugate()) for s in FLAG]
    model = learned("library", scattered(FLAG, 5, Random(0)) + scattered(mirrored, 5, Random(1)))
    assert model.bits.inputs == 10
    assert_redrawn(model)


def test_a_part_is_called_in_loops_and_by_other_parts():
    rng = Random(1)
    ring = [stroke for k in range(5) for stroke in placed(placed(FLAG, 1, 0, 6), 1, 72 * k)]
    model = learned("library", scattered(FLAG, 4, rng) + scattered([*ring, circle(0, 0, 2)], 4, rng))
    assert model.bits.total == 8 + len(FLAG) + 2
    assert_redrawn(model)


@pytest.mark.parametrize(("w", "parts"), [(2.2, 1), (2.25, 0)])
def test_a_part_is_kept_only_if_it_pays(w, parts):
    """Three copies of four lines save 9."""
    assert len(solution_of(learned("library", scattered(FLAG, 3, Random(2)), w=w)).library.subroutines) == parts


def test_explain_uses_the_library_on_a_new_drawing():
    model = learned("library", scattered(FLAG, 6, Random(3)))
    row = [stroke for k in range(3) for stroke in placed(FLAG, 0.7, 33, 4 * k)]
    new = [drawing_of([*row, *polygon(5, 1, 20)]), ()]
    found, blank = upsynth.explain(model, upsynth.Dataset.of(new))
    assert (found.bits, blank.bits) == (2, 0)
    assert redraws(program_json(found.input), model.details.json["library"], new[0])


def test_explain_uses_a_part_whose_lines_draw_one_stroke_twice():
    model = learned("library", scattered(FLAG, 3, Random(3)))
    twice = stroke_by_stroke((*FLAG, FLAG[-1].placed(1, 1e-5)))
    model = evolve(model, program=upsynth.Node("subroutines", Library((("f1", twice),))))
    (found,) = upsynth.explain(model, upsynth.Dataset.of([drawing_of(placed(FLAG, 2, 30, 5))]))
    assert found.bits == 1


def test_a_part_is_found_in_a_crowd_of_near_misses():
    def target(inner):
        return [circle(0, 0, 1000), circle(0, 0, inner)]

    near_misses = [target(500 + k / 50) for k in range(1, 41)]
    model = learned("library", near_misses + [placed(target(500), 1 / k) for k in range(2, 7)])
    assert model.bits.total == 2 * 40 + 5 + 2
    assert_redrawn(model)


@pytest.mark.parametrize(
    "specks",
    [
        [line(-0.001, 0, 0, 0)],
        [line(0, 1.5, 0, 1.5)],
        [line(0, 0, 0.002, 0), line(0.002, 0, 0, 0.003), line(0, 0.003, 0, 0)],
    ],
    ids=["at an end", "on the way", "three"],
)
def test_a_speck_on_a_stroke_makes_no_part_but_is_still_drawn(specks):
    model = learned("library", scattered([line(0, 0, 0, 3), *specks], 8, Random(0)))
    assert not model.details.json["library"]
    assert_redrawn(model)


def test_a_dot_that_stands_apart_belongs_to_its_part():
    model = learned("library", scattered([line(0, 0, 0, 3), line(0, 4, 0, 4)], 8, Random(0)))
    assert model.bits.total == 2 + 8


def test_a_wider_tolerance_matches_rougher_copies():
    rng = Random(4)
    rough = [[s.placed(1, complex(rng.uniform(-0.01, 0.01), rng.uniform(-0.01, 0.01))) for s in FLAG] for _ in range(8)]
    assert_redrawn(exact := learned("library", rough))
    assert_redrawn(loose := learned("library", rough, tolerance=0.1), 0.1)
    assert loose.bits.total == 8 + len(FLAG) < exact.bits.total


@pytest.mark.parametrize("unit", [1e-6, 1e5])
def test_the_unit_of_length_does_not_matter(unit):
    model = learned("library", [placed(each, unit) for each in scattered(FLAG, 6, Random(5))])
    assert model.bits.total == 6 + len(FLAG)
    assert_redrawn(model, min(0.002, unit / 100))


def test_a_damaged_library_cannot_ask_for_endless_strokes():
    with pytest.raises(upsynth.InputError, match="limit"):
        _ = Library((("f1", (Statement("line", loops=(Loop(10**9, 0, 1),)),)),)).shapes


NUMBERS = st.one_of(st.integers(-3, 3), st.sampled_from([1e-4, 0.0015, 1e-300, 1e8]), st.floats(-9, 9))
STROKES = st.one_of(
    st.builds(line, *[NUMBERS] * 4),
    st.builds(circle, NUMBERS, NUMBERS, NUMBERS.map(abs).filter(bool)),
    st.builds(curve, *[NUMBERS] * 8),
)


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(
    st.lists(st.lists(STROKES, max_size=4), min_size=1, max_size=3),
    st.randoms(use_true_random=True),
    st.sampled_from([None, None, 0.5]),
    st.sampled_from([0, 1]),
)
def test_any_drawings_are_redrawn(parts, rng, tolerance, w):
    drawings = [
        [
            s
            for _ in range(rng.randint(0, 3))
            for s in placed(rng.choice(parts), 1, rng.choice([0, 90]), rng.randint(0, 2))
        ]
        for _ in range(4)
    ]
    model = learned("library", drawings, tolerance=tolerance, w=w)
    assert model.bits.noise == 0
    assert_redrawn(model, tolerance or 0.002)
    assert all(each.bits is not None for each in upsynth.explain(model, upsynth.Dataset(model.observations)))
    assert len(upsynth.sample(model, 2)) == 2


@needs_data
@pytest.mark.parametrize(("corpus", "bar"), [("nuts-bolts", 9.5), ("dials", 7.2), ("furniture", 8.5), ("wheels", 24)])
@pytest.mark.long
def test_real_corpora(corpus, bar):
    distinct = {each.value: each for each in read(DRAWINGS / "strokes" / f"{corpus}.jsonl").observations}
    model = learned("library", upsynth.Dataset(distinct.values()), timeout=600)
    found = model.details.json
    assert found["sizes"]["strokes_a_line"] >= bar
    assert math.isclose(found["sizes"]["lines"], model.bits.total)
    for each in model.observations[::10]:
        assert redraws(found["programs"][each.name], found["library"], each.value)


@needs_data
def test_icons_keep_their_curves():
    model = learned("library", read(DRAWINGS / "icons"))
    assert len(model.observations) == 147
    assert any(stroke.kind == "curve" for drawing in expand(model).values() for stroke in drawing)
    assert model.details.json["sizes"]["strokes_a_line"] > 1.5
    assert_redrawn(model)
