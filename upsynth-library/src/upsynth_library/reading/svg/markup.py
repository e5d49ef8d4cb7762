"""An SVG file as a tree of elements that know their lines."""

from __future__ import annotations

from pathlib import Path
from xml.etree import ElementTree
from xml.parsers import expat

from upsynth import InputError
from upsynth_library.reading.limits import MAX_ELEMENTS, MAX_NESTING


class Element(ElementTree.Element):
    """`kind` is the tag of an element of SVG. That of another program's, such as Inkscape's, keeps its namespace."""

    kind: str
    line: int


def parse(content: bytes | str, path: Path) -> list[Element]:
    """Every element, the root first."""
    parser, builder = expat.ParserCreate(namespace_separator="}"), ElementTree.TreeBuilder(Element)
    elements: list[Element] = []
    above: list[Element] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        if link := attributes.get("http://www.w3.org/1999/xlink}href"):
            attributes.setdefault("href", link)
        element = builder.start("{" + tag if "}" in tag else tag, attributes)
        assert isinstance(element, Element)
        element.kind, element.line = tag.removeprefix("http://www.w3.org/2000/svg}"), parser.CurrentLineNumber
        elements.append(element)
        require_small(len(elements), len(above), path, element)
        above.append(element)

    parser.StartElementHandler, parser.CharacterDataHandler = start, builder.data
    parser.EndElementHandler = lambda tag: builder.end(above.pop().tag)
    try:
        parser.Parse(content, True)
    except expat.ExpatError as error:
        raise InputError(f"is not whole SVG: {expat.ErrorString(error.code)}", path, error.lineno) from error
    except (LookupError, ValueError) as error:
        raise InputError(f"its encoding cannot be read ({error}); save it as UTF-8", path, 1) from error
    if elements[0].kind != "svg":
        raise InputError(f"is not SVG: it starts with <{elements[0].kind:.80}>", path, elements[0].line)
    return elements


def require_small(count: int, depth: int, path: Path, element: Element) -> None:
    if count > MAX_ELEMENTS:
        raise InputError(f"has more than the limit of {MAX_ELEMENTS:,} elements", path, element.line)
    if depth > MAX_NESTING:
        raise InputError(f"nests or uses elements past the limit of {MAX_NESTING} deep", path, element.line)
