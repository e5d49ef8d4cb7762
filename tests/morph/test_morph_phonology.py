"""Each kind of rule, on a small language that is made with it. The analysis must be found, and fit new words."""

import re
import unicodedata
from random import Random

import pytest

import upsynth
from upsynth_morph import Lexeme, export, inflect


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


def test_a_root_goes_into_a_pattern_in_a_script_that_writes_few_vowels(saved):
    lemmas = words(40, ["CCC", "CCC", "CCCC"], "בגדלסקרת")
    rows = [(lemma, lemma + "תי", "PST") for lemma in lemmas[::2]]
    rows += [(lemma, f"{lemma[0]}ו{lemma[1:]}" if len(lemma) == 3 else lemma, "PRS") for lemma in lemmas[1::2]]
    model = upsynth.learn("morph", saved("".join("\t".join(row) + "\n" for row in rows)), jobs=0)
    assert "root in the pattern CוCC" in model.text, model.text
    assert model.details.json["exceptions"] == []


def test_a_prefix_that_the_lemmas_share_is_not_part_of_their_stems(saved):
    stems, prefixes = words(15, ["CVC", "CVCVC"]), {"INF": "oku", "1SG": "ni", "1PL": "tu"}
    rows = [[(f"oku{stem}", prefix + stem, tag) for tag, prefix in prefixes.items()] for stem in stems]
    table = saved("".join("\t".join(cell) + "\n" for row in rows[1:] for cell in row))
    model = upsynth.learn("morph", table, jobs=0)
    assert ["".join(stem.segments) for stem in model.inputs] == stems[1:]
    assert re.search("lemma's prefix.*\n +oku- +.14 lexemes", model.text), model.text

    upsynth.save(model, path := saved("", "model.json"))
    filled = inflect(upsynth.load(path), saved("".join(f"{lemma}\t\t{tag}\n" for lemma, _, tag in rows[0]), "new.tsv"))
    assert filled.text.splitlines() == ["\t".join(cell) for cell in rows[0]]
    again = upsynth.learn("morph", table, settings={"rules": saved(export(model, "rules"), "rules.txt")}, jobs=0)
    assert again.bits.total == pytest.approx(model.bits.total)


def shifted(word):
    """Each vowel has the tone of the vowel before it."""
    segments, was_high = [], False
    for segment in word:
        plain = unicodedata.normalize("NFD", segment)[0]
        segments.append(accented(plain) if was_high else plain)
        was_high = segment != plain if plain in "aiu" else was_high
    return segments


@pytest.mark.long
def test_a_tone_that_always_shifts_is_found_on_its_own_morpheme(saved):
    stems = [accented(stem[:2]) + stem[2:] if i % 2 else stem for i, stem in enumerate(words(14, ["CVC", "CVCVC"]))]
    affixes = {"we": ("tu", "a"), "they": ("bá", "a"), "for": ("ku", "ila"), "them": ("kubá", "ila")}
    rows = [
        Lexeme(stem, {tag: tuple(shifted(prefix + stem + suffix)) for tag, (prefix, suffix) in affixes.items()})
        for stem in stems
    ]
    model = upsynth.learn("morph", upsynth.Dataset.of(rows), settings={"sounds": "ipa"}, jobs=0)
    assert model.details.json["exceptions"] == []
    assert ["".join(stem.segments) for stem in model.inputs] == stems
    assert " bá- " in model.text, model.text


def test_an_assimilating_nasal_belongs_to_its_prefix(saved):
    """A rule that turns the nasals into a vowel would be shorter, but it only spells out the other prefix."""
    stems = {"pukul": "m", "palo": "m", "tulis": "n", "tari": "n", "sapu": "n", "kirim": "ŋ", "kata": "ŋ"}
    table = "agent,patient\n" + "".join(f"we{nasal}{stem},hi{stem}\n" for stem, nasal in stems.items())
    model = upsynth.learn("morph", saved(table), settings={"header": "yes"}, jobs=0)
    assert re.search("patient +hi- ", model.text), model.text


def test_classes_are_printed_as_a_table_of_endings(saved):
    endings = {"os": ["u", "on", "oi", "ebus"], "a": ["ir", "em", "at", "ok"], "e": ["ul", "it", "om", "ar"]}
    rows = [
        (stem + lemma, stem + ending, tag)
        for stem, lemma in zip(words(15, ["CVC"]), list(endings) * 5, strict=True)
        for ending, tag in zip([lemma, *endings[lemma]], ["NOM", "GEN", "ACC", "PL", "DAT"], strict=True)
    ]
    model = upsynth.learn("morph", saved("".join("\t".join(row) + "\n" for row in rows)), jobs=0)
    lines = [line.split()[1:] for line in model.text.split("endings by class")[1].splitlines()[3:8]]
    assert set(zip(*lines, strict=True)) == {tuple(f"-{text}" for text in (a, *rest)) for a, rest in endings.items()}
