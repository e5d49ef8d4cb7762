"""Classification by the fixed programs, and where they cannot decide, as the paper does it.

The paper learns each class again with the query added, and asks which description grows least. That takes a search for
each query and label.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from upsynth import Dataset, Model, Observation, Prediction, explain, learn


def predict(models: Mapping[str, Model], queries: Dataset) -> Iterator[Prediction]:
    explained = {label: explain(model, queries) for label, model in models.items()}
    for i, query in enumerate(queries.observations):
        fixed = Prediction.of(query.name, {label: found[i].bits for label, found in explained.items()})
        if fixed.label is not None and _draws_as_many(models[fixed.label], query):
            yield fixed
        else:
            yield Prediction.of(query.name, {label: _growth(model, query) for label, model in models.items()})


def _draws_as_many(model: Model, query: Observation) -> bool:
    return bool(model.objective.sketch.bounds.shapes == len(query.value.shapes))


def _growth(model: Model, query: Observation) -> float:
    data = Dataset([*model.observations, query])
    return learn(model.domain, data, settings=model.settings, jobs=0).bits.total - model.bits.total
