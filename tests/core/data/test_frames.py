"""A DataFrame goes wherever a table does."""

from pathlib import Path

import pandas as pd
import pytest

import upsynth

PLUGIN = Path(__file__).parents[1] / "offsets_plugin.py"


class Table:
    @upsynth.hookimpl
    def upsynth_read(self, paths, settings):
        return upsynth.Dataset.of(
            int(row.value[0]) for row in upsynth.read_columns(paths, {}, {"n": float}).observations
        )


class Lines:
    @upsynth.hookimpl
    def upsynth_read(self, paths):
        return upsynth.read_lines(paths, int)


def frame(*numbers):
    return pd.DataFrame({"n": numbers})


@pytest.mark.parametrize("reader", [Table, Lines])
def test_learn_explain_and_classify(reader):
    model = upsynth.learn(PLUGIN, [frame(3, 8), frame(13)], overrides=[reader], jobs=0)
    assert (model.text, [row.input for row in upsynth.explain(model, frame(53))]) == ("5 * n + 3", [10])
    train = {"fives": frame(3, 8, 13), "sevens": frame(1, 8, 15)}
    result = upsynth.classify(PLUGIN, train, frame(18, 22), overrides=[reader], jobs=0)
    assert [prediction.label for prediction in result.predictions] == ["fives", "sevens"]


def test_a_domain_that_opens_files_itself_says_what_to_do():
    with pytest.raises(upsynth.InputError, match=r"reads files, not tables.*Dataset\.of"):
        upsynth.read(PLUGIN, frame(3, 8))
