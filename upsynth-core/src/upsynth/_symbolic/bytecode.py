"""Finds the instructions in a function's bytecode that might treat a solver's term differently from a plain value.

A term stands for a value that the solver has yet to choose. `x + 1` asks the term, and so means the same for both. But
`x is None` never asks it, and is False even if the solver later chooses None. Such an instruction is a *hazard*.

This analysis depends only on the code object, so it is done once in each process. What the code's global names refer
to can change, and is checked by `survey` for each problem.
"""

from __future__ import annotations

import dis
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile
from types import CodeType
from typing import Any, NamedTuple

from upsynth._symbolic import faithful

_ATTRIBUTE_LOADS = ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR")
_VARIABLE_LOADS = ("LOAD_FAST", "LOAD_DEREF", "LOAD_GLOBAL")
_CONSTANT_LOADS = ("LOAD_CONST", "LOAD_SMALL_INT")
_LOOKUPS = ("LOAD_ATTR", "BINARY_SUBSCR", "BINARY_OP")
_STATEMENTS = {"IMPORT_NAME": "`import`", "PUSH_EXC_INFO": "`except`", "STORE_GLOBAL": "`global`"}


class Hazard(NamedTuple):
    """An instruction that must not run in a function that can reach a term, with a `description` for the user.

    Loading an `attribute` is harmless after all if a class written in Python turns out to define it. A test with `is`
    is harmless if the variables named in `operands` hold no term when it runs.
    """

    description: str
    attribute: str | None = None
    operands: tuple[str, ...] | None = None


class Instruction(NamedTuple):
    """A disassembled instruction. `offsets` includes its EXTENDED_ARG prefixes, which a tracer reports in its place."""

    name: str
    argument: Any
    offsets: tuple[int, ...]
    opcode: int = 0
    oparg: int | None = None


_JUMP_TARGET = Instruction("NOP", None, ())
"""Is listed before each instruction that a jump leads to, so that no pattern is matched across two paths."""


class Analysis(NamedTuple):
    """What one code object does, apart from the functions that are defined in it."""

    hazards: dict[int, Hazard]
    """By offset. Loads of globals are not among them."""
    dotted_names: list[list[Instruction]]
    """Each load of a global, with the attribute loads that follow it, as in `np.linalg.norm`."""
    loaded_attributes: frozenset[str]
    stored_attributes: frozenset[str]


@lru_cache(4096)
def analyse(code: CodeType) -> Analysis:
    """Returns the hazards in a code object, and the names that it uses. The result is shared, so do not change it."""
    listing = _disassemble(code)
    hazards, dotted_names = {}, []
    for position, instruction in enumerate(listing):
        if instruction.name == "LOAD_GLOBAL":
            attributes = takewhile(lambda later: later.name in _ATTRIBUTE_LOADS, listing[position + 1 :])
            dotted_names.append([instruction, *attributes])
        elif hazard := _hazard_at(listing, position):
            hazards.update(dict.fromkeys(instruction.offsets, hazard))
    loaded = frozenset(instruction.argument for instruction in listing if instruction.name in _ATTRIBUTE_LOADS)
    stored = frozenset(instruction.argument for instruction in listing if instruction.name == "STORE_ATTR")
    return Analysis(hazards, dotted_names, loaded, stored)


def _disassemble(code: CodeType) -> list[Instruction]:
    """Returns the code's instructions, each merged with its prefixes, and with `_JUMP_TARGET` where jumps land."""
    listing, offsets = [], []
    for raw in dis.get_instructions(code):
        if raw.is_jump_target:
            listing.append(_JUMP_TARGET)
        offsets.append(raw.offset)
        if raw.opcode != dis.EXTENDED_ARG:
            listing.append(Instruction(raw.opname, raw.argval, tuple(offsets), raw.opcode, raw.arg))
            offsets = []
    return listing


def _hazard_at(listing: Sequence[Instruction], position: int) -> Hazard | None:
    """Returns the hazard of one instruction, or None if the allow-list covers it."""
    name, argument, *_ = listing[position]
    if name in _ATTRIBUTE_LOADS:
        if argument in faithful.ATTRIBUTES:
            return None
        is_special = argument.startswith("__") and argument.endswith("__")
        return Hazard(f"`.{argument}`", attribute=None if is_special else argument)
    if name == "IS_OP" or name.endswith("_NONE"):
        # Python 3.14 itself tests whether `tuple`, `all` or `any` is the built-in one.
        is_the_interpreters = listing[position - 1].name == "LOAD_COMMON_CONSTANT"
        return None if is_the_interpreters else Hazard("`is`", operands=_operand_variables(listing, position))
    if name in faithful.INSTRUCTIONS:
        return None
    return Hazard("`match`" if name.startswith("MATCH_") else _STATEMENTS.get(name, f"the instruction {name}"))


def _operand_variables(listing: Sequence[Instruction], position: int) -> tuple[str, ...] | None:
    """Returns the variables that the operands of an `is` come from, such as `a` and `i` in `a.items[i] is None`.

    Returns None if the operands are computed in another way, for example by a call.
    """
    names: list[str] = []
    operands_left = 2 if listing[position].name == "IS_OP" else 1
    for earlier in reversed(listing[:position]):
        if earlier.name.startswith(_VARIABLE_LOADS):
            names += earlier.argument if isinstance(earlier.argument, tuple) else [earlier.argument]
        elif earlier.name not in (*_CONSTANT_LOADS, *_LOOKUPS):
            return None
        operands_left -= dis.stack_effect(earlier.opcode, earlier.oparg)
        if operands_left <= 0 and earlier.name not in _LOOKUPS:
            return tuple(names)
    return None
