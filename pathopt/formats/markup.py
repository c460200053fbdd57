"""An XML parser that records each element's line and refuses entity declarations."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, AnyStr, cast
from xml.etree import ElementTree
from xml.parsers import expat

from pathopt.core.errors import PathoptError

_XACRO = "has xacro macros, which are expanded only in a file whose name ends in .xacro"
_OLD_MACROS = {"include", "macro", "property", "insert_block", "if", "unless"}  # with no prefix


class Element(ElementTree.Element):
    """An element with lower-case names. Namespace prefixes are dropped, except for `xacro:`."""

    line = 0

    @property
    def words(self) -> list[str]:
        return (self.text or "").split()

    def child(self, *tags: str) -> "Element":
        """Return the child that has one of these tags. There must be exactly one."""
        wanted = [tag.lower() for tag in tags]
        if len(found := [child for child in self if child.tag in wanted]) != 1:
            names = "> or <".join(tags)
            raise self.fault(f"<{self.tag}> needs one <{names}>, but has {len(found)}")
        return cast(Element, found[0])

    def children(self, *tags: str) -> list["Element"]:
        """Return all children, each of which must have one of these tags."""
        children, wanted = cast(list[Element], list(self)), [tag.lower() for tag in tags]
        for child in children:
            if child.tag not in wanted:
                raise child.fault(f"expected <{'> or <'.join(tags)}>, got <{child.tag}>")
        return children

    def fault(self, cause: str) -> PathoptError:
        return PathoptError(f"line {self.line}: {cause}")

    @contextmanager
    def at_line(self) -> Iterator[None]:
        """Prefix this element's line to errors that name no line."""
        try:
            yield
        except PathoptError as error:
            if not str(error).startswith("line "):
                error.args = self.fault(str(error)).args
            raise


def parse(text: AnyStr) -> Element:
    """Parse XML. Bytes are decoded in the encoding that they declare."""
    # A declaration may only come first, but editors and people put blank lines before it.
    body, builder = text.lstrip(), ElementTree.TreeBuilder(element_factory=Element)
    skipped = len((text[: len(text) - len(body)] + text[-1:]).splitlines()[1:]) if body else 0
    # Namespaces are not processed, since robots' files use prefixes that they never declare.
    parser = expat.ParserCreate()

    def start(tag: str, given: dict[str, str]) -> None:
        name = tag if tag.startswith("xacro:") else tag.rpartition(":")[2]
        attributes: Any = {key.lower(): value.strip() for key, value in given.items()}
        element = cast(Element, builder.start(name.lower(), attributes))
        element.line = skipped + parser.CurrentLineNumber

    def refuse(*_: object) -> None:
        raise PathoptError("declares XML entities; write them out")

    parser.StartElementHandler, parser.EndElementHandler = start, builder.end
    parser.CharacterDataHandler, parser.buffer_text = builder.data, True
    parser.EntityDeclHandler = refuse
    try:
        parser.Parse(body, True)
    except PathoptError:
        raise
    except (expat.ExpatError, LookupError, ValueError) as error:  # the last two, for an encoding
        line = skipped + parser.CurrentLineNumber
        raise PathoptError(f"line {line}: not valid XML: {str(error).split(':')[0]}") from None
    return cast(Element, builder.close())


def parse_robot(text: str) -> Element:
    root = parse(text)
    if root.tag != "robot":
        raise PathoptError(f"must hold a <robot>, but holds a <{root.tag}>")
    return root


def refuse_macros(element: ElementTree.Element) -> None:
    """Refuse xacro macros among an element's children, since they may stand for robot parts."""
    if any(child.tag.startswith("xacro:") or child.tag in _OLD_MACROS for child in element):
        raise PathoptError(_XACRO)


def attribute(element: ElementTree.Element, name: str) -> str:
    if (value := element.get(name.lower())) is None:
        raise PathoptError(f"<{element.tag}> lacks its {name!r}")
    if "${" in value or "$(" in value:
        raise PathoptError(_XACRO)
    return value
