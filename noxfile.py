"""The project's checks. `nox` runs them all, `nox -s tests` one session, and `nox -t slice` a part of the matrix."""

import os
import shutil
from pathlib import Path

import nox

nox.needs_version = ">=2025.5"
nox.options.default_venv_backend = "uv|venv"
nox.options.error_on_missing_interpreters = True

PYTHONS = ["3.11", "3.12", "3.13", "3.14"]
PACKAGES = ["core", "morph", "vision", "library", "baselines"]
FOLDERS = [Path(f"upsynth-{package}") for package in PACKAGES]
EXAMPLES = sorted(Path("docs/examples").glob("upsynth-*"))
TORCH = "torch==2.13.0"
HEAVY = ("torch", "eggp")
"""Extras that are large, or have wheels for few systems."""

SLICE = {"core": "3.14", "morph": "3.12", "vision": "3.14", "library": "3.13", "baselines": "3.11"}
"""Every package once, and every Python."""
SOUNDNESS = "tests/core/engines/test_soundness.py"
"""The allow-list depends on each release's bytecode, so the slice runs these tests on every Python."""
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
"""The tests already use every core. A library's threads would spin while they wait for one, and slow all of them."""


def group(name: str) -> tuple[str, ...]:
    return nox.project.dependency_groups(nox.project.load_toml("pyproject.toml"), name)


def workspace() -> list[str]:
    """Install arguments for every package and example, with every extra that is not heavy."""
    arguments = []
    for folder in [*FOLDERS, *EXAMPLES]:
        extras = nox.project.load_toml(folder / "pyproject.toml")["project"].get("optional-dependencies", {})
        light = [name for name, needs in extras.items() if not any(need.startswith(HEAVY) for need in needs)]
        arguments += ["-e", f"./{folder}[{','.join(light)}]" if light else f"./{folder}"]
    return arguments


def uv(session: nox.Session, *arguments: str) -> None:
    if session.venv_backend != "uv":
        session.install("uv")
    session.run_install("uv", *arguments, silent=True)


def pytest(session: nox.Session, *paths: str) -> None:
    """Arguments after `--` go to pytest."""
    chosen = any(Path(argument.partition("::")[0]).exists() for argument in session.posargs)
    flags = "--numprocesses=auto", "--maxprocesses=4", "--dist=worksteal"
    session.run("pytest", *flags, *session.posargs, *(() if chosen else paths), env=ONE_THREAD)


@nox.session
def tests(session: nox.Session) -> None:
    """Every test, in one environment. Those that need PyTorch, Chromium or foma may skip only outside CI."""
    session.install(*workspace(), *group("test"))
    if os.environ.get("CI"):
        if missing := [program for program in ("chromium", "foma") if not shutil.which(program)]:
            session.error(f"CI needs {' and '.join(missing)} on PATH")
        session.install("pip")
        session.run_install("python", "-m", "pip", "install", "--quiet", "--no-compile", TORCH)
    pytest(session)


@nox.session
def lint(session: nox.Session) -> None:
    """Ruff, and the rules on which package may import which."""
    session.install(*group("lint"))
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    sources = os.pathsep.join(str(folder.resolve() / "src") for folder in [*FOLDERS, *EXAMPLES])
    session.run("lint-imports", "--no-cache", env={"PYTHONPATH": sources})


@nox.session
def types(session: nox.Session) -> None:
    """Strict mypy on the packages' source."""
    session.install(*workspace(), *group("types"))
    session.run("mypy")


@nox.session
@nox.parametrize(
    "python,package",
    [
        nox.param(python, package, id=f"{python}-{package}", tags=["slice"] if SLICE[package] == python else [])
        for python in PYTHONS
        for package in PACKAGES
    ],
)
def wheels(session: nox.Session, package: str) -> None:
    """One package's tests, on its wheel with only its own dependencies."""
    dist = Path(session.create_tmp(), "dist")
    shutil.rmtree(dist, ignore_errors=True)
    for name in {"core", package}:
        uv(session, "build", "--wheel", f"--out-dir={dist}", f"upsynth-{name}")
    session.install(*map(str, dist.glob("*.whl")), *group("test"))
    # `tests` covers the first Python, and the core's own session covers another.
    lacks_soundness = SLICE[package] == session.python and session.python not in (PYTHONS[0], SLICE["core"])
    pytest(session, f"tests/{package}", *[SOUNDNESS] * lacks_soundness)


@nox.session(python=PYTHONS[0])
def lowest(session: nox.Session) -> None:
    """Every test, at the lowest declared version of each direct dependency."""
    uv(session, "pip", "install", "--resolution=lowest-direct", *workspace(), *group("test"))
    pytest(session)
