"""Prints a `Morphology` as a linguist would write it: affixes by slot, and then sound rules as A -> B / L _ R.

An affix's line has its features, its edit and its context, as in `PL   -es   after {s z}`. Rules hold words as strings
of one-character codes, and refer to a position as a `Place`, such as the second segment to the left. A set of segments
is printed as the `ProgramEncoder` would encode it, so it reads as a natural class if that is shorter than a list.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from upsynth import Node
from upsynth_morph.extended.rules.affixes import AFFIX_PLACES, ENDING_CLASSES, ROOT, Affix, Features, Guard, Slot
from upsynth_morph.extended.rules.morphology import Morphology
from upsynth_morph.extended.rules.notation import NOTES
from upsynth_morph.extended.rules.sound_rules import (
    BOUNDARY_PLACES,
    CODA_PLACES,
    FLAG_PLACES,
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
"""The notation for the special symbols that a word may hold."""
SYMBOLS = {"segment": "X", "vowel": "V", "consonant": "C", "harmonic": "H", "harmony 1": "H1", "harmony 2": "H2"}
"""The notation for the named classes of segments."""
TITLES = {"stem": "stem change", "suffix": "suffix", "prefix": "prefix"}
TIERS = {"segment": "segment", "vowel": "vowel", "consonant": "consonant", "harmonic": "H"}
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
        self._morphology = morphology
        self._ending_of_class = dict(zip(ENDING_CLASSES, morphology.endings, strict=False))
        self.step, self.sound_rule = cache(self._step), cache(self._sound_rule)

    def rules(self, uses: Mapping[object, Use]) -> list[str]:
        """Returns the lines of the program.

        The keys of `uses` are lemma endings, `LEMMA_PREFIX`, pairs of a slot's index and an affix, and sound rules.
        """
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
            lines += ["sound rules, in order"]
            lines += aligned([(self.sound_rule(rule), *count(rule)) for rule in morphology.sound_rules])
        return lines

    def legend(self) -> list[str]:
        """Lists the members of the named classes that have been printed so far."""
        classes = self._alphabet.named_classes
        lines = [f"    {SYMBOLS[name]} = {self._listed(classes[name])}" for name in classes if self._needs_legend(name)]
        return ["where", *lines] if lines else []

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
        memberships = [set(), *({name} for name in sorted(classes))]  # A stem is in no class, or in one.
        cells = [inventory.features_of(tag) | membership for tag in inventory.tags for membership in memberships]
        cells_of = {affix: {i for i, cell in enumerate(cells) if affix.guard.admits(cell)} for affix in affixes}
        left, ordered, previous = list(cells_of), list[Affix](), set[int]()
        while left:
            # An affix may come next if no earlier one competes for its cells. One that continues the last is preferred.
            free = [
                affix
                for index, affix in enumerate(left)
                if all(cells_of[affix].isdisjoint(cells_of[earlier]) for earlier in left[:index])
            ]
            best = min(free, key=lambda affix: (previous.isdisjoint(cells_of[affix]), min(cells_of[affix], default=0)))
            ordered.append(best)
            left.remove(best)
            previous = cells_of[best]
        return ordered

    def text(self, word: str) -> str:
        """Returns a coded word in the table's own symbols."""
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
        return f"{tags}: {edit}, {context}" if context else f"{tags}: {edit}"

    def _affix(self, slot: Slot, affix: Affix) -> tuple[str, str, str]:
        """Returns the three columns of an affix's line: its features, its edit and its context."""
        return self._tags(affix.guard) or "every form", self._edit(slot, affix), self._affix_context(slot, affix)

    def _edit(self, slot: Slot, affix: Affix) -> str:
        """Returns an edit such as `-en`, `-y -> -ie`, `auf- -> -␣auf` or `a -> ä at last vowel`."""
        old, new, anchor = affix.edit
        dash = {"suffix": "-{}", "prefix": "{}-"}.get(slot.kind, "{}").format
        if new.endswith(MOVED):
            return f"{dash(self.text(old))} -> -{self.text(new[:-1] + old)}"
        if anchor == ROOT:
            return "root in the pattern " + re.sub(r"(?<!\\)X", "C", self.text(new)).replace(MARKS[COPY_1], "ː")
        if anchor is not None and (old or new or self._exact):  # An empty edit only blocks the lines below.
            beside = "after" if anchor.origin == "end" else "before"
            return f"{self.text(old)} -> {self.text(new)} {'at' if old else beside} {self._place(anchor)}"
        added = dash(self.text(new)) if new else "∅"
        return f"{dash(self.text(old))} -> {added}" if old else added

    def _affix_context(self, slot: Slot, affix: Affix) -> str:
        """Returns an affix's conditions, such as `stem ends {k p} X, last vowel is a`."""
        context = {AFFIX_PLACES[index]: self._class(segments) for index, segments in affix.guard.conditions}
        start, end, edge = (self._run(context, origin) for origin in ("start", "end", "edge"))
        beside = ("before", edge) if slot.kind == "prefix" else ("after", edge[::-1])
        parts = [
            " ".join([words, *run]) for words, run in (("stem starts", start), ("stem ends", end[::-1]), beside) if run
        ]
        parts += [f"{self._place(place)} is {text}" for place, text in context.items() if place.tier != "segment"]
        return ", ".join(parts)

    def _place(self, place: Place) -> str:
        """Returns a place in the stem, such as `first vowel` or `2nd last consonant`."""
        self._used.add(place.tier)
        nth = {1: "", 2: "2nd ", 3: "3rd "}.get(place.n, f"{place.n}th ")
        position = f"{nth}last " if place.origin == "end" else nth or "first "
        return position + TIERS[place.tier]

    def _run(self, context: Mapping[Place, str], origin: str) -> list[str]:
        """Returns the adjacent segments and boundaries of a context, from `origin` outward. X fills any gap."""
        run = []
        for n in range(1, 1 + max((place.n for place in context), default=0)):
            if Place(origin, "boundary", n) in context:
                run.append("+")
            run.append(context.get(Place(origin, "segment", n), ""))
        while run and not run[-1]:
            run.pop()
        return [text or ("(X)" if self._exact else "X") for text in run]

    def _tags(self, guard: Guard) -> str:
        """Returns a guard's tests of features, such as `PL; DAT | ACC; not class A`, or "" if every tag passes."""
        tags = self._encoder.inventory.tags
        if not self._exact and len(tags) <= MOST_GROUPED and guard.features and self._order.keys() >= guard.features:
            passing = [tag for tag in tags if guard.admits(self._alphabet.features_of(tag))]
            if len(passing) == len(tags) > 1:
                return ""
            are_headings = all(" " in tag or tag in self._order for tag in passing)
            if len(passing) <= 2 and are_headings and any(" " in tag for tag in passing):
                return " | ".join(passing)  # A heading such as "past participle" reads best whole.
        every, some, none = map(self._feature_names, (guard.every, guard.some, guard.none))
        return "; ".join(filter(None, [*every, " | ".join(some), *(f"not {name}" for name in none)]))

    def _feature_names(self, features: Features) -> list[str]:
        """Returns the tags' features in the table's order, and then the classes, such as `class -ar` or `class A`."""
        names = sorted(features & self._order.keys(), key=self._order.__getitem__)
        for name in sorted(features - self._order.keys()):
            ending = self._ending_of_class.get(name)
            names.append(f"class -{self.text(ending)}" if ending else f"class {name[1:]}")
        return names

    def _listed(self, segments: SegmentSet) -> str:
        names = [self.text(segment) for segment in sorted(segments, key=lambda segment: (segment == EDGE, segment))]
        return names[0] if len(names) == 1 else "{" + " ".join(names) + "}"

    def _class(self, segments: SegmentSet) -> str:
        return self._class_text(self._encoder.segment_class(segments))

    def _class_text(self, node: Node) -> str:
        """Returns an encoded set of segments, such as `#`, `a`, `[-voice]`, `{a o}` or `V∖{a o}`."""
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
        """Returns what stands on each side of a sound rule's arrow."""
        if rule.agreement:
            variables = map("".join, zip("αβ", rule.agreement.dimensions, strict=False))
            return self._class_text(change.args[0]), f"[{' '.join(variables)}]"
        if change.rule == "swap":
            target = self._class_text(change.args[0])
            return f"{target} X", f"X {target}"
        if change.rule == "change features":
            old, new = self._class_text(change.args[0]), f"[{' '.join(change.args[1])}]"
            is_listed = change.args[0].rule not in ("natural class", "letter")
            if is_listed and not self._exact:
                old = self._whole_class(rule, new) or old
            return old, new
        if change.rule == "replace":
            return self._class_text(change.args[0]), self.text(rule.pairs[0][1])
        old, new = (", ".join(map(self.text, side)) for side in zip(*rule.pairs, strict=True))
        return old, new

    def _sound_rule(self, rule: SoundRule) -> str:
        """Returns a rule such as `d -> t / _ #`. A *frame* is a context around one `_`, and a rule may need several."""
        change = self._encoder.change(rule.pairs, rule.agreement)
        old, new = self._change(rule, change)
        texts = self._context_texts(rule, new)
        left, right = (self._run(texts, side) for side in SIDES)
        for run, place in zip((left, right), VOWEL_PLACES, strict=False):
            if texts.get(place) == "#" and "#" not in run:  # No vowel lies that way, so one frame can say it all.
                run += ["C*", texts.pop(place)]
        if change.rule == "swap" and right and _is_one_class(right[0]):  # `t X -> X t / _ s` becomes `t s -> s t`.
            partner = right.pop(0)
            old, new = old.removesuffix("X") + partner, partner + new.removeprefix("X")
        left = ["σ[", *left] if SYLLABLE_START in rule.context else left
        right = ["]σ", *right] if SYLLABLE_END in rule.context else right
        frames = [" ".join([*left[::-1], "_", *right])] if left or right else []
        frames += self._distant_frames(texts)
        parts = [f"{old} -> {new} / {' and '.join(frames)}" if frames else f"{old} -> {new}"]
        parts += [note for flag, note in NOTES.items() if flag in rule.context]
        if rule.once:
            parts.append("once")
        if tags := self._tags(rule.guard):
            parts.append(f"in {tags}")
        return ", ".join(parts)

    def _context_texts(self, rule: SoundRule, output: str) -> dict[Place, str]:
        """Returns what to print at each place of a rule's context. `output` is what follows its arrow."""
        texts = {place: self._class(segments) for place, segments in rule.context.items() if place not in FLAG_PLACES}
        if rule.agreement:  # The source shows the output's variables, as in `C -> [αvoice] / _ [-sonorant αvoice]`.
            source = rule.agreement.source
            text = texts.get(source, SYMBOLS[source.tier].replace("X", ""))
            texts[source] = f"{text[:-1]} {output[1:]}" if text.startswith("[") else text + output
        for place in rule.context:
            if place in BOUNDARY_PLACES:
                texts[place] = "+"
            elif place in CODA_PLACES:
                segment = place._replace(tier="segment")
                texts[segment] = texts.get(segment, "C") + " ]σ"
        return texts

    def _whole_class(self, rule: SoundRule, output: str) -> str | None:
        """Returns the class that a common process names as its target, though it skips members with no counterpart."""
        node = self._encoder.sound_rule(rule)
        if node.rule != "process" or node.args[1].rule != "every target":
            return None
        change, _ = node.args[0].split(" / ")  # A process is named by its text.
        old, new = change.split(" -> ")
        return old if new == output and old.startswith(("[", "V", "C")) else None

    def _distant_frames(self, texts: Mapping[Place, str]) -> Iterator[str]:
        """Yields a frame such as `_ C* V C* i` for the farthest vowel that the context tests on each side."""
        for place, text in texts.items():
            if place in VOWEL_PLACES and place._replace(n=place.n + 1) not in texts:
                self._used.add(place.tier)
                skipped = "C*" if place.tier == "vowel" else "(X∖H)*"
                nearer = texts.get(place._replace(n=1), "(V)" if self._exact or "#" in text else "V")
                run = [*[skipped, nearer] * (place.n - 1), skipped, text]
                yield " ".join([*run[::-1], "_"] if place.origin == "left" else ["_", *run])


def _is_one_class(text: str) -> bool:
    """Returns whether an item of a context names the segments that may stand there, and nothing else."""
    return text not in ("+", "C*", "X", "(X)") and not text.endswith("]σ")


def _without_repeats(rows: Sequence[tuple[str, ...]]) -> Iterator[tuple[str, ...]]:
    """Blanks the features of a line that has the same ones as the line above."""
    for i, (tags, edit, context, *use) in enumerate(rows):
        yield ("", edit, context or "elsewhere", *use) if i and rows[i - 1][0] == tags else rows[i]


def aligned(rows: Sequence[tuple[str, ...]]) -> list[str]:
    """Returns rows of texts as indented lines with their columns aligned. An empty column takes no room."""
    widths = [min(WIDEST_COLUMN, max(map(len, column))) for column in zip(*rows, strict=True)]
    return [
        "    " + "   ".join(f"{text:{width}}" for text, width in zip(row, widths, strict=True) if width).rstrip()
        for row in rows
    ]
