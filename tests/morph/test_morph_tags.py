"""A tag is a set of features, however it is written."""

import pytest

import upsynth
from upsynth_morph import inflect
from upsynth_morph.tags import features


@pytest.mark.parametrize(
    ("tag", "expected"),
    [
        ("V;V.PTCP;PST", "V V.PTCP PST"),
        ("nom.pl", "nom pl"),
        ("case=NOM,num=PL", "case=NOM num=PL"),
        ("Case=Nom|Number=Plur", "Case=Nom Number=Plur"),
        ("V;NOM(3;SG);PST", "V NOM 3 NOM(3) SG NOM(SG) PST"),
        ("+V+Past", "V Past"),
        ("<v><p3>", "v p3"),
        ("N;IN+ESS", "N IN+ESS"),
        ("...", "..."),
    ],
)
def test_features(tag, expected):
    assert features(tag) == set(expected.split())


def test_nesting_tells_subject_from_object():
    assert features("NOM(1;SG);ACC(3;PL)") == features("ACC(PL;3);NOM(SG;1)") != features("NOM(3;PL);ACC(1;SG)")


@pytest.mark.parametrize("style", ["N;{}({})", "{}.{}", "case={},num={}"])
def test_a_bundle_never_seen_is_built_from_its_features(style, saved):
    cells = {("NOM", "SG"): "", ("NOM", "PL"): "ler", ("LOC", "SG"): "de", ("LOC", "PL"): "lerde", ("ABL", "SG"): "ten"}
    words = ["kel", "dil", "yem", "pis", "bez", "gen"]
    table = "".join(f"{word}\t{word}{end}\t{style.format(*cell)}\n" for word in words for cell, end in cells.items())
    model = upsynth.learn("morph", saved(table), settings={"layout": "triples"}, jobs=0)
    assert "\tsellerten\t" in inflect(model, saved(f"sel\t\t{style.format('ABL', 'PL')}\n")).text


@pytest.mark.parametrize("grammar", ["extended", "paper"])
def test_a_learned_form_is_found_under_its_features_in_any_order(grammar, saved):
    table = "".join(f"{word}\t{word}ed\tV;PST\n" for word in ("walk", "jump", "kick", "call")) + "see\tsaw\tV;PST\n"
    model = upsynth.learn("morph", saved(table), settings={"grammar": grammar}, jobs=0)
    assert inflect(model, saved("see\t\tPST;V\npull\t\tPST;V\n")).text == "see\tsaw\tPST;V\npull\tpulled\tPST;V\n"
