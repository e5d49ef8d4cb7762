"""Languages of typed functions: their grammars, their printed programs, their errors and their data."""

import json
import math
from collections.abc import Callable
from random import Random
from typing import Annotated, Literal, NamedTuple, TypeVar

import pytest

import upsynth
from upsynth import Choice, Dataset, DomainError, InputError, Integer, Language, Text, noise
from upsynth._engines.search.mutations import Mutator
from upsynth._engines.search.trees import TreeGrammar
from upsynth._engines.search.values import Hints
from upsynth.testing import assert_contracts_hold

T, U = TypeVar("T"), TypeVar("U")


def take(n: int, items: list[T]) -> list[T]:
    return items[:n]


def keep(test: Callable[[T], bool], items: list[T]) -> list[T]:
    return [item for item in items if test(item)]


def apply(function: Callable[[T], U], items: list[T]) -> list[U]:
    return [function(item) for item in items]


def flatten(lists: list[list[T]]) -> list[T]:
    return [item for items in lists for item in items]


def first(items: list[T]) -> T:
    return items[0]


def tail(items: list[T]) -> list[T]:
    return items[1:]


def is_empty(items: list[T]) -> bool:
    return not items


def less(a: int, b: int) -> bool:
    return a < b


def add(a: int, b: int) -> int:
    return a + b


def mod(a: int, modulus: Annotated[int, Integer(2, 9)]) -> int:
    return a % modulus


def ordered(items: list[int], way: Literal["up", "down"]) -> list[int]:
    return sorted(items, reverse=way == "down")


FUNCTIONS = [take, keep, apply, flatten, first, tail, is_empty, less, add, mod, ordered]
CONSTANTS = {int: Integer(0, 9), list[int]: Text(range(10), 3)}


def lists(**options):
    return Language(FUNCTIONS, **{"input": list[int], "output": list[int], "constants": CONSTANTS} | options)


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except IndexError:
        return "raised"


@pytest.mark.parametrize(
    "options", [{}, {"hidden": {"k": Integer(0, 3)}}, {"recursion": 3, "hidden": {"k": Choice([1])}}]
)
def test_a_printed_program_runs_in_python_as_it_does_here_and_parses_back(options):
    language, rng = lists(**options), Random(0)
    sketch = language.upsynth_grammar()
    trees = TreeGrammar(sketch)
    mutator, compared = Mutator(trees, Hints([0]), rng), 0
    for _ in range(150):
        program = trees.node(mutator.grown(trees.start, 3))
        text = sketch.grammar.show(program)
        assert language.bits(text) <= sketch.program_bits(program) + 1e-9
        assert sketch.grammar.show(language.parse(text)) == text
        arguments = [rng.sample(range(10), 4), *[1] * bool(options)]
        try:
            ours = outcome(language.function(text), *arguments)
        except Exception as error:
            assert "limit on recursion" in str(error)
            continue
        assert ours == outcome(eval(text, dict(language.functions)), *arguments)
        compared += "lambda a" in text
    assert compared > 10


def test_each_non_terminal_is_a_probability_distribution_that_follows_the_weights():
    grammar = lists(weights={take: 4, "tail": 0.5, "if": 0}).upsynth_grammar().grammar
    for symbol, rules in grammar.productions.items():
        assert sum(2 ** -grammar.choice_bits(symbol, rule) for rule in rules) == pytest.approx(1)
    assert grammar.rules["tail[int]"].bits - grammar.rules["take[int]"].bits == pytest.approx(3)
    assert not any(name.startswith("if") for name in grammar.rules)


def test_an_inner_lambda_sees_the_outer_variables_under_any_names():
    run = lists().function("lambda xs: flatten(apply(lambda n: keep(lambda m: less(m, n), xs), xs))")
    assert run([2, 3, 1]) == [1, 2, 1]


def test_the_conditional_is_lazy_and_recursion_is_bounded():
    language = Language([first, tail, is_empty, add], input=list[int], output=int, constants={int: [0]}, recursion=3)
    total = language.function("0 if is_empty(x) else add(first(x), recurse(tail(x)))")
    assert (total([]), total([1, 2, 3])) == (0, 6)
    with pytest.raises(Exception, match="limit on recursion"):
        total([1, 2, 3, 4])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("take(x, x)", "`x` cannot stand where a value of type int belongs"),
        ("take(10, x)", "`10` cannot stand"),
        ("take(True, x)", "`True` cannot stand"),
        ("__import__('os').getcwd()", "not in the language"),
        ("lambda a, b: a", "takes these arguments: x"),
        ("take(", "not a Python expression"),
        ("tail(" * 500 + "x" + ")" * 500, "nested too deeply"),
    ],
)
def test_text_outside_the_language_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        lists().parse(text)


def bare(items) -> int: ...
def no_result(n: int): ...
def loose(items: list) -> int: ...
def optional(n: int | None) -> int: ...
def spell(n: int) -> str: ...
def count_letters(word: str) -> int: ...
def curried(n: int) -> Callable[[int], int]: ...


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (bare, "'bare'.*'items' has no annotation"),
        (no_result, "'no_result'.*result has no annotation"),
        (loose, "'loose'.*must say what it holds"),
        (optional, "'optional'.*not one type"),
        (curried, "'curried'.*returns a function"),
        (lambda n: n, "'<lambda>'.*needs a name"),
        (spell, "'spell' can never be used, because nothing takes its result, str"),
        (count_letters, "'count_letters' can never be used, because nothing makes the str"),
    ],
)
def test_an_unusable_function_is_named(function, message):
    with pytest.raises(DomainError, match=message):
        Language([add, function], input=int, output=int)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"output": str}, "nothing makes the output's type"),
        ({"weights": {"ad": 2}}, "did you mean 'add'"),
        ({"weights": {add: -1}}, "zero or more"),
        ({"constants": {int: ["1"]}}, "constants for int"),
        ({"hidden": {"x": Integer(0, 1)}}, "'x' is not a Python name, or names two things"),
        ({"hidden": {"k": 3}}, "is not a hole"),
    ],
)
def test_a_faulty_option_is_named(options, message):
    with pytest.raises(DomainError, match=message):
        Language([add], **{"input": int, "output": int} | options)


def test_it_keeps_the_hooks_contracts():
    assert_contracts_hold(lists(), Dataset.of([([3, 1, 2], [3]), ([5, 4], [5])]), jobs=0)


def test_a_model_is_proven_saved_and_sampled_on_workers(tmp_path):
    language = Language([take, tail], input=list[int], output=list[int], hidden={"k": Integer(1, 3)})
    model = upsynth.learn(
        language, Dataset.of([([1, 2, 3, 4], [2, 3]), ([5, 6, 7, 8], [6]), ([9, 1, 0, 5, 3], [1, 0, 5])]), jobs=1
    )
    assert (model.text, model.status) == ("lambda x, k: take(k, tail(x))", "optimal")
    assert [hidden["k"] for hidden in model.inputs[:2]] == [2, 1]
    upsynth.save(model, tmp_path / "model.json")
    assert upsynth.load(tmp_path / "model.json", language) == model
    (path,) = upsynth.write_samples(model, upsynth.sample(model, 5), tmp_path / "samples")
    assert all(found.bits < 2 for found in upsynth.explain(model, path))


class Point(NamedTuple):
    x: int
    y: int


def test_inputs_and_constants_may_be_of_the_authors_own_types():
    def shift(point: Point, by: Point) -> Point:
        return Point(point.x + by.x, point.y + by.y)

    def mirror(point: Point) -> Point:
        return Point(point.y, point.x)

    inputs, steps = {"p": Point, "q": Point}, [Point(1, 0), Point(0, 1)]
    language = Language([shift, mirror], input=inputs, output=Point, constants={Point: steps})
    run = language.function(text := "lambda p, q: shift(mirror(q), Point(x=1, y=0))")
    points = [(Point(n, 2 * n), Point(n * n, 7 - n)) for n in range(6)]
    model = upsynth.learn(language, Dataset.of((pair, run(*pair)) for pair in points), jobs=0)
    assert model.bits.program == pytest.approx(language.bits(text)) and model.bits.noise < 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("[1, 2]", 'expected {"input"'),
        ('{"input": [1], "output": [1]', "is not JSON"),
        ('{"input": [1, "2"], "output": []}', r"input \[1, \"2\"\] is not of type list\[int\]"),
        ('{"input": [1], "output": [true]}', "output .* is not of type"),
        ('{"input": [1]}', 'has no "output"'),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, message):
    (path := tmp_path / "pairs.jsonl").write_text(json.dumps({"input": [], "output": []}) + f"\n{line}\n")
    with pytest.raises(InputError, match=f"pairs.jsonl.*2.*{message}"):
        upsynth.read(lists(), path)


def test_a_file_with_a_language_is_a_domain_whose_own_hooks_come_first(tmp_path):
    (path := tmp_path / "doubling.py").write_text(
        "import upsynth\n"
        "def double(n: int) -> int: return 2 * n\n"
        "language = upsynth.Language([double], input=int, output=int)\n"
        "upsynth_example = upsynth.hookimpl(lambda: upsynth.Dataset.of([(1, 4), (3, 12), (5, 20)]))\n"
        "upsynth_noise_model = upsynth.hookimpl(lambda: lambda pair, made: 9 * (pair[1] != made))\n"
    )
    model = upsynth.learn(path, jobs=0)
    assert (model.text, model.bits.noise) == ("lambda x: double(double(x))", 0)


def likeliest_alignment(observed, output, rate, bits):
    """The definition of `noise.edits`, by recursion."""
    if not observed and not output:
        return -math.log2(1 - rate)
    ways = []
    if observed:
        ways.append(bits - math.log2(rate * 0.1) + likeliest_alignment(observed[1:], output, rate, bits))
    if output:
        ways.append(-math.log2(rate * 0.1) + likeliest_alignment(observed, output[1:], rate, bits))
    if observed and output:
        own = -math.log2(1 - rate) if observed[0] == output[0] else bits - math.log2(rate * 0.8)
        ways.append(own + likeliest_alignment(observed[1:], output[1:], rate, bits))
    return min(ways)


@pytest.mark.parametrize("items", ["abc", [-1, -2, 2**61 - 1, 0], [[1], [2], []], ["a", 97]])
def test_edits_cost_the_likeliest_alignment(items):
    rng, model, spell = Random(0), noise.edits(0.05, 3), "".join if isinstance(items, str) else list
    for _ in range(60):
        observed, output = (spell(rng.choices(items, k=rng.randrange(5))) for _ in range(2))
        assert model(observed, output) == pytest.approx(likeliest_alignment(observed, output, 0.05, 3), abs=1e-3)


@pytest.mark.long
def test_a_library_learned_on_a_language_is_used_for_a_new_task():
    language = Language([take, tail, ordered, first], input=list[int], output=list[int], constants={int: Integer(1, 4)})
    inputs = [Random(seed).sample(range(50), 8) for seed in range(5)]

    def task(text):
        run = language.function(text.format("tail(tail(ordered(x, 'down')))"))
        return Dataset.of((given, run(given)) for given in inputs)

    tasks = [task(text) for text in ("take(1, {})", "take(2, {})", "take(3, {})", "ordered({}, 'up')", "{}")]
    library = upsynth.learn_library(language, tasks, rounds=2, timeout=60, jobs=0).library
    model = upsynth.learn(language, task("take(4, {})"), library=library, jobs=0)
    assert "tail(tail(ordered(" in str(library) and "where" in model.text and model.bits.noise < 1
