"""A result is for the problem that the user set, in this process and now, or else the user is told."""

import importlib
import json
import multiprocessing
import random
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from attrs import evolve

import upsynth
from sample_domains import Custom
from upsynth import Choice, Dataset, Grammar, Integer, Prior, Real, Rule, ite, noise, tabulated

MODELS = Path(__file__).parents[1] / "models"
HOOKS = """
from upsynth import *
upsynth_grammar = hookimpl(lambda: Grammar(s=[Rule("step", Integer(1, 8)), Rule("other")]))
upsynth_noise_model = hookimpl(lambda: noise.exceptions(0.1, 30))
upsynth_input_prior = hookimpl(lambda: Prior())

@hookimpl
def upsynth_denotation():
    return {"step": lambda _, k: k, "other": lambda _: helper.other()}
"""
FIVES = Dataset.of([5, 5])


def given_pairs(grammar, meanings, noise_model=lambda pair, output: ite(output == pair[1], 0, 30)):
    return Custom(grammar, meanings, noise_model, Prior(lambda pair: pair[0]))


def plugin_with_helper(folder, helper):
    folder.mkdir(exist_ok=True)
    (folder / "helper.py").write_text(helper)
    (folder / "plugin.py").write_text(f"import helper\n{HOOKS}")
    return folder / "plugin.py"


@pytest.mark.parametrize("jobs", [0, 1])
def test_an_edit_beside_a_plugin_is_used_at_once(tmp_path, jobs):
    for number, best in ((4, "step(5)"), (5, "other"), (6, "step(5)")):  # The file's size and second stay the same.
        model = upsynth.learn(plugin_with_helper(tmp_path, f"def other():\n    return {number}\n"), FIVES, jobs=jobs)
        assert (model.text, model.status, model.notes) == (best, "optimal", ())


def test_two_plugins_may_have_helpers_of_one_name(tmp_path):
    plugins = [plugin_with_helper(tmp_path / str(n), f"def other():\n    return {n}\n") for n in (4, 5)]
    assert [upsynth.learn(plugin, FIVES, jobs=0).text for plugin in plugins * 2] == ["step(5)", "other"] * 2


@pytest.fixture
def importable(tmp_path, monkeypatch, request):
    """A domain in an ordinary module, with a helper that has a global and a cache."""
    name = f"mine_{abs(hash(request.node.name))}"
    helper = (
        "VALUE, CACHE = 4, {}\ndef other():\n    CACHE[len(CACHE)] = 1\n    return inner()\ninner = lambda: VALUE\n"
    )
    (tmp_path / f"{name}_helper.py").write_text(helper)
    (tmp_path / f"{name}.py").write_text(f"import {name}_helper as helper\n{HOOKS}")
    monkeypatch.syspath_prepend(tmp_path)
    return importlib.import_module(name)


def test_a_global_that_was_set_is_heeded_though_the_winner_does_not_show_it(importable):
    importable.helper.other()
    assert upsynth.learn(importable, FIVES, jobs=1).notes == ()
    importable.helper.VALUE = 5
    model = upsynth.learn(importable, FIVES, jobs=1)
    assert (model.text, model.status) == ("other", "optimal")
    assert "helper.VALUE has another value in a worker" in model.notes[0]


def test_the_order_of_a_set_is_this_process_s():
    words = [f"word {n}" for n in range(40)]
    domain = given_pairs(Grammar(s=Rule("nth", Integer(0, 39))), {"nth": lambda _, n: list(set(words))[n]})
    model = upsynth.learn(domain, Dataset.of([(0, "word 7")]), jobs=1)
    assert model.objective.run(model.program, 0) == "word 7"


@pytest.mark.parametrize("change", [("VALUE", 3), ("inner", lambda: 3)])
def test_a_proof_is_lost_when_something_that_the_hooks_use_changes(importable, tmp_path, change):
    model = upsynth.learn(importable, FIVES, jobs=0)
    upsynth.save(model, before := tmp_path / "before.json")
    assert upsynth.load(before, importable).status == "optimal"
    setattr(importable.helper, *change)
    upsynth.save(model, after := tmp_path / "after.json")
    for path in (before, after):
        opened = upsynth.load(path, importable)
        assert (opened.status, opened.lower_bound) == ("best-found", None)
        assert "hooks have changed" in opened.notes[-1]


def test_a_proof_stands_in_another_process_and_another_python(tmp_path):
    plugin = plugin_with_helper(tmp_path, "NAMES = {'a', 'b', 'c'}\ndef other():\n    return len(NAMES)\n")
    upsynth.save(upsynth.learn(plugin, FIVES, jobs=0), path := tmp_path / "model.json")
    command = [sys.executable, "-m", "upsynth", "show", "model.json", "--plugin", "plugin.py", "--json"]
    assert json.loads(subprocess.check_output(command, cwd=tmp_path))["status"] == "optimal"
    path.write_text(path.read_text().replace('"bytecode 3.', '"bytecode 2.'))
    assert upsynth.load(path, plugin).status == "optimal"


@pytest.mark.parametrize(
    ("name", "status", "reason"),
    [("sound", "optimal", ""), ("unfaithful", "best-found", "np.array_equal"), ("twice", "best-found", "bits")],
)
def test_a_proof_of_release_0_2_is_held_to_todays_tests(name, status, reason):
    model = upsynth.load(MODELS / f"{name}-2.json", MODELS / f"{name}.py")
    assert model.status == status
    assert reason in "".join(model.notes)


@pytest.mark.parametrize(
    "chance", [lambda: random.random(), lambda: np.random.random(), lambda: np.random.default_rng().random()]
)
def test_a_meaning_that_draws_random_numbers_is_never_proven(chance):
    domain = given_pairs(Grammar(s=Rule("add", Integer(0, 3))), {"add": lambda x, k: x + k + 1e-3 * chance()}, distance)
    try:
        model = upsynth.learn(domain, Dataset.of([(1, 3), (2, 4)]), jobs=0)
    except upsynth.DomainError as error:
        assert "not pure" in str(error)
    else:
        assert model.status == "best-found" and "not pure" in model.notes[-1]


def distance(pair, output):
    return abs(pair[1] - output)


def test_a_meaning_that_seeds_the_global_generator_is_pure():
    def add(x, k):
        random.seed(x)
        return k + random.randrange(9)

    pairs = [(x, add(x, 2)) for x in range(3)]
    model = upsynth.learn(given_pairs(Grammar(s=Rule("add", Integer(0, 3))), {"add": add}), Dataset.of(pairs), jobs=0)
    assert (model.text, model.status) == ("add(2)", "optimal")


def test_top_keeps_programs_that_differ_on_one_observation():
    domain = given_pairs(Grammar(s=Rule("above", Integer(0, 127))), {"above": lambda x, t: x > t}, distance)
    model = upsynth.learn(domain, Dataset.of([(x, x > 70) for x in range(120)]), top=3, jobs=0)
    assert sorted(other.text for other in model.alternatives) == ["above(69)", "above(70)", "above(71)"]


@pytest.mark.long
def test_top_keeps_different_laws_that_fit_alike_and_one_form_of_each():
    meanings = {"line": lambda x, a: a * x, "again": lambda x, a: x * a / 2, "square": lambda x, a: a * x * x}
    grammar = Grammar(s=[Rule(name, Real(0, 9)) for name in meanings])
    domain = given_pairs(grammar, meanings, lambda pair, output: noise.gaussian(0.1)(pair[1], output))
    model = upsynth.learn(domain, Dataset.of([(0.0, 0.0), (1.0, 2.0), (1.0, 2.1)]), top=3, jobs=0, timeout=30)
    fitting = [other.program.rule for other in model.alternatives if other.bits.total < model.bits.total + 0.01]
    assert sorted(fitting) in (["again", "square"], ["line", "square"])


@pytest.fixture
def short_limits(monkeypatch):
    for limit in ("watchdog.HOOK_SECONDS", "search.running.FIRST_LIMIT", "search.running.LIMIT"):
        monkeypatch.setattr(f"upsynth._engines.{limit}", 0.2)


def tower(x, k):
    return x**k**k**k


def count_down(x, k):
    steps = 0
    while x:
        x, steps = x - k, steps + 1
    return steps


@pytest.mark.parametrize("meaning", [tower, tabulated(tower), count_down, tabulated(count_down)])
def test_a_run_that_does_not_return_costs_only_its_program(meaning, short_limits):
    domain = given_pairs(Grammar(s=Rule("f", Choice([9, 2]))), {"f": meaning})
    assert upsynth.learn(domain, Dataset.of([(x, meaning(x, 2)) for x in (2, 4)]), jobs=0).text == "f(2)"


@pytest.mark.parametrize("prior", [Prior(Integer(1, 4)), Prior(lambda steps: 2 * steps + (steps > 5))])
def test_explain_stops_such_a_run_and_goes_on(prior, short_limits):
    domain = Custom(Grammar(s=Rule("f")), {"f": lambda x: count_down(x, 2)}, noise.exact(), prior)
    even = Custom(*domain.parts[:3], Prior(Choice([2, 4])))
    model = evolve(upsynth.learn(even, Dataset.of([1]), jobs=0), domain=upsynth.load_domain(domain))
    assert [found.input for found in upsynth.explain(model, Dataset.of([9, 2]))] == [None, 4]


@pytest.mark.skipif(sys.platform != "linux", reason="only there is a worker's memory limited")
def test_a_run_that_asks_for_too_much_memory_costs_only_its_program():
    domain = given_pairs(Grammar(s=Rule("f", Choice([8 * 10**9, 2]))), {"f": lambda text, times: len(text * times)})
    model = upsynth.learn(domain, Dataset.of([("a", 2)]), jobs=1, engine="search")
    assert (model.text, model.stopped) == ("f(2)", "finished") and "MemoryError" in model.notes[0]


@pytest.mark.long
@pytest.mark.skipif(sys.platform != "linux", reason="only there can such a run be stopped")
def test_a_loop_inside_c_costs_only_its_program():
    domain = given_pairs(Grammar(s=Rule("f", Choice([13, 3, 2]))), {"f": lambda x, k: sum(range(x**k))})
    model = upsynth.learn(domain, Dataset.of([(9, 3240), (8, 2016)]), jobs=1, engine="search")
    assert (model.text, model.stopped) == ("f(2)", "finished") and "did not return" in model.notes[0]


def add_nine(_):
    domain = given_pairs(Grammar(s=Rule("add", Integer(1, 16))), {"add": lambda x, k: x + k})
    return upsynth.learn(domain, Dataset.of([(1, 10), (2, 11)])).text


def test_learning_inside_a_process_pool():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(add_nine, [0]) == ["add(9)"]


@pytest.mark.parametrize("jobs", ["0", "1"])
def test_sys_exit_in_a_hook_is_named(tmp_path, jobs):
    plugin = plugin_with_helper(tmp_path, "import sys\ndef other():\n    sys.exit()\n")
    plugin.write_text(plugin.read_text() + "upsynth_example = hookimpl(lambda: Dataset.of([9]))\n")
    command = [sys.executable, "-m", "upsynth", "learn", "plugin", "--plugin", plugin, "--jobs", jobs]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert "plugin.py, line 10) called sys.exit" in done.stderr


def test_printing_a_model_cannot_steer_the_terminal():
    domain = given_pairs(Grammar(s=Rule("say", Choice(["\x1b[2J"]), show="{}")), {"say": lambda _, text: text})
    assert str(upsynth.learn(domain, Dataset.of([(0, "\x1b[2J")]), jobs=0)).startswith("\\x1b[2J")


@pytest.mark.skipif(not Path("/proc").is_dir(), reason="it looks processes up in /proc")
def test_workers_end_when_their_parent_is_killed(tmp_path):
    plugin = plugin_with_helper(tmp_path, "def other():\n    return 4\n")
    script = (
        f"import multiprocessing, os, upsynth; upsynth.learn({str(plugin)!r}, upsynth.Dataset.of([5]), jobs=1); "
        "print(multiprocessing.active_children()[0].pid, flush=True); os.kill(os.getpid(), 9)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        command_line = Path("/proc", parent.stdout.readline().decode().strip(), "cmdline")
    deadline = time.monotonic() + 30  # An idle worker would stay for a minute.
    while command_line.exists() and command_line.read_bytes() and time.monotonic() < deadline:
        time.sleep(0.1)
    assert time.monotonic() < deadline


@pytest.mark.parametrize(
    ("helper", "before", "after"),
    [
        ("class A:\n f = lambda _: {}\nclass B(A):\n f = lambda _: super(B, _).f()\nother = B().f", "4", "3"),
        ("f, g = lambda: 4, lambda: 3\nTABLE = [f, g, {}]\nother = lambda: TABLE[2]()", "f", "g"),
        ("class A:\n __slots__ = ('n',)\na = A()\na.n = {}\nother = lambda: a.n", "4", "3"),
        ("import numpy as np\nN = np.array([255], 'u1').view('{}')\nother = lambda: int(N[0])", "u1", "i1"),
    ],
    ids=["an overridden method", "a repeated item", "a slot", "an array's type"],
)
def test_a_change_that_the_winner_does_not_show_still_loses_the_proof(importable, tmp_path, helper, before, after):
    exec(helper.format(before), vars(importable.helper))
    upsynth.save(upsynth.learn(importable, FIVES, jobs=0, engine="search"), path := tmp_path / "model.json")
    assert upsynth.load(path, importable).status == "optimal"
    exec(helper.format(after), vars(importable.helper))
    assert upsynth.load(path, importable).status == "best-found"
