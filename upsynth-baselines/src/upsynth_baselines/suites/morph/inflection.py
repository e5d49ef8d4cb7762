"""The benchmark of inflection: given a lemma and tags, such as `walk` and `V;PST`, produce the form, `walked`.

A split has training triples of lemma, form and tags, and held-out queries. upsynth gets them as tab-separated files, as
it would from a user. The scores are the share of forms that are exactly right, and the bits of a held-out form.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from statistics import fmean
from typing import Any

import upsynth
import upsynth_morph
from upsynth import Model, NoProgramError
from upsynth_baselines import plots
from upsynth_baselines.results import Findings, Results, Scores, Table, cell, mark_time_out, percent
from upsynth_baselines.suites.datasets import temporary_file
from upsynth_baselines.suites.morph.words import GRAMMARS, Split, forms_column, triple_settings, triples_text
from upsynth_baselines.systems import Solvers
from upsynth_baselines.tasks import Form, Inflection
from upsynth_baselines.trials import Options, Plan, Trial, digest


def plan(splits: Sequence[Split], options: Options, rivals: Solvers) -> Plan:
    trials = []
    for split in splits:
        data = digest([split.train, split.test])
        for system, grammar in GRAMMARS.items():
            # The paper's rules only append phonemes, so they are tried only on the data that they were made for.
            if grammar != "paper" or split.sounds == "arpabet":
                trials.append(Trial(split.name, system, data, partial(score_upsynth, split, grammar, options.effort)))
        for system, solve in rivals[Inflection].items():
            trials.append(Trial(split.name, system, data, partial(_score_rival, split, solve, options.seed)))
    return Plan(trials, _findings)


def score_upsynth(split: Split, grammar: str, effort: dict[str, Any]) -> Scores:
    """Learns from a split, and scores the model on its queries. `effort` has further keywords for `upsynth.learn`."""
    try:
        with temporary_file("forms.tsv", triples_text(split.train, split.sounds)) as path:
            model = upsynth.learn("morph", path, settings=triple_settings(grammar, split.sounds), **effort)
    except NoProgramError:
        return {"accuracy": 0.0, "timed_out": True}
    chosen_forms, rule_forms = _inflect(model, split)
    scores = {
        "accuracy": _accuracy(chosen_forms, split),
        "rules_accuracy": _accuracy(rule_forms, split),
        "bits": model.bits.total,
        "timed_out": model.stopped == "time-out",
    }
    if grammar == "extended":
        scores["work"] = sum(lane.work for lane in (model.trace or {}).values())
    if (bits := _held_out_bits(model, split)) is not None:
        scores["bits_a_form"] = bits
    return scores


def _inflect(model: Model, split: Split) -> tuple[list[Form], list[Form]]:
    """Returns two answers to each query: the form that upsynth chooses, and the one that its printed rules give.

    They can differ because the rules are only one of the predictors that vote on a form.
    """
    queries = [(lemma, (), tags) for lemma, _, tags in split.test]
    with temporary_file("forms.tsv", triples_text(queries, split.sounds)) as path:
        filled = upsynth_morph.inflect(model, path)
    chosen = forms_column(filled.text)
    by_rules = list(chosen)
    for query in filled.cells:
        if forms := [guess["form"] for guess in query["alternatives"] if guess["source"] == "the rules"]:
            by_rules[query["line"] - 1] = forms[0]
    segments = str.split if split.sounds == "arpabet" else list
    return [tuple(segments(form)) for form in chosen], [tuple(segments(form)) for form in by_rules]


def _held_out_bits(model: Model, split: Split) -> float | None:
    """Returns the mean bits of a test form, with its share of the stem's. None if the model cannot encode them all."""
    triples = [(lemma, answers[0], tags) for lemma, answers, tags in split.test]
    with temporary_file("forms.tsv", triples_text(triples, split.sounds)) as path:
        dataset = upsynth.read_for(model, path)
    bits = [explanation.bits for explanation in upsynth.explain(model, dataset)]
    form_count = sum(len(observation.value.forms) for observation in dataset.observations)
    return None if None in bits else sum(filter(None, bits)) / form_count


def _score_rival(split: Split, solve: Callable[[Inflection], Sequence[Form]], seed: int) -> Scores:
    task = Inflection(split.train, [(lemma, tags) for lemma, _, tags in split.test], seed)
    return {"accuracy": _accuracy(solve(task), split)}


def _accuracy(guesses: Sequence[Form], split: Split) -> float:
    return fmean(tuple(guess) in answers for guess, (_, answers, _) in zip(guesses, split.test, strict=True))


def _findings(results: Results) -> Findings:
    lines = {task: {"Task": task} for task in results.tasks}
    for task, system, scores in results:
        lines[task][f"{system}, %"] = mark_time_out(percent(scores["accuracy"]), scores.get("timed_out"))
    for task, scores in results.of("upsynth").items():
        lines[task]["upsynth's rules alone, %"] = percent(scores.get("rules_accuracy"))
    for task, system, scores in results:
        if "bits_a_form" in scores:
            lines[task][f"{system}, bits"] = cell(scores["bits_a_form"], ".2f")
    note = "Held-out forms that are exactly right, and the bits of a held-out form under the learned program."
    table = Table("Inflection", list(lines.values()), note)
    return Findings([table], plots=plots.bar_chart("morph-inflection", results, "accuracy", "held-out accuracy"))
