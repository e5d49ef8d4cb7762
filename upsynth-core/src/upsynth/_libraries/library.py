"""A learned library of subroutines as plain data, and its JSON file.

A subroutine is one more rule for a non-terminal of a domain's grammar, defined in terms of the other rules. Its body
stays encoded here, because only the domain knows the classes of the values in it.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from attrs import asdict, field, frozen, validators

from upsynth._data.codec import decode
from upsynth._data.escaping import plain
from upsynth._data.files import read_bytes, write_atomically
from upsynth._errors import InputError
from upsynth._language.programs import Node
from upsynth._libraries.subroutines import Subroutine

FORMAT, VERSION = "upsynth-library", 1
MAX_SUBROUTINES = 1000
MAX_USES = 10**7

_TEXT = validators.instance_of(str)
_COUNT = validators.and_(validators.instance_of(int), validators.ge(0), validators.le(MAX_USES))


@frozen
class Entry:
    """A subroutine for the non-terminal `symbol`, with its body as JSON. `text` is only for people to read."""

    name: str = field(validator=_TEXT)
    symbol: str = field(validator=_TEXT)
    text: str = field(validator=_TEXT)
    body: Any


@frozen
class Library:
    """Subroutines for the domain named `domain`. A library holds no code, and prints as their definitions.

    `uses` says how often the tasks' programs chose each rule and subroutine, which sets what choosing it costs.
    """

    domain: str = field(validator=_TEXT)
    entries: tuple[Entry, ...] = field(default=(), validator=validators.max_len(MAX_SUBROUTINES))
    uses: Mapping[str, int] = field(factory=dict, validator=validators.deep_mapping(_TEXT, _COUNT))

    def __str__(self) -> str:
        return plain("\n".join(entry.text for entry in self.entries)) or "(no subroutine pays)"

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the library as JSON, with a line for each subroutine. An existing file is replaced atomically."""
        header = json.dumps({"format": FORMAT, "format_version": VERSION, "domain": self.domain, "uses": self.uses})
        lines = ",\n".join(map(json.dumps, self.as_json()["subroutines"]))
        write_atomically(Path(path), f'{header.removesuffix("}")}, "subroutines": [\n{lines}\n]}}\n'.encode())

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Library:
        """Opens a file that `save` wrote."""
        try:
            document = json.loads(read_bytes(Path(path)))
        except json.JSONDecodeError as error:
            raise InputError(f"is not a whole library file: {error.msg}", path, error.lineno) from error
        except (ValueError, RecursionError) as error:
            raise InputError("is not a library file", path) from error
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            raise InputError("is not a library file; `upsynth learn-library -o` writes one", path)
        if (version := document.get("format_version")) != VERSION:
            raise InputError(f"has format version {version}, and this release reads {VERSION}; upgrade it", path)
        try:
            return cls.from_json(document["domain"], document)
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"is damaged ({type(error).__name__}: {error.args[0]})", path) from error

    def as_json(self) -> dict[str, Any]:
        return {"subroutines": [asdict(entry, recurse=False) for entry in self.entries], "uses": self.uses}

    @classmethod
    def from_json(cls, domain: str, data: Any) -> Library:
        return cls(domain, tuple(Entry(**fields) for fields in data["subroutines"]), dict(data.get("uses", {})))

    def subroutines(self, types: Mapping[str, type]) -> list[Subroutine]:
        """Returns the subroutines with their bodies decoded. `types` are the classes that the domain registers."""
        subroutines = []
        for entry in self.entries:
            try:
                if not isinstance(body := decode(entry.body, types), Node | tuple):
                    raise TypeError("it is not a program")
            except (KeyError, RecursionError, TypeError, ValueError) as error:
                raise InputError(f"the library's subroutine {entry.name} is damaged ({error})") from error
            subroutines.append(Subroutine(entry.name, entry.symbol, body))
        return subroutines
