"""Samples of the extended grammar hold together."""

from itertools import combinations

import pytest

import upsynth
from sketchbook import DRAWINGS, FLAG, learned, needs_data, placed, polygon
from upsynth_library import Library, circle, coherence, faces, line, read, solution_of
from upsynth_library.language.statements import stroke_by_stroke
from upsynth_library.library.and_or.coherence import coherence_of
from upsynth_library.library.and_or.sampling import _fits


def ink(drawing):
    return frozenset((s.kind, round(s.middle.real, 2), round(s.middle.imag, 2), round(s.reach, 2)) for s in drawing)


def sampled(drawings, novelty, n=100):
    return [ink(each) for each in upsynth.sample(learned("library", drawings, novelty=novelty), n)]


RING, BOX, SPOT = [circle(0, 0, 10)], placed(polygon(4, 14), 1, 45), [circle(0, 0, 1)]


def test_with_no_novelty_the_choices_are_those_of_the_data_at_their_rates():
    data = [ink(each.value) for each in faces("medium", 200).observations]
    drawn = sampled(faces("medium", 200), 0, 2000)
    assert set(drawn) <= set(data)
    assert all(drawn.count(each) / 2000 == pytest.approx(data.count(each) / 200, abs=0.03) for each in set(data))


def frames(first, second):
    return [[*RING, *first], [circle(0, 0, 10.5), *second]]


def test_a_frame_gives_way_to_another():
    assert ink([circle(0, 0, 10.5), *FLAG]) in sampled(frames(FLAG, placed(SPOT, 1, 0, -5)), 1)


def test_no_swap_makes_strokes_cross_or_parts_those_that_meet():
    drawings = frames([line(0, 9, 0, 12)], [line(10.5, 0, 14, 0)])
    assert set(sampled(drawings, 1)) == set(map(ink, drawings))


TOP, LEGS = [line(0, 0, 10, 0)], [line(1, 0, 1, 5), line(9, 0, 9, 5)]
TRESTLE, VASE = [line(5, 0, 2, 6), line(5, 0, 8, 6)], [circle(3, -2, 2)]


def test_a_part_that_is_joined_on_is_exchanged_by_analogy():
    drawings = [TOP + LEGS, TOP + TRESTLE, TOP + LEGS + VASE]
    assert set(sampled(drawings, 1, 20)) == {ink(TOP + TRESTLE + VASE)}


def test_no_analogy_makes_strokes_meet_that_do_not_in_the_data():
    drawings = [TOP + LEGS, TOP + TRESTLE, [*TOP, *LEGS, line(1, 3, 9, 3)]]
    assert set(sampled(drawings, 1, 20)) == set(map(ink, drawings))
    model = learned("library", drawings)
    crossed = stroke_by_stroke((*TOP, *TRESTLE, line(1, 3, 9, 3)))
    assert coherence_of([crossed], solution_of(model), None) == {"together": 0, "joined": 0, "new": 1}


def test_what_was_inside_stays_inside():
    def fits(*drawings):
        return _fits(Library(), *map(stroke_by_stroke, drawings))

    assert fits(RING, BOX, SPOT, [])
    assert not fits(RING, BOX[:3], SPOT, [])


def test_the_measure_agrees_with_a_count_of_the_faces():
    model = learned("library", faces("high"), novelty=0.5)
    data, drawn = {ink(x.value) for x in model.observations}, list(map(ink, upsynth.sample(model, 200)))
    together = {pair for each in data for pair in combinations(sorted(each), 2)}
    found = coherence(model, 200)
    assert found["sample"] == {
        "joined": 1,
        "together": sum(together.issuperset(combinations(sorted(each), 2)) for each in drawn) / 200,
        "new": sum(each not in data for each in drawn) / 200,
    }
    assert found["independent"]["together"] == pytest.approx(0.5, abs=0.1)


@needs_data
def test_most_samples_of_icons_are_new_and_join_only_as_the_data_does():
    found = coherence(learned("library", read(DRAWINGS / "icons")), 200)
    assert found["independent"]["joined"] < 0.95 < found["sample"]["joined"]
    assert found["sample"]["new"] > 0.8


@needs_data
@pytest.mark.long
def test_new_samples_are_often_drawings_that_were_held_out():
    drawings = list(dict.fromkeys(each.value for each in read(DRAWINGS / "strokes" / "dials.jsonl").observations))
    seen, held_out = set(map(ink, drawings[::2])), set(map(ink, drawings[1::2]))
    new = [each for each in sampled(drawings[::2], 1) if each not in seen]
    assert len(new) > 80 and sum(each in held_out for each in new) > 30
