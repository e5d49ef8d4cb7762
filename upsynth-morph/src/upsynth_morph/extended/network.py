"""A classifier with one hidden layer. Its input is a row of cues, each present or not, and a cell's features."""

from __future__ import annotations

import time
from base64 import b64decode, b64encode
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from upsynth_morph.extended.saved import Matrix

HIDDEN, BATCH = 128, 512
RATE, DECAY, SMOOTHING, MEMORY = 0.015, 90.0, 0.3, 0.99
"""Of RMSProp. The weights' decay is spread over the steps, and the rate falls to nothing over their second half."""
WARM_UP = 0.05
"""The share of the steps over which the rate rises, while the slopes' sizes are not yet known."""
SPREADS = (0.03, 0.2, 0.1)
"""Of each layer's first weights."""
LOUDNESS = 4.0
"""A cell's few features count so many times more than the many cues."""

Reals = NDArray[np.float32]
Numbers = NDArray[np.int32]


class Rows(NamedTuple):
    """The numbers of each row's cues, where 0 is none; a 1 for each feature; and for each class, 0 or else -inf."""

    cues: Numbers
    features: Reals
    barred: Reals


class Network(NamedTuple):
    """The weights from the cues and from the features to the hidden layer, and from there to the classes."""

    cues: Reals
    features: Reals
    classes: Reals

    def log_probabilities(self, rows: Rows) -> Reals:
        hidden = np.maximum(self.cues[rows.cues].sum(axis=1) + LOUDNESS * rows.features @ self.features, 0)
        return self.output(hidden, rows.barred)

    def output(self, hidden: Reals, barred: Reals) -> Reals:
        scores = hidden @ self.classes + barred
        scores -= scores.max(axis=1, keepdims=True)
        return np.asarray(scores - np.log(np.exp(scores).sum(axis=1, keepdims=True)))

    def saved(self) -> tuple[Matrix, ...]:
        units = [float(np.abs(each).max()) / 127 or 1.0 for each in self]
        return tuple(
            Matrix(len(each), unit, b64encode((each / unit).round().astype(np.int8).tobytes()).decode())
            for each, unit in zip(self, units, strict=True)
        )

    @classmethod
    def opened(cls, saved: tuple[Matrix, ...], cues: int, features: int, classes: int) -> Network:
        hidden = saved[-1].rows
        arrays = (np.frombuffer(b64decode(each.units), np.int8) * np.float32(each.unit) for each in saved)
        return cls(*map(np.reshape, arrays, ((cues + 1, hidden), (features, hidden), (hidden, classes))))


def trained(
    rows: Rows, classes: Numbers, odds: Reals, kept: Reals, steps: int, seconds: float, rng: np.random.Generator
) -> Network:
    """Rows are drawn by their `odds`, and each column of cues is `kept` with its probability.

    If the steps would take over `seconds`, the training is hurried to its end. Otherwise the clock has no effect.
    """
    from scipy.sparse import csr_array  # It is slow to import, and using a model does not need it.

    sizes = (rows.cues.max() + 1, HIDDEN), (rows.features.shape[1], HIDDEN), (HIDDEN, rows.barred.shape[1])
    network = Network(
        *(rng.standard_normal(size, np.float32) * each for size, each in zip(sizes, SPREADS, strict=True))
    )
    network.cues[0] = 0
    squares, start = [np.zeros_like(each) for each in network], time.monotonic()
    for step, batch in enumerate(rng.choice(len(odds), (steps, BATCH), p=odds / odds.sum()), 1):
        if (done := max(step / steps, 2 * (time.monotonic() - start) / max(seconds, 1e-9) - 1)) >= 1:
            break
        numbers = rows.cues[batch]
        shown = (rng.random(numbers.shape, np.float32) < kept) & (numbers > 0)
        ends = np.append(0, shown.sum(axis=1).cumsum())
        cues = csr_array(((shown / kept)[shown], numbers[shown], ends), shape=(BATCH, len(network.cues)))
        features = LOUDNESS * rows.features[batch]
        hidden = np.maximum(cues @ network.cues + features @ network.features, 0)
        errors = np.exp(network.output(hidden, rows.barred[batch]))
        errors[np.arange(BATCH), classes[batch]] -= 1
        blame, rate = errors @ network.classes.T * (hidden > 0), RATE * min(1, done / WARM_UP, 2 * (1 - done))
        slopes = cues.T @ blame, features.T @ blame, hidden.T @ errors
        for weights, square, slope in zip(network, squares, slopes, strict=True):
            square += (1 - MEMORY) * (slope * slope - square)
            weights *= 1 - rate * DECAY / steps
            weights -= rate * slope / (np.sqrt(square) + SMOOTHING)
    return network
