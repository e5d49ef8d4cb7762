"""Classification: a program for each label, and for each query the label whose program describes it best."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from os import PathLike
from pathlib import Path
from typing import Any

from attrs import evolve, field, frozen

import upsynth
from upsynth._data.datasets import Dataset
from upsynth._data.files import is_litter
from upsynth._domain.domain import Domain
from upsynth._domain.plugins import load_domain
from upsynth._domain.widgets import Cell
from upsynth._errors import InputError, NoProgramError
from upsynth._model.fitting import Effort, learn_each
from upsynth._model.model import Model, framed
from upsynth._model.predicting import Prediction, compare
from upsynth._model.reading import Data, read, read_in_context
from upsynth._scheduling.findings import Progress
from upsynth._scheduling.starting import start_workers

OVERRUN_SHARE = 0.1
"""The share of the time-out that is kept back, so that the step under way at the deadline can finish."""
LEARNING_SHARE = 0.65
"""The share of the time after reading that learning may take. The rest is for the queries, and then for validation."""
MOST_FOLDS, MOST_FOLD_SECONDS = 20, 10.0
"""Validation learns again for each example that it holds out, so it stops after this many, or about this long."""


@frozen
class Classification:
    """The model of each label, the queries, and a prediction for each.

    `difference` says what tells the labels apart, and is None if nothing was found to. `held_out` has, for each label,
    the predictions for its own examples, each made from the other examples. `rule` is the method that gave the
    predictions, as text, or None if the models' programs gave them. `finished` is false if time ran out before the
    search for a difference ended. `view` is that of the domain's `Comparison`.
    """

    models: Mapping[str, Model]
    queries: Dataset
    predictions: tuple[Prediction, ...]
    difference: str | None = None
    held_out: Mapping[str, Sequence[Prediction]] = field(factory=dict)
    notes: tuple[str, ...] = ()
    rule: str | None = None
    finished: bool = True
    view: Callable[[Any], Cell] | None = field(default=None, eq=False, repr=False)

    @property
    def accuracy(self) -> float | None:
        """The share of the held-out examples that got their own label, or None if there are none."""
        right = [
            prediction.label == label for label, predictions in self.held_out.items() for prediction in predictions
        ]
        return sum(right) / len(right) if right else None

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
    top: int = 1,
    validate: bool = True,
) -> Classification:
    """Learns a program for each label, and gives each query the label whose program describes it best.

    `train` is a folder with a subfolder for each label, or a mapping from labels to their data. The options are those
    of `learn`, but `timeout` covers the whole call. With `validate=False`, nothing is learned again to measure the
    leave-one-out accuracy.
    """
    start = time.monotonic()
    effort = Effort(
        engine=engine, timeout=timeout, jobs=jobs, seed=seed, scheduler=scheduler, progress=progress, top=top
    )
    loaded = load_domain(domain, overrides)
    loaded.resolve(settings or {})
    classes = train if isinstance(train, Mapping) else _subfolders(Path(train))
    if len(classes) < 2:
        raise InputError("classifying needs two labels or more", None if isinstance(train, Mapping) else train)
    with closing(start_workers(jobs, scheduler, loaded)) as workers:
        *datasets, query_data = _read_all(loaded, [*classes.values(), queries], settings or {})
        workers.wait_until_ready()
        # Reading may use up the time, so the rest always gets at least a quarter of the time-out.
        deadline = max(start + timeout * (1 - OVERRUN_SHARE), time.monotonic() + timeout / 4)

        def seconds_left() -> float:
            return max(1e-3, deadline - time.monotonic())

        def learn(data: Sequence[Dataset]) -> list[Model]:
            limited = evolve(effort, timeout=seconds_left() * LEARNING_SHARE)
            return learn_each(loaded, data, settings or {}, limited, workers)

        models = dict(zip(classes, learn(datasets), strict=True))
        found = compare(models, query_data, seconds_left())
        held_out = found.held_out
        if held_out is None:
            held_out = _leave_one_out(models, datasets, learn, seconds_left) if validate else {}
    missed = [
        Prediction.of(query.name, dict.fromkeys(models)) for query in query_data.observations[len(found.predictions) :]
    ]
    notes = []
    if missed:
        notes.append(f"Time ran out, and {len(missed):,} of the queries have no label; try a longer --timeout.")
    elif not found.finished:
        notes.append("Time ran out before the search finished, so a better rule may exist; try a longer --timeout.")
    predictions = (*found.predictions, *missed)
    return Classification(
        models,
        query_data,
        predictions,
        found.difference,
        held_out,
        tuple(notes),
        found.rule,
        found.finished,
        found.view,
    )


def _read_all(domain: Domain, sources: Sequence[Data], given: Mapping[str, Any]) -> list[Dataset]:
    """Reads each label's data, and last the queries.

    A domain may refuse some data on its own, such as blank pictures. That is read again in the context of the first
    label's data that could be read.
    """
    outcomes: list[Dataset | InputError] = []
    for data in sources:
        try:
            outcomes.append(read(domain, data, given))
        except InputError as error:
            outcomes.append(error)
    known = next((outcome for outcome in outcomes[:-1] if isinstance(outcome, Dataset)), None)

    def read_again(data: Data, error: InputError) -> Dataset:
        if known is not None:
            settings = domain.resolve({**known.settings, **given})
            context = domain.call("upsynth_context", dataset=known, settings=settings)
            with suppress(InputError):
                return read_in_context(domain, data, settings, context)
        raise error

    return [
        outcome if isinstance(outcome, Dataset) else read_again(data, outcome)
        for data, outcome in zip(sources, outcomes, strict=True)
    ]


def _leave_one_out(
    models: Mapping[str, Model],
    datasets: Sequence[Dataset],
    learn: Callable[[Sequence[Dataset]], list[Model]],
    seconds_left: Callable[[], float],
) -> dict[str, list[Prediction]]:
    """Cross-validates: learns a label's model again without one of its examples, and then labels that example.

    The labels take turns, so that all are covered if time runs out. The examples are evenly spaced in each label's
    data.
    """
    held_out: dict[str, list[Prediction]] = {label: [] for label in models}
    most_per_label = math.ceil(MOST_FOLDS / len(models))
    folds = [
        (turn, label, data, turn * count // min(count, most_per_label))
        for label, data in zip(models, datasets, strict=True)
        if (count := len(data.observations)) > 1
        for turn in range(min(count, most_per_label))
    ]
    end = time.monotonic() + min(MOST_FOLD_SECONDS, seconds_left())
    for _, label, data, i in sorted(folds, key=lambda fold: fold[0]):
        if 2 * models[label].seconds > end - time.monotonic():
            break
        with suppress(NoProgramError):
            (model,) = learn([evolve(data, observations=[*data.observations[:i], *data.observations[i + 1 :]])])
            query = Dataset([data.observations[i]])
            held_out[label] += compare({**models, label: model}, query, seconds_left()).predictions
    return held_out


def _subfolders(train: Path) -> dict[str, Data]:
    try:
        return {path.name: path for path in sorted(train.iterdir()) if path.is_dir() and not is_litter(path)}
    except OSError as error:
        raise InputError(f"must be a folder with a subfolder for each label: {error.strerror}", train) from error
