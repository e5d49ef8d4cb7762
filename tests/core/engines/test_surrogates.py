"""The easier problems that the general search solves on the way: one observation, and one step at a time."""

import math
from random import Random

import pytest

import upsynth
from sample_domains import Custom
from upsynth import Choice, Dataset, Grammar, Integer, Node, Prior, Real, Repeat, Rule, noise
from upsynth._engines.search.enumeration.bank import shared_bank
from upsynth._engines.search.inputs import InputFitter, Thoroughness
from upsynth._engines.search.mutations import Mutator
from upsynth._engines.search.running import Example, Runner
from upsynth._engines.search.surrogates.forcing import forced_problem
from upsynth._engines.search.surrogates.generalising import Generaliser
from upsynth._engines.search.values import Hints

SLIPS = noise.each(noise.exceptions(0.02, 8))


def prepared(domain, values):
    objective = upsynth.load_domain(domain).objective({}, None, "")
    return Runner(objective, math.inf), [Example(objective, value) for value in values]


def recurrences(feeds_back=True):
    """Each sequence hides its first term and a number k."""

    def unroll(hidden, term):
        values = [hidden["first"]]
        while len(values) < 9:
            values.append(term((values[-1] if feeds_back else len(values), hidden["k"])))
        return values

    terms = [Rule("last"), Rule("k"), Rule("+", "term", "term"), Rule("*", "term", "term")]
    meanings = {
        "unroll": unroll,
        "last": lambda state: state[0],
        "k": lambda state: state[1],
        "+": lambda state, a, b: (a(state) + b(state)) % 31,
        "*": lambda state, a, b: (a(state) * b(state)) % 31,
    }
    prior = Prior({"first": Integer(0, 30), "k": Integer(1, 4)})
    return Custom(Grammar(sequence=Rule("unroll", "term"), term=terms), meanings, SLIPS, prior)


SQUARE_PLUS_K = Node("unroll", Node("+", Node("*", Node("last"), Node("last")), Node("k")))
SEQUENCE = (5, 28, 12, 23, 5, 28, 12, 23, 5)
"""Each term is the square of the last plus 3, modulo 31."""


def test_teacher_forcing_predicts_each_term_from_the_observed_one_before_it():
    slipped = (*SEQUENCE[:4], 0, *SEQUENCE[5:])
    objective, (example,) = forced_problem(*prepared(recurrences(), [slipped]))
    assert example.holes == [Integer(1, 4)], "the first term only starts the sequence"
    predicted = objective.run(SQUARE_PLUS_K, example.build((3,)))
    assert predicted == [(last * last + 3) % 31 for last in slipped[1:-1]]


def test_there_is_no_forcing_where_no_step_reads_an_earlier_one():
    assert forced_problem(*prepared(recurrences(feeds_back=False), [SEQUENCE])) is None


def test_a_hole_that_the_output_repeats_gets_the_observed_value():
    runner, (example,) = prepared(recurrences(), [SEQUENCE])
    for seed in range(10):
        fitter = InputFitter(runner, Random(seed))
        fitter.load(runner.trees.tree(SQUARE_PLUS_K))
        fit = fitter.fit(example, [fitter.random_input(example)], Thoroughness.FULL)
        assert fit.values == (5, 3)


@pytest.mark.long
def test_a_chaotic_automaton_is_found_with_its_hidden_first_rows():
    def history(row, rule):
        cells = []
        for _ in range(5):
            row = [rule((row, place)) for place in range(len(row))]
            cells += row
        return cells

    rules = [Rule("cell", Integer(-1, 1)), *(Rule(name, "truth", "truth") for name in ("or", "xor"))]
    meanings = {
        "history": history,
        "cell": lambda at, offset: at[0][(at[1] + offset) % 12],
        "or": lambda at, a, b: a(at) | b(at),
        "xor": lambda at, a, b: a(at) ^ b(at),
    }
    domain = Custom(Grammar(all=Rule("history", "truth"), truth=rules), meanings, SLIPS, Prior((Choice([0, 1]),) * 12))
    rule_30 = Node("history", Node("xor", Node("cell", -1), Node("or", Node("cell", 0), Node("cell", 1))))
    objective, rng = upsynth.load_domain(domain).objective({}, None, ""), Random(0)
    rows = [tuple(rng.choices([0, 1], k=12)) for _ in range(4)]
    values = [objective.run(rule_30, row) for row in rows]
    model = upsynth.learn(domain, Dataset.of(values), jobs=0, engine="search", budget=3000)
    assert model.bits.total <= objective.score(rule_30, rows, values).total + 1e-6


def test_a_draft_of_one_observation_is_generalised_to_all():
    """Bars on a strip. One has a hidden place, and the other a hidden length."""

    def bar(state, start, length):
        return {**state, "cells": state["cells"] | set(range(start(state), start(state) + length(state)))}

    grammar = Grammar(
        strip=Rule("strip", Repeat("bar", 3, 1)),
        bar=Rule("bar", "number", "number"),
        number=[Rule("fixed", Integer(0, 19)), Rule("place"), Rule("length")],
    )
    meanings = {
        "strip": lambda hidden, bars: bars({**hidden, "cells": set()})["cells"],
        "bar": bar,
        "fixed": lambda state, number: number,
        "place": lambda state: state["place"],
        "length": lambda state: state["length"],
    }
    prior = Prior({"place": Integer(0, 7), "length": Integer(3, 10)})
    domain = Custom(grammar, meanings, lambda seen, made: 9.0 * len(seen ^ made), prior)
    hidden = [(0, 9), (3, 4), (6, 7), (2, 10), (5, 5)]
    runner, examples = prepared(domain, [frozenset([*range(p, p + 6), *range(15, 15 + n)]) for p, n in hidden])
    rng, trees = Random(0), runner.trees
    mutator, fitter = Mutator(trees, Hints([]), rng), InputFitter(runner, rng)
    generaliser = Generaliser(runner, shared_bank(object(), runner, examples), trees, mutator, examples, rng)
    fitter.load(tree := mutator.grown(trees.start, 0))
    fits = [fitter.evaluate(example, fitter.random_input(example)) for example in examples]
    draft = generaliser.start(tree, fits)
    while generaliser.specialise(draft):
        pass
    _, fits = generaliser.generalise(draft, fits)
    assert [fit.values for fit in fits] == hidden


def test_formulas_that_differ_only_in_the_names_of_their_parameters_behave_alike():
    meanings = {name: lambda at, name=name: at[name] for name in "xab"}
    meanings |= {"+": lambda at, p, q: p(at) + q(at), "*": lambda at, p, q: p(at) * q(at)}
    grammar = Grammar(term=[*map(Rule, "xab"), Rule("+", "term", "term"), Rule("*", "term", "term")])
    prior = Prior({"x": 1.7, "a": Real(-5, 5), "b": Real(-5, 5)})
    runner, (example,) = prepared(Custom(grammar, meanings, noise.gaussian(0.1), prior), [2.0])
    fitter = InputFitter(runner, Random(0))

    def behaviour(slope, intercept):
        tree = runner.trees.tree(Node("+", Node("*", Node(slope), Node("x")), Node(intercept)))
        fitter.load(tree)
        return fitter.reals.behaviour(tree, [(example, (1.0, 2.0))])

    assert behaviour("a", "b") == behaviour("b", "a") != behaviour("a", "a") == behaviour("b", "b")
