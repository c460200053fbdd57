"""JSON and YAML: plain data only, checked against a schema, with errors that give the line."""

import json
import re
import reprlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import pydantic
import yaml
from yaml.composer import Composer
from yaml.constructor import SafeConstructor
from yaml.cyaml import CParser  # type: ignore[attr-defined]
from yaml.resolver import BaseResolver

from pathopt.core.errors import PathoptError
from pathopt.formats import source

Schema = TypeVar("Schema", bound=pydantic.BaseModel)

_LARGEST_YAML = 10_000_000  # characters; its parser is thirty times slower than JSON's
_MOST_NODES = 5_000_000  # once aliases are written out

_INTEGER = re.compile(r"[-+]?([0-9]+|0x[0-9a-fA-F]+)$")
_REAL = re.compile(r"[-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?|\.inf)$|\.nan$", re.I)


class _Loader(Composer, CParser, SafeConstructor, BaseResolver):
    """A YAML loader with libyaml's parser and Python's composer: libyaml's overflows the C stack.

    Numbers are decimal. PyYAML's own rules would read 050 as 40, and 1:30 as 90.
    """

    def __init__(self, text: str) -> None:
        CParser.__init__(self, text)
        for base in (Composer, SafeConstructor, BaseResolver):
            base.__init__(self)

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        names = set()
        for key, _ in node.value:
            if (name := str(key.value).strip().lower()) in names:
                raise PathoptError(f"line {key.start_mark.line + 1}: {name!r} is given twice")
            names.add(name)
        pairs = super().construct_mapping(node, deep).items()
        return {str(key).strip().lower(): value for key, value in pairs}


_LOADER: Any = _Loader
for _tag, _pattern in {
    "int": _INTEGER,
    "float": _REAL,
    "bool": re.compile("(true|false)$", re.I),
    "null": re.compile("(~|null|)$", re.I),
    "merge": re.compile("<<$"),
}.items():
    _LOADER.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", _pattern, None)
_LOADER.add_constructor(
    "tag:yaml.org,2002:int", lambda _, n: int(n.value, 16 if "x" in n.value else 10)
)


class _Repeated:
    """The value of a key that JSON gives twice. GeoJSON's unused properties may do that."""

    def __repr__(self) -> str:
        return "two values"


def parse(text: str) -> Any:
    """Parse JSON or YAML, and put its keys in lower case."""
    try:
        if not text.lstrip().startswith(("{", "[")):
            return _parse_yaml(text)
        try:
            return json.loads(text, object_pairs_hook=_mapping)
        except json.JSONDecodeError as error:
            with suppress(yaml.YAMLError):  # YAML in its flow style starts as JSON does
                if len(text) <= _LARGEST_YAML:
                    return _parse_yaml(text)
            raise PathoptError(f"line {error.lineno}: not valid JSON: {error.msg}") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise PathoptError(f"line {line}: not valid YAML: {error.problem}") from None
    except RecursionError:
        raise PathoptError("is nested too deeply") from None
    except PathoptError:
        raise
    except (yaml.YAMLError, ValueError) as error:
        raise PathoptError(f"is not JSON or YAML text: {str(error).splitlines()[0]}") from None


def _parse_yaml(text: str) -> Any:
    if len(text) > _LARGEST_YAML:
        raise PathoptError(f"YAML may have {_LARGEST_YAML:,} characters; use JSON for more")
    # ROS ends each message with ---, which leaves an empty document.
    found = [document for document in yaml.load_all(text, _LOADER) if document is not None]
    if _size(found, {}) > _MOST_NODES:
        raise PathoptError(f"its aliases expand to more than {_MOST_NODES:,} values")
    if any(document != found[0] for document in found[1:]):
        raise PathoptError(f"holds {len(found)} messages, with --- between them; keep only one")
    return found[0] if found else None


def validate(schema: type[Schema], document: Any, text: str) -> Schema:
    try:
        return schema.model_validate(document)
    except pydantic.ValidationError as error:
        problem = error.errors()[0]
        where, cause = problem["loc"], problem["msg"]
        if problem["type"] == "extra_forbidden":
            cause = "unknown key"
            cause += f"; choose from {', '.join(schema.model_fields)}" if len(where) == 1 else ""
        elif problem["type"] != "missing":
            cause += f", got {reprlib.repr(problem['input'])}"
        raise fault(text, where, cause) from None


def fault(text: str, where: Sequence[str | int], cause: str) -> PathoptError:
    """Make an error that names the field at the path `where`, and its line."""
    line = ""
    with suppress(yaml.YAMLError, StopIteration, IndexError, TypeError, ValueError):
        if 0 < len(text) <= _LARGEST_YAML:
            node: Any = next(yaml.compose_all(text.replace("\t", " "), _LOADER))  # JSON is YAML too
            for step in where:
                if isinstance(step, int) and isinstance(node, yaml.MappingNode):
                    break  # it was turned into a list, as {x: 1, y: 2} is
                if isinstance(step, int):
                    mark = node = node.value[step]
                else:
                    mark, node = next(kv for kv in node.value if kv[0].value.lower() == step)
                line = f"line {mark.start_mark.line + 1}: "
    name = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in where)
    return PathoptError(f"{line}{name.lstrip('.')}: {cause}")


@contextmanager
def field(file: source.Text, *where: str | int) -> Iterator[None]:
    """Give an error this file's name, and the line of this field."""
    with source.naming(file.file):
        try:
            yield
        except PathoptError as error:
            raise fault(file.text, where, str(error)) from None


def components(value: Any, keys: str) -> Any:
    """Turn ROS's {x: 1, y: 2} into the list [1, 2, 0], and leave any other value as it is."""
    is_named = isinstance(value, dict) and value.keys() <= {*keys}
    return [value.get(key, 0.0) for key in keys] if is_named else value


def _mapping(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if (name := key.strip().lower()) in mapping:
            if isinstance(value, list | dict) or isinstance(mapping[name], list | dict):
                raise PathoptError(f"{name!r} is given twice")
            value = value if value == mapping[name] else _Repeated()
        mapping[name] = value
    return mapping


def _size(value: Any, known: dict[int, int]) -> int:
    if isinstance(value, list | dict) and id(value) not in known:
        items = value.values() if isinstance(value, dict) else value
        known[id(value)] = 1 + sum(_size(item, known) for item in items)
    return known.get(id(value), 1)
