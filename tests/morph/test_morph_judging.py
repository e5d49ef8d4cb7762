"""What lets a user judge an analysis, and steer it."""

import json

import pytest
from typer.testing import CliRunner

import upsynth
from upsynth_morph import derive, inflect
from upsynth_morph.commands import app

STEMS = "klub trup dom snop ʒwob trud dzvon kot lod gruz nos voz wug wuk sok rog bor vow sol boj ʃum ʒur".split()  # noqa: SIM905


def singular(stem):
    raised = stem[:-2] + "u" + stem[-1] if stem[-2] == "o" and stem[-1] in "bdzgrwlj" else stem
    return raised[:-1] + raised[-1].translate(str.maketrans("bdzg", "ptsk"))


TABLE = "singular,plural\n" + "".join(f"{singular(stem)},{stem}i\n" for stem in STEMS)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    (path := tmp_path_factory.mktemp("nouns") / "nouns.csv").write_text(TABLE, "utf-8")
    return upsynth.learn("morph", path, settings={"sounds": "ipa"}, jobs=0)


@pytest.fixture
def learn(saved):
    return lambda text=TABLE, **settings: upsynth.learn(
        "morph", saved(text), settings={"sounds": "ipa", **settings}, jobs=0
    )


def forms(cell):
    return [step["form"] for step in cell["steps"]]


def test_each_rule_has_its_number_of_lexemes(model):
    raised, devoiced = (sum(singular(stem)[at] != stem[at] for stem in STEMS) for at in (-2, -1))
    counts = [line.split("(")[-1].split("  ")[0] for line in model.text.splitlines() if line.startswith(" ")]
    assert counts == [f"{count} lexemes)" for count in (len(STEMS), raised, devoiced)]


def test_a_form_is_derived_step_by_step(model, saved):
    assert [forms(cell) for cell in derive(model, "ʒwup").cells] == [["/ʒwob/", "ʒwub", "ʒwup"]]
    assert len(derive(model).cells) == 2 * len(STEMS)
    cells = derive(model, saved("singular,plural\n,mrozi\n")).cells
    assert list(map(forms, cells)) == [["/mroz/", "mroz+i"], ["/mroz/", "mruz", "mrus"]]
    assert "/ʒwob/, ʒwub, ʒwup" in upsynth.report(model)
    with pytest.raises(upsynth.InputError, match="neither a file nor a form"):
        derive(model, "zzz")


def test_equally_good_forms_are_equally_likely(model, saved, tmp_path):
    upsynth.save(model, path := tmp_path / "model.json")
    printed = CliRunner().invoke(app, ["inflect", str(path), str(saved("singular,plural\nmut,\n")), "--json"])
    (cell,) = json.loads(printed.stdout)["cells"]
    shares = {each["form"]: each["probability"] for each in cell["alternatives"]}
    assert shares == pytest.approx(dict.fromkeys(["muti", "mudi", "modi"], 1 / 3), abs=0.001)
    assert cell["form"] == cell["alternatives"][0]["form"]


def test_of_equally_good_stems_the_one_that_is_derived_is_the_one_that_is_inflected(model, saved):
    asked = saved("singular,plural\nplut,\npʒwup,\n")
    derived = [forms(cell)[-1].replace("+", "") for cell in derive(model, asked).cells if cell["tag"] == "plural"]
    assert derived == [cell["form"] for cell in inflect(model, asked).cells]


def test_an_exception_shows_what_was_expected(learn):
    model = learn(TABLE.replace("domi", "domu"))
    assert "domu, not domi (plural)" in model.details.text
    assert derive(model, "domu").cells[0]["steps"][-1] == {"form": "domu", "rule": "an exception"}


def test_a_compound_follows_the_exception_that_it_ends_in(learn, saved):
    verbs = ["walk", "jump", "kick", "call", "pull", "look", "help", "play", "turn", "wait"]
    model = learn("".join(f"{verb}\t{verb}ed\tV;PST\n" for verb in verbs) + "stand\tstood\tV;PST\n", sounds="letters")
    cells = inflect(model, saved("understand\t\tV;PST\npush\t\tV;PST\n", "new.tsv")).cells
    chosen = [(cell["form"], cell["alternatives"][0]["source"]) for cell in cells]
    assert chosen == [("understood", "analogy with stand"), ("pushed", "the rules")]


def test_cross_validation_counts_forms_that_were_not_learned_from(learn):
    rows = [(stem, stem + "i") for stem in STEMS[:14]] + [("man", "ludzi"), ("sam", "ktoti")]
    model = learn("".join(f"{lemma}\t{form}\tN;PL\n" for lemma, form in rows), folds=4)
    assert model.details.json["cross_validation"] == {"folds": 4, "right": 14, "forms": 16, "accuracy": 14 / 16}
    assert "cross-validated in 4 folds: 14 of 16 held-out forms right (87.5%)" in model.details.text


def test_fixed_stems_and_affixes_are_kept_and_the_rest_is_learned(learn):
    rows = "one,many\n" + "".join(f"{stem}a,{stem}ani\n" for stem in STEMS[:10])
    assert "-ani" in learn(rows).text
    model = learn(rows, affixes="many=-ni,one=-a", stems="doma=dom")
    assert ["".join(stem.segments) for stem in model.inputs][2] == "dom"
    assert ["many", "-ni"] in [line.split()[:2] for line in model.text.splitlines()]
    assert model.details.json["exceptions"] == []
    model = learn(stems="sok=sog")
    assert model.inputs[STEMS.index("sok")].segments == tuple("sog")
    assert {each["lexeme"] for each in model.details.json["exceptions"]} == {"sok"}


@pytest.mark.parametrize("count", [1, len(STEMS)])
def test_fixing_the_first_stem_or_all_does_not_prolong_the_search(learn, count):
    model = learn(stems=",".join(f"{singular(stem)}={stem}" for stem in STEMS[:count] if stem != "wuk"))
    assert ["".join(stem.segments) for stem in model.inputs] == STEMS
    assert model.stopped == "finished"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"stems": "nope=x"}, "no lexeme 'nope'"),
        ({"stems": "kot"}, "write pairs"),
        ({"affixes": "dual=-a"}, "no cell has 'dual'"),
        ({"affixes": "plural=i"}, "as a suffix, -i"),
        ({"folds": 1}, "from 2 to"),
        ({"folds": 2, "grammar": "paper"}, "needs grammar=extended"),
    ],
)
def test_bad_settings_are_named(learn, settings, message):
    with pytest.raises(upsynth.InputError, match=message):
        learn(**settings)
