"""Drawings: the size of a corpus's programs with their library, in tokens."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import upsynth
from upsynth_baselines import plots
from upsynth_baselines.results import Findings, Row, Table
from upsynth_baselines.suites.library.corpora import corpora
from upsynth_baselines.suites.library.programs import compress
from upsynth_baselines.systems import Installed
from upsynth_baselines.tasks import Compressed, Compression
from upsynth_baselines.tokens import count_tokens, expressions
from upsynth_baselines.trials import Finished, Options, Plan, Scores, Trial, digest
from upsynth_library import Drawing

PROHIBITIVE = 1e6
"""At this cost of learning no library pays, so the programs have only loops."""


def plan(options: Options, rivals: Sequence[Installed]) -> Plan:
    trials = []
    for name, drawings in corpora(options).items():
        corpus, inputs = _Corpus(drawings, options), (digest(drawings), options.timeout)
        trials.append(Trial(name, "upsynth", inputs, corpus.ours))
        trials.append(Trial(name, "upsynth-then-programs", inputs, corpus.ours_then_programs))
        trials.append(Trial(name, "upsynth-programs", inputs, partial(corpus.theirs, partial(compress, options, None))))
        trials += [
            Trial(name, installed.name, (*inputs, installed.version), partial(corpus.theirs, installed.rival.solve))
            for installed in rivals
        ]
    return Plan(trials, findings)


class _Corpus:
    """The trials on one corpus. They share what upsynth learns from its strokes."""

    def __init__(self, drawings: Sequence[Drawing], options: Options) -> None:
        self._drawings, self._options = drawings, options
        self._strokes = sum(map(len, drawings))
        self._with_loops_only = cache(lambda: expressions(self._learn(PROHIBITIVE)[1]))
        self._parts = cache(lambda: self._learn(1))

    def _learn(self, w: float) -> tuple[dict[str, Any], list[Any], bool]:
        dataset = upsynth.Dataset.of(self._drawings)
        model = upsynth.learn("library", dataset, settings={"w": w}, **self._options.effort)
        found = model.details.json
        return found["library"], list(found["programs"].values()), model.stopped == "finished"

    def _with_parts(self) -> Compressed:
        library, programs, finished = self._parts()
        texts = expressions([*library.values(), *programs])
        return Compressed(dict(zip(library, texts, strict=False)), texts[len(library) :], finished)

    def ours(self) -> Scores:
        library, programs, _ = self._parts()
        lines = sum(map(len, [*library.values(), *programs]))
        # At w = 1 every line costs one bit.
        return {**self._score(self._with_parts()), "strokes_a_line": self._strokes / lines, "bits": lines}

    def ours_then_programs(self) -> Scores:
        """The parts' bodies are compressed along with the drawings' programs, and still count as the library's."""
        parts = self._with_parts()
        task = Compression([*parts.library.values(), *parts.programs], self._options.timeout)
        found = compress(self._options, None, task)
        library = {**dict(zip(parts.library, found.programs, strict=False)), **found.library}
        return self._score(Compressed(library, found.programs[len(parts.library) :], parts.finished and found.finished))

    def theirs(self, solve: Callable[[Compression], Compressed]) -> Scores:
        return self._score(solve(Compression(self._with_loops_only(), self._options.timeout)))

    def _score(self, compressed: Compressed) -> Scores:
        if len(compressed.programs) != len(self._drawings):
            raise ValueError(f"it gave {len(compressed.programs)} programs for {len(self._drawings)} drawings")
        before, after = count_tokens(Compressed({}, self._with_loops_only())), count_tokens(compressed)
        return {
            "tokens_before": before,
            "tokens": after,
            "compression": before / after,
            "subroutines": len(compressed.library),
            "finished": int(compressed.finished),
        }


def findings(finished: Finished) -> Findings:
    scores = {key: trial for key, (trial,) in finished.items()}
    table = Table(
        "Drawings",
        ["Corpus", "System", "Tokens before", "Tokens after", "Ratio", "Subroutines", "Strokes a line"],
        [
            [
                *key,
                f"{score['tokens_before']:,}",
                f"{score['tokens']:,}" + ("" if score["finished"] else " (timed out)"),
                f"{score['compression']:.2f}",
                str(score["subroutines"]),
                f"{score['strokes_a_line']:.1f}" if "strokes_a_line" in score else "",
            ]
            for key, score in scores.items()
        ],
        "Before is upsynth's stage 1: a program for each distinct drawing, with loops and no library. Rivals and "
        "upsynth-programs start from those programs. upsynth-then-programs compresses upsynth's parts and programs. "
        "After includes the library. Every symbol, number and parameter is a token.",
    )
    ratios = {key: score["compression"] for key, score in scores.items()}
    plot = partial(plots.bars, values=ratios, measure="tokens before / tokens after")
    rows = [Row(*key, *item) for key, score in scores.items() for item in score.items()]
    return Findings(rows, [table], {"library-compression": plots.png([plot], width=8)} if ratios else {})
