"""The domain `programs`, against an expander that gives each bound variable a name of its own."""

import json
import re
from functools import reduce
from itertools import count
from pathlib import Path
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
    assert [expanded(named(parse(text)), library) for text in rewritten] == list(map(parse, programs))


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
    assert_expands(found["library"], [explanation.input for explanation in explained], programs)
    assert sum(explanation.bits for explanation in explained[:30]) == model.bits.inputs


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
    assert [observation.value for observation in upsynth.read("programs", path).observations] == samples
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
    assert [observation.value for observation in upsynth.read("programs", tmp_path).observations] == [
        '(f a "x (y")',
        "b",
    ]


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


def read_file(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    return [observation.value for observation in upsynth.read("programs", tmp_path / name).observations]


def test_a_lambda_that_differs_becomes_an_argument():
    steps = ["(p $0)", "(q $0 $0)", "$0", "(r (s $0))"]
    found = learn([f"(fold (lambda {step}) zero (rev items))" for step in steps], effort=0).details.json
    assert found["library"] == {"fn_0": "(fold #0 zero (rev items))"}


@pytest.mark.parametrize("count", [2, 3, 4])
def test_small_subroutines_give_way_to_one_that_contains_them(count):
    found = learn([f"(p (q x{number} 5 6) (r y{number} 7 8))" for number in range(count)]).details.json
    assert found["library"] == {"fn_0": "(p (q #0 5 6) (r #1 7 8))"}


def test_an_invention_is_one_symbol():
    inventions = ["#(lambda (+ $0 1))", "#(#(lambda (lambda (* $1 $0))) 2)", "#(+ 1 1)"]
    found = learn([f"(apply ( {invention}\n x) one two three)" for invention in inventions]).details.json
    assert found["rewritten"] == [f"(fn_0 {invention})" for invention in inventions]
    assert found["tokens"] == {"before": 18, "library": 6, "rewritten": 6}


def test_a_model_of_release_0_2_0_opens_as_it_was_saved():
    model = upsynth.load(Path(__file__).parent / "models/programs.json")
    assert model.text == "fn_0 = (lambda (map # (lambda (+ $0 1)) (rev (tail #0))))"
    assert (model.bits.total, len(model.inputs), model.notes) == (28, 5, ())


def frontiers(**solutions):
    tasks = [{"name": task, "programs": [{"program": text} for text in texts]} for task, texts in solutions.items()]
    return json.dumps({"frontiers": tasks})


def test_a_subroutine_must_serve_two_tasks(tmp_path):
    private, shared = [f"(p q r s {x})" for x in "abc"], [f"(t u v w {x})" for x in "abc"]
    (tmp_path / "run.json").write_text(frontiers(one=[*private, shared[0]], unsolved=[], two=shared[1:]))
    model = learn(tmp_path / "run.json")
    assert model.details.json["library"] == {"fn_0": "(t u v w)"}
    assert model.inputs == (*private, "(fn_0 a)", "(fn_0 b)", "(fn_0 c)")
    upsynth.save(model, tmp_path / "model.json")
    opened = upsynth.load(tmp_path / "model.json")
    assert upsynth.learn("programs", start=opened, jobs=0).inputs == model.inputs
    assert tuple(explanation.input for explanation in upsynth.explain(opened, tmp_path / "run.json")) == model.inputs
    assert len(learn(private + shared).details.json["library"]) == 2


def test_frontiers_with_one_name_are_different_tasks(tmp_path):
    frontier = {"task": "same", "programs": [{"program": "(f a)"}]}
    (first, _), (second, _) = read_file(tmp_path, "run.json", json.dumps({"frontiers": [frontier] * 2}))
    assert first != second


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("corpus.jsonl", '"(f a \\"b;\\")"\n\n"c"\n'),
        ("corpus.txt", '"(f a \\"b;\\")"\r\n"c"'),
        ("corpus.scm", '#| one (\n #| two |# ; |#\n(f a;first (\n #|x|# "b;") ; #|\nc'),
    ],
)
def test_json_lines_and_comments(name, content, tmp_path):
    assert read_file(tmp_path, name, content) == ['(f a "b;")', "c"]


def test_scheme_that_is_read_is_kept_as_written(tmp_path):
    programs = ["(define (square x) (* x x))", "(if #t 'yes (vector-ref #(1 2) 0))", "(cons #\\; ())"]
    assert read_file(tmp_path, "code.scm", "\n".join(programs)) == programs


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("code.txt", "a\n(map (lambda (x) (f x)) xs)", "line 2: a lambda has more than a body"),
        ("code.json", '["(lambda () 1)"]', "program 1: a lambda has more than a body"),
        ("code.txt", "(let ((a 1) (b 2)) a)", "it looks like Scheme or Lisp"),
        ("code.txt", "(define x 1)\n(show (now))", "line 2: it looks like Scheme or Lisp"),
        ("code.scm", "#|\n|#\n((compose f g) x)", "line 3: it looks like Scheme or Lisp"),
        ("code.txt", "(car '(1 2))", "'( is a Lisp quotation"),
        ("code.scm", "(f #;(g) x)", "#; is a Scheme datum comment"),
        ("code.scm", "(f #\\( #\\))", "is a Scheme character"),
        ("code.rkt", "(f [a b])", "[ starts a list in Scheme"),
        ("code.lisp", '(f "two\nlines")', "a string that does not end on its line"),
        ("code.scm", "a\n#| #| |#", "line 2: a '#|' comment is never closed"),
        ("code.txt", "(lambda #(lambda (f $1)))", "$1 is free in one"),
        ("code.txt", "a\n(form N;PL)\nb", "line 2: a ';' inside a word starts a comment"),
        ("code.txt", "```\n(f a)\n```", "line 1: ``` is a Markdown code fence"),
        ("code.jsonl", '```\n"(f a)"', "line 1: is not JSON"),
        ("code.json", '// corpus\n["a"]', "line 1: is not JSON"),
        ("code.txt", "(f #(g a", "a '#(' is never closed"),
        ("code.jsonl", '"a"\n{"program": "b"}', "line 2: each line of JSON Lines must be a string"),
        ("code.json", '{"frontiers": [{"programs": ["(f a)"]}]}', "is not in DreamCoder's form"),
        ("code.json", frontiers(sort=["a", "(f"]), "program 2, of the task 'sort': a '(' is never closed"),
    ],
)
def test_what_cannot_be_kept_as_written_is_refused_by_name(name, content, message, tmp_path):
    with pytest.raises(InputError, match=re.escape(message)):
        read_file(tmp_path, name, content)


@pytest.mark.parametrize("value", ["(lambda (x) x)", "(let ((a 1)) a)", ("task", 3), 3])
def test_the_same_is_refused_in_memory(value):
    with pytest.raises(InputError, match="program 0: "):
        learn([value])
