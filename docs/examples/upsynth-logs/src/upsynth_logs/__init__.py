"""Finds the templates of a log, the values in their slots, and the odd lines.

A program is one template, such as `session closed for user <*>`, and a line's hidden input is the text in its slots. A
log is a mixture of such programs. The domain proposes the groups of lines and their templates itself, and upsynth
scores them. A template is stored as the tuple of the fixed texts around its slots.
"""

import math
from random import Random

import upsynth
from upsynth import Dataset, Grammar, Node, Opaque, Prior, Proposal, Rule, Section, Sketch, hookimpl
from upsynth_logs.grouping import groups_of
from upsynth_logs.templates import format_of, pattern_of, spelling_bits, template_of
from upsynth_logs.words import as_displayed


@hookimpl
def upsynth_grammar():
    return Sketch(Grammar(line=Rule("template", Opaque(spelling_bits))), concrete_only=True)


@hookimpl
def upsynth_denotation():
    return {"template": lambda values, template: format_of(template) % values}


@hookimpl
def upsynth_noise_model():
    return lambda line, output: 0.0 if line == output else math.inf


@hookimpl
def upsynth_input_prior():
    return Prior(Opaque(spelling_bits))


@hookimpl
def upsynth_defaults():
    return {"programs": "auto"}


@hookimpl
def upsynth_groups(dataset):
    return groups_of([observation.value for observation in dataset.observations])


@hookimpl
def upsynth_propose(values):
    template = template_of(values)
    match = pattern_of(template).fullmatch
    yield Proposal(Node("template", template), tuple([match(line).groups() for line in values]))


@hookimpl
def upsynth_infer(program, value):
    match = pattern_of(program.args[0]).fullmatch(value)
    return [match.groups()] if match else []


@hookimpl
def upsynth_shortlist(program, values):
    longest_text = max(program.args[0], key=len)
    return [position for position, line in enumerate(values) if longest_text in line]


@hookimpl
def upsynth_show(model):
    return "<*>".join(model.program.args[0])


@hookimpl
def upsynth_view(model):
    columns = ["Line", *(f"Slot {number}" for number in range(1, len(model.program.args[0])))]
    rows = ((line.name, *values) for line, values in zip(model.observations, model.inputs, strict=True))
    return [Section("Lines", rows, columns)]


@hookimpl
def upsynth_sample(model, rng):
    """Returns the template with each slot filled from a random line."""
    slots = range(len(model.inputs[0]))
    return format_of(model.program.args[0]) % tuple(rng.choice(model.inputs)[slot] for slot in slots)


@hookimpl
def upsynth_write(values):
    return {"samples.txt": "".join(f"{line}\n" for line in values).encode()}


@hookimpl
def upsynth_settings():
    return [upsynth.Setting("encoding", None, "The text encoding, such as cp1252, if it cannot be told from the file.")]


@hookimpl
def upsynth_read(paths, settings):
    return upsynth.read_lines(paths, as_displayed, suffixes=(".log", ".txt"), encoding=settings["encoding"])


@hookimpl
def upsynth_example():
    """Three hundred lines of a server's log, with time stamps, and one odd line."""
    rng, lines = Random(0), []
    for second in range(300):
        user, host = rng.choice(["ada", "grace", "alan", "edsger"]), f"10.0.{rng.randrange(4)}.{rng.randrange(256)}"
        messages = [
            f"INFO session opened for {user} from {host}",
            f"INFO sent {rng.randrange(900)} KB to {host} in {rng.randrange(90)} ms",
            f"WARN no reply from {host}",
        ]
        message = "ERROR disk is full" if second == 200 else rng.choices(messages, [3, 6, 1])[0]
        lines.append(f"2024-05-01 09:{second // 60:02}:{second % 60:02} {message}")
    return Dataset.of(lines)
