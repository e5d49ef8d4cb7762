"""Labels for new pictures, from a contrast between each two classes, and a sentence on what differs."""

from __future__ import annotations

import math
import time
from collections.abc import Mapping
from contextlib import suppress
from itertools import combinations

import numpy as np

from upsynth import Comparison, Dataset, Model, Prediction
from upsynth_vision.extended import wording
from upsynth_vision.extended.averaging import Arrangements, NotStepwiseError
from upsynth_vision.extended.contrasting import Contrast, denial
from upsynth_vision.extended.statements.templates import words
from upsynth_vision.scene import Scene

ARRANGING = 0.5
"""The share of the time in which the arrangements must be averaged, or else statements alone decide."""
CONVINCING_WEIGHT, CONVINCING_LEAD = -5.2, 3.5
"""In bits, for a statement and for the arrangements' mean lead. Random splits pass each about once in ten."""
RUNNER_UP = 6
"""In bits. A statement that is no further behind the best may be the one to describe a class."""

Pair = tuple[str, str]


def compare(models: Mapping[str, Model], queries: Dataset, seconds: float) -> Comparison | None:
    with suppress(NotStepwiseError):
        return _Classifier(models, seconds).compare(queries)
    return None


class _Classifier:
    def __init__(self, models: Mapping[str, Model], seconds: float) -> None:
        self._models = models
        self._deadline = time.monotonic() + seconds * ARRANGING
        self._classes: dict[str, Arrangements] = {}
        self._contrasts: dict[Pair, Contrast] = {}
        leads = {}
        with suppress(TimeoutError):
            classes = {label: Arrangements(model, self._clock) for label, model in models.items()}
            for a, b in combinations(models, 2):
                ours, theirs = (
                    [classes[other].bits(each.value) for each in models[own].observations] - classes[own].held_out
                    for own, other in ((a, b), (b, a))
                )
                leads[a, b] = np.append(ours, -theirs)
            self._classes = classes
        self._deadline += seconds * (1 - ARRANGING)
        self._leads = leads if self._classes else {}

    def _clock(self) -> None:
        if time.monotonic() > self._deadline:
            raise TimeoutError

    def compare(self, queries: Dataset) -> Comparison:
        predictions = []
        with suppress(TimeoutError):
            for a, b in combinations(self._models, 2):
                self._contrasts[a, b] = Contrast(self._models[a], self._models[b], self._leads.get((a, b)), self._clock)
            for query in queries.observations:
                predictions.append(self._prediction(query.name, self._chances(query.value)))
                self._clock()
        if len(self._contrasts) < math.comb(len(self._models), 2):
            return Comparison((), None, {})
        said = [sentence for pair in self._contrasts if (sentence := self._difference(*pair))]
        held_out = {label: self._held_out(label) for label in self._models}
        return Comparison(predictions, " ".join(said) or None, held_out)

    def _chances(self, scene: Scene) -> dict[Pair, float]:
        bits = dict.fromkeys(self._models, 0.0)
        with suppress(TimeoutError):
            bits |= {label: each.bits(scene) for label, each in self._classes.items()}
        return {(a, b): each.chance(scene, bits[b] - bits[a]) for (a, b), each in self._contrasts.items()}

    def _prediction(self, name: str, chances: Mapping[Pair, float]) -> Prediction:
        """A label's bits are those of its winning each contest that it is in."""
        bits = dict.fromkeys(self._models, 0.0)
        for (a, b), chance in chances.items():
            bits[a] -= math.log2(chance)
            bits[b] -= math.log2(1 - chance)
        return Prediction.of(name, bits)

    def _held_out(self, label: str) -> list[Prediction]:
        examples = self._models[label].observations
        found = []
        for i, example in enumerate(examples if len(examples) > 1 else ()):
            chances = self._chances(example.value) if len(self._models) > 2 else {}
            for pair, contrast in self._contrasts.items():
                if label in pair:
                    chances[pair] = float(contrast.held_out[i if label == pair[0] else i - len(examples)])
            found.append(self._prediction(example.name, chances))
        return found

    def _difference(self, a: str, b: str) -> str | None:
        contrast = self._contrasts[a, b]
        best, *_ = findings = contrast.findings()
        first, second = (wording.arrangement(self._models[label]) for label in (a, b))
        is_stated = best.weight > CONVINCING_WEIGHT
        is_arranged = contrast.leads.mean() > CONVINCING_LEAD and (contrast.leads > 0).mean() > 0.8 and first != second
        if is_arranged and (best.errors or not is_stated):
            return f"In '{a}', a picture has {first}. In '{b}', it has {second}."
        if not is_stated:
            return None
        close = [
            each.statement for each in findings if each.weight > best.weight - RUNNER_UP and each.errors <= best.errors
        ]
        # What a class is says more than what it is not.
        ours = next((each for each in close if not each.denied), best.statement)
        theirs = next((each for each in close if each.denied), best.statement)
        ours, theirs = (each if each.form == best.statement.form else best.statement for each in (ours, theirs))
        missed = f", but for {best.errors} of the examples" * bool(best.errors)
        return f"In '{a}', {words(ours)}; in '{b}', {words(denial(theirs))}{missed}."
