"""Classification: a program for each label, and for each query the label whose program describes it best."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import Any

from attrs import frozen

import upsynth
from upsynth._data.datasets import Dataset
from upsynth._data.files import is_litter
from upsynth._domain.plugins import load_domain
from upsynth._errors import InputError
from upsynth._model.learning import Data, Effort, learn_each, read
from upsynth._model.model import Model, framed
from upsynth._model.using import explain
from upsynth._objective.bits import TOLERANCE
from upsynth._scheduling.findings import Progress
from upsynth._scheduling.starting import start_workers


@frozen
class Prediction:
    """A query's bits under each label's program, and the label with the fewest; None on a tie."""

    name: str
    label: str | None
    bits: Mapping[str, float | None]

    @classmethod
    def of(cls, name: str, bits: Mapping[str, float | None]) -> Prediction:
        """The prediction that these bits make. None stands for a label that cannot explain the query."""
        finite = {label: cost for label, cost in bits.items() if cost is not None}
        best = [label for label, cost in finite.items() if cost <= min(finite.values()) + TOLERANCE / 1000]
        return cls(name, best[0] if len(best) == 1 else None, bits)


@frozen
class Classification:
    """The model of each label, the queries, and a prediction for each."""

    models: Mapping[str, Model]
    queries: Dataset
    predictions: tuple[Prediction, ...]

    def _repr_html_(self) -> str:
        return framed(upsynth.report(self))


def classify(
    domain: Any,
    train: str | PathLike[str] | Mapping[str, Data],
    queries: Data,
    *,
    settings: Mapping[str, Any] | None = None,
    engine: str = "auto",
    timeout: float = 120.0,
    jobs: int | None = None,
    seed: int = 0,
    overrides: Iterable[Any] = (),
    scheduler: str | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Classification:
    """`train` is a folder with a subfolder for each label, or each label's data. The options are `learn`'s."""
    effort = Effort(engine=engine, timeout=timeout, jobs=jobs, seed=seed, scheduler=scheduler, progress=progress)
    loaded = load_domain(domain, overrides)
    loaded.resolve(settings or {})
    classes = train if isinstance(train, Mapping) else _subfolders(Path(train))
    if len(classes) < 2:
        raise InputError("classifying needs two labels or more", None if isinstance(train, Mapping) else train)
    with closing(start_workers(jobs, scheduler, loaded)) as workers:
        datasets = [read(loaded, data, settings) for data in classes.values()]
        asked = read(loaded, queries, settings)
        models = dict(zip(classes, learn_each(loaded, datasets, settings or {}, effort, workers), strict=True))
    return Classification(models, asked, predict(models, asked))


def predict(models: Mapping[str, Model], queries: Dataset) -> tuple[Prediction, ...]:
    """The best label for each query, given each label's model."""
    domains = [model.domain for model in models.values()]
    # The domain's own way to score is made for its own hooks, and would ignore an override's.
    if domains and not any(domain.overrides for domain in domains):
        predictions = domains[0].call("upsynth_predict", models=models, queries=queries)
        if predictions is not None:
            return tuple(predictions)
    explained = {label: explain(model, queries) for label, model in models.items()}
    return tuple(
        Prediction.of(query.name, {label: found[i].bits for label, found in explained.items()})
        for i, query in enumerate(queries.observations)
    )


def _subfolders(train: Path) -> dict[str, Data]:
    try:
        return {path.name: path for path in sorted(train.iterdir()) if path.is_dir() and not is_litter(path)}
    except OSError as error:
        raise InputError(f"must be a folder with a subfolder for each label: {error.strerror}", train) from error
