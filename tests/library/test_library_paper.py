"""Stages 2 and 3 as the paper has them."""

from collections import Counter
from functools import cache
from itertools import combinations

import pytest

import upsynth
from sketchbook import assert_redrawn, learned
from upsynth_library import And, Or, Statement, circle, drawing_of, faces, grammar_of, solution_of
from upsynth_library.drawing.table import short_program
from upsynth_library.library.paper.experiments import experiment, shares
from upsynth_library.smileys import EYES, GLASSES, MOUTH, face

TYPES = ("line", "circle")


def fragment(drawing):
    return short_program(drawing_of(drawing), None)


def programs(data):
    return Counter(fragment(each.value) for each in data.observations)


def greedy_loss(data, w):
    return learned("library", data, grammar="paper", method="greedy", w=w).bits.total


@cache
def runs(distribution, w):
    return experiment(distribution, [w], 100)[w]


BASE = {fragment(face(kind, kind)) for kind in TYPES}
WHOLE = {fragment(face(kind, kind, True)) for kind in TYPES}


def test_high_learns_the_base_faces_first_and_then_the_glasses():
    high = runs("high", 0.9)
    assert all(set(run.library[:2]) == BASE for run in high)
    assert sum(len(run.library) == 3 for run in high) >= 65
    assert shares(high)[fragment(GLASSES)] >= 0.5


def test_whole_faces_with_glasses_are_learned_only_when_learning_is_cheap():
    for whole in WHOLE:
        assert shares(runs("high", 0))[whole] >= 0.6
        assert shares(runs("high", 0.9)).get(whole, 0) <= 0.15


@pytest.mark.parametrize("w", [0, 0.9, 5, 10])
def test_unitized_learns_both_whole_faces(w):
    assert all(WHOLE.issubset(run.library) for run in runs("unitized", w))


@pytest.mark.parametrize("distribution", ["medium", "low"])
def test_less_correlation_gives_all_four_base_faces(distribution):
    four = {fragment(face(eyes, mouth)) for eyes in TYPES for mouth in TYPES}
    assert sum(four.issubset(run.library) for run in runs(distribution, 0.9)) >= 98


def test_independent_has_no_consistent_subroutine():
    assert 0 < max(shares(runs("independent", 0.9)).values()) <= 0.65


@pytest.mark.parametrize("distribution", ["independent", "low", "medium", "high", "unitized"])
def test_nothing_is_learned_from_exactly_the_cut_off(distribution):
    data = faces(distribution, seed=3)
    found = Counter(
        subset for p in programs(data).elements() for k in range(2, len(p) + 1) for subset in combinations(p, k)
    )
    cut_off = max(n * (len(subset) - 1) / len(subset) for subset, n in found.items())
    for w, learns in (cut_off, False), (cut_off - 1e-6, True):
        model = learned("library", data, grammar="paper", method="greedy", w=w)
        assert bool(model.details.json["library"]) == learns


def test_the_loss_falls_at_each_iteration_and_ends_at_the_score():
    data = faces("independent", 40)
    model = learned("library", data, grammar="paper", method="greedy", w=0.9)
    losses = model.details.json["losses"]
    assert losses[0] == sum(len(program) for program in programs(data).elements())
    assert losses == sorted(set(losses), reverse=True)
    assert len(losses) == len(model.details.json["library"]) + 1
    assert (model.status, model.bits.total) == ("best-found", pytest.approx(losses[-1]))
    assert_redrawn(model)


def test_a_subroutine_calls_an_earlier_one_and_is_charged_in_full():
    drawings = [face("line", "line")] * 20 + [face("line", "line", True)] * 5
    model = learned("library", drawings, grammar="paper", w=0.1)
    assert [line.draw for line in solution_of(model).library.bodies["f2"]] == ["f1", "circle", "circle"]
    assert model.bits.program == pytest.approx(0.1 * (3 + 5))


@pytest.mark.parametrize("distribution", ["low", "medium", "high", "unitized"])
@pytest.mark.parametrize("w", [0.9, 20])
def test_the_engine_proves_the_best_library(distribution, w):
    data = faces(distribution)
    model = learned("library", data, grammar="paper", w=w)
    assert model.status == "optimal"
    assert model.bits.total <= greedy_loss(data, w) + 1e-9
    assert_redrawn(model)


def best_of_up_to_three(counts, w):
    """By brute force. With w = 20 a fourth subroutine cannot pay."""
    fragments = {frozenset(s) for p in counts for k in range(2, len(p) + 1) for s in combinations(p, k)}

    def lines(program, library):
        usable = [each for each in library if each <= set(program)]
        chosen = (calls for k in range(len(usable) + 1) for calls in combinations(usable, k))
        return min(len(calls) + len(set(program).difference(*calls)) for calls in chosen)

    return min(
        w * sum(map(len, library)) + sum(n * lines(program, library) for program, n in counts.items())
        for size in range(4)
        for library in combinations(fragments, size)
    )


def test_the_engine_beats_the_greedy_loop_and_agrees_with_brute_force():
    data = faces("unitized")
    model = learned("library", data, grammar="paper", w=20)
    assert model.bits.total == best_of_up_to_three(programs(data), 20) < greedy_loss(data, 20)


def test_the_reference_engine_agrees():
    data, settings = faces("low", 6, seed=1), {"grammar": "paper", "w": 0.9}
    auto, reference = (
        upsynth.learn("library", data, settings=settings, engine=e, jobs=0) for e in ("auto", "reference")
    )
    assert (reference.status, reference.bits.total) == ("optimal", pytest.approx(auto.bits.total))


def test_explain_writes_a_new_face_with_the_library():
    model = learned("library", faces("high"), grammar="paper", method="greedy", w=0.9)
    new = [face("line", "line", True), face("line", "circle"), drawing_of([circle(0.1, 0, 1)])]
    assert [each.bits for each in upsynth.explain(model, upsynth.Dataset.of(new))] == [2, 3, None]


def test_too_many_subsets_are_refused():
    with pytest.raises(upsynth.InputError, match=r"13 lines.*grammar=extended"):
        learned("library", [[circle(0, 0, r) for r in range(1, 14)]], grammar="paper")


@pytest.mark.parametrize("settings", [{"grammar": "paper", "method": "greedy"}, {"grammar": "paper"}, {}])
@pytest.mark.parametrize("seed", range(5))
def test_the_grammar_has_or_nodes_for_the_eyes_and_the_mouth(settings, seed):
    model = learned("library", faces("high", seed=seed), w=0.9, **settings)
    tree, solution = grammar_of(model), solution_of(model)
    assert isinstance(tree, And)
    choices = [
        {
            tuple((round(s.middle.real, 6), round(s.middle.imag, 6), s.kind) for s in solution.draw([c]))
            for c in p.choices
        }
        for p in tree.parts
        if isinstance(p, Or) and all(isinstance(c, Statement) for c in p.choices)
    ]
    for feature in EYES, MOUTH:
        assert {tuple((s.middle.real, s.middle.imag, s.kind) for s in each) for each in feature.values()} in choices


def test_samples_are_faces_that_mix_the_eyes_and_the_mouths():
    model = learned("library", faces("high"), grammar="paper", w=0.9)
    every = {face(eyes, mouth, glasses) for eyes in TYPES for mouth in TYPES for glasses in (False, True)}
    drawn = set(upsynth.sample(model, 200))
    assert face("line", "circle") in drawn
    assert drawn <= every


@pytest.mark.parametrize(("fuzz", "kind"), [(0.1, And), (0, Or)])
def test_prefixes_match_fuzzily(fuzz, kind):
    drawings = [[circle(0, 0, 10), circle(5, 0, 1)], [circle(0.5, 0, 10.5), circle(5.05, 0, 1.05)]]
    assert isinstance(grammar_of(learned("library", drawings, fuzz=fuzz, w=10)), kind)
