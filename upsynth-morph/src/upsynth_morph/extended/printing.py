"""Prints a `Morphology` as a linguist would write it: affixes by slot, and then sound rules as A -> B / L _ R."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from upsynth import Node
from upsynth_morph.extended.rules.affixes import AFFIX_PLACES, ENDING_CLASSES, ROOT, Affix, Features, Guard, Slot
from upsynth_morph.extended.rules.morphology import Morphology
from upsynth_morph.extended.rules.sound_rules import (
    BOUNDARY_PLACES,
    CODA_PLACES,
    DOUBLED,
    FLAG_PLACES,
    HOMORGANIC,
    IN_PREFIX,
    IN_SUFFIX,
    REACH,
    SIDES,
    SYLLABLE_END,
    SYLLABLE_START,
    VOWEL_PLACES,
    SoundRule,
)
from upsynth_morph.extended.saved import Place
from upsynth_morph.extended.segments.alphabet import (
    ANY,
    COPY_1,
    COPY_2,
    COPY_3,
    COPY_CV,
    COPY_STEM,
    COPY_SYLLABLE,
    EDGE,
    MOVED,
    SegmentSet,
)
from upsynth_morph.sounds import SPACE, is_phonemic, join
from upsynth_morph.wording import counted

if TYPE_CHECKING:
    from upsynth_morph.extended.encoding import ProgramEncoder

MARKS = {EDGE: "#", ANY: "X", COPY_1: "<copy1>", COPY_2: "<copy2>", COPY_3: "<copy3>", COPY_STEM: "<stem>"}
MARKS |= {COPY_CV: "<CV>", COPY_SYLLABLE: "<syllable>"}
SYMBOLS = {"segment": "X", "vowel": "V", "consonant": "C", "harmonic": "H", "harmony 1": "H1", "harmony 2": "H2"}
TITLES = {"stem": "stem change", "suffix": "suffix", "prefix": "prefix"}
TIERS = {"segment": "segment", "vowel": "vowel", "consonant": "consonant", "harmonic": "H"}
NOTES = {DOUBLED: "if doubled", HOMORGANIC: "if homorganic", IN_SUFFIX: "in a suffix", IN_PREFIX: "in a prefix"}
_RESERVED = re.compile(r"[][\\#+_/,{}()<>=∖∅␣*|;:→XCVH-]")
"""The characters that mean something in the notation."""
LEMMA_PREFIX = object()
"""The key under which the uses of the lemma's prefix are counted."""
WIDEST_COLUMN = 40
MOST_GROUPED = 30
"""With no more tags and affixes than this, affixes are sorted by tag, and a tag may be printed whole."""


class Use(NamedTuple):
    """How many lexemes need a rule, and one form in which it acts."""

    lexemes: int = 0
    example: str = ""


class Printer:
    """An `exact` printer writes what can be parsed again: it abbreviates nothing, and escapes reserved characters."""

    def __init__(self, encoder: ProgramEncoder, morphology: Morphology, exact: bool = False) -> None:
        self._exact = exact
        self._encoder, self._alphabet, self._sounds = encoder, encoder.alphabet, encoder.inventory.sounds
        self._order = {name: i for i, name in enumerate(encoder.inventory.features)}
        self._used: set[str] = set()
        """The named classes that have been printed, and may need a legend."""
        self._morphology, self._endings = morphology, morphology.endings
        self.step, self.sound_rule = cache(self._step), cache(self._sound_rule)

    def rules(self, uses: Mapping[object, Use]) -> list[str]:
        """The keys of `uses` are endings, sound rules, affixes with the index of their slot, and `LEMMA_PREFIX`."""
        lines, morphology = [], self._morphology

        def count(key: object) -> tuple[str, str]:
            lexemes, example = uses.get(key, Use())
            return f"({counted(lexemes, 'lexeme')})", example and f"as in {example}"

        if morphology.lemma_prefix:
            lines += ["the lemma's prefix, which other forms drop"]
            lines += aligned([(self.text(morphology.lemma_prefix) + "-", *count(LEMMA_PREFIX))])
        if morphology.endings:
            lines += ["classes, by the lemma's ending, which other forms drop"]
            lines += aligned([("-" + self.text(ending), *count(ending)) for ending in morphology.endings])
        for index, slot in enumerate(morphology.slots):
            alike = [i for i, other in enumerate(morphology.slots) if other.kind == slot.kind]
            lines.append(TITLES[slot.kind] + (f" {alike.index(index) + 1}" if len(alike) > 1 else ""))
            rows = [(*self._affix(slot, affix), *count((index, affix))) for affix in self._grouped(slot.affixes)]
            lines += aligned(rows if self._exact else list(_without_repeats(rows)))
        if morphology.sound_rules:
            lines += [
                "sound rules, in order",
                *aligned([(self.sound_rule(rule), *count(rule)) for rule in morphology.sound_rules]),
            ]
        return lines

    def legend(self) -> list[str]:
        """Lists the members of the named classes that have been printed so far."""
        legend = [
            f"{SYMBOLS[name]} = {self._listed(members)}"
            for name, members in self._alphabet.named_classes.items()
            if self._needs_legend(name)
        ]
        return [*["where"] * bool(legend), *(f"    {line}" for line in legend)]

    def class_name(self, features: Features) -> str:
        return self._tags(Guard(features)) or "no class"

    def _needs_legend(self, name: str) -> bool:
        if name == "vowel":
            return self._sounds == "letters" and bool(self._used & {"vowel", "consonant"})
        return name.startswith("harmon") and name in self._used

    def _grouped(self, affixes: Sequence[Affix]) -> Sequence[Affix]:
        """Sorts affixes into the order of the table's tags, without changing which of two competitors comes first."""
        inventory = self._encoder.inventory
        if max(len(inventory.tags), len(affixes)) > MOST_GROUPED:
            return affixes
        classes = frozenset(name for affix in affixes for name in affix.guard.features).difference(inventory.features)
        cells = [inventory.features_of(tag).union(own) for tag in inventory.tags for own in [(), *zip(sorted(classes))]]
        reach = {affix: {i for i, cell in enumerate(cells) if affix.guard.admits(cell)} for affix in affixes}
        left, found = list(reach), list[Affix]()
        while left:
            free = [
                affix
                for k, affix in enumerate(left)
                if all(reach[affix].isdisjoint(reach[above]) for above in left[:k])
            ]
            last = reach[found[-1]] if found else set()
            found.append(min(free, key=lambda affix: (last.isdisjoint(reach[affix]), min(reach[affix], default=0))))
            left.remove(found[-1])
        return found

    def text(self, word: str) -> str:
        if not word:
            return "∅"
        segments = [MARKS.get(code) or self._segment(code) for code in word]
        if is_phonemic(self._sounds):
            return " ".join("␣" if segment == SPACE else segment for segment in segments)
        return join(segments, self._sounds).replace(SPACE, "␣")

    def _segment(self, code: str) -> str:
        (name,) = self._alphabet.decode(code)
        needs_escapes = self._exact and (name == "V" or not is_phonemic(self._sounds))
        return _RESERVED.sub(r"\\\g<0>", name) if needs_escapes else name

    def _step(self, slot: Slot, affix: Affix) -> str:
        tags, edit, context = self._affix(slot, affix)
        return f"{tags}: {edit}" + f", {context}" * bool(context)

    def _affix(self, slot: Slot, affix: Affix) -> tuple[str, str, str]:
        """The three columns of an affix's line: its features, its edit and its context."""
        return self._tags(affix.guard) or "every form", self._edit(slot, affix), self._affix_context(slot, affix)

    def _edit(self, slot: Slot, affix: Affix) -> str:
        old, new, anchor = affix.edit
        dash = {"suffix": "-{}", "prefix": "{}-"}.get(slot.kind, "{}").format
        if new.endswith(MOVED):
            return f"{dash(self.text(old))} -> -{self.text(new[:-1] + old)}"
        if anchor == ROOT:
            return "root in the pattern " + re.sub(r"(?<!\\)X", "C", self.text(new)).replace(MARKS[COPY_1], "ː")
        if anchor is not None and (old or new or self._exact):  # An empty edit only blocks the lines below.
            where = "at" if old else "after" if anchor.origin == "end" else "before"
            return f"{self.text(old)} -> {self.text(new)} {where} {self._place(anchor)}"
        return " -> ".join(dash(self.text(side)) if side else "∅" for side in ((old, new) if old else (new,)))

    def _affix_context(self, slot: Slot, affix: Affix) -> str:
        context = {AFFIX_PLACES[place]: self._class(segments) for place, segments in affix.guard.conditions}
        parts = []
        for origin, words in (
            ("start", "stem starts"),
            ("end", "stem ends"),
            ("edge", "before" if slot.kind == "prefix" else "after"),
        ):
            if run := self._run(context, origin, 6):
                parts.append(" ".join([words, *(run if words in ("stem starts", "before") else run[::-1])]))
        parts += [
            f"{self._place(place)} is {segments}" for place, segments in context.items() if place.tier != "segment"
        ]
        return ", ".join(parts)

    def _place(self, place: Place) -> str:
        self._used.add(place.tier)
        nth = {1: "", 2: "2nd ", 3: "3rd "}.get(place.n, f"{place.n}th ")
        return f"{nth + 'last ' if place.origin == 'end' else nth or 'first '}{TIERS[place.tier]}"

    def _run(self, context: Mapping[Place, str], origin: str, reach: int) -> list[str]:
        """The segments and boundaries that a guard names, counted outward from `origin`."""
        run = []
        for n in range(1, reach + 1):
            run += ["+"] * (Place(origin, "boundary", n) in context)
            run.append(context.get(Place(origin, "segment", n), ""))
        while run and not run[-1]:
            run.pop()
        return [text or ("(X)" if self._exact else "X") for text in run]

    def _tags(self, guard: Guard) -> str:
        order, tags = self._order, self._encoder.inventory.tags
        if not self._exact and len(tags) <= MOST_GROUPED and guard.features and order.keys() >= guard.features:
            own = [tag for tag in tags if guard.admits(self._alphabet.features_of(tag))]
            if len(own) == len(tags) > 1:
                return ""
            if len(own) <= 2 and all(" " in tag or tag in order for tag in own) and any(" " in tag for tag in own):
                return " | ".join(own)  # Headings such as "past participle" read best whole.
        endings = {name: "-" + self.text(text) for name, text in zip(ENDING_CLASSES, self._endings, strict=False)}

        def names(features: frozenset[str]) -> list[str]:
            ordered = sorted(features, key=lambda name: (order.get(name, len(order)), name))
            return [name if name in order else f"class {endings.get(name, name[1:])}" for name in ordered]

        parts = [*names(guard.every), " | ".join(names(guard.some)), *(f"not {name}" for name in names(guard.none))]
        return "; ".join(filter(None, parts))

    def _listed(self, segments: SegmentSet) -> str:
        names = [self.text(segment) for segment in sorted(segments, key=lambda segment: (segment == EDGE, segment))]
        return names[0] if len(names) == 1 else "{" + " ".join(names) + "}"

    def _class(self, segments: SegmentSet) -> str:
        return self._node(self._encoder.segment_class(segments))

    def _node(self, node: Node) -> str:
        if node.rule == "edge":
            return "#"
        if node.rule == "letter":
            return self.text(self._alphabet.encode(node.args))
        if node.rule == "natural class":
            return f"[{' '.join(*node.args)}]"
        listed = frozenset(self._alphabet.encode(node.args[-1]))
        if node.rule != "all but":
            return self._listed(listed)
        name, edge, _ = node.args
        self._used.add(name)
        text = f"{SYMBOLS[name]}∖{self._listed(listed)}" if listed else SYMBOLS[name]
        return f"{{{text} #}}" if edge else text

    def _change(self, rule: SoundRule, change: Node) -> tuple[str, str]:
        """What stands on each side of a sound rule's arrow."""
        if rule.agreement:
            variables = map("".join, zip("αβ", rule.agreement.dimensions, strict=False))
            return self._node(change.args[0]), f"[{' '.join(variables)}]"
        if change.rule == "swap":
            target = self._node(change.args[0])
            return f"{target} X", f"X {target}"
        if change.rule == "change features":
            old, new = self._node(change.args[0]), f"[{' '.join(change.args[1])}]"
            is_listed = change.args[0].rule not in ("natural class", "letter")
            return (self._whole_class(rule, new) or old) if is_listed and not self._exact else old, new
        if change.rule == "replace":
            return self._node(change.args[0]), self.text(rule.pairs[0][1])
        old, new = (", ".join(map(self.text, side)) for side in zip(*rule.pairs, strict=True))
        return old, new

    def _sound_rule(self, rule: SoundRule) -> str:
        context, change = rule.context, self._encoder.change(rule.pairs, rule.agreement)
        names = {place: self._class(segments) for place, segments in context.items() if place not in FLAG_PLACES}
        old, new = self._change(rule, change)
        if rule.agreement:  # The source shows the same variables as the output.
            source = rule.agreement.source
            own = names.get(source, SYMBOLS[source.tier].replace("X", ""))
            names[source] = f"{own[:-1]} {new[1:]}" if own.startswith("[") else own + new
        names |= {place: "+" for place in context if place in BOUNDARY_PLACES}
        for place in (place for place in context if place in CODA_PLACES):
            near = place._replace(tier="segment")
            names[near] = names.get(near, "C") + " ]σ"
        left, right = (self._run(names, side, REACH) for side in SIDES)
        for run, place in zip((left, right), VOWEL_PLACES, strict=False):
            if names.get(place) == "#" and "#" not in run:  # No vowel lies that way, so one frame can say it all.
                run += ["C*", names.pop(place)]
        if change.rule == "swap" and right and _is_one_class(right[0]):  # The next segment takes part.
            old, new = old[:-1] + right[0], right.pop(0) + new[1:]
        middle = "σ[ " * (SYLLABLE_START in context) + "_" + " ]σ" * (SYLLABLE_END in context)
        adjacent = " ".join([*left[::-1], middle, *right])
        frames = [*([] if adjacent == "_" else [adjacent]), *self._distant(names)]
        extras = [note for flag, note in NOTES.items() if flag in context] + ["once"] * rule.once
        extras += [f"in {tags}" for tags in [self._tags(rule.guard)] if tags]
        return ", ".join([f"{old} -> {new}" + (" / " + " and ".join(frames)) * bool(frames), *extras])

    def _whole_class(self, rule: SoundRule, output: str) -> str | None:
        """The class that a common process names as its target, although it skips members with no counterpart."""
        node = self._encoder.sound_rule(rule)
        if node.rule != "process" or node.args[1].rule != "every target":
            return None
        old, new = node.args[0].split(" / ")[0].split(" -> ")
        return old if new == output and old[0] in "[VC" else None

    def _distant(self, context: Mapping[Place, str]) -> Iterator[str]:
        """A frame for each condition on a vowel at a distance."""
        for place in (
            place for place in context if place in VOWEL_PLACES and place._replace(n=place.n + 1) not in context
        ):
            self._used.add(place.tier)
            between = "C*" if place.tier == "vowel" else "(X∖H)*"
            nearer = context.get(place._replace(n=1), "(V)" if self._exact or "#" in context[place] else "V")
            run = [*[between, nearer] * (place.n - 1), between, context[place]]
            yield " ".join([*run[::-1], "_"] if place.origin == "left" else ["_", *run])


def _is_one_class(text: str) -> bool:
    """Whether an item of a context names the segments that may stand there, and nothing else."""
    return text not in ("+", "C*", "X", "(X)") and not text.endswith("]σ")


def _without_repeats(rows: Sequence[tuple[str, ...]]) -> Iterator[tuple[str, ...]]:
    """Blanks the features of a line that has the same ones as the line above."""
    for i, (tags, edit, context, *use) in enumerate(rows):
        yield ("", edit, context or "elsewhere", *use) if i and rows[i - 1][0] == tags else rows[i]


def aligned(rows: Sequence[tuple[str, ...]]) -> list[str]:
    widths = [min(WIDEST_COLUMN, max(map(len, column))) for column in zip(*rows, strict=True)]
    return [
        "    " + "   ".join(f"{text:{width}}" for text, width in zip(row, widths, strict=True) if width).rstrip()
        for row in rows
    ]
