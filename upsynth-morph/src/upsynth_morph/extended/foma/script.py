"""Writes a learned model of inflection as a script for foma, the finite-state compiler.

The script composes a cascade of transducers. The lexicon maps a lemma and its tags to a stem followed by feature
symbols, such as `kitap "+N" "+ABL"`. Each slot then adds an affix, the sound rules apply in order, and the last steps
remove the markers and spell the form. Forms that the cascade gets wrong are listed as exceptions, which take priority
(`.P.`).
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise

import numpy as np
from scipy.sparse.csgraph import connected_components

from upsynth import plain
from upsynth_morph import sounds
from upsynth_morph.extended.denotation import Paradigm
from upsynth_morph.extended.foma.affixes import AffixWriter, copies
from upsynth_morph.extended.foma.sound_rules import SoundRuleWriter, as_exported
from upsynth_morph.extended.foma.symbols import Symbols, clusters, feature, string, symbol, union
from upsynth_morph.extended.printing import Printer
from upsynth_morph.extended.rules.affixes import Affix, strip_boundaries
from upsynth_morph.extended.rules.morphology import with_class
from upsynth_morph.extended.rules.sound_rules import PADDING, REACH
from upsynth_morph.extended.saved import SegmentInventory
from upsynth_morph.extended.segments import prosody
from upsynth_morph.lexicon import Lexeme
from upsynth_morph.tags import feature_list

LONGEST_UNION = 250
"""foma takes quadratic time over one union, so a longer list is defined in parts."""

_HEADER = """\
# A morphological transducer, learned by upsynth. Compile it with: foma -l FILE
# The upper side is a lemma and its tags, and the lower side is the form."""
_FUNCTIONS = """\
# Optionally applies a transducer to the strings that it accepts, and leaves the others alone.
define Optionally(Change) [Change .P. ?*];
define Cell(Tests) [Feature* & Tests];
define Affix(Cells, Change) [[[Change] Open:0 Cells] .P. ?*];
define OpenSlot Word 0:Open Feature*;
define CloseSlot Open -> 0;"""


class FomaScript:
    """Builds the script. `learned` has each word of the training table, with the forms that the rules give for it."""

    def __init__(
        self, inventory: SegmentInventory, printer: Printer, learned: Sequence[tuple[Lexeme, Paradigm]]
    ) -> None:
        self._inventory, self._printer, self._learned = inventory, printer, learned
        self._morphology, _, self._alphabet = learned[0][1]
        self._symbols = Symbols(self._alphabet)
        self._affixes = AffixWriter(self._symbols, self._morphology.slots)
        self._tags_of = _paradigm_tags(inventory.tags, [lexeme for lexeme, _ in learned])
        self._results = cache(self._find_results)
        self._lines: list[str] = []
        self._steps: list[str] = []
        """The transducers to compose, in order."""

    def text(self) -> str:
        self._lines, self._steps = [_HEADER], []
        self._write_definitions()
        self._write_lexicon()
        self._write_affixes()
        self._write_sound_rules()
        self._write_spelling()
        self._heading("The forms that the rules do not give")
        self._define_union("Exceptions", list(self._exceptions()))
        self._heading("The transducer")
        self._define("Regular", "\n    .o. ".join(self._steps))
        self._lines.append("regex Exceptions .P. Regular;")
        if unused := self._multicharacter_segments():
            self._heading("No arc has these symbols now. flookup would still cut them from its input")
            self._lines += [f"substitute symbol 0 for {name}" for name in unused]
        return "\n".join([*self._lines, ""])

    def _heading(self, text: str) -> None:
        self._lines += ["", f"### {text}"]

    def _define(self, name: str, expression: str) -> None:
        self._lines.append(f"define {name} {expression};")

    def _define_step(self, name: str, expression: str, comment: str = "") -> None:
        """Defines a transducer, and adds it to the cascade."""
        if comment:
            self._lines.append(f"# {plain(comment)}")
        self._define(name, expression)
        self._steps.append(name)

    def _define_union(self, name: str, options: Sequence[str]) -> None:
        if len(options) > LONGEST_UNION:
            starts = range(0, len(options), LONGEST_UNION)
            parts = {f"{name}Part{number}": start for number, start in enumerate(starts, 1)}
            for part, start in parts.items():
                self._define_union(part, options[start : start + LONGEST_UNION])
            options = list(parts)
        self._define(name, "\n      " + "\n    | ".join(options) if options else union([]))

    def _write_definitions(self) -> None:
        self._heading("Letters, markers and functions")
        for name, expression in self._symbols.definitions():
            self._define(name, expression)
        classes = sorted({name for _, paradigm in self._learned for name in paradigm.base.classes})
        features = map(feature, [*self._inventory.features, *classes])
        self._define("Feature", union([*features, *self._affixes.flags.values()]))
        self._define("Open", symbol("<open>"))
        self._define("Target", symbol("<target>"))
        self._lines.append(_FUNCTIONS)

    def _write_lexicon(self) -> None:
        self._heading("The lexicon: each lemma with its stem and classes, and the tags that it takes")
        entries = defaultdict[tuple[str, ...], dict[str, None]](dict)
        for lexeme, (_, base, _) in self._learned:
            lemma, stem = string(clusters(lexeme.lemma)), self._symbols.word(base.text)
            classes = (f"0:{feature(name)}" for name in sorted(base.classes))
            entry = " ".join([lemma if lemma == stem else f"{lemma}:{stem}", *classes])
            entries[self._tags_of[lexeme]][entry] = None  # Lemmas that take the same tags are listed together.
        for number, (tags, stems) in enumerate(entries.items(), 1):
            self._define_union(f"Stems{number}", list(stems))
            self._define_union(f"Tags{number}", list(map(self._tag_entry, tags)))
        self._define_step("Lexicon", " | ".join(f"Stems{n} Tags{n}" for n in range(1, len(entries) + 1)))

    def _tag_entry(self, tag: str) -> str:
        """Returns a transducer from a tag as the user writes it to the features that the rules test."""
        written, features = _tag_symbols(tag), set(map(feature, self._inventory.features_of(tag)))
        if set(written) == features:
            return " ".join(written)
        return f"[{' '.join(written)}]:[{' '.join(sorted(features))}]"

    def _write_affixes(self) -> None:
        if self._affixes.flags:
            self._heading("Flags for the shapes of stem that some affix asks for")
        for number, condition in enumerate(self._affixes.flags, 1):
            self._define_step(f"Shape{number}", self._affixes.flagging(condition))
        for index, slot in enumerate(self._morphology.slots):
            self._heading(f"Slot {index + 1} ({slot.kind}): the first rule that fits applies")
            self._steps.append("OpenSlot")
            for number, affix in enumerate(slot.affixes, 1):
                rule = self._affixes.rule(slot, affix, self._results(index, affix) if copies(affix.edit) else {})
                self._define_step(f"Slot{index + 1}Affix{number}", rule, self._printer.step(slot, affix))
            self._steps.append("CloseSlot")

    def _find_results(self, index: int, affix: Affix) -> dict[str, str]:
        """Returns what an affix of the slot with this index makes of each word of the lexicon to which it applies."""
        derivations = (paradigm.derive(tag) for lexeme, paradigm in self._learned for tag in self._tags_of[lexeme])
        return {found.words[index]: found.words[index + 1] for found in derivations if found.affixes[index] == affix}

    def _write_sound_rules(self) -> None:
        if not self._morphology.sound_rules:
            return
        self._heading("Sound rules, in order")
        self._define_step("Edges", f"0:[Edge^{REACH}] Word 0:[Edge^{REACH}] Feature*")
        writer = SoundRuleWriter(self._symbols)
        for number, rule in enumerate(self._morphology.sound_rules, 1):
            self._define_step(f"Rule{number}", writer.rule(rule), self._printer.sound_rule(rule))

    def _write_spelling(self) -> None:
        self._heading("From segments to the written form")
        self._define_step("Clean", "[Letter | [Edge | Boundary | Feature]:0]*")
        inventory, segments = self._inventory, self._inventory.segments
        if sounds.is_phonemic(inventory.sounds):
            self._define_step("Spaces", 'Letter [0:" " Letter]*', "A space stands between phonemes.")
        stressed = [name for name in segments if inventory.onsets and prosody.unstressed(name) != name]
        for number, mark in enumerate(sorted({name[0] for name in stressed}), 1):
            vowels = union(symbol(name) for name in stressed if name[0] == mark)
            rule = f"({union(map(string, inventory.onsets))}) {vowels} @-> {symbol(mark)} ..."
            self._define_step(f"Stress{number}", rule, "A stress mark stands before its syllable.")
        if cut := self._multicharacter_segments():
            rule = ", ".join(f"{symbol(name)} -> {string(parts)}" for name, parts in cut.items())
            self._define_step("Characters", rule, "flookup reads a form one character at a time.")
        self._write_ligatures({part for name in segments for part in cut.get(name, [name])} | {sounds.SPACE})

    def _multicharacter_segments(self) -> dict[str, list[str]]:
        """Returns the segments that are written with several characters, and those characters, less any stress mark."""
        segments = (name for name in self._inventory.segments if len(clusters(name)) > 1)
        return {name: clusters(prosody.unstressed(name)) for name in segments}

    def _write_ligatures(self, single: set[str]) -> None:
        """Joins segments that are written as one character, such as a Hangul syllable. `single` need no joining."""
        forms = (form for lexeme, _ in self._learned for form in lexeme.forms.values())
        written = {cluster for form in forms for cluster in clusters(sounds.join(form, self._inventory.sounds))}
        if ligatures := {cluster: sounds.split(cluster, "letters") for cluster in sorted(written - single)}:
            self._define_union("Ligature", [f"{string(parts)}:{symbol(whole)}" for whole, parts in ligatures.items()])
            # A letter that occurs only inside ligatures may not be left on its own.
            bound = union(map(symbol, sorted({parts[-1] for parts in ligatures.values()} - written)))
            self._define_step("Ligatures", f"[Ligature | \\{bound}]*")

    def _exceptions(self) -> Iterator[str]:
        """Yields an entry for each of the table's forms in a cell where the cascade gives any others."""
        by_lemma = defaultdict[str, list[tuple[Lexeme, Paradigm]]](list)
        for lexeme, paradigm in self._learned:
            by_lemma[lexeme.lemma].append((lexeme, paradigm))
        for lemma, rows in by_lemma.items():
            for tag in dict.fromkeys(tag for lexeme, _ in rows for tag in lexeme.forms):
                given = {lexeme.forms[tag] for lexeme, _ in rows if tag in lexeme.forms}
                made = {self._surface(paradigm, tag) for lexeme, paradigm in rows if tag in self._tags_of[lexeme]}
                texts = {self._text(lexeme, tag) for lexeme, _ in rows if tag in lexeme.forms}
                is_respelled = texts != {sounds.join(form, self._inventory.sounds) for form in given}
                if is_respelled or made != set(map(self._alphabet.read, given)):
                    upper = " ".join([string(clusters(lemma)), *_tag_symbols(tag)])
                    yield from (f"[{upper}]:{string(clusters(text))}" for text in sorted(texts))

    def _text(self, lexeme: Lexeme, tag: str) -> str:
        """Returns a form as its segments spell it, but with the kinds of space that the table has between its words."""
        text, typed = sounds.join(lexeme.forms[tag], self._inventory.sounds), lexeme.written.get(tag, "")
        return typed if typed.split() == text.split() else text

    def _surface(self, paradigm: Paradigm, tag: str) -> str | None:
        """Returns the form that the exported rules give. None if a listed copy is that of another stem."""
        words, affixes, *_ = paradigm.derive(tag)
        for index, affix in enumerate(affixes):
            if affix and copies(affix.edit) and self._results(index, affix)[words[index]] != words[index + 1]:
                return None
        word = PADDING + words[-1] + PADDING
        features = with_class(self._alphabet.features_of(tag), paradigm.base)
        for rule in self._morphology.sound_rules:
            if rule.guard.admits(features) and rule.pattern.search(word):
                word = as_exported(rule, word)
        return strip_boundaries(word)


def _tag_symbols(tag: str) -> list[str]:
    """Returns a tag on the upper side, with its features in the order written."""
    names = tag.split(";") if ";" in tag or "(" in tag else feature_list(tag)
    return [feature(name.strip()) for name in names]


def _paradigm_tags(tags: Sequence[str], lexemes: Sequence[Lexeme]) -> dict[Lexeme, tuple[str, ...]]:
    """Returns the tags that each lexeme takes. Two tags go together if they share a lexeme or their first feature."""
    numbers = {tag: number for number, tag in enumerate(tags)}
    by_first_feature = {feature_list(tag)[0]: tag for tag in tags}
    links = [(tag, by_first_feature[feature_list(tag)[0]]) for tag in tags]
    links += [pair for row_tags in {tuple(lexeme.forms) for lexeme in lexemes} for pair in pairwise(row_tags)]
    graph = np.zeros((len(tags), len(tags)), bool)
    for first, second in links:
        graph[numbers[first], numbers[second]] = True
    component_of = dict(zip(tags, connected_components(graph, directed=False)[1].tolist(), strict=True))
    members = {part: tuple(tag for tag in tags if component_of[tag] == part) for part in set(component_of.values())}
    return {lexeme: members[component_of[next(iter(lexeme.forms))]] for lexeme in lexemes}
