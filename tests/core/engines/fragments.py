"""Random domains, composed from typed fragments of ordinary Python and NumPy, to compare `learn` with brute force.

To try many: python tests/core/engines/fragments.py FIRST_SEED SECONDS
"""

import math
import sys
import time
import warnings
from collections import Counter
from contextlib import ExitStack, contextmanager, nullcontext
from itertools import count, product
from random import Random
from unittest.mock import patch

import upsynth
from upsynth import Choice, Dataset, Grammar, Integer, Permutation, Prior, Rule, Subset, Text, hookimpl
from upsynth._engines.table.candidates import MOST_CANDIDATES

PRELUDE = """
import collections, copy, dataclasses, functools, itertools, json, math, operator, random, re, statistics
from decimal import Decimal
from fractions import Fraction
import numpy as np
from upsynth import all_of, any_of, equal, implies, ite, last, length, noise, not_, such_that, symbol_at, total
from upsynth import tabulated as tab

Pair = collections.namedtuple("Pair", "left right")
TABLE, CHECKS = {0: 3, 1: 1, 2: 0, True: 1}, {"same": operator.is_, "scalar": np.isscalar}

@dataclasses.dataclass(frozen=True)
class Box:
    item: object
    def is_empty(self): return self.item is None
    def doubled(self): return self.item + self.item

def caught(action, otherwise):
    try: return action()
    except Exception: return otherwise

def matched(value):
    match value:
        case (_, _): return 2
        case str(): return 1
    return 0

def pushed(items, item):
    items.append(item)
    return items

def checker(): return np.isscalar
def plain_root(number): return int(np.sqrt(number))
"""

HOLES = {
    "int": [Integer(0, 3), Integer(-2, 1), Choice([1, 2, 5])],
    "float": [Choice([0.1, 0.2, 0.7]), Choice([-0.5, 1.0, 2.5])],
    "bool": [Choice([False, True])],
    "str": [Text("ab", 2), Text("ab", 2, 1), Choice(["", "a", "ab"])],
    "word": [Text(("a", "b"), 2), Choice([(), ("a",), ("b", "a")])],
    "tuple": [Choice([(), (1,), (1, 2)]), Choice([(0, 1), (2, 1), (1, 1)]), Permutation(2)],
    "any": [Choice([None, 1, "a", (1, 2)]), Choice([None, 2, 3]), Choice([0, 1.0, False, True])],
    "subset": [Subset("ab")],
}
CONSTANTS = {
    "int": ["0", "1", "2", "plain_root(9)"],
    "float": ["0.1", "0.3", "2.0"],
    "bool": ["True", "False"],
    "str": ["''", "'a'", "'ba'"],
    "word": ["()", "('a',)", "('a', 'b')"],
    "tuple": ["()", "(1,)", "(1, 2)"],
    "list": ["[]", "[1, 2]"],
    "any": ["None", "1"],
    "subset": ["{'a': True}"],
}
DOCUMENTED = {
    "int": """
        {int} + {int}; {int} - {int}; {int} * {int}; -{int}; abs({int}); {int} ** 2; {int} // 2; {int} % 3
        {int} ^ {int}; {bool} + {bool}; {bool} * {int}
        abs({bool}); total([{int}, {int}]); sum({tuple}); sum({list}); {tuple}[0]
        length({str}); length({word}); tab(len)({tuple}); tab(max)({int}, {int}); tab(sum)(({int}, {int}))
        tab(sum)([{int}, 1]); Pair({int}, {int}).right; Box({int}).doubled(); dict(k={int})['k']; [{int}, {int}][1]
        ite({bool}, {int}, {bool}); total(there for _, there in {subset}.items()); {int} ** 0""",
    "float": """
        {float} + {float}; {float} * {int}; {int} / 3; {float} - {int}; abs({float}); {float} * {float}; {float} ** 2
        ite({bool}, {float}, {int}); tab(math.sin)({int}); total([{float}, {bool}]); {float} ** 0; {float} * 0""",
    "bool": """
        {int} == {int}; {int} < {int}; {int} != {int}; {float} <= {float}; {float} > {int}; {str} == {str}
        {str} != {str}; {word} == {word}; {str} == {word}; {any} == {any}; {any} == {int}; {bool} & {bool}
        {bool} | {bool}; not_({bool}); not_({str}); not_({tuple}); implies({bool}, {int}); all_of([{bool}, {any}])
        any_of(({bool}, {word})); equal({tuple}, {tuple}); equal({tuple}, {list}); equal({any}, {tuple})
        equal({word}, list({word})); equal({word}, ['a']); equal({word}, (last({str}),)); equal({str}, ['a'])
        equal({str}, {any}); equal(dict(k={int}), dict(k={int})); {subset}.get('a', False); last({str}) == 'a'""",
    "str": """
        {str} + {str}; (lambda s: s + {str} + s)({str}); tab(repr)({int}); tab(repr)({any}); tab(str.upper)({str})
        tab(repr)(({int}, {bool})); tab(str)({bool})""",
    "word": "{word} + {word}; {word} + ('a',); (lambda w: w + w)({word}); (last({str}),) + {word}",
    "tuple": """
        ({int}, {int}); ({int},); {tuple} + {tuple}; ({int},) + {tuple}; {tuple} * 2; ({int},) * {int}; {tuple}[::-1]
        tuple(n + 1 for n in {tuple}); Pair({int}, {int}); tuple({list}); tuple(map(operator.neg, {tuple}))""",
    "list": "[{int}, {int}]; list({tuple}); [n * 2 for n in {tuple}]; {list} + {list}; pushed({list}, {int})",
    "any": "{int}; {str}; {tuple}; {bool}; last({word}); symbol_at({str}, 1); ite({bool}, {any}, None)",
}
"""Those that the manual allows on terms. A type's name in braces stands for any fragment of that type."""
UNDOCUMENTED = {
    "int": """
        (1 if {bool} else 0); max({int}, {int}); len({tuple}); len({subset}); TABLE.get({int}, 7); matched({any})
        total(map(TABLE.get, [{int}], [7])); caught(lambda: 6 // {int}, 0); caught(lambda: len({any}), -1)
        np.ndim({any}); np.size({any}); int(np.sum([{int}, 1])); np.int64(2) * {int}; int(np.array([5, 6, 7])[{int}])
        collections.Counter([1, 1])[{int}]; operator.length_hint({any}); random.Random({int}).randrange(3)
        [1, 2].count({int}); math.prod([{int}, {int}]); functools.reduce(operator.add, {list}, {int})
        copy.copy({int}); len(set([{int}, 1])); len([option for option, _ in {subset}.items()])
        tab(lambda box: int(box.is_empty()))(Box({any})); (lambda v: tab(lambda k: k + (v is None))({int}))({any})""",
    "float": """
        math.sqrt(abs({int})); float({int}); {int} * Fraction(1, 3); float(Decimal(2) * {int}); np.float32(0.1) * {int}
        statistics.fmean([{int}, 1]); round({float}, 1); float(np.dot([{int}, 1], [0.5, 2]))""",
    "bool": """
        {any} is None; [{any}].pop() is None; {bool} is True; isinstance({any}, str); callable({any}); {int} in (1, 2)
        {int} in frozenset([1, 2]); np.array_equal({list}, {list}); np.isscalar({any}); np.iterable({any})
        CHECKS['same']({any}, None); checker()({any}); Box({any}).is_empty(); Box({int}) == Box({int})
        hasattr({any}, 'upper'); {any}.__class__ == str; {tuple} == {list}; {tuple} == {tuple}; 'a' in {str}
        any_of(map(frozenset([1]).__contains__, [{int}])); dataclasses.is_dataclass({any}); 'a' in {subset}
        {subset}.get('a') == False; bool(re.match('a', {str})); equal(np.array([1]), ({int},))""",
    "str": """
        str({int}); '%s' % ({any},); ''.join({word}); json.dumps({any}, default=lambda _: 0); {str}[::-1]; {str} * 2""",
    "tuple": "tuple(sorted({tuple})); tuple(itertools.accumulate({tuple})); tuple(np.array({list}).tolist())",
}
NOISES = [
    "noise.exceptions(0.1, 12)",
    "noise.exact()",
    "lambda seen, output: ite(equal(output, seen), 0, 9)",
    "lambda seen, output: ite(output == seen, 1.5, 9)",
    "lambda seen, output: noise.exceptions(0.1, 12)(output, seen)",
    "lambda seen, output: 0 if np.array_equal(seen, output) else 9",
]
OUTPUTS = ["int", "int", "float", "bool", "str", "word", "tuple", "list", "any"]


def _split(text):
    return [fragment.strip() for line in text.splitlines() for fragment in line.split("; ") if fragment.strip()]


class _Composer(dict):
    """For `str.format_map`: looking a type up composes an expression of that type."""

    def __init__(self, rng, variables, depth, undocumented):
        self.rng, self.variables, self.depth, self.undocumented = rng, variables, depth, undocumented

    def __missing__(self, kind):
        rng, names = self.rng, [name for name, own in self.variables if own == kind]
        if self.depth <= 0 or kind == "subset" or (names and rng.random() < 0.3):
            return f"({rng.choice(names if names and rng.random() < 0.85 else CONSTANTS[kind])})"
        source = UNDOCUMENTED if kind in UNDOCUMENTED and rng.random() < self.undocumented else DOCUMENTED
        fragment = rng.choice([*_split(source[kind]), f"ite({{bool}}, {{{kind}}}, {{{kind}}})"])
        return f"({fragment.format_map(_Composer(rng, self.variables, self.depth - 1, self.undocumented))})"


def _body(rng, kind, variables, undocumented):
    """An expression that uses as many of the variables as a few tries can get."""
    tries = [_Composer(rng, variables, rng.randint(1, 3), undocumented)[kind] for _ in range(8)]
    return max(tries, key=lambda body: sum(name.partition("(")[0] in body for name, _ in variables))


class RandomDomain:
    """A start rule with two holes, over a subprogram with two rules, and a hidden input."""

    def __init__(self, seed):
        rng = Random(seed)
        undocumented = rng.choice([0, 0, 0.15, 0.4])
        kinds = {name: rng.choice(list(HOLES)) for name in ("h0", "h1", "h2", "x0")}
        self.holes = {name: rng.choice(HOLES[kind]) for name, kind in kinds.items()}
        inner = rng.choice(OUTPUTS)
        outer_variables = [*((name, kinds[name]) for name in ("h0", "h1", "x0")), ("sub(x0)", inner)]
        start = _body(rng, rng.choice(OUTPUTS), outer_variables, undocumented)
        if rng.random() < 0.15:
            start = f"such_that({start}, {_body(rng, 'bool', outer_variables, undocumented)})"
        self.source = f"""
MEANINGS = dict(
    start=lambda x0, h0, h1, sub: {start},
    left=lambda x0, h2: {_body(rng, inner, [("x0", kinds["x0"]), ("h2", kinds["h2"])], undocumented)},
    right=lambda x0: {_body(rng, inner, [("x0", kinds["x0"])], undocumented)},
)
NOISE = {rng.choice(NOISES[: None if undocumented else -1])}
"""
        self.scope = {"__name__": __name__}
        exec(PRELUDE + self.source, self.scope)

    def grammar(self):
        start = Rule("start", self.holes["h0"], self.holes["h1"], "sub")
        return Grammar(start=start, sub=[Rule("left", self.holes["h2"]), Rule("right")])

    def runs(self):
        """For each program, its bits and the (bits, output) of each input that it can run on. No engine is used."""
        meanings, holes = self.scope["MEANINGS"], self.holes
        subs = [(1, meanings["right"])]
        subs += [(1 + holes["h2"].cost(h), lambda x, h=h: meanings["left"](x, h)) for h in holes["h2"].values()]
        for h0, h1, (bits, sub) in product(holes["h0"].values(), holes["h1"].values(), subs):
            outputs = []
            for hidden in holes["x0"].values():
                try:
                    output = meanings["start"](hidden, h0, h1, sub)
                except Exception:
                    continue
                if getattr(output, "condition", True):
                    outputs.append((holes["x0"].cost(hidden), getattr(output, "value", output)))
            yield bits + holes["h0"].cost(h0) + holes["h1"].cost(h1), outputs

    def noise_bits(self, seen, output):
        try:
            return self.scope["NOISE"](seen, output)
        except Exception:
            return math.inf

    def hooks(self):
        answers = {
            "upsynth_denotation": lambda: self.scope["MEANINGS"],
            "upsynth_noise_model": lambda: self.scope["NOISE"],
            "upsynth_input_prior": lambda: Prior(self.holes["x0"]),
            "upsynth_grammar": lambda: self.grammar(),
        }
        return {"__name__": "random"} | {name: hookimpl(answer) for name, answer in answers.items()}


PLAIN_CHECKS = {
    "outputs": ("upsynth._engines.compiling.agreement._agrees", True),
    "search": ("upsynth._engines.refuting_search.search_below_bound", None),
    "neighbours": ("upsynth._engines.refuting.refute", None),
}


@contextmanager
def first_defence_alone(keeping=None):
    """Without the plain runs that would hide a wrong term by sending its sketch to the search."""
    with ExitStack() as patches:
        for name, (target, answer) in PLAIN_CHECKS.items():
            if name != keeping:
                patches.enter_context(patch(target, lambda *_, answer=answer: answer))
        yield


def reference_bound(hooks, data):
    """What the reference engine proves, which has no search to fall back on."""
    try:
        with first_defence_alone():
            return upsynth.learn(hooks, data, jobs=0, engine="reference").lower_bound or 0
    except upsynth.NoProgramError as error:
        return math.inf if error.proven else 0
    except upsynth.DomainError:
        return 0


def compare(seed):
    """Raises AssertionError unless `learn` proves the optimum. Returns its route, or None if no program runs."""
    warnings.simplefilter("ignore")
    domain, rng = RandomDomain(seed), Random(seed)
    programs = list(domain.runs())
    runnable = [outputs for _, outputs in programs if outputs]
    if not runnable:
        return None
    # Data from a program with rare outputs, which a wrong term is likeliest to miss.
    frequency = Counter(repr(output) for outputs in runnable for _, output in outputs)
    planted = min(rng.sample(runnable, len(runnable)), key=lambda outputs: min(frequency[repr(o)] for _, o in outputs))
    values = [min(planted, key=lambda run: frequency[repr(run[1])])[1], rng.choice(planted)[1]]
    optimum = min(
        bits + sum(min([own + domain.noise_bits(v, o) for own, o in outputs], default=math.inf) for v in values)
        for bits, outputs in programs
    )
    data = Dataset([upsynth.Observation(str(i), value) for i, value in enumerate(values)])
    case = f"seed {seed}: {domain.holes}\n{domain.source}\n{values}, optimum {optimum}"
    most_candidates = 0 if seed % 3 == 0 else MOST_CANDIDATES  # With none, the table gives way to the other routes.
    # A plain subset lists fewer options than its term. The allow-list leaves code that counts them to the plain runs.
    is_allow_listed = "for option, _ in" not in domain.source
    if seed % 4 == 0 and is_allow_listed:
        assert reference_bound(domain.hooks(), data) <= optimum + 2 * upsynth.TOLERANCE, case
    try:
        with (
            first_defence_alone() if seed % 2 and is_allow_listed else nullcontext(),
            patch("upsynth._engines.table.candidates.MOST_CANDIDATES", most_candidates),
        ):
            model = upsynth.learn(domain.hooks(), data, jobs=0, timeout=60)
    except (upsynth.NoProgramError, upsynth.DomainError) as error:
        assert optimum == math.inf, f"{case}\n{error}"
        return "none"
    assert model.status == "optimal", f"{case}\n{model}"
    assert math.isclose(model.bits.total, optimum, abs_tol=2 * upsynth.TOLERANCE), f"{case}\n{model}"
    return model.route


if __name__ == "__main__":
    routes, deadline = Counter(), time.monotonic() + float(sys.argv[2])
    for seed in count(int(sys.argv[1])):
        try:
            routes[compare(seed)] += 1
        except Exception as failure:
            routes["FAILED"] += 1
            print(f"FAILED {seed} {type(failure).__name__}: {failure}\n", flush=True)
        if time.monotonic() > deadline:
            break
    print(f"{routes.total()} domains in {time.process_time():.0f} s of CPU: {dict(routes)}")
