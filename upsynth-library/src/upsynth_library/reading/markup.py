"""An SVG file as a tree of elements that know their lines and their styles."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.parsers import expat

from upsynth import InputError
from upsynth_library.reading.limits import MOST_ELEMENTS, MOST_NESTING

_SVG = "http://www.w3.org/2000/svg "
_SIMPLE = re.compile(r"\*|[.#]?[\w-]+")
_MATTERS = re.compile(r"\b(display|visibility|transform)\s*:|\b(fill|stroke)\s*:\s*none")


class Element(NamedTuple):
    """The `tag` of another program's element, such as Inkscape's notes, holds a space."""

    tag: str
    attributes: dict[str, str]
    line: int
    children: list[Element]
    text: list[str]


def parse(content: bytes | str, path: Path) -> list[Element]:
    """Every element, the root first. What style sheets and `style` say is among the attributes."""
    parser = expat.ParserCreate(namespace_separator=" ")
    elements: list[Element] = []
    above: list[Element] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        if "http://www.w3.org/1999/xlink href" in attributes:
            attributes.setdefault("href", attributes["http://www.w3.org/1999/xlink href"])
        elements.append(Element(tag.removeprefix(_SVG), attributes, parser.CurrentLineNumber, [], []))
        require_small(len(elements), len(above), path, elements[-1])
        if above:
            above[-1].children.append(elements[-1])
        above.append(elements[-1])

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda tag: above.pop()
    parser.CharacterDataHandler = lambda text: above[-1].text.append(text) if above[-1].tag == "style" else None
    try:
        parser.Parse(content, True)
    except expat.ExpatError as error:
        raise InputError(f"is not whole SVG: {expat.ErrorString(error.code)}", path, error.lineno) from error
    except (LookupError, ValueError) as error:
        raise InputError(f"its encoding cannot be read ({error}); save it as UTF-8", path, 1) from error
    if elements[0].tag != "svg":
        raise InputError(f"is not SVG: it starts with <{elements[0].tag:.80}>", path, elements[0].line)
    _apply_styles(elements, path)
    return elements


def require_small(count: int, depth: int, path: Path, element: Element) -> None:
    if count > MOST_ELEMENTS:
        raise InputError(f"has more than the limit of {MOST_ELEMENTS:,} elements", path, element.line)
    if depth > MOST_NESTING:
        raise InputError(f"nests or uses elements past the limit of {MOST_NESTING} deep", path, element.line)


def _apply_styles(elements: list[Element], path: Path) -> None:
    rules: dict[str, dict[str, tuple[int, str]]] = {}
    found = (rule for sheet in elements if sheet.tag == "style" for rule in _rules(sheet, path))
    for order, (selector, block) in enumerate(found):
        rules.setdefault(selector, {}).update({key: (order, value) for key, value in _declared(block).items()})
    for tag, attributes, *_ in elements:
        classes = [f".{name}" for name in attributes.get("class", "").split()]
        for selectors in ["*"], [tag], classes, [f"#{attributes.get('id')}"]:
            declared = sorted((place, key) for each in selectors for key, place in rules.get(each, {}).items())
            attributes.update({key: value for (_, value), key in declared})
        attributes.update(_declared(attributes.get("style", "")))


def _rules(sheet: Element, path: Path) -> Iterator[tuple[str, str]]:
    for rule in re.sub(r"/\*.*?(\*/|\Z)", "", "".join(sheet.text), flags=re.DOTALL).split("}"):
        selectors, _, block = rule.rpartition("{")
        for selector in map(str.strip, selectors.split(",")):
            if _SIMPLE.fullmatch(selector):
                yield selector, block
            elif _MATTERS.search(block):
                cause = f"the style rule {selector!r:.60} may hide or move shapes; only tags, classes and ids are read"
                raise InputError(cause, path, sheet.line)
            elif "stroke" in _declared(block):
                yield "svg", "stroke: black"  # It may paint any shape, so none counts as unpainted.


def _declared(block: str) -> dict[str, str]:
    """The properties that decide whether and where a shape is drawn."""
    pairs = (each.partition(":") for each in block.split(";"))
    wanted = ("display", "visibility", "fill", "stroke", "transform", "clip-path", "mask", "marker")
    return {
        key.strip(): value.removesuffix("!important").strip()
        for key, _, value in pairs
        if key.strip() in wanted or key.strip().startswith(("marker-", "transform-"))
    }
