import math

import pytest

import upsynth
from upsynth import Choice, Grammar, Integer, Node, Opaque, Pricing, Prior, Repeat, Rule, hookimpl

WORD = Opaque(lambda word: 5 * len(word) if word else math.inf)


class Words:
    @hookimpl
    def upsynth_grammar(self):
        return Grammar(
            start=Rule("all", Repeat("item", 3)),
            item=[Rule("number", Integer(1, 8)), Rule("pair", "sign", WORD, bits=4)],
            sign=Rule("sign", Choice("+-")),
        )

    @hookimpl
    def upsynth_denotation(self):
        return dict.fromkeys(["all", "number", "pair", "sign"], lambda *_: None)

    @hookimpl
    def upsynth_noise_model(self):
        return lambda observed, output: 0.1 * abs(observed - output) if output else math.inf

    @hookimpl
    def upsynth_input_prior(self):
        return Prior(Opaque(len))


@pytest.fixture
def objective():
    return upsynth.load_domain(Words).objective({}, None, "")


def test_a_whole_program_costs_what_the_sketch_says(objective):
    program = Node("all", (Node("number", 3), Node("pair", Node("sign", "+"), "ab")))
    assert Pricing(objective).program(program) == objective.sketch.program_bits(program) == 2 + (1 + 3) + (4 + 1 + 10)


def test_a_part_is_priced_alone_and_without_what_is_left_out(objective):
    pricing = Pricing(objective)
    assert pricing.part("item", Node("number", 3)) == 4
    assert pricing.part("item", Node("pair", ..., "ab")) == 14
    assert pricing.part("item", Node("pair", ..., ...)) == 4
    assert pricing.part(WORD, "abc") == 15
    assert pricing.program(Node("all", (..., ...))) == 2


@pytest.mark.parametrize(
    "program",
    [Node("all", (...,) * 4), Node("all", (Node("number", 9),)), Node("all", (Node("sign", "+"),)), Node("all")],
)
def test_what_the_grammar_forbids_has_a_finite_price(objective, program):
    assert Pricing(objective).program(program) == Pricing(objective).program(program, over=7) == Pricing.FORBIDDEN


def test_marginal_prices_are_exact_and_above_zero(objective):
    pricing = Pricing(objective)
    assert pricing.input(0, "abc", over=pricing.input(0, "a")) == 2
    assert pricing.noise(4, 1, over=pricing.noise(4, 2)) == pricing.noise(4, 2, over=pricing.noise(4, 3)) == 0.1
    assert pricing.input(0, "a", over=pricing.input(0, "abc")) == Pricing.LEAST > 0


def test_a_forbidden_baseline_is_not_subtracted(objective):
    pricing = Pricing(objective)
    assert pricing.part(WORD, "a", over=pricing.part(WORD, "")) == 5
