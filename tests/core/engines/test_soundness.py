"""`optimal` holds for the plain run of the hooks, whatever Python they use."""

import collections
import copy
import functools
import json
import math
import operator
from fractions import Fraction
from random import Random

import numpy as np
import pytest

import upsynth
from brute_force import shortest
from sample_domains import Custom
from upsynth import Choice, Dataset, Grammar, Integer, Prior, Real, Repeat, Rule, Sketch, Subset, Text, ite, noise
from upsynth import tabulated as tab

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
def test_a_construct_on_its_rarest_value(name, monkeypatch):
    """Sampled programs are only the last guard, so this must hold without them."""
    if name != "options of a subset":
        monkeypatch.setattr("upsynth._engines.routes.compiled.__defaults__", (False, 0))
    hole, function = CONSTRUCTS[name]
    made = outputs(function, hole)
    values = [min(made[::-1], key=made.count)] * 2
    domain = Custom(Grammar(E=Rule("f", hole)), {"f": lambda _, c: function(c)}, noise.exceptions(0.1, 20), Prior())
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
