"""Statements about sorts of shapes: when they hold, and how they are learned, drawn and used to classify."""

from functools import cache
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest

import upsynth
from upsynth import Dataset, hookimpl
from upsynth_vision import CONCEPTS, Scene, generate, parse
from upsynth_vision.extended.statements import prices
from upsynth_vision.extended.statements.statement import Statement
from upsynth_vision.extended.statements.templates import TEMPLATES
from vision_pictures import Sheet
from vision_scenes import generated, learn

TRIANGLE, CIRCLE, FILLED = ("triangle",), ("circle",), ("filled",)


@cache
def freehand(concept, count=8):
    return {
        label: [parse(picture, blank=True) for picture in drawn] for label, drawn in generate(concept, count).items()
    }


def classify(scenes, examples=5, **options):
    train = {label: Dataset.of(pictures[:examples]) for label, pictures in scenes.items()}
    queries = Dataset.of([scene for pictures in scenes.values() for scene in pictures[examples:]])
    return upsynth.classify("vision", train, queries, jobs=0, **options)


def test_quantifiers_agree_with_counting_what_was_drawn():
    rng = Random(0)
    for _ in range(12):
        sheet, drawn = Sheet(256, 2, True), []
        for cell in rng.sample(range(9), rng.randint(1, 6)):
            name, filled, y = rng.choice(["circle", "triangle"]), rng.random() < 0.5, 24 + cell // 3 * 40
            sheet.add(name, complex(24 + cell % 3 * 40, y), 13, rng.uniform(0, 90), fill="black" * filled)
            drawn.append((name, filled, y))
        triangles, circles = ([y for name, _, y in drawn if name == kind] for kind in ("triangle", "circle"))
        expected = {
            Statement("some", (("triangle", "filled"),)): any(shape[:2] == ("triangle", True) for shape in drawn),
            Statement("some", (CIRCLE,), denied=True): not circles,
            Statement("every", (FILLED,)): all(filled for _, filled, _ in drawn),
            Statement("exactly", (2, TRIANGLE)): len(triangles) == 2,
            Statement("more", (TRIANGLE, CIRCLE)): len(triangles) > len(circles),
            Statement("count", (3,)): len(drawn) == 3,
        }
        if not set(triangles) & set(circles):
            above = bool(triangles and circles) and max(triangles) < min(circles)
            expected[Statement("all-related", ("above", TRIANGLE, CIRCLE))] = above
        scene = parse(sheet.image())
        assert {statement: statement.truth(scene) > 0.5 for statement in expected} == expected


def test_the_prior_over_statements_adds_up_to_one_and_each_has_words():
    assert np.exp2(-prices.all_prices().astype(float)).sum() == pytest.approx(1, abs=1e-3)
    some = [prices.statement_at(i) for i in range(0, len(prices.all_prices()), 37)]
    assert all(statement.words != statement.denial.words for statement in some)


@pytest.mark.parametrize("scene", [Scene(100, 100, ()), freehand(36)["positive"][0]], ids=["blank", "crowded"])
def test_every_truth_is_a_degree(scene):
    truths = prices.all_truths(scene)
    assert len(truths) == sum(form.bits.size for form in TEMPLATES.values())
    assert truths.min() >= 0 and truths.max() <= 1


def test_the_survey_offers_the_statement_that_brute_force_finds():
    scenes = freehand(37)["positive"][:5]
    cheap = np.flatnonzero(prices.all_prices() < 15)

    def worth(statements):
        return sum(
            sum(prices.saving(scene, statement) for scene in scenes) - prices.price(statement)
            for statement in statements
        )

    every = [prices.statement_at(i + offset) for i in cheap for offset in (0, len(prices.all_prices()))]
    best = max(worth([statement]) for statement in every if statement.form not in ("count", "at-least", "even"))
    assert best > 0
    assert max(map(worth, prices.best_statements(scenes))) >= best - 1e-3


@pytest.mark.parametrize(
    ("concept", "said"),
    [
        (24, "every shape is a triangle"),
        (27, "self-crossing"),
        (37, "triangle is above"),
        (42, "parallel"),
    ],
)
def test_a_statement_is_learned_saved_and_true_of_samples(concept, said, tmp_path):
    model = learn(freehand(concept)["positive"])
    assert said in model.text and said in model.details.json["reading"]
    upsynth.save(model, tmp_path / "model.json")
    assert upsynth.load(tmp_path / "model.json").text == model.text
    files = upsynth.write_samples(model, upsynth.sample(model, 3), tmp_path)
    assert len({file.read_bytes() for file in files}) == 3
    _, statements = model.program.args[1][0].args[0]
    assert all(statement.truth(parse(file)) > 0.5 for file in files for statement in statements)


def test_the_engines_agree_on_statements():
    scenes = freehand(24)["positive"][:4]
    assert learn(scenes).bits.total == pytest.approx(learn(scenes, engine="reference").bits.total, abs=2e-3)


@pytest.mark.parametrize(
    ("concept", "said"), [(24, "triangle"), (29, "no shape"), (36, "more filled shapes than"), (44, "copy|lookalike")]
)
def test_classify_labels_queries_and_says_what_differs(concept, said):
    result = classify(freehand(concept))
    assert [prediction.label for prediction in result.predictions] == ["positive"] * 3 + ["negative"] * 3
    assert any(phrase in result.difference for phrase in said.split("|"))
    assert result.accuracy >= 0.7


def test_classify_says_when_nothing_differs_and_shows_the_queries():
    scenes = freehand(30, 12)["negative"]
    result = classify({"a": scenes[:6], "b": scenes[6:]})
    assert result.difference is None
    page = upsynth.report(result)
    assert "No difference found" in page and "Labelled " in page


def test_three_classes():
    result = classify(
        {"three": freehand(24)["positive"], "four": freehand(24)["negative"], "loop": freehand(27)["positive"]}
    )
    assert [prediction.label for prediction in result.predictions] == ["three"] * 3 + ["four"] * 3 + ["loop"] * 3


def test_a_class_and_the_queries_may_be_blank_files(tmp_path):
    for label, images in generate(29, 4).items():
        (tmp_path / "train" / label).mkdir(parents=True)
        for i, image in enumerate(images):
            image.save(tmp_path / (f"train/{label}/{i}.png" if i else f"{label}.png"))
    result = upsynth.classify("vision", tmp_path / "train", tmp_path / "positive.png", jobs=0)
    assert result.predictions[0].label == "positive"


def noise_times(factor):
    @hookimpl(wrapper=True)
    def upsynth_noise_model():
        noise = yield
        return lambda scene, output: factor * noise(scene, output) + (factor != 1)

    return SimpleNamespace(upsynth_noise_model=upsynth_noise_model)


@pytest.mark.parametrize(("grammar", "problem"), [("extended", 12), ("extended", 24), ("paper", 4)])
def test_an_override_steers_classification_just_when_it_changes_a_cost(grammar, problem):
    scenes = {label: generated(problem, label, 6) for label in ("positive", "negative")}

    def margins(*overrides):
        result = classify(scenes, 3, settings={"grammar": grammar}, overrides=overrides, validate=False)
        return [(prediction.label, round(prediction.margin, 6)) for prediction in result.predictions]

    plain = margins()
    assert margins(noise_times(1)) == plain
    assert margins(noise_times(0.05)) != plain


def test_with_no_time_the_queries_go_unlabelled():
    models = classify(freehand(24)).models
    queries = Dataset.of(freehand(24)["positive"])
    comparison = models["positive"].domain.call("upsynth_compare", models=models, queries=queries, seconds=0)
    assert not comparison.predictions and not comparison.finished


@pytest.mark.parametrize("concept", CONCEPTS)
def test_each_concept_draws_two_classes_of_small_scans(concept):
    drawn = generate(concept, 1)
    assert [image.size for (image,) in drawn.values()] == [(100, 100)] * 2
    assert drawn["positive"][0].tobytes() != drawn["negative"][0].tobytes()
