"""A domain's own defaults for the options of `learn`, and its own choice of alternatives."""

from pathlib import Path

import pytest

import upsynth

PLUGIN = Path(__file__).parents[1] / "offsets_plugin.py"


def learn(defaults, **options):
    class Defaults:
        @upsynth.hookimpl
        def upsynth_defaults(self):
            return defaults

    return upsynth.learn(PLUGIN, upsynth.Dataset.of([3, 7]), overrides=[Defaults], jobs=0, **options)


def test_the_domains_top_applies_unless_the_user_gives_one():
    assert len(learn({"top": 2}).alternatives) == 2
    assert learn({"top": 2}, top=1).alternatives == ()


def test_the_domain_may_choose_the_alternatives():
    class LastOnly:
        @upsynth.hookimpl
        def upsynth_alternatives(self, others):
            return others[-1:]

    usual = learn({"top": 3})
    chosen = upsynth.learn(PLUGIN, upsynth.Dataset.of([3, 7]), overrides=[LastOnly], top=3, jobs=0)
    best, last = chosen.alternatives
    assert best.text == usual.text != last.text and last.bits.total >= usual.alternatives[-1].bits.total


def test_an_unknown_option_is_refused():
    with pytest.raises(upsynth.DomainError, match="upsynth_defaults must return a dict whose keys are among: top"):
        learn({"tpo": 2})
