"""The `upsynth` command: finds the subcommand, and turns errors into messages and exit codes.

A subcommand is built in, or comes from an installed package's entry point, or is a domain's name followed by one of
that domain's own commands. The exit status is 1 if no program was found, 2 for any other error, and 130 on Ctrl-C.
"""

from __future__ import annotations

import os
import sys
from importlib.metadata import entry_points
from typing import Any, NoReturn

import typer

import upsynth
from upsynth._cli import authoring, learning, libraries, models, signals
from upsynth._data.escaping import one_line
from upsynth._data.memory import collect_less
from upsynth._domain.blame import locating
from upsynth._errors import DomainError, NoProgramError, UpsynthError

COMMANDS = "upsynth.commands"

app = typer.Typer(
    help="Finds the short program, and each observation's hidden input, that best compress your data.",
    epilog="A domain's own commands are under `upsynth DOMAIN`. A plugin may add others, such as `upsynth bench`.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # Loading Rich would double the time to the first help screen.
)
for command in (
    learning.domains,
    learning.learn,
    libraries.learn_library,
    learning.classify,
    models.show,
    models.explain,
    models.complete,
    models.sample,
    authoring.new,
    authoring.check,
):
    app.command()(command)


def _find_application(args: list[str]) -> tuple[Any, str, list[str]]:
    """Returns the Typer application that the first argument names, its name for messages, and its own arguments.

    That is a built-in command, or else a plugin's command, or else a domain's own commands.
    """
    built_in = {command.callback.__name__ for command in app.registered_commands if command.callback}
    if not args or args[0].startswith("-") or args[0] in built_in:
        return app, "upsynth", args
    name, *rest = args
    for entry in entry_points(group=COMMANDS, name=name):
        from upsynth._domain.plugin_files import importing

        with importing(f"the command {name!r}"):
            return entry.load(), f"upsynth {name}", rest
    if name not in entry_points(group="upsynth.domains").names:
        return app, "upsynth", args  # Typer reports the unknown command.
    commands = upsynth.load_domain(name).call("upsynth_commands")
    if commands is None:
        raise DomainError(f"{name} has no commands of its own; try `upsynth learn {name}`")
    return commands, f"upsynth {name}", rest


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # The matrices are too small to gain from threads.
    collect_less()
    signals.listen()
    try:
        with locating():  # If a domain's code causes an error, the message names its file and line.
            try:
                application, name, args = _find_application(sys.argv[1:])
                typer.main.get_command(application).main(args, prog_name=name)
            finally:
                sys.stdout.flush()  # A full disk or a closed pipe must fail here, where it is reported.
    except UpsynthError as error:
        _fail(str(error), 1 if isinstance(error, NoProgramError) else 2)
    except OSError as error:
        _fail(f"{error.filename or 'the output'}: {error.strerror or error}", 2)
    except KeyboardInterrupt:
        sys.exit(signals.INTERRUPTED_STATUS)
    sys.exit(0)


def _fail(message: str, status: int) -> NoReturn:
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python would flush a broken output at exit.
    print(f"upsynth: {one_line(message)}", file=sys.stderr)
    sys.exit(status)
