"""Library learning: the size of a corpus's programs with their library, in tokens."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import upsynth
from upsynth_baselines import plots
from upsynth_baselines.results import Findings, Row, Table
from upsynth_baselines.suites.library.corpora import corpora
from upsynth_baselines.systems import Installed
from upsynth_baselines.tasks import Compressed, Compression
from upsynth_baselines.tokens import count_tokens, expressions
from upsynth_baselines.trials import Finished, Options, Plan, Scores, Trial, digest, ran_out
from upsynth_library import Drawing

TASKS = (Compression,)
PROHIBITIVE = 1e6
"""At this cost of learning no library pays, so stage 1's programs remain."""


def plan(options: Options, rivals: Sequence[Installed]) -> Plan:
    trials = []
    for name, drawings in corpora(options).items():
        corpus, inputs = _Corpus(drawings, options), (digest(drawings), options.timeout)
        trials.append(Trial(name, "upsynth", inputs, corpus.ours))
        trials += [Trial(name, each.name, (*inputs, each.version), partial(corpus.theirs, each)) for each in rivals]
    return Plan(trials, findings)


class _Corpus:
    def __init__(self, drawings: Sequence[Drawing], options: Options) -> None:
        self._drawings, self._options = drawings, options
        self._strokes = sum(map(len, drawings))
        self._stage_one = cache(lambda: expressions(self._learn(PROHIBITIVE)[1]))

    def _learn(self, w: float) -> tuple[dict[str, Any], list[Any], bool]:
        dataset = upsynth.Dataset.of(self._drawings)
        model = upsynth.learn("library", dataset, settings={"w": w}, **self._options.effort)
        found = model.details.json
        return found["library"], list(found["programs"].values()), not ran_out(model.seconds, self._options.timeout)

    def ours(self) -> Scores:
        library, programs, finished = self._learn(1)
        bodies = [*library.values(), *programs]
        texts = expressions(bodies)
        compressed = Compressed(dict(zip(library, texts, strict=False)), texts[len(library) :], finished)
        return {**self._score(compressed), "strokes_a_line": self._strokes / sum(map(len, bodies))}

    def theirs(self, installed: Installed) -> Scores:
        return self._score(installed.rival.solve(Compression(self._stage_one(), self._options.timeout)))

    def _score(self, compressed: Compressed) -> Scores:
        if len(compressed.programs) != len(self._drawings):
            raise ValueError(f"it gave {len(compressed.programs)} programs for {len(self._drawings)} drawings")
        before, after = count_tokens(Compressed({}, self._stage_one())), count_tokens(compressed)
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
        "Compression",
        ["Corpus", "System", "Tokens before", "Tokens after", "Ratio", "Subroutines", "Strokes a line"],
        [
            [
                *key,
                f"{each['tokens_before']:,}",
                f"{each['tokens']:,}" + ("" if each["finished"] else " (timed out)"),
                f"{each['compression']:.2f}",
                str(each["subroutines"]),
                f"{each['strokes_a_line']:.1f}" if "strokes_a_line" in each else "",
            ]
            for key, each in scores.items()
        ],
        "Before is upsynth's stage 1: a program for each distinct drawing, with loops and no library. Rivals start "
        "from those programs. After includes the library. Every symbol, number and parameter is a token.",
    )
    ratios = {key: each["compression"] for key, each in scores.items()}
    plot = partial(plots.bars, values=ratios, measure="tokens before / tokens after")
    rows = [Row(*key, *item) for key, each in scores.items() for item in each.items()]
    return Findings(rows, [table], {"library-compression": plots.png([plot], width=6)} if ratios else {})
