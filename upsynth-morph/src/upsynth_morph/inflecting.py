"""The functions `inflect`, `segment` and `derive`, which apply a learned model to a table of word forms.

For the lexeme "walk" and the tag "past", `inflect` fills in the form "walked", `segment` cuts it into "walk + ed", and
`derive` lists the steps from the stem to the form. `hidden` is a lexeme's hidden input, that is, its stem.
"""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from upsynth import InputError, Model, Settings, plain
from upsynth_morph.analysing import Analysis, FormAnalyser
from upsynth_morph.drawing import segmented
from upsynth_morph.filling import fill_table
from upsynth_morph.grammars import NO_TAGS, Inflector, Step, inflector, learned_stems
from upsynth_morph.lexicon import WORD_LIST, Lexeme, Lexicon
from upsynth_morph.reading import read
from upsynth_morph.sounds import join
from upsynth_morph.writing import lines_of, written

READING_SETTINGS = ("layout", "lemma", "form", "tags", "header", "sheet", "encoding")
"""The settings that may differ from those with which the model was learned."""
_Cell = tuple[Lexeme, Any, str]
"""A lexeme, its hidden input, and one of its tags."""


class Result(NamedTuple):
    """A table as text, and notes on how its file was read and what could not be done. `cells` is for `--json`."""

    text: str
    notes: Sequence[str]
    cells: Sequence[Mapping[str, Any]] = ()


def inflect(model: Model, path: Any, settings: Mapping[str, Any] | None = None) -> Result:
    """Fills the empty cells of a file or DataFrame. `settings` say how to read it, if not as the training table."""
    settings = _reading_settings(model, settings)
    if model.context.layout == WORD_LIST:
        raise InputError(NO_TAGS)
    filled = fill_table(model, path, settings)
    return Result(filled.text, filled.notes, filled.cells)


def segment(model: Model, path: Any, settings: Mapping[str, Any] | None = None) -> Result:
    """Returns a line for each form: its lemma, the form cut into stem and affixes, and its tag.

    An exception stays whole. Forms in one column with no header have no tags, so each gets its likeliest analysis.
    """
    dataset = read([path], _reading_settings(model, settings), model.context)
    rules, rows = inflector(model), []
    lexemes = [observation.value for observation in dataset.observations]
    lacks_tags = dataset.source.layout == WORD_LIST and model.context.layout != WORD_LIST
    analysed = _with_tags(model, lexemes) if lacks_tags else ((lexeme, rules.analyse(lexeme)) for lexeme in lexemes)
    for lexeme, hidden in analysed:
        for tag, form in lexeme.forms.items():
            pieces = [morph.segments for morph in segmented(rules, lexeme, hidden, tag)] if tag else []
            cut = " + ".join(join(piece, model.context.sounds) for piece in pieces or [form])
            rows.append((lexeme.lemma, cut, tag))
    return Result(lines_of(dict.fromkeys(rows)), dataset.notes)


def _with_tags(model: Model, words: Iterable[Lexeme]) -> Iterator[tuple[Lexeme, Any]]:
    """Gives each untagged word its likeliest lemma, tag and stem. They are empty if the rules cannot give the word."""
    analyser = FormAnalyser(model)
    for word in words:
        (lemma, tag, _), hidden = next(iter(analyser.ranked(word)), (Analysis("", "", 0), None))
        yield Lexeme(lemma, {tag: next(iter(word.forms.values()))}), hidden


def derive(model: Model, what: Any = None, settings: Mapping[str, Any] | None = None) -> Result:
    """Shows step by step how forms are made from their stems.

    `what` is a file or a DataFrame, whose empty cells are derived too; or a form or lemma of the training table; or
    None for the whole training table.
    """
    settings = _reading_settings(model, settings)
    notes: Sequence[str] = []
    if what is None or (isinstance(what, str) and not os.path.exists(what)):  # noqa: PTH110
        asked = _learned_cells(model, what)
    else:
        asked, notes = _cells_in_file(model, what, settings)
    cells, lines = [_derivation(inflector(model), model.context, *cell) for cell in asked], []
    for cell in cells:
        width = max(len(step["form"]) for step in cell["steps"])
        lines.append(f"{cell['form']}   {cell['lexeme']}, {cell['tag']}")
        lines += [f"    {step['form']:{width}}   {step['rule']}" for step in cell["steps"]]
    return Result("".join(plain(line) + "\n" for line in lines), notes, cells)


def _learned_cells(model: Model, name: str | None) -> list[_Cell]:
    """Returns the training table's cells that have this form, or else this lemma. None stands for every cell."""
    word, cells = name and unicodedata.normalize("NFC", name), []
    for lexeme, hidden in learned_stems(model):
        tags = [tag for tag in lexeme.forms if word is None or word == written(lexeme, tag, model.context)]
        if not tags and word == lexeme.lemma:
            tags = list(lexeme.forms)
        cells += [(lexeme, hidden, tag) for tag in tags]
    if not cells:
        raise InputError(f"{name!r} is neither a file nor a form or lemma that the model was learned from")
    return cells


def _cells_in_file(model: Model, path: Any, settings: Settings) -> tuple[list[_Cell], Sequence[str]]:
    """Returns the cells of a file that have a form or can be filled, and notes on how it was read."""
    rules = inflector(model)
    if model.context.layout == WORD_LIST:
        dataset = read([path], settings, model.context)
        words = (observation.value for observation in dataset.observations)
        return [(word, rules.analyse(word), tag) for word in words for tag in word.forms], dataset.notes
    filled, stems, cells = fill_table(model, path, settings), dict(learned_stems(model)), []
    for lexeme, tags in filled.lexemes:
        hidden = stems.get(lexeme) or rules.analyse(lexeme)
        cells += [(lexeme, hidden, tag) for tag in tags]
    return cells, filled.notes


def _derivation(rules: Inflector, lexicon: Lexicon, lexeme: Lexeme, hidden: Any, tag: str) -> dict[str, Any]:
    """Returns one cell's steps as JSON. If the rules do not give its form, a last step says where that comes from."""
    steps = list(rules.steps(lexeme, hidden, tag))
    regular = tuple(segment for morph in rules.morphs(lexeme, hidden, tag) for segment in morph.segments)
    if tag in lexeme.forms:
        form, origin = lexeme.forms[tag], "an exception"
    else:
        form, _, source = rules.guesses(lexeme, [tag])[tag][0]
        origin = f"by {source}" if source else ""
    if form != regular and origin:
        steps.append(Step(join(form, lexicon.sounds), origin))
    text = written(lexeme, tag, lexicon) or join(form, lexicon.sounds)
    return {"lexeme": lexeme.lemma, "tag": tag, "form": text, "steps": [step._asdict() for step in steps]}


def _reading_settings(model: Model, given: Mapping[str, Any] | None) -> Settings:
    """Returns the model's settings, with the given ones checked and put in their place."""
    inflector(model)  # It refuses a model of another domain.
    given = given or {}
    if others := sorted(set(given).difference(READING_SETTINGS)):
        raise InputError(f"{others[0]} cannot be set here; only {', '.join(READING_SETTINGS)} can")
    checked = model.domain.resolve(given)
    return {**model.settings, **{name: checked[name] for name in given}}
