"""The stepwise back end finds the optimum that brute force and the reference engine do."""

import math
from random import Random

import numpy as np
import pytest

import upsynth
from brute_force import shortest
from upsynth import Choice, Dataset, Grammar, Permutation, Prior, Repeat, Rule, Sketch, hookimpl, transition, vectorized
from upsynth._engines import routes
from upsynth._engines.stepwise import branch_and_bound
from upsynth._engines.stepwise.branch_and_bound import BranchAndBoundParameters


@transition
def _guess(last, number):
    return (number, number) if number != last else None


@transition
def _climb(last):
    return (last + 1, last + 1) if last < 3 else None


@vectorized
def _error(bag, guess, place, shift):
    miss = np.abs(np.array(bag)[place] - shift - guess)
    return np.where(miss > 1, np.inf, 2.5 * miss)


@vectorized
def _toll(guess):
    return 0.3 * guess


class Tunes:
    """Each observation is a bag of numbers that holds a tune of three, perhaps shifted, and others besides."""

    solver = "stepwise"

    @hookimpl
    def upsynth_grammar(self):
        step = [Rule("guess", Choice(range(4))), Rule("climb")]
        return Sketch(Grammar(tune=Rule("tune", Repeat("step", 3, 3)), step=step), solver=self.solver)

    @hookimpl
    def upsynth_denotation(self):
        return {"tune": lambda hidden, steps: (steps.scan(0), *hidden), "guess": _guess, "climb": _climb}

    @hookimpl
    def upsynth_noise_model(self):
        return lambda bag, out: upsynth.total(_error(bag, *pair, out[2]) for pair in zip(out[0], out[1], strict=True))

    @hookimpl
    def upsynth_input_prior(self):
        return Prior(
            lambda bag: (Permutation(len(bag), length=3), Choice((0, 2), lambda shift: 1 + shift)),
            drawn=lambda bag, out: upsynth.total(map(_toll, out[0])),
        )


class Entangled(Tunes):
    """One cost looks at two steps, which the back end cannot take."""

    @hookimpl
    def upsynth_noise_model(self):
        plain = super().upsynth_noise_model()
        return lambda bag, out: plain(bag, out) + vectorized(lambda a, b: abs(a - b))(*out[0][:2])


def bags(seed):
    rng = Random(seed)
    found = [tuple(rng.choices(range(6), k=rng.choice((3, 4)))) for _ in range(3)]
    return [*found, found[0]]


def learned(domain, values, **options):
    try:
        model = upsynth.learn(domain, Dataset.of(values), jobs=0, **options)
    except upsynth.NoProgramError as error:
        assert error.proven
        return math.inf
    assert model.status == "optimal"
    return model.bits.total


@pytest.mark.parametrize("first_width", [1, 1500])
@pytest.mark.parametrize("seed", range(8))
def test_it_proves_the_optimum_alone(seed, first_width, monkeypatch):
    monkeypatch.setattr(branch_and_bound, "PARAMETERS", BranchAndBoundParameters(first_width=first_width))
    monkeypatch.delattr(routes, "unknown_program")  # Any other back end would need it.
    assert learned(Tunes(), bags(seed)) == pytest.approx(shortest(Tunes(), bags(seed)), abs=1e-3)


def test_it_proves_that_no_program_fits(monkeypatch):
    monkeypatch.delattr(routes, "unknown_program")
    assert learned(Tunes(), [(0, 1, 2), (9, 9, 9)]) == math.inf


@pytest.mark.parametrize("seed", range(3))
def test_the_same_hooks_run_on_the_reference_engine(seed):
    assert learned(Tunes(), bags(seed), engine="reference") == pytest.approx(shortest(Tunes(), bags(seed)), abs=1e-3)


def test_hooks_of_another_form_go_to_another_back_end():
    assert learned(Entangled(), bags(1)) == pytest.approx(shortest(Entangled(), bags(1)), abs=1e-3)


@pytest.mark.parametrize("seed", range(8))
def test_a_search_that_lacks_memory_claims_no_more_than_it_has_shown(seed, monkeypatch):
    monkeypatch.setattr(branch_and_bound, "PARAMETERS", BranchAndBoundParameters(most_cells=200))
    best = shortest(Tunes(), bags(seed))
    try:
        model = upsynth.learn(Tunes(), Dataset.of(bags(seed)), jobs=0)
    except upsynth.NoProgramError as error:
        assert not error.proven or best == math.inf
    else:
        assert model.lower_bound - 1e-3 <= best <= model.bits.total + 1e-3


def test_explain_finds_the_cheapest_input():
    model = upsynth.learn(Tunes(), Dataset.of([(1, 2, 3)] * 3), jobs=0)
    (found,) = upsynth.explain(model, Dataset.of([(5, 9, 3, 4)]))
    assert model.program.args[0] == (upsynth.Node("climb"),) * 3
    assert found.input == ((2, 3, 0), 2)
    assert found.bits == pytest.approx(math.log2(24) + 3 + 0.3 * 6)


def test_a_partial_permutation_takes_only_distinct_numbers_in_range():
    hole = Permutation(4, length=2)
    assert [hole.cost(value) for value in hole.values()] == [math.log2(12)] * 12
    assert {hole.cost(value) for value in [(1, 1), (0, 4), (0,), (0, 1, 2)]} == {math.inf}
