"""A count on an observation means the same as that many copies of it."""

import json

import numpy as np
import pytest

import upsynth
from upsynth import Dataset, Grammar, InputError, Integer, Prior, Rule, hookimpl, noise


class Constant:
    @hookimpl
    def upsynth_grammar(self):
        return Grammar(program=Rule("number", Integer(0, 7)))

    @hookimpl
    def upsynth_denotation(self):
        return {"number": lambda hidden, number: number + hidden}

    @hookimpl
    def upsynth_noise_model(self):
        return noise.exceptions(0.1, 6)

    @hookimpl
    def upsynth_input_prior(self):
        return Prior(Integer(0, 1))


@pytest.mark.parametrize("engine", ["auto", "search", "reference"])
def test_counts_give_the_result_of_copies(engine):
    values, counts = [1, 2, 6, 1], [1, 1, 5, 2]
    copies = [value for value, count in zip(values, counts, strict=True) for _ in range(count)]
    counted = upsynth.learn(Constant(), Dataset.of(values, counts), engine=engine, jobs=0)
    copied = upsynth.learn(Constant(), Dataset.of(copies), engine=engine, jobs=0)
    assert counted.program.args[0] in (5, 6)
    assert counted.bits.total == pytest.approx(copied.bits.total)
    assert counted.status == "optimal", str(counted)


def test_huge_counts_reach_a_worker_and_a_saved_model(tmp_path):
    model = upsynth.learn(Constant(), Dataset.of([1, 2, 6], np.array([1, 1, 10**9])), jobs=1)
    upsynth.save(model, tmp_path / "model.json")
    again = upsynth.load(tmp_path / "model.json", Constant())
    assert again.observations == model.observations
    assert again.bits == model.bits
    assert again.bits.inputs == 10**9 + 2
    assert "1,000,000,002 observations" in str(again)
    assert "count" not in json.loads((tmp_path / "model.json").read_text())["observations"][0]


@pytest.mark.parametrize("counts", [[0], [-1], [1.5], ["2"], [float("nan")], [10**11], [1, 2]])
def test_bad_counts_are_refused(counts):
    with pytest.raises(InputError, match="count"):
        upsynth.learn(Constant(), Dataset.of([1], counts), jobs=0)
