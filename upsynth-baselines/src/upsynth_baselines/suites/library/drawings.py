"""The benchmark of library learning on drawings: the size, in tokens, of a corpus's programs and their library.

upsynth learns a library of parts directly from the strokes. The other systems compress programs, so they start from a
program for each drawing, which upsynth writes with loops and no library. Those programs are the size "before".
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, partial

from attrs import define

import upsynth
from upsynth_baselines import plots
from upsynth_baselines.results import Findings, Results, Scores, Table, cell, mark_time_out
from upsynth_baselines.suites.library.corpora import corpora
from upsynth_baselines.suites.library.programs import Solve, compress
from upsynth_baselines.suites.library.tokens import count_tokens, expressions
from upsynth_baselines.systems import Solvers
from upsynth_baselines.tasks import Compressed, Compression
from upsynth_baselines.trials import Options, Plan, Trial, digest
from upsynth_library import Drawing

PROHIBITIVE_WEIGHT = 1e6
"""When a line of the library costs this many times a line of a drawing's program, no library pays."""


def plan(options: Options, rivals: Solvers) -> Plan:
    trials = []
    for name, drawings in corpora(options).items():
        corpus = _Corpus(drawings, options)
        compressors: dict[str, Solve] = {"upsynth-programs": partial(compress, options, None), **rivals[Compression]}
        systems = {"upsynth": corpus.score_parts, "upsynth-then-programs": corpus.score_compressed_parts}
        systems |= {system: partial(corpus.score_compressor, solve) for system, solve in compressors.items()}
        inputs = digest(drawings), options.timeout
        trials += [Trial(name, system, inputs, run) for system, run in systems.items()]
    return Plan(trials, _findings)


@define
class _Corpus:
    """The trials on one corpus. They share what upsynth learns from its strokes."""

    drawings: Sequence[Drawing]
    options: Options

    def _learn(self, library_weight: float) -> upsynth.Model:
        dataset = upsynth.Dataset.of(self.drawings)
        return upsynth.learn("library", dataset, settings={"w": library_weight}, **self.options.effort)

    @cached_property
    def _programs_without_library(self) -> list[str]:
        return expressions(list(self._learn(PROHIBITIVE_WEIGHT).details.json["programs"].values()))

    @cached_property
    def _parts(self) -> tuple[Compressed, int]:
        """upsynth's library of parts and its programs, as S-expressions, and the number of lines in them all."""
        model = self._learn(library_weight=1)
        library, programs = model.details.json["library"], model.details.json["programs"]
        bodies = [*library.values(), *programs.values()]
        texts = expressions(bodies)
        found = Compressed(dict(zip(library, texts, strict=False)), texts[len(library) :], model.stopped == "finished")
        return found, sum(map(len, bodies))

    def score_parts(self) -> Scores:
        """Scores upsynth's library of parts. At a library weight of 1, every line costs one bit."""
        parts, line_count = self._parts
        strokes_a_line = sum(map(len, self.drawings)) / line_count
        return {**self._score(parts), "strokes_a_line": strokes_a_line, "bits": line_count}

    def score_compressed_parts(self) -> Scores:
        """Scores upsynth's parts and programs after they have been compressed again, as one corpus of programs."""
        parts, _ = self._parts
        task = Compression([*parts.library.values(), *parts.programs], self.options.timeout)
        found = compress(self.options, None, task)
        library = {**dict(zip(parts.library, found.programs, strict=False)), **found.library}
        return self._score(Compressed(library, found.programs[len(parts.library) :], parts.finished and found.finished))

    def score_compressor(self, solve: Solve) -> Scores:
        return self._score(solve(Compression(self._programs_without_library, self.options.timeout)))

    def _score(self, compressed: Compressed) -> Scores:
        if len(compressed.programs) != len(self.drawings):
            raise ValueError(f"it gave {len(compressed.programs)} programs for {len(self.drawings)} drawings")
        before, after = count_tokens(Compressed({}, self._programs_without_library)), count_tokens(compressed)
        return {
            "tokens_before": before,
            "tokens": after,
            "compression": before / after,
            "subroutines": len(compressed.library),
            "finished": compressed.finished,
        }


def _findings(results: Results) -> Findings:
    lines = [
        {
            "Corpus": corpus,
            "System": system,
            "Tokens before": f"{scores['tokens_before']:,}",
            "Tokens after": mark_time_out(f"{scores['tokens']:,}", not scores["finished"]),
            "Ratio": f"{scores['compression']:.2f}",
            "Subroutines": str(scores["subroutines"]),
            "Strokes a line": cell(scores.get("strokes_a_line"), ".1f"),
        }
        for corpus, system, scores in results
    ]
    note = (
        "Before is upsynth's stage 1: a program for each distinct drawing, with loops and no library. Rivals and "
        "upsynth-programs start from those programs. upsynth-then-programs compresses upsynth's parts and programs. "
        "After includes the library. Every symbol, number and parameter is a token."
    )
    chart = plots.bar_chart("library-compression", results, "compression", "tokens before / tokens after")
    return Findings([Table("Drawings", lines, note)], plots=chart)
