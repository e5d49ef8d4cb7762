"""The search scores changes by shortcuts. These tests check them against the four hooks, and against plain runs."""

from random import Random

import pytest

import upsynth
from upsynth_morph import Lexeme
from upsynth_morph.extended.denotation import stem_of
from upsynth_morph.extended.encoding import ProgramEncoder
from upsynth_morph.extended.rules.affixes import Guard
from upsynth_morph.extended.rules.morphology import Rates
from upsynth_morph.extended.rules.sound_rules import FLAG_PLACES, PRESENT, SOUND_PLACES, SoundRule
from upsynth_morph.extended.search import proposals, runs
from upsynth_morph.extended.search.sites import Sites
from upsynth_morph.extended.search.starts import first_fit
from upsynth_morph.extended.search.table import Costs, Effort, Table
from upsynth_morph.extended.segments.alphabet import EDGE


def noisy_language(seed, count=24):
    rng, lexemes = Random(seed), []
    for _ in range(count):
        vowels = rng.choice(["aou", "eiy"])
        stem = "".join(rng.choice("ptkdnl") + rng.choice(vowels) for _ in range(2)) + rng.choice(["", "t", "n"])
        forms = {"A;SG": stem + "t" + vowels[0], "A;PL": f"ni{stem}l{vowels[1]}t{vowels[0]}", "B;PL": stem + "n"}
        forms = {
            tag: tuple(form.replace("nt", "nd")[: 5 if rng.random() < 0.05 else 99]) for tag, form in forms.items()
        }
        lexemes.append(Lexeme(stem, forms, tuple(stem) if seed % 2 else None))
    return lexemes


def searched(seed):
    lexemes = noisy_language(seed)
    objective = upsynth.learn("morph", upsynth.Dataset.of(lexemes), jobs=0, timeout=600).objective
    table = Table(ProgramEncoder(objective), Costs(objective, Rates()), lexemes, Effort(upsynth.TimeBudget()))
    return objective, lexemes, [first_fit(table), *runs.search(table, Random(seed))]


@pytest.fixture(autouse=True)
def short_search(monkeypatch):
    monkeypatch.setattr(runs, "BUDGET", 20_000)


@pytest.mark.parametrize("seed", [0, 1])
def test_every_fit_has_the_bits_that_the_hooks_give(seed):
    objective, lexemes, fits = searched(seed)
    assert fits[-1].total < fits[0].total / 2
    for fit in fits:
        inputs = [stem_of(fit.table.alphabet, base) for base in fit.bases]
        program = fit.table.encoder.program(fit.morphology)
        assert objective.score(program, inputs, lexemes).total == pytest.approx(fit.total)


def test_a_sound_rule_matches_at_the_sites_that_its_guard_admits():
    fit, rng = searched(1)[2][-1], Random(0)
    alphabet, sites, matches = fit.table.alphabet, Sites.of(fit, len(fit.morphology.sound_rules)), 0
    letters = sorted(alphabet.segments)
    for _ in range(400):
        mapping = {rng.choice(["", *letters]): rng.choice(letters)}
        conditions = tuple(
            (i, PRESENT if SOUND_PLACES[i] in FLAG_PLACES else frozenset(rng.sample([*letters, EDGE], 7)))
            for i in sorted(rng.sample(range(1, len(SOUND_PLACES)), rng.randint(1, 2)))
        )
        rule = SoundRule(alphabet, tuple(mapping.items()), Guard(conditions=conditions))
        items, _, _ = sites.items(SoundRule(alphabet, rule.pairs, Guard()))
        admitted = sum(all(chr(item[i]) in allowed for i, allowed in conditions) for item in items)
        assert admitted == sum(len(rule.pattern.findall(each.output)) for each in fit.derivations), rule.context
        matches += admitted > 0
    assert matches > 50


def test_a_table_past_the_limit_is_learned_from_a_sample(monkeypatch):
    monkeypatch.setattr(proposals, "MOST_CELLS", 100)
    stems = sorted({lexeme.lemma for lexeme in noisy_language(0, 150)})
    lexemes = [Lexeme(stem, {"one": tuple("ka" + stem), "many": tuple(stem + "ri")}) for stem in stems]
    model = upsynth.learn("morph", upsynth.Dataset.of(lexemes), jobs=0, timeout=600)
    assert ["".join(stem.segments) for stem in model.inputs] == stems
