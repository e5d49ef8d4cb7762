"""The benchmark of segmentation: cut each form of an English verb, in phonemes, between its base and its suffix.

A system's answer for a form is the positions of its cuts, so (3,) cuts W AO K T, *walked*, before the T. An irregular
form has no cut. The score is the share of forms that are cut wrongly.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from statistics import fmean

import upsynth
import upsynth_morph
from upsynth_baselines.results import Findings, Results, Scores, Table, percent
from upsynth_baselines.suites.datasets import temporary_file
from upsynth_baselines.suites.morph.words import GRAMMARS, Verb, forms_column, paradigms_text, triple_settings
from upsynth_baselines.systems import Solvers
from upsynth_baselines.tasks import Segmentation
from upsynth_baselines.trials import Options, Plan, Trial, digest

TUNING_ONE_IN = 10
"""Rivals are told the correct cuts of one verb in this many. No system is scored on those."""

Cuts = tuple[int, ...]


def plan(verbs: Sequence[Verb], options: Options, rivals: Solvers) -> Plan:
    forms = [form for verb in verbs for form in verb.forms.values()]
    gold = [verb.gold_cuts(form) for verb in verbs for form in verb.forms.values()]
    tuning_count = len(verbs) // TUNING_ONE_IN * len(verbs[0].forms)
    task = Segmentation(forms, dict(enumerate(gold[:tuning_count])), options.seed)

    def score(segment: Callable[[], Sequence[Cuts]]) -> Scores:
        is_wrong = [tuple(cuts) != gold_cuts for cuts, gold_cuts in zip(segment(), gold, strict=True)]
        return {"segmentation_error": fmean(is_wrong[tuning_count:])}

    systems = {name: partial(_segment, verbs, grammar, options) for name, grammar in GRAMMARS.items()}
    systems |= {name: partial(solve, task) for name, solve in rivals[Segmentation].items()}
    data = digest(forms)
    trials = [Trial("english-segmentation", name, data, partial(score, segment)) for name, segment in systems.items()]
    return Plan(trials, _findings)


def _segment(verbs: Sequence[Verb], grammar: str, options: Options) -> list[Cuts]:
    """Returns upsynth's cuts of every form, read from its output, such as `W AO K + T`."""
    with temporary_file("forms.tsv", paradigms_text(verb.forms for verb in verbs)) as path:
        model = upsynth.learn("morph", path, settings=triple_settings(grammar, "arpabet"), **options.effort)
        forms = forms_column(upsynth_morph.segment(model, path).text)
    morph_lengths = ([len(morph.split()) for morph in form.split(" + ")] for form in forms)
    return [tuple(accumulate(lengths[:-1])) for lengths in morph_lengths]


def _findings(results: Results) -> Findings:
    lines = [
        {"System": system, "Forms cut wrongly, %": percent(scores["segmentation_error"])}
        for _, system, scores in results
    ]
    note = (
        "The gold cut is base plus suffix, or none. upsynth sees the paradigms; the rivals see only a list of words. "
        "A tenth of the verbs are for tuning, and are not scored."
    )
    return Findings([Table("Segmentation", lines, note)])
