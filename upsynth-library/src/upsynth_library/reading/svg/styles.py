"""Each element's properties, on a light screen. tinycss2 parses the style sheets, and cssselect2 matches them."""

from __future__ import annotations

import operator
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import cssselect2
import tinycss2

from upsynth_library.reading.svg import values
from upsynth_library.reading.svg.markup import Element

Style = dict[str, str]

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
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}
_UNLAYERED = 1 << 30
"""Rules in layers lose to the rest, whose rank is 0."""
_MAX_VALUE_LENGTH = 10_000
"""Characters in a value once its variables are filled in, as each can double it."""


def declared(elements: Sequence[Element], size: complex, note_counts: Counter[str]) -> dict[Element, Style]:
    """Returns each element's attributes, overridden by the CSS cascade. `size` is the screen's, for media queries."""
    matcher, layers = cssselect2.Matcher(), dict[str, int]()

    def add(css: Any, layer: int) -> None:
        for rule in tinycss2.parse_stylesheet(css):
            if rule.type == "qualified-rule":
                with suppress(cssselect2.SelectorError):  # CSS has such a rule ignored.
                    block = _declarations(rule.content)
                    for selector in cssselect2.compile_selector_list(rule.prelude):
                        matcher.add_selector(selector, (layer, block))
            elif rule.type == "at-rule":
                keyword, prelude = rule.lower_at_keyword, _text(rule.prelude)
                if keyword == "layer":
                    ranks = [layers.setdefault(name.strip(), len(layers)) for name in prelude.split(",")]
                    add(rule.content or (), ranks[0] - _UNLAYERED)
                elif _applies(prelude, size) if keyword == "media" else keyword == "supports" and prelude[:3] != "not":
                    add(rule.content or (), layer)
                elif keyword == "import":
                    note_counts["did not fetch imported style sheets"] += 1

    for sheet in elements:
        if sheet.kind == "style" and _applies(sheet.get("media", ""), size):
            add(sheet.text or "", 0)
    styles: dict[Element, Style] = {}
    for wrapper in cssselect2.ElementWrapper.from_xml_root(elements[0]).iter_subtree():
        element = wrapper.etree_element
        blocks = [block for _, _, pseudo, block in matcher.match(wrapper) if not pseudo]
        blocks = [*sorted(blocks, key=lambda block: block[0]), (1, _inline(element.get("style", "")))]
        found = [(name, value.strip(), False) for name, value in element.attrib.items()]
        found += sorted((item for _, block in blocks for item in block), key=lambda item: item[2])
        styles[element] = {name: value for name, value, _ in found if values.is_valid(name, value)}
    return styles


def computed(own: Style, above: Style) -> Style:
    """Returns an element's properties, with those that it inherits from the element `above`."""
    style = {name: value for name, value in above.items() if name in INITIAL or name.startswith("--")}
    variables = style | own
    for name, value in own.items():
        if "var(" in value:
            value = (
                _substituted(tinycss2.parse_component_value_list(value), variables, frozenset([name])).strip()
                or "unset"
            )
        match value.lower():
            case "inherit" if name in above:
                style[name] = above[name]
            case "initial" if name in INITIAL:
                style[name] = INITIAL[name]
            case "inherit" | "initial" | "unset" | "revert":
                pass
            case keyword if name != "color" or keyword != "currentcolor":
                style[name] = value
    return style


def _substituted(tokens: Iterable[Any], variables: Style, seen: frozenset[str]) -> str:
    """Returns the text of the tokens, with each var() replaced by its value or its fallback."""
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


def _declarations(css: Any) -> list[tuple[str, str, bool]]:
    """Returns each declaration's name and value, and whether it is important."""
    found = (node for node in tinycss2.parse_blocks_contents(css) if node.type == "declaration") if css else ()
    return [(x.name if x.name.startswith("--") else x.lower_name, _text(x.value), x.important) for x in found]


_inline = lru_cache(maxsize=256)(_declarations)
"""Editors write the same style on many elements."""


def _text(tokens: Iterable[Any]) -> str:
    return str(tinycss2.serialize(token for token in tokens if token.type != "comment")).strip()


def _applies(queries: str, size: complex) -> bool:
    def holds(query: str) -> bool:
        kinds = set(re.sub(r"\(.*?\)", " ", query).split())
        tests = list(_features(query, size))
        met = kinds <= {"all", "screen", "only", "not", "and", "or"} and (any if "or" in kinds else all)(tests)
        return met != ("not" in kinds)

    return any(map(holds, queries.lower().split(",")))


def _features(query: str, size: complex) -> Iterator[bool]:
    screen = _SCREEN | {"orientation": "landscape" if size.real > size.imag else "portrait"}
    for test in re.findall(r"\(([^()]*)\)", query):
        name, sign, value = (*map(str.strip, re.split("(:|[<>]?=|[<>])", test, maxsplit=1)), "", "")[:3]
        sign = {"min-": ">=", "max-": "<="}.get(name[:4], sign.replace(":", "="))
        if name.endswith(("width", "height")) and re.fullmatch(r"[0-9.]+(px|r?em)?", value):
            yield _COMPARISONS[sign](size.real if "width" in name else size.imag, values.length(name, value))
        else:
            yield value == screen.get(name, "no-preference") if value else name in ("color", "hover", "pointer")
