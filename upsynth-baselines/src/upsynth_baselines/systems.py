"""Finds the systems that a benchmark can run: rival learners, by their entry points, and upsynth's own packages."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from typing import Any

from attrs import frozen

GROUP = "upsynth.rivals"
OURS: tuple[str, ...] = ("upsynth", "upsynth-paper", "upsynth-reference", "upsynth-commands")
OURS += ("upsynth-programs", "upsynth-programs-3", "upsynth-then-programs")
OURS += ("upsynth-library", "upsynth-alone", "upsynth-alone-longer", "upsynth-hooks")
"""The names of upsynth's own systems in the suites. No rival may take one."""
BUNDLED_DOMAINS = ("morph", "vision", "library")
"""The domain packages at the top of a checkout. The others are examples in the manual."""

Solvers = Mapping[type, Mapping[str, Callable[[Any], Any]]]
"""For each class of task, the `solve` function of each rival that takes it, by the rival's name."""


@frozen
class Rival:
    """A competing learner. A package registers one with an entry point in the group `upsynth.rivals`.

    `solve` takes a task of the class `task`, and returns its answer. If a module in `needs` is missing, the rival is
    skipped, and the user is told to run `install`.
    """

    task: type
    solve: Callable[[Any], Any]
    summary: str
    needs: tuple[str, ...] = ()
    install: str = ""


@frozen
class Installed:
    """A rival that can run, with the name of its entry point and the version of its package."""

    name: str
    version: str
    rival: Rival


def find_rivals(tasks: Collection[type]) -> tuple[list[Installed], dict[str, str]]:
    """Returns the installed rivals for these kinds of task, and the reason for each one that cannot run."""
    entries = sorted(entry_points(group=GROUP), key=lambda entry: entry.name)
    name_counts = Counter([*OURS, *(entry.name for entry in entries)])
    found, skipped = [], {}
    for entry in entries if tasks else ():
        try:
            rival = _load(entry, is_name_taken=name_counts[entry.name] > 1)
        except Exception as error:  # One broken plugin must not stop the others.
            skipped[entry.name] = f"it failed to load: {type(error).__name__}: {error}"
            continue
        if rival.task not in tasks:
            continue
        if missing := [module for module in rival.needs if find_spec(module) is None]:
            skipped[entry.name] = f"it needs {missing[0]}; run: {rival.install or f'pip install {missing[0]}'}"
        else:
            found.append(Installed(entry.name, entry.dist.version if entry.dist else "", rival))
    return found, skipped


def solvers_by_task(tasks: Collection[type], rivals: Collection[Installed]) -> Solvers:
    return {task: {found.name: found.rival.solve for found in rivals if found.rival.task is task} for task in tasks}


def _load(entry: EntryPoint, is_name_taken: bool) -> Rival:
    if is_name_taken:
        raise ValueError("another system has the same name")
    rival = entry.load()
    if not isinstance(rival, Rival):
        raise TypeError(f"{entry.value} is not an upsynth_baselines.Rival")
    return rival


def missing_packages(*names: str) -> dict[str, str]:
    """Returns advice on how to install upsynth-NAME, for each of the names whose package is not installed."""
    advice = {}
    for name in names:
        if find_spec(f"upsynth_{name}") is None:
            folder = f"./upsynth-{name}" if name in BUNDLED_DOMAINS else f"./docs/examples/upsynth-{name}"
            advice[name] = f"upsynth-{name} is not installed; in a checkout, run: pip install ./upsynth-core {folder}"
    return advice
