"""Programs that call `flip` and `choose`, against an enumeration of every trace."""

import math
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import product
from random import Random
from typing import Literal

import pytest

import upsynth
from upsynth import Choice, Dataset, Grammar, InputError, Integer, Language, Prior, Rule, Sketch, hookimpl, noise
from upsynth._domain.randomness import makes_choices
from upsynth._engines.search.mutations import Mutator
from upsynth._engines.search.trees import TreeGrammar
from upsynth._engines.search.values import Hints
from upsynth._objective.choices import choosing_with


def every_trace(run, most=300):
    """The probability of each output, by recursion on the choices; None if there are too many traces."""

    class Unplanned(BaseException):
        pass

    outputs, plans = Counter(), [((), 1.0)]
    for plan, probability in plans:
        remaining = iter(plan)

        def chooser(probabilities, remaining=remaining):
            if (choice := next(remaining, None)) is None:
                raise Unplanned(probabilities)
            return choice

        try:
            with choosing_with(chooser):
                outputs[repr(run())] += probability
        except Unplanned as stop:
            plans += [((*plan, i), probability * p) for i, p in enumerate(stop.args[0]) if p]
        except Exception:
            continue
        if len(plans) > most:
            return None
    return outputs


def coin(p: Literal[0.25, 0.5]) -> bool:
    return upsynth.flip(p)


def die() -> int:
    return upsynth.choose([0, 1, 2], [1, 2, 5])


def pick(items: list[int]) -> int:
    return upsynth.choose(items)


def push(item: int, items: list[int]) -> list[int]:
    return [item, *items]


def rest(items: list[int]) -> list[int]:
    _, *others = items
    return others


def each(change: Callable[[int], int], items: list[int]) -> list[int]:
    return [change(item) for item in items]


def perhaps(make: Callable[[], list[int]]) -> list[int]:
    return make() if upsynth.flip(0.75) else []


def concat(first: str, second: str) -> str:
    return first + second


def objective_of(domain, context=None):
    domain = upsynth.load_domain(domain)
    return domain.objective({}, context, domain.sketches({}, context)[0])


@pytest.mark.parametrize("options", [{}, {"recursion": 2}, {"recursion": 1, "definitions": {"n": die, "m": pick}}])
def test_a_typed_programs_distribution_is_the_sum_over_its_traces(options):
    language = Language([coin, die, pick, push, rest, each, perhaps], input=list[int], output=list[int], **options)
    objective, hidden, compared = objective_of(language, 2.0), {"x": (1, 2)}, 0
    trees = TreeGrammar(objective.sketch)
    mutator = Mutator(trees, Hints([]), Random(0))
    assert objective.lifter()
    for _ in range(200):
        program = trees.node(mutator.grown(trees.start, 3))
        text = objective.sketch.grammar.show(program)
        assert language.parse(text) == program
        if (expected := every_trace(partial(objective.run, program, hidden))) is not None:
            found = objective.runner(program)(hidden).value
            probabilities = dict(zip(map(repr, found.outputs), found.probabilities, strict=True))
            assert probabilities == pytest.approx(expected), text
            compared += len(expected) > 1
    assert compared > 40


def test_a_printed_program_with_definitions_runs_as_python():
    language = Language([push, coin], input=list[int], output=list[int], definitions={"n": die}, recursion=3)
    text = "(recurse := lambda x: (n := die(), push(n, push(n, x)))[-1])"
    assert language.upsynth_grammar().grammar.show(language.parse(text)) == text
    for function in eval(text, dict(language.functions)), language.function(text):
        assert every_trace(partial(function, [])) == {"[0, 0]": 1 / 8, "[1, 1]": 2 / 8, "[2, 2]": 5 / 8}
    with pytest.raises(InputError, match="1 definitions"):
        language.parse("push(n, x)")


class Coins:
    """The number of heads in some flips, plus a hidden offset. A side constraint may forbid zero."""

    def __init__(self, offsets=0):
        self.offsets = offsets

    @hookimpl
    def upsynth_grammar(self):
        parts = Integer(1, 6), Choice([0.25, 0.5, 0.75])
        return Grammar(program=[Rule("heads", *parts), Rule("some_heads", *parts)])

    @hookimpl
    def upsynth_denotation(self):
        return {
            "heads": lambda offset, flips, p: (offset or 0) * 10 + self.heads(flips, p),
            "some_heads": lambda _, flips, p: upsynth.such_that(heads := self.heads(flips, p), heads > 0),
        }

    def heads(self, flips, p):
        return sum(upsynth.flip(p) for _ in range(flips))

    @hookimpl
    def upsynth_noise_model(self):
        return noise.exceptions(0.01, 5)

    @hookimpl
    def upsynth_input_prior(self):
        return Prior(Integer(0, self.offsets) if self.offsets else None)


def binomial_bits(value, flips, p, least=0):
    chances = {k: math.comb(flips, k) * p**k * (1 - p) ** (flips - k) for k in range(least, flips + 1)}
    return -math.log2(sum(chance * (0.99 if k == value else 0.01 / 32) for k, chance in chances.items()))


HEADS = Dataset.of([1, 2, 3, 4], [5, 21, 42, 32])


def test_a_finite_grammar_is_proven_at_the_optimum_of_brute_force(tmp_path):
    totals = [
        math.log2(36) + sum(seen.count * binomial_bits(seen.value, *form) for seen in HEADS.observations)
        for form in product(range(1, 7), [0.25, 0.5, 0.75], [0, 1])
    ]
    model = upsynth.learn(Coins(), HEADS, jobs=0)
    assert (model.text, model.status) == ("heads(4, 0.75)", "optimal")
    assert model.bits.total == pytest.approx(min(totals))
    upsynth.save(model, tmp_path / "model.json")
    model = upsynth.load(tmp_path / "model.json", Coins())
    assert model.status == "optimal"
    bits = [found.bits for found in upsynth.explain(model, Dataset.of([0, 9]))]
    assert bits == pytest.approx([binomial_bits(0, 4, 0.75), binomial_bits(9, 4, 0.75)])
    (completion,) = upsynth.complete(model, Dataset.of([None]))
    assert (completion.answers[0].value, completion.answers[0].probability) == (3, pytest.approx(27 / 64))
    samples = upsynth.sample(model, 2000, seed=1)
    assert samples == upsynth.sample(model, 2000, seed=1)
    assert samples.count(4) / 2000 == pytest.approx(81 / 256, abs=0.04)
    assert "heads(4, 0.75)" in upsynth.report(model)


def test_random_choices_work_beside_a_hidden_input():
    data = Dataset.of([2, 3, 4, 12, 13, 14], [10, 21, 16, 11, 21, 16])
    model = upsynth.learn(Coins(offsets=1), data, jobs=0)
    assert (model.text, model.inputs, model.status) == ("heads(4, 0.75)", (0, 0, 0, 1, 1, 1), "optimal")


def test_the_reference_engine_refuses_random_choices():
    with pytest.raises(InputError, match="random choices"):
        upsynth.learn(Coins(), HEADS, engine="reference", jobs=0)


class Brackets:
    """A finite grammar whose programs have endless traces."""

    @hookimpl
    def upsynth_grammar(self):
        return Sketch(Grammar(program=[Rule("nested", Choice([0.25, 0.5])), Rule("balanced")]))

    @hookimpl
    def upsynth_denotation(self):
        def nested(_, p):
            return "ab" if upsynth.flip(p) else "a" + nested(_, p) + "b"

        def balanced(_):
            return "" if upsynth.flip(0.6) else "(" + balanced(_) + ")" + balanced(_)

        return {"nested": nested, "balanced": balanced}

    @hookimpl
    def upsynth_noise_model(self):
        return noise.exact()

    @hookimpl
    def upsynth_input_prior(self):
        return Prior()


def test_no_proof_rests_on_dropped_traces_and_explain_reaches_past_them():
    model = upsynth.learn(Brackets(), Dataset.of(["ab", "aabb", "aaabbb"], [4, 2, 1]), jobs=0, budget=40)
    assert (model.text, model.status, model.lower_bound) == ("nested(0.5)", "best-found", None)
    strings = ["a" * n + "b" * n for n in (30, 90)]
    bits = [found.bits for found in upsynth.explain(model, Dataset.of([*strings, "aab"]))]
    assert bits == [pytest.approx(30), pytest.approx(90), None]


def test_explain_finds_the_one_trace_of_a_long_string_among_very_many():
    model = upsynth.learn(Brackets(), Dataset.of(["", "()", "(())", "()()"], [6, 2, 1, 1]), jobs=0, budget=40)
    text = "(()(()))()((())()(()()))(())()((()))"
    (found,) = upsynth.explain(model, Dataset.of([text]))
    assert found.bits == pytest.approx(-18 * math.log2(0.4) - 19 * math.log2(0.6))


def test_a_recursive_generator_is_learned_from_strings():
    language = Language(
        [coin, concat], output=str, constants={str: ["a", "b", "ab"]}, recursion=40, noise=noise.prefix(0.01, 1.6)
    )
    data = Dataset.of(["a" * n + "b" * n for n in range(1, 8)], [64, 32, 16, 8, 4, 2, 1])
    model = upsynth.learn(language, data, jobs=0, budget=8000)
    (found,) = upsynth.explain(model, Dataset.of(["a" * 30 + "b" * 30]))
    assert found.bits == pytest.approx(30, abs=0.1), model.text


def test_the_prefix_model_gives_the_same_bits_in_bulk_and_is_a_code():
    model = noise.prefix(0.2, math.log2(3))
    strings = ["".join(letters) for length in range(7) for letters in product("ab", repeat=length)]
    table = model.upsynth_bulk(strings, strings[:9])
    for output, row in zip(strings, table, strict=False):
        assert list(row) == pytest.approx([model(observed, output) for observed in strings])
        assert 0.8 < sum(2.0**-row) <= 1
    assert model((1, 2), [1, 3]) == model("ab", "aa")


def test_choices_are_found_through_helpers_but_not_by_name_alone():
    import numpy as np

    def importing(_):
        from upsynth import choose

        return choose("ab")

    table = {"die": die}
    assert all(makes_choices([meaning]) for meaning in (importing, lambda _: table["die"](), partial(coin, 0.5)))
    assert not makes_choices([lambda state: np.flip(state), lambda state: upsynth.total(state), concat])


@pytest.mark.parametrize(
    "call", [lambda: upsynth.flip(1.5), lambda: upsynth.choose([]), lambda: upsynth.choose("ab", [1])]
)
def test_impossible_choices_are_refused(call):
    with pytest.raises(ValueError, match="needs"):
        call()
