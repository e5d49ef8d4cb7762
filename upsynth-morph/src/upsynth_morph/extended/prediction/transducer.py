"""A neural transducer, which writes an inflected form from its lemma one edit action at a time.

It picks up patterns that are too weak or too rare to pay for a rule. In each state, a small network chooses to copy,
delete, insert or stop. Its inputs are the form's grammatical features (its *cell*) and *indicators*, each a feature
template with one value, such as "the next letter is k". It is trained on the actions that an alignment of lemma and
form gives (the *oracle*). All probabilities here are natural logarithms.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from heapq import nlargest
from itertools import count
from math import inf, log10
from random import Random

import numpy as np
from numpy.typing import NDArray

from upsynth import TimeBudget
from upsynth_morph.extended.prediction.actions import (
    COPY,
    DELETE,
    ESSENTIAL_TEMPLATES,
    STOP,
    TransducerState,
    TransitionSystem,
    Values,
)
from upsynth_morph.extended.prediction.network import Inputs, Network, train_network
from upsynth_morph.extended.rules.affixes import Features
from upsynth_morph.extended.saved import Indicator, SavedTransducer
from upsynth_morph.extended.segments.alphabet import Alphabet

FEWEST_FORMS, MOST_INDICATORS = 3, 4000
"""An indicator is used if at least so many forms have it, and it is among so many of the commonest."""
MOST_SEGMENTS = 250_000
"""The most segments in the lemmas and forms that are trained on, which bounds the memory."""
KEEP_RATE, KEEP_RATE_PER_DECADE = 0.15, 0.125
"""The share of indicators that dropout keeps, and what that gains with ten times as many forms."""
COPY_WEIGHT = 0.3
"""Most actions copy a segment and teach little, so training draws them with this weight."""
STEPS_PER_ROOT = 36
"""The number of training steps is this times the square root of the number of forms."""
BEAM_WIDTH = 4
MOST_INSERTIONS = 40
"""The most segments by which a generated form may be longer than its lemma."""
LEAST_LOG_PROBABILITY = -12.0
"""The floor for one action, which is also the value of an action that training never saw."""
OUTPUT_TEMPLATES, INPUT_TEMPLATES, LEMMA_TEMPLATES = 0, 100, 200
"""The number of the first template in each group. Saved models hold these numbers."""

Example = tuple[str, Features, str]
"""A lemma, a cell's features, and the form in that cell."""


class _InputEncoder:
    """Turns states into the network's inputs. `numbers` gives each indicator's number."""

    def __init__(
        self,
        system: TransitionSystem,
        numbers: Mapping[Indicator, int],
        features: Sequence[str],
        actions: Sequence[str],
    ) -> None:
        def numbered(first_template: int, values: Values) -> list[int]:
            return list(map(numbers.__getitem__, enumerate(values, first_template)))

        self._lemma = lru_cache(16)(lambda lemma: numbered(LEMMA_TEMPLATES, system.lemma_values(lemma)))
        self._input = lru_cache(256)(
            lambda lemma, read: numbered(INPUT_TEMPLATES, system.input_values(lemma, read)) + self._lemma(lemma)
        )
        self._output = lru_cache(1 << 12)(lambda state: numbered(OUTPUT_TEMPLATES, system.output_values(state)))
        self._features = lru_cache(1 << 12)(lambda cell: np.array([name in cell for name in features], np.float32))
        impossible = (STOP,), (COPY, DELETE)  # Before the lemma's end, and at it.
        self._masks = np.array([[-inf if action in own else 0 for action in actions] for own in impossible], np.float32)

    def __call__(self, rows: Sequence[tuple[str, Features, TransducerState]]) -> Inputs:
        return Inputs(
            np.array([self._output(state) + self._input(lemma, state.read) for lemma, _, state in rows], np.int32),
            np.array([self._features(cell) for _, cell, _ in rows]),
            self._masks[[int(state.read == len(lemma)) for lemma, _, state in rows]],
        )


def train_transducer(
    alphabet: Alphabet, examples: Sequence[Example], direction: int, budget: TimeBudget, seed: int, share: float
) -> SavedTransducer:
    """Trains on the oracle's actions. `direction` is 1 or -1, and `share` scales the number of steps."""
    segments = sum(len(lemma) + len(form) for lemma, _, form in examples)
    examples = Random(seed).sample(examples, min(len(examples), len(examples) * MOST_SEGMENTS // segments))
    system = TransitionSystem(alphabet, direction)
    numbers = defaultdict[Indicator, int](count().__next__)  # Each new indicator gets the next number.
    oracle = [(lemma, cell, *step) for lemma, cell, form in examples for step in system.actions(lemma, form)]
    actions = {action: i for i, action in enumerate(dict.fromkeys([COPY, DELETE, STOP, *(row[-1] for row in oracle)]))}
    features = sorted({feature for _, cell, _ in examples for feature in cell})
    inputs = _InputEncoder(system, numbers, features, list(actions))([row[:-1] for row in oracle])
    labels = np.array([actions[row[-1]] for row in oracle], np.int32)

    is_used = _common_indicators(inputs, len(numbers), ends_form=labels == actions[STOP])
    renumbered = np.where(is_used, is_used.cumsum(), 0).astype(np.int32)
    inputs = inputs._replace(indicators=renumbered[inputs.indicators])

    is_essential = np.isin(range(inputs.indicators.shape[1]), ESSENTIAL_TEMPLATES)
    keep_rates = np.where(is_essential, 1, KEEP_RATE + KEEP_RATE_PER_DECADE * log10(len(examples))).astype(np.float32)
    weights = np.where(labels == actions[COPY], COPY_WEIGHT, 1)
    steps = round(STEPS_PER_ROOT * share * len(examples) ** 0.5)
    network = train_network(inputs, labels, weights, keep_rates, steps, budget, seed)
    used = tuple(indicator for indicator, i in numbers.items() if is_used[i])
    return SavedTransducer(direction, len(examples), used, tuple(features), tuple(actions), network.quantized())


def _common_indicators(inputs: Inputs, indicators: int, ends_form: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Returns whether each indicator occurs in enough forms. `ends_form` marks the last row of each form's inputs."""
    form_of_row: NDArray[np.int64] = np.cumsum(ends_form) - ends_form
    distinct_pairs = np.unique(form_of_row[:, None] * indicators + inputs.indicators)
    form_counts = np.bincount(distinct_pairs % indicators)
    return np.asarray(form_counts >= max(FEWEST_FORMS, np.sort(form_counts)[-MOST_INDICATORS:][0]))


class NeuralTransducer:
    """A trained transducer, which scores given forms and generates its own."""

    def __init__(self, alphabet: Alphabet, saved: SavedTransducer) -> None:
        self.training_size, self._actions = saved.training_size, saved.actions
        self._action_numbers = {action: i for i, action in enumerate(saved.actions)}
        self._system = TransitionSystem(alphabet, saved.direction)
        sizes = len(saved.indicators), len(saved.features), len(saved.actions)
        self._network = Network.from_quantized(saved.weights, *sizes)
        numbers = Counter({indicator: i for i, indicator in enumerate(saved.indicators, 1)})  # Any other gets 0.
        self._encode = _InputEncoder(self._system, numbers, saved.features, saved.actions)

    def log_likelihoods(self, lemma: str, cell: Features, forms: Iterable[str]) -> list[float]:
        """Scores each form by the oracle's actions for it."""
        paths = [list(self._system.actions(lemma, form)) for form in forms]
        rows = {state: i for i, state in enumerate(dict.fromkeys(state for path in paths for state, _ in path))}
        scores = self._network.log_probabilities(self._encode([(lemma, cell, state) for state in rows]))
        scores, known = np.maximum(scores, LEAST_LOG_PROBABILITY), self._action_numbers

        def score(state: TransducerState, action: str) -> float:
            return scores.item(rows[state], known[action]) if action in known else LEAST_LOG_PROBABILITY

        return [sum([score(*step) for step in path]) for path in paths]

    def beam_search(self, lemma: str, cell: Features, least: float) -> list[str]:
        """Returns a few forms whose log probability is above `least`."""
        beam, forms, direction = [(0.0, TransducerState())], list[str](), self._system.direction
        while beam:
            inputs = self._encode([(lemma, cell, state) for _, state in beam])
            totals = self._network.log_probabilities(inputs) + [[total] for total, _ in beam]
            likely = np.argwhere(totals > least).tolist()
            extensions = [(totals.item(row, action), beam[row][1], self._actions[action]) for row, action in likely]
            best = nlargest(BEAM_WIDTH - len(forms), extensions)
            forms += [state.written[::direction] for _, state, action in best if action == STOP]
            beam = [
                (total, state.after(action, lemma[::direction]))
                for total, state, action in best
                if action != STOP and len(state.written) < len(lemma) + MOST_INSERTIONS
            ]
        return forms
