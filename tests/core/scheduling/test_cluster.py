"""--scheduler, on a real Dask scheduler and workers on loopback."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import upsynth
from upsynth import Dataset

distributed = pytest.importorskip("distributed")

PLUGIN = Path(__file__).parents[1] / "offsets_plugin.py"


class Cluster:
    """Processes that run in a folder of their own, where none of the user's files are."""

    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.scheduler = self.start("scheduler", "--port=0", "--dashboard-address=127.0.0.1:0")
        with distributed.Client(scheduler_file=str(folder / "scheduler.json"), timeout=120) as client:
            self.address = client.scheduler.address

    def start(self, *args):
        options = ["--host=127.0.0.1", "--no-dashboard", "--scheduler-file=scheduler.json"]
        command = [sys.executable, "-m", "dask", *args, *options]
        self.processes.append(subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL))
        return self.processes[-1]

    def add_workers(self, count):
        for _ in range(count):
            self.start("worker", "--no-nanny", "--nthreads=1", "--dashboard-address=127.0.0.1:0")
        with distributed.Client(self.address, timeout=120) as client:
            client.wait_for_workers(count, timeout=120)


@pytest.fixture
def cluster(tmp_path_factory):
    started = Cluster(tmp_path_factory.mktemp("cluster"))
    yield started
    for process in started.processes:
        process.kill()
        process.wait()


def outcome(model):
    return model.program, model.inputs, model.bits, model.status


def pid_in(path, search):
    while not path.exists():
        assert not search.done(), search.result()
        time.sleep(0.05)
    return int(path.read_text())


@pytest.mark.long
def test_a_cluster_learns_a_mixture(cluster):
    cluster.add_workers(1)
    data = Dataset.of([48, 56, 64, 72, 51, 59, 67, 75])
    mixture = upsynth.learn(PLUGIN, data, programs="auto", scheduler=cluster.address, engine="search", timeout=600)
    assert mixture.assignments == (0, 0, 0, 0, 1, 1, 1, 1)
    assert [component.text for component in mixture.components] == ["8 * n + 0", "8 * n + 3"]


def test_a_cluster_gives_the_local_result_even_if_a_worker_is_killed(cluster, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(upsynth.InputError, match="has no workers"):
        patch.setattr("upsynth._scheduling.cluster.CONNECT_SECONDS", 1.5)
        upsynth.learn(PLUGIN, scheduler=cluster.address)
    cluster.add_workers(2)
    local = outcome(upsynth.learn(PLUGIN, jobs=0))
    assert outcome(upsynth.learn(PLUGIN, scheduler=cluster.address, engine="search")) == local

    gone = Path(shutil.copy(PLUGIN, tmp_path))
    domain = upsynth.load_domain(gone)
    gone.unlink()
    assert outcome(upsynth.learn(domain, scheduler=cluster.address)) == local

    train = {"fives": Dataset.of([3, 8, 13]), "sevens": Dataset.of([1, 8, 15])}
    found = upsynth.classify(domain, train, Dataset.of([18, 22]), scheduler=cluster.address)
    assert [each.label for each in found.predictions] == ["fives", "sevens"]

    settings = {"fault": "hang-once", "pid": tmp_path / "pid"}
    with ThreadPoolExecutor() as thread:
        search = thread.submit(upsynth.learn, domain, settings=settings, scheduler=cluster.address)
        os.kill(pid_in(tmp_path / "pid", search), signal.SIGKILL)
        assert outcome(search.result()) == local

    command = [Path(sys.executable).with_name("upsynth"), "learn", "offsets", "--plugin", PLUGIN, "--json"]
    printed = subprocess.run([*command, "--scheduler", cluster.address], capture_output=True, check=True).stdout
    assert json.loads(printed)["program"] == "5 * n + 3"


def test_a_worker_that_lacks_the_domain_is_named(cluster, tmp_path, monkeypatch):
    cluster.add_workers(1)
    shutil.copy(PLUGIN, tmp_path / "only_here.py")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(upsynth.InputError, match=r"worker .* lacks a package .*only_here"):
        upsynth.learn(__import__("only_here"), scheduler=cluster.address)


def test_a_lost_scheduler_leaves_the_best_so_far(cluster, tmp_path):
    cluster.add_workers(1)

    def kill_at_first_program(progress):
        if progress.best is not None:
            cluster.scheduler.kill()

    model = upsynth.learn(PLUGIN, settings={"fault": "hang"}, scheduler=cluster.address, progress=kill_at_first_program)
    assert (model.status, model.text) == ("best-found", "1 * n + 0")


def test_an_unreachable_scheduler_is_a_clear_error(monkeypatch):
    monkeypatch.setattr("upsynth._scheduling.cluster.CONNECT_SECONDS", 0.1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for address in (f"tcp://127.0.0.1:{closed.getsockname()[1]}", "carrier-pigeon://127.0.0.1"):
            with pytest.raises(upsynth.InputError, match="no Dask scheduler answers at"):
                upsynth.learn(PLUGIN, scheduler=address)
