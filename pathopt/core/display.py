"""How results look in a notebook."""

from collections.abc import Mapping
from html import escape


def summary(title: str, facts: Mapping[str, object]) -> str:
    """A table of one row, as HTML."""
    cells = (f"{fact:.6g}" if isinstance(fact, float) else str(fact) for fact in facts.values())
    head = "".join(f"<th>{escape(name)}</th>" for name in ("", *facts))
    row = "".join(f"<td>{escape(cell)}</td>" for cell in cells)
    return f"<table><tr>{head}</tr><tr><th>{escape(title)}</th>{row}</tr></table>"


def attributes(thing: object, *names: str) -> str:
    facts = {name.replace("_", " "): getattr(thing, name) for name in names}
    return summary(type(thing).__name__, facts)
