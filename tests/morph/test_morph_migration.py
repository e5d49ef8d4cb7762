"""Models that earlier releases saved. `models/inflections.json` has what release 0.2.0 printed and filled for each."""

import json
from pathlib import Path

import pytest

import upsynth
from upsynth_morph import inflect
from upsynth_morph.extended.denotation import morphology_of
from upsynth_morph.extended.segments.alphabet import alphabet_of

MODELS = Path(__file__).parent / "models"
EXPECTED = json.loads((MODELS / "inflections.json").read_text("utf-8"))


@pytest.mark.parametrize("name", EXPECTED)
def test_an_old_model_inflects_as_it_did_also_when_saved_again(name, saved, tmp_path):
    expected, opened = EXPECTED[name], upsynth.load(MODELS / f"{name}.json")
    upsynth.save(opened, tmp_path / "again.json")
    for model in (opened, upsynth.load(tmp_path / "again.json")):
        cells = inflect(model, saved(expected["asked"], "asked.txt")).cells
        for cell, alternatives in zip(cells, expected["alternatives"], strict=True):
            forms, probabilities, sources = zip(*(guess.values() for guess in cell["alternatives"]), strict=True)
            assert list(zip(forms, sources, strict=True)) == [(form, source) for form, _, source in alternatives]
            assert probabilities == pytest.approx([probability for _, probability, _ in alternatives], abs=0.002)
        if name.startswith("0.2"):  # Release 0.1 had other costs, so its rules may now have a shorter spelling.
            # Each line now ends in an example, and classes are also shown as a table.
            assert all(
                " ".join(line.split()) in " ".join(model.text.split()) for line in expected["rules"].splitlines()
            )
            assert model.bits.total == pytest.approx(expected["bits"])
            assert not any("scored again" in note for note in model.notes)


def test_a_change_of_features_gives_the_segment_that_release_0_1_gave(tmp_path):
    """Then every feature counted equally, so the nearest obstruent to l was d. Today it is z."""
    document = json.loads((MODELS / "extended.json").read_text("utf-8"))
    (rule,) = document["program"]["node"][2]
    rule["node"][3] = {"node": ["change features", {"node": ["letter", "l"]}, ["-sonorant"]]}
    (path := tmp_path / "model.json").write_text(json.dumps(document), "utf-8")
    model = upsynth.load(path)
    alphabet = alphabet_of(model.context.own)
    (migrated,) = morphology_of(model.objective, model.program).sound_rules
    assert [alphabet.decode(pair) for pair in migrated.pairs] == [("l", "d")]
    assert alphabet.counterparts(("-sonorant",))[alphabet.encode("l")] == alphabet.encode("z")
