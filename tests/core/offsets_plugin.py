"""Whole numbers that are a multiple of a step plus an offset: a domain in one file, for the command line's tests."""

import math
import os
import time
from pathlib import Path

import upsynth
from upsynth import Dataset, Grammar, Integer, Node, Observation, Prior, Proposal, Rule, Setting, hookimpl, ite


@hookimpl
def upsynth_settings():
    return [
        Setting("fault", "none", "What goes wrong.", ("none", "hang", "hang-once", "die", "memory", "silent")),
        Setting("pid", "", "A file for the worker's process id."),
    ]


@hookimpl
def upsynth_grammar():
    return Grammar(number=Rule("line", Integer(1, 8), Integer(0, 7), show="{} * n + {}"))


@hookimpl
def upsynth_denotation():
    return {"line": lambda n, step, offset: step * n + offset}


@hookimpl
def upsynth_noise_model():
    return lambda observed, output: ite(output == observed, 0.0, math.inf)


@hookimpl
def upsynth_input_prior():
    return Prior(upsynth.Choice(range(64), bits=lambda n: 1 + n))


@hookimpl
def upsynth_example():
    return Dataset.of([3, 8, 13, 23])


@hookimpl
def upsynth_read(paths):
    files, notes = upsynth.find_files(paths, {".txt"})
    return Dataset([Observation(word, int(word)) for file in files for word in file.read_text().split()], notes)


@hookimpl
def upsynth_propose(objective):
    settings = objective.settings
    if settings["fault"] not in ("none", "silent"):
        yield Proposal(Node("line", 1, 0))
    if settings["fault"] == "hang-once" and Path(settings["pid"]).exists():
        return
    if settings["pid"]:
        upsynth.write_atomically(Path(settings["pid"]), str(os.getpid()).encode())
    if settings["fault"] in ("hang", "hang-once", "silent"):
        time.sleep(600)
    if settings["fault"] == "die":
        os._exit(1)
    if settings["fault"] == "memory":
        raise MemoryError
