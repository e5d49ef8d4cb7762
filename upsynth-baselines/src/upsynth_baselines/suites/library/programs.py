"""Corpora of S-expressions: tokens with the library, tokens of held-out programs, and time."""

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
from upsynth_baselines.results import Findings, Row, Table
from upsynth_baselines.systems import Installed
from upsynth_baselines.tasks import Compressed, Compression
from upsynth_baselines.tokens import count_tokens
from upsynth_baselines.trials import Finished, Options, Plan, Scores, Trial, digest
from upsynth_library.programs.expressions import INVENTION, tokenize
from upsynth_library.programs.language import program_of, task_of

OURS = {"upsynth-programs": None, "upsynth-programs-3": 3}
"""Our systems, each with its limit on a subroutine's parameters. Stitch's limit is 3."""
QUICK_PROGRAMS, QUICK_CORPORA = 40, 2
"""With `--quick`, the number of programs in a corpus, and of corpora in a folder."""
HELD_OUT = 5
"""One task in this many is kept from the learner. In a corpus without tasks, it is one distinct program."""
GROWN = "programs-ten-times"
GROWN_TIMEOUTS = 12
"""The tenfold corpus gets this many times the suite's time-out."""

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
    """Runs the domain `programs` through the interface that a rival has."""
    effort = {**options.effort, "timeout": task.seconds}
    values = list(zip(task.tasks, task.programs, strict=True)) if task.tasks else task.programs
    model = upsynth.learn("programs", Dataset.of(values), settings={"arity": arity}, **effort)
    explained = upsynth.explain(model, Dataset.of(task.held_out)) if task.held_out else []
    held_out = [explanation.input for explanation in explained]
    return Compressed(model.details.json["library"], model.inputs, model.stopped == "finished", held_out, model.seconds)


def plan(options: Options, rivals: Sequence[Installed]) -> Plan:
    systems: dict[str, tuple[Solve, str]] = {name: (partial(compress, options, OURS[name]), "") for name in OURS}
    systems |= {installed.name: (installed.rival.solve, installed.version) for installed in rivals}
    corpora, trials = list(_corpora(options)), []
    for corpus in corpora:
        for system, (solve, version) in systems.items():
            inputs = digest([corpus.programs, corpus.tasks]), options.timeout, version
            trials.append(Trial(f"programs-{corpus.name}", system, inputs, partial(_score, solve, corpus, options)))
    if corpora:
        largest = max(corpora, key=lambda corpus: len(set(tokenize(" ".join(corpus.programs))))).programs
        inputs = digest(largest), options.timeout, ""
        trials.append(Trial(GROWN, "upsynth-programs", inputs, partial(_growth, largest, options)))
    return Plan(trials, partial(findings, {f"programs-{corpus.name}": corpus.group for corpus in corpora}))


def _corpora(options: Options) -> Iterator[Corpus]:
    """Yields the corpora under `--data`, or a generated one. One that has tasks is also yielded without them."""
    most_programs, most_corpora = (QUICK_PROGRAMS, QUICK_CORPORA) if options.quick else (None, None)
    if options.data is None:
        yield Corpus("pipelines", PLAIN, pipelines(250, Random(options.seed))[:most_programs])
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
    start = time.monotonic()
    found = solve(task)
    if len(found.programs) != len(task.programs):
        raise ValueError(f"it gave {len(found.programs)} programs for {len(task.programs)}")
    return found, found.seconds if found.finished and found.seconds else time.monotonic() - start


def _score(solve: Solve, corpus: Corpus, options: Options) -> Scores:
    found, seconds = _timed(solve, Compression(corpus.programs, options.timeout, tasks=corpus.tasks))
    scores = {
        "tokens_before": count_tokens(Compressed({}, corpus.programs)),
        "tokens": count_tokens(found),
        "subroutines": len(found.library),
        "seconds": seconds,
        "finished": int(found.finished),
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
    cut = len(units) // HELD_OUT
    if not corpus.tasks:
        return Compression(units[cut:], options.timeout, units[:cut])
    held_out_tasks, solutions = set(units[:cut]), list(zip(corpus.tasks, corpus.programs, strict=True))
    tasks, programs = zip(*(solution for solution in solutions if solution[0] not in held_out_tasks), strict=True)
    held_out = [program for task, program in solutions if task in held_out_tasks]
    return Compression(programs, options.timeout, held_out, tasks)


def _growth(programs: Sequence[str], options: Options) -> Scores:
    """Times a corpus against ten copies of it. Each copy has symbols of its own, so the library grows tenfold too."""
    symbol = re.compile(r"(?<![^\s()])(?!\$\d|lam(bda)?\s)[^\s()]+")
    copies = [symbol.sub(rf"\g<0>_{copy}", program) for copy in range(10) for program in programs]
    solve, seconds = partial(compress, options, None), GROWN_TIMEOUTS * options.timeout
    _, once = _timed(solve, Compression(programs, seconds))
    found, tenfold = _timed(solve, Compression(copies, seconds))
    return {"seconds_before": once, "seconds": tenfold, "growth": tenfold / once, "finished": int(found.finished)}


def findings(groups: dict[str, str], finished: Finished) -> Findings:
    """`groups` has the group of each corpus, by the name of its trials' task."""
    scores = {key: trial for key, (trial,) in finished.items()}
    rows = [Row(*key, *item) for key, trial in scores.items() for item in trial.items()]
    grown = scores.pop((GROWN, "upsynth-programs"), None)
    growth = Table(
        "Ten times the corpus",
        ["Seconds", "Seconds for ten times it", "Ratio"],
        [[f"{grown[key]:.1f}" for key in ("seconds_before", "seconds", "growth")]] if grown else [],
        "The corpus with the most symbols, and ten copies of it that share none.",
    )
    ratio_rows, ratios = _ratios(groups, scores)
    return Findings(rows + ratio_rows, [_token_table(scores), ratios, growth])


def _token_table(scores: dict[tuple[str, str], Scores]) -> Table:
    return Table(
        "Corpora of programs",
        ["Corpus", "System", "Tokens before", "Tokens after", "Subroutines", "Seconds", "Held-out tokens"],
        [
            [
                task.removeprefix("programs-"),
                system,
                f"{trial['tokens_before']:,}",
                f"{trial['tokens']:,}" + ("" if trial["finished"] else " (timed out)"),
                str(trial["subroutines"]),
                f"{trial['seconds']:.2f}",
                f"{trial['held_out_tokens']:,}" if "held_out_tokens" in trial else "",
            ]
            for (task, system), trial in scores.items()
        ],
        "After includes the library. Seconds leave out starting processes. Held-out tokens are those of a fifth of the "
        "tasks, or of the distinct programs, rewritten with a library that was learned from the rest. A pooled corpus "
        "is given without its tasks. upsynth-programs-3 has at most three parameters.",
    )


def _ratios(groups: dict[str, str], scores: dict[tuple[str, str], Scores]) -> tuple[list[Row], Table]:
    """Compares each of our systems with each rival, over each group of corpora."""
    rivals = dict.fromkeys(system for _, system in scores if system not in OURS)
    rows, cells = [], []
    for group, ours, rival in product(GROUPS, OURS, rivals):
        pairs = [
            (trial, scores[task, rival])
            for (task, system), trial in scores.items()
            if system == ours and groups[task] == group and scores.get((task, rival), {}).get("finished")
        ]
        if not pairs:
            continue
        means = {metric: _mean_ratio(pairs, metric) for metric in ("tokens", "held_out_tokens", "seconds")}
        rows += [Row(group, ours, f"{metric}_over_{rival}", mean) for metric, mean in means.items() if mean]
        cells.append([GROUPS[group], ours, rival, *(f"{mean:.3f}" if mean else "" for mean in means.values())])
    return rows, Table(
        "Ours over a rival's",
        ["Corpora", "Ours", "Rival", "Tokens", "Held-out tokens", "Seconds"],
        cells,
        "Geometric means, over the corpora on which the rival finished.",
    )


def _mean_ratio(pairs: Sequence[tuple[Scores, Scores]], metric: str) -> float | None:
    ratios = [ours[metric] / theirs[metric] for ours, theirs in pairs if ours.get(metric) and theirs.get(metric)]
    return geometric_mean(ratios) if ratios else None
