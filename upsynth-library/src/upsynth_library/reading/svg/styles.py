"""Resolves the CSS cascade of an SVG file, as a browser would on a light screen.

`declared` finds the properties that attributes and style sheets set on each element. `computed` then applies
inheritance and variables, which depend on where the element is used. tinycss2 parses the style sheets, and cssselect2
matches their selectors.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from operator import attrgetter, eq, ge, gt, itemgetter, le, lt
from typing import Any, NamedTuple

import cssselect2
import tinycss2

from upsynth_library.reading.svg import values
from upsynth_library.reading.svg.markup import Element

Style = dict[str, str]
"""The text of each property or attribute, by name."""

INITIAL: Style = {
    "color": "currentColor",
    "fill": "black",
    "fill-opacity": "1",
    "stroke": "none",
    "stroke-opacity": "1",
    "stroke-width": "1",
    "stroke-linecap": "butt",
    "stroke-linejoin": "miter",
    "visibility": "visible",
}
"""The inherited properties that matter here."""

_SCREEN = {"prefers-color-scheme": "light", "hover": "hover", "pointer": "fine", "forced-colors": "none"}
"""The answers to media queries, other than those about size."""
_COMPARISONS = {"<": lt, "<=": le, ">": gt, ">=": ge, "=": eq}
_FIRST_LAYER_RANK, _UNLAYERED_RANK = -(1 << 30), 0
"""A rule of higher rank wins. A cascade layer beats earlier layers, and loses to the rules that are in none."""
_MAX_VALUE_LENGTH = 10_000
"""Characters in a value once its variables are filled in, as each can double it."""


class _Declaration(NamedTuple):
    name: str
    value: str
    is_important: bool = False


def declared(elements: Sequence[Element], size: complex, note_counts: Counter[str]) -> dict[Element, Style]:
    """Returns each element's attributes, overridden by the CSS cascade. `size` is the screen's, for media queries."""
    matcher = _style_rules(elements, size, note_counts)
    styles: dict[Element, Style] = {}
    for wrapper in cssselect2.ElementWrapper.from_xml_root(elements[0]).iter_subtree():
        element = wrapper.etree_element
        # The matcher sorts rules by specificity. The sorts here are stable, and the last declaration of a name wins.
        rules = [rule for _, _, pseudo_element, rule in matcher.match(wrapper) if not pseudo_element]
        css = [declaration for _, block in sorted(rules, key=itemgetter(0)) for declaration in block]
        css += _inline_declarations(element.get("style", ""))
        attributes = [_Declaration(name, value.strip()) for name, value in element.attrib.items()]
        cascade = attributes + sorted(css, key=attrgetter("is_important"))
        styles[element] = {name: value for name, value, _ in cascade if values.is_valid(name, value)}
    return styles


def _style_rules(elements: Sequence[Element], size: complex, note_counts: Counter[str]) -> Any:
    """Returns a matcher for the rules of the <style> elements that apply. Each gives its rank and its declarations."""
    matcher, layers = cssselect2.Matcher(), dict[str, int]()

    def add(css: Any, rank: int) -> None:
        for rule in tinycss2.parse_stylesheet(css):
            if rule.type == "qualified-rule":
                with suppress(cssselect2.SelectorError):  # CSS has such a rule ignored.
                    block = _declarations(rule.content)
                    for selector in cssselect2.compile_selector_list(rule.prelude):
                        matcher.add_selector(selector, (rank, block))
            elif rule.type == "at-rule":
                prelude, content = _text(rule.prelude), rule.content or ()
                match rule.lower_at_keyword:
                    case "layer":
                        numbers = [layers.setdefault(name.strip(), len(layers)) for name in prelude.split(",")]
                        add(content, _FIRST_LAYER_RANK + numbers[0])
                    case "media" if _applies(prelude, size):
                        add(content, rank)
                    case "supports" if not prelude.startswith("not"):
                        add(content, rank)
                    case "import":
                        note_counts["did not fetch imported style sheets"] += 1

    for sheet in elements:
        if sheet.kind == "style" and _applies(sheet.get("media", ""), size):
            add(sheet.text or "", _UNLAYERED_RANK)
    return matcher


def computed(own: Style, above: Style) -> Style:
    """Returns an element's properties, with those that it inherits from the element `above`."""
    style = {name: value for name, value in above.items() if name in INITIAL or name.startswith("--")}
    variables = style | own
    for name, value in own.items():
        if "var(" in value:
            tokens = tinycss2.parse_component_value_list(value)
            value = _substituted(tokens, variables, frozenset([name])).strip() or "unset"
        match value.lower():
            case "inherit" if name in above:
                style[name] = above[name]
            case "initial" if name in INITIAL:
                style[name] = INITIAL[name]
            case "inherit" | "initial" | "unset" | "revert":
                pass
            case "currentcolor" if name == "color":
                pass
            case _:
                style[name] = value
    return style


def _substituted(tokens: Iterable[Any], variables: Style, seen: frozenset[str]) -> str:
    """Returns the text of the tokens, with each var() replaced by its value or its fallback.

    `seen` are the variables that are being expanded, which a cycle would meet again.
    """
    text = ""
    for token in tokens:
        if token.type != "function":
            text += token.serialize()
        elif token.lower_name != "var":
            text += f"{token.name}({_substituted(token.arguments, variables, seen)})"
        else:
            name, _, fallback = map(str.strip, _text(token.arguments).partition(","))
            value = fallback if name in seen else variables.get(name, fallback)
            text += " " + _substituted(tinycss2.parse_component_value_list(value), variables, seen | {name})
        if len(text) > _MAX_VALUE_LENGTH:
            raise ValueError(f"a CSS variable grows past the limit of {_MAX_VALUE_LENGTH:,} characters")
    return text


def _declarations(css: Any) -> list[_Declaration]:
    """Parses a block of declarations. Only the names of variables keep their case."""
    nodes = tinycss2.parse_blocks_contents(css) if css else ()
    return [
        _Declaration(node.name if node.name.startswith("--") else node.lower_name, _text(node.value), node.important)
        for node in nodes
        if node.type == "declaration"
    ]


_inline_declarations = lru_cache(maxsize=256)(_declarations)
"""Editors write the same style on many elements."""


def _text(tokens: Iterable[Any]) -> str:
    return str(tinycss2.serialize(token for token in tokens if token.type != "comment")).strip()


def _applies(queries: str, size: complex) -> bool:
    """Returns whether any of a list of media queries holds on a screen of this size."""

    def holds(query: str) -> bool:
        words = set(re.sub(r"\(.*?\)", " ", query).split())
        is_for_screen = words <= {"all", "screen", "only", "not", "and", "or"}
        features = [_has_feature(test, size) for test in re.findall(r"\(([^()]*)\)", query)]
        is_met = is_for_screen and (any(features) if "or" in words else all(features))
        return not is_met if "not" in words else is_met

    return any(map(holds, queries.lower().split(",")))


def _has_feature(test: str, size: complex) -> bool:
    """Returns whether a test such as `min-width: 600px`, `width >= 600px` or `hover` holds."""
    name, *comparison = map(str.strip, re.split("(:|[<>]?=|[<>])", test, maxsplit=1))
    sign, value = comparison or ("", "")
    if not value:
        return name in ("color", "hover", "pointer")
    if name.endswith(("width", "height")) and re.fullmatch(r"[0-9.]+(px|r?em)?", value):
        compare = _COMPARISONS[{"min-": ">=", "max-": "<="}.get(name[:4], sign.replace(":", "="))]
        return bool(compare(size.real if "width" in name else size.imag, values.length(name, value)))
    screen = _SCREEN | {"orientation": "landscape" if size.real > size.imag else "portrait"}
    return value == screen.get(name, "no-preference")
