"""Exports of the domain `programs`, against the real Stitch and against an independent reduction of inventions."""

import json
import re
from functools import reduce
from pathlib import Path
from random import Random

import pytest
from typer.testing import CliRunner

import upsynth
from upsynth import Dataset, InputError
from upsynth_library.programs import to_dreamcoder, to_stitch
from upsynth_library.programs.commands import app

DREAMCODER = Path(__file__).parents[3] / "shared/data/drawings/dreamcoder"


@pytest.fixture
def stitch():
    return pytest.importorskip("stitch_core")


def learn(programs):
    data = Dataset.of(programs) if isinstance(programs, list) else programs
    return upsynth.learn("programs", data, settings={"effort": 0.1}, jobs=0)


def lambda_terms(seed):
    """Programs whose shared parts have several parameters, under lambdas and in different orders."""
    rng = Random(seed)
    forms = [
        "(zip {0} (lambda (+ $0 {1} one)) {0})",
        "(fold (lambda (lambda (g $1 {2} $0))) nil {0})",
        "(if (eq {0} zero) #(lambda (h $0 $0)) (lambda {1}))",
    ]

    def term(size, lambdas):
        if size <= 0:
            return rng.choice(["a", "b", *(f"${index}" for index in range(lambdas))])
        return rng.choice(forms).format(*(term(size - rng.randint(1, 2), lambdas + more) for more in range(3)))

    return [f"(lambda {term(3, 1)})" for _ in range(30)]


def parse(text):
    """A term is a symbol, ("lambda", body), ("#", invention) or ("apply", function, argument)."""
    stack = [[]]
    for word in re.findall(r"#\(|[()]|[^\s()]+", text):
        if word in ("(", "#("):
            stack.append([word])
        elif word != ")":
            stack[-1].append(word)
        else:
            bracket, head, *rest = stack.pop()
            term = ("lambda", *rest) if head in ("lam", "lambda") else reduce(lambda f, x: ("apply", f, x), rest, head)
            stack[-1].append(("#", term) if bracket == "#(" else term)
    return stack[0][0]


def normal_form(term, library=None):
    """Beta-normalises by evaluation. Inventions are unfolded, and so are the abstractions in `library`."""

    def evaluate(term, scope, arguments=()):
        match term:
            case ("lambda", body):
                return lambda value: evaluate(body, (value, *scope), arguments)
            case ("#", invention):
                return evaluate(invention, ())
            case ("apply", function, argument):
                function, argument = evaluate(function, scope, arguments), evaluate(argument, scope, arguments)
                return function(argument) if callable(function) else (function, argument)
            case _ if term in (library or {}):
                return call(library[term], ())
        return scope[int(term[1:])] if term[0] == "$" else arguments[int(term[1:])] if term[0] == "#" else term

    def call(abstraction, arguments):
        if len(arguments) == abstraction["arity"]:
            return evaluate(parse(abstraction["body"]), (), arguments)
        return lambda value: call(abstraction, (*arguments, value))

    def read_back(value, depth):
        if callable(value):
            return ["lambda", read_back(value(depth), depth + 1)]
        return tuple(read_back(part, depth) for part in value) if isinstance(value, tuple) else value

    return read_back(evaluate(term, ()), 0)


def assert_stitch_accepts(stitch, exported, **options):
    abstractions = [stitch.Abstraction(**abstraction) for abstraction in exported["abstractions"]]
    by_stitch = stitch.rewrite(exported["original"], abstractions, **options).rewritten
    library = {abstraction["name"]: abstraction for abstraction in exported["abstractions"]}
    meanings = [normal_form(parse(program)) for program in exported["original"]]
    for rewritten in (exported["rewritten"], by_stitch):
        assert [normal_form(parse(program), library) for program in rewritten] == meanings
    assert by_stitch != exported["original"]
    stitch.rewrite(exported["rewritten"], [])
    return by_stitch


def test_stitch_gets_its_own_order_of_parameters(stitch):
    programs = [f"(p (q x{number} 5 6) (r y{number} 7 8))" for number in range(4)]
    exported = to_stitch(learn(programs))
    assert exported["abstractions"] == [{"name": "fn_0", "body": "(p (q #1 5 6) (r #0 7 8))", "arity": 2}]
    assert exported["rewritten"][0] == "(fn_0 y0 x0)"
    abstraction = stitch.Abstraction(**exported["abstractions"][0])
    assert stitch.rewrite(programs, [abstraction]).rewritten == exported["rewritten"]


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_stitch_rewrites_with_the_exported_library(stitch, seed, nested):
    programs = lambda_terms(seed)
    exported = to_stitch(learn(programs), nested)
    assert any("fn_" in abstraction["body"] for abstraction in exported["abstractions"]) == nested
    # Stitch miscounts a repeated parameter whose argument has another use in it, and panics even in its own search.
    assert_stitch_accepts(stitch, exported, no_mismatch_check=True)
    assert stitch.stitch_to_dreamcoder(exported["original"], exported["name_mapping"]) == programs


def test_symbols_that_stitch_cannot_read_are_renamed(stitch):
    programs = [f'(symbol_0 {symbol} "a b" one two)' for symbol in ["#t", "é", "()", "$x", "lambda_x"]]
    exported = to_stitch(learn(programs))
    assert_stitch_accepts(stitch, exported)
    assert stitch.stitch_to_dreamcoder(exported["original"], exported["name_mapping"]) == programs
    with pytest.raises(InputError, match="Stitch cannot read lam without a body"):
        to_stitch(learn(["(f lam)"]))


@pytest.mark.parametrize("seed", range(4))
def test_dreamcoder_s_inventions_reduce_to_the_original_programs(seed):
    programs = lambda_terms(seed)
    exported = to_dreamcoder(learn(programs))
    rewritten = [solution["program"] for frontier in exported["frontiers"] for solution in frontier["programs"]]
    assert [normal_form(parse(text)) for text in rewritten] == [normal_form(parse(text)) for text in programs]
    assert rewritten != programs


def test_an_invention_is_written_as_stitch_writes_it(stitch):
    programs = [f"(p (lam (q $0 x{number} 5 6)) 7)" for number in range(4)]
    (production,) = to_dreamcoder(learn(programs))["DSL"]["productions"]
    assert production["expression"] == stitch.compress(programs, 1).json["abstractions"][0]["dreamcoder"]


@pytest.mark.parametrize("name", ["logo", "towers"])
def test_dreamcoder_s_own_files(stitch, name, tmp_path):
    path = DREAMCODER / f"{name}.json"
    if not path.exists():
        pytest.skip("DreamCoder's corpora are not beside the project")
    model = learn(path)
    exported = to_stitch(model)
    assert exported["original"] == stitch.from_dreamcoder(json.loads(path.read_text()))["programs"]
    by_stitch = assert_stitch_accepts(stitch, exported)
    assert len(" ".join(by_stitch).split()) < 1.05 * model.bits.inputs
    assert_stitch_accepts(stitch, to_stitch(model, nested=True))
    frontiers = to_dreamcoder(model)
    assert len(stitch.from_dreamcoder(frontiers)["programs"]) == len(model.inputs)
    (tmp_path / "next.json").write_text(json.dumps(frontiers))
    assert learn(tmp_path / "next.json").details.json["tokens"]["before"] == model.bits.inputs


def test_the_command_writes_a_new_file_or_prints(tmp_path):
    model, output = learn(lambda_terms(0)), tmp_path / "stitch.json"
    upsynth.save(model, tmp_path / "model.json")
    export = ["export", str(tmp_path / "model.json"), "--format"]
    assert json.loads(CliRunner().invoke(app, [*export, "dreamcoder"]).stdout) == to_dreamcoder(model)
    assert CliRunner().invoke(app, [*export, "stitch", "-o", str(output)]).exit_code == 0
    assert json.loads(output.read_text()) == to_stitch(model)
    assert "exists already" in str(CliRunner().invoke(app, [*export, "dreamcoder", "-o", str(output)]).exception)
    with pytest.raises(InputError, match="this is one of drawing"):
        to_stitch(upsynth.load(Path(__file__).parent / "models/drawing-paper.json"))
