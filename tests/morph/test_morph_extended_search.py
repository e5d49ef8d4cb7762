"""The search scores its moves by shortcuts. These tests check them against the four hooks, and against plain runs."""

from itertools import pairwise, product
from random import Random

import numpy as np
import pytest
from attrs import evolve

import upsynth
from upsynth_morph import Lexeme, inflect
from upsynth_morph.extended.denotation import morphology_of, stem_of
from upsynth_morph.extended.rule_files.sound_rules import parse_sound_rule
from upsynth_morph.extended.rule_files.terms import Terms
from upsynth_morph.extended.rules.affixes import Guard
from upsynth_morph.extended.rules.morphology import Morphology
from upsynth_morph.extended.rules.sound_rules import FLAG_PLACES, PRESENT, SOUND_PLACES, SoundRule
from upsynth_morph.extended.search.affixes import construction
from upsynth_morph.extended.search.affixes.classes import exceptions_instead_of_rules
from upsynth_morph.extended.search.local_search import LocalSearch
from upsynth_morph.extended.search.proposals import ensemble_weight
from upsynth_morph.extended.search.schedule import search
from upsynth_morph.extended.search.sound_rules.descent import improve_sound_rules
from upsynth_morph.extended.search.sound_rules.harmony import guess_harmony
from upsynth_morph.extended.search.sound_rules.induction import RuleInducer
from upsynth_morph.extended.search.sound_rules.lattice import Lattice, Scorer
from upsynth_morph.extended.search.sound_rules.sites import Sites
from upsynth_morph.extended.search.state.data import TrainingData
from upsynth_morph.extended.search.state.starts import first_hypothesis
from upsynth_morph.extended.search.tuning import Schedule
from upsynth_morph.extended.segments.alphabet import EDGE, SUFFIX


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


@pytest.fixture(scope="module", params=[0, 1], ids=["no lemmas", "lemmas"])
def searched(request):
    """An objective, its lexemes, and every hypothesis that a short search yields."""
    lexemes = noisy_language(request.param)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Schedule, "LEAST_WORK", 15_000)
        objective = upsynth.learn("morph", upsynth.Dataset.of(lexemes), jobs=0, timeout=600).objective
        data = TrainingData.of(objective, lexemes, upsynth.TimeBudget())
        return objective, lexemes, [first_hypothesis(data), *search(data, Random(request.param))]


def test_every_hypothesis_has_the_bits_that_the_hooks_give(searched):
    objective, lexemes, hypotheses = searched
    assert hypotheses[-1].total < hypotheses[0].total / 2
    for hypothesis in hypotheses:
        inputs = [stem_of(hypothesis.data.alphabet, base) for base in hypothesis.bases]
        program = hypothesis.data.encoder.program(hypothesis.morphology)
        assert objective.score(program, inputs, lexemes).total == pytest.approx(hypothesis.total)


def test_the_lattice_of_a_hypothesis_prices_sound_rules_as_the_hypothesis_does(searched):
    hypothesis = max(searched[2], key=lambda found: len(found.morphology.sound_rules))
    rules, scorer = hypothesis.morphology.sound_rules, Scorer(hypothesis.data, hypothesis.features.by_cell)
    assert rules
    for kept in (rules, rules[::-1], rules[1:], ()):
        noise = scorer.score(Lattice.of(hypothesis), (0,), kept).noise
        assert noise == pytest.approx(hypothesis.with_sound_rules(kept).noise.sum())


def test_a_sound_rule_matches_at_the_sites_that_its_guard_admits(searched):
    hypothesis, rng, matches = searched[2][-1], Random(0), 0
    alphabet, words = hypothesis.data.alphabet, [derivation.output for derivation in hypothesis.derivations]
    sites, segments = Sites(hypothesis.data, words, {}), sorted(alphabet.segments)
    for _ in range(400):
        mapping = {rng.choice(["", *segments]): rng.choice(segments)}
        conditions = tuple(
            (i, PRESENT if SOUND_PLACES[i] in FLAG_PLACES else frozenset(rng.sample([*segments, EDGE], 7)))
            for i in sorted(rng.sample(range(1, len(SOUND_PLACES)), rng.randint(1, 2)))
        )
        rule = SoundRule(alphabet, tuple(mapping.items()), Guard(conditions=conditions))
        items, _, _ = sites.items(SoundRule(alphabet, rule.pairs, Guard()))
        admitted = sum(all(chr(item[i]) in allowed for i, allowed in conditions) for item in items)
        assert admitted == sum(len(rule.pattern.findall(word)) for word in words), rule.context
        matches += admitted > 0
    assert matches > 50


def test_a_table_past_the_limit_is_learned_from_a_sample(monkeypatch):
    monkeypatch.setattr(Schedule, "MOST_CELLS", 100)
    stems = sorted({lexeme.lemma for lexeme in noisy_language(0, 150)})
    lexemes = [Lexeme(stem, {"one": tuple("ka" + stem), "many": tuple(stem + "ri")}) for stem in stems]
    model = upsynth.learn("morph", upsynth.Dataset.of(lexemes), jobs=0, timeout=600)
    assert ["".join(stem.segments) for stem in model.inputs] == stems


def test_a_construction_keeps_to_the_grammars_limit_on_slots(searched, monkeypatch):
    data = searched[2][0].data

    def slots():
        options, guards = construction.ConstructionOptions(np.ones(data.inflected)), LocalSearch(data).affix_guards
        return construction.construct_affixes(first_hypothesis(data), guards, (), options).morphology.slots

    assert len(slots()) > 1
    monkeypatch.setattr(construction, "MOST_SLOTS", 1)
    assert len(slots()) == 1


def test_one_more_row_changes_the_weight_of_rivals_only_slightly(searched):
    objective, whole = searched[0], noisy_language(1, 60)
    scattered = [evolve(lexeme, forms=dict([list(lexeme.forms.items())[i % 3]])) for i, lexeme in enumerate(whole)]
    tables = (scattered[complete:] + whole[:complete] for complete in range(len(whole) + 1))
    suited = (TrainingData.of(objective, table, upsynth.TimeBudget()).suits_columns for table in tables)
    weights = list(map(ensemble_weight, suited))
    assert (weights[0], weights[-1]) == (1, 0)
    assert all(0 <= before - after < 0.1 for before, after in pairwise(weights))


def nouns(count, vowels, seed):
    rng = Random(seed)
    words = ("".join(rng.choice(pool) for pool in ("ptksmnl", vowels) * 2 + ("smnlr",)) for _ in range(3 * count))
    return list(dict.fromkeys(words))[:count]


def test_loans_that_break_harmony_are_marked_and_the_rule_is_kept(saved):
    back, front, suffixes = (
        nouns(30, "aou", 0),
        nouns(30, "äöy", 1),
        {"INE": "ssa", "ELA": "sta", "ADE": "lla", "TRA": "ko"},
    )
    loans, to_front = front[:4], str.maketrans("ao", "äö")

    def lines(lemma):
        table = to_front if lemma in front and lemma not in loans else {}
        return [(lemma, lemma + suffix.translate(table), f"N;{case}") for case, suffix in suffixes.items()]

    table = "".join("\t".join(line) + "\n" for lemma in back[:-2] + front[:-2] for line in lines(lemma))
    model = upsynth.learn("morph", saved(table), jobs=0, timeout=600)
    assert model.details.json["exceptions"] == []
    assert {
        row.name for row, stem in zip(model.observations, model.inputs, strict=True) if stem.inflection_class
    } == set(loans)
    new = [line for lemma in back[-2:] + front[-2:] for line in lines(lemma)]
    filled = inflect(model, saved("".join(f"{lemma}\t\t{tag}\n" for lemma, _, tag in new), "new.tsv"))
    assert [cell["form"] for cell in filled.cells] == [form for _, form, _ in new]


def test_a_rule_that_singles_out_loans_by_their_shape_gives_way_to_marks():
    back, front, unrounded = nouns(12, "aou", 0), nouns(12, "öy", 1), nouns(12, "ei", 2)
    loans, suffixes = unrounded[:8], {"INE": "ssa", "ELA": "sta", "TRA": "ko"}
    lexemes = []
    for lemma in back + front + unrounded:
        harmony = {} if lemma in back or lemma in loans else str.maketrans("ao", "eö")
        forms = {case: tuple(lemma + suffix.translate(harmony)) for case, suffix in suffixes.items()}
        lexemes.append(Lexeme(lemma, forms, tuple(lemma)))
    settings = {"affixes": ",".join(f"{case}=-{suffix}" for case, suffix in suffixes.items())}
    objective = upsynth.learn("morph", upsynth.Dataset.of(lexemes), settings=settings, jobs=0, timeout=600).objective
    texts = "a, o -> e, ö / {e i ö y} C* _", "e, ö -> a, o / {e i} C* {e i} C* _, in a suffix"
    rules = [parse_sound_rule(Terms(objective.context.own), text) for text in texts]
    start = first_hypothesis(TrainingData.of(objective, lexemes, upsynth.TimeBudget())).with_sound_rules(rules)

    marked = exceptions_instead_of_rules(start)
    assert (len(marked.morphology.sound_rules), marked.wrong_cells) == (1, [])
    assert [lexeme.lemma for lexeme, base in zip(lexemes, marked.bases, strict=True) if base.lexical_class] == loans


def test_two_sound_rules_with_one_context_become_one():
    back, front, suffixes = nouns(12, "aou", 0), nouns(12, "eöy", 1), {"DAT": "ga", "ACC": "qo"}
    lexemes = []
    for lemma in back + front:
        harmony = str.maketrans("aogq", "eöjc") if lemma in front else {}
        forms = {case: tuple(lemma + suffix.translate(harmony)) for case, suffix in suffixes.items()}
        lexemes.append(Lexeme(lemma, forms, tuple(lemma)))
    settings = {"affixes": "DAT=-ga,ACC=-qo"}
    objective = upsynth.learn("morph", upsynth.Dataset.of(lexemes), settings=settings, jobs=0, timeout=600).objective
    data, terms = TrainingData.of(objective, lexemes, upsynth.TimeBudget()), Terms(objective.context.own)
    *parts, whole = (
        parse_sound_rule(terms, f"{change} / {{e ö y}} C* _")
        for change in ("a, o -> e, ö", "g, q -> j, c", "a, g, o, q -> e, j, ö, c")
    )

    improved = improve_sound_rules(first_hypothesis(data).with_sound_rules(parts), RuleInducer(data), add=False)
    assert (improved.morphology.sound_rules, improved.wrong_cells) == ((whole,), [])


def test_the_guess_at_harmony_gives_each_suffix_one_underlying_form():
    """Rounding depends on the vowel before, which may itself have been fronted."""

    def harmonised(word, suffix):
        for segment in suffix:
            last = [vowel for vowel in word if vowel in "aeıiöü"][-1]
            high = {"a": "ı", "ı": "ı", "ö": "ü", "ü": "ü"}.get(last, "i")
            word += {"A": "a" if last in "aı" else "e", "I": high}.get(segment, segment)
        return tuple(word)

    cells = {"PL": "lAr", "GEN": "nIn", "PL;GEN": "lArnIn", "P1": "mIz", "P2": "sIz"}
    lexemes = [
        Lexeme(lemma, {tag: harmonised(lemma, suffix) for tag, suffix in cells.items()}, tuple(lemma))
        for vowels, onsets in (("aı", "ptks"), ("öüei", "p"))
        for lemma in map("".join, product(onsets, vowels, "k", vowels, "s"))
    ]
    objective = upsynth.learn("morph", upsynth.Dataset.of(lexemes), jobs=0, timeout=600).objective
    data = TrainingData.of(objective, lexemes, upsynth.TimeBudget())
    encode, harmony = data.alphabet.encode, Morphology(sound_rules=guess_harmony(first_hypothesis(data), ()))
    for lexeme in lexemes:
        word = encode(lexeme.lemma) + SUFFIX + encode("larnın")
        assert harmony.pronounce((word,), (), frozenset()).surface == encode(lexeme.forms["PL;GEN"])


def test_a_suppletive_form_is_an_exception_and_not_a_rule(saved):
    regular = "".join(f"{lemma}\t{lemma}ok\tPL\n{lemma}\t{lemma}de\tLOC\n" for lemma in nouns(12, "aeiou", 2))
    model = upsynth.learn(
        "morph",
        saved(regular + "tamur\ttamurok\tPL\ntamur\ttamurde\tLOC\ntamur\tsibirelek\tORD\n"),
        jobs=0,
        timeout=600,
    )
    assert [exception["form"] for exception in model.details.json["exceptions"]] == ["sibirelek"]
    assert sum(len(slot.affixes) for slot in morphology_of(model.objective, model.program).slots) == 2


def test_fixed_affixes_in_a_sparse_table_have_the_others_learned_around_them(saved):
    cells = {"PL;NOM": "lar", "SG;LOC": "da", "PL;LOC": "larda", "SG;ABL": "dan", "PL;ABL": "lardan"}
    rows = [(lemma, *list(cells.items())[i % 5]) for i, lemma in enumerate(nouns(30, "aiu", 3))]
    table = saved("".join(f"{lemma}\t{lemma}{suffix}\t{tag}\n" for lemma, tag, suffix in rows))
    model = upsynth.learn("morph", table, settings={"affixes": "PL=-la"}, jobs=0, timeout=600)
    assert model.details.json["exceptions"] == []
    assert model.text.splitlines()[1].split()[:2] == ["PL", "-la"]
