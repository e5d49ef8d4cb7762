"""The extended grammar on small languages whose analysis is known, since these tests make them."""

import re
import unicodedata
from itertools import product
from pathlib import Path
from random import Random

import pytest

import upsynth
from upsynth_morph import inflect, segment

DEVOICING = """\
singular,plural
bunt,bunde
bunt,bunte
rat,rade
lop,lobe
tip,tipe
tak,tage
ʃtik,ʃtike
glas,glaze
fus,fuse
braf,brave
ʃif,ʃife
bal,bale
ʃirm,ʃirme
kint,kinde
berk,berge
dip,dibe
"""
HARMONY = """\
stem,genitive,plural,our,ablative
diʃ,diʃin,diʃler,diʃimiz,diʃden
ev,evin,evler,evimiz,evden
gyl,gylyn,gyller,gylymyz,gylden
gøz,gøzyn,gøzler,gøzymyz,gøzden
kɯl,kɯlɯn,kɯllar,kɯlɯmɯz,kɯldan
dal,dalɯn,dallar,dalɯmɯz,daldan
tuz,tuzun,tuzlar,tuzumuz,tuzdan
jol,jolun,jollar,jolumuz,joldan
kalem,kalemin,kalemler,kalemimiz,kalemden
limon,limonun,limonlar,limonumuz,limondan
yzym,yzymyn,yzymler,yzymymyz,yzymden
kadɯn,kadɯnɯn,kadɯnlar,kadɯnɯmɯz,kadɯndan
"""


@pytest.fixture
def learn(saved):
    return lambda text, **settings: upsynth.learn("morph", saved(text, "learned.txt"), settings=settings, jobs=0)


def words(count, consonants="bdgklmnprst", vowels="aeiou", shapes=("CVCVC", "CVC", "VCVC", "CVCCVC"), seed=0):
    rng, found = Random(seed), {}
    while len(found) < count:
        found["".join(rng.choice(consonants if each == "C" else vowels) for each in rng.choice(shapes))] = None
    return list(found)


def triples(rows):
    return "".join("\t".join(row) + "\n" for row in rows)


def assert_inflects(model, saved, rows):
    assert inflect(model, saved(triples((lemma, "", tag) for lemma, _, tag in rows))).text == triples(rows)


def stems(model):
    return [each["stem"] for each in model.details.json["stems"]]


def lines(model):
    """The rules, without their examples and without any table of classes."""
    return [" ".join(line.split(" as in ")[0].split()) for line in model.text.split("endings by class")[0].splitlines()]


def test_final_devoicing_is_one_rule_over_hidden_stems(learn, saved):
    model = learn(DEVOICING, sounds="ipa")
    assert lines(model) == [
        "suffix",
        "plural -e (16 lexemes)",
        "sound rules, in order",
        "[-sonorant] -> [-voice] / _ # (9 lexemes)",
    ]
    assert stems(model)[:4] == ["/bund/", "/bunt/", "/rad/", "/lob/"]
    assert (model.status, model.details.json["exceptions"]) == ("best-found", [])
    assert inflect(model, saved("singular,plural\n,kalbe\n")).text == "singular,plural\nkalp,kalbe\n"


def test_two_way_harmony_is_two_rules_over_one_form_of_each_suffix(learn, saved):
    model = learn(HARMONY, sounds="ipa")
    assert len(affixes := lines(model)[1:5]) == len(lines(model)) - 4
    # Which vowel stands for a set that harmonises is a matter of encoder.
    assert [re.sub("[aeiouyɯ]", "V", line.split()[1]) for line in affixes] == ["-Vn", "-lVr", "-VmVz", "-dVn"]
    assert sorted(re.search(r"-> \[.(\w+)\] /", rule)[1] for rule in lines(model)[6:]) == ["back", "round"]
    header = HARMONY.splitlines()[0]
    filled = inflect(model, saved(f"{header}\ngøl,,,,\n,,muzlar,,\n")).text
    assert filled.splitlines()[1:] == ["gøl,gølyn,gøller,gølymyz,gølden", "muz,muzun,muzlar,muzumuz,muzdan"]


def test_an_underlying_form_need_not_be_any_surface_form(learn):
    """Vowels are reduced before a suffix and stops are devoiced without one, so each form hides something."""
    roots = ["".join(each) for each in product("ml", "aoi", "bpdtgk")]
    rows = [(root[:2] + root[2].translate(str.maketrans("bdg", "ptk")), root.replace("o", "a") + "u") for root in roots]
    model = learn("one,many\n" + "".join(f"{one},{many}\n" for one, many in rows), sounds="ipa")
    assert stems(model) == [f"/{root}/" for root in roots]
    assert ("mop", "mabu") in rows


def test_affixes_stack_for_bundles_never_seen_and_harmony_sets_are_learned(learn, saved):
    parts = [{"SG": "", "PL": "lar"}, {"BARE": "", "P1": "mo", "P2": "nu"}, {"NOM": "", "LOC": "ssa", "ABL": "tok"}]
    back, front = words(110, vowels="aou"), words(110, vowels="äöy", seed=1)

    def row(lemma, features):
        ending = "".join(part[name] for part, name in zip(parts, features, strict=True))
        return (
            lemma,
            lemma + ending.translate(str.maketrans("aou", "aou" if lemma in back else "äöy")),
            ";".join(features),
        )

    unseen, rng = [("PL", "P1", "ABL"), ("PL", "P2", "LOC"), ("SG", "P2", "ABL")], Random(0)
    seen = [each for each in product(*parts) if each not in unseen]
    model = learn(triples(row(lemma, rng.choice(seen)) for lemma in back[:100] + front[:100]))
    assert {"{a o u}", "{y ä ö}"} & {line.split(" = ")[-1] for line in model.text.splitlines()}
    assert_inflects(model, saved, [row(lemma, each) for lemma in back[100:] + front[100:] for each in unseen])
    lemma, form, tag = row(back[-1], unseen[0])
    assert segment(model, saved(triples([(lemma, form, tag)]))).text == f"{lemma}\t{lemma} + lar + mo + tok\t{tag}\n"


def test_features_of_different_kinds_stack_though_no_form_shows_it(learn, saved):
    endings = {"PL;NOM": "lar", "SG;LOC": "da", "PL;LOC": "larda", "SG;ABL": "dan"}
    model = learn(triples((word, word + ending, tag) for word in words(4) for tag, ending in endings.items()))
    assert_inflects(model, saved, [("kum", "kumlardan", "PL;ABL")])


def test_a_sound_that_the_table_lacked_joins_its_natural_class(learn, saved):
    model = learn(DEVOICING, sounds="ipa")
    assert inflect(model, saved("singular,plural\n,luʒe\n")).text == "singular,plural\nluʃ,luʒe\n"


def hangul_topic(lemma):
    return lemma + ("은" if len(unicodedata.normalize("NFD", lemma[-1])) == 3 else "는")


def syllables(count):
    blocks = ["".join(each) for each in product("ᄀᄂᄃᄅᄆᄉ", "ᅡᅥᅩᅮᅵ", ["", "", "ᆨ", "ᆫ", "ᆯ"])]
    rng = Random(0)
    return list({unicodedata.normalize("NFC", "".join(rng.sample(blocks, 2))): 0 for _ in range(count)})


LANGUAGES = {
    "circumfix, and a replaced ending": (
        [word + "en" for word in words(50)],
        {"V;PTCP": lambda w: f"ge{w[:-2]}t", "V;PST": lambda w: w[:-2] + "te"},
    ),
    "prefixes and further words": (
        words(50),
        {"1;POS": lambda w: "ni" + w, "2;POS": lambda w: "wu" + w, "1;NEG": lambda w: f"ha ni{w} pa"},
    ),
    "root and pattern": (
        words(50, vowels="a", shapes=["CVCVCV"]),
        {"PASS": lambda w: f"{w[0]}u{w[2]}i{w[4]}a", "IPFV": lambda w: f"ya{w[0]}{w[2]}u{w[4]}u"},
    ),
    "infix and reduplication": (
        words(50, shapes=["CVCVC", "CVCCVC"]),
        {"PFV": lambda w: f"{w[0]}um{w[1:]}", "FUT": lambda w: w[:2] + w, "PL": lambda w: f"{w}-{w}"},
    ),
    "a guard on an earlier segment": (
        words(70, vowels="ai", shapes=["CVCVC"]),
        {"PL": lambda w: w + ("ok" if w[-2] == "a" else "sem")},
    ),
    "abugida": (
        [word + "ना" for word in words(50, "कगचतदपबमरलस", "ािुेो", ["CVC", "CCVC"])],
        {"HAB;FEM": lambda w: w[:-2] + "ती है", "PFV;MASC": lambda w: w[:-2] + "ा"},
    ),
    "hangul": (syllables(70), {"TOP": hangul_topic}),
}


@pytest.mark.parametrize("name", LANGUAGES)
def test_new_lemmas_are_inflected(name, learn, saved):
    lemmas, cells = LANGUAGES[name]
    rows = [[(lemma, form(lemma), tag) for tag, form in cells.items()] for lemma in lemmas]
    model = learn(triples(row[i % len(row)] for i, row in enumerate(rows[:-8])))
    assert model.details.json["exceptions"] == []
    assert_inflects(model, saved, [cell for row in rows[-8:] for cell in row])


def test_one_given_form_tells_the_inflection_class(learn, saved):
    endings = [("", "is", "em", "ibus"), ("", "ae", "am", "orum")]
    rows = [",".join(word + each for each in endings[i % 3 == 0]) for i, word in enumerate(words(40))]
    model = learn("\n".join(["nom,gen,acc,dat", *rows]))
    assert [stem.endswith("(class A)") for stem in stems(model)] == [i % 3 == 0 for i in range(40)]
    filled = inflect(model, saved("nom,gen,acc,dat\nlupat,lupatae,,\n,,,toribus\n")).text
    assert filled.splitlines()[1:] == ["lupat,lupatae,lupatam,lupatorum", "tor,toris,torem,toribus"]


def test_a_typo_is_an_exception_with_the_form_that_was_meant(learn):
    rows = [(word, word + ending, tag) for word in words(20) for tag, ending in (("PL", "ler"), ("LOC", "de"))]
    lemma, meant, tag = rows[6]
    rows[6] = lemma, lemma + "lre", tag
    expected = [{"lexeme": lemma, "tag": tag, "form": lemma + "lre", "expected": meant}]
    assert learn(triples(rows)).details.json["exceptions"] == expected


@pytest.mark.long
def test_the_example_gets_the_textbook_rules(monkeypatch):
    monkeypatch.undo()  # With the usual effort.
    model = upsynth.learn("morph", jobs=0, timeout=600)
    rules = [line.split(" (")[0] for line in lines(model)]
    assert {"third singular -Z", "present participle -IH NG"} < set(rules)
    sounds = [rule for rule in rules if "->" in rule]
    assert sorted(rule.split(" / ")[0].replace("α", "-")[-8:] for rule in sounds) == ["[-voice]", "∅ -> IH", "∅ -> IH"]
    assert any(rule.startswith("∅ -> IH / {D T} _ ") for rule in sounds)
    assert any(re.fullmatch("past.* -D", rule) for rule in rules)
    assert len(rules) <= 10
    regular = {"walk", "play", "need", "kiss", "hug"}
    assert regular.isdisjoint(each["lexeme"] for each in model.details.json["exceptions"])


def test_the_saved_model_opens_whole(saved):
    model = upsynth.load(Path(__file__).parent / "models/extended.json")
    values = [each.value for each in model.observations]
    assert model.objective.score(model.program, model.inputs, values).noise < 0.01
    assert "[-sonorant] -&gt; [-voice] / _ #" in upsynth.report(model)
    assert inflect(model, saved("singular,plural\n,kalbe\n")).text == "singular,plural\nkalp,kalbe\n"


def test_the_rules_of_very_wide_rows_come_from_some_of_their_cells(saved, monkeypatch):
    monkeypatch.setattr("upsynth_morph.extended.search.tuning.Schedule.MOST_CELLS", 100)
    monkeypatch.setattr("upsynth_morph.extended.search.tuning.Schedule.MOST_FORMS", 6)
    numbers, cases = {"sg": "", "du": "yek", "pl": "lar"}, {"nom": "", "gen": "nin", "dat": "ge", "abl": "dos"}
    stems = [a + b for a in ("ko", "ta", "pi", "mu", "se") for b in ("lut", "ram", "vik")]
    rows = [[f"{n}.{c}" for n in numbers for c in cases]]
    rows += [[stem + n + c for n in numbers.values() for c in cases.values()] for stem in stems]
    model = upsynth.learn("morph", saved("".join(",".join(row) + "\n" for row in rows)), jobs=0)
    assert model.details.json["exceptions"] == []
    assert ["".join(stem.segments) for stem in model.inputs] == stems
