"""Each kind of rule, on a small language that is made with it. The analysis must be found, and fit new words."""

import re
import unicodedata
from random import Random

import pytest

import upsynth
from upsynth_morph import Lexeme, inflect


def words(count, shapes, consonants="ptkbdmnsl", vowels="aiu"):
    rng, found = Random(0), {}
    while len(found) < count:
        found["".join(rng.choice({"C": consonants, "V": vowels}.get(each, [each])) for each in rng.choice(shapes))] = (
            None
        )
    return list(found)


def accented(text):
    return unicodedata.normalize("NFC", re.sub("[aiu]", "\\g<0>\N{COMBINING ACUTE ACCENT}", text))


def nasal(stem):
    return {"p": "m", "b": "m", "k": "ŋ", "ɡ": "ŋ"}.get(stem[0], "n")


def stressed(word):
    return re.sub("(?=.[aiu].[aiu]$)", "ˈ", word)


def shortened(word):
    return re.sub("ː(?=[^aiu]([^aiu]|$))", "", word)


LANGUAGES = {
    "place": (words(30, ["CVCV", "VCV"], "pbtdkɡ"), lambda s: [s, f"i{nasal(s)}{s}"], r"-> \[αplace\] / _ "),
    "voice": (
        words(30, ["CVC", "CVCVC"], "pbtdkɡsz"),
        lambda s: [
            s + "a",
            s[:-1] + s[-1].translate(str.maketrans("bdɡz", "ptks")) + "ti",
            s[:-1] + s[-1].translate(str.maketrans("ptks", "bdɡz")) + "bu",
        ],
        r"-> \[αvoice\] / _ ",
    ),
    "tone": (
        [accented(s) if i % 2 else s for i, s in enumerate(words(24, ["CVC"]))],
        lambda s: [s + (end if s.isascii() else accented(end)) for end in ("a", "ila", "uni")],
        r"-> \[.hightone\] / .*hightone\] C\* _",
    ),
    "stress": (
        words(24, ["CVCV", "CVCVCV"]),
        lambda s: [stressed(s + end) for end in ("", "ma", "niku")],
        r"V -> \[\+stress\]",
    ),
    "length, in a closed syllable": (
        words(30, ["CVːC", "CVC"]),
        lambda s: [shortened(s + end) for end in ("", "a", "ti", "un")],
        r"-> \[-long\] / _ C \]σ",
    ),
    "metathesis": (
        words(30, ["CVCV", "sVCV", "zVCV", "ʃVCV"], "pkbdmnl"),
        lambda s: [s, re.sub("t([szʃ])", r"\1t", "hit" + s)],
        r"\S+ (\[\+strident\]) -> \1 \S+",
    ),
    "a copied CV": (
        words(24, ["CVCV", "CrVCV", "VCV"], "ptkb"),
        lambda s: [s, re.sub("^([^aiu]?)r?(.).*", r"\1\2", s) + s],
        "<CV>-",
    ),
    "a copied syllable": (
        words(24, ["CVCV", "CVCVC", "CVCCVC"]),
        lambda s: [s, s + re.search(".[aiu][^aiu]?$", s)[0]],
        "-<syllable>",
    ),
}


@pytest.mark.parametrize("name", LANGUAGES)
@pytest.mark.long
def test_the_rule_is_found_and_fits_new_words(name, saved):
    stems, forms, rule = LANGUAGES[name]
    rows, settings = list(map(forms, stems)), {"sounds": "ipa", "header": "no", "layout": "wide", "ignore": "none"}
    model = upsynth.learn("morph", saved("".join(",".join(row) + "\n" for row in rows[4:])), settings=settings, jobs=0)
    assert re.search(rule, model.text), model.text
    assert model.details.json["exceptions"] == []
    assert model.text.count("->") <= 1, model.text
    asked = saved("".join(",".join([*row[:-1], ""]) + "\n" for row in rows[:4]), "new.csv")
    assert inflect(model, asked).text.split() == [",".join(row) for row in rows[:4]]


def test_a_table_of_one_column_has_a_shared_affix():
    stems = words(24, ["CVC", "CCVC"], "pbkɡszmnl")
    rows = [Lexeme(s, {"past": tuple(s + ("tə" if s[-1] in "pks" else "də"))}) for s in stems]
    model = upsynth.learn("morph", upsynth.Dataset.of(rows), settings={"sounds": "ipa"}, jobs=0)
    assert ["".join(stem.segments) for stem in model.inputs] == stems


def test_a_suffix_that_every_column_has_is_written_once():
    stems = words(14, ["CVC", "CVCVC"])
    rows = [Lexeme(s, {"to": tuple(f"ku{s}a"), "we": tuple(f"tu{s}a"), "do": tuple(s + "a")}) for s in stems]
    model = upsynth.learn("morph", upsynth.Dataset.of(rows), settings={"sounds": "ipa"}, jobs=0)
    assert ["".join(stem.segments) for stem in model.inputs] == stems
    assert re.search("every form +-a ", model.text)


def test_the_lemmas_ending_tells_the_conjugation(saved):
    endings = {
        "ar": ["o", "as", "amos", "aba", "e", "ado"],
        "er": ["o", "es", "emos", "ía", "a", "ido"],
        "ir": ["o", "es", "imos", "ía", "a", "ido"],
    }
    tags, kinds = ["1;SG", "2;SG", "1;PL", "IPFV", "SBJV", "PTCP"], ["ar", "ar", "er", "ir"]
    rows = [
        [(stem + kinds[i % 4], stem + end, tag) for end, tag in zip(endings[kinds[i % 4]], tags, strict=True)]
        for i, stem in enumerate(words(154, ["CVC", "CVCVC"], vowels="aeiou"))
    ]
    table = "".join("\t".join(row[i // 4 % 6]) + "\n" for i, row in enumerate(rows[:-4]))
    model = upsynth.learn("morph", saved(table), jobs=0)
    assert {line.split()[0] for line in model.text.splitlines()[1:4]} == {"-ar", "-er", "-ir"}, model.text
    assert "->" not in model.text
    new = [cell for row in rows[-4:] for cell in row]
    filled = inflect(model, saved("".join(f"{lemma}\t\t{tag}\n" for lemma, _, tag in new), "new.tsv"))
    assert filled.text.splitlines() == ["\t".join(cell) for cell in new]


def test_a_root_goes_into_a_pattern(saved):
    patterns = {"PL": "{}u{}uu{}", "AGT": "{}aa{}i{}", "INT": "{0}a{1}{1}aa{2}", "DIM": "{}u{}ai{}"}
    lemmas = words(84, ["CVCVC", "CVCC", "CVCVVC"], "ktbdrsmlq")
    rows = [
        [(lemma, shape.format(*re.sub("[aiu]", "", lemma)), tag) for tag, shape in patterns.items()] for lemma in lemmas
    ]
    model = upsynth.learn(
        "morph", saved("".join("\t".join(row[i % 4]) + "\n" for i, row in enumerate(rows[:-4]))), jobs=0
    )
    assert "root in the pattern CuCuuC" in model.text, model.text
    new = [cell for row in rows[-4:] for cell in row]
    filled = inflect(model, saved("".join(f"{lemma}\t\t{tag}\n" for lemma, _, tag in new), "new.tsv"))
    assert filled.text.splitlines() == ["\t".join(cell) for cell in new]
