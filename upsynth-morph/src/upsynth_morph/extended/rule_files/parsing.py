"""Parses a user's whole file of inflection rules into the `Constraints` that it puts on the learned program.

The file's affixes and sound rules must be kept, and those under the heading `forbidden` must not be learned. `lay_out`
has cut it into sections, each of which has a `kind` and its lines. The declared classes of segments and the lemma
endings are read first, since the rules may refer to them. `on_line` adds the file and the line to any error.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache

from upsynth_morph.extended.grammar import LONGEST_ENDING, MOST_RULES, MOST_SLOTS
from upsynth_morph.extended.rule_files.affixes import kind_of, parse_affix, split_features
from upsynth_morph.extended.rule_files.layout import SEGMENT_DECLARATIONS, Line, NotationError, lay_out, on_line
from upsynth_morph.extended.rule_files.sound_rules import parse_sound_rule
from upsynth_morph.extended.rule_files.terms import Terms, hide_escapes
from upsynth_morph.extended.rules.affixes import ENDING_CLASSES, SLOT_KINDS, Affix, Edit, Slot
from upsynth_morph.extended.rules.constraints import Constraints
from upsynth_morph.extended.rules.morphology import Morphology
from upsynth_morph.extended.rules.sound_rules import SoundRule
from upsynth_morph.extended.saved import RuleFile, SegmentInventory


@lru_cache(8)
def constraints_of(inventory: SegmentInventory) -> Constraints:
    """Raises `InputError`, with the file and the line, if the inventory's file of rules has a mistake."""
    return _Parser(inventory, inventory.rules).constraints() if inventory.rules else Constraints()


class _Parser:
    def __init__(self, inventory: SegmentInventory, file: RuleFile) -> None:
        self._file, self._layout, self._terms = file, lay_out(file), Terms(inventory)

    def constraints(self) -> Constraints:
        self._declare_classes()
        self._read_endings()
        sections = [section for kind in SLOT_KINDS for section in self._layout.sections if section.kind == kind]
        sections = [section for section in sections if section.lines]
        if len(sections) > MOST_SLOTS:
            with on_line(self._file, sections[MOST_SLOTS].lines[0]):
                raise NotationError(f"a program has at most {MOST_SLOTS} slots")
        slots = tuple(Slot(self._terms.alphabet, kind, tuple(self._affixes(kind, lines))) for kind, lines in sections)
        rules = tuple(map(self._sound_rule, self._limited(self._lines("sounds"))))
        given = Morphology(slots, rules, tuple(self._terms.endings), lemma_prefix=self._lemma_prefix())
        return Constraints(given, *self._forbidden())

    def _lines(self, kind: str) -> list[Line]:
        return [line for section in self._layout.sections if section.kind == kind for line in section.lines]

    def _limited(self, lines: Sequence[Line]) -> Sequence[Line]:
        if len(lines) > MOST_RULES:
            with on_line(self._file, lines[MOST_RULES]):
                raise NotationError(f"there may be at most {MOST_RULES:,} rules under one heading")
        return lines

    def _declare_classes(self) -> None:
        """Adds the user's own classes. A member that the table lacks is left out."""
        terms = self._terms
        for name, (line, members) in self._layout.declarations.items():
            if name in ("V", "H1", "H2", *SEGMENT_DECLARATIONS):
                continue  # The inventory was built with these.
            with on_line(self._file, line):
                if name in terms.classes or terms.segment(name):
                    raise NotationError(f"{name} already names a segment or a class; choose another name")
                terms.classes[name] = frozenset(filter(None, map(terms.segment, map(hide_escapes, members))))

    def _read_endings(self) -> None:
        for line in self._lines("endings"):
            with on_line(self._file, line):
                ending = self._terms.word(hide_escapes(line.text).removeprefix("-"), {})
                if not 0 < len(ending) <= LONGEST_ENDING or len(self._terms.endings) == len(ENDING_CLASSES):
                    raise NotationError(
                        f"list at most {len(ENDING_CLASSES)} endings of up to {LONGEST_ENDING} segments"
                    )
                self._terms.endings.append(ending)

    def _lemma_prefix(self) -> str:
        prefix = ""
        for number, line in enumerate(self._lines("lemma prefix")):
            with on_line(self._file, line):
                prefix = self._terms.word(hide_escapes(line.text).removesuffix("-"), {})
                if number or not 0 < len(prefix) <= LONGEST_ENDING:
                    raise NotationError(f"give one prefix of up to {LONGEST_ENDING} segments")
        return prefix

    def _affixes(self, kind: str, lines: Sequence[Line]) -> Iterator[Affix]:
        """A line with no features has those of the line above."""
        features = ""
        for line in self._limited(lines):
            own, rule = split_features(hide_escapes(line.text))
            features = own or features
            with on_line(self._file, line):
                affix = parse_affix(self._terms, kind, features, rule)
            yield affix

    def _sound_rule(self, line: Line) -> SoundRule:
        with on_line(self._file, line):
            return parse_sound_rule(self._terms, hide_escapes(line.text))

    def _forbidden(self) -> tuple[frozenset[Edit], frozenset[tuple[str, str]]]:
        """Returns the forbidden edits of affixes, and the forbidden changes of one segment to another."""
        edits, changes = set[Edit](), set[tuple[str, str]]()
        for line in self._lines("forbidden"):
            _, rule = split_features(text := hide_escapes(line.text))
            is_sound_rule = "/" in text or "[" in rule.split(" -> ")[0]
            if not is_sound_rule and (kind := kind_of(rule)):
                edits.update(affix.edit for affix in self._affixes(kind, [line]))
            else:
                sound_rule = self._sound_rule(line)
                changes.update(sound_rule.changes or sound_rule.pairs)
        return frozenset(edits), frozenset(changes)
