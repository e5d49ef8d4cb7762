"""Each rival, on a problem whose answer is known."""

import re
from itertools import product
from random import Random

import pytest
from PIL import Image, ImageDraw

from upsynth_baselines import Compressed, Compression, FewShot, Inflection, ManyShot, Segmentation, rivals


def rings(count, rng):
    """Large rings and small ones, anywhere."""
    pictures, labels = [], ["large", "small"] * (count // 2)
    for label in labels:
        x, y, r = rng.randint(44, 84), rng.randint(44, 84), rng.randint(30, 40) if label == "large" else 8
        pictures.append(Image.new("L", (128, 128), 255))
        ImageDraw.Draw(pictures[-1]).ellipse((x - r, y - r, x + r, y + r), outline=0, width=3)
    return pictures, labels


@pytest.mark.parametrize("name", ["lenet", "alexnet", "image_features"])
def test_a_learner_of_pixels_learns_an_easy_problem(name):
    rival = getattr(rivals, name)
    for module in rival.needs:
        pytest.importorskip(module)
    rng = Random(0)
    (pictures, labels), (queries, answers) = rings(160, rng), rings(40, rng)
    guesses = rival.solve(ManyShot(pictures, labels, queries, [], [], 0, [], [], "quick"))
    assert sum(guess == answer for guess, answer in zip(guesses, answers, strict=True)) >= 38


def test_the_networks_have_the_supplements_layers():
    torch = pytest.importorskip("torch")
    from upsynth_baselines.rivals import networks

    def weights(network):
        return [tuple(layer.weight.shape) for layer in network if hasattr(layer, "weight")]

    assert weights(networks.lenet()) == [(20, 1, 5, 5), (50, 20, 5, 5), (500, 800), (2, 500)]
    assert weights(networks.alexnet()) == [(96, 1, 11, 11), (256, 96, 5, 5), (384, 256, 3, 3), (2, 384)]
    paper = networks.TRAINING["paper"]
    optimiser = paper.optimiser(networks.lenet().parameters())
    assert (type(optimiser), optimiser.defaults["lr"], *paper[1:]) == (torch.optim.SGD, 0.05, 100, 300, 300)


def test_parse_features_tell_copies_from_different_shapes():
    vision = pytest.importorskip("upsynth_vision")
    drawn = vision.generate(1, 10)
    scenes = [(vision.parse(drawn[label][i]), label) for i in range(10) for label in drawn]
    (parses, labels), (queries, answers) = zip(*scenes[:10], strict=True), zip(*scenes[10:], strict=True)
    assert rivals.parse_features.solve(FewShot([], labels, [], parses, queries, 0)) == list(answers)


def test_affix_rules_rewrite_both_ends_by_the_longest_known_ending():
    lines = ["sagen gesagt PTCP", "machen gemacht PTCP", "reden geredet PTCP", "try tried PST", "walk walked PST"]
    train = [(tuple(lemma), tuple(form), tags) for lemma, form, tags in map(str.split, lines)]
    queries = {("lachen", "PTCP"): "gelacht", ("baden", "PTCP"): "gebadet", ("cry", "PST"): "cried"}
    queries |= {("jump", "PST"): "jumped", ("jump", "UNSEEN"): "jump"}
    guesses = rivals.affix_rules.solve(Inflection(train, [(tuple(lemma), tags) for lemma, tags in queries], 0))
    assert list(map("".join, guesses)) == list(queries.values())


def test_morfessor_finds_regular_suffixes_and_tuning_follows_the_gold_cuts():
    rng = Random(0)
    stems = sorted({tuple(rng.choices("bcfhjklmpqrtvwxz", k=5)) for _ in range(25)})
    forms = [stem + tuple(suffix) for stem, suffix in product(stems, ["", "ing", "ed"])]
    gold = [(5,) if len(form) > 5 else () for form in forms]
    assert rivals.morfessor.solve(Segmentation(forms, {}, 0)) == gold
    assert rivals.morfessor_tuned.solve(Segmentation(forms, dict(enumerate(gold[:9])), 0)) == gold
    whole = rivals.morfessor_tuned.solve(Segmentation(forms, dict.fromkeys(range(9), ()), 0))
    assert whole.count(()) > gold.count(())


def tree(text):
    stack = [[]]
    for token in re.findall(r"[()]|[^\s()]+", text):
        if token == "(":
            stack.append([])
        else:
            done = stack.pop() if token == ")" else token
            stack[-1].append(done)
    return stack[0][0]


def expand(node, library):
    """Inlines every call. Stitch curries, so a head may be an application itself."""
    head, *args = node if isinstance(node, list) else [node]
    if isinstance(head, list):
        return expand([*head, *args], library)
    if head not in library:
        return [head, *(expand(arg, library) for arg in args)] if args else head
    arity = len(set(re.findall(r"#\d+", library[head])))

    def fill(part):
        return list(map(fill, part)) if isinstance(part, list) else args[int(part[1:])] if part[0] == "#" else part

    return expand([fill(tree(library[head])), *args[arity:]], library)


def test_stitch_shortens_programs_and_loses_nothing():
    pytest.importorskip("stitch_core")
    pytest.importorskip("upsynth_library")
    from upsynth_baselines.suites.library.tokens import count_tokens, expressions

    def ring(x, r):
        return {"draw": "circle", "steps": [{"scale": r}, {"move": [x, 1]}, {"repeat": 6, "rotate": 60}]}

    programs = expressions([[ring(x, 2), ring(0, 3), ring(x, 4)] for x in range(1, 9)])
    found = rivals.stitch.solve(Compression(programs, 600))
    assert found.finished and count_tokens(found) < count_tokens(Compressed({}, programs)) / 3
    assert [expand(tree(text), found.library) for text in found.programs] == list(map(tree, programs))
    assert not rivals.stitch.solve(Compression(programs, 0)).finished


def test_tokens_count_arguments_and_the_library():
    pytest.importorskip("upsynth_library")
    from upsynth_baselines.suites.library.tokens import count_tokens, expressions

    call = {"draw": "wheel", "steps": [{"move": [1.00004, -0.0001]}]}
    programs = expressions([[{"draw": "circle", "steps": []}, call], [call], []])
    assert programs == ["(and circle (move 1 0 wheel))", "(move 1 0 wheel)", "nothing"]
    assert count_tokens(Compressed({"wheel": "(scale #0 circle)"}, programs)) == 6 + 4 + 1 + 3
