"""The domain `programs`, against an expander that gives each bound variable a name of its own."""

import json
import re
from functools import reduce
from itertools import count
from random import Random

import pytest

import upsynth
from upsynth import Dataset, InputError, Opaque, Prior, hookimpl
from upsynth.testing import assert_contracts_hold


def learn(programs, overrides=(), **settings):
    data = Dataset.of(programs) if isinstance(programs, list) else programs
    return upsynth.learn("programs", data, settings={"effort": 0.2, **settings}, overrides=overrides, jobs=0)


def parse(text):
    stack = [[]]
    for word in re.findall(r"[()]|[^\s()]+", text):
        if word == "(":
            stack.append([])
        else:
            item = reduce(lambda f, x: (f, x), stack.pop()) if word == ")" else word
            stack[-1].append(item)
    return stack[0][0]


FRESH = count()


def named(tree, scope=(), arguments=()):
    """A body's variable must be bound in the body: `scope` raises if it is not."""
    if isinstance(tree, str):
        return scope[int(tree[1:])] if tree[0] == "$" else arguments[int(tree[1:])] if tree[0] == "#" else tree
    if tree[0] == "lambda":
        name = next(FRESH)
        return [name, named(tree[1], (name, *scope), arguments)]
    return named(tree[0], scope, arguments), named(tree[1], scope, arguments)


def expanded(tree, library, scope=()):
    arguments = []
    while isinstance(tree, tuple):
        tree, last = tree
        arguments.insert(0, last)
    if isinstance(tree, list):
        head = ("lambda", expanded(tree[1], library, (tree[0], *scope)))
    elif tree in library:
        arity = len(set(re.findall(r"#\d+", library[tree])))
        assert len(arguments) >= arity
        body = named(parse(library[tree]), (), arguments)
        head, arguments = expanded(body, library, scope), arguments[arity:]
    else:
        head = f"${scope.index(tree)}" if isinstance(tree, int) else tree
    return reduce(lambda f, x: (f, expanded(x, library, scope)), arguments, head)


def assert_expands(library, rewritten, programs):
    assert [expanded(named(parse(each)), library) for each in rewritten] == list(map(parse, programs))


def term(rng, size, binders=0):
    if size <= 0:
        return rng.choice(["a", "b", *(f"${i}" for i in range(binders))])
    forms = ["(map (lambda (+ $0 {1})) {0})", "(fold {0} (lambda (lambda (g $1 {2} $0))))", "(lambda {1})", "({0} {0})"]
    return rng.choice(forms).format(*(term(rng, size - rng.randint(1, 2), binders + more) for more in range(3)))


def terms(seed, number=40):
    rng = Random(seed)
    return [f"(lambda {term(rng, 3, 1)})" for _ in range(number)]


@pytest.mark.parametrize("seed", range(5))
def test_no_variable_is_captured(seed):
    programs = terms(seed)
    model = learn(programs[:30])
    found = model.details.json
    assert_expands(found["library"], found["rewritten"], programs[:30])
    tokens = len(re.findall(r"[^\s()]+", " ".join([*found["library"].values(), *found["rewritten"]])))
    assert model.bits.total == tokens < 0.7 * found["tokens"]["before"]
    explained = upsynth.explain(model, Dataset.of(programs))
    assert_expands(found["library"], [each.input for each in explained], programs)
    assert sum(each.bits for each in explained[:30]) == model.bits.inputs


def test_an_argument_that_names_an_outer_variable_leaves_the_binder():
    programs = [f"(lambda ({f} (map (lambda (+ 1 2 3 $0 {x})) xs)))" for f, x in [("p", "$1"), "qa", "rb", "sc"]]
    found = learn(programs).details.json
    assert found["library"] == {"fn_0": "(map (lambda (+ 1 2 3 $0 #0)) xs)"}
    assert found["rewritten"][0] == "(lambda (p (fn_0 $0)))"


def test_a_parameter_may_occur_twice():
    found = learn([f"(add (mul {x} {x}) one two)" for x in "abcde"]).details.json
    assert found["library"] == {"fn_0": "(add (mul #0 #0) one two)"}
    assert found["rewritten"] == [f"(fn_0 {x})" for x in "abcde"]


def test_a_name_is_never_one_of_the_corpus():
    programs = [f"(fn_0 fn_1 (g h {x}) k)" for x in "abcd"]
    model = learn(programs)
    assert list(model.details.json["library"]) == ["fn_2"]
    assert upsynth.explain(model, Dataset.of(["(fn_2 a)"]))[0].bits is None


@pytest.mark.parametrize("arity", [0, 1])
def test_arity_is_a_limit(arity):
    library = learn(terms(0), arity=arity).details.json["library"]
    assert max(len(set(re.findall(r"#\d+", body))) for body in library.values()) == arity


def test_the_hooks_steer_the_search():
    class DearSymbol:
        @hookimpl
        def upsynth_input_prior(self):
            return Prior(Opaque(lambda text: len(text.split()) + 20 * text.count("dear")))

    programs = ["(f dear a)", "(f dear b)"]
    assert learn(programs).details.json["library"] == {}
    assert learn(programs, [DearSymbol]).details.json["library"] == {"fn_0": "(f dear)"}
    assert learn(terms(0), w=1000).details.json["library"] == {}


def test_depth_is_no_limit():
    rng = Random(0)
    programs = ["(f " * 1100 + "x" + ")" * 1100, "(" + " ".join(rng.choices(["a b c", "d e"], k=450)) + ")"]
    assert learn(programs, effort=0).bits.total < 400


def test_a_saved_model_opens_and_samples(tmp_path):
    model = learn(terms(1))
    upsynth.save(model, tmp_path / "model.json")
    opened = upsynth.load(tmp_path / "model.json")
    assert (opened.text, opened.inputs, opened.bits) == (model.text, model.inputs, model.bits)
    samples = upsynth.sample(opened, 30)
    (path,) = upsynth.write_samples(opened, samples, tmp_path)
    assert [each.value for each in upsynth.read("programs", path).observations] == samples
    assert set(samples) - set(terms(1))
    assert "fn_0" in upsynth.report(opened)


def test_the_contracts_hold():
    assert_contracts_hold("programs")


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(['((f a)  "x (y")', "b"]).encode(),
        b'\xef\xbb\xbf(f a "x (y")\r\n\r\nb\r\n',
        b'; a comment (\n(f a ; another\n   "x (y")\n(b)',
    ],
)
def test_files_as_people_write_them(content, tmp_path):
    (tmp_path / "corpus.txt").write_bytes(content)
    assert [each.value for each in upsynth.read("programs", tmp_path).observations] == ['(f a "x (y")', "b"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("(f a)\n(g (b)\n(h c)", "line 2: a '(' is never closed"),
        ("(f a))", "line 1: a ')' closes nothing"),
        ("f a", "line 1: a program is one expression"),
        ('["a", "(f #0)"]', "program 2: #0 is how a subroutine's parameter is written"),
        ('["(f $99999999999)"]', "above the limit of $255"),
        ('["a", ""]', "program 2: it is empty"),
        ('["a", 3]', "must be an array of strings"),
        ('["a",\n', "line 2: is not JSON"),
    ],
)
def test_bad_files(content, message, tmp_path):
    (tmp_path / "corpus.txt").write_text(content)
    with pytest.raises(InputError, match=re.escape(message)):
        learn(tmp_path / "corpus.txt")


def test_bad_programs_in_memory():
    with pytest.raises(InputError, match="program 1: a '\\(' is never closed"):
        learn(["a", "(f"])
