"""Each problem's rule is written here again, as a test on the parse of the finished picture."""

import cmath
import math
from collections import Counter
from itertools import combinations, permutations

import pytest

from upsynth import InputError
from upsynth_vision import CONCEPTS, PROBLEMS, generate, parse


def places(scene):
    return [complex(shape.x, shape.y) for shape in scene.shapes]


def kinds(scene):
    return sorted(Counter(shape.id for shape in scene.shapes).values())


def by_kind(scene):
    """The places of each kind's copies, rarest kind first."""
    ids = sorted({shape.id for shape in scene.shapes})
    return sorted(([complex(s.x, s.y) for s in scene.shapes if s.id == i] for i in ids), key=len)


def near(a, b):
    return abs(a - b) < 3


def is_between(a, middle, b):
    along = (middle - a) / (b - a)
    return 0 < along.real < 1 and near(along.imag * abs(b - a), 0)


def on_line(scene):
    return any(is_between(*order) for order in permutations(places(scene)))


def on_square(scene):
    return any(near(c - b, (b - a) * 1j) and near(d - c, a - b) for a, b, c, d in permutations(places(scene)))


def symmetric(scene):
    return all(any(near(128 - a.conjugate(), b) for b in places(scene)) for a in places(scene))


def spans(scene):
    return [abs(a - b) for a, b in by_kind(scene)]


def close_pair(scene):
    return min(combinations(range(3), 2), key=lambda pair: abs(places(scene)[pair[0]] - places(scene)[pair[1]]))


def same_offset(scene):
    (a, b), (c, d) = by_kind(scene)
    return near(c - a, d - b) or near(d - a, c - b)


def equidistant(scene):
    (odd,), copies = by_kind(scene)
    return all(near(abs(a - odd), abs(b - odd)) for a, b in combinations(copies, 2))


def reflected(scene):
    (a, b), copy = places(scene), scene.shapes[1]
    turn = math.remainder(copy.rotation - 2 * math.degrees(cmath.phase(b - a)), 360)
    return copy.id == 0 and copy.mirrored and abs(turn) < 10


RULES = {
    1: (2, lambda s: kinds(s) == [2] and (s.shapes[1].scale, s.shapes[1].rotation) == (1, 0)),
    2: (2, lambda s: s.contains == ((0, 1),) and s.gaps[0][1] < 5),
    3: (4, lambda s: sorted(i for pair in s.borders for i in pair) == [0, 1, 2, 3]),
    4: (2, lambda s: s.contains == ((0, 1),)),
    5: (4, lambda s: kinds(s) == [2, 2]),
    6: (4, lambda s: near(*spans(s))),
    7: (6, lambda s: kinds(s) == [3, 3]),
    8: (2, lambda s: s.contains == ((0, 1),) and abs(s.shapes[1].scale - 0.5) < 0.03),
    9: (3, lambda s: on_line(s) and not is_between(*(places(s)[i] for i in (1, 0, 2)))),
    10: (4, on_square),
    11: (2, lambda s: s.borders == ((0, 1),)),
    12: (3, lambda s: close_pair(s) == (1, 2)),
    13: (4, same_offset),
    14: (3, on_line),
    15: (4, lambda s: on_square(s) and kinds(s) == [4]),
    16: (6, lambda s: symmetric(s) and sum(shape.mirrored for shape in s.shapes) == 3),
    17: (4, equidistant),
    18: (6, symmetric),
    19: (2, lambda s: s.shapes[1].scale < 0.9 and s.shapes[1].rotation == 0),
    20: (2, reflected),
    21: (2, lambda s: s.shapes[1].scale < 0.9 and not s.shapes[1].mirrored),
    22: (3, lambda s: on_line(s) and kinds(s) == [3]),
    23: (3, lambda s: len(s.contains) == 1),
}


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.long
def test_only_positive_pictures_follow_the_rule(problem):
    count, rule = RULES[problem]
    for label, images in generate(problem, 8).items():
        scenes = [parse(image) for image in images]
        assert [(len(scene.shapes), rule(scene)) for scene in scenes] == [(count, label == "positive")] * 8


def test_the_seed_fixes_the_pictures_and_a_larger_count_only_adds():
    def pixels(count, seed):
        return [image.tobytes() for image in generate(7, count, seed)["positive"]]

    assert pixels(2, 1) == pixels(3, 1)[:2]
    assert len({*pixels(3, 1), *pixels(3, 2)}) == 6


@pytest.mark.parametrize(("problem", "count"), [(0, 1), (max(CONCEPTS) + 1, 1), (1, 0), (1, 10_001)])
def test_an_unknown_problem_or_a_bad_count_is_refused(problem, count):
    with pytest.raises(InputError, match="1 to"):
        generate(problem, count)
