"""Samples of the extended grammar hold together."""

from itertools import combinations

import pytest

import upsynth
from sketchbook import DRAWINGS, FLAG, learned, needs_data, placed, polygon
from upsynth_library import Library, circle, coherence, faces, line, read
from upsynth_library.library.sampling import _fits
from upsynth_library.statements import stroke_by_stroke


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


def test_what_was_inside_stays_inside():
    def fits(*drawings):
        return _fits(Library(), *map(stroke_by_stroke, drawings))

    assert fits(RING, BOX, SPOT, [])
    assert not fits(RING, BOX[:3], SPOT, [])


def test_the_measure_agrees_with_a_count_of_the_faces():
    model = learned("library", faces("high"), novelty=0.5)
    data, drawn = {ink(x.value) for x in model.observations}, list(map(ink, upsynth.sample(model, 200)))
    together = {pair for each in data for pair in combinations(sorted(each), 2)}
    assert coherence(model, 200)["sample"] == {
        "together": sum(together.issuperset(combinations(sorted(each), 2)) for each in drawn) / 200,
        "new": sum(each not in data for each in drawn) / 200,
    }
    assert coherence(model, 200)["independent"]["together"] == pytest.approx(0.5, abs=0.1)


@needs_data
def test_most_samples_of_icons_have_parts_that_occur_together_and_some_are_new():
    found = coherence(learned("library", read(DRAWINGS / "icons")), 500)
    assert found["independent"]["together"] < 0.9 < found["sample"]["together"]
    assert found["sample"]["new"] > 0.04
