"""The search over hooks in plain Python."""

import json
import math
from random import Random

import numpy as np
import pytest

import upsynth
from brute_force import programs, shortest
from sample_domains import Custom
from upsynth import (
    Choice,
    Dataset,
    Grammar,
    Integer,
    Node,
    Permutation,
    Prior,
    Real,
    Repeat,
    Rule,
    Sketch,
    Subset,
    Text,
    noise,
    such_that,
)
from upsynth._engines.search.campaign import Schedule
from upsynth._showing.text import summary

SLIPS = noise.each(noise.exceptions(0.05, 10))


def learn(domain, values, **options):
    return upsynth.learn(domain, Dataset.of(values), **{"jobs": 0} | options)


def lists(depth=5):
    """Functions of a list, with a hidden number."""
    grammar = Grammar(
        items=[
            Rule("xs"),
            Rule("reverse", "items"),
            Rule("sort", "items"),
            Rule("take", "n", "items"),
            Rule("add", "n", "items"),
        ],
        n=[Rule("k"), Rule("digit", Integer(0, 9), show="{}"), Rule("first", "items")],
    )
    meanings = {
        "xs": lambda env: list(env["xs"]),
        "reverse": lambda env, items: items(env)[::-1],
        "sort": lambda env, items: sorted(items(env)),
        "take": lambda env, n, items: items(env)[: n(env)],
        "add": lambda env, n, items: [item + n(env) for item in items(env)],
        "k": lambda env: env["k"],
        "digit": lambda env, digit: digit,
        "first": lambda env, items: items(env)[0],
    }
    prior = Prior(lambda pair: {"xs": pair[0], "k": Integer(1, 4)})
    return Custom(Sketch(grammar, depth=depth), meanings, lambda pair, made: SLIPS(pair[1], made), prior)


def pairs(count, seed=0):
    rng = Random(seed)
    drawn = [(rng.sample(range(20), 6), rng.randint(1, 4)) for _ in range(count)]
    return [(xs, sorted(xs, reverse=True)[:k]) for xs, k in drawn]


BEST = "take(k, reverse(sort(xs)))"


@pytest.fixture(scope="module")
def model():
    return learn(lists(), pairs(10), top=4)


def random_domain(rng):
    """Every kind of part, with meanings that branch, index and sometimes raise."""
    table = [rng.randrange(5) for _ in range(25)]
    optional = {
        Rule("mix", "E", "E"): lambda x, a, b: table[5 * a(x) + b(x)],
        Rule("over", "E"): lambda x, a: 4 // a(x),
        Rule("odd", "E", bits=0.5): lambda x, a: such_that(a(x), a(x) % 2),
        Rule("steps", Repeat("S", 2)): lambda x, steps: steps(x),
        Rule("member", Subset(range(3), bits=0.7)): lambda x, s: x if s.get(x) else len(s),
        Rule("order", Permutation(3)): lambda x, order: order[x % 3],
        Rule("count", Text("ab", 2)): lambda x, text: (x + text.count("a")) % 5,
    }
    rules = {Rule("x"): lambda x: x, Rule("k", Choice(range(3), bits=lambda k: 1 + k)): lambda x, k: k}
    rules |= dict(rng.sample(list(optional.items()), 3)) | {Rule("step", Integer(1, 2)): lambda x, k: table[x + k]}
    *own, step = rules
    sketches = [Sketch(Grammar(E=own[:n], S=step), depth=2, name=str(n)) for n in (3, 5)]
    cost = rng.choice([noise.exact(), noise.exceptions(0.2, 4), lambda seen, made: abs(seen - made) * 1.5])
    prior = Prior(Choice(range(5), bits={n: rng.uniform(0, 5) for n in range(5)}.get))
    return Custom(sketches, {rule.name: f for rule, f in rules.items()}, cost, prior), rng.choices(range(6), k=5)


@pytest.mark.parametrize("seed", range(30))
def test_it_agrees_with_brute_force(seed):
    domain, values = random_domain(Random(seed))
    if (optimum := shortest(domain, values)) == math.inf:
        with pytest.raises(upsynth.NoProgramError, match="no program in the grammar"):
            learn(domain, values, engine="search")
    else:
        found = learn(domain, values, engine="search")
        assert (found.status, found.route, found.bits.total) == ("optimal", "search", pytest.approx(optimum, abs=1e-3))


def test_plain_python_needs_no_flag_and_the_search_stops_by_itself(model):
    assert (model.text, model.route, model.stopped) == (BEST, "search", "finished")
    assert [hidden["k"] for hidden in model.inputs] == [len(output) for _, output in pairs(10)]


def test_programs_that_raise_are_counted_and_the_first_error_is_shown(model):
    (note,) = model.notes
    assert "raised an error" in note and "IndexError" in note and "test_general_search.py, line" in note


def test_a_program_that_never_returns_is_passed_over_and_nothing_is_proven(monkeypatch):
    monkeypatch.setattr("upsynth._engines.search.running.FIRST_LIMIT", 0.2)
    monkeypatch.setattr("upsynth._engines.search.running.LIMIT", 0.2)

    def meaning(_, k):
        while k == 1:
            pass
        return k

    found = learn(
        Custom(Grammar(E=Rule("k", Integer(0, 3))), {"k": meaning}, noise.exceptions(0.1, 5), Prior()),
        [2],
        engine="search",
        timeout=100,
    )
    assert (found.program, found.status) == (Node("k", 2), "best-found") and "did not return" in found.notes[0]


def test_a_seed_gives_one_result_on_any_two_workers(model):
    again = learn(lists(), pairs(10), top=4, jobs=2)
    assert (again.inputs, again.alternatives) == (model.inputs, model.alternatives)


def test_a_model_is_used_without_terms(model, tmp_path):
    new = Dataset.of([((1, 9, 5, 7), (9, 7, 5)), ((1, 2), (1, 2, 3))])
    fits, impossible = upsynth.explain(model, new)
    assert (fits.input["k"], impossible.bits) == (3, None)
    assert all(each == sorted(each, reverse=True) for each in upsynth.sample(model, 5))
    assert "Program bits against data bits" in upsynth.report(model)
    upsynth.save(model, tmp_path / "m.json")
    assert upsynth.load(tmp_path / "m.json", model.domain) == model


def test_alternatives_are_the_shortest_that_behave_differently():
    meanings = {"line": lambda n, a, b: int(a) * n + b, "twice": lambda n: 2 * n}
    grammar = Grammar(E=[Rule("line", Integer(0, 3), Choice(range(4), bits=lambda b: 1 + b)), Rule("twice")])
    domain, values = Custom(grammar, meanings, lambda seen, made: abs(seen - made), Prior(Integer(0, 3))), [0, 2, 4, 7]
    objective, totals = upsynth.load_domain(domain).objective({}, None, ""), {}
    for program in programs(objective.sketch, "E"):
        outputs = tuple(objective.run(program, n) for n in range(4))
        bits = objective.sketch.program_bits(program) + sum(2 + min(abs(x - z) for z in outputs) for x in values)
        totals.setdefault(outputs, []).append(bits)
    found = learn(domain, values, top=5)
    classes = sorted(totals.values(), key=min)[:5]
    expected = list(map(min, classes))
    assert [each.bits.total for each in found.alternatives] == pytest.approx(expected)
    assert found.alternatives[0].program == found.program
    odds = [sum(2**-bits for bits in equivalent) for equivalent in classes]
    shares = [own / sum(odds) for own in odds]
    assert [each["weight"] for each in json.loads(json.dumps(summary(found)))["alternatives"]] == pytest.approx(shares)


def test_it_goes_on_from_a_model_on_more_data(model):
    def stop(progress):
        if progress.best is not None:
            raise KeyboardInterrupt

    with pytest.raises(upsynth.Interrupted) as first:
        learn(model.domain, pairs(200), start=model, progress=stop)
    found = first.value.model
    assert (found.text, found.route, found.stopped, len(found.inputs)) == (BEST, "start", "interrupt", 200)


@pytest.mark.long
def test_more_observations_than_the_sample_are_all_fitted():
    found = learn(lists(depth=4), pairs(100))
    assert found.text == BEST and [hidden["k"] for hidden in found.inputs] == [len(made) for _, made in pairs(100)]


@pytest.mark.long
def test_texts_are_cut_from_the_data_under_exact_noise():
    grammar = Grammar(
        line=Rule("line", Repeat("piece", 4, 1), show="{}"), piece=[Rule("text", Text("abcdefg<>", 4, 1)), Rule("word")]
    )
    meanings = {
        "line": lambda word, pieces: pieces((word, ""))[1],
        "text": lambda state, text: (state[0], f"{state[1]}{text}"),
        "word": lambda state: (state[0], state[1] + state[0]),
    }
    words = ["bad", "cafe", "egg", "fade", "dab"]
    domain = Custom(grammar, meanings, noise.exact(), Prior(Text("abcdefg", 6)))
    found = learn(domain, [f"<{word}>" for word in words], budget=6000)
    assert (found.text, list(found.inputs)) == ("text(<) word text(>)", words)


def test_a_concrete_only_sketch_needs_no_proposer():
    sketch = Sketch(Grammar(E=Rule("k", Integer(0, 999))), concrete_only=True)
    found = learn(Custom(sketch, {"k": lambda _, k: str(k)}, noise.exact(), Prior()), ["771"])
    assert (found.program, found.status) == (Node("k", 771), "optimal")


@pytest.mark.parametrize("depth", [2, 4, 7])
@pytest.mark.long
def test_a_deeper_bound_gives_no_worse_answer(depth):
    grammar = Grammar(E=[Rule("x"), Rule("k", Real(0, 9, 4)), Rule("+", "E", "E"), Rule("*", "E", "E")])
    meanings = {
        "x": lambda x: x,
        "k": lambda x, k: k,
        "+": lambda x, a, b: a(x) + b(x),
        "*": lambda x, a, b: a(x) * b(x),
    }
    domain = Custom(Sketch(grammar, depth=depth), meanings, noise.within(0.01), Prior(Integer(0, 7)))
    assert learn(domain, [0, 1, 4, 9, 16, 25, 49], jobs=2, timeout=3).text == "*(x, x)"


def test_arrays_sets_and_missing_values_in_an_input_are_learned_and_saved(tmp_path):
    prior = Prior(lambda row: {"x": np.array(row[0], dtype=float), "tags": {"a"}, "k": Integer(0, 3)})
    meanings = {"scale": lambda own, by: np.nansum(own["x"]) * by + own["k"]}
    domain = Custom(Grammar(E=Rule("scale", Integer(0, 9))), meanings, lambda row, made: abs(row[1] - made), prior)
    found = learn(domain, [((1, math.nan, 2), 22), ((5, 5), 73)])
    upsynth.save(found, tmp_path / "m.json")
    opened = upsynth.load(tmp_path / "m.json", domain)
    assert (opened.text, opened.status, opened.inputs[1]["x"].tolist()) == ("scale(7)", "optimal", [5, 5])


def test_a_rule_that_nests_only_through_a_repeat():
    grammar = Grammar(tree=Rule("node", Repeat("tree", 6)))
    meanings = {"node": lambda text, inner: f"{inner(text + '(')})"}
    found = learn(Custom(grammar, meanings, noise.exact(), Prior("")), ["(()(()))"], engine="search")
    assert (found.text, found.status) == ("node(node() node(node()))", "optimal")


def test_several_rules_are_put_around_a_program_though_none_helps_alone(monkeypatch):
    monkeypatch.setattr("upsynth._engines.search.campaign.SCHEDULE", Schedule(patience=3000))
    meanings = {
        "word": lambda word: word,
        "upper": lambda word, text: text(word).upper(),
        "back": lambda word, text: text(word)[::-1],
        "odd": lambda word, text: text(word)[1::2],
        "head": lambda word, count, text: text(word)[:count],
        "rest": lambda word, count, text: text(word)[count:],
        "join": lambda word, a, b: (a(word) + b(word))[:30],
    }
    rules = [Rule(name, "text") for name in ("upper", "back", "odd")]
    rules += [Rule(name, Integer(1, 4), "text") for name in ("head", "rest")]
    sketch = Sketch(Grammar(text=[Rule("word"), Rule("join", "text", "text"), *rules]), depth=6)
    domain = Custom(sketch, meanings, lambda pair, made: 20 * (pair[1] != made), Prior(lambda pair: pair[0]))
    words = ["lantern", "harbour", "mistletoe", "quarry"]
    assert learn(domain, [(x, x[:3].upper() + x[4:]) for x in words], engine="search").bits.noise == 0
