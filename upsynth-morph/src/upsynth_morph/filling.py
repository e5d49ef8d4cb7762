"""Fills the empty cells of a table of word forms, by a learned model. This is the work of `upsynth morph inflect`.

A lexeme is one word with all its forms, and a tag such as "past" names one of its cells. If the lexeme was in the
training table, its cell gets the form that it had there, even an irregular one. Otherwise the model guesses the form.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import Any, NamedTuple

from attrs import evolve

from upsynth import InputError, Model, Settings, read_tables
from upsynth_morph.grammars import Guess, inflector
from upsynth_morph.lexicon import Lexeme, Lexicon
from upsynth_morph.reading import LexemeReader, by_lexeme
from upsynth_morph.tables.entries import DEFECTIVE, Entry
from upsynth_morph.tables.layouts import lay_out
from upsynth_morph.tables.starred import has_starred
from upsynth_morph.tags import features
from upsynth_morph.wording import counted, some
from upsynth_morph.writing import FormWriter, as_typed, lines_of, written

LEAST_PROBABILITY = 0.005
"""An alternative form that is less likely is not listed, unless the rules give it."""


class FilledTable(NamedTuple):
    text: str
    notes: list[str]
    cells: list[dict[str, Any]]
    """The cells that were filled, as `--json` lists them."""
    lexemes: list[tuple[Lexeme, list[str]]]
    """Each lexeme, merged with its row of the training table, and its tags that now have a form."""


def fill_table(model: Model, path: Any, settings: Settings) -> FilledTable:
    """Reads a file or a DataFrame, and fills every empty cell that it can. The other cells stay as they were typed."""
    lexicon: Lexicon = model.context
    (table, *others), notes = read_tables([path], settings, is_new=True)
    if others:
        raise InputError("holds several tables; give one file", path)
    (layout,) = lay_out([table], settings, lexicon)
    reader, groups = LexemeReader(lexicon.sounds, lexicon, [layout]), list(by_lexeme(layout.entries))
    lexemes = [reader.lexemes(entries)[0] for entries in groups]
    tags = {tag for entry in layout.entries for tag in entry.tags}
    refused, tag_notes = _check_tags(tags, lexicon)
    # In a wide table, a column that the model lacks is not a request for forms.
    wanted = tags if layout.kind == "triples" else tags.intersection(lexicon.columns)

    filler, rows = _Filler(model, lexemes), {row.line: as_typed(row) for row in table.rows}
    cells, merged_lexemes, left_empty = [], [], []
    for entries, lexeme in zip(groups, lexemes, strict=True):
        lemma, empty = entries[0].lemma, list(_empty_cells(entries, wanted, rows))
        merged, found = filler.fill(lexeme, list(dict.fromkeys(tag for _, _, tag in empty if tag not in refused)))
        merged_lexemes.append((merged, [*lexeme.forms, *found]))
        for line, column, tag in empty:
            if tag not in found:
                left_empty.append(f"line {line} ({lemma}, {tag})")
                continue
            rows[line] += [""] * (column + 1 - len(rows[line]))
            rows[line][column] = form = found[tag][0]["form"]
            cells.append({"line": line, "lexeme": lemma, "tag": tag, "form": form, "alternatives": found[tag]})
    notes += [*layout.notes, *reader.notes(), *tag_notes]
    if left_empty:
        count = counted(len(left_empty), "cell")
        notes.append(f"{count} left empty, for want of a form or a rule to go by: {some(left_empty)}")
    return FilledTable(lines_of(rows.values(), table.separator or "\t", table.quotes), notes, cells, merged_lexemes)


def _empty_cells(
    entries: Sequence[Entry], tags: Collection[str], rows: Mapping[int, Sequence[str]]
) -> Iterator[tuple[int, int, str]]:
    """Yields the line, column and tag of each cell to fill. It skips those marked as not occurring, such as *goed."""
    for entry in entries:
        for column, tag, text in zip(entry.columns, entry.tags, entry.texts, strict=True):
            typed = rows[entry.line][column] if column < len(rows[entry.line]) else ""
            if not text and tag in tags and typed != DEFECTIVE and not has_starred(typed):
                yield entry.line, column, tag


def _check_tags(tags: set[str], lexicon: Lexicon) -> tuple[set[str], list[str]]:
    """Returns the tags that must stay empty since they have a feature that training lacked, and notes on new tags."""
    known = {feature for tag in lexicon.columns for feature in features(tag)}
    # A nested feature such as ABL(PL) is only a new pairing, if both of its parts are known.
    new = {feature for tag in tags for feature in features(tag) if "(" not in feature} - known
    refused = set() if lexicon.guesses_new_features else {tag for tag in tags if features(tag) & new}
    notes = []
    if unseen := sorted(tags.difference(lexicon.columns, refused)):
        notes.append(f"the model has seen no form of {some(unseen)}")
    if new:
        by_lower_case, named = {feature.casefold(): feature for feature in sorted(known)}, []
        for feature in sorted(new):
            near = get_close_matches(feature.casefold(), by_lower_case, 1)
            named.append(f"{feature} (did you mean {by_lower_case[near[0]]}?)" if near else feature)
        notes.append(f"the model has no rule for a feature that its table lacks: {some(named)}")
    return refused, notes


class _Filler:
    """Finds the forms for the empty cells of one lexeme at a time. `lexemes` show how new forms should be written."""

    def __init__(self, model: Model, lexemes: Sequence[Lexeme]) -> None:
        self._lexicon: Lexicon = model.context
        self._rules = inflector(model)
        learned = [observation.value for observation in model.observations]
        self._write = FormWriter(lexemes, self._lexicon, learned)
        self._learned_by_name = defaultdict[str, list[Lexeme]](list)
        for lexeme in learned:
            tags = lexeme.forms if self._lexicon.layout == "wide" else ()  # There, any form can name its row.
            for name in {lexeme.lemma, *(written(lexeme, tag, self._lexicon) for tag in tags)}:
                self._learned_by_name[name].append(lexeme)

    def fill(self, lexeme: Lexeme, tags: Sequence[str]) -> tuple[Lexeme, dict[str, list[dict[str, Any]]]]:
        """Returns the lexeme merged with its learned forms, and each tag's alternative forms, the chosen one first."""
        if lexeme.forms and not self._lexicon.cited:
            lexeme = evolve(lexeme, citation=None)
        merged = self._with_learned_forms(lexeme)
        by_features = {features(tag): form for tag, form in merged.forms.items()}  # V;PST is the same cell as PST;V.
        known = {
            tag: merged.forms.get(tag) or by_features[features(tag)] for tag in tags if features(tag) in by_features
        }
        merged = evolve(merged, forms={**merged.forms, **known})
        guesses: dict[str, Sequence[Guess]] = {tag: [Guess(known[tag], 1.0, "the learned table")] for tag in known}
        guesses |= self._rules.guesses(merged, [tag for tag in tags if tag not in known])
        is_spelled = self._lexicon.sounds == "cmudict" and (lexeme.written or not lexeme.forms)
        spellings = merged.written if is_spelled else {}
        return merged, {tag: self._alternatives(guesses[tag], lexeme, spellings.get(tag)) for tag in guesses}

    def _alternatives(self, guesses: Sequence[Guess], lexeme: Lexeme, spelling: str | None) -> list[dict[str, Any]]:
        """Returns the guesses that are worth listing, as JSON."""
        return [
            {
                "form": spelling or self._write(form, lexeme),
                "probability": round(probability, 4),
                "source": source or "the rules",
            }
            for rank, (form, probability, source) in enumerate(guesses)
            if rank == 0 or (form and (probability >= LEAST_PROBABILITY or not source))
        ]

    def _with_learned_forms(self, lexeme: Lexeme) -> Lexeme:
        """Merges a lexeme with the first learned one that has its name and agrees with it in every shared cell."""
        for known in self._learned_by_name.get(lexeme.lemma, ()):
            shared = lexeme.forms.keys() & known.forms.keys()
            agrees = all(
                known.forms[tag] == lexeme.forms[tag]
                or (tag in known.written and known.written[tag] == lexeme.written.get(tag))
                for tag in shared
            )
            has_same_lemma = known.lemma == lexeme.lemma and self._lexicon.layout == "triples"
            if agrees and (shared or has_same_lemma):
                forms, texts = {**lexeme.forms, **known.forms}, {**known.written, **lexeme.written}
                return Lexeme(lexeme.lemma, forms, known.citation or lexeme.citation, texts)
        return lexeme
