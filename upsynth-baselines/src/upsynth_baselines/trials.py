"""A suite's plan, and the store of finished trials that lets a run resume."""

from __future__ import annotations

import hashlib
import json
import math
from collections.abc import Callable, Mapping, Sequence
from importlib.metadata import version
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from attrs import field, frozen

from upsynth import InputError, read_bytes, write_atomically
from upsynth_baselines.results import Findings

PROTOCOLS = ("quick", "small", "paper")
"""How long the rivals that are neural networks may train, from least to most."""
TIMEOUT, QUICK_TIMEOUT = 60.0, 15.0
"""The default limits on a search, in seconds."""

Scores = Mapping[str, Any]
"""What one trial measured, as JSON."""
Finished = Mapping[tuple[str, str], Sequence[Scores]]
"""The scores of each task and system whose trials are all done."""


@frozen(kw_only=True)
class Options:
    """What the user asked for. See `bench`."""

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
        if not 0 <= self.seed < 2**31:
            raise InputError(f"the seed must be from 0 to {2**31 - 1}, not {self.seed}")
        if self.jobs is not None and self.jobs < 0:
            raise InputError(f"the number of jobs cannot be {self.jobs}")
        if self.data and not self.data.is_dir():
            raise InputError("is not a folder", self.data)

    @property
    def effort(self) -> dict[str, Any]:
        """Keywords for `upsynth.learn` and `upsynth.classify`."""
        return {"timeout": self.timeout, "jobs": self.jobs, "scheduler": self.scheduler, "seed": self.seed}

    def data_under(self, *names: str) -> Path | None:
        """Returns the folder `data`/`names`, passing over the names that are not there. None if no data was given.

        So `--data` may name the folder of all the data, or any folder on the way down to a suite's own.
        """
        folder = self.data
        for name in names:
            folder = folder / name if folder and (folder / name).is_dir() else folder
        return folder


@frozen
class Trial:
    """One run of one system on one task.

    `inputs` is everything else that the scores depend on, such as a digest of the data, a repeat's number and limits.
    """

    task: str
    system: str
    inputs: Any
    run: Callable[[], Scores]


@frozen
class Plan:
    """A suite's trials, and the function that sums up the finished ones. `skipped` says why a part cannot run."""

    trials: Sequence[Trial]
    findings: Callable[[Finished], Findings]
    skipped: Mapping[str, str] = field(factory=dict)


def digest(value: Any) -> str:
    """Returns a short hash of plain data: strings, bytes, numbers, and lists and tuples of them."""
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def is_installed(package: str) -> bool:
    return find_spec(f"upsynth_{package}") is not None


def install_advice(package: str) -> str:
    return f"upsynth-{package} is not installed; in a checkout, run: pip install ./upsynth-core ./upsynth-{package}"


class Record(NamedTuple):
    """A finished trial's scores and CPU time. The time is None if the record's file has none."""

    scores: Scores
    cpu_seconds: float | None


@frozen
class Store:
    """A file for each finished trial, named by a hash of the trial's inputs so that new inputs get a new file."""

    folder: Path
    options: Options

    def _path(self, trial: Trial) -> Path:
        key = (trial.task, trial.inputs, self.options.seed, self.options.quick, version("upsynth-baselines"))
        return self.folder / quote(trial.system, safe="") / f"{digest(key)}.json"

    def load(self, trial: Trial) -> Record | None:
        path = self._path(trial)
        if not path.exists():
            return None
        try:
            saved = json.loads(read_bytes(path))
            return Record(dict(saved["scores"]), saved.get("cpu_seconds"))
        except (ValueError, KeyError, TypeError) as error:
            raise InputError("is not a trial's record; remove it, and the trial will run again", path) from error

    def save(self, trial: Trial, record: Record) -> None:
        path = self._path(trial)
        make_folder(path.parent)
        write_atomically(path, json.dumps({"task": trial.task, **record._asdict()}).encode())


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot be made a folder: {error.strerror}", path) from error
