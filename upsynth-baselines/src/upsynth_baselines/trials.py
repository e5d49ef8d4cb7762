"""The user's options, a suite's plan of trials, and the store of finished trials that lets a run resume.

A suite is one benchmark. A trial is one run of one system (upsynth or a rival learner) on one of the suite's tasks.
"""

from __future__ import annotations

import hashlib
import json
import math
from collections.abc import Callable, Mapping, Sequence
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any
from urllib.parse import quote

from attrs import field, frozen

from upsynth import InputError, read_bytes, write_atomically
from upsynth_baselines.results import Findings, Results, Scores

PROTOCOLS = ("quick", "small", "paper")
"""How long the rivals that are neural networks may train, from least to most."""
TIMEOUT, QUICK_TIMEOUT = 60.0, 15.0
"""The default limits on a search, in seconds."""
LARGEST_SEED = 2**31 - 1
"""Some suites double the seed, and some libraries take only seeds of 32 bits."""


@frozen(kw_only=True)
class Options:
    """The options of `upsynth bench`. `data` is the folder of real data, and `timeout` limits each search."""

    data: Path | None
    output: Path
    quick: bool
    seed: int
    protocol: str
    timeout: float
    jobs: int | None
    scheduler: str | None

    @classmethod
    def with_defaults(
        cls,
        output: str | PathLike[str],
        *,
        data: str | PathLike[str] | None = None,
        quick: bool = False,
        seed: int = 0,
        protocol: str | None = None,
        timeout: float | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> Options:
        """Returns the options, where those that are None get defaults that depend on `quick`."""
        default_timeout = QUICK_TIMEOUT if quick else TIMEOUT
        return cls(
            data=None if data is None else Path(data),
            output=Path(output),
            quick=quick,
            seed=seed,
            protocol=protocol or ("quick" if quick else "small"),
            timeout=default_timeout if timeout is None else float(timeout),
            jobs=jobs,
            scheduler=scheduler,
        )

    def __attrs_post_init__(self) -> None:
        if self.protocol not in PROTOCOLS:
            raise InputError(f"there is no protocol {self.protocol!r}; choose from {', '.join(PROTOCOLS)}")
        if not 0 < self.timeout < math.inf:
            raise InputError(f"the time-out must be a positive number of seconds, not {self.timeout}")
        if not 0 <= self.seed <= LARGEST_SEED:
            raise InputError(f"the seed must be from 0 to {LARGEST_SEED}, not {self.seed}")
        if self.jobs is not None and self.jobs < 0:
            raise InputError(f"the number of jobs cannot be {self.jobs}")
        if self.data and not self.data.is_dir():
            raise InputError("is not a folder", self.data)

    @property
    def effort(self) -> dict[str, Any]:
        """The keywords to pass to `upsynth.learn` and `upsynth.classify`."""
        return {"timeout": self.timeout, "jobs": self.jobs, "scheduler": self.scheduler, "seed": self.seed}

    def data_under(self, *names: str) -> Path | None:
        """Returns the folder `data`/`names`, passing over the names that are not there. None if no data was given.

        So `--data` may name the folder of all the data, or any folder on the way down to a suite's own.
        """
        folder = self.data
        for name in names:
            if folder and (folder / name).is_dir():
                folder = folder / name
        return folder


@frozen
class Trial:
    """One run of one system on one task. A task may have several trials of a system, with different `inputs`.

    `inputs` is plain data that tells whether a stored result is still valid, such as a digest of the task's data and
    the number of a repeat. It need not hold what `Store` adds for every trial.
    """

    task: str
    system: str
    inputs: Any
    run: Callable[[], Scores]


@frozen
class Plan:
    """Trials, and the function that sums up the finished ones. `skipped` says, by name, why something cannot run."""

    trials: Sequence[Trial] = ()
    findings: Callable[[Results], Findings] = lambda results: Findings()
    skipped: Mapping[str, str] = field(factory=dict)

    def __add__(self, other: Plan) -> Plan:
        """Returns a plan with the trials of both. Each of the two sums up only its own."""
        return Plan(
            [*self.trials, *other.trials],
            lambda results: self._own_findings(results) + other._own_findings(results),
            {**self.skipped, **other.skipped},
        )

    def _own_findings(self, results: Results) -> Findings:
        planned = {(trial.task, trial.system) for trial in self.trials}
        return self.findings(Results({key: trials for key, trials in results.trials.items() if key in planned}))


def digest(value: Any) -> str:
    """Returns a short hash of plain data: strings, bytes, numbers, and lists and tuples of them."""
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


@frozen
class Store:
    """A file for each finished trial. Its name is a hash of all that the scores depend on, so none is ever stale."""

    folder: Path
    options: Options
    rival_versions: Mapping[str, str]

    def _path(self, trial: Trial) -> Path:
        options = self.options
        # Most rivals have no time limit, and should not train again when it changes. Those with one list it as input.
        system_inputs = self.rival_versions.get(trial.system, (options.timeout, options.jobs))
        key = (trial.task, trial.inputs, system_inputs, options.seed, options.quick, version("upsynth-baselines"))
        return self.folder / quote(trial.system, safe="") / f"{digest(key)}.json"

    def load(self, trial: Trial) -> Scores | None:
        """Returns a trial's scores, or None if it has not been run."""
        path = self._path(trial)
        if not path.exists():
            return None
        try:
            return dict(json.loads(read_bytes(path))["scores"])
        except (ValueError, KeyError, TypeError) as error:
            raise InputError("is not a trial's record; remove it, and the trial will run again", path) from error

    def save(self, trial: Trial, scores: Scores) -> None:
        path = self._path(trial)
        make_folder(path.parent)
        write_atomically(path, json.dumps({"task": trial.task, "scores": scores}).encode())


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot be made a folder: {error.strerror}", path) from error
