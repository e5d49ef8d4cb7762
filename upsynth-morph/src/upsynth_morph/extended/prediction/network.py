"""A classifier: a multilayer perceptron with one hidden ReLU layer, trained by RMSProp with input dropout.

It has two groups of binary inputs. *Indicators* are many and sparse, such as "the next letter is k". *Features* are the
grammatical features of the form to be written, such as PL. The classes are a transducer's possible next actions.
"""

from __future__ import annotations

from base64 import b64decode, b64encode
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from upsynth import TimeBudget
from upsynth_morph.extended.saved import QuantizedMatrix

HIDDEN_UNITS = 128
BATCH_SIZE = 512
LEARNING_RATE = 0.015
"""The peak rate. It rises during the warm-up, and falls to 0 over the second half of the steps."""
WARM_UP = 0.05
"""The share of the steps over which the learning rate rises."""
WEIGHT_DECAY = 90.0
"""The total decay, which is spread over the steps."""
RMS_DECAY, RMS_EPSILON = 0.99, 0.3
"""RMSProp's decay of the mean squared gradient, and what is added to its root."""
INITIAL_DEVIATIONS = (0.03, 0.2, 0.1)
"""The standard deviation of each matrix's initial weights."""
FEATURE_SCALE = 4.0
"""The value of a cell's feature as an input. A cell has few features, against many indicators of value 1."""

Reals = NDArray[np.float32]
Indices = NDArray[np.int32]


class Inputs(NamedTuple):
    """A batch of inputs, one in each row."""

    indicators: Indices
    """The numbers of the active indicators. 0 stands for none."""
    features: Reals
    """1 for each feature that the cell has, and 0 for the others."""
    mask: Reals
    """0 for each class that is possible, and -inf for the others."""


class Network(NamedTuple):
    """The weights from the indicators and the features to the hidden layer, and from there to the classes."""

    indicators: Reals
    features: Reals
    classes: Reals

    def log_probabilities(self, inputs: Inputs) -> Reals:
        activations = self.indicators[inputs.indicators].sum(axis=1) + FEATURE_SCALE * inputs.features @ self.features
        return self.log_softmax(np.maximum(activations, 0), inputs.mask)

    def log_softmax(self, hidden: Reals, mask: Reals) -> Reals:
        scores = hidden @ self.classes + mask
        scores -= scores.max(axis=1, keepdims=True)
        return np.asarray(scores - np.log(np.exp(scores).sum(axis=1, keepdims=True)))

    def quantized(self) -> tuple[QuantizedMatrix, ...]:
        """Returns the weights rounded to signed bytes, for saving."""
        units = [float(np.abs(weights).max()) / 127 or 1.0 for weights in self]
        return tuple(
            QuantizedMatrix(len(weights), unit, b64encode((weights / unit).round().astype(np.int8).tobytes()).decode())
            for weights, unit in zip(self, units, strict=True)
        )

    @classmethod
    def from_quantized(
        cls, saved: tuple[QuantizedMatrix, ...], indicators: int, features: int, classes: int
    ) -> Network:
        """Unpacks saved weights, given the number of indicators, of features and of classes."""
        hidden = saved[-1].rows
        arrays = (np.frombuffer(b64decode(matrix.units), np.int8) * np.float32(matrix.unit) for matrix in saved)
        return cls(*map(np.reshape, arrays, ((indicators + 1, hidden), (features, hidden), (hidden, classes))))


def train_network(
    inputs: Inputs, labels: Indices, weights: Reals, keep_rates: Reals, steps: int, budget: TimeBudget, seed: int
) -> Network:
    """Draws rows in proportion to `weights`, and keeps each column of indicators with its rate in `keep_rates`.

    If the steps would not fit in the budget, the schedule is shortened to fit. Otherwise the clock has no effect.
    """
    rng = np.random.default_rng(seed)
    sizes = inputs.indicators.max() + 1, inputs.features.shape[1]
    shapes = *((size, HIDDEN_UNITS) for size in sizes), (HIDDEN_UNITS, inputs.mask.shape[1])
    initial = zip(shapes, INITIAL_DEVIATIONS, strict=True)
    network = Network(*(rng.standard_normal(shape, np.float32) * deviation for shape, deviation in initial))
    network.indicators[0] = 0  # Indicator 0 stands for none.
    mean_squares, seconds = [np.zeros_like(matrix) for matrix in network], max(budget.remaining, 1e-9)
    for step, batch in enumerate(rng.choice(len(weights), (steps, BATCH_SIZE), p=weights / weights.sum()), 1):
        if step == steps or budget.expired():
            break
        # Once half of the time is gone, the clock drives the schedule if it is ahead of the steps.
        progress = max(step / steps, 1 - 2 * budget.remaining / seconds)
        rate = LEARNING_RATE * min(1, progress / WARM_UP, 2 * (1 - progress))
        gradients = _gradients(network, Inputs(*(part[batch] for part in inputs)), labels[batch], keep_rates, rng)
        for matrix, mean_square, gradient in zip(network, mean_squares, gradients, strict=True):
            mean_square += (1 - RMS_DECAY) * (gradient * gradient - mean_square)
            matrix *= 1 - rate * WEIGHT_DECAY / steps
            matrix -= rate * gradient / (np.sqrt(mean_square) + RMS_EPSILON)
    return network


def _gradients(
    network: Network, batch: Inputs, labels: Indices, keep_rates: Reals, rng: np.random.Generator
) -> tuple[Reals, ...]:
    """Backpropagates the cross-entropy of one batch, under a fresh dropout mask."""
    from scipy.sparse import csr_array  # It is slow to import, and using a model does not need it.

    kept = (rng.random(batch.indicators.shape, np.float32) < keep_rates) & (batch.indicators > 0)
    row_starts = np.append(0, kept.sum(axis=1).cumsum())
    shape = BATCH_SIZE, len(network.indicators)
    rescaled = (kept / keep_rates)[kept]  # Inverted dropout, which keeps each input's expected value.
    indicators = csr_array((rescaled, batch.indicators[kept], row_starts), shape=shape)
    features = FEATURE_SCALE * batch.features
    hidden = np.maximum(indicators @ network.indicators + features @ network.features, 0)
    output_errors = np.exp(network.log_softmax(hidden, batch.mask))
    output_errors[np.arange(BATCH_SIZE), labels] -= 1
    hidden_errors = output_errors @ network.classes.T * (hidden > 0)
    return indicators.T @ hidden_errors, features.T @ hidden_errors, hidden.T @ output_errors
