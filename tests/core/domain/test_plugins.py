"""Finding, isolating, overriding and scaffolding domains. A folder on the path stands for an environment."""

import functools
import importlib
import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import upsynth
from melody_domain import PROGRAM, TUNES, variant
from upsynth import Dataset, DomainError, InputError, Setting, hookimpl

COMMAND = str(Path(sys.executable).with_name("upsynth"))
MELODY = (Path(__file__).parents[1] / "melody_domain.py").read_text()
DEARER = """
from upsynth import hookimpl

@hookimpl(wrapper=True)
def upsynth_noise_model():
    model = yield
    return lambda observed, output: model(observed, output) + 1
"""
FEW_KEYS = """
from upsynth import Integer, Prior, hookimpl

@hookimpl
def upsynth_input_prior():
    return Prior(Integer(-1, 1))
"""


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    yield
    for name in [name for name in sys.modules if name.startswith("pack_")]:
        del sys.modules[name]


def register(package, name, module, group="upsynth.domains"):
    record = Path(f"{package.replace('-', '_')}-1.2.dist-info")
    record.mkdir()
    (record / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.2\n")
    (record / "entry_points.txt").write_text(f"[{group}]\n{name} = {module}\n")
    importlib.invalidate_caches()
    os.utime(".", ns=(0, len(list(Path().iterdir())) * 10**9))  # importlib.metadata lists a folder once for each time.
    return record


def install(package, name, source, group="upsynth.domains"):
    Path(f"{package}.py").write_text(source)
    return register(package, name, package, group)


def run(*args):
    return subprocess.run([str(arg) for arg in args], capture_output=True, encoding="utf-8", timeout=300)


def test_a_broken_plugin_spoils_only_itself(capsys):
    install("pack_good", "melody", MELODY)
    install("pack_raises", "raises", "print('noise')\nraise RuntimeError('cannot start')")
    install("pack_exits", "exits", "import sys\nsys.exit('goodbye')")
    install("pack_partial", "partial", MELODY.replace("def upsynth_grammar", "def upsynth_grammer"))
    found = {each.name: each for each in upsynth.domains()}
    assert (found["melody"].distribution, found["melody"].version, found["melody"].error) == ("pack_good", "1.2", None)
    assert "cannot start" in found["raises"].error and "pack_raises.py, line 2" in found["raises"].error
    assert "goodbye" in found["exits"].error
    assert "upsynth_grammar is missing" in found["partial"].error
    assert capsys.readouterr().out == ""
    assert upsynth.learn("melody", jobs=0).text == PROGRAM


def test_two_domains_of_one_name_are_reported():
    install("pack_one", "melody", MELODY), install("pack_two", "melody", MELODY)
    message = "pack_one and pack_two each provide the domain 'melody'; uninstall one"
    assert [each.error for each in upsynth.domains() if each.name == "melody"] == [message] * 2
    with pytest.raises(DomainError, match=message):
        upsynth.learn("melody")


def test_help_imports_no_domain_and_no_solver():
    install("pack_good", "melody", MELODY)
    done = run(sys.executable, "-X", "importtime", COMMAND, "--help")
    imported = {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert "learn" in done.stdout and "typer" in imported
    assert not {name for name in imported if name.startswith(("upsynth_", "pack_"))}
    assert not imported & {"z3", "highspy", "numpy", "loky"}


def test_a_model_says_which_package_it_needs():
    records = {
        "pack_dearer": install("pack_dearer", "dearer", DEARER, "upsynth.overrides"),
        "pack_good": install("pack_good", "melody", MELODY),
    }
    upsynth.save(upsynth.learn("melody", overrides=["dearer"], jobs=0), "model.json")
    for package, record in records.items():
        (record / "entry_points.txt").unlink()
        with pytest.raises(DomainError, match=f"install the package {package}"):
            upsynth.load("model.json")


def test_an_override_applies_only_when_asked_for_and_is_recorded():
    install("pack_good", "melody", MELODY)
    before = upsynth.learn("melody", jobs=0)
    install("pack_dearer", "dearer", DEARER, "upsynth.overrides")
    install("pack_keys", "keys", FEW_KEYS, "upsynth.overrides")
    assert upsynth.learn("melody", jobs=0).bits == before.bits
    done = run(COMMAND, "learn", "melody", "--override", "dearer", "--jobs", "1", "-o", "m.json")
    assert "override: dearer" in done.stdout, done.stderr
    with pytest.raises(InputError, match="learned with these overrides: dearer"):
        upsynth.load("m.json", overrides=["keys"])


def test_an_override_replaces_or_wraps_and_the_model_keeps_it():
    install("pack_good", "melody", MELODY)
    install("pack_dearer", "dearer", DEARER, "upsynth.overrides")
    install("pack_keys", "keys", FEW_KEYS, "upsynth.overrides")
    data = Dataset.of([(0, 3, 5), (2, 5, 7)])
    upsynth.save(upsynth.learn("melody", data, overrides=["keys", "dearer"], jobs=0), "model.json")
    model = upsynth.load("model.json")
    assert (model.text, model.inputs, model.bits.noise) == ("melody(up(1), up(4), up(6))", (-1, 1), 2)
    assert model.versions["pack_keys"] == "1.2"
    assert upsynth.explain(model, Dataset.of([(5, 8, 10)]))[0].bits is None


def test_an_overrides_settings_join_the_domains():
    class Extra:
        @hookimpl
        def upsynth_settings(self):
            return [Setting("b", 2, ""), Setting("c", 2, "")]

    domain = variant(settings=lambda: [Setting("a", 1, ""), Setting("b", 1, "")])
    assert upsynth.learn(domain, overrides=[Extra], jobs=0).settings == {"a": 1, "b": 2, "c": 2}


def test_a_useless_override_is_refused():
    Path("empty.py").write_text("def noise_model(): ...")
    Path("dearer.py").write_text(DEARER)
    with pytest.raises(DomainError, match="the override 'empty' has no hook"):
        upsynth.learn(variant(), overrides=["empty.py"])
    with pytest.raises(DomainError, match="given twice"):
        upsynth.learn(variant(), overrides=["dearer.py"] * 2)
    with pytest.raises(InputError, match="no override named 'nonesuch'"):
        upsynth.learn(variant(), overrides=["nonesuch"])


def test_a_script_or_a_notebook_sends_its_own_hooks_to_workers():
    """`python -c` has no file that a worker could import, as a notebook has none."""
    source = f"""{MELODY}
import typing, upsynth
Tune = typing.NamedTuple("Tune", [("first", int), ("second", int), ("third", int)])
upsynth_types = hookimpl(lambda: [Tune])
for _ in range(2):
    print(upsynth.learn(globals(), Dataset.of(map(Tune._make, TUNES)), jobs=1).text)
    MEANINGS["up"] = lambda key, k: key + 7 - k
"""
    done = run(sys.executable, "-c", source)
    assert done.stdout.splitlines() == [PROGRAM, "melody(stay, up(3), up(0))"], done.stderr


def test_workers_follow_a_reloaded_module():
    Path("pack_edited.py").write_text(MELODY)
    module = importlib.import_module("pack_edited")
    assert upsynth.learn(module, jobs=1).text == PROGRAM
    Path("pack_edited.py").write_text(MELODY.replace("key + k", "key + 7 - k"))
    assert upsynth.learn(importlib.reload(module), jobs=1).text == "melody(stay, up(3), up(0))"


def test_data_in_place_of_the_domains_name_is_not_passed_over():
    Path("melody.py").write_text(MELODY), Path("tunes.txt").write_text(str(TUNES))
    done = run(COMMAND, "learn", "--plugin", "melody.py", "tunes.txt")
    assert (done.returncode, done.stdout) == (2, "")
    assert "put melody before it" in done.stderr


def test_a_new_package_passes_its_own_tests_and_check_sees_a_fault(monkeypatch):
    root = Path(json.loads(run(COMMAND, "new", "high-tide", "--dir", "work", "--json").stdout)["package"])
    project = tomllib.loads((root / "pyproject.toml").read_text())["project"]
    register(project["name"], *project["entry-points"]["upsynth.domains"].popitem())
    monkeypatch.setenv("PYTHONPATH", str(root.resolve() / "src"), prepend=os.pathsep)
    tested = run(sys.executable, "-m", "pytest", root)
    assert "2 passed" in tested.stdout, tested.stdout
    plugin = root / "src/upsynth_high_tide/plugin.py"
    plugin.write_text(plugin.read_text().replace("_language.upsynth_denotation()", "{}"))
    checked = run(COMMAND, "check", "high-tide", "--json")
    last = json.loads(checked.stdout)["checks"][-1]
    assert (checked.returncode, last["check"], last["verdict"]) == (1, "denotation", "failed")


def test_new_replaces_nothing():
    plugin = upsynth.new("tides") / "src/upsynth_tides/plugin.py"
    plugin.write_text("mine")
    with pytest.raises(InputError, match="exists already"):
        upsynth.new("tides")
    assert plugin.read_text() == "mine"


@pytest.mark.parametrize("name", ["", "Tides", "../up", "a b", "9lives", "tides\n", "core", "melody"])
def test_new_refuses_a_bad_or_taken_name(name):
    install("pack_good", "melody", MELODY)
    with pytest.raises(InputError):
        upsynth.new(name, "work")
    assert not Path("work").exists()


def _flat_noise(settings, bits):
    return lambda observed, output: bits


@pytest.mark.parametrize(
    "hook",
    [
        upsynth.hookimpl(functools.cache(lambda: _flat_noise({}, 3))),
        upsynth.hookimpl(functools.cache(lambda settings: _flat_noise(settings, 3))),
        functools.cache(upsynth.hookimpl(lambda: _flat_noise({}, 3))),
    ],
)
def test_a_cached_hook_applies(hook):
    model = upsynth.learn(variant(), overrides=[{"upsynth_noise_model": hook}], jobs=0)
    assert model.bits.noise == 3 * len(model.observations)


def test_a_hook_that_is_no_function_is_refused():
    hook = upsynth.hookimpl(functools.partial(_flat_noise, bits=3))
    with pytest.raises(upsynth.DomainError, match="upsynth_noise_model is a partial; make it a function"):
        upsynth.load_domain(variant(), [{"upsynth_noise_model": hook}])


def test_workers_can_be_started_before_numpy_is_imported():
    done = run(sys.executable, "-c", "import sys, upsynth._scheduling.starting; print('numpy' in sys.modules)")
    assert done.stdout.strip() == "False"
