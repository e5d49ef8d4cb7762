"""However a command ends, its result is kept, and nothing runs that the user did not name."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import upsynth
from upsynth._cli import signals

PLUGIN = Path(__file__).parents[1] / "offsets_plugin.py"
COMMAND = [str(Path(sys.executable).with_name("upsynth")), "learn", "offsets", "--json"]


def heed_signals():
    """Tests that run in the background or under nohup would pass on that these are ignored."""
    for number in (signal.SIGINT, signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)


def run(*args, **options):
    return subprocess.run([*COMMAND, *args], capture_output=True, text=True, **options)


@pytest.mark.parametrize("launcher", [COMMAND[:1], [sys.executable, "-m", "upsynth"]])
def test_no_script_in_the_working_folder_is_run(launcher, tmp_path):
    for name in ("random", "pickle", "socket", "z3", "numpy", "queue"):
        (tmp_path / f"{name}.py").write_text("open('ran', 'w').close()\n")
    shutil.copy(PLUGIN, tmp_path)
    done = subprocess.run([*launcher, *COMMAND[1:], "--plugin", PLUGIN.name], cwd=tmp_path, capture_output=True)
    assert (done.returncode, (tmp_path / "ran").exists()) == (0, False)


def test_a_plugin_imports_the_modules_beside_it(tmp_path):
    (tmp_path / "first.py").write_text("from second import NAME\n")
    (tmp_path / "second.py").write_text("NAME = 'beside'\n")
    shown = "\n@hookimpl\ndef upsynth_show():\n    return first.NAME\n"
    (tmp_path / "offsets.py").write_text(f"import first\n{PLUGIN.read_text()}{shown}")
    assert json.loads(run("--plugin", tmp_path / "offsets.py").stdout)["program"] == "beside"


@pytest.mark.parametrize("sent", [["SIGTERM"], ["SIGHUP"], ["SIGINT"] * 20])
def test_signals_to_the_whole_group_lose_nothing_even_without_a_temporary_folder(sent, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    settings = [
        "--set",
        "fault=hang",
        "--set",
        f"pid={tmp_path / 'pid'}",
        "--plugin",
        PLUGIN,
        "-o",
        tmp_path / "m.json",
    ]
    environment = os.environ | {"TMPDIR": str(scratch)}
    with subprocess.Popen(
        [*COMMAND, *settings], stdout=subprocess.PIPE, start_new_session=True, env=environment, preexec_fn=heed_signals
    ) as process:
        while not (tmp_path / "pid").exists():
            assert process.poll() is None
            time.sleep(0.05)
        shutil.rmtree(scratch)
        time.sleep(0.3)
        for name in sent:
            os.killpg(process.pid, getattr(signal, name))
            time.sleep(0.005)
        printed = json.loads(process.stdout.read())
    model = upsynth.load(tmp_path / "m.json", PLUGIN)
    assert (model.text, model.stopped, printed["stopped"]) == ("1 * n + 0", "interrupt", "interrupt")


def test_a_signal_during_the_save_waits(monkeypatch):
    monkeypatch.setattr(signals, "_has_received", False)
    monkeypatch.setattr(signals, "_is_deferring", False)
    signals.hold()
    signals._interrupt()
    assert signals.release()


def test_workers_report_with_a_coarse_clock_and_a_rename_that_never_replaces(tmp_path):
    """As on Windows."""
    windows = """
import os, time
time.monotonic_ns = lambda: 0
def rename(source, target):
    raise FileExistsError(target)
os.rename = rename
"""
    (tmp_path / "offsets.py").write_text(PLUGIN.read_text() + windows)
    assert json.loads(run("--plugin", tmp_path / "offsets.py").stdout)["status"] == "optimal"


LATE_THREAD = """
import sys, threading, time, upsynth, loky.backend.synchronize
from loky.backend import queues, synchronize
from upsynth._scheduling import dispatching

def feed(*args, feed=queues.Queue._feed):
    feed(*args)
    time.sleep(0.1)

def unlink(name, unlink=synchronize.sem_unlink):
    time.sleep(60 * threading.current_thread().daemon)
    unlink(name)

queues.Queue._feed, synchronize.sem_unlink = staticmethod(feed), unlink
dispatching.GRACE = 0
try:
    upsynth.learn(sys.argv[1], settings={"fault": "silent"}, timeout=0.05, jobs=1)
except upsynth.NoProgramError:
    pass
time.sleep(0.3)
"""


def test_killed_workers_leave_no_lock_to_a_thread_that_the_exit_cuts_off():
    done = subprocess.run([sys.executable, "-c", LATE_THREAD, PLUGIN], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_one_message():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*COMMAND, "--plugin", PLUGIN], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "upsynth: the output: No space left on device\n")


@pytest.mark.parametrize("hook", ["upsynth_context", "upsynth_show", "upsynth_infer"])
def test_a_hook_that_raises_is_one_message(hook, tmp_path):
    (tmp_path / "offsets.py").write_text(f"{PLUGIN.read_text()}\n@hookimpl\ndef {hook}():\n    return [][0]\n")
    done = run("--plugin", tmp_path / "offsets.py", "--set", "fault=memory")
    assert done.returncode == 2 and done.stderr.startswith(f"upsynth: {hook} (") and done.stderr.count("\n") == 1
