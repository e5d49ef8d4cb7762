"""Libraries for any domain: learning one, its file, and every route with one."""

import json
import math
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import upsynth
from upsynth import (
    Dataset,
    Grammar,
    InputError,
    Integer,
    Library,
    Node,
    Permutation,
    Prior,
    Proposal,
    Repeat,
    Rule,
    Sketch,
    hookimpl,
    noise,
    such_that,
)
from upsynth._engines import routes
from upsynth._libraries.extended import expanded
from upsynth._libraries.factoring import factor, rewrite
from upsynth._libraries.subroutines import Extension

SUMS = """
from upsynth import Choice, Dataset, Grammar, Integer, Prior, Rule, Setting, Sketch, hookimpl, noise


@hookimpl
def upsynth_settings():
    return [Setting("depth", 3, "", parse=int)]


@hookimpl
def upsynth_grammar(settings):
    terms = [
        Rule("x"),
        Rule("plus", Integer(1, 4), "term", show="({:+d} {})"),
        Rule("times", Choice([2, 3]), "term", show=lambda by, term: f"{['', '', 'twice', 'thrice'][by]} {term}"),
    ]
    return Sketch(Grammar(row=Rule("row", "term", show="{}"), term=terms), depth=settings["depth"], floor=3)


@hookimpl
def upsynth_denotation():
    return {
        "row": lambda start, term: tuple(term(start + i) for i in range(2)),
        "x": lambda x: x,
        "plus": lambda x, k, term: term(x) + k,
        "times": lambda x, k, term: term(x) * k,
    }


@hookimpl
def upsynth_noise_model():
    return noise.each(noise.exceptions(rate=0.01, bits=12))


@hookimpl
def upsynth_input_prior():
    return Prior(Integer(0, 3))


@hookimpl
def upsynth_read(paths):
    return Dataset.of(list(map(int, line.split())) for line in paths[0].read_text().splitlines())
"""


@pytest.fixture(scope="module")
def sums(tmp_path_factory):
    (path := tmp_path_factory.mktemp("domain") / "sums.py").write_text(SUMS)
    return path


def rows(function):
    return Dataset.of((function(x), function(x + 1)) for x in range(4))


def node(rule, *args):
    return {"node": [rule, *args]}


def library(domain, *subroutines):
    entries = [{"name": name, "symbol": symbol, "text": "", "body": body} for name, symbol, body in subroutines]
    return Library.from_json(domain, {"subroutines": entries})


SCALED = ("scaled", "term", node("times", node("#0"), node("plus", node("#1"), node("#2"))))
TWICE = ("again", "term", node("scaled", 3, node("#0"), node("scaled", 3, node("#0"), node("x"))))
GIVEN = library("sums", SCALED, TWICE)
DEEP = {"settings": {"depth": 5}, "engine": "search", "timeout": 600, "jobs": 0}


def least_bits(data):
    """By trying every program of depth 2, and every input. There are 3 rules and 2 subroutines."""
    choice = math.log2(5)
    leaves = [(choice, lambda x: x), *((choice + 2, lambda x, k=k: 3 * (3 * (x + k) + k)) for k in range(1, 5))]
    steps = [(choice + 2, 1, k) for k in range(1, 5)] + [(choice + 1, by, 0) for by in (2, 3)]
    steps += [(choice + 3, by, k) for by in (2, 3) for k in range(1, 5)]
    cost, totals = noise.each(noise.exceptions(rate=0.01, bits=12)), []
    for (bits, leaf), chain in product(leaves, [(), *zip(steps)]):
        outputs = [leaf(x) for x in range(5)]
        for more, by, k in chain:
            bits, outputs = bits + more, [by * (each + k) for each in outputs]
        totals.append(
            bits + sum(2 + min(cost(o.value, outputs[x : x + 2]) for x in range(4)) for o in data.observations)
        )
    return min(totals)


@pytest.mark.parametrize("engine", ["auto", "search", "reference"])
def test_every_engine_finds_the_optimum_with_a_library(engine, sums):
    data = rows(lambda x: 2 * (3 * (3 * (x + 4) + 4) + 1))
    model = upsynth.learn(sums, data, library=GIVEN, engine=engine, settings={"depth": 2}, jobs=0)
    assert model.bits.total == pytest.approx(least_bits(data))
    assert model.status == "optimal" or engine == "search"
    assert model.text.splitlines() == [
        "scaled(2, 1, again(4))",
        "where",
        "  scaled(#0, #1, #2) = times(#0, (#1 #2))",
        "  again(#0) = scaled(3, #0, scaled(3, #0, x))",
    ]


def test_a_library_brings_a_new_task_within_the_depth(sums):
    # With k = 1 there are two shortest programs, and only one of them has the shared part.
    tasks = {k: rows(lambda x, k=k: 3 * (3 * x + 4) + k) for k in range(5)}
    learned = upsynth.learn_library(sums, tasks, **DEEP)
    assert learned.library.entries and learned.totals[-1] < learned.totals[0] - 5
    assert learned.totals[-1] == pytest.approx(learned.bits + sum(each.bits.total for each in learned.models.values()))
    assert all(model.bits.noise < 1 for model in learned.models.values())
    hard = rows(lambda x: 3 * (3 * (3 * (3 * x + 4) + 1) + 2))
    assert upsynth.learn(sums, hard, **DEEP).bits.noise > 20
    assert upsynth.learn(sums, hard, library=learned.library, **DEEP).bits.noise < 1


def test_a_short_program_is_proven_by_the_search_where_a_library_makes_many_terms(sums):
    data = rows(lambda x: 3 * (3 * (x + 2) + 2))
    deep, shallow = (upsynth.learn(sums, data, library=GIVEN, settings={"depth": n}, jobs=0) for n in (9, 2))
    assert (deep.route, shallow.route, deep.status) == ("search", "table", "optimal")
    assert deep.bits.total == pytest.approx(least_bits(data))


def test_a_rule_that_the_tasks_used_more_costs_less(sums):
    weighted = Library("sums", GIVEN.entries, {"again": 9, "x": 1, "row": 10})
    model = upsynth.learn(sums, rows(lambda x: 3 * (3 * (x + 2) + 2)), library=weighted, engine="search", jobs=0)
    assert model.bits.program == pytest.approx(-math.log2((9 + 1) / (10 + 5)) + 2)


def test_unrelated_tasks_give_no_library(sums):
    learned = upsynth.learn_library(sums, [rows(lambda x: x + 4), rows(lambda x: 3 * x)], timeout=600, jobs=0)
    assert not learned.library.entries and len(learned.totals) == 1


def test_a_model_opens_without_the_file_and_can_be_gone_on_from(sums, tmp_path):
    GIVEN.save(path := tmp_path / "library.json")
    assert Library.load(path) == GIVEN
    data = rows(lambda x: 3 * (3 * (x + 2) + 2))
    upsynth.save(model := upsynth.learn(sums, data, library=path, jobs=0), tmp_path / "model.json")
    path.unlink()
    opened = upsynth.load(tmp_path / "model.json", sums)
    assert (opened.text, opened.bits, opened.status) == (model.text, model.bits, "optimal")
    assert [each.input for each in upsynth.explain(opened, data)] == [0, 1, 2, 3]
    assert set(upsynth.sample(opened, 20)) <= {each.value for each in data.observations}
    assert "again(#0)" in upsynth.report(opened)
    assert upsynth.learn(sums, start=opened, jobs=0).text == model.text
    (note,) = upsynth.learn(sums, start=opened, library=Library("sums"), **DEEP).notes
    assert "nests 5 deep" in note


def test_the_commands(sums, tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "upsynth", *map(str, arguments), "--plugin", sums, "--json", "--jobs", "1"]
        return json.loads(subprocess.run(command, check=True, capture_output=True, cwd=tmp_path).stdout)

    (tmp_path / "tasks").mkdir()
    for k in range(1, 5):
        lines = (f"{a} {b}" for a, b in (each.value for each in rows(lambda x, k=k: 3 * (3 * x + 4) + k).observations))
        (tmp_path / f"tasks/{k}.txt").write_text("\n".join(lines))
    found = run(
        "learn-library",
        "sums",
        "tasks",
        "-o",
        "library.json",
        "--timeout",
        600,
        "--engine",
        "search",
        "--set",
        "depth=5",
    )
    assert len(found["tasks"]) == 4 and found["bits"]["total"] < found["bits"]["rounds"][0]
    assert found["library"]["f1"] in run("learn", "sums", "tasks/1.txt", "--library", "library.json")["program"]


class Shuffled:
    """A rising sequence, seen in any order. Its own hooks know only its own rules."""

    @hookimpl
    def upsynth_grammar(self):
        grammar = Grammar(all=Rule("all", Repeat("step", 4, 4)), step=Rule("up", Integer(1, 8), bits=1))
        return Sketch(grammar, solver="stepwise")

    @hookimpl
    def upsynth_denotation(self, sketch):
        assert set(sketch.grammar.rules) == {"all", "up"}
        up = upsynth.transition(lambda last, k: (last + k, last + k))
        return {"all": lambda order, steps: (order, steps.scan(0)), "up": up}

    @hookimpl
    def upsynth_noise_model(self):
        error = upsynth.vectorized(lambda seen, place, number: 9.0 * abs(np.take(seen, place) - number))
        return lambda seen, output: upsynth.total(error(seen, *pair) for pair in zip(*output, strict=True))

    @hookimpl
    def upsynth_input_prior(self):
        return Prior(Permutation(4))

    @hookimpl
    def upsynth_propose(self, objective):
        assert set(objective.sketch.grammar.rules) == {"all", "up"}
        yield Proposal(Node("all", (Node("up", 2),) * 4))

    @hookimpl
    def upsynth_show(self, model):
        return " ".join(f"+{step.args[0]}" for step in model.program.args[0])


def test_the_stepwise_route_and_a_domains_own_hooks():
    given = library("shuffled", ("two", "step", node("up", 2)))
    model = upsynth.learn(Shuffled, Dataset.of([(7, 1, 9, 3), (3, 9, 7, 1)]), library=given, jobs=0)
    assert (model.route, model.status) == ("stepwise", "optimal")
    assert model.bits.program == pytest.approx(2 * (2 + 3) + 2 * 1)
    assert model.text.splitlines() == ["+1 +2 +4 +2", "which is all(up(1) two up(4) two)", "where", "  two = up(2)"]


def test_a_solve_with_a_library_starts_from_the_optimum_without_it(monkeypatch):
    targets, solve_listed = [], routes.solve_listed

    def watched(tracker, *terms):
        targets.append(tracker.target)
        return solve_listed(tracker, *terms)

    monkeypatch.setattr(routes, "solve_listed", watched)
    given = library("offsets_plugin", ("fives", "number", node("line", 5, node("#0"))))
    model = upsynth.learn(Path(__file__).parents[1] / "offsets_plugin.py", library=given, jobs=0)
    assert (model.text.splitlines()[0], model.status) == ("fives(3)", "optimal")
    assert targets[-1] == pytest.approx(1 + 3 + (1 + 2 + 3 + 5))  # The rule, its offset, and the four inputs.


class Walk:
    """Steps that may never pass 5."""

    @hookimpl
    def upsynth_grammar(self):
        moves = [Rule("step", Integer(-4, 4)), Rule("do", Repeat("move", 2, 1))]
        return Sketch(Grammar(move=moves), depth=2)

    @hookimpl
    def upsynth_denotation(self):
        return {"step": lambda at, by: such_that(at + by, at + by <= 5), "do": lambda at, moves: moves(at)}

    @hookimpl
    def upsynth_noise_model(self):
        return noise.exact()

    @hookimpl
    def upsynth_input_prior(self):
        return Prior(0)


@pytest.mark.parametrize("engine", ["auto", "search", "reference"])
def test_constraints_hold_inside_a_subroutine(engine):
    far = node("do", [node("step", 4), node("step", 4)])
    given = library(
        "walk",
        ("there_and_back", "move", node("do", [far, node("step", -3)])),
        ("both", "move", node("do", [node("do", node("#0")), node("step", -4)])),
    )
    model = upsynth.learn(Walk, Dataset.of([5]), library=given, engine=engine, jobs=0)
    assert model.program.rule == "do" and "there_and_back" not in model.text
    model = upsynth.learn(Walk, Dataset.of([-12]), library=given, engine=engine, jobs=0)
    assert model.text.splitlines()[-1] == "  both(#0) = do(do(#0) step(-4))"


class Chain:
    """Up to three steps, which are taken from two numbers."""

    steps = Repeat("step", 3, 1)

    @hookimpl
    def upsynth_grammar(self):
        moves = [Rule("add", Integer(1, 8)), Rule("double"), Rule("triple"), Rule("negate")]
        return Sketch(Grammar(chain=Rule("chain", self.steps, show="{}"), step=moves))

    @hookimpl
    def upsynth_denotation(self):
        scales = {"double": lambda x: 2 * x, "triple": lambda x: 3 * x, "negate": lambda x: -x}
        return {"chain": lambda _, steps: (steps(0), steps(1)), "add": lambda x, k: x + k, **scales}

    @hookimpl
    def upsynth_noise_model(self):
        return noise.each(noise.exceptions(rate=0.01, bits=40))

    @hookimpl
    def upsynth_input_prior(self):
        return Prior(0)


RUN = library("chain", ("twirl", "step", [node("add", node("#0")), node("triple"), node("add", node("#0"))]))


@pytest.mark.parametrize(
    "engine",
    [
        "auto",
        "search",
    ],
)
def test_a_run_counts_as_one_item_and_is_spliced_in(engine, tmp_path):
    model = upsynth.learn(Chain, Dataset.of([(-8, -11)]), library=RUN, engine=engine, jobs=0)
    assert model.bits.program == pytest.approx(math.log2(3) + 2 * math.log2(5) + 3)
    assert model.text.splitlines() == ["twirl(2) negate", "where", "  twirl(#0) = add(#0) triple add(#0)"]
    assert expanded(model) == Node("chain", (Node("add", 2), Node("triple"), Node("add", 2), Node("negate")))
    upsynth.save(model, tmp_path / "model.json")
    assert upsynth.load(tmp_path / "model.json", Chain).text == model.text


def test_a_run_may_not_break_a_promise_of_length(monkeypatch):
    monkeypatch.setattr(Chain, "steps", Repeat("step", 2, 2))
    model = upsynth.learn(Chain, Dataset.of([(0, 6)]), library=RUN, engine="search", jobs=0)
    assert model.notes[0].endswith("grammar: twirl.")


def test_a_run_is_found_anywhere_in_a_repeat():
    grammar = Grammar(
        all=Rule("all", steps := Repeat("step", 9)),
        step=[*map(Rule, "abcdef"), Rule("n", Integer(1, 8)), Rule("in", steps)],
    )
    a, b, c, d, e, f = map(Node, "abcdef")
    around = [((), (d,)), ((e,), ()), ((f, d), (e,)), ((), ()), ((d,), (f, f))]
    runs = [(*left, a, Node("n", k), b, c, *right) for k, (left, right) in enumerate(around, 1)]
    programs = [
        Node("all", runs[0] + runs[3]),
        Node("all", (e, Node("in", runs[1]))),
        *(Node("all", x) for x in runs[2:]),
    ]
    (found,) = factor([(Sketch(grammar), each) for each in programs], (), 4, 0)
    assert found.body == (a, Node("n", Node("#0")), b, c)
    extension = Extension(grammar, [found])
    rewritten = [rewrite(extension, each) for each in programs]
    assert rewritten[0] == Node("all", (Node("f1", 1), d, Node("f1", 4)))
    assert list(map(extension.expand, rewritten)) == programs


def test_a_subroutine_leaves_its_argument_open_though_the_tasks_agree_on_it():
    sketch = Sketch(Grammar(term=[Rule("x"), *(Rule(name, "term") for name in "abcdefg")]), depth=9)
    shared = Node("a", Node("b", Node("c", Node("d", Node("x")))))
    (found,) = factor([(sketch, Node(name, shared)) for name in "efg"], (), 4, 0)
    assert found.body == Node("a", Node("b", Node("c", Node("d", Node("#0")))))


def test_a_part_of_one_solved_task_opens_a_task_that_was_out_of_reach(sums):
    def step(x):
        return 3 * (3 * x + 4)

    learned = upsynth.learn_library(sums, [rows(step), rows(lambda x: step(step(x)))], **DEEP)
    assert [model.bits.noise < 1 for model in learned.models.values()] == [True, True]


DOUBLING = [(f"f{i + 1}", "term", node(f"f{i}", node(f"f{i}", node("#0")))) for i in range(30)]


@pytest.mark.parametrize(
    "subroutines",
    [
        [("f", "term", node("plus", 9, node("x")))],
        [("f", "term", node("f"))],
        [("f", "term", node("plus", node("#0"), node("#0")))],
        [("f", "term", node("plus", node("#1"), node("x")))],
        [("f", "term", node("plus", 1))],
        [("f", "term", node("plus", 1, "x"))],
        [("f", "row", node("x"))],
        [("f", "other", node("x"))],
        [("x", "term", node("plus", 1, node("x")))],
        [("f0", "term", node("plus", 1, node("#0"))), *DOUBLING],
    ],
)
def test_a_subroutine_that_does_not_fit_is_named_and_left_out(subroutines, sums):
    start = upsynth.learn(sums, rows(lambda x: 2 * x), engine="search", jobs=0)
    model = upsynth.learn(sums, start=start, library=library("sums", *subroutines), engine="search", timeout=2, jobs=0)
    assert model.text == "twice x"
    assert model.notes[0].startswith("These subroutines do not fit") and f"{subroutines[-1][0]}." in model.notes[0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:-9], "is not a whole library file"),
        (lambda text: text.replace("upsynth-library", "upsynth-model"), "is not a library file"),
        (lambda text: text.replace('"format_version": 1', '"format_version": 2'), "has format version 2"),
        (lambda text: text.replace('"sums"', '"other"'), "is one of 'other', not of 'sums'"),
        (lambda text: text.replace('"symbol"', '"sign"'), "is damaged"),
        (lambda text: text.replace('"node"', '"eval"'), "scaled is damaged"),
    ],
)
def test_bad_files(change, message, sums, tmp_path):
    GIVEN.save(path := tmp_path / "library.json")
    path.write_text(change(path.read_text()))
    with pytest.raises(InputError, match=message):
        upsynth.learn(sums, rows(lambda x: x), library=path, jobs=0)


def test_one_task_is_too_few(sums):
    with pytest.raises(InputError, match="two tasks or more"):
        upsynth.learn_library(sums, [rows(lambda x: x)])
