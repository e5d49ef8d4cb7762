"""Using a model on a table: filling its empty cells, and cutting its forms into morphs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from attrs import evolve

from upsynth import InputError, Model, Settings
from upsynth_morph.analysis import inflector
from upsynth_morph.drawing import cut
from upsynth_morph.layouts import Cell, lay_out
from upsynth_morph.lexicon import Lexeme, Lexicon
from upsynth_morph.reading import LexemeReader, by_lexeme, read
from upsynth_morph.sounds import join
from upsynth_morph.tables import read_table
from upsynth_morph.tags import features
from upsynth_morph.wording import counted, some
from upsynth_morph.writing import Speller, lines_of, written

READING_SETTINGS = ("layout", "header", "encoding")


class Result(NamedTuple):
    """A table as text, and notes on how its file was read and what could not be done."""

    text: str
    notes: Sequence[str]


def inflect(model: Model, path: str | PathLike[str], settings: Mapping[str, Any] | None = None) -> Result:
    """The table at `path` with its empty cells filled. `settings` say how to read it, if not as the model's data."""
    how, lexicon = _settings(model, settings or {}), model.context
    table = read_table(Path(path), how["encoding"], is_new=True)
    layout = lay_out(table, how, lexicon)
    usual = {features(tag): tag for tag in reversed(lexicon.columns)}
    names = {tag: usual.get(features(tag), tag) for tag in {cell.tag for cell in layout.cells} - {*lexicon.columns}}
    given = [evolve(cell, tag=names.get(cell.tag, cell.tag)) for cell in layout.cells]
    reader, groups = LexemeReader(lexicon.sounds, lexicon), list(by_lexeme(given))
    lexemes = [reader.lexemes(cells, layout.kind == "triples")[0] for cells in groups]
    filler = _Filler(model, lexemes)
    rows = {row.line: list(row.typed) for row in table.rows}
    left: list[Cell] = []
    for cells, lexeme in zip(groups, lexemes, strict=True):
        empty = [cell for cell in cells if not cell.text and (layout.kind == "triples" or cell.tag in lexicon.columns)]
        found = filler.fill(lexeme, list(dict.fromkeys(cell.tag for cell in empty))) if empty else {}
        left += [cell for cell in empty if cell.tag not in found]
        for cell in (cell for cell in empty if cell.tag in found):
            rows[cell.line] += [""] * (cell.column + 1 - len(rows[cell.line]))
            rows[cell.line][cell.column] = found[cell.tag]
    notes = [*layout.notes, *reader.notes()]
    if unseen := sorted({cell.tag for cell in given}.difference(lexicon.columns)):
        notes.append(f"the model has seen no form of {some(unseen)}")
    if left:
        places = some([f"line {cell.line} ({cell.lemma}, {cell.tag})" for cell in left])
        notes.append(f"{counted(len(left), 'cell')} left empty, for want of a form or a rule to go by: {places}")
    return Result(lines_of(rows.values(), table.separator), notes)


def segment(model: Model, path: str | PathLike[str], settings: Mapping[str, Any] | None = None) -> Result:
    """Lines of lemma, the form cut into morphs, and tags. An exception stays whole."""
    dataset = read([Path(path)], _settings(model, settings or {}), model.context)
    rules, rows = inflector(model), []
    for lexeme in (each.value for each in dataset.observations):
        hidden = rules.analyse(lexeme)
        for tag, form in lexeme.forms.items():
            pieces = [morph.segments for morph in cut(rules, lexeme, hidden, tag)] or [form]
            rows.append((lexeme.lemma, " + ".join(join(piece, model.context.sounds) for piece in pieces), tag))
    return Result(lines_of(dict.fromkeys(rows)), dataset.notes)


def _settings(model: Model, given: Mapping[str, Any]) -> Settings:
    if not isinstance(model.context, Lexicon):
        raise InputError(f"the model is of the domain {model.domain.name!r}, not morph")
    if others := sorted(set(given).difference(READING_SETTINGS)):
        raise InputError(f"{others[0]} cannot be set here; only {', '.join(READING_SETTINGS)} can")
    checked = model.domain.resolve(given)
    return {**model.settings, **{name: checked[name] for name in given}}


class _Filler:
    """A lexeme that the model was learned from keeps its forms, exceptions too. The rules give all others."""

    def __init__(self, model: Model, lexemes: Sequence[Lexeme]) -> None:
        self._lexicon: Lexicon = model.context
        self._rules, self._spell = inflector(model), Speller(lexemes, self._lexicon)
        self._learned: dict[str, list[Lexeme]] = {}
        for lexeme in (each.value for each in model.observations):
            for name in self._names(lexeme):
                self._learned.setdefault(name, []).append(lexeme)

    def fill(self, lexeme: Lexeme, tags: Sequence[str]) -> dict[str, str]:
        if lexeme.forms and not self._lexicon.cited:
            lexeme = evolve(lexeme, citation=None)
        whole = self._with_learned_forms(lexeme)
        alike = {features(tag): tag for tag in whole.forms}
        twins = {tag: alike[features(tag)] for tag in tags if tag not in whole.forms and features(tag) in alike}
        whole = evolve(whole, forms={**whole.forms, **{tag: whole.forms[twin] for tag, twin in twins.items()}})
        found = self._rules.inflect(whole, [tag for tag in tags if tag not in whole.forms])
        spelled = {tag: self._spell(form, lexeme) for tag, form in {**found, **whole.forms}.items() if tag in tags}
        return {
            tag: whole.written.get(tag, text) if self._is_spelled(lexeme) else text for tag, text in spelled.items()
        }

    def _is_spelled(self, lexeme: Lexeme) -> bool:
        return self._lexicon.sounds == "cmudict" and bool(lexeme.written or not lexeme.forms)

    def _names(self, lexeme: Lexeme) -> list[str]:
        """A row of a wide table has no lemma, and goes by any of its forms."""
        forms = lexeme.forms if self._lexicon.layout == "wide" else ()
        return list(dict.fromkeys([lexeme.lemma, *(written(lexeme, tag, self._lexicon) for tag in forms)]))

    def _with_learned_forms(self, lexeme: Lexeme) -> Lexeme:
        for known in self._learned.get(lexeme.lemma, ()):
            shared = lexeme.forms.keys() & known.forms.keys()
            same = all(
                known.forms[tag] == lexeme.forms[tag] or known.written.get(tag, 0) == lexeme.written.get(tag)
                for tag in shared
            )
            if same and (shared or (known.lemma == lexeme.lemma and self._lexicon.layout == "triples")):
                forms, texts = {**lexeme.forms, **known.forms}, {**known.written, **lexeme.written}
                return Lexeme(lexeme.lemma, forms, known.citation or lexeme.citation, texts)
        return lexeme
