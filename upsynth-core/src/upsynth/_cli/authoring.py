"""The commands for those who write a domain, which is a plugin that defines a kind of data and its programs.

Typer makes a command of each function: its parameters are the options, and its docstring is the help.
"""

from pathlib import Path
from shlex import quote
from typing import Annotated

from typer import Argument, Exit, Option

import upsynth
from upsynth._cli import options
from upsynth._cli.output import print_result, working


def new(
    name: Annotated[str, Argument(help="The domain's name: lower-case letters, digits and hyphens.")],
    folder: Annotated[Path, Option("--dir", metavar="DIR", help="Write the package under this folder.")] = Path(),
    as_json: options.Json = False,
) -> None:
    """Write an installable package with a small working domain."""
    root = upsynth.new(name, folder)
    steps = [f"pip install -e {quote(str(root.absolute()))}", f"upsynth learn {name}", f"upsynth check {name}"]
    print_result(as_json, {"package": str(root)}, "\n    ".join([f"Wrote {root}. Next:", *steps]))


def check(
    domain: options.DomainName,
    data: Annotated[list[Path] | None, Argument(help="Files or folders; by default the domain's example.")] = None,
    settings: options.Set = None,
    size: Annotated[int, Option(metavar="N", help="How many observations to use, smallest first.")] = 2,
    timeout: Annotated[float, Option(metavar="SECONDS", help="The limit of each solve.")] = 5.0,
    jobs: options.Jobs = None,
    seed: options.Seed = 0,
    plugin: options.PluginFile = None,
    overrides: options.Overrides = None,
    as_json: options.Json = False,
) -> None:
    """Test a domain against the hooks' contracts. Exit 1 if it breaks one."""
    from attrs import asdict

    with working("checking"):
        findings = upsynth.check(
            options.domain_source(domain, plugin),
            data or None,
            settings=options.parse_settings(settings),
            size=size,
            timeout=timeout,
            jobs=jobs,
            seed=seed,
            overrides=overrides or (),
        )
    lines = [f"{finding.verdict:<10}{finding.check:<12}{finding.detail}" for finding in findings]
    print_result(as_json, {"checks": list(map(asdict, findings))}, "\n".join(lines))
    if any(finding.verdict == "failed" for finding in findings):
        raise Exit(1)
