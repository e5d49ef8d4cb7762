"""Corpora of S-expressions: tokens with the library, tokens of held-out programs, and time."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Sequence
from functools import partial
from random import Random
from statistics import geometric_mean

import upsynth
from upsynth import Dataset
from upsynth_baselines.results import Findings, Row, Table
from upsynth_baselines.systems import Installed
from upsynth_baselines.tasks import Compressed, Compression
from upsynth_baselines.tokens import count_tokens
from upsynth_baselines.trials import Finished, Options, Plan, Scores, Trial, digest

OURS = {"upsynth-programs": None, "upsynth-programs-3": 3}
"""Each with its limit on parameters. Stitch's is 3."""
QUICK_PROGRAMS, QUICK_CORPORA = 40, 2
HELD_OUT = 5
"""One distinct program in this many is kept from the learner."""
GROWN = "programs-ten-times"

Solve = Callable[[Compression], Compressed]


def compress(options: Options, arity: int | None, task: Compression) -> Compressed:
    """The domain `programs`, asked as a rival is."""
    effort = {**options.effort, "timeout": task.seconds}
    model = upsynth.learn("programs", Dataset.of(task.programs), settings={"arity": arity}, **effort)
    explained = upsynth.explain(model, Dataset.of(task.held_out)) if task.held_out else []
    library = model.details.json["library"]
    return Compressed(library, model.inputs, model.stopped == "finished", [each.input for each in explained])


def plan(options: Options, rivals: Sequence[Installed]) -> Plan:
    systems: dict[str, tuple[Solve, str]] = {name: (partial(compress, options, OURS[name]), "") for name in OURS}
    systems |= {each.name: (each.rival.solve, each.version) for each in rivals}
    corpora, trials = _corpora(options), []
    for name, programs in corpora.items():
        for system, (solve, version) in systems.items():
            inputs = digest(programs), options.timeout, version
            trials.append(Trial(f"programs-{name}", system, inputs, partial(_score, solve, programs, options)))
    if corpora:
        largest = max(corpora.values(), key=lambda programs: len(set(re.findall(r"[^\s()]+", " ".join(programs)))))
        inputs = digest(largest), options.timeout, ""
        trials.append(Trial(GROWN, "upsynth-programs", inputs, partial(_growth, largest, options)))
    return Plan(trials, findings)


def _corpora(options: Options) -> dict[str, list[str]]:
    if folder := options.data_under("drawings", "cogsci"):
        files = sorted(folder.glob("*.json"))[: QUICK_CORPORA if options.quick else None]
        found = {path.stem: [each.value for each in upsynth.read("programs", path).observations] for path in files}
    else:
        found = {"pipelines": pipelines(250, Random(options.seed))}
    return {name: programs[: QUICK_PROGRAMS if options.quick else None] for name, programs in found.items()}


def pipelines(count: int, rng: Random) -> list[str]:
    """Functions of a list, in which a stage's own function may name the list from inside a binder."""
    stages = [
        "(map (lambda ({sign} $0 {value})) {inner})",
        "(filter (lambda (< (mod $0 {number}) {value})) {inner})",
        "(fold {inner} nil (lambda (lambda (cons ({sign} $1 {number}) $0))))",
        "(take {number} (reverse (sort {inner})))",
    ]
    made = []
    for _ in range(count):
        text = "$0"
        for stage in rng.choices(stages, k=rng.randint(2, 5)):
            value = rng.choice(["1", "2", "$0", "(length $1)", "(head $1)"])
            text = stage.format(inner=text, sign=rng.choice("+*"), number=rng.randint(2, 4), value=value)
        made.append(f"(lambda {text})")
    return made


def _timed(solve: Solve, task: Compression) -> tuple[Compressed, float]:
    start = time.monotonic()
    found = solve(task)
    if len(found.programs) != len(task.programs):
        raise ValueError(f"it gave {len(found.programs)} programs for {len(task.programs)}")
    return found, time.monotonic() - start


def _score(solve: Solve, programs: list[str], options: Options) -> Scores:
    found, seconds = _timed(solve, Compression(programs, options.timeout))
    scores = {
        "tokens_before": count_tokens(Compressed({}, programs)),
        "tokens": count_tokens(found),
        "subroutines": len(found.library),
        "seconds": seconds,
        "finished": int(found.finished),
    }
    if not found.finished:
        return scores
    distinct = list(dict.fromkeys(programs))
    Random(options.seed).shuffle(distinct)
    cut = len(distinct) // HELD_OUT
    partial_found, _ = _timed(solve, Compression(distinct[cut:], options.timeout, distinct[:cut]))
    if cut and partial_found.finished and len(partial_found.held_out) == cut:
        scores["held_out_tokens"] = count_tokens(Compressed({}, partial_found.held_out))
    return scores


def _growth(programs: list[str], options: Options) -> Scores:
    """Each copy has symbols of its own, so the library grows tenfold too."""
    copies = [
        re.sub(r"(?<![^\s()])(?!\$\d|lam(bda)?\s)[^\s()]+", rf"\g<0>_{copy}", text)
        for copy in range(10)
        for text in programs
    ]
    solve = partial(compress, options, None)
    (_, once), (found, tenfold) = (
        _timed(solve, Compression(each, 12 * options.timeout)) for each in (programs, copies)
    )
    return {"seconds_before": once, "seconds": tenfold, "growth": tenfold / once, "finished": int(found.finished)}


def findings(finished: Finished) -> Findings:
    scores = {key: trial for key, (trial,) in finished.items()}
    rows = [Row(*key, *item) for key, each in scores.items() for item in each.items()]
    grown = scores.pop((GROWN, "upsynth-programs"), None)
    tokens = Table(
        "Corpora of programs",
        ["Corpus", "System", "Tokens before", "Tokens after", "Subroutines", "Seconds", "Held-out tokens"],
        [
            [
                task.removeprefix("programs-"),
                system,
                f"{each['tokens_before']:,}",
                f"{each['tokens']:,}" + ("" if each["finished"] else " (timed out)"),
                str(each["subroutines"]),
                f"{each['seconds']:.1f}",
                f"{each['held_out_tokens']:,}" if "held_out_tokens" in each else "",
            ]
            for (task, system), each in scores.items()
        ],
        "After includes the library. Held-out tokens are those of a fifth of the distinct programs, rewritten with a "
        "library that was learned from the rest. upsynth-programs-3 has at most three parameters.",
    )
    ratios = []
    systems = dict.fromkeys(system for _, system in scores)
    for ours, rival in ((ours, rival) for ours in OURS for rival in systems if rival not in OURS):
        pairs = [
            (each, scores[task, rival])
            for (task, name), each in scores.items()
            if name == ours and scores.get((task, rival), {}).get("finished")
        ]
        means = {metric: _mean_ratio(pairs, metric) for metric in ("tokens", "held_out_tokens", "seconds")}
        rows += [Row("programs-all", ours, f"{metric}_over_{rival}", mean) for metric, mean in means.items() if mean]
        ratios += [[ours, rival, *(f"{mean:.3f}" if mean else "" for mean in means.values())]] * bool(pairs)
    shares = Table(
        "Ours over a rival's",
        ["Ours", "Rival", "Tokens", "Held-out tokens", "Seconds"],
        ratios,
        "Geometric means, over the corpora on which the rival finished.",
    )
    growth = Table(
        "Ten times the corpus",
        ["Seconds", "Seconds for ten times it", "Ratio"],
        [[f"{grown[key]:.1f}" for key in ("seconds_before", "seconds", "growth")]] if grown else [],
        "The corpus with the most symbols, and ten copies of it that share none.",
    )
    return Findings(rows, [tokens, shares, growth])


def _mean_ratio(pairs: Sequence[tuple[Scores, Scores]], metric: str) -> float | None:
    ratios = [ours[metric] / theirs[metric] for ours, theirs in pairs if ours.get(metric) and theirs.get(metric)]
    return geometric_mean(ratios) if ratios else None
