"""The posterior over programs, on Tenenbaum's number game, against sums over every hypothesis.

A concept is a set of the numbers from 1 to 100, and each example is drawn uniformly from it.
"""

import json
import math
from collections import Counter
from typing import Annotated

import pytest

import upsynth
from brute_force import programs
from upsynth import Dataset, Grammar, Integer, Language, Prior, Proposal, Rule, Sketch, hookimpl
from upsynth._showing.text import summary

NUMBERS = range(1, 101)
ALL = 10_000
"""More alternatives than there are concepts."""
TOLERANCE = 1e-3


def multiples(k: Annotated[int, Integer(2, 12)]) -> frozenset[int]:
    return frozenset(NUMBERS[k - 1 :: k])


def powers(k: Annotated[int, Integer(2, 10)]) -> frozenset[int]:
    return frozenset(k**n for n in range(1, 7) if k**n <= 100)


def ending(digit: Annotated[int, Integer(0, 9)]) -> frozenset[int]:
    return frozenset(n for n in NUMBERS if n % 10 == digit)


def even() -> frozenset[int]:
    return multiples(2)


def between(low: Annotated[int, Integer(1, 100)], length: Annotated[int, Integer(1, 30)]) -> frozenset[int]:
    return frozenset(NUMBERS[low - 1 :][:length])


HOLES = {
    multiples: [Integer(2, 12)],
    powers: [Integer(2, 10)],
    ending: [Integer(0, 9)],
    even: [],
    between: [Integer(1, 100), Integer(1, 30)],
}
HYPOTHESES = [
    *((multiples(k), 1 / 11) for k in range(2, 13)),
    *((powers(k), 1 / 9) for k in range(2, 11)),
    *((ending(digit), 1 / 10) for digit in range(10)),
    (even(), 1),
    *((between(low, length), 1 / 3000) for low in NUMBERS for length in range(1, 31)),
]
"""Each with its prior probability, given its family. The families are equally likely."""


def exact_posterior(examples, hypotheses=HYPOTHESES):
    odds = Counter()
    for concept, prior in hypotheses:
        if concept >= set(examples):
            odds[concept] += prior / len(concept) ** len(examples)
    return {concept: value / odds.total() for concept, value in odds.items()}


def size_principle(number, concept):
    return math.log2(len(concept)) if number in concept else math.inf


class Game:
    """The game as a grammar. A program's output is its concept."""

    def __init__(self, extra_rules=(), **sketch):
        self.rules = [*(Rule(family.__name__, *holes) for family, holes in HOLES.items()), *extra_rules]
        self.sketch = sketch

    @hookimpl
    def upsynth_grammar(self):
        return Sketch(Grammar(concept=self.rules), **self.sketch)

    @hookimpl
    def upsynth_denotation(self):
        meanings = {family.__name__: lambda _, *parts, family=family: family(*parts) for family in HOLES}
        return meanings | {"shift": lambda _, concept: frozenset(n + 1 for n in concept(None))}

    @hookimpl
    def upsynth_noise_model(self):
        return size_principle

    @hookimpl
    def upsynth_input_prior(self):
        return Prior()


def learn(domain, examples, **options):
    return upsynth.learn(domain, Dataset.of(examples), **{"top": ALL, "jobs": 0} | options)


def listed(model):
    """Each alternative's concept and weight."""
    return {model.objective.run(other.program, other.inputs[0]): other.weight for other in model.alternatives}


@pytest.fixture(scope="module")
def sixty():
    return learn(Game(), [60])


@pytest.mark.parametrize("examples", [[60], [16, 19, 20, 23], [16, 8, 2, 64], [60, 80, 10, 30], [97, 99, 97]], ids=str)
def test_the_weights_are_the_exact_posterior(examples):
    model = learn(Game(), examples)
    assert listed(model) == pytest.approx(exact_posterior(examples), abs=TOLERANCE)
    assert model.status == "optimal" and 1 - TOLERANCE < model.coverage <= 1


@pytest.mark.parametrize("examples", [[60], [16, 19, 20, 23], [16, 8, 2, 64]], ids=str)
def test_the_game_as_typed_functions(examples):
    language = Language(
        list(HOLES), output=frozenset[int], noise=lambda seen, concept: sum(size_principle(n, concept) for n in seen)
    )
    model = learn(language, [frozenset([number]) for number in examples])
    (completion,) = upsynth.complete(model, Dataset.of([None]))
    found = {answer.value: answer.probability for answer in completion.answers}
    for concept, probability in exact_posterior(examples).items():
        assert found.get(concept, 0) == pytest.approx(probability, abs=TOLERANCE)


def test_the_game_with_a_random_choice():
    def one_of(concept: frozenset[int]) -> int:
        return upsynth.choose(concept)

    language = Language([one_of, multiples, powers, ending, even], output=int, noise=upsynth.noise.exact())
    model, posterior = learn(language, [60]), exact_posterior([60], HYPOTHESES[:31])
    expected = {n: sum(weight / len(concept) for concept, weight in posterior.items() if n in concept) for n in NUMBERS}
    (completion,) = upsynth.complete(model, Dataset.of([None]))
    found = {answer.value: answer.probability for answer in completion.answers}
    assert model.coverage > 1 - TOLERANCE and found == pytest.approx({n: p for n, p in expected.items() if p})
    predictions = upsynth.predict({"sixty": model}, Dataset.of([7, 9]))
    assert [prediction.bits["sixty"] for prediction in predictions] == [None, pytest.approx(-math.log2(expected[9]))]


def test_a_short_list_states_its_share(sixty):
    exact, model = exact_posterior([60]), learn(Game(), [60], top=5)
    share = sum(exact[concept] for concept in listed(model))
    assert share - TOLERANCE < model.coverage <= share < 0.9
    assert listed(model) == pytest.approx({concept: exact[concept] / share for concept in listed(model)})
    assert [other.text for other in model.alternatives] == [other.text for other in sixty.alternatives[:5]]
    assert f"hold at least {math.floor(1000 * share) / 10}%" in str(model) and "(and 1 equivalent)" in str(model)
    assert summary(model)["coverage"] == model.coverage


def test_programs_that_agree_on_the_data_are_still_told_apart_by_complete():
    def is_member(number: int, concept: frozenset[int]) -> bool:
        return number in concept

    families = [multiples, powers, ending, even]
    exact_noise = lambda seen, made: 0.0 if seen == made else math.inf  # noqa: E731
    language = Language([is_member, *families], input=int, output=bool, weights={"if": 0}, noise=exact_noise)
    queries = [2, 3, 20, 40, 55, 90]
    odds = {query: Counter() for query in queries}
    model = learn(language, [(60, True), (7, False)])
    for program in programs(model.objective.sketch, model.objective.sketch.grammar.start):
        run = lambda number, program=program: model.objective.run(program, {"x": number})  # noqa: E731
        if run(60) and not run(7):
            for query in queries:
                odds[query][run(query)] += 2 ** -model.objective.sketch.program_bits(program)
    for query, completion in zip(
        queries, upsynth.complete(model, Dataset.of([(n, None) for n in queries])), strict=True
    ):
        expected = {answer: value / odds[query].total() for answer, value in odds[query].items()}
        assert {answer.value: answer.probability for answer in completion.answers} == pytest.approx(expected)


def test_classify_uses_the_posterior_predictive():
    train, queries = {"round": [60], "near": [16, 19, 20, 23]}, [18, 30, 57]
    datasets = {label: Dataset.of(examples) for label, examples in train.items()}
    result = upsynth.classify(Game(), datasets, Dataset.of(queries), top=ALL, jobs=0, validate=False)
    for query, prediction in zip(queries, result.predictions, strict=True):
        for label, examples in train.items():
            posterior = exact_posterior(examples)
            expected = sum(weight / len(concept) for concept, weight in posterior.items() if query in concept)
            assert 2 ** -(prediction.bits[label] or math.inf) == pytest.approx(expected, rel=TOLERANCE)


def test_a_saved_model_keeps_its_posterior_and_an_edited_one_loses_its_coverage(sixty, tmp_path):
    path = tmp_path / "model.json"
    upsynth.save(sixty, path)
    assert upsynth.load(path, sixty.domain) == sixty
    assert len(sixty.alternatives) > 400 and str(sixty).count("\n") < 120
    assert "Only the first 100" in upsynth.report(sixty)

    path.write_text(json.dumps(json.loads(path.read_text()) | {"seed": 1}))
    edited = upsynth.load(path, sixty.domain)
    assert edited.coverage is None and listed(edited) == pytest.approx(listed(sixty))


def test_a_recursive_grammar_is_exact_within_a_depth_and_claims_nothing_without_one():
    shift, examples = [Rule("shift", "concept")], [3, 9, 17, 65]
    game = Game(shift, depth=2)
    game.rules = [rule for rule in game.rules if rule.name != "between"]
    simple = [(concept, prior / 5) for concept, prior in HYPOTHESES[:31]]
    shifted = [(frozenset(n + 1 for n in concept), prior / 5) for concept, prior in simple]
    exact = exact_posterior(examples, simple + shifted)
    assert listed(learn(game, examples)) == pytest.approx(exact, abs=TOLERANCE)

    game.rules, game.sketch = [*game.rules, Rule("either", "concept", "concept", bits=12)], {}
    either = {"either": lambda _, first, second: first(None) | second(None)}

    class WithUnions:
        @hookimpl(wrapper=True)
        def upsynth_denotation(self):
            return (yield) | either

    model = learn(game, examples, top=10, overrides=[WithUnions])
    assert model.coverage is None and "that the search met" in str(model)
    assert model.status == "optimal" and len(model.alternatives) == 10


def test_the_weights_of_a_domains_own_proposals_are_added():
    class Proposing(Game):
        @hookimpl
        def upsynth_propose(self):
            for program in [upsynth.Node("multiples", 2), upsynth.Node("ending", 0), *[upsynth.Node("even")] * 2]:
                yield Proposal(program)

    model = learn(Proposing([Rule("shift", upsynth.Opaque())], concrete_only=True), [60])
    expected = exact_posterior([60], [(even(), 1 + 1 / 11), (ending(0), 1 / 10)])
    assert listed(model) == pytest.approx(expected) and model.coverage is None


def test_workers_give_the_same_posterior(sixty):
    assert learn(Game(), [60], jobs=2).alternatives == sixty.alternatives
