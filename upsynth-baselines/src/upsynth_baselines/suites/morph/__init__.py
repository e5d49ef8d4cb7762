"""Morphology: held-out bits and accuracy, segmentation, paradigms from word lists, and RANSAC's learning curves."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from statistics import fmean
from typing import Any

from upsynth import InputError, NoProgramError, Ransac
from upsynth_baselines.suites.morph import ours
from upsynth_baselines.suites.morph.findings import ROUNDS, findings
from upsynth_baselines.suites.morph.paradigms import paradigm_findings, paradigm_trials
from upsynth_baselines.suites.morph.words import Split, Verb, english_split, english_verbs, shared_tasks
from upsynth_baselines.systems import Installed
from upsynth_baselines.tasks import Form, Inflection, Segmentation
from upsynth_baselines.trials import Options, Plan, Scores, Trial, digest

TASKS = (Inflection, Segmentation)
GRAMMARS = {"upsynth": "extended", "upsynth-paper": "paper"}
QUICK_VERBS = 200
CURVE_VERBS = 200


def plan(options: Options, rivals: Sequence[Installed]) -> Plan:
    verbs, splits = english_verbs(options)[: QUICK_VERBS if options.quick else None], shared_tasks(options)
    trials = list(paradigm_trials(options, rivals))
    if not (verbs or splits or trials):
        cause = "holds no verbs.tsv, no LANGUAGE-train-SIZE beside a LANGUAGE-dev, and no NAME.tsv beside a NAME.json"
        raise InputError(cause, options.data)
    if verbs:
        train, test = verbs[len(verbs) // 5 :], verbs[: len(verbs) // 5]
        splits.insert(0, english_split("english-phonemes", train, test))
        trials += _segmentation_trials(verbs, options, rivals)
        trials += _curve_trials(english_split("ransac", train[:CURVE_VERBS], test[:CURVE_VERBS]), options)
    for split in splits:
        trials += _inflection_trials(split, options, rivals)
    return Plan(trials, lambda finished: findings(finished) + paradigm_findings(finished))


def _inflection_trials(split: Split, options: Options, rivals: Sequence[Installed]) -> Iterator[Trial]:
    data = digest([split.train, split.test])
    for name, grammar in GRAMMARS.items():
        # The paper's rules only append, so they are tried on the data that they were made for.
        if grammar != "paper" or split.sounds == "arpabet":
            yield Trial(split.name, name, (data, options.timeout), partial(_our_inflection, split, grammar, options))
    for installed in (installed for installed in rivals if installed.rival.task is Inflection):
        yield Trial(
            split.name, installed.name, (data, installed.version), partial(_rival_inflection, split, installed, options)
        )


def _curve_trials(split: Split, options: Options) -> Iterator[Trial]:
    inputs = (digest([split.train, split.test]), options.timeout)
    for size in (1, 2, 4) if options.quick else (1, 2, 3, 4, 6, 8, 12, 16, 32):
        for rounds in ROUNDS:
            for i in range(2 if options.quick else 5):
                run = partial(_our_inflection, split, "paper", options, Ransac(size, rounds), i)
                yield Trial(f"ransac-{size}x{rounds}", "upsynth-paper", (*inputs, i), run)
    yield Trial("ransac-none", "upsynth-paper", inputs, partial(_our_inflection, split, "paper", options))


def _our_inflection(
    split: Split, grammar: str, options: Options, ransac: Ransac | None = None, trial: int = 0
) -> Scores:
    try:
        model = ours.learn(split, grammar, options, ransac, trial)
    except NoProgramError:
        return {"accuracy": 0.0, "timed_out": True}
    chosen, own = (_accuracy(forms, split) for forms in ours.inflect(model, split))
    scores = {"accuracy": chosen, "rules_accuracy": own, "bits": model.bits.total}
    scores["timed_out"] = model.stopped == "time-out"
    if grammar == "extended":
        scores["work"] = sum(parts.work for parts in (model.trace or {}).values())
    bits = ours.held_out_bits(model, split)
    return scores if bits is None else {**scores, "bits_a_form": bits}


def _rival_inflection(split: Split, rival: Installed, options: Options) -> Scores:
    return {"accuracy": _accuracy(rival.rival.solve(split.task(options.seed)), split)}


def _accuracy(guesses: Sequence[Form], split: Split) -> float:
    return fmean(tuple(guess) in answers for guess, (_, answers, _) in zip(guesses, split.test, strict=True))


def _segmentation_trials(verbs: Sequence[Verb], options: Options, rivals: Sequence[Installed]) -> Iterator[Trial]:
    forms = [form for verb in verbs for form in verb.forms.values()]
    gold = [verb.gold_cuts(form) for verb in verbs for form in verb.forms.values()]
    tuning = len(verbs) // 10 * len(verbs[0].forms)
    task = Segmentation(forms, dict(enumerate(gold[:tuning])), options.seed)

    def score(solve: Callable[..., Any], *args: Any) -> Scores:
        wrong = [tuple(cuts) != right for cuts, right in zip(solve(*args), gold, strict=True)]
        return {"segmentation_error": fmean(wrong[tuning:])}

    data, name = digest(forms), "english-segmentation"
    for system, grammar in GRAMMARS.items():
        yield Trial(name, system, (data, options.timeout), partial(score, ours.segment, verbs, grammar, options))
    for installed in (installed for installed in rivals if installed.rival.task is Segmentation):
        yield Trial(name, installed.name, (data, installed.version), partial(score, installed.rival.solve, task))
