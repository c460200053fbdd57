"""XML, as URDF and SRDF use it: elements and attributes, with no entities and no macros."""

from xml.etree import ElementTree

from pathopt.core.errors import PathoptError


def parse_robot(text: str) -> ElementTree.Element:
    """Tags and attribute names come in lower case, and tags without their namespace."""
    if "<!ENTITY" in text:
        raise PathoptError("declares XML entities; write them out")
    # A declaration may only come first, but editors and people put blank lines before it.
    body = text.lstrip()
    try:
        root = ElementTree.fromstring(body)
    except ElementTree.ParseError as error:
        line = error.position[0] + text[: len(text) - len(body)].count("\n")
        raise PathoptError(f"line {line}: not valid XML: {str(error).split(':')[0]}") from None
    for element in root.iter():
        namespace, _, tag = element.tag.rpartition("}")
        if "xacro" in namespace or any("${" in value for value in element.attrib.values()):
            raise PathoptError("has xacro macros; expand it first, with `xacro FILE -o robot.urdf`")
        element.tag = tag.lower()
        element.attrib = {name.lower(): value.strip() for name, value in element.attrib.items()}
    if root.tag != "robot":
        raise PathoptError(f"must hold a <robot>, but holds a <{root.tag}>")
    return root


def attribute(element: ElementTree.Element, name: str) -> str:
    if name not in element.attrib:
        raise PathoptError(f"<{element.tag}> lacks its {name!r}")
    return element.attrib[name]
