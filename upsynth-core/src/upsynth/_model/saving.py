"""Saves models and mixtures as versioned JSON files, and opens them. docs/files.md describes the format.

A file holds no code. It names its domain, which is loaded again, and the model is scored again through that domain's
hooks. The file ends with a seal: hashes of its content, the grammar and the hooks, which tell whether a saved proof
still applies. Scoring a very large model is slow, so its file also stores the printed result, under the key `shown`,
and is not scored again while its seal holds.
"""

from __future__ import annotations

import hashlib
import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.metadata import entry_points
from os import PathLike
from pathlib import Path
from typing import Any, get_args

from attrs import asdict

from upsynth._data.codec import decode, encode
from upsynth._data.datasets import Observation
from upsynth._data.files import read_bytes, write_atomically
from upsynth._data.memory import seldom_collecting
from upsynth._domain.answers import Details
from upsynth._domain.blame import described
from upsynth._domain.domain import Domain, Plugin
from upsynth._domain.plugins import DOMAINS, OVERRIDES, load_domain
from upsynth._errors import DomainError, InputError, UpsynthError
from upsynth._libraries.extended import library_of, with_library
from upsynth._libraries.library import Library
from upsynth._model.mixtures.mixture import Mixture
from upsynth._model.model import Alternative, Equivalent, Model
from upsynth._model.sealing import scored_again, seal
from upsynth._objective.bits import TOLERANCE, Bits
from upsynth._scheduling.findings import Progress, Stopped

FORMAT, VERSION = "upsynth-model", 3
LARGE_FILE_CHARACTERS = 10_000_000
"""Observations that take more space than this take seconds to score again, so their file stores the printed result."""

_BEFORE_ROWS, _AFTER_ROWS, _BEFORE_SEAL = b'\n"observations": [\n', b'\n],\n"shown": ', b',\n"seal": '
"""`save` writes a key or an observation on each line, so these mark the parts of a large file without parsing it."""
_SHARED_KEYS = ("format", "format_version", "domain", "overrides", "library", "versions", "settings")
"""What a mixture's file states once for all its programs."""
_RESCORED = "The mixture was scored again, and its bits have changed since it was saved."
_as_json = json.JSONEncoder(allow_nan=False).encode


@seldom_collecting()
def save(model: Model | Mixture, path: str | PathLike[str]) -> None:
    """Writes a model to a file. A file that is already there is replaced completely or not at all."""
    if isinstance(model, Mixture):
        write_atomically(Path(path), _as_json(_encode_mixture(model)).encode() + b"\n")
        return
    texts = {key: _as_json(value) for key, value in _encode_header(model).items()}
    texts["observations"] = "[\n{}\n]".format(",\n".join(map(_as_json, _encode_rows(model))))
    # A model with a bound is always scored again. The seal covers the printing hooks only for an installed domain.
    may_store_result = model.lower_bound is None and model.domain.plugin.distribution and not model.domain.overrides
    if may_store_result and len(texts["observations"]) > LARGE_FILE_CHARACTERS:
        with suppress(Exception):  # A model that cannot be printed is still worth keeping.
            texts["shown"] = _as_json([model.text, model.details.text, model.details.json])
    stores_result = "shown" in texts
    # Each text is dropped as soon as it is encoded, to save memory.
    unsealed = b"{\n" + b",\n".join(f'"{key}": {texts.pop(key)}'.encode() for key in list(texts))
    content = _digest(unsealed) if stores_result else json.dumps(json.loads(unsealed + b"}"), sort_keys=True)
    ending = _BEFORE_SEAL + _as_json(seal(model, content, stores_result)).encode() + b"\n}\n"
    write_atomically(Path(path), unsealed + ending)


def _encode_rows(model: Model) -> Iterator[dict[str, Any]]:
    """Yields each observation with its input, as JSON values."""
    types = model.domain.types
    for seen, hidden in zip(model.observations, model.inputs, strict=True):
        yield _encode_observation(seen, types) | {"input": encode(hidden, types)}


def _encode_observation(observation: Observation, types: dict[str, type]) -> dict[str, Any]:
    row = {"name": observation.name, "value": encode(observation.value, types)}
    return row if observation.count == 1 else row | {"count": int(observation.count)}


def _decode_observation(row: dict[str, Any], types: dict[str, type]) -> Observation:
    return Observation(str(row["name"]), decode(row["value"], types), row.get("count", 1))


def _encode_mixture(mixture: Mixture) -> dict[str, Any]:
    """Returns a mixture's file as JSON values. It needs no seal, because it claims no proof and is scored on opening.

    Each program is stored as a model of its own observations. `groups` has each observation's index among those
    models, in the original order, or null for the `impossible` ones, which have no program.
    """

    def document(model: Model) -> dict[str, Any]:
        own = {key: value for key, value in _encode_header(model).items() if key not in _SHARED_KEYS}
        return own | {"observations": list(_encode_rows(model))}

    pairs = zip(mixture.observations, mixture.groups, strict=True)
    impossible = [seen for seen, group in pairs if group is None]
    return {
        **{key: value for key, value in _encode_header(mixture.components[0]).items() if key in _SHARED_KEYS},
        "stopped": mixture.stopped,
        "seconds": mixture.seconds,
        "programs_tried": mixture.programs_tried,
        "notes": mixture.notes,
        "components": list(map(document, mixture.components)),
        "strays": list(map(document, mixture.strays)),
        "impossible": [_encode_observation(seen, mixture.domain.types) for seen in impossible],
        "groups": mixture.groups,
    }


def _decode_mixture(document: dict[str, Any], domain: Domain) -> Mixture:
    """Decodes a mixture, and scores each of its programs again. Raises ValueError if its parts do not fit together."""
    shared = {key: document[key] for key in _SHARED_KEYS if key in document}
    models, notes = [], [str(note) for note in document["notes"]]
    for part in (*document["components"], *document["strays"]):
        unproven = _decode_model(shared | part | {"status": "best-found", "lower_bound": None}, domain)
        models.append(scored_again(unproven, "", seal(unproven, ""), VERSION))  # With a fresh seal, only bits count.
        _ = models[-1].text  # Reads the program through the domain, where damage would surface later.
    if any(model.notes for model in models) and _RESCORED not in notes:  # Only scoring again gives a component a note.
        notes.append(_RESCORED)
    impossible = [_decode_observation(row, domain.types) for row in document["impossible"]]
    members = {None: impossible} | {index: list(model.observations) for index, model in enumerate(models)}
    groups, count = tuple(document["groups"]), len(document["components"])
    sizes = {group: len(observations) for group, observations in members.items() if observations or group is not None}
    if not count or Counter(groups) != sizes:
        raise ValueError("its groups do not match its programs")
    if document["stopped"] not in get_args(Stopped):
        raise ValueError("its status is unknown")
    remaining = {group: iter(seen) for group, seen in members.items()}
    return Mixture(
        components=tuple(models[:count]),
        strays=tuple(models[count:]),
        observations=tuple([next(remaining[group]) for group in groups]),
        groups=groups,
        seconds=_number(document["seconds"]),
        stopped=document["stopped"],
        notes=tuple(notes),
        programs_tried=int(document["programs_tried"]),
    )


def _encode_header(model: Model) -> dict[str, Any]:
    """Returns everything in a model's file except its observations and its seal, as JSON values."""
    types = model.domain.types
    return {
        "format": FORMAT,
        "format_version": VERSION,
        "domain": _origin(model.domain.plugin),
        "overrides": [_origin(override) for override in model.domain.overrides],
        **({"library": library.as_json()} if (library := library_of(model.domain)) else {}),
        "versions": dict(model.versions),
        "settings": {key: encode(value, types) for key, value in model.settings.items()},
        "engine": model.engine,
        "seed": model.seed,
        "status": model.status,
        "stopped": model.stopped,
        "route": model.route,
        "bits": asdict(model.bits),
        "lower_bound": model.lower_bound,
        "seconds": model.seconds,
        "programs_tried": model.programs_tried,
        "runs": model.runs,
        **({"is_mixture_of_one": True} if model.is_mixture_of_one else {}),
        "notes": model.notes,
        "history": [asdict(step) for step in model.history],
        "sketch": model.sketch,
        "program": encode(model.program, types),
        "context": encode(model.context, types),
        "trace": encode(model.trace, types),
        "coverage": model.coverage,
        "alternatives": [
            {
                "sketch": alternative.sketch,
                "program": encode(alternative.program, types),
                "inputs": encode(alternative.inputs, types),
                "bits": asdict(alternative.bits),
                "equivalents": [
                    {"sketch": other.sketch, "program": encode(other.program, types), "bits": other.total}
                    for other in alternative.equivalents
                ],
            }
            for alternative in model.alternatives
        ],
    }


def _parsed(written: bytes) -> Any:
    """Parses a model file. In a large one, the observations become an iterator that parses one row at a time.

    Parsing them all at once would need five times the memory.
    """
    start, end = written.find(_BEFORE_ROWS), written.find(_AFTER_ROWS)
    if not 0 <= start < end:
        return json.loads(written)
    start += len(_BEFORE_ROWS)
    rows = map(json.loads, written[start:end].decode().split(",\n"))
    return json.loads(written[:start] + written[end:]) | {"observations": rows}


def _digest(unsealed: bytes) -> str:
    """Returns a hash of a large file's bytes, for its seal.

    A small file's seal covers its parsed content instead, so that reformatting the JSON does not break it.
    """
    return hashlib.sha256(unsealed).hexdigest()


@seldom_collecting()
def load(path: str | PathLike[str], domain: Any = None, overrides: Iterable[Any] = ()) -> Model | Any:
    """Opens a saved `Model` or `Mixture`.

    Give `domain` and `overrides` only if they are not installed: the file holds no code.
    """
    try:
        document = _parsed(written := read_bytes(Path(path)))
    except json.JSONDecodeError as error:
        raise InputError(f"is not a whole model file: {error.msg}", path, error.lineno) from error
    except (ValueError, RecursionError) as error:
        raise InputError("is not a model file", path) from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError("is not a model file; `upsynth learn -o` writes one", path)
    if (version := document.get("format_version")) not in range(1, VERSION + 1):
        cause = f"has format version {version}, and this release reads up to {VERSION}; upgrade upsynth-core"
        raise InputError(cause, path)
    try:
        loaded = _saved_domain(document, path, domain, list(overrides))
        return _decode_mixture(document, loaded) if "components" in document else _open_model(document, written, loaded)
    except UpsynthError:
        raise
    except Exception as error:  # The hooks may raise anything on values that they never made.
        raise InputError(f"is damaged or no longer fits its domain ({described(error)})", path) from error


def _open_model(document: dict[str, Any], written: bytes, domain: Domain) -> Model:
    """Returns the model in a file, after checking it against its seal. `document` is parsed from `written`."""
    version = document["format_version"]
    saved_seal = {} if version == 1 else dict(document.pop("seal"))
    model = _decode_model(document, domain)
    if "shown" in document:
        content = _digest(written.rpartition(_BEFORE_SEAL)[0])
        if model.lower_bound is None and saved_seal == seal(model, content, stores_result=True):
            text, *details = document["shown"]
            return model.shown_as(text, Details(*details))
    else:
        content = json.dumps(document, sort_keys=True)
    model = scored_again(model, content, saved_seal, version)
    _ = model.text, model.details  # Reads the program through the domain, where damage would surface later.
    return model


def _origin(plugin: Plugin) -> dict[str, str | None]:
    return {"name": plugin.name, "distribution": plugin.distribution}


def _saved_domain(document: dict[str, Any], path: str | PathLike[str], domain: Any, overrides: list[Any]) -> Domain:
    """Returns the domain that a file names, with its overrides and library. The caller's own take precedence."""

    def installed(origin: dict[str, Any], group: str, option: str) -> str:
        name, package = origin["name"], origin["distribution"]
        if package is None:
            raise DomainError(f"{path}: {name!r} did not come from an installed package; give it again with {option}")
        if name not in entry_points(group=group).names:
            raise DomainError(f"{path}: the model needs {name!r}; install the package {package}")
        return str(name)

    base = load_domain(domain or installed(document["domain"], DOMAINS, "--plugin FILE.py"))
    if base.name != document["domain"]["name"]:
        raise InputError(f"is a model of {document['domain']['name']!r}, not of {base.name!r}", path)
    if not overrides and not base.overrides:
        overrides = [installed(origin, OVERRIDES, "--override FILE.py") for origin in document["overrides"]]
    whole = load_domain(base, overrides)
    needed = [origin["name"] for origin in document["overrides"]]
    if [override.name for override in whole.overrides] != needed:
        raise InputError(f"was learned with these overrides: {', '.join(needed) or 'none'}", path)
    return with_library(whole, Library.from_json(whole.name, document["library"]) if "library" in document else None)


def _decode_model(document: dict[str, Any], domain: Domain) -> Model:
    """Decodes a model, and lets its domain migrate it. The result is not yet scored again."""
    types, bound = domain.types, document["lower_bound"]
    rows = [(_decode_observation(row, types), decode(row["input"], types)) for row in document["observations"]]
    if document["status"] not in ("optimal", "best-found") or document.get("stopped") not in (None, *get_args(Stopped)):
        raise ValueError("its status is unknown")
    model = Model(
        domain=domain,
        # A setting that the domain has gained since then takes its default.
        settings={**domain.resolve({}), **{key: decode(value, types) for key, value in document["settings"].items()}},
        context=decode(document["context"], types),
        sketch=document["sketch"],
        program=decode(document["program"], types),
        observations=tuple(observation for observation, _ in rows),
        inputs=tuple(hidden for _, hidden in rows),
        bits=_bits(document["bits"]),
        lower_bound=None if bound is None else _number(bound),
        status=document["status"],
        engine=str(document["engine"]),
        seed=int(document["seed"]),
        seconds=_number(document["seconds"]),
        history=tuple(_progress(**step) for step in document["history"]),
        notes=tuple(map(str, document["notes"])),
        trace=decode(document["trace"], types),
        versions=dict(document["versions"]),
        programs_tried=int(document.get("programs_tried", 0)),
        runs=int(document.get("runs", 0)),
        is_mixture_of_one=bool(document.get("is_mixture_of_one")),
        coverage=None if document.get("coverage") is None else min(1.0, _number(document["coverage"])),
        stopped=document.get("stopped"),
        route=document.get("route") and str(document["route"]),
    )
    model = domain.call("upsynth_migrate", model=model) or model
    return model.with_alternatives(_decode_alternative(saved, types) for saved in document.get("alternatives", ()))


def _decode_alternative(saved: dict[str, Any], types: dict[str, type]) -> Alternative:
    equivalents = tuple(
        Equivalent(decode(other["program"], types), other["sketch"], _number(other["bits"]))
        for other in saved.get("equivalents", ())
    )
    program, inputs = decode(saved["program"], types), decode(saved["inputs"], types)
    return Alternative(program, inputs, saved["sketch"], _bits(saved["bits"]), equivalents=equivalents)


def _number(value: Any) -> float:
    """Returns a finite number of zero or more from a file, or raises ValueError."""
    if isinstance(value, bool) or not -TOLERANCE < value < math.inf:
        raise ValueError(f"{value!r} stands where a number of zero or more belongs")
    return float(value)


def _bits(parts: dict[str, Any]) -> Bits:
    return Bits(**{part: _number(bits) for part, bits in parts.items()})


def _progress(seconds: Any, best: Any, bound: Any) -> Progress:
    return Progress(_number(seconds), *(None if bits is None else _number(bits) for bits in (best, bound)))
