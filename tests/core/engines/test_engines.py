"""Every engine and back end finds the optimum that brute force does."""

import math
from random import Random
from typing import NamedTuple

import pytest

import upsynth
from brute_force import shortest
from sample_domains import Custom, Suffixes, Sums
from upsynth import (
    Choice,
    Dataset,
    Grammar,
    Integer,
    Permutation,
    Prior,
    Real,
    Repeat,
    Rule,
    Sketch,
    Subset,
    Text,
    equal,
    hookimpl,
    ite,
    last,
    length,
    such_that,
    tabulated,
    total,
)
from upsynth._engines import routes
from upsynth._engines.compiling.problem import UnsupportedError
from upsynth._engines.table import exhaustion, lagrangian_bound
from upsynth._engines.zero_one import highs

# Each route switches off the levers that would otherwise answer first.
ROUTES = {
    "auto": [],
    "pricing": [(exhaustion, "solve")],
    "table": [(exhaustion, "solve"), (lagrangian_bound, "tighten")],
    "linear": [(routes, "build_table")],
    "smt": [(routes, "build_table"), (highs, "solve")],
    "reference": [],
    "search": [],
}
EXPECTED = {
    **dict.fromkeys(("auto", "pricing", "table"), ("table", "zero-one", "smt")),
    "linear": ("zero-one", "smt"),
    "smt": ("smt",),
    "reference": ("reference",),
    "search": ("search",),
}
"""The route that must answer. A later one takes a problem that is not of an earlier one's form."""


def unsupported(*args):
    raise UnsupportedError


def learned(domain, values, route):
    """Returns the total bits, and the route that proved them."""
    with pytest.MonkeyPatch.context() as patch:
        for module, name in ROUTES[route]:
            patch.setattr(module, name, unsupported)
        try:
            model = upsynth.learn(
                domain, Dataset.of(values), engine=route if route in ("reference", "search") else "auto", jobs=0
            )
        except upsynth.NoProgramError as error:
            assert "no program in the grammar" in str(error)
            return math.inf, None
    assert model.status == "optimal" and model.route in EXPECTED[route]
    return model.bits.total, model.route


def assert_all_agree(domain, values):
    expected = pytest.approx(shortest(domain, values), abs=upsynth.TOLERANCE)
    bits, answered = learned(domain, values, "auto")
    assert bits == expected
    # Where no table is made, switching off a part of the table route would only repeat the same solve.
    repeats = ("auto", "pricing", "table", "linear") if answered in ("zero-one", "smt") else ("auto",)
    others = [route for route in ROUTES if route not in repeats]
    assert {route: learned(domain, values, route)[0] for route in others} == dict.fromkeys(others, expected)


class Swap:
    """An override that replaces the noise model."""

    def __init__(self, noise):
        self.noise = noise

    @hookimpl
    def upsynth_noise_model(self):
        return self.noise


@pytest.mark.parametrize("values", [[3, 5, 7], [2, 2, 2, 2], [0, 1, 2, 3], [4, 5], [1, 100]])
def test_the_running_example(values):
    assert_all_agree(Sums(Integer(0, 4), Integer(0, 3), depth=2), values)


@pytest.mark.parametrize("engine", ["auto", "reference"])
def test_the_running_example_finds_a_real_constant(engine):
    model = upsynth.learn(Sums(depth=3), Dataset.of([2.5, 4.5, 6.5, 8.5]), engine=engine, jobs=0)
    # x + x + 2.5: five choices among three rules and a real, then four inputs of two bits.
    assert (model.status, model.bits.total) == ("optimal", pytest.approx(5 * math.log2(3) + 4 + 8))
    assert model.inputs == (0, 1, 2, 3)
    assert model.objective.run(model.program, 10) == pytest.approx(22.5, abs=0.011)


@pytest.mark.parametrize("engine", ["auto", "reference"])
def test_a_real_hidden_input(engine):
    model = upsynth.learn(Sums(Integer(5, 5), Real(0, 1, bits=3)), Dataset.of([5.2, 5.9]), engine=engine, jobs=0)
    assert model.bits.total == pytest.approx(3 * math.log2(3) + 6)
    assert model.inputs == pytest.approx((0.2, 0.9), abs=0.011)


def random_finite_domain(rng):
    size = rng.randint(3, 5)

    def table(arity):
        cells = [rng.randrange(size) for _ in range(size**arity)]
        return tabulated(lambda *args: cells[sum(arg * size**i for i, arg in enumerate(args))])

    unary, binary, banned = table(1), table(2), rng.randrange(size)
    constant = Choice(range(size), bits={n: rng.uniform(0, 4) for n in range(size)}.get)
    optional = {
        Rule("unary", "E"): lambda x, a: unary(a(x)),
        Rule("binary", "E", "E"): lambda x, a, b: binary(a(x), b(x)),
        Rule("compose", "E", "E", bits=1.5): lambda x, a, b: b(a(x)),
        Rule("if", constant, "E"): lambda x, k, a: ite(x < k, a(x), x),
        Rule("avoid", "E", bits=0.1): lambda x, a: such_that(unary(a(x)), x != banned),
        Rule("steps", Repeat("S", longest=2)): lambda x, steps: steps(x),
        Rule("member", Subset(range(2), bits=0.7)): lambda x, s: ite(s.get(0, False) | s.get(1, False), x, banned),
    }
    rules = {Rule("x"): lambda x: x, Rule("constant", constant): lambda x, k: k}
    rules |= dict(rng.sample(list(optional.items()), 3))
    steps = {Rule("step"): unary, Rule("mix", Integer(0, 1)): binary}
    grammar = Grammar(E=list(rules), S=list(steps))
    denotation = {rule.name: meaning for rule, meaning in (rules | steps).items()}
    hidden = Choice(range(size), bits={n: rng.uniform(0, 5) for n in range(size)}.get)
    domain = Custom(Sketch(grammar, depth=2), denotation, lambda x, z: ite(x == z, 0, math.inf), Prior(hidden))
    return domain, [rng.randrange(size) for _ in range(rng.randint(1, 9))]


NUMBER_NOISES = {
    "own": None,
    "exceptions": lambda x, z: ite(z == x, 0.2, 3.0),
    "distance": lambda x, z: 1.5 * abs(z - x),
}


@pytest.mark.parametrize("noise", NUMBER_NOISES)
@pytest.mark.parametrize("seed", range(8))
@pytest.mark.long
def test_random_finite_grammars(seed, noise):
    domain, values = random_finite_domain(Random(seed))
    overrides = [Swap(NUMBER_NOISES[noise])] if NUMBER_NOISES[noise] else []
    assert_all_agree(upsynth.load_domain(domain, overrides), values)


def each_cell(cost):
    return lambda forms, outputs: total(map(cost, forms, outputs))


WORD_NOISES = {
    "own": None,
    "exact": each_cell(lambda x, z: ite(equal(z, x), 0.0, math.inf)),
    "length": each_cell(lambda x, z: ite(equal(z, x), 0.0, 2.0 + 3 * abs(length(z) - len(x)))),
    "ending": each_cell(lambda x, z: ite(equal(z, x), 0.0, ite(last(z) == x[-1], 1.0, 9.0))),
    "contrary": each_cell(lambda x, z: ite(equal(z, x), 6.0, 0.0)),
}


@pytest.mark.parametrize("noise", WORD_NOISES)
@pytest.mark.parametrize("seed", range(3))
def test_random_tables_of_words(seed, noise):
    """The strings that `auto` leaves out are never needed, whatever the noise model."""
    rng = Random(seed)
    values = [("".join(rng.choices("ab", k=rng.randint(1, 3))),) for _ in range(rng.randint(3, 6))]
    overrides = [Swap(WORD_NOISES[noise])] if WORD_NOISES[noise] else []
    assert_all_agree(upsynth.load_domain(Suffixes("ab", 1, 3, branches=2), overrides), values)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.long
def test_the_price_bound_agrees_with_the_linear_program_past_brute_force(seed):
    rng = Random(seed)

    def row():
        stem = "".join(rng.choices("abcd", k=rng.randint(1, 3)))
        endings = ["", "a" if stem[-1] in "bc" else "dd", "c"]
        return tuple(stem + ending if rng.random() < 0.7 else stem[0] + rng.choice("abcd") for ending in endings)

    domain, values = Suffixes("abcd", 3, 5), [row() for _ in range(8)]
    assert learned(domain, values, "auto")[0] == pytest.approx(learned(domain, values, "table")[0], abs=1e-3)


@pytest.mark.parametrize("values", [["aba", "aa"], ["bab", "ab", "bb"], ["ba", "ba", "bba", "aba"]])
def test_strings_around_a_hidden_middle(values):
    affix = Text("ab", 2)
    grammar = Grammar(word=[Rule("around", affix, affix), Rule("twice"), Rule("fixed", Choice(["aa", "ba"]))])
    denotation = {"around": lambda x, a, b: a + x + b, "twice": lambda x: x + x, "fixed": lambda x, word: word}
    assert_all_agree(Custom(grammar, denotation, lambda x, z: ite(z == x, 0.0, 9.0), Prior(Text("ab", 2))), values)


class Turtle(NamedTuple):
    place: int
    visited: int


@pytest.mark.parametrize("values", [[(1, 2, 4), (5, 3, 6)], [(0, 1, 2), (2, 4, 3), (9, 7, 8)], [(0, 9, 5)]])
def test_a_threaded_state_and_a_hidden_order(values):
    """A turtle hops over three points in an unknown order."""
    pick = tabulated(lambda points, i: points[i])

    def walk(hidden, hops):
        points, order = hidden
        end = hops((Turtle(pick(points, order[0]), 1), points, order))[0]
        return end.visited

    def hop(state, size):
        turtle, points, order = state
        target = pick(points, ite(turtle.visited == 1, order[1], order[2]))
        return such_that((Turtle(target, turtle.visited + 1), points, order), target - turtle.place == size)

    grammar = Grammar(walk=Rule("walk", Repeat("hop", longest=2)), hop=Rule("hop", Integer(1, 2)))
    prior = Prior(lambda points: (bytes(points), Permutation(3)))
    assert_all_agree(Custom(grammar, {"walk": walk, "hop": hop}, lambda x, seen: 4.0 * (3 - seen), prior), values)


def test_hidden_subsets_that_use_the_programs_members():
    """Facility location: the program is a set of parts, and each input covers its observation with some of them."""
    parts = [frozenset(part) for part in ("a", "b", "c", "ab", "bc", "abc")]

    def cover(used, library):
        drawn = {item: upsynth.any_of(used.get(part, False) for part in parts if item in part) for item in "abc"}
        return such_that(drawn, *(upsynth.implies(on, library.get(part, False)) for part, on in used.items()))

    def noise(items, drawn):
        return ite(equal(drawn, dict.fromkeys(items, True)), 0.0, math.inf)

    domain = Custom(Grammar(L=Rule("cover", Subset(parts, bits=len))), {"cover": cover}, noise, Prior(Subset(parts)))
    assert_all_agree(domain, ["ab", "ab", "ab", "abc", "bc", "c"])


def test_sketches_that_cannot_win_are_never_compiled():
    grammar = Grammar(E=Rule("k", Integer(0, 3)))
    never = Sketch(Grammar(E=Rule("k", upsynth.Opaque())), name="dear", floor=50)
    domain = Custom([never, Sketch(grammar, name="cheap")], {"k": lambda x, k: k}, lambda x, z: abs(z - x), Prior())
    model = upsynth.learn(domain, Dataset.of([1, 2, 2]), jobs=0)
    assert (model.sketch, model.status, model.bits.total) == ("cheap", "optimal", 3)


@pytest.mark.parametrize(
    ("hole", "hidden", "route"),
    [
        (Integer(0, 9), Integer(0, 3), "table"),
        (Choice([1, 2]), (Choice([0, 1]),) * 12, "zero-one"),
        (Real(0, 9), Integer(0, 3), "smt"),
    ],
)
def test_the_form_of_the_terms_picks_the_route(hole, hidden, route):
    meaning = {"k": (lambda x, k: (k, x[0])) if isinstance(hidden, tuple) else (lambda x, k: (k, x))}
    domain = Custom(
        Grammar(E=Rule("k", hole)), meaning, upsynth.noise.each(upsynth.noise.exceptions(0.1, 9)), Prior(hidden)
    )
    model = upsynth.learn(domain, Dataset.of([(2, 1), (2, 0)]), jobs=0)
    assert (model.status, model.route, model.stopped, model.program.args) == ("optimal", route, "finished", (2,))


def test_branching_on_an_unknown_takes_the_search_and_is_explained_to_the_reference_engine():
    domain = Custom(Grammar(E=Rule("k", Integer(0, 3))), {"k": lambda x, k: 1 if k else 0}, lambda x, z: 0, Prior())
    assert upsynth.learn(domain, Dataset.of([1]), jobs=0).route == "search"
    with pytest.raises(upsynth.DomainError, match=r"upsynth\.ite"):
        upsynth.learn(domain, Dataset.of([1]), jobs=0, engine="reference")


@pytest.mark.parametrize(("depth", "limit"), [(40, "unfolds to over 100,000 nodes"), (10**9, "over 100 rules deep")])
def test_a_grammar_too_large_to_unfold_is_left_to_the_search(depth, limit):
    domain = Sums(Integer(0, 4), depth=depth)
    model = upsynth.learn(domain, Dataset.of([0, 2, 4, 6]), jobs=0)
    assert (model.text, model.route) == ("(x + x)", "search")
    with pytest.raises(upsynth.DomainError, match=limit):
        upsynth.learn(domain, Dataset.of([1]), jobs=0, engine="reference")


def test_hooks_that_would_mislead_the_solver_are_judged_on_plain_values():
    def two_faced(x, z):
        return 0.0 if isinstance(z, int) else ite(z == x, 5.0, 9.0)

    domain = Custom(
        Grammar(E=Rule("k", Integer(0, 3))), {"k": lambda x, k: k}, lambda x, z: 10 - two_faced(x, z), Prior()
    )
    model = upsynth.learn(domain, Dataset.of([1]), jobs=0)
    assert (model.status, model.route, model.bits.total) == ("optimal", "search", 12)
