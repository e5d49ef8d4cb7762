"""Analysing forms, predicting a new word's class, and printing classes."""

import json
import subprocess
import sys

import pytest
from attrs import evolve

import upsynth
from upsynth import Observation
from upsynth_morph import Lexeme, analyse, inflect, segment
from upsynth_morph.extended.encoding import ProgramEncoder
from upsynth_morph.extended.rule_files.parsing import constraints_of
from upsynth_morph.extended.saved import RuleFile, Stem

ENDINGS = {"N;NOM": "", "N;ACC": "ni", "N;ABL": "dan"}
NOUNS = "".join(
    f"{stem}\t{stem}{ending}\t{tag}\n".replace("td", "tt").replace("pd", "pt")
    for stem in ("bala", "kitap", "yol", "at", "urman", "top", "mani", "sut", "kul", "tup")
    for tag, ending in ENDINGS.items()
)


@pytest.fixture(scope="module")
def nouns(tmp_path_factory):
    (table := tmp_path_factory.mktemp("nouns") / "nouns.tsv").write_text(NOUNS + "men\tminnen\tN;ABL\n", "utf-8")
    return upsynth.learn("morph", table, jobs=0)


@pytest.mark.parametrize(
    ("form", "lemma", "tags"),
    [
        ("baladan", "bala", "N;ABL"),
        ("mani", "mani", "N;NOM"),
        ("minnen", "men", "N;ABL"),
        ("menni", "men", "N;ACC"),
        ("salattan", "salat", "N;ABL"),
        ("fuzni", "fuz", "N;ACC"),
    ],
)
def test_the_likeliest_analysis_of_learned_irregular_and_new_words(nouns, form, lemma, tags):
    ((typed, analyses),) = analyse(nouns, [form])
    assert (typed, analyses[0].lemma, analyses[0].tags) == (form, lemma, tags)
    assert sum(analysis.probability for analysis in analyses) == pytest.approx(1, abs=0.01)


def test_an_exception_blocks_the_regular_form(nouns):
    assert ("men", "N;ABL") not in [analysis[:2] for analysis in analyse(nouns, ["mendan"])[0].analyses]


def test_segment_analyses_forms_that_have_no_tags(nouns, saved):
    assert segment(nouns, saved("kitaptan\nsuzni\n")).text == "kitap\tkitap + tan\tN;ABL\nsuz\tsuz + ni\tN;ACC\n"


def test_the_papers_grammar_analyses_too(english_by_paper):
    assert analyse(english_by_paper, ["blinking"])[0].analyses[0][:2] == ("blink", "present participle")


def test_the_command_answers_every_line(nouns, saved, tmp_path):
    upsynth.save(nouns, tmp_path / "model.json")
    words = saved("\ufeffatni\r\n\r\nnull\t3\r\natni\r\n")
    command = [sys.executable, "-m", "upsynth", "morph", "analyse", tmp_path / "model.json", words, "--json"]
    found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["words"]
    assert [(word["form"], word["analyses"][0]["lemma"]) for word in found] == [
        ("atni", "at"),
        ("null", "null"),
        ("atni", "at"),
    ]


@pytest.fixture(scope="module")
def two_classes(nouns):
    """Stems in -p and -t are of class A, and so is one other. The program says nothing of their shape."""
    text = "suffix\n ACC; class A   -mu\n ACC   -ni\n ABL   -dan"
    morphology = constraints_of(evolve(nouns.context.own, rules=RuleFile("", text))).given
    program = ProgramEncoder(nouns.objective).program(morphology)
    names = [first + last for first in ("ba", "ko", "su", "mi") for last in "ptlnr"]
    stems = [Stem(tuple(name), "A" * (name[-1] in "pt" or name == "bar")) for name in names]
    paradigms = (nouns.objective.run(program, stem) for stem in stems)
    forms = ({tag: paradigm.alphabet.spell(paradigm.surface(tag)) for tag in ENDINGS} for paradigm in paradigms)
    rows = tuple(Observation(name, Lexeme(name, own, tuple(name))) for name, own in zip(names, forms, strict=True))
    return evolve(nouns, program=program, inputs=tuple(stems), observations=rows, trace=None)


def test_a_new_words_class_follows_its_shape(two_classes, saved):
    asked = "lup\t\tN;ACC\nlul\t\tN;ACC\n"
    assert inflect(two_classes, saved(asked)).text == "lup\tlupmu\tN;ACC\nlul\tlulni\tN;ACC\n"
    assert analyse(two_classes, ["lulmu"])[0].analyses[0][:2] == ("lul", "N;ACC")


def test_classes_print_as_a_table_and_rules_with_an_example(two_classes):
    lines = [line.split() for line in two_classes.text.splitlines()]
    assert ["ABL", "-dan", "(20", "lexemes)", "as", "in", "bapdan"] in lines
    assert lines[-5:] == [
        ["no", "class", "class", "A"],
        ["as", "in", "bal", "bap"],
        ["N;NOM", "∅", "∅"],
        ["N;ACC", "-ni", "-mu"],
        ["N;ABL", "-dan", "-dan"],
    ]
