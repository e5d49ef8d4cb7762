"""The arguments and options that several commands share."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from upsynth._errors import InputError

DomainName = Annotated[str, Argument(metavar="DOMAIN", help="A name from `upsynth domains`, or any with --plugin.")]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A file that `upsynth learn -o` wrote.")]
Set = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="One of the domain's settings.")]
Engine = Annotated[
    str,
    Option(
        metavar="auto|search|reference", help="The best route, the general search alone, or the published algorithm."
    ),
]
Timeout = Annotated[float, Option(metavar="SECONDS", help="When to stop and give the best program so far.")]
Jobs = Annotated[int | None, Option(metavar="N", help="Worker processes; 0 solves in this one. [default: up to 4]")]
Seed = Annotated[int, Option(metavar="N", help="The seed of every random choice.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Send the solves to this Dask scheduler.")]
PluginFile = Annotated[Path | None, Option("--plugin", metavar="FILE.py", help="Take the domain from this file.")]
Overrides = Annotated[
    list[str] | None, Option("--override", metavar="NAME", help="Apply an installed override, or one in a .py file.")
]
Library = Annotated[
    Path | None, Option(metavar="FILE", help="Add the subroutines that `upsynth learn-library -o` wrote.")
]
Report = Annotated[Path | None, Option(metavar="FILE.html", help="Also write the result as a web page.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]


def domain_source(domain: str, plugin: Path | None) -> str | Path:
    """Returns the plugin's file if there is one, and otherwise the domain's name.

    With --plugin the name is not used. So a data file given in its place is refused, or it would be silently ignored.
    """
    if plugin and domain not in (plugin.stem, str(plugin)) and os.path.lexists(domain):
        raise InputError(f"stands where the domain's name belongs; put {plugin.stem} before it", domain)
    return plugin or domain


def parse_settings(pairs: list[str] | None) -> dict[str, str]:
    """Returns the values of --set, each written KEY=VALUE, as a dict."""
    for pair in pairs or ():
        if "=" not in pair:
            raise InputError(f"--set {pair}: write KEY=VALUE")
    return {key.strip(): value.strip() for key, _, value in (pair.partition("=") for pair in pairs or ())}
