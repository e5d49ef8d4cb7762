"""The benchmark of paradigm clustering: group a bare list of words so that the forms of one lexeme are together.

For example, {walk, walks, walked} is one paradigm. The groups are scored against reference paradigms by best-match F1,
as in task 2 of SIGMORPHON 2021 (Wiemerslage and others, 2021).
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

import upsynth
from upsynth_baselines.results import Findings, Results, Scores, Table, percent
from upsynth_baselines.suites.datasets import read_json
from upsynth_baselines.systems import Solvers
from upsynth_baselines.tasks import Segmentation
from upsynth_baselines.trials import Options, Plan, Trial, digest

METRIC = "paradigm_accuracy"
"""Best-match F1. Its name ends in "accuracy" so that `bench --against` compares it."""
FIRST_LETTERS = range(2, 9)
"""The simple baseline groups words by their first k letters, for the k in this range that scores best."""

Groups = Sequence[Sequence[str]]


def plan(options: Options, rivals: Solvers) -> Plan:
    """Returns trials for each word list NAME.tsv under `--data` that has reference paradigms in NAME.json."""
    folder = options.data_under("morphology", "word_lists")
    lists = [path for path in sorted(folder.glob("*.tsv")) if path.with_suffix(".json").exists()] if folder else []
    trials = []
    for path in sorted(lists, key=lambda path: path.stat().st_size)[: 1 if options.quick else None]:
        reference = read_json(path.with_suffix(".json"), _checked, "must be a list of paradigms, each a list of words")
        words = [observation.name for observation in upsynth.read("morph", path, {"layout": "words"}).observations]
        systems = {
            "upsynth": partial(_score_upsynth, path, reference, options),
            "first-letters": partial(_by_first_letters, words, reference),
        }
        for name, solve in rivals[Segmentation].items():
            if "tuned" not in name:  # Tuning needs the correct cuts of some words, which a word list lacks.
                systems[name] = partial(_by_rarest_morph, solve, words, reference, options.seed)
        data = digest([words, reference])
        trials += [Trial(f"{path.stem}-paradigms", name, data, run) for name, run in systems.items()]
    return Plan(trials, _findings)


def _checked(groups: Any) -> Groups:
    """Returns its argument if that is a list of lists of words, none of them empty. Otherwise raises ValueError."""

    def is_list_of(kind: type, items: Any) -> bool:
        return isinstance(items, list) and bool(items) and all(isinstance(item, kind) for item in items)

    if not (is_list_of(list, groups) and all(is_list_of(str, group) for group in groups)):
        raise ValueError
    return list(groups)


def best_match_f1(reference: Groups, groups: Iterable[Sequence[str]]) -> float:
    """Returns the F1 of the best one-to-one matching of groups to reference paradigms, on the words that those have."""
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


def _score_upsynth(path: Path, reference: Groups, options: Options) -> Scores:
    model = upsynth.learn("morph", path, settings={"layout": "words"}, **options.effort)
    return {METRIC: best_match_f1(reference, model.details.json["paradigms"]), "bits": model.bits.total}


def _by_first_letters(words: Sequence[str], reference: Groups) -> Scores:
    return {METRIC: max(best_match_f1(reference, _grouped(words, (word[:k] for word in words))) for k in FIRST_LETTERS)}


def _by_rarest_morph(
    solve: Callable[[Segmentation], Sequence[Sequence[int]]], words: Sequence[str], reference: Groups, seed: int
) -> Scores:
    """Scores a segmenter by grouping words with the same stem, which is taken to be each word's rarest morph."""
    all_cuts = solve(Segmentation(list(map(tuple, words)), {}, seed))
    segmented = [
        [word[start:end] for start, end in pairwise([0, *cuts, len(word)])]
        for word, cuts in zip(words, all_cuts, strict=True)
    ]
    counts = Counter(morph for morphs in segmented for morph in morphs)
    stems = (min(morphs, key=lambda morph: (counts[morph], -len(morph))) for morphs in segmented)
    return {METRIC: best_match_f1(reference, _grouped(words, stems))}


def _findings(results: Results) -> Findings:
    lines = [
        {"Task": task} | {system: percent(results.get(task, system).get(METRIC)) for system in results.systems}
        for task in results.tasks
    ]
    note = (
        "Best-match F1 on the words that have a reference paradigm. Every system sees only the list of words. "
        "first-letters groups words by their first k letters, with the k that is best for that list."
    )
    return Findings([Table("Paradigms from word lists", lines, note)])
