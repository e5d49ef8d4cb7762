"""The rules of inflection, from a table of word forms.

This module registers the domain `morph`, whose `upsynth_*` hooks the core calls by name. An observation is a `Lexeme`
(one word's forms, such as walk, walks, walked), its hidden input is its stem, and a program is a set of inflection
rules. Most hooks forward to the grammar that the settings choose, which `hooks_for` looks up.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any

from attrs import evolve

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
    table_settings,
)
from upsynth_morph import drawing, reading, writing
from upsynth_morph.grammars import GRAMMARS, hooks_for, inflector, saved_types
from upsynth_morph.lexicon import WORD_LIST, Lexeme, Lexicon
from upsynth_morph.sounds import SOUNDS

if TYPE_CHECKING:
    from typer import Typer

MOST_FOLDS = 20


@hookimpl
def upsynth_grammar(settings: Settings, context: Lexicon) -> Sketch:
    return hooks_for(settings, context).sketch(context)


@hookimpl
def upsynth_denotation(settings: Settings, context: Lexicon) -> Denotation:
    return hooks_for(settings, context).meanings(context)


@hookimpl
def upsynth_noise_model(settings: Settings, context: Lexicon) -> NoiseModel:
    return hooks_for(settings, context).noise_model(context)


@hookimpl
def upsynth_input_prior(settings: Settings, context: Lexicon) -> Prior:
    return hooks_for(settings, context).input_prior(context)


@hookimpl
def upsynth_settings() -> Sequence[Setting]:
    return [
        Setting("grammar", GRAMMARS[0], "The kind of rules to learn.", GRAMMARS),
        Setting("stems", None, "Stems that are known, by lexeme, as in bunt=bund,rat=rad."),
        Setting("affixes", None, "Affixes that are known, by features, as in plural=-e,PST;PTCP=ge-."),
        Setting("rules", None, "A file of rules to keep or forbid, as `upsynth morph export --format rules` writes."),
        Setting(
            "folds", 0, "Also give the accuracy on held-out forms, by cross-validation in so many folds.", parse=_folds
        ),
        Setting("sounds", None, "How a form is read: by default as letters, and the example by cmudict.", SOUNDS),
        Setting(
            "layout",
            "auto",
            "Lines of lemma, form and tags; a row a lexeme; or words with no tags.",
            ("auto", "triples", "wide", WORD_LIST),
        ),
        Setting("ignore", "auto", "A wide table's columns that are not forms, by heading or number (1,5), or none."),
        *table_settings("lemma", "form", "tags", numbers=False),
    ]


def _folds(text: Any) -> int:
    if (count := int(text)) != 0 and not 2 <= count <= MOST_FOLDS:
        raise ValueError(f"give a number from 2 to {MOST_FOLDS}")
    return count


@hookimpl
def upsynth_types() -> Sequence[type]:
    return [Lexeme, Lexicon, *saved_types()]


@hookimpl
def upsynth_migrate(model: Model) -> Model:
    from upsynth_morph.extended.migration import migrate

    return migrate(model)


@hookimpl
def upsynth_read(paths: Sequence[Path], settings: Settings, context: Lexicon | None) -> Dataset:
    return reading.read(paths, settings, context)


@hookimpl
def upsynth_example(settings: Settings) -> Dataset:
    return reading.example(settings)


@hookimpl
def upsynth_context(dataset: Dataset, settings: Settings) -> Lexicon:
    """Describes the whole table, after checking that the settings suit it. The reader may have begun this already."""
    lexemes = [observation.value for observation in dataset.observations]
    lexicon = dataset.source or reading.lexicon_of(lexemes, settings["sounds"] or "letters")
    if settings["rules"] and settings["grammar"] != "extended":
        raise InputError("the setting rules needs grammar=extended")
    if settings["layout"] == WORD_LIST:
        if not reading.allow_word_list(settings):
            raise InputError("a word list is learned with grammar=extended, and without stems, affixes, rules or folds")
        if any(len(lexeme.forms) > 1 or lexeme.citation for lexeme in lexemes):
            raise InputError("in a word list, each Lexeme must have one form and no citation")
        lexicon = evolve(lexicon, layout=WORD_LIST)
    own = hooks_for(settings, lexicon).own_context(dataset, lexicon, settings)
    return evolve(lexicon, own=own, guesses_new_features=False)


@hookimpl
def upsynth_propose(
    objective: Objective, values: Sequence[Lexeme], budget: TimeBudget, seed: int, lane: int
) -> Iterable[Proposal]:
    return hooks_for(objective.settings, objective.context).propose(objective, values, budget, seed, lane)


@hookimpl
def upsynth_train(
    objective: Objective, values: Sequence[Lexeme], trace: Any, budget: TimeBudget, seed: int, lane: int, lanes: int
) -> Any:
    """Trains the predictors that help the extended grammar to inflect new words. The other grammars have none."""
    if objective.settings["grammar"] != "extended" or objective.context.layout == WORD_LIST:
        return None
    from upsynth_morph.extended.prediction.training import train

    return train(objective, values, trace, budget, seed, lane, lanes)


@hookimpl
def upsynth_infer(objective: Objective, program: Node, value: Lexeme) -> Iterable[Any]:
    return hooks_for(objective.settings, objective.context).infer(objective, program, value)


@hookimpl
def upsynth_show(model: Model) -> str:
    return inflector(model).program_text()


@hookimpl
def upsynth_show_input(model: Model, hidden: Any) -> str:
    return inflector(model).stem_text(hidden)


@hookimpl
def upsynth_details(model: Model) -> Details:
    return drawing.details(model)


@hookimpl
def upsynth_view(model: Model) -> Sequence[Section]:
    return drawing.view(model)


@hookimpl
def upsynth_sample(model: Model, rng: Random) -> Lexeme:
    return inflector(model).sample(rng)


@hookimpl
def upsynth_write(model: Model, values: Sequence[Lexeme]) -> Mapping[str, bytes]:
    return {"samples.tsv": writing.table_of(values, model.context).encode()}


@hookimpl
def upsynth_commands() -> Typer:
    from upsynth_morph.commands import app

    return app
