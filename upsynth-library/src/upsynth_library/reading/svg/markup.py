"""Parses an SVG file into a tree of elements that know their line numbers, which error messages need.

ElementTree's own parser does not keep those, so expat drives its tree builder here.
"""

from __future__ import annotations

from pathlib import Path
from xml.etree import ElementTree
from xml.parsers import expat

from upsynth import InputError
from upsynth_library.reading.limits import MAX_ELEMENTS, MAX_NESTING


class Element(ElementTree.Element):
    """An element with its `line`, and its `kind`: its tag without SVG's namespace. Any other namespace stays."""

    kind: str
    line: int


def parse(content: bytes | str, path: Path) -> list[Element]:
    """Returns every element in document order, the root first. Raises InputError unless the file is well-formed SVG."""
    parser, builder = expat.ParserCreate(namespace_separator="}"), ElementTree.TreeBuilder(Element)
    elements: list[Element] = []
    ancestors: list[Element] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        if link := attributes.get("http://www.w3.org/1999/xlink}href"):
            attributes.setdefault("href", link)
        element = builder.start("{" + tag if "}" in tag else tag, attributes)
        assert isinstance(element, Element)
        element.kind, element.line = tag.removeprefix("http://www.w3.org/2000/svg}"), parser.CurrentLineNumber
        elements.append(element)
        require_small(len(elements), len(ancestors), path, element)
        ancestors.append(element)

    parser.StartElementHandler, parser.CharacterDataHandler = start, builder.data
    parser.EndElementHandler = lambda tag: builder.end(ancestors.pop().tag)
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
    """Raises InputError, at the element's line, if the number of elements so far or their depth is past its limit."""
    if count > MAX_ELEMENTS:
        raise InputError(f"has more than the limit of {MAX_ELEMENTS:,} elements", path, element.line)
    if depth > MAX_NESTING:
        raise InputError(f"nests or uses elements past the limit of {MAX_NESTING} deep", path, element.line)
