"""Reads what the user's file of rules declares about the table's segments (its letters or speech sounds).

`digraphs = {ch ng}` makes each of those sequences one segment, and `segments = {A}` adds one that no form shows. `V =
{a e i}` names the vowels. `H1` and `H2` name the two sets of vowels that harmony keeps apart. These lines are read
before the rest of the file, since its rules are written in the segments that they define.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from pathlib import Path

from attrs import evolve

from upsynth import read_text
from upsynth_morph.extended.rule_files import layout
from upsynth_morph.extended.saved import RuleFile
from upsynth_morph.lexicon import Form, Lexeme, Lexicon
from upsynth_morph.sounds import is_phonemic, split_like


class Declarations:
    """The declarations of the file at `path`. With no path, nothing is declared."""

    def __init__(self, path: str | None, lexemes: Sequence[Lexeme], lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._file = RuleFile(path or "", read_text(Path(path), most=layout.MOST_BYTES) if path else "")
        _, self._declared, baselines = layout.lay_out(self._file)
        baseline = baselines.get(layout.fingerprint(lexemes)) if baselines else None
        self.file = evolve(self._file, baseline=baseline) if path else None
        """The file as a model saves it, with the bits of the model that it was exported from, if it gives them."""
        added = {parts for name in layout.SEGMENT_DECLARATIONS for parts in self._members(name)}
        self.segments: tuple[Form, ...] = tuple(sorted(added, key=lambda parts: (-len(parts), parts)))
        """The declared segments, longest first, each as the letters that write it."""

    def _members(self, name: str) -> list[Form]:
        """Returns the members of a declared set, each as the table's symbols that write it."""
        texts = layout.unescaped(self._declared[name].members) if name in self._declared else []
        sounds, alphabet = self._lexicon.sounds, self._lexicon.alphabet
        return [(text,) if is_phonemic(sounds) else split_like(text, sounds, alphabet) for text in texts]

    def _among(self, name: str, segments: Collection[str]) -> tuple[str, ...]:
        members = {"".join(parts) for parts in self._members(name)}
        return tuple(sorted(members.intersection(segments)))

    def vowels(self, segments: Collection[str]) -> tuple[str, ...] | None:
        """Returns those of the segments that are declared to be vowels, or None if there is no such declaration."""
        return self._among("V", segments) if "V" in self._declared else None

    def harmony(self, vowels: Collection[str]) -> tuple[tuple[str, ...], ...] | None:
        """Returns the declared harmony sets, or None if none are declared. Two empty sets declare no harmony."""
        if not (given := [self._declared[name].line for name in ("H1", "H2") if name in self._declared]):
            return None
        first, second = self._among("H1", vowels), self._among("H2", vowels)
        with layout.on_line(self._file, given[-1]):
            if bool(first) != bool(second) or set(first) & set(second):
                raise layout.NotationError("H1 and H2 must each have vowels of the table, and share none")
        return (first, second) if first else ()
