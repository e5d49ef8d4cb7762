"""Saved models."""

import dataclasses
import json
import math
import os
from collections import Counter, OrderedDict, defaultdict, deque
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from enum import Enum, IntEnum
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from attrs import evolve, frozen
from hypothesis import given, settings
from hypothesis import strategies as st

import upsynth
from upsynth._data.codec import decode, encode
from upsynth._language.equality import indistinguishable

PLUGIN = Path(__file__).parents[1] / "offsets_plugin.py"


@frozen
class Box:
    content: object


class Pair(NamedTuple):
    left: object
    right: object


ATOMS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text() | st.binary()
VALUES = st.recursive(
    ATOMS
    | st.complex_numbers(allow_nan=False)
    | st.frozensets(st.integers())
    | st.text().map(tuple)
    | st.text().map(list),
    lambda inner: st.one_of(
        st.lists(inner),
        st.lists(inner).map(tuple),
        st.dictionaries(ATOMS, inner),
        st.builds(Box, inner),
        st.builds(Pair, inner, inner),
        st.builds(upsynth.Node, st.text(), inner),
    ),
    max_leaves=8,
)


@pytest.fixture(scope="module")
def model():
    return upsynth.learn(PLUGIN, seed=7, jobs=0)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(VALUES)
def test_values_come_back_as_they_were(value):
    types = {"Box": Box, "Pair": Pair}
    found = decode(json.loads(json.dumps(encode(value, types), allow_nan=False)), types)
    assert (found, type(found)) == (value, type(value))


class Suit(Enum):
    HEARTS = 1


@pytest.mark.parametrize(
    "value",
    [
        Counter("aab"),
        OrderedDict(b=1, a=2),
        defaultdict(list, a=[1]),
        deque([1, 2], 3),
        Fraction(1, 3),
        Decimal("2.50"),
        range(1, 9, 2),
        pytest.param(7**9000, id="a long integer"),
        date(2020, 2, 29),
        datetime(2020, 2, 29, 12, tzinfo=UTC),
        timedelta(1, 2, 3),
        Path("a/b.txt"),
        np.float32(0.1),
        np.int8(3),
        np.True_,
        np.str_("word"),
        np.array([[1j, 2]]),
        np.array(["a", "bc"]),
        Suit.HEARTS,
        (0, 0.0, -0.0, False),
    ],
    ids=repr,
)
def test_a_common_type_is_kept_exactly(value):
    types = {"Suit": Suit}
    assert indistinguishable(decode(json.loads(json.dumps(encode(value, types), allow_nan=False)), types), value)


@dataclasses.dataclass
class Tally:
    count: int = dataclasses.field(default=0, init=False)


def counted(count):
    tally = Tally()
    tally.count = count
    return tally


@pytest.mark.parametrize(
    "value",
    [
        type("Name", (str,), {})("a"),
        type("Weights", (dict,), {})(a=1),
        type("Row", (list,), {})([1]),
        defaultdict(lambda: 1),
        np.ma.array([1, 2], mask=[0, 1]),
        IntEnum("Level", "LOW").LOW,
        counted(3),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_value_that_would_come_back_altered_is_refused(value):
    with pytest.raises(upsynth.DomainError, match="a model can"):
        encode(value, {"Tally": Tally})


def test_a_model_comes_back_whole(model, tmp_path):
    upsynth.save(model, tmp_path / "m.json")
    assert upsynth.load(tmp_path / "m.json", PLUGIN) == model
    document = json.loads((tmp_path / "m.json").read_text())
    assert (document["format_version"], document["seed"], document["settings"]["fault"]) == (3, 7, "none")
    assert {"upsynth-core", "z3-solver", "python"} <= set(document["versions"])


def test_format_1_keeps_opening():
    model = upsynth.load(Path(__file__).parents[1] / "models" / "offsets-1.json", PLUGIN)
    assert (model.text, model.inputs, model.status) == ("5 * n + 3", (0, 1, 2, 4), "optimal")
    assert model.objective.score(model.program, model.inputs, [o.value for o in model.observations]) == model.bits


def test_format_2_keeps_opening():
    model = upsynth.load(Path(__file__).parents[1] / "models" / "offsets-2.json", PLUGIN)
    assert (model.text, model.bits.total, model.route, len(model.alternatives)) == ("5 * n + 3", 17, "table", 2)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(model, tmp_path, monkeypatch):
    path = tmp_path / "m.json"
    path.write_text("old")
    with pytest.raises(upsynth.DomainError, match="upsynth_types"):
        upsynth.save(evolve(model, trace=object()), path)

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(upsynth.InputError, match="No space"):
        upsynth.save(model, path)
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("m.json", "old")]


def test_saving_keeps_a_files_permissions_and_follows_a_link(model, tmp_path):
    (private := tmp_path / "private.json").touch(0o600)
    (tmp_path / "link.json").symlink_to(private)
    upsynth.save(model, tmp_path / "link.json")
    assert (private.stat().st_mode & 0o777, upsynth.load(private, PLUGIN)) == (0o600, model)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 4}, "upgrade upsynth-core"),
        ({"format": "other"}, "not a model file"),
        ({"program": {"node": ["circle", 1]}}, "damaged"),
        ({"program": {"node": ["line", 99, 0]}}, "damaged"),
        ({"context": {"os.system": {"command": "true"}}}, "damaged"),
        ({"observations": [{}]}, "damaged"),
        ({"bits": None}, "damaged"),
        ({"seconds": -1}, "damaged"),
        ({"lower_bound": math.nan}, "damaged"),
        ({"bits": {"program": math.inf, "inputs": 0, "noise": 0}}, "damaged"),
        ({"history": [{"seconds": "soon", "best": 1, "bound": None}]}, "damaged"),
        ({"seconds": 10**400}, "damaged"),
        ({"program": {"node": ["line", 5, 4]}}, "no longer give the data"),
        ({"status": "perfect"}, "damaged"),
    ],
)
def test_a_damaged_model_is_refused_by_name(model, tmp_path, change, cause):
    upsynth.save(model, path := tmp_path / "m.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(upsynth.InputError, match=rf"m\.json.*{cause}"):
        upsynth.load(path, PLUGIN)


@pytest.mark.parametrize("content", [b"", b"[" * 100_000, b"\xff\xd8\xff\xe0", b'{"format": "upsynth-mod'])
def test_other_files_are_not_models(tmp_path, content):
    (path := tmp_path / "m.json").write_bytes(content)
    with pytest.raises(upsynth.InputError, match=r"m\.json.*model file"):
        upsynth.load(path)


@pytest.mark.parametrize(
    ("old", "new", "reason", "bits"),
    [
        ("Integer(0, 7)", "Integer(0, 15)", "grammar or its bounds have changed", 18),
        ("bits=lambda n: 1 + n", "bits=lambda n: 2 + n", "hooks have changed", 21),
        ("step * n + offset", "step * n + offset + 5 * (step == 1)", "hooks have changed", 17),
    ],
)
def test_a_changed_domain_takes_the_proof_away(old, new, reason, bits, tmp_path):
    (plugin := tmp_path / PLUGIN.name).write_text(PLUGIN.read_text())
    upsynth.save(upsynth.learn(plugin, jobs=0), path := tmp_path / "m.json")
    assert upsynth.load(path, PLUGIN).status == "optimal"
    plugin.write_text(PLUGIN.read_text().replace(old, new))
    model = upsynth.load(path, plugin)
    assert (model.status, model.lower_bound, model.bits.total) == ("best-found", None, bits)
    assert reason in str(model)


@pytest.mark.parametrize("source", ["model", "format 1"])
def test_an_edited_file_gets_its_true_bits_and_no_proof(model, source, tmp_path):
    upsynth.save(model, path := tmp_path / "m.json")
    document = json.loads((path if source == "model" else PLUGIN.parent / "models/offsets-1.json").read_text())
    path.write_text(json.dumps(document | {"bits": {"program": 1, "inputs": 0, "noise": 0}}))
    opened = upsynth.load(path, PLUGIN)
    assert (opened.status, opened.bits) == ("best-found", model.bits)


def test_a_file_that_is_only_laid_out_anew_keeps_its_proof(model, tmp_path):
    upsynth.save(model, path := tmp_path / "m.json")
    path.write_text(json.dumps(json.loads(path.read_text()), indent=4, sort_keys=True), newline="\r\n")
    assert upsynth.load(path, PLUGIN) == model
