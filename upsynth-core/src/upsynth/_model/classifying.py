"""Generative classification: learns a program for each label, and gives each query the label with the fewest bits.

A query is an unlabelled observation. Its bits under a label are those of its best hidden input and its noise, given
that label's program, unless the domain has a classifier of its own. The accuracy is estimated by leave-one-out
cross-validation on the training examples.
"""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any

from attrs import evolve, field, frozen

import upsynth
from upsynth._data.datasets import Dataset, Observation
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
LEAST_SHARE_AFTER_READING = 0.25
"""The share of the time-out that learning and labelling get even if reading the data used it all."""
LEARNING_SHARE = 0.65
"""The share of the time after reading that learning may take. The rest is for the queries, and then for validation."""
MOST_FOLDS, MOST_FOLD_SECONDS = 20, 10.0
"""Validation learns again for each example that it holds out, so it stops after about this many, or this long."""
FOLD_TIME_FACTOR = 2
"""A fold is started only if this many times the seconds that its label took to learn are left."""


@frozen
class Classification:
    """What `classify` returns: the model of each label, the queries, and a prediction for each query.

    `difference` is one sentence on what tells the labels apart, or None if nothing was found to. `held_out` has, for
    each label, the predictions for its own examples, each made from the other examples.

    The last three fields come from a domain's own classifier, which searches for tests that separate the labels.
    `rule` is then the whole classifier as text, `finished` is false if time ran out during that search, and `view`
    draws a value for the report.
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
    loaded.resolve(settings or {})  # Refuses a bad setting before any worker starts.
    classes = train if isinstance(train, Mapping) else _subfolders(Path(train))
    if len(classes) < 2:
        raise InputError("classifying needs two labels or more", None if isinstance(train, Mapping) else train)
    with closing(start_workers(jobs, scheduler, loaded)) as workers:
        *datasets, query_data = _read_all(loaded, [*classes.values(), queries], settings or {})
        workers.wait_until_ready()
        deadline = max(start + timeout * (1 - OVERRUN_SHARE), time.monotonic() + timeout * LEAST_SHARE_AFTER_READING)

        def seconds_left() -> float:
            return max(1e-3, deadline - time.monotonic())  # A time-out must be positive.

        def learn(data: Sequence[Dataset]) -> list[Model]:
            limited = evolve(effort, timeout=seconds_left() * LEARNING_SHARE)
            return learn_each(loaded, data, settings or {}, limited, workers)

        models = dict(zip(classes, learn(datasets), strict=True))
        comparison = compare(models, query_data, seconds_left())
        held_out = comparison.held_out
        if held_out is None:
            held_out = _leave_one_out(models, datasets, learn, seconds_left) if validate else {}

    unreached = query_data.observations[len(comparison.predictions) :]
    notes = []
    if unreached:
        notes.append(f"Time ran out, and {len(unreached):,} of the queries have no label; try a longer --timeout.")
    elif not comparison.finished:
        notes.append("Time ran out before the search finished, so a better rule may exist; try a longer --timeout.")
    return Classification(
        models=models,
        queries=query_data,
        predictions=(*comparison.predictions, *(_unlabelled(query, models) for query in unreached)),
        difference=comparison.difference,
        held_out=held_out,
        notes=tuple(notes),
        rule=comparison.rule,
        finished=comparison.finished,
        view=comparison.view,
    )


def _read_all(domain: Domain, sources: Sequence[Data], given: Mapping[str, Any]) -> list[Dataset]:
    """Returns a data set for each source: each label's data, and last the queries. `given` has the user's settings.

    A domain may refuse some data on its own, such as blank pictures. Such data is read again as new data for a model,
    with the context (what the domain knows of a data set, such as its alphabet) of the first label that could be read.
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

    The labels take turns, and all stop together when time is short, so that none is over-represented. The examples
    are evenly spaced in each label's data. If the other examples give no program, the prediction counts as wrong.
    """
    held_out: dict[str, list[Prediction]] = {label: [] for label in models}
    most_per_label = math.ceil(MOST_FOLDS / len(models))
    end = time.monotonic() + min(MOST_FOLD_SECONDS, seconds_left())
    for turn, (label, dataset) in product(range(most_per_label), zip(models, datasets, strict=True)):
        examples = list(dataset.observations)
        fold_count = min(len(examples), most_per_label)
        if len(examples) == 1 or turn >= fold_count:
            continue
        if FOLD_TIME_FACTOR * models[label].seconds > end - time.monotonic():
            break
        query = examples.pop(turn * len(examples) // fold_count)
        try:
            (model,) = learn([evolve(dataset, observations=examples)])
        except NoProgramError as error:
            if error.timed_out:
                break
            held_out[label].append(_unlabelled(query, models))
        else:
            held_out[label] += compare({**models, label: model}, Dataset([query]), seconds_left()).predictions
    return held_out


def _unlabelled(query: Observation, labels: Iterable[str]) -> Prediction:
    """Returns the prediction for a query that has no bits under any label."""
    return Prediction.of(query.name, dict.fromkeys(labels))


def _subfolders(train: Path) -> dict[str, Data]:
    try:
        return {path.name: path for path in sorted(train.iterdir()) if path.is_dir() and not is_litter(path)}
    except OSError as error:
        raise InputError(f"must be a folder with a subfolder for each label: {error.strerror}", train) from error
