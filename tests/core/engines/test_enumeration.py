"""Bottom-up enumeration, the three scorers, and what the search finds with them."""

import math
from collections.abc import Callable
from random import Random
from typing import Annotated, TypeVar

import numpy as np
import pytest

import upsynth
from sample_domains import Custom
from upsynth import Dataset, Grammar, Integer, Language, Prior, Repeat, Rule, Sketch, noise
from upsynth._engines.search.enumeration.arrays import ArrayScorer
from upsynth._engines.search.enumeration.bank import shared_bank
from upsynth._engines.search.enumeration.columns import ColumnScorer
from upsynth._engines.search.enumeration.scoring import Candidates, HookScorer
from upsynth._engines.search.enumeration.templates import Templates
from upsynth._engines.search.exhaustion import runs_needed
from upsynth._engines.search.running import IMPOSSIBLE, Example, Runner

T = TypeVar("T")


def add(a: int, b: int) -> int:
    return a + b


def times(a: int, b: int) -> int:
    return a * b


def gap(a: int, b: int) -> int:
    return a - b if a > b else b - a


def mod(a: int, modulus: Annotated[int, Integer(2, 9)]) -> int:
    return a % modulus


def is_even(n: int) -> bool:
    return n % 2 == 0


def iterate(step: Callable[[int], int], start: int) -> list[int]:
    values = [start]
    while len(values) < 6:
        values.append(min(999, step(values[-1])))
    return values


def cons(item: T, items: list[T]) -> list[T]:
    return [item, *items]


def head(items: list[T]) -> T:
    return items[0]


def tail(items: list[T]) -> list[T]:
    return items[1:]


def reverse(items: list[T]) -> list[T]:
    return items[::-1]


def is_empty(items: list[T]) -> bool:
    return not items


def keep(test: Callable[[T], bool], items: list[T]) -> list[T]:
    return [item for item in items if test(item)]


def empty() -> list[T]:
    return []


HIDDEN = {"start": Integer(0, 15), "k": Integer(1, 4)}
LIST_FUNCTIONS = [cons, head, tail, reverse, keep, empty, is_even, add]
LISTS = Language(LIST_FUNCTIONS, input=list[int], output=list[int], constants={int: Integer(0, 99)})
INPUTS = [Random(seed).sample(range(100), 3 + seed % 4) for seed in range(10)]


def sequences(noise_model):
    functions = [add, times, gap, mod, is_even, iterate]
    return Language(functions, output=list[int], hidden=HIDDEN, constants={int: Integer(1, 4)}, noise=noise_model)


def prepared(domain, values):
    objective = upsynth.load_domain(domain).objective({}, 7.0, "")
    runner, examples = Runner(objective, math.inf), [Example(objective, value) for value in values]
    return runner, examples, shared_bank(object(), runner, examples)


def learn(domain, values, **options):
    return upsynth.learn(domain, Dataset.of(values), **{"jobs": 0, "budget": 400_000} | options)


def test_the_bank_has_each_behaviour_once_and_misses_none():
    language = Language([add, times], input=int, output=int, constants={int: [1, 2]})
    runner, examples, bank = prepared(language, [(n, n) for n in range(6)])
    behaviours = [tuple(entry.values) for entry in bank.pool("<int>", 14).entries]
    assert len(behaviours) == len(set(behaviours)) > 30
    for tree, _ in runner.trees.within(12, lambda hole, most: hole.values()):
        run = runner.bind_part("", tree)
        assert tuple(run(example.build(())) for example in examples) in behaviours


def neighbours(language, runner, bank, text):
    """A few random candidates for each template of a program."""
    tree, rng, groups = runner.trees.tree(language.parse(text)), np.random.default_rng(0), []
    templates = Templates(runner.trees, bank.rule_costs, tree, runner.trees.bits(tree))
    for template in [*templates.neighbourhood(), *templates.whole_programs()]:
        pools = [bank.pool(part, 11) for part in template.blanks]
        if all(pool.entries for pool in pools):
            choices = np.array([rng.integers(len(pool.entries), size=20) for pool in pools], dtype=np.intp)
            groups.append(Candidates(template, pools, choices.T if pools else np.zeros((1, 0), dtype=np.intp)))
            assert groups[-1].bits() == pytest.approx(list(map(runner.trees.bits, groups[-1].trees())))
    return groups


def test_columns_cost_what_the_hooks_do():
    runner, examples, bank = prepared(LISTS, [(xs, xs[1:]) for xs in INPUTS])
    groups = neighbours(LISTS, runner, bank, "keep(lambda a: is_even(add(a, head(x))), tail(x))")
    expected = HookScorer(runner).costs(groups, examples[0], [()])
    costs = ColumnScorer(runner, bank).costs(groups, examples[0], [()])
    possible = expected < IMPOSSIBLE
    assert possible.sum() > 500 and costs[possible] == pytest.approx(expected[possible])


@pytest.mark.parametrize("item_noise", [noise.exceptions(0.05, 10), noise.absolute_error(20)])
def test_arrays_cost_what_the_hooks_do(item_noise):
    language = sequences(noise.each(item_noise))
    runner, (example,), bank = prepared(language, [(3, 7, 15, 31, 63, 127)])
    groups = neighbours(language, runner, bank, "iterate(lambda a: mod(a, 5) if is_even(a) else gap(a, k), start)")
    scorer = ArrayScorer.for_language(runner, example)
    for inputs in ([(3, 1)], [(4, 2)]):
        expected = HookScorer(runner).costs(groups, example, inputs)
        assert scorer.costs(groups, example, inputs) == pytest.approx(expected, rel=1e-6)


def test_arrays_are_not_used_for_functions_that_they_would_get_wrong():
    def first_above(step: Callable[[int], int], n: int) -> int:
        return n if step(n) > n else 0

    def kind(n: int) -> int:
        return 1 if type(n) is int else 2

    for function in (first_above, kind):
        runner, (example,), _ = prepared(Language([function], input=int, output=int), [(3, 4)])
        assert ArrayScorer.for_language(runner, example) is None


@pytest.mark.long
def test_a_recurrence_with_hidden_inputs_is_found_in_arrays():
    language, rng = sequences(noise.each(noise.exceptions(0.02, 10))), Random(0)
    run = language.function(text := "iterate(lambda a: mod(add(times(a, k), 1), 7), start)")
    values = [run(rng.randrange(16), rng.randint(1, 4)) for _ in range(12)]
    model = learn(language, values)
    assert model.bits.noise < 3 and model.bits.program <= language.bits(text) + 1e-6


@pytest.mark.parametrize(
    ("text", "budget"),
    [
        ("cons(83, cons(17, cons(61, cons(42, cons(95, empty())))))", 1_000_000),
        ("reverse(x) if is_even(head(x)) else cons(57, tail(x))", 400_000),
    ],
)
def test_constants_come_from_the_outputs_and_conditionals_from_partial_programs(text, budget):
    run = LISTS.function(text)
    model = learn(LISTS, [(xs, run(xs)) for xs in INPUTS], budget=budget)
    assert model.bits.noise < 2 and model.bits.program <= LISTS.bits(text) + 1e-6


@pytest.mark.long
def test_a_recursive_function_is_found():
    language = Language([head, tail, is_empty, add], input=list[int], output=int, constants={int: [0]}, recursion=8)
    model = learn(language, [(xs[:n], sum(xs[:n])) for n, xs in zip([0, 1, 2, 3] * 2, INPUTS, strict=False)])
    assert language.function(model.text)([5, 6, 7, 8, 9, 10]) == 45


def test_it_stops_soon_after_an_exact_fit():
    model = learn(LISTS, [(xs, [x for x in xs if x % 2 == 0][::-1][1:]) for xs in INPUTS], budget=None)
    assert model.bits.noise < 2 and model.stopped == "finished" and 0 < model.programs_tried < 500_000


def test_a_library_may_hold_a_whole_program():
    language = Language([head, tail, reverse, cons], input=list[int], output=list[int], constants={})
    tasks = [Dataset.of([(xs, xs[1:][::-1]) for xs in INPUTS[first::3]]) for first in range(3)]
    library = upsynth.learn_library(language, tasks, jobs=0, rounds=2, timeout=80).library
    model = learn(language, [(xs, xs[::-1][1:]) for xs in INPUTS], library=library, budget=20_000)
    grammar = model.objective.sketch.grammar
    assert len(grammar.productions[grammar.start]) > 1 and model.bits.noise < 2


def test_a_budget_gives_one_result_on_any_number_of_workers():
    rng = Random(0)
    values = [(xs, rng.sample(xs, 2)) for xs in INPUTS]
    alone, shared = (learn(LISTS, values, budget=60_000, jobs=jobs) for jobs in (0, 3))
    assert (alone.program, alone.programs_tried) == (shared.program, shared.programs_tried)
    assert 60_000 <= alone.programs_tried < 130_000 and "stopped at its budget of 60,000" in alone.notes[0]


def counting(**bounds):
    grammar = Grammar(n=[Rule("zero"), Rule("next", "n")])
    meanings = {"zero": lambda _: 0, "next": lambda state, n: n(state) + 1}
    return Custom(Sketch(grammar, **bounds), meanings, noise.exceptions(0.01, 20), Prior())


@pytest.mark.parametrize("engine", ["auto", "search"])
def test_no_default_depth_hides_the_answer(engine):
    model = learn(counting(), [7, 7], engine=engine)
    assert (model.text.count("next"), model.status, model.notes) == (7, "optimal", ())


def test_the_reference_engine_proves_nothing_without_a_depth():
    model = learn(counting(), [7, 7], engine="reference")
    assert model.status == "best-found" and "states no depth" in model.notes[-1]


def test_a_bound_that_the_program_reaches_is_named():
    assert "'n' nests 3 deep, which is the sketch's depth" in learn(counting(depth=3), [2, 2]).notes[0]
    grammar = Grammar(all=Rule("all", Repeat("step", 4)), step=Rule("up"))
    domain = Custom(grammar, {"all": lambda n, up: up(n), "up": lambda n: n + 1}, noise.absolute_error(1), Prior(0))
    assert "'step' is repeated 4 times" in learn(domain, [9]).notes[0]


def test_programs_of_any_depth_are_counted_for_a_proof():
    runner, examples, _ = prepared(Language([add, times], input=int, output=int, constants={int: [1, 2]}), [(1, 1)])
    listed = sum(1 for _ in runner.trees.within(16, lambda hole, most: hole.values()))
    assert listed <= runs_needed(runner, examples, 16) / 21 < 3 * listed


def test_formulas_that_fit_equally_well_are_all_alternatives():
    meanings = {str(power): lambda x, scale, power=power: scale * x**power for power in (1, 2, 3)}
    grammar = Grammar(formula=[Rule(name, upsynth.Real(0, 9)) for name in meanings])
    domain = Custom(grammar, meanings, lambda pair, made: 20 * (pair[1] - made) ** 2, Prior(lambda pair: pair[0]))
    model = learn(domain, [(1, 5.0), (1, 5.2), (0, 0)], top=3, engine="search", budget=None)
    assert {other.program.rule for other in model.alternatives} == set(meanings)
