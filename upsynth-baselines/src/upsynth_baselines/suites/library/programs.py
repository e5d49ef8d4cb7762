"""The benchmark of library learning on corpora of programs, which are S-expressions.

A system finds subroutines, and rewrites the programs to call them. It is scored by the tokens in the programs and the
library, by the tokens in held-out programs that it rewrites afterwards, and by its time. DreamCoder's corpora, called
frontiers, say which task each program solves. Those are also scored pooled, which is without their tasks.
"""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from random import Random
from statistics import geometric_mean

from attrs import evolve, frozen

import upsynth
from upsynth import Dataset
from upsynth_baselines.results import Findings, Results, Row, Scores, Table, cell, mark_time_out
from upsynth_baselines.suites.library.tokens import count_tokens
from upsynth_baselines.systems import Solvers
from upsynth_baselines.tasks import Compressed, Compression
from upsynth_baselines.trials import Options, Plan, Trial, digest
from upsynth_library.programs.expressions import INVENTION, tokenize
from upsynth_library.programs.language import program_of, task_of

OURS = {"upsynth-programs": None, "upsynth-programs-3": 3}
"""Our systems, each with its limit on a subroutine's parameters. Stitch's limit is 3."""
GENERATED_PROGRAMS = 250
QUICK_PROGRAMS, QUICK_CORPORA = 40, 2
"""With `--quick`, the number of programs in a corpus, and of corpora in a folder."""
HELD_OUT_ONE_IN = 5
"""One task in this many is kept from the learner. In a corpus without tasks, it is one distinct program."""
GROWN = "programs-ten-times"
GROWN_TIMEOUT_MULTIPLIER = 12
"""The task `GROWN`, a corpus ten times the usual size, gets this many times the suite's time-out."""
RENAMED_SYMBOL = re.compile(r"(?<![^\s()])(?!\$\d|lam(bda)?\s)[^\s()]+")
"""Matches any symbol but a lambda or a variable."""

PLAIN, FRONTIERS, POOLED = "programs-all", "programs-frontiers", "programs-pooled"
GROUPS = {PLAIN: "Lists of programs", FRONTIERS: "DreamCoder's frontiers", POOLED: "The frontiers, without their tasks"}
"""The groups of corpora over which means are taken, by their names in the results."""

Solve = Callable[[Compression], Compressed]


@frozen
class Corpus:
    """Programs, and the task of each if they have tasks. `group` is a key of `GROUPS`."""

    name: str
    group: str
    programs: Sequence[str]
    tasks: Sequence[str] = ()


def compress(options: Options, arity: int | None, task: Compression) -> Compressed:
    """Solves a task with upsynth, as a rival would be asked to. `arity` limits a subroutine's parameters."""
    effort = {**options.effort, "timeout": task.seconds}
    values = list(zip(task.tasks, task.programs, strict=True)) if task.tasks else task.programs
    model = upsynth.learn("programs", Dataset.of(values), settings={"arity": arity}, **effort)
    explained = upsynth.explain(model, Dataset.of(task.held_out)) if task.held_out else []
    held_out = [explanation.input for explanation in explained]
    return Compressed(model.details.json["library"], model.inputs, model.stopped == "finished", held_out, model.seconds)


def plan(options: Options, rivals: Solvers) -> Plan:
    corpora = list(_corpora(options))
    if not corpora:
        return Plan()
    systems: dict[str, Solve] = {name: partial(compress, options, arity) for name, arity in OURS.items()}
    systems |= rivals[Compression]
    trials, groups = [], {}
    for corpus in corpora:
        task, inputs = f"programs-{corpus.name}", (digest([corpus.programs, corpus.tasks]), options.timeout)
        trials += [
            Trial(task, name, inputs, partial(_score, solve, corpus, options)) for name, solve in systems.items()
        ]
        groups[task] = corpus.group
    most_varied = max(corpora, key=lambda corpus: len(set(tokenize(" ".join(corpus.programs))))).programs
    growth = Trial(GROWN, "upsynth-programs", digest(most_varied), partial(_growth, most_varied, options))
    comparison = Plan(trials, lambda results: _token_findings(results) + _ratio_findings(groups, results))
    return comparison + Plan([growth], _growth_findings)


def _corpora(options: Options) -> Iterator[Corpus]:
    """Yields the corpora under `--data`, or a generated one. One that has tasks is also yielded without them."""
    most_programs, most_corpora = (QUICK_PROGRAMS, QUICK_CORPORA) if options.quick else (None, None)
    if options.data is None:
        yield Corpus("pipelines", PLAIN, pipelines(GENERATED_PROGRAMS, Random(options.seed))[:most_programs])
    folders = dict.fromkeys(options.data_under("drawings", name) for name in ("cogsci", "dreamcoder"))
    for folder in filter(None, folders):
        for path in sorted(folder.glob("*.json"))[:most_corpora]:
            corpus = _read(path, most_programs)
            yield corpus
            if corpus.tasks:
                yield evolve(corpus, name=f"{corpus.name}-pooled", group=POOLED, tasks=())


def _read(path: Path, most_programs: int | None) -> Corpus:
    """Returns a file's programs with a name in place of each of DreamCoder's inventions, which Stitch cannot read."""
    values = [observation.value for observation in upsynth.read("programs", path).observations[:most_programs]]
    names: dict[str, str] = {}

    def named(word: str) -> str:
        return names.setdefault(word, f"invention_{len(names)}") if word.startswith(INVENTION) else word

    spaced = (" ".join(map(named, tokenize(program_of(value)))) for value in values)
    programs = [text.replace("( ", "(").replace(" )", ")") for text in spaced]
    tasks = [str(task) for task in map(task_of, values) if task is not None]
    return Corpus(path.stem, FRONTIERS if tasks else PLAIN, programs, tasks)


def pipelines(count: int, rng: Random) -> list[str]:
    """Returns random functions of a list. A stage's own function may refer to the list from inside a lambda."""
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
    """Returns a system's answer and its time, which is the system's own figure if it finished and gave one."""
    start = time.monotonic()
    found = solve(task)
    if len(found.programs) != len(task.programs):
        raise ValueError(f"it gave {len(found.programs)} programs for {len(task.programs)}")
    if found.finished and found.seconds:
        return found, found.seconds
    return found, time.monotonic() - start


def _score(solve: Solve, corpus: Corpus, options: Options) -> Scores:
    """Runs a system twice: on the whole corpus, and then with a part of it held out."""
    found, seconds = _timed(solve, Compression(corpus.programs, options.timeout, tasks=corpus.tasks))
    scores = {
        "tokens_before": count_tokens(Compressed({}, corpus.programs)),
        "tokens": count_tokens(found),
        "subroutines": len(found.library),
        "seconds": seconds,
        "finished": found.finished,
    }
    split = _split(corpus, options)
    if found.finished and split.held_out:
        from_part, _ = _timed(solve, split)
        if from_part.finished and len(from_part.held_out) == len(split.held_out):
            scores["held_out_tokens"] = count_tokens(Compressed({}, from_part.held_out))
    return scores


def _split(corpus: Corpus, options: Options) -> Compression:
    """Holds out whole tasks, or distinct programs if the corpus has no tasks."""
    units = list(dict.fromkeys(corpus.tasks or corpus.programs))
    Random(options.seed).shuffle(units)
    cut = len(units) // HELD_OUT_ONE_IN
    if not corpus.tasks:
        return Compression(units[cut:], options.timeout, units[:cut])
    held_out_tasks, solutions = set(units[:cut]), list(zip(corpus.tasks, corpus.programs, strict=True))
    tasks, programs = zip(*(solution for solution in solutions if solution[0] not in held_out_tasks), strict=True)
    held_out = [program for task, program in solutions if task in held_out_tasks]
    return Compression(programs, options.timeout, held_out, tasks)


def _growth(programs: Sequence[str], options: Options) -> Scores:
    """Times a corpus against ten copies of it. Each copy has symbols of its own, so the library grows tenfold too."""
    copies = [RENAMED_SYMBOL.sub(rf"\g<0>_{copy}", program) for copy in range(10) for program in programs]
    solve, seconds = partial(compress, options, None), GROWN_TIMEOUT_MULTIPLIER * options.timeout
    _, once = _timed(solve, Compression(programs, seconds))
    found, tenfold = _timed(solve, Compression(copies, seconds))
    return {"seconds_before": once, "seconds": tenfold, "growth": tenfold / once, "finished": found.finished}


def _token_findings(results: Results) -> Findings:
    lines = [
        {
            "Corpus": task.removeprefix("programs-"),
            "System": system,
            "Tokens before": f"{scores['tokens_before']:,}",
            "Tokens after": mark_time_out(f"{scores['tokens']:,}", not scores["finished"]),
            "Subroutines": str(scores["subroutines"]),
            "Seconds": f"{scores['seconds']:.2f}",
            "Held-out tokens": cell(scores.get("held_out_tokens"), ","),
        }
        for task, system, scores in results
    ]
    note = (
        "After includes the library. Seconds leave out starting processes. Held-out tokens are those of a fifth of the "
        "tasks, or of the distinct programs, rewritten with a library that was learned from the rest. A pooled corpus "
        "is given without its tasks. upsynth-programs-3 has at most three parameters."
    )
    return Findings([Table("Corpora of programs", lines, note)])


def _ratio_findings(groups: dict[str, str], results: Results) -> Findings:
    """Compares each of our systems with each rival, over each group of corpora. `groups` has each task's group."""
    headings = {"tokens": "Tokens", "held_out_tokens": "Held-out tokens", "seconds": "Seconds"}
    rivals = [system for system in results.systems if system not in OURS]
    rows, lines = [], []
    for group, system, rival in product(GROUPS, OURS, rivals):
        pairs = [
            (scores, results.get(task, rival))
            for task, scores in results.of(system).items()
            if groups[task] == group and results.get(task, rival).get("finished")
        ]
        if not pairs:
            continue
        line = {"Corpora": GROUPS[group], "Ours": system, "Rival": rival}
        for metric, heading in headings.items():
            ratios = [
                ours[metric] / theirs[metric] for ours, theirs in pairs if ours.get(metric) and theirs.get(metric)
            ]
            line[heading] = f"{geometric_mean(ratios):.3f}" if ratios else ""
            if ratios:
                rows.append(Row(group, system, f"{metric}_over_{rival}", geometric_mean(ratios)))
        lines.append(line)
    note = "Geometric means, over the corpora on which the rival finished."
    return Findings([Table("Ours over a rival's", lines, note)], rows)


def _growth_findings(results: Results) -> Findings:
    headings = {"seconds_before": "Seconds", "seconds": "Seconds for ten times it", "growth": "Ratio"}
    lines = [{heading: f"{scores[metric]:.1f}" for metric, heading in headings.items()} for _, _, scores in results]
    note = "The corpus with the most symbols, and ten copies of it that share none."
    return Findings([Table("Ten times the corpus", lines, note)])
