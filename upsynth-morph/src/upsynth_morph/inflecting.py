"""Using a model on a table: filling its empty cells, cutting its forms into morphs, and deriving them."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import Any, NamedTuple

from attrs import evolve

from upsynth import InputError, Model, Settings, plain, read_tables
from upsynth_morph.analysing import Analysis, FormAnalyser
from upsynth_morph.drawing import segmented
from upsynth_morph.grammars import NO_TAGS, Guess, Inflector, Step, inflector
from upsynth_morph.lexicon import WORD_LIST, Lexeme, Lexicon
from upsynth_morph.reading import LexemeReader, by_lexeme, read
from upsynth_morph.sounds import join
from upsynth_morph.tables.entries import DEFECTIVE
from upsynth_morph.tables.layouts import lay_out
from upsynth_morph.tables.starred import has_starred
from upsynth_morph.tags import features
from upsynth_morph.wording import counted, some
from upsynth_morph.writing import FormWriter, as_typed, lines_of, written

READING_SETTINGS = ("layout", "lemma", "form", "tags", "header", "sheet", "encoding")
LEAST_PROBABILITY = 0.005
"""An alternative that is less likely is not listed, unless the rules give it."""


class Result(NamedTuple):
    """A table as text, and notes on how its file was read and what could not be done. `cells` is for `--json`."""

    text: str
    notes: Sequence[str]
    cells: Sequence[Mapping[str, Any]] = ()


def inflect(model: Model, path: Any, settings: Mapping[str, Any] | None = None) -> Result:
    """A file or DataFrame with its empty cells filled. `settings` say how to read it, if not as the model's data."""
    how = _settings(model, settings or {})
    if model.context.layout == WORD_LIST:
        raise InputError(NO_TAGS)
    return _fill(model, path, how).result


class _Filled(NamedTuple):
    """`rows` has each lexeme, with any forms of it that were learned, and its tags that now have a form."""

    result: Result
    rows: list[tuple[Lexeme, list[str]]]


def _fill(model: Model, path: Any, how: Settings) -> _Filled:
    lexicon, wholes = model.context, []
    (table, *others), notes = read_tables([path], how, is_new=True)
    if others:
        raise InputError("holds several tables; give one file", path)
    (layout,) = lay_out([table], how, lexicon)
    reader, groups = LexemeReader(lexicon.sounds, lexicon, [layout]), list(by_lexeme(layout.entries))
    lexemes = [reader.lexemes(entries)[0] for entries in groups]
    filler, columns = _Filler(model, lexemes), set(lexicon.columns)
    rows = {row.line: as_typed(row) for row in table.rows}
    tags = {tag for entry in layout.entries for tag in entry.tags}
    new_features = _new_features(tags, lexicon)
    refused = set() if lexicon.guesses_new_features else {tag for tag in tags if features(tag) & new_features.keys()}
    left: list[str] = []
    filled = []
    for entries, lexeme in zip(groups, lexemes, strict=True):
        empty = [
            (entry.line, column, tag)
            for entry in entries
            for column, tag, text in zip(entry.columns, entry.tags, entry.texts, strict=True)
            if not text and (layout.kind == "triples" or tag in columns)
            if not any(cell == DEFECTIVE or has_starred(cell) for cell in rows[entry.line][column : column + 1])
        ]
        whole, found = filler.fill(lexeme, list(dict.fromkeys(tag for _, _, tag in empty if tag not in refused)))
        wholes.append((whole, [*lexeme.forms, *found]))
        left += [f"line {line} ({entries[0].lemma}, {tag})" for line, _, tag in empty if tag not in found]
        for line, column, tag in (place for place in empty if place[2] in found):
            rows[line] += [""] * (column + 1 - len(rows[line]))
            rows[line][column] = found[tag][0]["form"]
            filled.append(
                {
                    "line": line,
                    "lexeme": entries[0].lemma,
                    "tag": tag,
                    "form": rows[line][column],
                    "alternatives": found[tag],
                }
            )
    notes += [*layout.notes, *reader.notes()]
    if unseen := sorted(tags - columns - refused):
        notes.append(f"the model has seen no form of {some(unseen)}")
    if new_features:
        named = [f"{name} (did you mean {near}?)" if near else name for name, near in new_features.items()]
        notes.append(f"the model has no rule for a feature that its table lacks: {some(named)}")
    if left:
        notes.append(f"{counted(len(left), 'cell')} left empty, for want of a form or a rule to go by: {some(left)}")
    return _Filled(Result(lines_of(rows.values(), table.separator or "\t", table.quotes), notes, filled), wholes)


def _new_features(tags: Iterable[str], lexicon: Lexicon) -> dict[str, str | None]:
    """Maps each feature that the model's table lacks to the known feature that it may be a slip for, if any."""
    known = {feature for tag in lexicon.columns for feature in features(tag)}
    by_folded = {feature.casefold(): feature for feature in sorted(known)}
    # A nested feature such as ABL(PL) is only a new pairing, if both of its parts are known.
    new = sorted({feature for tag in tags for feature in features(tag) if "(" not in feature} - known)
    nearest = (get_close_matches(feature.casefold(), by_folded, 1) for feature in new)
    return {feature: by_folded[near[0]] if near else None for feature, near in zip(new, nearest, strict=True)}


def segment(model: Model, path: Any, settings: Mapping[str, Any] | None = None) -> Result:
    """Lines of lemma, the form cut into morphs, and tags. An exception stays whole.

    Forms in one column with no header have no tags, so each gets its likeliest analysis.
    """
    dataset = read([path], _settings(model, settings or {}), model.context)
    rules, rows = inflector(model), []
    lexemes = [observation.value for observation in dataset.observations]
    lacks_tags = dataset.source.layout == WORD_LIST and model.context.layout != WORD_LIST
    for lexeme, hidden in (
        _with_tags(model, lexemes) if lacks_tags else zip(lexemes, map(rules.analyse, lexemes), strict=True)
    ):
        for tag, form in lexeme.forms.items():
            pieces = [morph.segments for morph in segmented(rules, lexeme, hidden, tag)] if tag else []
            rows.append(
                (lexeme.lemma, " + ".join(join(piece, model.context.sounds) for piece in pieces or [form]), tag)
            )
    return Result(lines_of(dict.fromkeys(rows)), dataset.notes)


def _with_tags(model: Model, words: Iterable[Lexeme]) -> Iterator[tuple[Lexeme, Any]]:
    """Gives each untagged word its likeliest lemma, tag and stem. They are empty if the rules cannot give the word."""
    analyser = FormAnalyser(model)
    for word in words:
        (lemma, tag, _), hidden = next(iter(analyser.ranked(word)), (Analysis("", "", 0), None))
        yield Lexeme(lemma, {tag: next(iter(word.forms.values()))}), hidden


def derive(model: Model, what: Any = None, settings: Mapping[str, Any] | None = None) -> Result:
    """Forms step by step: a file's or DataFrame's, empty cells too; a learned form or lemma; or all learned ones."""
    how, rules, lexicon = _settings(model, settings or {}), inflector(model), model.context
    learned = list(zip((observation.value for observation in model.observations), model.inputs, strict=True))
    asked: list[tuple[Lexeme, Any, str]] = []
    notes: Sequence[str] = []
    if what is None or (isinstance(what, str) and not os.path.exists(what)):  # noqa: PTH110
        word = what and unicodedata.normalize("NFC", what)
        for lexeme, hidden in learned:
            tags = [tag for tag in lexeme.forms if word in (None, written(lexeme, tag, lexicon))]
            asked += [(lexeme, hidden, tag) for tag in tags or (lexeme.forms if word == lexeme.lemma else ())]
        if not asked:
            raise InputError(f"{what!r} is neither a file nor a form or lemma that the model was learned from")
    elif lexicon.layout == WORD_LIST:
        dataset = read([what], how, lexicon)
        words = (observation.value for observation in dataset.observations)
        asked, notes = [(word, rules.analyse(word), tag) for word in words for tag in word.forms], dataset.notes
    else:
        filled, stems = _fill(model, what, how), dict(learned)
        for lexeme, tags in filled.rows:
            hidden = stems.get(lexeme) or rules.analyse(lexeme)
            asked += [(lexeme, hidden, tag) for tag in tags]
        notes = filled.result.notes
    cells = [_derivation(rules, lexicon, *cell) for cell in asked]
    lines = []
    for cell in cells:
        width = max(len(step["form"]) for step in cell["steps"])
        lines += [
            f"{cell['form']}   {cell['lexeme']}, {cell['tag']}",
            *(f"    {step['form']:{width}}   {step['rule']}" for step in cell["steps"]),
        ]
    return Result("".join(plain(line) + "\n" for line in lines), notes, cells)


def _derivation(rules: Inflector, lexicon: Lexicon, lexeme: Lexeme, hidden: Any, tag: str) -> dict[str, Any]:
    """One cell's steps. If the form is not what the rules give, a last step says where it comes from."""
    steps = list(rules.steps(lexeme, hidden, tag))
    made = tuple(segment for morph in rules.morphs(lexeme, hidden, tag) for segment in morph.segments)
    form, _, source = (
        Guess(lexeme.forms[tag], 1, "an exception") if tag in lexeme.forms else rules.guesses(lexeme, [tag])[tag][0]
    )
    if form != made and source:
        steps.append(Step(join(form, lexicon.sounds), source if tag in lexeme.forms else f"by {source}"))
    text = written(lexeme, tag, lexicon) or join(form, lexicon.sounds)
    return {"lexeme": lexeme.lemma, "tag": tag, "form": text, "steps": [step._asdict() for step in steps]}


def _settings(model: Model, given: Mapping[str, Any]) -> Settings:
    if not isinstance(model.context, Lexicon):
        raise InputError(f"the model is of the domain {model.domain.name!r}, not morph")
    if others := sorted(set(given).difference(READING_SETTINGS)):
        raise InputError(f"{others[0]} cannot be set here; only {', '.join(READING_SETTINGS)} can")
    checked = model.domain.resolve(given)
    return {**model.settings, **{name: checked[name] for name in given}}


class _Filler:
    """Fills empty cells. A lexeme that the model was learned from keeps its own forms, even the exceptions."""

    def __init__(self, model: Model, lexemes: Sequence[Lexeme]) -> None:
        self._lexicon: Lexicon = model.context
        self._rules = inflector(model)
        self._write = FormWriter(lexemes, self._lexicon, (observation.value for observation in model.observations))
        self._learned: dict[str, list[Lexeme]] = {}
        for lexeme in (observation.value for observation in model.observations):
            for name in self._names(lexeme):
                self._learned.setdefault(name, []).append(lexeme)

    def fill(self, lexeme: Lexeme, tags: Sequence[str]) -> tuple[Lexeme, dict[str, list[dict[str, Any]]]]:
        """Returns the lexeme with any forms of it that were learned, and the alternatives for each tag."""
        if lexeme.forms and not self._lexicon.cited:
            lexeme = evolve(lexeme, citation=None)
        whole = self._with_learned_forms(lexeme)
        alike = {features(tag): tag for tag in whole.forms}
        twins = {tag: alike[features(tag)] for tag in tags if tag not in whole.forms and features(tag) in alike}
        whole = evolve(whole, forms={**whole.forms, **{tag: whole.forms[twin] for tag, twin in twins.items()}})
        found = {tag: [Guess(whole.forms[tag], 1.0, "the learned table")] for tag in tags if tag in whole.forms}
        typed = whole.written if self._is_spelled(lexeme) else {}
        return whole, {
            tag: [
                {
                    "form": typed.get(tag) or self._write(form, lexeme),
                    "probability": round(share, 4),
                    "source": source or "the rules",
                }
                for rank, (form, share, source) in enumerate(guesses)
                if not rank or (form and (share >= LEAST_PROBABILITY or not source))
            ]
            for tag, guesses in {
                **found,
                **self._rules.guesses(whole, [tag for tag in tags if tag not in found]),
            }.items()
        }

    def _is_spelled(self, lexeme: Lexeme) -> bool:
        return self._lexicon.sounds == "cmudict" and bool(lexeme.written or not lexeme.forms)

    def _names(self, lexeme: Lexeme) -> list[str]:
        """The names under which a learned lexeme is found: its lemma and, in a wide table, any of its forms."""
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
