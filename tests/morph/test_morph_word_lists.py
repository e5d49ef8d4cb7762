"""Word lists, running text and allophony, on small languages that these tests make."""

import json
import math
from itertools import product
from random import Random

import pandas as pd
import pytest

import upsynth
from upsynth_morph import analyse, derive, export, inflect, segment
from upsynth_morph.word_lists.code import WordCode
from upsynth_morph.word_lists.saved import Layer, Parse, WordGrammar


def random_words(count, seed=0, consonants="ptkbdgmnsl", vowels="aiu"):
    rng = Random(seed)
    syllables = ([rng.choice(consonants) + rng.choice(vowels) for _ in range(rng.randint(2, 4))] for _ in range(count))
    return list(dict.fromkeys(map("".join, syllables)))


STEMS = [word + "r" for word in random_words(25)]
PARADIGMS = [[stem + suffix for suffix in ("", "en", "ost", "ife")] for stem in STEMS]
WORDS = [word for paradigm in PARADIGMS for word in paradigm]


def learn(data, **settings):
    return upsynth.learn("morph", data, settings=settings, jobs=0)


def names(dataset):
    return [observation.name for observation in dataset.observations]


def test_suffixes_their_set_and_the_paradigms(saved):
    model = learn(saved("\n".join(WORDS), "words.txt"))
    assert model.details.json["paradigms"] == PARADIGMS
    assert f"∅ -en -ife -ost   (25 stems: {STEMS[0]})" in model.text


def test_prefixes_and_stacked_suffixes(saved):
    affixes = list(product(("", "we", "zo"), ("", "ech", "oy"), ("", "f", "xe")))
    rng = Random(1)
    paradigms = [[first + stem + second + third for first, second, third in rng.sample(affixes, 12)] for stem in STEMS]
    model = learn(saved("\n".join(word for paradigm in paradigms for word in paradigm), "words.txt"))
    assert model.details.json["paradigms"] == paradigms


def test_random_words_get_no_affix_and_no_rule(saved):
    assert learn(saved("\n".join(random_words(200)), "words.txt"), sounds="ipa").text == "every word is its own stem"


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("null\nwalk\nwalks\n", "a.txt"),
        ("null\t3\nwalk\t10\nwalks\t1\n", "a.tsv"),
        ("word,count\r\nnull,3\r\nwalk,10\r\nwalks,1\r\n", "a.csv"),
        ("Bible words\n\nword\tcount\nnull\tn/a\nwalk\t1 200\nwalks\t1\nwalk\t2\nwalk\t5\n", "a.tsv"),
        ("sep=,\nnull,3E+00\nwalk walks,1.2E+03\n", "a.csv"),
        ("```\nnull\nwalk\nwalks\n```\n", "a.txt"),
        ("null 3\nwalk 10\n\nwalks 1\nwalk 2\n", "a.txt"),
        ("      3 null\n     10 walk\n      1 walks\n", "a.txt"),
        ("Null! Walk, “walk” and walks (3 walks).\n".replace("and ", ""), "a.txt"),
    ],
)
def test_lists_as_people_save_them(saved, text, name):
    dataset = upsynth.read("morph", saved(text, name))
    assert (names(dataset), dataset.source.layout) == (["null", "walk", "walks"], "words")


def test_a_list_with_glosses_a_frame_and_values_in_memory(saved):
    assert upsynth.read("morph", saved("form,gloss\nkami,god\nʃima,island\n")).source.layout == "words"
    assert names(upsynth.read("morph", pd.DataFrame({"word": ["a", "b"], "n": [1, 2]}))) == ["a", "b"]
    rows = [observation.value for observation in upsynth.read("morph", saved("\n".join(WORDS))).observations]
    assert learn(upsynth.Dataset.of(rows), layout="words").text.startswith("suffixes")


@pytest.mark.parametrize(
    "text",
    [
        "walk,walked\njump,jumped\n",
        "sg,pl\ncat,\ndog,\ncow,\npig,\nhen,\nrat,\nbat,\nant,\nbee,\nelk,\n",
        "ich gehe weg,du gehst weg\nich sehe zu,du siehst zu\n",
        "walk\twalked\tV;PST\n",
        "Some verbs\n\nbase, past, third, present\nwalk, walked, walks, walking\njump, jumped, jumps, jumping\n",
    ],
)
def test_a_table_is_not_taken_for_a_list(saved, text):
    dataset = upsynth.read("morph", saved(text, "table.txt"))
    assert not any("list of words" in note or "running text" in note for note in dataset.notes)


def test_short_sentences_are_running_text_if_the_user_says_so(saved):
    dataset = upsynth.read("morph", saved("Dogs bark.\nCats purr.\n", "text.txt"), {"layout": "words"})
    assert names(dataset) == ["dogs", "bark", "cats", "purr"]


def test_a_saved_model_cuts_new_words(saved, tmp_path):
    upsynth.save(learn(saved("\n".join(WORDS), "words.txt")), tmp_path / "model.json")
    model, new = upsynth.load(tmp_path / "model.json"), saved("wugost\n", "new.txt")
    assert segment(model, new).text == "wugost\twug + ost\tword\n"
    assert [step["form"] for step in derive(model, new).cells[0]["steps"]] == ["wug", "wugost"]
    assert upsynth.explain(model, new)[0].bits < math.inf
    assert {word.lemma for word in upsynth.sample(model, 10)} <= set(WORDS)
    for refused in (lambda: inflect(model, new), lambda: analyse(model, new), lambda: export(model, "foma")):
        with pytest.raises(upsynth.InputError, match=r"no tags|from a table"):
            refused()


def test_the_probabilities_of_all_parses_add_up_to_no_more_than_one(saved):
    inventory = learn(saved("pa\nap\npap\n", "words.txt")).context.own
    layer = Layer(((("p",), 2),), ((("a",), 3), ((), 1)), ((Parse(("p", "a")), 3),), 1)
    code = WordCode(inventory, WordGrammar((layer,)))
    roots = [root for size in range(9) for root in product("pa", repeat=size)]
    parses = [Parse(root, (pair,)) for root in roots for pair in product([(), ("p",), ("a",)], repeat=2)]
    assert 0.7 < sum(2 ** -code.parse_bits(parse) for parse in parses) <= 1


@pytest.mark.parametrize(
    ("changes", "rule"),
    [
        ({"ti": "t͡ʃi"}, "/ _ i"),
        ({vowel + old: vowel + new for vowel in "aiu" for old, new in zip("bdg", "βðɣ", strict=True)}, "[+continuant]"),
    ],
)
def test_allophones_have_one_phoneme(saved, changes, rule):
    words = pronounced = random_words(200, seed=2)
    for old, new in changes.items():
        pronounced = [word.replace(old, new) for word in pronounced]
    model = learn(saved("\n".join(pronounced), "words.txt"), sounds="ipa")
    assert [row["stem"].strip("/") for row in model.details.json["stems"]] == words
    assert rule in model.text
    assert model.text.count(" -> ") == 1


def test_a_minimal_pair_keeps_two_phonemes(saved):
    words = [word.replace("si", "ʃi") for word in random_words(200)]
    assert "->" not in learn(saved("\n".join([*words, "sima", "ʃima", "ʃama"]), "words.txt"), sounds="ipa").text


def test_the_benchmark_scores_paradigms(saved, tmp_path):
    baselines = pytest.importorskip("upsynth_baselines")
    saved("".join(f"{word}\t1\n" for word in WORDS), "made.tsv")
    saved(json.dumps([*PARADIGMS[:2], PARADIGMS[2][:2], PARADIGMS[2][2:]]), "made.json")
    report = baselines.bench("morph", tmp_path / "out", data=tmp_path, jobs=0, timeout=600)
    scores = {row.system: row.value for row in report.rows if row.metric == "paradigm_accuracy"}
    assert scores.keys() == {"upsynth", "first-letters", "morfessor"}
    assert scores["upsynth"] == pytest.approx(10 / 12)  # One group can match only one half of the third paradigm.
