"""Labels new observations, called queries, given a learned model for each label.

By default a query gets the label under whose program it has the shortest description. A domain can replace that with
the hook `upsynth_predict`, which gives the predictions, or `upsynth_compare`, which also says how the labels differ. An
override is a user's plugin that replaces some of the domain's hooks, and so may change the costs.
"""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from attrs import evolve, field, frozen

from upsynth._data.datasets import Dataset
from upsynth._data.wording import list_briefly
from upsynth._domain.domain import Domain, hooks_of
from upsynth._domain.widgets import Cell
from upsynth._engines.watchdog import hook_seconds, hook_watchdog
from upsynth._language.programs import as_tuple
from upsynth._model.model import Model, inference_of
from upsynth._model.using import explain
from upsynth._objective.bits import TOLERANCE
from upsynth._objective.counts import CountedValues

TIE_BITS = TOLERANCE / 1000
"""Labels whose bits differ by less than this, which is a rounding error, tie."""
LEAST_QUERY_SECONDS = 0.01
"""The search for a query's hidden input gets this long even at the deadline."""
MOST_LINES = 3
"""The most lines of one program that are quoted in the sentence on how the programs differ."""


@frozen
class Prediction:
    """A query's bits under each label's program, and the label with the fewest; None on a tie."""

    name: str
    label: str | None
    bits: Mapping[str, float | None]

    @classmethod
    def of(cls, name: str, bits: Mapping[str, float | None]) -> Prediction:
        """Returns the prediction that these bits make. None stands for a label that cannot explain the query."""
        finite = {label: cost for label, cost in bits.items() if cost is not None}
        best = [label for label, cost in finite.items() if cost <= min(finite.values()) + TIE_BITS]
        return cls(name, best[0] if len(best) == 1 else None, bits)

    @property
    def margin(self) -> float:
        """The bits by which the best label leads the next. It is infinite if no other can explain the query."""
        best, second, *_ = [*sorted(cost for cost in self.bits.values() if cost is not None), math.inf, math.inf]
        return 0.0 if self.label is None else second - best


@frozen
class Comparison:
    """What `upsynth_compare` finds. If time runs out, `predictions` may stop short of the last query.

    `difference` is a sentence on what tells the labels apart, or None if nothing was found to. `held_out` has, for
    each label, the predictions for its own examples, each made from the other examples. `rule` is the whole method that
    gave the predictions, as text, where that is not the labels' programs. `finished` is false if time ran out before
    the search for a difference ended. `view` draws a value for a report, with what the rule is about marked.
    """

    predictions: tuple[Prediction, ...] = field(converter=as_tuple)
    difference: str | None
    held_out: Mapping[str, Sequence[Prediction]] | None = None
    rule: str | None = field(default=None, kw_only=True)
    finished: bool = field(default=True, kw_only=True)
    view: Callable[[Any], Cell] | None = field(default=None, kw_only=True, eq=False, repr=False)


def predict(models: Mapping[str, Model], queries: Dataset) -> tuple[Prediction, ...]:
    """Returns a prediction for each query, given each label's model."""
    return compare(models, queries, math.inf).predictions


def compare(models: Mapping[str, Model], queries: Dataset, seconds: float) -> Comparison:
    """Classifies the queries within `seconds`, and says how the labels differ.

    It uses the domain's `upsynth_compare` if there is one, else its `upsynth_predict`, else the bits under each
    program.
    """
    deadline = time.monotonic() + seconds
    domain = next((model.domain for model in models.values()), None)
    if domain is None:
        return Comparison([Prediction.of(query.name, {}) for query in queries.observations], None)
    uses_hook = any(hasattr(hooks_of(override.hooks), "upsynth_predict") for override in domain.overrides)
    if not uses_hook:
        comparison: Comparison | None = domain.call("upsynth_compare", models=models, queries=queries, seconds=seconds)
        if comparison:
            return comparison
        # The domain's `upsynth_predict` may have its costs built in, so it is not used if an override changes them.
        uses_hook = domain.has("upsynth_predict") and all(_keeps_costs(model, queries) for model in models.values())
    from_hook = domain.call("upsynth_predict", models=models, queries=queries) if uses_hook else None
    predictions = []
    for prediction in _predict_by_bits(models, queries, deadline) if from_hook is None else from_hook:
        predictions.append(prediction)
        if time.monotonic() > deadline:
            break
    finished = all(model.stopped != "time-out" for model in models.values())
    return Comparison(predictions, _difference(models), finished=finished)


def _keeps_costs(model: Model, queries: Dataset) -> bool:
    """Whether the model's overrides, if any, leave the bits of its examples and of the queries as they were."""
    if not model.domain.overrides:
        return True
    original = evolve(model, domain=Domain(model.domain.plugin))
    if model.sketch not in [sketch.name for sketch in original.domain.sketches(model.settings, model.context)]:
        return False
    values = CountedValues.of(model.observations)
    if original.objective.score(model.program, model.inputs, values) != model.bits:
        return False

    def query_bits(version: Model) -> list[float | None]:
        return [None if found.bits is None else round(found.bits, 6) for found in explain(version, queries)]

    return query_bits(original) == query_bits(model)


def _predict_by_bits(models: Mapping[str, Model], queries: Dataset, deadline: float) -> Iterator[Prediction]:
    """Yields each query's prediction from its bits under each label, averaged over that model's posterior."""
    inferences = {
        label: [(inference_of(version), prior_bits) for version, prior_bits in model.posterior()]
        for label, model in models.items()
    }

    def bits(label: str, value: Any) -> float | None:
        seconds = max(LEAST_QUERY_SECONDS, deadline - time.monotonic())
        with hook_watchdog(hook_seconds(models[label].domain)):
            costs = [infer(value, seconds)[1] + prior_bits for infer, prior_bits in inferences[label]]
        least = min(costs)
        return None if least == math.inf else least - math.log2(sum(2 ** (least - cost) for cost in costs))

    for query in queries.observations:
        yield Prediction.of(query.name, {label: bits(label, query.value) for label in models})


def _difference(models: Mapping[str, Model]) -> str | None:
    """Returns a sentence with each label's lines that not all the programs have, or None if all are equal."""
    lines = {label: [line.strip() for line in model.text.splitlines()] for label, model in models.items()}
    if len({tuple(program) for program in lines.values()}) == 1:
        return None
    shared = set.intersection(*map(set, lines.values()))
    clauses = []
    for label, program in lines.items():
        if own_lines := [f"`{line}`" for line in program if line and line not in shared]:
            clauses.append(f"'{label}' has {list_briefly(own_lines, MOST_LINES)}")
    return f"The programs differ: {'; '.join(clauses) or 'their lines are in another order'}."
