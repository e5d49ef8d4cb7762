"""The pluggy specifications of a domain's hooks. docs/hooks.md has an example of each.

The first four are required, and define the description length: the grammar gives the program's bits, the input prior
those of each observation's hidden input, and the noise model those of the observation, given the program's output.
An implementation names only the parameters that it needs.
"""
# mypy: disable-error-code="empty-body"

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any

import pluggy

if TYPE_CHECKING:
    from typer import Typer

    from upsynth._anytime.budget import TimeBudget
    from upsynth._data.datasets import Dataset
    from upsynth._domain.answers import Details, Proposal, Setting
    from upsynth._domain.widgets import Cell, Section
    from upsynth._language.grammar import Grammar, Sketch
    from upsynth._language.programs import Node
    from upsynth._language.spaces import Prior
    from upsynth._model.model import Alternative, Model
    from upsynth._model.predicting import Comparison, Prediction
    from upsynth._objective.description_length import NoiseModel, Objective, Settings
    from upsynth._objective.running import Denotation

hookimpl = pluggy.HookimplMarker("upsynth")
_hook = pluggy.HookspecMarker("upsynth")(firstresult=True)
_gathering_hook = pluggy.HookspecMarker("upsynth")

REQUIRED = ("upsynth_grammar", "upsynth_denotation", "upsynth_noise_model", "upsynth_input_prior")


@_hook
def upsynth_grammar(settings: Settings, context: Any) -> Grammar | Sketch | Sequence[Sketch]:
    """The programs to search. A `Sketch` is a grammar with bounds, and the best program of any sketch wins."""


@_hook
def upsynth_denotation(settings: Settings, context: Any, sketch: Sketch) -> Denotation:
    """Each rule's meaning, by name: a function of the input or state, and then of the rule's parts.

    A subprogram arrives as a function of one state, and a hole as its value.
    """


@_hook
def upsynth_noise_model(settings: Settings, context: Any, sketch: Sketch) -> NoiseModel:
    """A function from an observation's value and the program's output to bits."""


@_hook
def upsynth_input_prior(settings: Settings, context: Any, sketch: Sketch) -> Prior:
    """The hidden inputs and their costs."""


@_gathering_hook
def upsynth_settings() -> Sequence[Setting]:
    """The keys of `--set`."""


@_hook
def upsynth_defaults(settings: Settings) -> Mapping[str, Any]:
    """The domain's own defaults for options of `learn`, by name. Only `top` and `programs` can be given."""


@_gathering_hook
def upsynth_types() -> Sequence[type]:
    """The dataclasses, attrs classes, named tuples and enums that a saved model may hold."""


@_hook
def upsynth_migrate(model: Model) -> Model | None:
    """Returns a model that was just read from a file in the form that today's hooks expect, or None if it has that.

    It is called once, before the model is scored, so no other hook needs to know what earlier releases saved.
    """


@_hook
def upsynth_read(paths: Sequence[Path], settings: Settings, context: Any) -> Dataset:
    """Reads files and folders. `context` is the model's when new data is read for one, and otherwise None."""


@_hook
def upsynth_example(settings: Settings) -> Dataset:
    """The data to learn when the user gives none."""


@_hook
def upsynth_context(dataset: Dataset, settings: Settings) -> Any:
    """What the four hooks need to know about the whole data, such as its alphabet. A model keeps it."""


@_hook
def upsynth_groups(dataset: Dataset, settings: Settings) -> Iterable[Iterable[int]] | None:
    """For `programs="auto"`, the observations' positions divided into groups, each of which gets one program.

    None leaves the groups to the core's search, which suits only a few of them.
    """


@_hook
def upsynth_propose(
    objective: Objective,
    values: Sequence[Any],
    budget: TimeBudget,
    seconds: float,
    seed: int,
    lane: int,
    lanes: int,
    cores: int,
) -> Iterable[Proposal]:
    """Good programs for the observed values. Yield each as soon as it is found.

    `budget` expires early enough for one more proposal to be scored, and tells the core if it cut the search short.
    `seconds` is the whole time, scoring included; a hook that goes by it raises TimeoutError if that time ran out.
    A hook that names `lane` runs once on each worker.
    """


@_hook
def upsynth_train(
    objective: Objective, values: Sequence[Any], trace: Any, budget: TimeBudget, seed: int, lane: int, lanes: int
) -> Any:
    """Fits what the model uses for prediction but does not count in its bits, and returns it as the new trace.

    It runs after each run of `upsynth_propose` that yielded a proposal. `trace` is the last trace of that run.
    """


@_hook
def upsynth_infer(objective: Objective, program: Node, value: Any) -> Iterable[Any] | None:
    """Inputs that may lie behind `value`, of which the core keeps the cheapest. None leaves it to the engine."""


@_hook
def upsynth_shortlist(program: Node, values: Sequence[Any]) -> Iterable[int] | None:
    """The positions of the `values` that a mixture's program may be able to produce. `explain` skips the others."""


@_hook
def upsynth_predict(models: Mapping[str, Model], queries: Dataset) -> Iterable[Prediction] | None:
    """A prediction for each query, from each label's model. None leaves it to the bits under the fixed programs."""


@_hook
def upsynth_compare(models: Mapping[str, Model], queries: Dataset, seconds: float) -> Comparison | None:
    """Predictions, and what tells the labels apart, within `seconds`. None leaves it to `upsynth_predict`.

    It is called under overrides too, so it must read every cost from the hooks.
    """


@_hook
def upsynth_alternatives(best: Alternative, others: Sequence[Alternative]) -> Iterable[Alternative] | None:
    """Those of `others` to list after the best program, if `top` is above 1. By default, the ones with the fewest bits.

    `others` has one for each behaviour found, fewest bits first. They have no `text` or `weight` yet.
    """


@_hook
def upsynth_show(model: Model) -> str:
    """The program as a person would write it, if the rules' own `show` is not enough."""


@_hook
def upsynth_show_input(model: Model, value: Any, hidden: Any) -> Any:
    """An input as `explain` prints it: text, or lists and dicts of JSON values."""


@_hook
def upsynth_details(model: Model) -> Details:
    """What else a result says."""


@_hook
def upsynth_view(model: Model) -> Sequence[Section]:
    """The domain's part of a report."""


@_hook
def upsynth_view_value(value: Any) -> Cell | None:
    """A query as a report shows it. By default, its value as text."""


@_hook
def upsynth_sample(model: Model, rng: Random) -> Any:
    """A new observation's value. By default, the program's output on a random input."""


@_hook
def upsynth_write(model: Model, values: Sequence[Any]) -> Mapping[str, bytes]:
    """Sampled values as files, by name. By default, one file of JSON Lines."""


@_hook
def upsynth_commands() -> Typer:
    """The commands under `upsynth DOMAIN`."""
