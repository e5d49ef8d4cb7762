"""A library of the parts that drawings share, and their And-Or grammar.

These are the hooks of the domain `library`, which the core finds by name. The learned program is a library of
subroutines, the *parts*, and a drawing's hidden input is its own graphics program. There are three variants, each with
its own search:

- paper: the language and the greedy loop of Wang and Fan (2020), in which a part matches only in the same place;
- exact: parts may be moved, turned and scaled, and every drawing is redrawn within a small tolerance;
- freehand: drawings were made by hand, and a graded noise model charges for how far off their redrawing is.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from random import Random
from typing import TYPE_CHECKING, Any

from upsynth import (
    Dataset,
    Denotation,
    Details,
    InputError,
    Model,
    Node,
    NoiseModel,
    Objective,
    Prior,
    Proposal,
    Section,
    Setting,
    Settings,
    Sketch,
    TimeBudget,
    hookimpl,
)
from upsynth_library.context import Context, pages_in, source_of
from upsynth_library.geometry.strokes import Drawing
from upsynth_library.language.printing import program_json
from upsynth_library.library import results, view
from upsynth_library.library.denotation import DENOTATION
from upsynth_library.library.exact import search as exact_search
from upsynth_library.library.freehand import search as freehand_search
from upsynth_library.library.freehand.noise import graded_noise
from upsynth_library.library.freehand.pen_strokes import look_exact
from upsynth_library.library.grammar import extended_sketch, freehand_sketch, paper_sketch
from upsynth_library.library.paper import search as paper_search
from upsynth_library.library.paper.fragments import distinct_programs
from upsynth_library.library.prior import EXTENDED_PRIOR, FREEHAND_PRIOR, paper_prior
from upsynth_library.noise import all_or_nothing
from upsynth_library.settings import SHARED_SETTINGS, is_paper, number
from upsynth_library.shared_hooks import upsynth_migrate, upsynth_read, upsynth_types, upsynth_write  # noqa: F401
from upsynth_library.smileys import faces

if TYPE_CHECKING:
    from typer import Typer

NOISE_CHOICES = ("auto", "exact", "graded")


@hookimpl
def upsynth_grammar(settings: Settings, context: Context) -> Sketch:
    if is_paper(settings):
        return paper_sketch(context.known, settings["w"], settings["method"] == "greedy")
    return freehand_sketch(settings["w"]) if context.freehand else extended_sketch(settings["w"])


@hookimpl
def upsynth_denotation() -> Denotation:
    return DENOTATION


@hookimpl
def upsynth_noise_model(settings: Settings, context: Context) -> NoiseModel:
    return graded_noise if context.freehand else all_or_nothing(settings["tolerance"])


@hookimpl
def upsynth_input_prior(settings: Settings, context: Context) -> Prior:
    if is_paper(settings):
        return paper_prior(context.known, settings["tolerance"])
    return FREEHAND_PRIOR if context.freehand else EXTENDED_PRIOR


@hookimpl
def upsynth_settings() -> Sequence[Setting]:
    return [
        *SHARED_SETTINGS,
        Setting("noise", "auto", "Whether drawings must be redrawn exactly, or were made by hand.", NOISE_CHOICES),
        Setting("w", 1.0, "The cost of learning: what a line of the library costs.", parse=number(0, 1e6)),
        Setting("method", "improved", "Whether to go on from the greedy loop's answer.", ("improved", "greedy")),
        Setting("fuzz", 0.1, "How far prefixes may differ in an Or node, as a share of size.", parse=number(0, 0.5)),
        Setting("novelty", 0.9, "The share of samples that try a part in a new setting.", parse=number(0, 1)),
    ]


@hookimpl
def upsynth_example() -> Dataset:
    return faces("high")


@hookimpl
def upsynth_context(dataset: Dataset, settings: Settings) -> Context:
    programs = distinct_programs(dataset.observations, settings["tolerance"]) if is_paper(settings) else ()
    return Context(programs, pages_in(dataset), _is_freehand(dataset, settings))


def _is_freehand(dataset: Dataset, settings: Settings) -> bool:
    """Returns whether to use the graded noise model.

    By default only recordings of a pen get it, so that designed drawings never lose detail.
    """
    asks_for_exact = is_paper(settings) or settings["tolerance"] is not None
    if settings["noise"] == "graded" and asks_for_exact:
        raise InputError("noise=graded learns its own tolerance, and needs grammar=extended; remove the other setting")
    if settings["noise"] != "auto" or asks_for_exact:
        return bool(settings["noise"] == "graded")
    drawings = [observation.value for observation in dataset.observations]
    return source_of(dataset).pen_recordings.issuperset(drawings) and not look_exact(drawings)


@hookimpl
def upsynth_propose(
    objective: Objective, values: Sequence[Drawing], budget: TimeBudget, seed: int
) -> Iterable[Proposal]:
    if is_paper(objective.settings):
        return paper_search.propose(objective, values, budget)
    propose = freehand_search.propose if objective.context.freehand else exact_search.propose
    return propose(objective, values, budget, seed)


@hookimpl
def upsynth_infer(objective: Objective, program: Node, value: Drawing) -> Iterable[Any]:
    if objective.context.freehand:
        return [freehand_search.infer(objective, program, value)]
    search = paper_search if is_paper(objective.settings) else exact_search
    return [search.infer(objective, program.args[0], value)]


@hookimpl
def upsynth_show(model: Model) -> str:
    return results.text(results.analysis_of(model).solution)


@hookimpl
def upsynth_show_input(model: Model, hidden: Any) -> Any:
    return program_json(results.program_of(model, hidden))


@hookimpl
def upsynth_details(model: Model) -> Details:
    return results.details(model)


@hookimpl
def upsynth_view(model: Model) -> Sequence[Section]:
    return view.sections(model)


@hookimpl
def upsynth_sample(model: Model, rng: Random) -> Drawing:
    analysis = results.analysis_of(model)
    return analysis.solution.draw(analysis.sample(rng, model.settings["novelty"]))


@hookimpl
def upsynth_commands() -> Typer:
    from upsynth_library.commands import app

    return app
