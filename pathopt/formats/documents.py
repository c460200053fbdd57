"""JSON and YAML: plain data only, checked against a schema, with errors that give the line."""

import json
import reprlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import pydantic
import yaml

from pathopt.core.errors import PathoptError

Schema = TypeVar("Schema", bound=pydantic.BaseModel)

_LARGEST_YAML = 2_000_000  # characters; its parser is a hundred times slower than JSON's
_MOST_NODES = 5_000_000  # once aliases are written out


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        names = set()
        for key, _ in node.value:
            if (name := str(key.value).lower()) in names:
                raise PathoptError(f"line {key.start_mark.line + 1}: {name!r} is given twice")
            names.add(name)
        return _mapping(super().construct_mapping(node, deep).items(), unique=False)


def parse(text: str) -> Any:
    """Keys come in lower case."""
    try:
        if text.lstrip().startswith(("{", "[")):
            return json.loads(text, object_pairs_hook=_mapping)
        if len(text) > _LARGEST_YAML:
            raise PathoptError(f"YAML may have {_LARGEST_YAML:,} characters; use JSON for more")
        document = yaml.load(text.rstrip().removesuffix("\n---"), _Loader)  # as ROS ends a message
        if _size(document, {}) > _MOST_NODES:
            raise PathoptError(f"its aliases expand to more than {_MOST_NODES:,} values")
    except json.JSONDecodeError as error:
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
    return document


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
    """The error for the value that these keys and indices lead to."""
    line = ""
    with suppress(yaml.YAMLError, StopIteration, IndexError, TypeError, ValueError):
        if 0 < len(text) <= _LARGEST_YAML:
            node: Any = yaml.compose(text.replace("\t", " "), yaml.SafeLoader)  # JSON is YAML too
            for step in where:
                if isinstance(step, int):
                    mark = node = node.value[step]
                else:
                    mark, node = next(kv for kv in node.value if kv[0].value.lower() == step)
                line = f"line {mark.start_mark.line + 1}: "
    name = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in where)
    return PathoptError(f"{line}{name.lstrip('.')}: {cause}")


def _mapping(pairs: Iterable[tuple[Any, Any]], unique: bool = True) -> dict[Any, Any]:
    mapping = {}
    for key, value in pairs:
        name = str(key).strip().lower()
        # GeoJSON's properties may repeat a name, but never with a list of obstacles in it.
        if unique and name in mapping and isinstance(value, list | dict):
            raise PathoptError(f"{name!r} is given twice")
        mapping[name] = value
    return mapping


def _size(value: Any, known: dict[int, int]) -> int:
    if isinstance(value, list | dict) and id(value) not in known:
        items = value.values() if isinstance(value, dict) else value
        known[id(value)] = 1 + sum(_size(item, known) for item in items)
    return known.get(id(value), 1)
