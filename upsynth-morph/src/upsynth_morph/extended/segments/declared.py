"""What the user's file of rules declares about segments: digraphs, vowels and harmony sets."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from pathlib import Path

from attrs import evolve

from upsynth import read_text
from upsynth_morph.extended.rule_files import layout
from upsynth_morph.extended.saved import RuleFile
from upsynth_morph.lexicon import Form, Lexeme, Lexicon
from upsynth_morph.sounds import is_phonemic, split, standard


class Declarations:
    """The declarations of the file at `path`. With no path, nothing is declared."""

    def __init__(self, path: str | None, lexemes: Sequence[Lexeme], lexicon: Lexicon) -> None:
        self._sounds = lexicon.sounds
        self._file = RuleFile(path or "", read_text(Path(path), most=layout.MOST_BYTES) if path else "")
        _, self._declared, baselines = layout.lay_out(self._file)
        baseline = baselines.get(layout.fingerprint(lexemes)) if baselines else None
        self.file = evolve(self._file, baseline=baseline) if path else None
        self._spelling = {standard(name): name for name in lexicon.alphabet} if self._sounds == "ipa" else {}
        added = (self._parts(member) for name in layout.SEGMENT_DECLARATIONS for member in self._members(name))
        self.segments: tuple[Form, ...] = tuple(sorted(set(added), key=lambda parts: (-len(parts), parts)))
        """The declared segments, longest first, each as the letters that write it."""

    def _members(self, name: str) -> list[str]:
        return layout.unescaped(self._declared[name].members) if name in self._declared else []

    def _parts(self, member: str) -> Form:
        parts = (member,) if is_phonemic(self._sounds) else split(member, self._sounds)
        return tuple(self._spelling.get(standard(part), part) for part in parts)

    def _among(self, name: str, segments: Collection[str]) -> tuple[str, ...]:
        members = {"".join(self._parts(member)) for member in self._members(name)}
        return tuple(sorted(members.intersection(segments)))

    def vowels(self, segments: Collection[str]) -> tuple[str, ...] | None:
        """Those of the segments that are declared to be vowels, or None if there is no such declaration."""
        return self._among("V", segments) if "V" in self._declared else None

    def harmony(self, vowels: Collection[str]) -> tuple[tuple[str, ...], ...] | None:
        """The declared harmony sets, or None if there is no such declaration. Two empty sets declare no harmony."""
        if not (given := [self._declared[name].line for name in ("H1", "H2") if name in self._declared]):
            return None
        first, second = self._among("H1", vowels), self._among("H2", vowels)
        with layout.on_line(self._file, given[-1]):
            if bool(first) != bool(second) or set(first) & set(second):
                raise layout.NotationError("H1 and H2 must each have vowels of the table, and share none")
        return (first, second) if first else ()
