"""Correcting a grammar through a file of rules."""

import pytest

import upsynth
from upsynth_morph import export, inflect

STEMS = ("bala", "kitap", "yol", "at", "urman", "top", "kach", "sut", "kul", "much")
TABLE = "".join(
    f"{stem}\t{stem}ni\tN;ACC\n{stem}\t{stem}{'t' if stem[-1] in 'pth' else 'd'}an\tN;ABL\n" for stem in STEMS
)


@pytest.fixture
def learn(saved):
    def learned(rules=None):
        settings = {"rules": saved(rules, "rules.txt")} if rules else {}
        return upsynth.learn("morph", saved(TABLE), settings=settings, jobs=0, timeout=600)

    return learned


def test_exported_rules_come_back_and_an_edit_shows_its_cost(learn):
    first = learn()
    text = export(first, "rules")
    assert learn(text).details.json["edit"] == {"bits_before": round(first.bits.total, 2), "bits_added": 0}
    edited = learn(text.replace("forbidden\n", "sound rules\n    y -> m / _ #\nforbidden\n"))
    assert "y -> m / _ #" in edited.text
    assert edited.details.json["edit"]["bits_added"] == pytest.approx(edited.bits.total - first.bits.total, abs=0.02)
    assert "rules.txt cost" in edited.details.text


def test_declarations_and_rules_are_kept_and_the_rest_is_learned(learn, saved, tmp_path):
    rules = "digraphs = {ch}\r\nsegments = {D}\r\nV = {a, i, o, u, e}\r\nHard = {p t ch q}\r\n"
    rules += "Suffix:\r\n  ABL -Dan\r\nsound rules\r\n  D → t / Hard_\r\n  D -> d\r\n"
    upsynth.save(learn(rules), tmp_path / "model.json")
    (tmp_path / "rules.txt").unlink()
    model = upsynth.load(tmp_path / "model.json")
    assert model.details.json["exceptions"] == []
    assert all(part in model.text for part in ("-Dan", "-ni", "D -> t / {ch p t} _"))
    assert inflect(model, saved("sach\t\tN;ABL\nsan\t\tN;ABL\n")).text == "sach\tsachtan\tN;ABL\nsan\tsandan\tN;ABL\n"
    assert "digraphs = {ch}" in export(model, "rules")


def test_a_forbidden_change_is_not_learned(learn):
    model = learn("forbidden\n    d -> t\n    ACC   -ni\n")
    assert "d -> t" not in model.text
    assert " -ni " not in model.text


def test_an_empty_change_inside_the_stem_is_printed_as_nothing(learn):
    assert "∅ -> ∅" not in learn("stem change\n    ACC   ∅ -> ∅ after last vowel\n").text


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("ACC  -ni", "line 1: .* nor under a heading"),
        ("suffix\n\n  DAT  -ka", "line 3: no tag has the feature 'DAT'"),
        ("suffix\n  ACC  -ze", "line 2: the table has no segment 'z'"),
        ("suffix\n  ACC  ni-", "line 2: cannot read 'ni-'"),
        ("suffix\n  ACC; class -ar  -ni", "line 2: the ending -ar must be listed"),
        ("sound rules\n  d -> t / p", "line 2: a context must have one _"),
        ("sound rules\n  d -> ta", "line 2: a sound rule gives one segment"),
        ("sound rules\n  d -> [-voice]", "line 2: letters have no features"),
        ("sound rules\n  d -> t / _ a a a a", "line 2: a sound rule sees 3 segments"),
        ("forbidden\n  d t", "line 2: cannot read"),
        ("V = {a}\nH1 = {a}", "line 2: H1 and H2 must each"),
        ("a = {t}", "line 1: a already names"),
    ],
)
def test_a_mistake_names_its_line(learn, rules, message):
    with pytest.raises(upsynth.InputError, match=f"rules.txt, {message}"):
        learn(rules)
