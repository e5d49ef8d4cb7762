"""`optimal` holds for the plain run of the hooks, whatever Python they use."""

import collections
import copy
import dataclasses
import functools
import json
import math
import operator
from contextlib import nullcontext
from decimal import Decimal
from fractions import Fraction
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest
from fragments import compare, first_defence_alone

import upsynth
from brute_force import shortest
from sample_domains import Custom
from upsynth import Choice, Dataset, Grammar, Integer, Prior, Real, Repeat, Rule, Sketch, Subset, Text, ite, noise
from upsynth import tabulated as tab
from upsynth._engines.refuting_budgets import RefutingBudgets

MIXED = Choice([1, 2, "x", None, (1, 2), 2.5])
SMALL, TENTHS = Integer(0, 6), Choice([i / 10 for i in range(1, 10)])
SETS = Choice([frozenset("a"), frozenset("b"), frozenset("ab")])
kind_of = type


def caught(c):
    try:
        return len(c)
    except Exception:
        return -1


def matched(c):
    match c:
        case [_, _]:
            return "pair"
        case None:
            return "none"
    return "other"


def is_nothing(value):
    return value is None


class Probe:
    def sees(self, value):
        return value is None


@functools.singledispatch
def dispatched(value):
    return "other"


dispatched.register(str, lambda value: "text")

TESTS = {"scalar": np.isscalar}
new_probe = tab(lambda: Probe())
first_is_none = tab(lambda items: items[0] is None)
field_is_none = tab(lambda record: record.field is None)


def chosen_test():
    return operator.length_hint


def popped_is_none(stack):
    return stack.pop() is None


CONSTRUCTS = {
    "in a set": (MIXED, lambda c: ite(c in {"x", 2}, 1, 0)),
    "get": (MIXED, lambda c: {2: "b", None: "n"}.get(c, "?")),
    "counter": (SMALL, lambda c: collections.Counter([3, 3, 2])[c]),
    "is": (MIXED, lambda c: 0 if c is None else 1),
    "is, on a part": (MIXED, lambda c: (c, 1)[0] is None),
    "is, in a comprehension": (MIXED, lambda c: sum(each is None for each in [c, 1])),
    "is, in a helper": (MIXED, lambda c: is_nothing(c)),
    "is, in a method": (MIXED, lambda c, probe=Probe(): probe.sees(c)),  # noqa: B008
    "is_": (MIXED, lambda c: operator.is_(c, None)),
    "is True": (SMALL, lambda c: (c > 4) is True),
    "type": (MIXED, lambda c: type(c) is str),
    "type, renamed": (MIXED, lambda c: kind_of(c).__name__),
    "type, mapped": (MIXED, lambda c: next(map(type, [c])).__name__),
    "isinstance": (MIXED, lambda c: isinstance(c, float)),
    "dispatch": (MIXED, lambda c: dispatched(c)),
    "hasattr": (MIXED, lambda c: hasattr(c, "upper")),
    "match": (MIXED, matched),
    "except": (MIXED, caught),
    "repr": (SMALL, repr),
    "format": (SMALL, lambda c: f"{c!r:>3}"),
    "json": (SMALL, lambda c: json.dumps([c], default=lambda _: 0)),
    "copy": (SMALL, lambda c: copy.deepcopy([c])[0] + 1),
    "array": (SMALL, lambda c: (np.array([c, 1]) * 50).astype(np.int8).sum()),
    "short float": (SMALL, lambda c: (c + c) * np.float32(0.1) > 0.6),
    "fraction": (SMALL, lambda c: (c + c) * Fraction(1, 3) == 2),
    "list against tuple": (MIXED, lambda c: c == [1, 2]),
    "substring": (Choice(["xab", "xba", "bax"]), lambda c: "ab" in c),
    "complex": (SMALL, lambda c: c + c == complex(6)),
    "partial order": (SETS, lambda c: c < frozenset("b")),
    "1 and True": (SMALL, lambda c: tab(repr)(ite(c > 3, 1, True))),
    "1 and 1.0": (SMALL, lambda c: tab(repr)(tab(lambda k: 1 if k < 5 else 1.0)(c))),
    "empty text": (Text("ab", 1), lambda c: ite(c, "some", "none")),
    "length of a subset": (Subset("ab"), len),
    "in a subset": (Subset("ab"), lambda c: "a" in c),
    "options of a subset": (Subset("ab"), lambda c: len([option for option, _ in c.items()])),
    "thirds": (Integer(0, 300), lambda c: c / 3),
    "sum of tenths": (TENTHS, lambda c: c + c + c),
    "threshold": (TENTHS, lambda c: c + c + c > 0.3),
    "power": (TENTHS, lambda c: c**3),
    "cancellation": (SMALL, lambda c: (c + c + 1e17) - 1e17),
    "rounded choice": (SMALL, lambda c: ite(c > 2, 0.1, 0.7) * 3),
    "remainder of floats": (SMALL, lambda c: ite(c > 2, 0.3, 0.7) % 0.1),
    "long numbers": (Integer(2**60, 2**60 + 300), lambda c: c + 1),
    "array_equal": (SMALL, lambda c: np.array_equal([c, 1], [5, 1])),
    "a test written in C": (MIXED, lambda c: np.isscalar(c)),
    "such a test, from a table": (MIXED, lambda c: TESTS["scalar"](c)),
    "such a test, from a closure": (MIXED, lambda c, test=operator.length_hint: test(c)),
    "such a test, from a helper": (MIXED, lambda c: chosen_test()(c)),
    "such a test, from a tabulated helper": (MIXED, lambda c: tab(chosen_test)()(c)),
    "a method of a tabulated helper's result": (MIXED, lambda c: new_probe().sees(c)),
    "is, on a popped item": (MIXED, lambda c: popped_is_none([c])),
    "a lookup that the core reads": (SMALL, lambda c: upsynth.total(map({5: 1}.get, [c], [0]))),
    "a tuple for a tabulated function": (MIXED, lambda c: tab(lambda pair: pair[1] is None)((1, c))),
    "a list for a tabulated function": (MIXED, lambda c: first_is_none([c])),
    "an object for a tabulated function": (MIXED, lambda c: field_is_none(SimpleNamespace(field=c))),
    "a tuple joined to a choice": (Choice([(), (1,), (1, 2)]), lambda c: (tab(len)(c),) + c),  # noqa: RUF005
    "tuples of several lengths": (Choice([(), (1,), (2,), (1, 2)]), lambda c: upsynth.equal(c, (tab(len)(c),))),
    "a text used twice": (Text("ab", 2), lambda c: c + "-" + c),
    "a text against a list": (Text(("a", "b"), 2), lambda c: upsynth.equal(c, ["b", "a"])),
    "a text against symbols": (Text(("a", "b"), 2), lambda c: upsynth.equal(c, (upsynth.last(c), "a"))),
    "options that are equal": (Choice([0, 1, False, True, 1.0]), tab(repr)),
    "raises": (SMALL, lambda c: 12 // (c - 3)),
}


def assert_true_claims(domain, values, optimum):
    """Alone, the reference engine may refuse or prove nothing. With the search, a small space is always proven."""
    model = upsynth.learn(domain, Dataset.of(values), jobs=0)
    assert (model.status, model.bits.total) == ("optimal", pytest.approx(optimum, abs=upsynth.TOLERANCE))
    try:
        model = upsynth.learn(domain, Dataset.of(values), jobs=0, engine="reference")
    except upsynth.NoProgramError as error:
        assert not error.proven
    except upsynth.DomainError:
        return
    else:
        assert (model.lower_bound or 0) <= optimum + upsynth.TOLERANCE


def outputs(function, hole):
    found = []
    for value in hole.values():
        try:
            found.append(function(value))
        except ZeroDivisionError:
            continue
    return found


@pytest.mark.parametrize("name", CONSTRUCTS)
def test_a_construct_on_its_rarest_value(name):
    """The allow-list must do without the plain runs, which are the second defence."""
    hole, function = CONSTRUCTS[name]
    made = outputs(function, hole)
    values = [min(made[::-1], key=made.count)] * 2
    domain = Custom(Grammar(E=Rule("f", hole)), {"f": lambda _, c: function(c)}, noise.exceptions(0.1, 20), Prior())
    # A plain subset may list fewer options than its term, which only a plain run shows.
    with nullcontext() if name == "options of a subset" else first_defence_alone():
        assert_true_claims(domain, values, shortest(domain, values))


@pytest.mark.parametrize("seed", range(25))
def test_random_meanings_agree_with_brute_force(seed):
    rng = Random(seed)
    picked = rng.sample([each for each in CONSTRUCTS.values() if each[0].count() < 10], 2)
    a, b = rng.choice([0.1, 0.3, 1 / 3]), rng.choice([0.2, 0.7, 1.1])
    numbers = [lambda x, k: x * a + k, lambda x, k: ite(x * a + k > b, k, a), lambda x, k: abs(k - x * a) <= a]
    meanings = {"number": rng.choice(numbers), "pair": lambda x, p, q: (p(x), q(x))}
    meanings |= {f"f{i}": lambda x, c, f=function: f(c) for i, (_, function) in enumerate(picked[: rng.randrange(3)])}
    rules = [Rule(f"f{i}", hole) for i, (hole, _) in enumerate(picked) if f"f{i}" in meanings]
    grammar = Grammar(P=Rule("pair", "N", "E"), N=Rule("number", TENTHS), E=[Rule("number", TENTHS), *rules])
    domain = Custom(grammar, meanings, noise.each(noise.exceptions(0.1, 9)), Prior(Integer(0, 3)))
    k, other = rng.choice(TENTHS.options), rng.choice(outputs(picked[0][1], picked[0][0]))
    values = [(meanings["number"](x, k), other) for x in rng.sample(range(4), 3)]
    assert_true_claims(domain, values, shortest(domain, values))


def test_a_state_that_is_changed_in_place():
    def add(state, k):
        state["total"] += k
        return state

    def double(state):
        state["total"] *= 2
        return state

    grammar = Grammar(P=Rule("run", Repeat("S", 3)), S=[Rule("add", Integer(1, 3)), Rule("double")])
    meanings = {"run": lambda x, steps: steps({"total": x})["total"], "add": add, "double": double}
    domain = Custom(grammar, meanings, noise.exceptions(0.1, 20), Prior(Integer(0, 1)))
    assert_true_claims(domain, [12, 16], shortest(domain, [12, 16]))


def test_a_result_that_is_changed_in_place():
    def bump(x, items):
        found = items(x)
        found[0] += 1
        return found

    grammar = Grammar(E=[Rule("one"), Rule("bump", "E"), Rule("flip", "E")])
    meanings = {"one": lambda x: [x, 0], "bump": bump, "flip": lambda x, items: items(x)[::-1]}
    domain = Custom(Sketch(grammar, depth=4), meanings, noise.each(noise.exceptions(0.1, 20)), Prior(Integer(0, 1)))
    assert_true_claims(domain, [(1, 0), (1, 1)], shortest(domain, [(1, 0), (1, 1)]))


def test_a_test_of_plain_values_keeps_the_compiled_route():
    settings = {"offset": None}

    def meaning(x, k):
        offset = settings["offset"]
        return x + k + (0 if offset is None else offset)

    domain = Custom(Grammar(E=Rule("k", Integer(0, 9))), {"k": meaning}, noise.exact(), Prior(Integer(0, 1)))
    model = upsynth.learn(domain, Dataset.of([4, 5]), jobs=0)
    assert (model.status, model.route) == ("optimal", "table")


def test_a_real_number_on_the_edge_of_a_tolerance_is_not_proven_impossible():
    domain = Custom(Grammar(E=Rule("r", Real(0, 9))), {"r": lambda _, r: r}, noise.within(0.1), Prior())
    model = upsynth.learn(domain, Dataset.of([0.6, 0.8]), jobs=0, timeout=30)
    assert model.bits.total == 10 and math.isclose(model.program.args[0], 0.7, abs_tol=1e-6)


@pytest.mark.parametrize("first", range(0, 120, 20))
def test_random_domains_agree_with_brute_force(first):
    routes = {compare(seed) for seed in range(first, first + 20)}
    assert routes & {"table", "zero-one", "smt"}


def one_hole(hole, function, noise_model=None):
    meanings = {"f": lambda _, c: function(c)}
    return Custom(Grammar(E=Rule("f", hole)), meanings, noise_model or noise.exceptions(0.1, 20), Prior())


@pytest.mark.parametrize(
    "function",
    [
        lambda c: tuple(c + n for n in range(2))[1],
        lambda c: c + plain_root(1),
        lambda c: c + math.isqrt(1),
        lambda c: functools.reduce(operator.add, [c, 1]),
        lambda c: Pair(c, 0)._replace(right=1).left + 1,
        lambda c: Shifted(c).value,
    ],
)
def test_known_operations_keep_the_compiled_route(function):
    model = upsynth.learn(one_hole(SMALL, function), Dataset.of([4]), jobs=0)
    assert (model.status, model.route, model.program.args) == ("optimal", "table", (3,))


Pair = collections.namedtuple("Pair", "left right")


def plain_root(number):
    return int(np.sqrt(number))


@dataclasses.dataclass(frozen=True)
class Shifted:
    base: object

    @property
    def value(self):
        return self.base + 1


def test_an_untested_python_gets_the_general_search(monkeypatch):
    monkeypatch.setattr("upsynth._symbolic.faithful.TESTED_PYTHONS", ())
    model = upsynth.learn(one_hole(SMALL, lambda c: c + 1), Dataset.of([4]), jobs=0)
    assert (model.status, model.route) == ("optimal", "search")


@pytest.mark.parametrize(("defence", "runs"), [("outputs", 0), ("search", 0), ("search", 200), ("neighbours", 0)])
def test_each_plain_check_catches_a_wrong_term_alone(defence, runs, monkeypatch):
    """The term library is given a fault: to it, every remainder is 0."""
    monkeypatch.setattr("upsynth._symbolic.terms.Term.__mod__", lambda term, divisor: 0)
    budgets = RefutingBudgets(least_search_seconds=5, most_exhaustive_runs=runs, least_neighbours_seconds=0.1)
    monkeypatch.setattr("upsynth._engines.refuting_search.REFUTING", budgets)
    monkeypatch.setattr("upsynth._model.verifying.REFUTING", budgets)
    with first_defence_alone(keeping=defence):
        model = upsynth.learn(one_hole(SMALL, lambda c: c % 5), Dataset.of([4, 4]), jobs=0)
    assert (model.status, model.route, model.program.args) == ("optimal", "search", (4,))


def test_a_term_that_is_nan_does_not_agree_with_a_number(monkeypatch):
    """The term library is given a fault: to it, every remainder is NaN or 0."""
    monkeypatch.setattr("upsynth._symbolic.terms.Term.__mod__", lambda term, _: tab(lambda c: c and math.nan)(term))
    domain = one_hole(Integer(0, 4), lambda c: c % 5, lambda seen, output: 1.0)
    with first_defence_alone(keeping="outputs"):
        assert upsynth.learn(domain, Dataset.of([4]), jobs=0).route == "search"


def test_a_state_whose_changes_cannot_be_seen():
    grammar = Grammar(P=Rule("run", "D", Integer(0, 9)), D=[Rule("2"), Rule("6"), Rule("50")])
    meanings = {str(n): lambda rng, n=n: rng.randrange(n) for n in (2, 6, 50)}
    meanings["run"] = lambda seed, die, k: die(seeded(seed)) + k
    domain = Custom(grammar, meanings, noise.exceptions(0.1, 20), Prior(Integer(0, 3)))
    values = [Random(seed).randrange(50) + 4 for seed in range(4)]
    with first_defence_alone():
        assert_true_claims(domain, values, shortest(domain, values))


def seeded(seed):
    return Random(seed)


def test_observations_that_are_equal_but_differ_are_not_merged():
    domain = one_hole(SMALL, lambda c: c, lambda seen, output: abs(int(seen) - output) * len(str(seen)))
    values = [Decimal(1), Decimal(1), Decimal("6"), Decimal("6.000")]
    assert_true_claims(domain, values, shortest(domain, values))


def test_huge_costs_keep_their_order():
    domain = one_hole(SMALL, lambda c: c, lambda seen, output: 1e15 * (1 + abs(seen - output)))
    model = upsynth.learn(domain, Dataset.of([4, 4, 1]), jobs=0)
    assert (model.status, model.program.args) == ("optimal", (4,))
