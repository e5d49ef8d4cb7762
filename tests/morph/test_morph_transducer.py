"""The networks that weigh a new word's forms."""

import json
from random import Random

import pytest
from attrs import evolve

import upsynth
from upsynth_morph import derive, inflect
from upsynth_morph.extended.prediction.actions import STOP, TransducerState, TransitionSystem
from upsynth_morph.extended.saved import SegmentInventory
from upsynth_morph.extended.segments.alphabet import alphabet_of

ENDINGS = {"V;PST": "ok", "V;PRS": "im"}


def word(rng):
    return "".join(rng.choice("ptklmnsr") + rng.choice("aeiou") for _ in range(rng.randint(2, 3))) + rng.choice("lnsr")


def lines(rng, count, phrases):
    """A phrase inflects its first word, which no affix can."""
    for i in range(count):
        verb, rest, tag = word(rng), " " + word(rng) if i < phrases else "", rng.choice(list(ENDINGS))
        yield verb + rest, verb + ENDINGS[tag] + rest, tag


def text(rows, covered=False):
    return "".join(f"{lemma}\t{'' if covered else form}\t{tag}\n" for lemma, form, tag in rows)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    (path := tmp_path_factory.mktemp("verbs") / "verbs.tsv").write_text(text(lines(Random(0), 250, 60)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("upsynth_morph.extended.search.tuning.Schedule.LEAST_WORK", 10_000)
        return upsynth.learn("morph", path, jobs=0)


@pytest.mark.parametrize("step", [1, -1])
def test_the_moves_spell_the_form(step):
    alphabet, rng = alphabet_of(SegmentInventory("letters", tuple("abkt"), ("a",), (), ("X",), 9)), Random(0)
    for _ in range(500):
        lemma, form = (alphabet.encode(rng.choices("abktz", k=rng.randint(1, 8))) for _ in range(2))
        *moves, (last, stop) = TransitionSystem(alphabet, step).actions(lemma, form)
        state = TransducerState()
        for _, move in moves:
            state = state.after(move, lemma[::step])
        assert (state, stop, state.read, state.written[::step]) == (last, STOP, len(lemma), form)


@pytest.mark.long
def test_a_pattern_that_no_rule_can_state_is_mostly_followed(model, saved):
    rows = list(lines(Random(1), 40, 20))
    cells = inflect(model, saved(text(rows, covered=True), "new.tsv")).cells
    right = [cell["form"] == form for cell, (_, form, _) in zip(cells, rows, strict=True)]
    own = [next(each["form"] for each in cell["alternatives"] if each["source"] == "the rules") for cell in cells]
    assert sum(right[:20]) > 10 > 2 * sum(made == form for made, (_, form, _) in zip(own, rows[:20], strict=False))
    assert all(right[20:])
    assert {cell["alternatives"][0]["source"] for cell in cells[20:]} == {"the rules"}
    assert all(0.9 < sum(each["probability"] for each in cell["alternatives"]) < 1.001 for cell in cells)
    steps = [cell["steps"][-1]["rule"] for cell in derive(model, saved(text(rows[:20], covered=True), "few.tsv")).cells]
    assert "by the network" in steps


@pytest.mark.long
def test_a_saved_model_inflects_alike_even_with_new_letters(model, saved, tmp_path):
    upsynth.save(model, path := tmp_path / "model.json")
    asked = saved(text(lines(Random(2), 10, 5), covered=True) + "žëbal\t\tV;PST\n", "new.tsv")
    assert inflect(upsynth.load(path), asked) == inflect(model, asked)
    assert inflect(model, asked).cells[-1]["form"] == "žëbalok"


@pytest.mark.long
def test_damaged_weights_are_an_error(model, saved, tmp_path):
    upsynth.save(model, path := tmp_path / "model.json")
    units = model.trace[0].transducers[0].weights[0].units
    path.write_text(path.read_text("utf-8").replace(json.dumps(units), json.dumps(units[:400])), "utf-8")
    with pytest.raises(upsynth.InputError, match="damaged"):
        inflect(upsynth.load(path), saved("tapal\t\tV;PST\n", "new.tsv"))


def test_rules_with_no_exception_get_no_network(saved):
    model = upsynth.learn("morph", saved(text(lines(Random(0), 30, 0)), "verbs.tsv"), jobs=0)
    assert [each.transducers for each in model.trace.values()] == [()]


@pytest.mark.long
def test_rivals_and_networks_count_by_their_weight(model, saved):
    asked = saved(text(lines(Random(2), 4, 4), covered=True), "new.tsv")

    def share_of_the_rules(**changes):
        trace = {lane: parts._replace(**changes) for lane, parts in model.trace.items()}
        cells = inflect(evolve(model, trace=trace), asked).cells
        forms = [form for cell in cells for form in cell["alternatives"]]
        return sum(form["probability"] for form in forms if form["source"] == "the rules") / len(cells)

    alone, full = share_of_the_rules(rivals=(), transducers=()), share_of_the_rules()
    assert abs(alone - full) > 0.1
    assert share_of_the_rules(ensemble_weight=0.25) == pytest.approx(0.75 * alone + 0.25 * full, abs=0.01)
