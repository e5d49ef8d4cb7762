"""The `upsynth` command, run as users run it."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

COMMAND = str(Path(sys.executable).with_name("upsynth"))
PLUGIN = ["--plugin", str(Path(__file__).parents[1] / "offsets_plugin.py")]
LEARN = ["learn", "offsets", *PLUGIN]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*args):
    return subprocess.run([COMMAND, *args], capture_output=True, encoding="utf-8", timeout=120)


def result(*args):
    done = run(*args, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    return name


def test_learn_show_explain_and_sample():
    learned = result(*LEARN, "-o", "m.json")
    assert (learned["program"], learned["status"], learned["observations"]) == ("5 * n + 3", "optimal", 4)
    assert learned["bits"] == {"total": 17, "program": 6, "inputs": 11, "noise": 0, "lower_bound": 17}
    assert result("show", "m.json", *PLUGIN) == learned
    assert result("explain", "m.json", write("new.txt", "53 54"), *PLUGIN)["observations"] == [
        {"name": "53", "input": 10, "bits": 11},
        {"name": "54", "input": None, "bits": None},
    ]
    sample = ["sample", "m.json", "-o", "drawn", *PLUGIN]
    assert run(*sample, "-n", "20").returncode == 0
    drawn = Path("drawn/samples.jsonl").read_text()
    assert [int(line) % 5 for line in drawn.split()] == [3] * 20
    again = run(*sample, "--seed", "1")
    assert (again.returncode, Path("drawn/samples.jsonl").read_text()) == (2, drawn)
    write("slow.py", "import upsynth\n@upsynth.hookimpl\ndef upsynth_sample():\n    print('drawn')\n")
    result(*LEARN, "-o", "m.json", "--override", "slow.py", "--jobs", "0")
    many = run(*sample, "-n", "1000", "--override", "slow.py")
    assert (many.returncode, many.stdout) == (2, "drawn\n") and "samples.jsonl: exists already" in many.stderr


def test_explain_keeps_a_name_as_text():
    reader = "import upsynth\n@upsynth.hookimpl\ndef upsynth_read(paths):\n"
    write("names.py", reader + "    return upsynth.Dataset([upsynth.Observation(paths[0].name, 53)])\n")
    result(*LEARN, "-o", "m.json", "--override", "names.py", "--jobs", "0")
    done = run("explain", "m.json", write("=a\tb\nc\u202e", ""), *PLUGIN, "--override", "names.py")
    assert done.stdout == "'=a\\tb\\nc\\u202e\t11.00 bits\t10\n"


def test_classify():
    write("train/fives/a.txt", "3 8 13"), write("train/sevens/a.txt", "1 8 15"), write("train/.DS_Store", "")
    found = result("classify", "offsets", "--train", "train", write("q.txt", "18 22 8"), *PLUGIN, "--report", "r.html")
    assert found["programs"] == {"fives": "5 * n + 3", "sevens": "7 * n + 1"}
    assert [each["label"] for each in found["predictions"]] == ["fives", "sevens", None]
    assert found["predictions"][0]["bits"] == {"fives": 4, "sevens": None}
    assert "Bits as sevens" in Path("r.html").read_text()


@pytest.mark.parametrize(
    ("args", "code", "cause"),
    [
        ([*LEARN, "absent\n.txt"], 2, "absent\\n.txt: cannot be read"),
        ([*LEARN, "--set", "fualt=die"], 2, "did you mean 'fault'?"),
        ([*LEARN, "--set", "fault"], 2, "KEY=VALUE"),
        ([*LEARN, "--set", "fault=silent", "-o", "absent/m.json"], 2, "cannot be written"),
        ([*LEARN, "--set", "fault=silent", "--report", "."], 2, "it is a folder"),
        ([*LEARN, "data.txt", "-o", "data.txt"], 2, "would be overwritten"),
        ([*LEARN, ".", "-o", "data.txt"], 2, "would be overwritten"),
        ([*LEARN, "--set", "fault=silent", "-o", "data.txt"], 2, "is not a model"),
        ([*LEARN, "data.txt"], 1, "no program in the grammar"),
        (["learn", "nonesuch\x1b[2J"], 2, "nonesuch\\x1b[2J"),
        (["show", "data.txt"], 2, "data.txt: is not a model"),
    ],
)
def test_failures_have_one_message_and_touch_nothing(args, code, cause):
    write("data.txt", "-1")
    done = run(*args)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (code, "", 1), done.stderr
    assert cause in done.stderr
    assert [(each.name, each.read_text()) for each in Path().iterdir()] == [("data.txt", "-1")]


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_gone(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return not state or state.startswith("Z")


def start_hanging_search():
    search = subprocess.Popen(
        [COMMAND, *LEARN, "--set", "fault=hang", "--set", "pid=pid", "-o", "m.json", "--jobs", "1"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    until(Path("pid").exists)
    return search, int(Path("pid").read_text())


def test_ctrl_c_prints_and_saves_the_best_so_far():
    search, worker = start_hanging_search()
    os.killpg(search.pid, signal.SIGINT)
    printed, said = search.communicate(timeout=60)
    assert (search.returncode, printed.splitlines()[0], said) == (130, "1 * n + 0", "Interrupted.\n")
    assert result("show", "m.json", *PLUGIN)["status"] == "best-found"
    assert is_gone(worker)


def test_workers_do_not_outlive_a_killed_search():
    search, worker = start_hanging_search()
    search.kill()
    until(lambda: is_gone(worker))
    search.communicate(timeout=60)
    assert not Path("m.json").exists()
