"""Filling in what observations lack."""

import json
import subprocess
import sys

import pytest

import upsynth
from sample_domains import Custom
from upsynth import Dataset, Grammar, Integer, Prior, Rule, noise

PLUGIN = """
import upsynth

def take(n: int, items: list[int]) -> list[int]:
    return items[:n]

def reverse(items: list[int]) -> list[int]:
    return items[::-1]

def last(items: list[int]) -> int:
    return items[-1]

language = upsynth.Language([take, reverse, last], input=list[int], output=list[int])
"""


def answers(model, values):
    completions = upsynth.complete(model, Dataset.of(values))
    return [{str(answer.value): answer.probability for answer in completion.answers} for completion in completions]


def test_the_missing_values_of_a_row_come_from_the_hidden_inputs_that_its_others_allow():
    meanings = {"line": lambda n, step: [n // 2, n, n + step]}
    domain = Custom(Grammar(row=Rule("line", Integer(0, 7))), meanings, noise.each(noise.exact()), Prior(Integer(0, 9)))
    model = upsynth.learn(domain, Dataset.of([(1, 3, 8), (2, 4, 9)]), jobs=0)
    assert answers(model, [(None, 6, None), (2, None, None), (9, None, None)]) == [
        {"[3, 6, 11]": 1},
        {"[2, 4, 9]": 0.5, "[2, 5, 10]": 0.5},
        {},
    ]


def test_the_output_of_a_pair_is_averaged_over_the_programs():
    grammar = Grammar(
        f=[Rule("double", bits=1), Rule("square", bits=2), Rule("plus two", bits=3), Rule("four", bits=3)]
    )
    meanings = {"double": lambda n: 2 * n, "square": lambda n: n * n, "plus two": lambda n: n + 2, "four": lambda n: 4}
    cost = lambda pair, made: 30 * (pair[1] != made)  # noqa: E731
    domain = Custom(grammar, meanings, cost, Prior(lambda pair: pair[0]))
    model = upsynth.learn(domain, Dataset.of([(2, 4), (0, 0), (1, 3)]), top=4, jobs=0)
    expected = {}
    for other in model.alternatives:
        output = str(meanings[other.program.rule](4))
        expected[output] = expected.get(output, 0) + other.weight
    (found,) = answers(model, [(4, None)])
    assert len(found) > 1 and found == pytest.approx({key: share for key, share in expected.items() if share > 1e-6})


def test_the_command_gives_the_output_for_each_new_input(tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "upsynth", *arguments, "--plugin", "ends.py"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout

    pairs = [([5, 6, 7, 2], [5, 6]), ([8, 9, 1], [8]), ([4, 4, 9, 7, 3], [4, 4, 9])]
    (tmp_path / "ends.py").write_text(PLUGIN)
    (tmp_path / "pairs.jsonl").write_text("".join(json.dumps({"input": x, "output": y}) + "\n" for x, y in pairs))
    (tmp_path / "new.jsonl").write_text('{"input": [7, 0, 2]}\n{"input": []}\n')
    assert json.loads(run("learn", "ends", "pairs.jsonl", "-o", "m.json", "--jobs", "0", "--json"))["programs_tried"]
    assert json.loads(run("complete", "m.json", "new.jsonl", "--json"))["observations"] == [
        {"name": "new.jsonl:1", "answers": [{"value": [7, 0], "probability": 1}]},
        {"name": "new.jsonl:2", "answers": []},
    ]
    assert run("complete", "m.json", "new.jsonl").splitlines()[0] == "new.jsonl:1\t100.0%\t[7, 0]"
