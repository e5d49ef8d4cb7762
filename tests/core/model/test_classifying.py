"""What `classify` says besides the labels, for a domain that brings no classifier."""

import math

import pytest
from attrs import evolve

import melody_domain
import upsynth
from melody_domain import variant
from upsynth import Choice, Comparison, Dataset, Grammar, Prediction, Prior, Rule, equal, ite, noise

MAJOR, MINOR = (Dataset.of([(key, key + third, key + 7) for key in range(3)]) for third in (4, 3))
QUERIES = Dataset.of([(9, 12, 16), (9, 13, 16)])


def classify(domain=melody_domain, minor=MINOR, **options):
    return upsynth.classify(domain, {"major": MAJOR, "minor": minor}, QUERIES, jobs=0, **options)


def test_a_margin_is_the_lead_over_the_next_label():
    assert Prediction.of("q", {"a": 7.0, "b": 4.5, "c": 9.0}).margin == 2.5
    assert Prediction.of("q", {"a": 7.0, "b": None}).margin == math.inf
    assert Prediction.of("q", {"a": None, "b": None}).margin == Prediction.of("q", {"a": 1.0, "b": 1.0}).margin == 0


def test_each_example_is_held_out_and_the_difference_is_named():
    result = classify()
    assert {label: [each.label for each in found] for label, found in result.held_out.items()} == {
        "major": ["major"] * 3,
        "minor": ["minor"] * 3,
    }
    assert all(model.text in result.difference for model in result.models.values())
    assert "Leave-one-out accuracy: 6 of 6" in upsynth.report(result)
    assert classify(validate=False).accuracy is None


def test_an_example_counts_as_wrong_if_the_others_give_no_program():
    def grammar(context):
        return Grammar(s=Rule("say", Choice(context)))

    def needs_three(dataset):
        values = [observation.value for observation in dataset.observations]
        return values if len(values) == 3 or values[0] == "a" else ["neither"]

    domain = variant(
        context=needs_three,
        grammar=grammar,
        denotation=lambda: {"say": lambda _, word: word},
        noise_model=lambda: noise.exact(),
        input_prior=lambda: Prior(),
    )
    result = upsynth.classify(domain, {word: Dataset.of([word] * 3) for word in "ab"}, Dataset.of(["a"]), jobs=0)
    assert result.accuracy == 3 / 6


def test_equal_programs_are_no_difference():
    result = classify(minor=MAJOR)
    assert (result.difference, result.accuracy) == (None, 0)


def test_queries_that_time_did_not_reach_have_no_label():
    def first_only(queries):
        return Comparison([Prediction.of(queries.observations[0].name, {"major": 2.0, "minor": 1.0})], "Mood.", {})

    result = classify(variant(compare=first_only))
    assert [each.label for each in result.predictions] == ["minor", None]
    assert result.difference == "Mood." and "Time ran out" in result.notes[0]


def test_a_query_is_averaged_over_the_alternatives():
    result = classify(
        variant(noise_model=lambda: lambda seen, played: ite(equal(seen, played), 0, 3)), top=3, validate=False
    )
    model = result.models["major"]
    assert len(model.alternatives) > 1
    query = Dataset(QUERIES.observations[1:])
    each_alone = [
        (each.weight, upsynth.explain(evolve(model, sketch=each.sketch, program=each.program), query)[0].bits)
        for each in model.alternatives
    ]
    chance = sum(weight * 2**-bits for weight, bits in each_alone if bits is not None)
    assert result.predictions[1].bits["major"] == pytest.approx(-math.log2(chance))


def test_a_search_that_time_cut_short_does_not_claim_that_nothing_differs():
    result = classify(variant(compare=lambda: Comparison([], None, {}, finished=False)))
    page = upsynth.report(result)
    assert "did not finish" in page and "No difference found" not in page
