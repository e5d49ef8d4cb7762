"""Paradigms from a bare list of words, scored as in SIGMORPHON 2021's task 2 (Wiemerslage et al. 2021)."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

import upsynth
from upsynth import InputError
from upsynth_baselines.results import Findings, Table, percent
from upsynth_baselines.systems import Installed
from upsynth_baselines.tasks import Segmentation
from upsynth_baselines.trials import Finished, Options, Scores, Trial, digest

METRIC = "paradigm_accuracy"
"""Best-match F1. Its name ends in "accuracy" so that `bench --against` compares it."""
FIRST_LETTERS = range(2, 9)
"""The simple baseline groups words by their first k letters, for the k in this range that scores best."""

Groups = Sequence[Sequence[str]]


def paradigm_trials(options: Options, rivals: Sequence[Installed]) -> Iterator[Trial]:
    """Trials for each NAME.tsv, a word list, that has reference paradigms in NAME.json beside it."""
    folder = options.data_under("morphology", "word_lists")
    lists = [path for path in sorted(folder.glob("*.tsv")) if path.with_suffix(".json").exists()] if folder else []
    for path in sorted(lists, key=lambda path: path.stat().st_size)[: 1 if options.quick else None]:
        reference = _reference(path.with_suffix(".json"))
        words = [observation.name for observation in upsynth.read("morph", path, {"layout": "words"}).observations]
        name, data = f"{path.stem}-paradigms", digest([words, reference])
        yield Trial(name, "upsynth", (data, options.timeout), partial(_ours, path, reference, options))
        yield Trial(name, "first-letters", (data,), partial(_by_first_letters, words, reference))
        # A rival that is tuned needs gold cuts, which a word list lacks.
        for rival in (rival for rival in rivals if rival.rival.task is Segmentation and "tuned" not in rival.name):
            run = partial(_by_rarest_morph, rival.rival.solve, words, reference, options.seed)
            yield Trial(name, rival.name, (data, rival.version), run)


def _reference(path: Path) -> Groups:
    try:
        groups = json.loads(upsynth.read_text(path))
    except ValueError as error:
        raise InputError(f"is not JSON: {error}", path) from error
    is_list = isinstance(groups, list) and groups and all(isinstance(group, list) and group for group in groups)
    if not is_list or not all(isinstance(word, str) for group in groups for word in group):
        raise InputError("must be a list of paradigms, each a list of words", path)
    return list(groups)


def best_match_f1(reference: Groups, groups: Iterable[Sequence[str]]) -> float:
    """The F1 of the best one-to-one matching of groups to reference paradigms. Other words are left out."""
    paradigms_of = defaultdict[str, list[int]](list)
    for column, paradigm in enumerate(reference):
        for word in paradigm:
            paradigms_of[word].append(column)
    scored = [words for group in groups if (words := paradigms_of.keys() & group)]
    overlaps = np.zeros((len(scored), len(reference)))
    for row, words in enumerate(scored):
        np.add.at(overlaps[row], [column for word in words for column in paradigms_of[word]], 1)
    matched = overlaps[linear_sum_assignment(overlaps, maximize=True)].sum()
    return float(2 * matched / (sum(map(len, scored)) + sum(map(len, reference))))


def _grouped(words: Iterable[str], keys: Iterable[Hashable]) -> Groups:
    groups = defaultdict[Hashable, list[str]](list)
    for word, key in zip(words, keys, strict=True):
        groups[key].append(word)
    return list(groups.values())


def _ours(path: Path, reference: Groups, options: Options) -> Scores:
    model = upsynth.learn("morph", path, settings={"layout": "words"}, **options.effort)
    return {METRIC: best_match_f1(reference, model.details.json["paradigms"]), "bits": model.bits.total}


def _by_first_letters(words: Sequence[str], reference: Groups) -> Scores:
    return {METRIC: max(best_match_f1(reference, _grouped(words, (word[:k] for word in words))) for k in FIRST_LETTERS)}


def _by_rarest_morph(
    solve: Callable[[Segmentation], Sequence[Sequence[int]]], words: Sequence[str], reference: Groups, seed: int
) -> Scores:
    """A segmenter does not say which morph is the stem, so each word's rarest morph is taken for it."""
    cuts = solve(Segmentation(list(map(tuple, words)), {}, seed))
    morphs = [[word[i:j] for i, j in pairwise([0, *own, len(word)])] for word, own in zip(words, cuts, strict=True)]
    counts = Counter(morph for own in morphs for morph in own)
    stems = (min(own, key=lambda morph: (counts[morph], -len(morph))) for own in morphs)
    return {METRIC: best_match_f1(reference, _grouped(words, stems))}


def paradigm_findings(finished: Finished) -> Findings:
    scores = {key: trials[0][METRIC] for key, trials in finished.items() if METRIC in trials[0]}
    tasks, systems = (list(dict.fromkeys(key[i] for key in scores)) for i in (0, 1))
    rows = [[task, *(percent(scores.get((task, system))) for system in systems)] for task in tasks]
    note = (
        "Best-match F1 on the words that have a reference paradigm. Every system sees only the list of words. "
        "first-letters groups words by their first k letters, with the k that is best for that list."
    )
    return Findings([], [Table("Paradigms from word lists", ["Task", *systems], rows, note)] if rows else [])
