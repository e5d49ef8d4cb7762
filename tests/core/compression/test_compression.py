"""The compressor, against a plain recursive search for the shortest way to write a tree."""

import math
import time
from functools import cache
from random import Random

import pytest

from upsynth import Compressor, Prices, Trees

ARITIES = {"f": 2, "g": 1, "h": 3, "a": 0, "b": 0, "c": 0}
PRICE = {"f": 2.0, "g": 1.0, "h": 3.5, "a": 1.0, "b": 4.0, "c": 2.25}
PRICES = Prices(PRICE.get, lambda root: 1.5, parameter=1.0, subroutine=2.0, weight=0.5)


def random_tree(rng, depth, idioms=()):
    if idioms and rng.random() < 0.5:
        return filled(rng.choice(idioms), [random_tree(rng, depth - 2) for _ in range(2)])
    label = rng.choice("fghab" if depth > 0 else "abc")
    return (label, *(random_tree(rng, depth - 1, idioms) for _ in range(ARITIES[label])))


def corpus(seed):
    rng = Random(seed)
    idioms = [("h", ("#0",), random_tree(rng, 2), ("f", ("#1",), (rng.choice(["#0", "b"]),))) for _ in range(3)]
    return [random_tree(rng, 4, idioms) for _ in range(25)]


def is_parameter(label):
    return isinstance(label, str) and label.startswith("#")


def filled(body, arguments):
    if is_parameter(body[0]):
        return arguments[int(body[0][1:])]
    return (body[0], *(filled(child, arguments) for child in body[1:]))


def expanded(tree, bodies):
    children = [expanded(child, bodies) for child in tree[1:]]
    return filled(expanded(bodies[tree[0]], bodies), children) if isinstance(tree[0], int) else (tree[0], *children)


def price(tree):
    own = 1.5 if isinstance(tree[0], int) else PRICE.get(tree[0], 1.0)
    return own + sum(map(price, tree[1:]))


def matches(pattern, tree, bound):
    if is_parameter(pattern[0]):
        return bound.setdefault(pattern[0], tree) == tree
    return pattern[0] == tree[0] and all(matches(*pair, bound) for pair in zip(pattern[1:], tree[1:], strict=True))


@cache
def least(tree, patterns):
    ways = [PRICE.get(tree[0], 1.0) + sum(least(child, patterns) for child in tree[1:])]
    for pattern in patterns:
        if matches(pattern, tree, bound := {}):
            ways.append(1.5 + sum(least(argument, patterns) for argument in bound.values()))
    return min(ways)


def stored(trees, tree):
    return trees.add(tree[0], tuple(stored(trees, child) for child in tree[1:]))


def nested(trees, tree):
    return (trees.labels[tree], *(nested(trees, child) for child in trees.children[tree]))


def compress(programs, prices=PRICES, effort=0.2, tasks=None):
    trees = Trees()
    compressor = Compressor(trees, [stored(trees, tree) for tree in programs], prices, tasks=tasks)
    *_, found = compressor.search(math.inf, effort)
    return [[nested(trees, tree) for tree in part] for part in found]


@pytest.mark.parametrize("seed", range(6))
def test_every_program_and_body_is_right_and_as_short_as_the_library_allows(seed):
    programs = corpus(seed)
    bodies, rewritten = compress(programs)
    patterns = tuple(expanded(body, bodies) for body in bodies)
    assert [expanded(tree, bodies) for tree in rewritten] == programs
    assert list(map(price, rewritten)) == [least(tree, patterns) for tree in programs]
    for number, (body, pattern) in enumerate(zip(bodies, patterns, strict=True)):
        assert price(body) == least(pattern, patterns[:number] + patterns[number + 1 :])
        assert expanded(body, bodies[:number]) == pattern
    total = sum(map(price, rewritten)) + sum(2 + 0.5 * price(body) for body in bodies)
    assert total < 0.7 * sum(map(price, programs))


def test_new_programs_are_rewritten_at_their_shortest():
    programs = corpus(7)
    bodies, _ = compress(programs[:15])
    patterns, trees = tuple(expanded(body, bodies) for body in bodies), Trees()
    compressor = Compressor(trees, [stored(trees, tree) for tree in programs[15:]], PRICES)
    rewritten = [nested(trees, tree) for tree in compressor.rewrite([stored(trees, tree) for tree in patterns])]
    assert [expanded(tree, bodies) for tree in rewritten] == programs[15:]
    assert list(map(price, rewritten)) == [least(tree, patterns) for tree in programs[15:]]


def test_the_top_of_a_chain_is_found_whatever_is_below_it():
    ends = [("a",), ("b",), ("c",), ("g", ("a",)), ("f", ("a",), ("c",))]
    bodies, _ = compress([("h", ("b",), end, ("g", end)) for end in ends])
    assert bodies == [("h", ("b",), ("#0",), ("g", ("#0",)))]


def test_an_infinite_call_keeps_a_label_from_the_root_of_a_body():
    bodies, _ = compress(corpus(0), Prices(PRICE.get, lambda root: 1.5 if root == "f" else math.inf, 1.0))
    assert {expanded(body, bodies)[0] for body in bodies} == {"f"}


def test_a_search_that_is_out_of_time_yields_what_it_has_and_says_so():
    trees = Trees()
    programs = [stored(trees, tree) for tree in corpus(0)]
    search = Compressor(trees, programs, PRICES).search(time.monotonic())
    assert next(search) == ([], programs)
    with pytest.raises(TimeoutError):
        next(search)


def test_a_body_that_weighs_double_is_no_subroutine_of_itself():
    for seed in range(3):
        trees = Trees()
        shared = stored(trees, ("h", ("b",), ("g", ("b",)), ("f", ("b",), ("c",))))
        prices = Prices(PRICE.get, lambda root: 1.5, parameter=3.0, weight=2)
        *_, (bodies, _) = Compressor(trees, [shared] * 9, prices, seed).search(math.inf)
        assert bodies == [shared]


def tasks_served(bodies, rewritten, tasks):
    """For each subroutine, the tasks whose programs call it, directly or through other subroutines."""

    def calls(tree):
        own = {tree[0]} | calls(bodies[tree[0]]) if isinstance(tree[0], int) else set()
        return own.union(*map(calls, tree[1:]))

    pairs = list(zip(tasks, map(calls, rewritten), strict=True))
    return [{task for task, called in pairs if number in called} for number in range(len(bodies))]


@pytest.mark.parametrize("seed", range(6))
def test_with_tasks_every_subroutine_serves_two(seed):
    programs = [variant for program in corpus(seed) for variant in (program, ("g", program))]
    tasks = [number // 2 for number in range(len(programs))]
    assert min(map(len, tasks_served(*compress(programs), tasks))) == 1
    bodies, rewritten = compress(programs, tasks=tasks)
    assert min(map(len, tasks_served(bodies, rewritten, tasks))) >= 2
    assert [expanded(program, bodies) for program in rewritten] == programs


def test_a_program_counts_for_each_task_that_has_it():
    program = ("h", ("b",), ("g", ("b",)), ("b",))
    assert compress([program] * 2, tasks="xx")[0] == []
    assert compress([program] * 2, tasks="xy")[0] == [program]
    assert compress([program] * 2, tasks=[None, None])[0] == [program]
