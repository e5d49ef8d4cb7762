"""Tables and requests as a field linguist writes them."""

import pytest

import upsynth
from upsynth_morph import inflect
from upsynth_morph.extended.segments.alphabet import alphabet_of
from upsynth_morph.extended.segments.letters import vowel_letters

CASES = "".join(
    f"{stem}\t{stem}{ending}\t{tag}\n"
    for stem in ("kol", "dal", "yol", "pul")
    for tag, ending in {"N;NOM;SG": "", "N;NOM;PL": "lar", "N;LOC;SG": "da", "N;ABL;PL": "lardan"}.items()
)


def forms(dataset):
    return [["".join(form) for form in observation.value.forms.values()] for observation in dataset.observations]


@pytest.mark.parametrize("grammar", ["extended", "paper"])
def test_a_feature_that_the_table_lacks_leaves_the_cell_empty(saved, grammar):
    model = upsynth.learn("morph", saved(CASES), settings={"grammar": grammar}, jobs=0)
    result = inflect(model, saved("kum\t\tN;DAT;SG\nkum\t\tN;LOK;SG\nkum\t\tN;LOC;SG\n"))
    assert result.text == "kum\t\tN;DAT;SG\nkum\t\tN;LOK;SG\nkum\tkumda\tN;LOC;SG\n"
    assert any("lacks: DAT, LOK (did you mean LOC?)" in note for note in result.notes)


@pytest.mark.parametrize("header", ["causative,reflexive", "doer,undergoer"])
def test_a_header_whose_cells_end_alike(saved, header):
    rows = [["ma" + root, "ki" + root] for root in ("tulun", "basa", "suno", "piket", "loga")]
    assert forms(upsynth.read("morph", saved("\n".join([header, *map(",".join, rows)])))) == rows


def test_a_starred_form_is_not_learned_and_not_overwritten(saved, learn_paper):
    table = "base,past\nwalk,walked\ngo,went/*goed\n*jamp,jumped\nsing,*singed\n"
    dataset = upsynth.read("morph", saved(table))
    assert forms(dataset) == [["walk", "walked"], ["go", "went"], ["jumped"], ["sing"]]
    assert dataset.observations[2].name == "jumped"
    assert any("*singed (line 5)" in note for note in dataset.notes)
    assert inflect(learn_paper(table), saved(table)).text == table


def test_reconstructed_forms_are_kept(saved):
    assert forms(upsynth.read("morph", saved("sg,pl\n*pod,*podes\n*ped,*pedes\n")))[0] == ["*pod", "*podes"]


def test_tone_numerals_have_features(saved):
    model = upsynth.learn("morph", saved("sg,pl\nma¹,ma⁵\nti²,ti⁴\nku³,ku³\n"), settings={"sounds": "ipa"}, jobs=0)
    alphabet = alphabet_of(model.context.own)
    assert model.details.json["unknown"] == []
    assert set(alphabet.decode(alphabet.natural_class(["+tonal"]))) == set("¹²³⁴⁵")
    assert set(alphabet.decode(alphabet.natural_class(["+upper"]))) == set("⁴⁵")


@pytest.mark.parametrize(
    ("words", "vowels"),
    [
        ("bata tebi botu tübö bıte", "aeiouöüı"),  # More vowels than consonants.
        ("май мой дом тайна", "ао"),
        ("syty kyky talo kota tyly sala", "aoy"),
        ("yaka kaya oya tayo sata", "ao"),
        ("כתב כותב יכתבו למד לומד", "וי"),
        ("كتب كاتب يكتبون", "اوي"),
    ],
)
def test_known_letters_have_known_values(words, vowels):
    assert "".join(vowel_letters(sorted(set(words) - {" "}), list(map(tuple, words.split())))) == vowels
