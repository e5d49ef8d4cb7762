"""Prints a learned model of `grammar=paper`, and applies it to new words.

In that grammar each word has a stem (its `hidden` input), and each column of the table has a *conditional*: a list of
suffixes, of which the first whose guard holds for the stem's last segment is added. A column's name is a *tag*, such as
"past". The public methods are those of the protocol `grammars.Inflector`, which documents them.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from math import log2
from random import Random

from upsynth import Model, Node
from upsynth_morph.grammars import Guess, Reading, Step
from upsynth_morph.lexicon import Form, Lexeme, Lexicon, Morph
from upsynth_morph.paper.columns import Columns
from upsynth_morph.paper.guards import FeatureGuard
from upsynth_morph.paper.stems import forms_given, rules_of
from upsynth_morph.sounds import join
from upsynth_morph.tags import features


class PaperInflector:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._lexicon: Lexicon = model.context
        self._columns: Columns = model.context.own
        self._conditionals: dict[str, Node] = dict(zip(self._columns.names, model.program.args, strict=True))
        self._suffix_after = {tag: cache(rule) for tag, rule in rules_of(model.objective, model.program).items()}

    def program_text(self) -> str:
        """Returns the rules. Columns that have the same ones are printed together."""
        alike: dict[Node, list[str]] = {}
        for tag, conditional in self._conditionals.items():
            alike.setdefault(conditional, []).append(tag)
        return "\n".join(line for node, tags in alike.items() for line in [", ".join(tags), *self._branches(node)])

    def _branches(self, conditional: Node) -> list[str]:
        """Returns a line for each suffix of a conditional."""
        branches = []
        while conditional.rule == "if":
            guard, suffix, conditional = conditional.args
            branches.append((self._result(suffix), f"after {self._guard_text(guard)}"))
        branches.append((self._result(*conditional.args), "elsewhere" if branches else ""))
        width = max(len(result) for result, _ in branches)
        return [f"    {result:{width}}   {where}".rstrip() for result, where in branches]

    def _result(self, suffix: Form) -> str:
        return f"stem + {self.stem_text(suffix)}" if suffix else "stem"

    def _guard_text(self, guard: FeatureGuard) -> str:
        return self.stem_text(guard) if self._lexicon.sounds == "letters" else f"[{' '.join(guard)}]"

    def stem_text(self, hidden: Form) -> str:
        text = join(hidden, self._lexicon.sounds)
        if self._lexicon.sounds != "letters":
            return f"/{text}/"
        return f'"{text}"' if " " in text else text

    def analyse(self, lexeme: Lexeme) -> Form:
        """Returns the shortest stem that explains most of the forms or, failing that, the lemma or a form."""
        forms = self._columns.cells(lexeme)
        if given := forms_given(forms, self._suffix_after):
            return max(given, key=lambda stem: (sum(map(len, given[stem])), -len(stem)))
        return lexeme.citation or min(forms.values(), key=len, default=())

    def _form(self, stem: Form, tag: str) -> Form | None:
        return stem + self._suffix_after[tag](stem[-1]) if tag in self._suffix_after else None

    def morphs(self, lexeme: Lexeme, hidden: Form, tag: str) -> Sequence[Morph]:
        form = self._form(hidden, tag)
        return [Morph(hidden, is_stem=True), Morph(form[len(hidden) :])] if form else []

    def exceptions(self) -> Iterator[tuple[int, str, Form]]:
        for row, (observation, stem) in enumerate(zip(self._model.observations, self._model.inputs, strict=True)):
            made = {tag: self._form(stem, tag) or () for tag in observation.value.forms}
            yield from ((row, tag, form) for tag, form in made.items() if form != observation.value.forms[tag])

    def steps(self, lexeme: Lexeme, hidden: Form, tag: str) -> Sequence[Step]:
        steps = [Step(self.stem_text(hidden), "stem")]
        form = self._form(hidden, self._nearest(tag)) if hidden else None
        if form and (suffix := form[len(hidden) :]):
            steps.append(Step(join((*hidden, "+", *suffix), self._lexicon.sounds), f"{tag}: {self._result(suffix)}"))
        return steps

    def guesses(self, lexeme: Lexeme, tags: Sequence[str]) -> Mapping[str, Sequence[Guess]]:
        stem = self.analyse(lexeme)
        return {tag: [Guess(form, 1.0)] for tag in tags if stem and (form := self._form(stem, self._nearest(tag)))}

    def readings(self, form: Form) -> Iterator[Reading]:
        lemma_column = self._columns.lemma or self._lexicon.columns[0]
        for tag in self._lexicon.columns:
            for stem in forms_given({tag: form}, self._suffix_after):
                bits = len(stem) * log2(max(2, len(self._columns.alphabet)))
                yield Reading(tag, stem, self._form(stem, lemma_column) or stem, bits)

    def _nearest(self, tag: str) -> str:
        """Returns the column for a tag. An unseen tag gets the one that shares most of its features, if any does."""
        if tag in self._conditionals:
            return tag
        if same := [column for column in self._conditionals if features(column) == features(tag)]:
            return same[0]
        wanted = set(tag.split(";"))
        shared = {column: wanted.intersection(column.split(";")) for column in self._conditionals}
        nearest = max(shared, key=lambda column: (len(shared[column]), -column.count(";")))
        return nearest if shared[nearest] else tag

    def sample(self, rng: Random) -> Lexeme:
        stem = self._model.objective.prior.space.draw(rng)
        cells = dict(zip(self._columns.names, self._model.objective.run(self._model.program, stem), strict=True))
        citation = cells[self._columns.lemma] if self._columns.lemma else None
        forms = {tag: cells[tag] for tag in self._lexicon.columns}
        return Lexeme(join(citation or stem, self._lexicon.sounds), forms, citation)
