"""Morfessor Baseline (Creutz and Lagus, 2002) as a rival in segmentation. It sees only a list of word forms."""

from __future__ import annotations

import random
from itertools import accumulate

import morfessor

from upsynth_baselines.tasks import Segmentation

WEIGHTS = (0.25, 0.5, 0.7, 1.0, 1.4, 2.0, 4.0)
"""The corpus weights that tuning tries."""


def segment(task: Segmentation, weight: float = 1.0) -> list[tuple[int, ...]]:
    """Returns the positions of each form's cuts. Each distinct form counts once, as on Morfessor's command line."""
    morfessor.utils.show_progress_bar = False
    random.seed(task.seed)  # Morfessor shuffles with the global generator.
    model = morfessor.BaselineModel(corpusweight=weight)
    model.load_data((1, form) for form in dict.fromkeys(task.forms))
    model.train_batch()
    return [tuple(accumulate(map(len, model.segment(form)[:-1]))) for form in task.forms]


def segment_tuned(task: Segmentation) -> list[tuple[int, ...]]:
    """Segments at the corpus weight that gets most of the tuning forms right."""
    tries = (segment(task, weight) for weight in WEIGHTS)
    return max(tries, key=lambda cuts: sum(cuts[i] == gold for i, gold in task.tuning.items()))
