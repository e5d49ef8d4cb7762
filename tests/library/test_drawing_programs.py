"""Stage 1: a program for each drawing."""

import cmath
import math
from itertools import combinations, product
from random import Random

import pytest

import upsynth
from sketchbook import FLAG, assert_redrawn, learned, placed, polygon
from upsynth import all_of, ite, not_, total
from upsynth.testing import assert_contracts_hold
from upsynth_library import circle, curve, drawing_of, faces, line, solution_of

TABLE_2 = [circle(4, 3, 9), line(3, 2, 3, 3), line(5, 2, 5, 3), line(3, 4, 5, 4)]


@pytest.mark.parametrize("engine", ["auto", "reference"])
def test_the_face_of_table_2(engine):
    data = upsynth.Dataset.of([drawing_of(TABLE_2)])
    model = upsynth.learn("drawing", data, settings={"grammar": "paper"}, engine=engine, jobs=0)
    assert (model.status, model.bits.total) == ("optimal", 3)
    assert model.text == (
        "((move 4 3 (scale 9 (rotate 0 circle)))\n"
        " (move 4 4 (scale 2 (rotate 2 line)))\n"
        " (move 3 2.5 (scale 1 (rotate 0 (for 2 line)))))"
    )
    assert model.details.json["lambda"]["0"].startswith("set((λ (move 4 3 (scale 9 (rotate 0 circle)) $0)),")
    assert_redrawn(model)


@pytest.mark.parametrize("grammar", ["paper", "extended"])
def test_every_face_is_proven(grammar):
    model = learned("drawing", faces("independent", 60), grammar=grammar)
    assert model.status == "optimal"
    assert_redrawn(model)


def fewest_rows(cells):
    """Unit circles 2 apart: the fewest unbroken rows and columns that hold them all, by brute force."""
    runs = [
        {(x + k * dx, y + k * dy) for k in range(n)}
        for (x, y), (dx, dy), n in product(cells, [(1, 0), (0, 1)], range(1, 5))
    ]
    runs = [run for run in runs if run <= cells]
    runs = {frozenset(run) for run in runs if not any(run < other for other in runs)}
    return next(n for n in range(9) if any(set().union(*chosen) == cells for chosen in combinations(runs, n)))


@pytest.mark.parametrize("seed", range(6))
def test_the_proof_agrees_with_brute_force(seed):
    cells = set(Random(seed).sample(list(product(range(4), repeat=2)), 11))
    model = learned("drawing", [[circle(2 * x, 2 * y, 1) for x, y in cells]], grammar="paper")
    assert (model.status, model.bits.total) == ("optimal", fewest_rows(cells))


def test_table_1_names_the_stroke_that_it_cannot_draw():
    with pytest.raises(upsynth.NoProgramError, match=r"circle about \(0.3, 0\).*grammar=extended"):
        learned("drawing", [[circle(0.3, 0, 1)]], grammar="paper")


@pytest.mark.parametrize(
    "strokes",
    [
        polygon(7, 1.37, 0.2 + 5j),
        [circle(1.1 * i + 0.3 * j, 0.9 * j, 0.2) for i in range(5) for j in range(3)],
        [stroke for k in range(6) for stroke in placed(polygon(3, 0.4, 3), 1, 60 * k)],
        [stroke for k in range(4) for stroke in placed([line(1, 0, 2, 0)], 1, 17 * k)],
        [stroke for k in range(5) for stroke in placed([curve(1, 0, 2, 1, 3, 1, 3, 0)], 1, 72 * k)],
    ],
    ids=["heptagon", "slanted grid", "ring of triangles", "fan", "petals"],
)
def test_extended_loops_step_turn_and_nest(strokes):
    model = learned("drawing", [strokes])
    assert (model.status, model.bits.total) == ("optimal", 1)
    assert_redrawn(model)


def test_what_is_not_proven_is_not_called_optimal():
    model = learned("drawing", [[circle(0, 0, 1), circle(3, 0, 1), circle(7, 1, 1)]])
    assert (model.status, model.bits.total, model.lower_bound) == ("best-found", 2, 1)


def test_another_noise_model_changes_the_program():
    class Forgiving:
        @upsynth.hookimpl
        def upsynth_noise_model(self):
            def bits(observed, output):
                missing = (all_of(not_(v) for s, v in output.items() if drawing_of([s]) == (x,)) for x in observed)
                return total(ite(each, 0.6, 0.0) for each in missing)

            return bits

    data = upsynth.Dataset.of([drawing_of(TABLE_2)])
    model = upsynth.learn("drawing", data, settings={"grammar": "paper"}, overrides=[Forgiving()], jobs=0)
    assert model.text == "((move 3 2.5 (scale 1 (rotate 0 (for 2 line)))))"
    assert (model.status, model.bits.total) == ("optimal", pytest.approx(2.2))


def test_a_missing_or_extra_stroke_is_impossible():
    model = learned("drawing", [FLAG])
    (program,), (drawing,) = model.program.args, solution_of(model).drawings.values()
    for wrong in program[1:], (*program, program[0]._replace(move=9j)):
        assert model.objective.score(upsynth.Node("statements", wrong), [0], [drawing]).noise == math.inf


@pytest.mark.parametrize("domain", ["drawing", "library"])
@pytest.mark.parametrize("grammar", ["paper", "extended"])
def test_the_contracts_hold(domain, grammar):
    assert_contracts_hold(domain, settings={"grammar": grammar}, jobs=0, timeout=60)


def test_rounded_coordinates_still_give_a_row_and_a_round_angle():
    def loop_of(ends):
        strokes = (line(*(round(number, 3) for z in pair for number in (z.real, z.imag))) for pair in ends)
        model = upsynth.learn("drawing", upsynth.Dataset.of([drawing_of(strokes)]), jobs=0)
        ((statement,),) = solution_of(model).programs.values()
        (loop,) = statement.loops
        return loop.times, abs(loop.rotate)

    step, turn = cmath.rect(0.7371, 0.4), cmath.rect(1, cmath.pi / 3)
    assert loop_of((k * step, k * step + 0.3337 + 0.5113j) for k in range(6)) == (6, 0)
    assert loop_of((cmath.rect(0.5, 0.3) * turn**k, cmath.rect(0.9, 0.5) * turn**k) for k in range(6)) == (6, 60)
