import json
import subprocess
import sys
from random import Random

import pytest

import upsynth
from upsynth.testing import assert_contracts_hold
from upsynth_logs.grouping import groups_of
from upsynth_logs.templates import format_of, pattern_of, template_of


def test_the_example_has_three_templates_and_an_odd_line():
    mixture = upsynth.learn("logs", jobs=0)
    assert [component.text for component in mixture.components] == [
        "<*> <*> INFO sent <*> to <*> in <*>",
        "<*> <*> INFO session opened for <*> from <*>",
        "<*> <*> WARN no reply from <*>",
    ]
    assert [line.value for line in mixture.unexplained] == ["2024-05-01 09:03:20 ERROR disk is full"]
    assert all(found.bits for found in upsynth.explain(mixture, upsynth.Dataset.of(upsynth.sample(mixture, 20))))


def test_the_command_matches_new_lines_to_a_saved_model(tmp_path):
    def run(*args):
        command = [sys.executable, "-m", "upsynth", *args, "--json"]
        return json.loads(subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout)

    (tmp_path / "old.log").write_text("copied 3\xa0files (100%)\nhalt\n\x1b[32mcopied\x1b[0m 41 files (7%)\n", "utf-8")
    (tmp_path / "new.log").write_text("copied no files (0%)\nreboot\n")
    learned = run("learn", "logs", "old.log", "-o", "model.json", "--report", "report.html", "--jobs", "0")
    assert learned["assignments"] == [0, None, 0]
    assert [(part["program"], part["observations"]) for part in learned["programs"]] == [("copied <*> files (<*>)", 2)]
    known, odd = run("explain", "model.json", "new.log")["observations"]
    assert (known["program"], known["input"], odd["bits"]) == ("copied <*> files (<*>)", ["no", "0%"], None)


@pytest.mark.parametrize(
    ("lines", "count"),
    [
        (["mail for ada sent", "mail for bob sent", "mail for eve sent"], 1),
        (["the link is up", "the link is down"], 2),
        (["opened the main valve", "closed the main valve", "checked the main valve"], 3),
        (["block of 16.0 B is free", "block of 9.2 KB is free"], 1),
        (["sent 900 bytes in all", "sent 1900 bytes (1.9 KB) in all"], 1),
    ],
)
def test_a_plain_word_is_a_slot_only_if_it_shows_to_be_one(lines, count):
    assert len(groups_of(lines)) == count


def test_a_column_of_one_word_strings_is_sorted_by_format():
    places, people = ["oslo", "lima", "pune"], ["ada.byron", "alan.turing", "grace.hopper"]
    formats = {
        "rain/<*>_<*>.csv": [f"rain/{place}_{year}.csv" for place in places for year in (1990, 2004)],
        "<*>.<*>@lab.example": [f"{person}@lab.example" for person in people],
        "ORD-<*>": ["ORD-17", "ORD-20931"],
        "INV<*>-<*>": ["INV7-1", "INV41-22"],
    }
    column = [text for texts in formats.values() for text in texts]
    mixture = upsynth.learn("logs", upsynth.Dataset.of([*column, "n/a"]), jobs=0)
    assert {part.text: [seen.value for seen in part.observations] for part in mixture.components} == formats
    assert [seen.value for seen in mixture.unexplained] == ["n/a"]
    known, odd = upsynth.explain(mixture, upsynth.Dataset.of(["rain/bern_2020.csv", "snow/bern_2020.csv"]))
    assert (known.input, odd.bits) == (("bern", "2020"), None)


def test_a_template_gives_back_each_of_its_lines():
    rng = Random(0)
    pieces = [
        "a",
        "b",
        "7",
        "42 KB",
        " ",
        " ",
        "  ",
        "=",
        ":",
        "(",
        "/x",
        "%s",
        "\0",
        "é",
        "Mon",
        "a.b",
        "\\",
        "٣",
        "]",
    ]
    for _ in range(1000):
        lines = ["".join(rng.choices(pieces, k=rng.randint(1, 8))) for _ in range(rng.randint(1, 3))]
        template = template_of(lines)
        assert [format_of(template) % pattern_of(template).fullmatch(line).groups() for line in lines] == lines


def test_the_domain_keeps_the_hooks_contracts():
    assert_contracts_hold("logs")
