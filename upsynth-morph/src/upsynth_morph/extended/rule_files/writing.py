"""Writes a learned program as a text file of rules, which the user can edit and give back with the setting `rules`.

After some advice, the file has the printed affixes and sound rules, a section for forbidden ones, and under `where` the
declarations of the vowels and the harmony sets.
"""

from __future__ import annotations

from collections.abc import Mapping

from upsynth_morph.extended.printing import SYMBOLS, Printer, Use
from upsynth_morph.extended.rule_files.layout import lay_out
from upsynth_morph.extended.saved import SegmentInventory
from upsynth_morph.extended.segments.alphabet import alphabet_of

_ADVICE = """\
# Edit this grammar, and learn again with: upsynth learn morph TABLE --set rules=THIS_FILE
# Every rule that stays here is kept, and the rest is learned. Counts and examples are ignored.
# To declare digraphs or a class of your own, add lines such as: digraphs = {ch ng}   Stop = {p t k}
# To rule a change out, move its line under the heading "forbidden"."""


def rule_file_text(inventory: SegmentInventory, printer: Printer, uses: Mapping[object, Use], baseline: str) -> str:
    """Returns the file's text. It keeps the declarations and forbidden rules of the model's own file, if any.

    `printer` must be an exact one, whose output can be parsed again. `uses` has the count and the example to print
    beside each rule. `baseline` is the line that records the model's bits, so that the cost of an edit can be reported.
    """
    named = alphabet_of(inventory).named_classes
    declared = {
        SYMBOLS[name]: "{" + " ".join(map(printer.text, sorted(members))) + "}"
        for name, members in named.items()
        if name in ("vowel", "harmony 1", "harmony 2")
    }
    declarations, forbidden = [f"{name} = {members}" for name, members in declared.items()], []
    if inventory.rules:
        layout = lay_out(inventory.rules)
        declarations += [line.text for name, (line, _) in layout.declarations.items() if name not in declared]
        forbidden = [line.text for kind, lines in layout.sections if kind == "forbidden" for line in lines]
    lines = [_ADVICE, baseline, "", *printer.rules(uses), "forbidden", *(f"    {text}" for text in forbidden)]
    return "\n".join([*lines, "where", *(f"    {text}" for text in declarations), ""])
