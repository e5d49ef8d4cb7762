"""Common sound processes: what they mean and cost, and the analyses that they lead the search to."""

import re
from random import Random

import pytest
from attrs import evolve

import upsynth
from upsynth_morph import Lexeme, inflect
from upsynth_morph.extended.encoding import ProgramEncoder
from upsynth_morph.extended.rules.affixes import strip_boundaries
from upsynth_morph.extended.rules.morphology import Morphology
from upsynth_morph.extended.rules.processes import narrowed, process, processes, weights
from upsynth_morph.extended.rules.sound_rules import PADDING, SOUND_PLACES, VOWEL_PLACES
from upsynth_morph.extended.saved import Stem
from upsynth_morph.extended.segments.alphabet import PREFIX, SUFFIX
from upsynth_morph.sounds import split


def learn(rows, **options):
    lexemes = [
        Lexeme(str(i), {f"c{k}": split(form, "ipa") for k, form in enumerate(row)}) for i, row in enumerate(rows)
    ]
    return upsynth.learn("morph", upsynth.Dataset.of(lexemes), settings={"sounds": "ipa"}, jobs=0, **options)


@pytest.fixture(scope="module")
def objective():
    return learn([["ptkbdɡβðɣszʃt͡ʃmnŋlrjwh"], ["aeiouəaːáé"]]).objective


@pytest.mark.parametrize(
    ("text", "before", "after"),
    [
        ("[-sonorant] -> [-voice] / _ ]σ", "badmuz badan", "batmus badan"),
        ("[-sonorant] -> [αvoice] > / _ [-sonorant]", "at+ba ad+ka at+ma", "adba atka atma"),
        ("N -> [αplace] > / _ + C", "in=ka anka", "iŋka anka"),
        ("b d ɡ d͡ʒ -> β ð ɣ ʒ / V _ V", "badaɡa anda", "baðaɣa anda"),
        ("C -> ∅ / _, if doubled", "wet+ta", "weta"),
        ("[-sonorant -continuant] -> ∅ / _ #, if homorganic", "lamb ant alk ans aŋk", "lam an alk ans aŋ"),
        ("∅ -> i / C _ C ]σ", "ilk ilk+ma ilk+a", "ilik ilikma ilka"),
        ("∅ -> j / V + _ V", "tai+a", "taija"),
        ("V -> ∅ / V C* V C* _ #", "tama tamata", "tama tamat"),
        ("V -> [-long] / _ C ]σ", "taːm taːma", "tam taːma"),
        ("V -> [αall] < / _, in a suffix", "tik+alo", "tikili"),
        ("V -> [+hightone] / [+hightone] C* _, once", "tákela tá=kela", "tákéla tákéla"),
        ("V -> [αall] < / _", "ti=kalo", "tikili"),
        ("∅ -> w / [+syllabic +round] + _ V", "to+a ti+a toa", "towa tia toa"),
    ],
)
def test_a_process_does_what_its_text_says(objective, text, before, after):
    alphabet, marks = ProgramEncoder(objective).alphabet, {"+": SUFFIX, "=": PREFIX}
    words = [
        "".join(marks.get(each) or alphabet.encode([each]) for each in split(word, "ipa")) for word in before.split()
    ]
    made = [strip_boundaries(process(alphabet, text).apply(PADDING + word + PADDING)) for word in words]
    assert text in weights()
    assert ["".join(alphabet.decode(word)) for word in made] == after.split()


def test_a_process_is_written_so_that_it_means_the_same_even_when_narrowed(objective):
    encoder, rng = ProgramEncoder(objective), Random(0)
    vowels = frozenset(sorted(encoder.alphabet.vowels)[:3])
    for common in rng.sample(list(processes(encoder.alphabet).values()), 40):
        fewer = evolve(common, pairs=common.pairs[:2])
        nearer = evolve(fewer, guard=narrowed(common.guard, ((SOUND_PLACES.index(VOWEL_PLACES[-1]), vowels),)))
        odd = evolve(nearer, pairs=((min(vowels), max(vowels)),), agreement=None)
        for rule in (common, fewer, nearer, odd):
            program = encoder.program(Morphology(sound_rules=(rule,)))
            assert objective.run(program, Stem(())).morphology.sound_rules == (rule,)
        assert encoder.rule_bits(common) < 20 < encoder.rule_bits(nearer)


def stems(*shapes):
    rng, found = Random(0), {}
    for shape in shapes:
        size = len(found) + 4
        while len(found) < size:
            found["".join(rng.choice({"C": "ptkmls", "V": "aiu"}.get(each, each)) for each in shape.split())] = None
    return list(found)


def spoken(word, *rules):
    for old, new in rules:
        word = re.sub(old, new if isinstance(new, str) else lambda found, new=new: new[found[0]], word)
    return word


DEVOICING = "[bdɡz]$", dict(zip("bdɡz", "ptks", strict=True))
LANGUAGES = {
    "a stop that no form of its stem shows": (
        ["bat", "dum", "ɡil", *stems("C V bdɡ", "C V bdɡ", "C V ptk", "C V z", "C V n d")],
        ["{}", "{}a"],
        [DEVOICING, ("(?<=[aiu])[bdɡ](?=a)", dict(zip("bdɡ", "βðɣ", strict=True)))],
    ),
    "a vowel that is inserted, and not lost": (
        stems("C V C", "C V C V C", "C V ml tk", "C V pks rn"),
        ["{}", "{}a", "{}mu"],
        [("(?<=[^aiu])(?=[^aiu]([^aiu]|$))", "e")],
    ),
    "glides that are inserted, and not lost": (
        stems("C V C i", "C V C u", "C V C ie", "C V C uo", "C V C"),
        ["{}", "{}an", "{}mi"],
        [("(?<=[ie])(?=a)", "j"), ("(?<=[uo])(?=a)", "w")],
    ),
    "a tone that spreads from a prefix": (
        stems("C V C V", "C V mn C V", "C wj V C"),
        ["{}", "ku{}", "tá{}"],
        [("(á[^aiu]+)([aiu])", "\\1\\2\u0301")],
    ),
    "a rule that feeds another": (
        stems("C V pk ʰ", "C V ptk", "C V ml", "mnŋ V ptk"),
        ["{}a", "{}ko", "{}nin"],
        [("ʰ(?=[^aiu])", ""), ("[ptk](?=n)", dict(zip("ptk", "mnŋ", strict=True)))],
    ),
    "an affix that assimilates, and not one that is inserted": (
        stems("C V C V", "C V l", "C V ptk", "C V mn", "C V ps"),
        ["{}", "{}lar", "{}liin"],
        [("(?<=[ptks])l(?=ar$|iin)", "t"), ("(?<=[mn])l(?=ar$|iin)", "n")],
    ),
}


@pytest.mark.long
@pytest.mark.parametrize("name", LANGUAGES)
def test_the_planted_stems_are_found(name):
    planted, columns, rules = LANGUAGES[name]
    model = learn([[spoken(column.format(stem), *rules) for column in columns] for stem in planted])
    assert ["".join(stem.segments) for stem in model.inputs] == planted, model.text
    assert model.details.json["exceptions"] == []
    assert model.text.count("->") == len(rules), model.text


def test_a_saved_process_inflects_as_it_did(saved, tmp_path):
    planted, columns, rules = LANGUAGES["a stop that no form of its stem shows"]
    rows = "".join(",".join(spoken(column.format(stem), *rules) for column in columns) + "\n" for stem in planted)
    model = upsynth.learn("morph", saved("one,many\n" + rows), settings={"sounds": "ipa"}, jobs=0)
    upsynth.save(model, tmp_path / "model.json")
    filled = inflect(upsynth.load(tmp_path / "model.json"), saved("one,many\n,foða\n", "new.csv"))
    assert filled.text == "one,many\nfot,foða\n"
