"""A morphology as a linguist would write it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from upsynth import Node
from upsynth_morph.extended.affixes import AFFIX_PLACES, Affix, Guard, Slot
from upsynth_morph.extended.alphabet import ANY, COPY_1, COPY_2, COPY_3, COPY_STEM, EDGE, MOVED, Letters
from upsynth_morph.extended.grammar import Notation
from upsynth_morph.extended.morphology import Morphology
from upsynth_morph.extended.phonology import DOUBLED, IN_PREFIX, IN_SUFFIX, REACH, VOWELS, SoundRule
from upsynth_morph.extended.saved import Place
from upsynth_morph.sounds import SPACE, is_phonemic, join

MARKS = {EDGE: "#", ANY: "X", COPY_1: "<copy1>", COPY_2: "<copy2>", COPY_3: "<copy3>", COPY_STEM: "<stem>"}
SYMBOLS = {"segment": "X", "vowel": "V", "consonant": "C", "harmonic": "H", "harmony 1": "H1", "harmony 2": "H2"}
TITLES = {"stem": "stem change", "suffix": "suffix", "prefix": "prefix"}
TIERS = {"segment": "segment", "vowel": "vowel", "consonant": "consonant", "harmonic": "H"}
WIDEST, MOST_GROUPED = 40, 30


class Printer:
    def __init__(self, notation: Notation) -> None:
        self._notation, self._alphabet, self._sounds = notation, notation.alphabet, notation.inventory.sounds
        self._used: set[str] = set()

    def program(self, morphology: Morphology) -> str:
        lines = []
        for index, slot in enumerate(morphology.slots):
            alike = [i for i, each in enumerate(morphology.slots) if each.kind == slot.kind]
            lines.append(TITLES[slot.kind] + (f" {alike.index(index) + 1}" if len(alike) > 1 else ""))
            lines += _aligned([self._affix(slot, affix) for affix in self._grouped(slot.affixes)])
        if morphology.sounds:
            lines += ["sound rules, in order", *(f"    {self._sound(rule)}" for rule in morphology.sounds)]
        legend = [
            f"{SYMBOLS[name]} = {self._listed(members)}"
            for name, members in self._alphabet.groups.items()
            if self._needs_legend(name)
        ]
        return (
            "\n".join([*lines, *["where"] * bool(legend), *(f"    {line}" for line in legend)])
            or "every form is the stem"
        )

    def _needs_legend(self, name: str) -> bool:
        if name == "vowel":
            return self._sounds == "letters" and bool(self._used & {"vowel", "consonant"})
        return name.startswith("harmon") and name in self._used

    def _grouped(self, affixes: Sequence[Affix]) -> Sequence[Affix]:
        """Where tags are few, in their order, as far as that leaves the priorities of rivals as they are."""
        inventory = self._notation.inventory
        if max(len(inventory.tags), len(affixes)) > MOST_GROUPED:
            return affixes
        marks = frozenset(name for each in affixes for name in each.guard.features).difference(inventory.features)
        cells = [inventory.features_of(tag).union(own) for tag in inventory.tags for own in [(), *zip(sorted(marks))]]
        reach = {each: {i for i, cell in enumerate(cells) if each.guard.admits(cell)} for each in affixes}
        left, found = list(reach), list[Affix]()
        while left:
            free = [each for k, each in enumerate(left) if all(reach[each].isdisjoint(reach[e]) for e in left[:k])]
            last = reach[found[-1]] if found else set()
            found.append(min(free, key=lambda each: (last.isdisjoint(reach[each]), min(reach[each], default=0))))
            left.remove(found[-1])
        return found

    def text(self, word: str) -> str:
        if not word:
            return "∅"
        segments = [MARKS.get(code) or self._alphabet.decode(code)[0] for code in word]
        if is_phonemic(self._sounds):
            return " ".join("␣" if each == SPACE else each for each in segments)
        return join(segments, self._sounds).replace(SPACE, "␣")

    def _affix(self, slot: Slot, affix: Affix) -> tuple[str, str, str]:
        old, new, anchor = affix.edit
        dash = {"suffix": "-{}", "prefix": "{}-"}.get(slot.kind, "{}").format
        if new.endswith(MOVED):
            edit = f"{dash(self.text(old))} -> -{self.text(new[:-1] + old)}"
        elif anchor is not None:
            where = "at" if old else "after" if anchor.origin == "end" else "before"
            edit = f"{self.text(old)} -> {self.text(new)} {where} {self._place(anchor)}"
        else:
            edit = " -> ".join(dash(self.text(each)) if each else "∅" for each in ((old, new) if old else (new,)))
        context = {AFFIX_PLACES[place]: letters for place, letters in affix.guard.conditions}
        parts = []
        for origin, words in (
            ("start", "stem starts"),
            ("end", "stem ends"),
            ("edge", "before" if slot.kind == "prefix" else "after"),
        ):
            if run := self._run(context, origin, 6):
                parts.append(" ".join([words, *(run if words in ("stem starts", "before") else run[::-1])]))
        parts += [
            f"{self._place(place)} is {self._class(letters)}"
            for place, letters in context.items()
            if place.tier != "segment"
        ]
        return self._tags(affix.guard) or "every form", edit, ", ".join(parts)

    def _place(self, place: Place) -> str:
        self._used.add(place.tier)
        nth = {1: "", 2: "2nd ", 3: "3rd "}.get(place.n, f"{place.n}th ")
        return f"{nth + 'last ' if place.origin == 'end' else nth or 'first '}{TIERS[place.tier]}"

    def _run(self, context: dict[Place, Letters], origin: str, reach: int) -> list[str]:
        """The segments and boundaries that a guard names, counted outward from `origin`."""
        run = []
        for n in range(1, reach + 1):
            run += ["+"] * (Place(origin, "boundary", n) in context)
            letters = context.get(Place(origin, "segment", n))
            run.append("" if letters is None else self._class(letters))
        while run and not run[-1]:
            run.pop()
        return [each or "X" for each in run]

    def _tags(self, guard: Guard) -> str:
        order = {name: i for i, name in enumerate(self._notation.inventory.features)}

        def names(features: frozenset[str]) -> list[str]:
            ordered = sorted(features, key=lambda name: (order.get(name, len(order)), name))
            return [name if name in order else f"class {name[1:]}" for name in ordered]

        tags = [tag for tag in self._notation.inventory.tags if guard.admits(self._alphabet.features_of(tag))]
        are_plain = (
            guard.features and order.keys() >= guard.features and all(" " in tag or tag in order for tag in tags)
        )
        if are_plain and len(tags) <= 2 and any(" " in tag for tag in tags):
            return " | ".join(tags)  # Headings such as "past participle" read best whole.
        parts = [*names(guard.every), " | ".join(names(guard.some)), *(f"not {name}" for name in names(guard.none))]
        return "; ".join(filter(None, parts))

    def _listed(self, letters: Letters) -> str:
        names = [self.text(letter) for letter in sorted(letters, key=lambda letter: (letter == EDGE, letter))]
        return names[0] if len(names) == 1 else "{" + " ".join(names) + "}"

    def _class(self, letters: Letters) -> str:
        return self._node(self._notation.letters(letters))

    def _node(self, node: Node) -> str:
        if node.rule == "edge":
            return "#"
        if node.rule == "natural class":
            return f"[{' '.join(*node.args)}]"
        listed = frozenset(self._alphabet.encode(node.args[-1]))
        if node.rule != "all but":
            return self._listed(listed)
        name, edge, _ = node.args
        self._used.add(name)
        text = f"{SYMBOLS[name]}∖{self._listed(listed)}" if listed else SYMBOLS[name]
        return f"{{{text} #}}" if edge else text

    def _sound(self, rule: SoundRule) -> str:
        context, change = rule.context, self._notation.change(rule.pairs)
        if change.rule == "change features":
            old, new = self._node(change.args[0]), f"[{' '.join(change.args[1])}]"
        elif change.rule == "replace":
            old, new = self._node(change.args[0]), self.text(rule.pairs[0][1])
        else:
            old, new = (", ".join(map(self.text, side)) for side in zip(*rule.pairs, strict=True))
        frames = [" ".join([*self._run(context, "left", REACH)[::-1], "_", *self._run(context, "right", REACH)])]
        frames = [frame for frame in frames if frame != "_"] + list(self._distant(context))
        notes = {DOUBLED: "if doubled", IN_SUFFIX: "in a suffix", IN_PREFIX: "in a prefix"}
        extras = [note for flag, note in notes.items() if flag in context] + [
            f"in {tags}" for tags in [self._tags(rule.guard)] if tags
        ]
        return (
            f"{old} -> {new}" + (" / " + " and ".join(frames)) * bool(frames) + "".join(f", {each}" for each in extras)
        )

    def _distant(self, context: dict[Place, Letters]) -> Iterator[str]:
        for place in (place for place in context if place in VOWELS):
            self._used.add(place.tier)
            between = "C*" if place.tier == "vowel" else "(X∖H)*"
            run = [*[between, "V"] * (place.n - 1), between, self._class(context[place])]
            yield " ".join([*run[::-1], "_"] if place.origin == "left" else ["_", *run])


def _aligned(rows: Sequence[tuple[str, str, str]]) -> list[str]:
    """Tags that stay the same are not repeated."""
    tags, edits = (min(WIDEST, max((len(row[i]) for row in rows), default=0)) for i in (0, 1))
    lines = []
    for i, (tag, edit, context) in enumerate(rows):
        again = i > 0 and rows[i - 1][0] == tag
        lines.append(f"    {'' if again else tag:{tags}}   {edit:{edits}}   {context or 'elsewhere' * again}".rstrip())
    return lines
