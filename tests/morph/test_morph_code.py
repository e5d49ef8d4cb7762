"""The costs are those of a code, and the search takes them from the hooks."""

import math
from functools import cache
from itertools import product

import pytest
from attrs import evolve

import upsynth
from upsynth import Choice, Grammar, Repeat, Text
from upsynth_morph import Lexeme
from upsynth_morph.extended.saved import Stem

STEMS = ["bund", "bunt", "rad", "lob", "tip", "tag", "glaz", "fus", "brav", "bal", "kind", "dib", "ʃif", "mug"]


def learn(extra=(), overrides=(), sounds="ipa"):
    unvoiced = str.maketrans("bdgzv", "ptksf")
    rows = [Lexeme(s, {"sg": (*s[:-1], s[-1].translate(unvoiced)), "pl": (*s, "e")}) for s in STEMS]
    data = upsynth.Dataset.of([*rows, *extra])
    return upsynth.learn("morph", data, settings={"sounds": sounds}, overrides=overrides, jobs=0)


@pytest.fixture(scope="module")
def tiny():
    rows = [Lexeme(s, {"sg": tuple(s), "pl": tuple(s + "a")}) for s in ("pat", "tap", "at", "pata")]
    return upsynth.learn("morph", upsynth.Dataset.of(rows), settings={"sounds": "ipa"}, jobs=0)


@pytest.mark.parametrize("sounds", ["ipa", "letters"])
def test_the_probabilities_of_all_programs_add_up_to_no_more_than_one(sounds):
    grammar = learn(sounds=sounds).objective.sketch.grammar

    @cache
    def mass(part):
        if isinstance(part, Choice):
            return sum(2 ** -part.cost(option) for option in part.values())
        if isinstance(part, Text | Repeat):
            each = mass(part.item) if isinstance(part, Repeat) else len(part.alphabet) * 2**-part.bits_each
            return sum(2**-part.bits * each**n for n in range(part.shortest, part.longest + 1))
        return sum(2**-rule.bits * math.prod(map(mass, rule.parts)) for rule in grammar.productions[part])

    assert 0.5 < mass(grammar.start) <= 1 + 1e-9
    assert all(mass(symbol) <= 1 + 1e-9 for symbol in grammar.productions)


def texts(longest):
    return [text for n in range(longest + 1) for text in product("apt", repeat=n)]


def test_so_do_those_of_all_stems(tiny):
    objective, lexeme = tiny.objective, tiny.observations[0].value
    run, stems = objective.runner(tiny.program), [Stem(text, mark) for text in texts(6) for mark in ("", "A")]
    bits = [objective.input_bits(lexeme, stem) + objective.prior.drawn(lexeme, run(stem).value) for stem in stems]
    assert (
        0.4 < sum(2**-each * (2 if stem.inflection_class else 1) for each, stem in zip(bits, stems, strict=True)) <= 1
    )


@pytest.mark.parametrize("rate", [0.5, 2**-8])
def test_so_do_those_of_all_forms(tiny, rate):
    output = tiny.objective.run(upsynth.Node(tiny.program.rule, rate, *tiny.program.args[1:]), Stem(tuple("pata")))
    total = sum(2 ** -tiny.objective.noise(Lexeme("", {"pl": text}), output) for text in texts(8)[1:])
    assert 1 - rate < total <= 1


def test_the_rate_of_exceptions_is_learned():
    odd = [
        Lexeme(a, {"sg": tuple(a), "pl": tuple(b)})
        for a, b in (("man", "mine"), ("sol", "sele"), ("pir", "pure"), ("tal", "tule"))
    ]
    clean, noisy = learn(), learn(odd)
    assert len(noisy.details.json["exceptions"]) == 4
    assert (clean.program.args[0], noisy.program.args[0]) == (2**-20, 1 / 8)


class NoFeatures:
    __name__ = "no_features"

    @upsynth.hookimpl(wrapper=True)
    def upsynth_grammar(self):
        sketch = yield
        kept = {
            symbol: [rule for rule in rules if rule.name not in ("change features", "agree", "process")]
            for symbol, rules in sketch.grammar.productions.items()
        }
        return evolve(sketch, grammar=Grammar(**kept))


class CheapNoise:
    __name__ = "cheap_noise"

    @upsynth.hookimpl(wrapper=True)
    def upsynth_noise_model(self):
        noise = yield
        return lambda lexeme, paradigm: noise(lexeme, paradigm) / 10


class NoVoicedEnds:
    __name__ = "no_voiced_ends"

    @upsynth.hookimpl(wrapper=True)
    def upsynth_input_prior(self):
        prior = yield
        return evolve(
            prior, bits=lambda stem: 4 * len(stem.segments) + 99 * (stem.segments[-1:] in map(tuple, "bdgzv"))
        )


@pytest.mark.parametrize("override", [NoFeatures, CheapNoise, NoVoicedEnds])
def test_an_override_changes_the_rules(override):
    rule, plain, changed = "[-sonorant] -> [-voice] / _ #", learn(), learn(overrides=[override()])
    assert rule in plain.text
    assert rule not in changed.text
    assert "-e" in changed.text or override is CheapNoise
    values = [each.value for each in plain.observations]
    assert changed.bits.total < changed.objective.score(plain.program, plain.inputs, values).total
