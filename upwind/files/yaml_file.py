"""Reading YAML that people typed, and saying where it is wrong."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from upwind.controller.errors import InputError
from upwind.files.opening import read_small_file

MAX_BYTES = 300_000
MAX_VALUES = 100_000  # with aliases written out
MAX_DEPTH = 30
MAX_PROBLEMS_SHOWN = 5

KeyPath = tuple[str, ...]
Model = TypeVar("Model", bound=BaseModel)

# YAML 1.1 reads 045 as octal, 1:30 as 90 and NO as false. These stay text, for the models to convert.
_SURPRISING = re.compile(r"[-+]?0\d+|.*\d:\d.*|\d+-\d+-\d+.*|yes|no|on|off", re.IGNORECASE)
_NOT_TEXT = re.compile(r"[\0\ud800-\udfff]")  # only an escape gives these, and no path or log can hold them
_TEXT, _MERGE = "tag:yaml.org,2002:str", "tag:yaml.org,2002:merge"


@dataclass
class Document:
    name: str
    data: Any
    places: dict[KeyPath, str] = field(default_factory=dict)  # where each key was given

    def validate(self, model: type[Model]) -> Model:
        try:
            return model.model_validate(self.data)
        except ValidationError as error:
            problems = [self._describe(problem) for problem in error.errors()[:MAX_PROBLEMS_SHOWN]]
            raise InputError("\n".join(dict.fromkeys(problems))) from None

    def override(self, override: str) -> None:
        """Change one value, given as `key.path=value`."""
        place = f"{self.name}, --set {override}"
        dotted, equals, text = override.partition("=")
        keys = dotted.strip().split(".")
        if not equals or not all(keys) or len(keys) > MAX_DEPTH:
            raise InputError(f"{place}: write it as key.path=value")
        self.data = _with_value(self.data, keys, parse_yaml(text, place).data, place)
        path = tuple(keys)
        self.places = {known: at for known, at in self.places.items() if known[: len(path)] != path}
        for depth in range(1, len(path) + 1):
            self.places.setdefault(path[:depth], place)

    def _describe(self, problem: Any) -> str:
        path = tuple(str(key) for key in problem["loc"])
        message = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
        if problem["type"] == "unknown_key":
            path += (str(problem["ctx"]["key"]),)
        elif problem["type"] == "missing":
            message = "is missing"
        elif problem["type"] in ("model_type", "dict_type"):
            message = "should hold keys and values, as in 'key: value'"
        elif problem["type"] != "value_error" and isinstance(problem["input"], str | int | float):
            message += f" (got {str(problem['input'])[:40]})"
        return ": ".join(filter(None, (self.place_of(path), ".".join(path)[:200], message)))

    def place_of(self, path: KeyPath) -> str:
        """Where a key was given, or else the nearest key above it."""
        given = (self.places.get(path[:depth]) for depth in range(len(path), 0, -1))
        return next(filter(None, given), self.name)


def _with_value(holder: Any, keys: list[str], value: Any, place: str) -> Any:
    """Copies on the way down, since YAML aliases share their parts."""
    if not keys:
        return value
    key, *rest = keys
    if holder is None or isinstance(holder, dict):
        return {**(holder or {}), key: _with_value((holder or {}).get(key), rest, value, place)}
    if isinstance(holder, list) and key in map(str, range(len(holder))):
        index = int(key)
        return [*holder[:index], _with_value(holder[index], rest, value, place), *holder[index + 1 :]]
    raise InputError(f"{place}: there is no '{key}' inside {str(holder)[:40]}")


def read_yaml(path: Path) -> Document:
    text = read_small_file(path, MAX_BYTES, f"{MAX_BYTES // 1000} kB, the limit for a config")
    return parse_yaml(text, str(path))


def parse_yaml(text: str | bytes, name: str) -> Document:
    document = Document(name, None)
    try:
        loader = yaml.SafeLoader(text)
        if root := loader.get_single_node():
            _check(root, (), document, iter(range(MAX_VALUES)))
            document.data = loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{name}{line}: not valid YAML: {error.problem}") from None
    except yaml.YAMLError:
        raise InputError(f"{name}: not a text file in UTF-8") from None
    except RecursionError:
        raise InputError(f"{name}: it is nested more than {MAX_DEPTH} deep") from None
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{name}: not valid YAML: {str(error)[:80]}") from None
    except (LookupError, AttributeError, OverflowError):  # PyYAML's, for such as `!!bool x`
        raise InputError(f"{name}: not valid YAML: a value does not fit its !!tag or \\escape") from None
    return document


def _check(node: yaml.Node, path: KeyPath, document: Document, budget: Any) -> None:
    if len(path) > MAX_DEPTH:
        raise RecursionError
    if next(budget, None) is None:
        raise InputError(f"{document.name}: with its aliases written out it has over {MAX_VALUES} values")
    if isinstance(node, yaml.SequenceNode):
        for index, item in enumerate(node.value):
            _check(item, (*path, str(index)), document, budget)
    elif isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            place = f"{document.name}, line {key.start_mark.line + 1}"
            if not isinstance(key, yaml.ScalarNode) or _NOT_TEXT.search(key.value):
                raise InputError(f"{place}: a key should be a plain name")
            inner = (*path, key.value)
            if inner in document.places:
                raise InputError(f"{place}: {'.'.join(inner)}: this key is given twice")
            document.places[inner] = place
            key.tag = _MERGE if key.tag == _MERGE else _TEXT
            _check(value, inner, document, budget)
    elif _NOT_TEXT.search(node.value):
        raise InputError(f"{document.place_of(path)}: {'.'.join(path)}: it holds an escape that is not text")
    elif _SURPRISING.fullmatch(node.value):
        node.tag = _TEXT
