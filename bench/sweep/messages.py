"""Validation whose every complaint is one line, with the nearest match to a mistyped word."""

import difflib
import re
from collections.abc import Iterable
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from bench.errors import InputError
from bench.spec import flatten

Model = TypeVar("Model", bound=BaseModel)


def validate(model: type[Model], tree: dict[str, Any], other_keys: Iterable[str] = ()) -> Model:
    try:
        return model.model_validate(tree)
    except ValidationError as errors:
        found = errors.errors()
    # A mistyped key explains the errors that follow from it.
    error = min(found, key=lambda error: error["type"] != "extra_forbidden")
    key, value = _dotted(error["loc"], tree), error["input"]
    if error["type"] == "extra_forbidden":
        mistyped = next(iter(flatten({key: value})), key)
        known = {*flatten(tree), *model.model_fields, *other_keys} - {key, *flatten({key: value})}
        raise InputError(f"Unknown key {mistyped}.{nearest(mistyped, known)}")
    if error["type"] == "value_error":
        raise InputError(error["msg"].removeprefix("Value error, "))
    if error["type"] == "missing":
        raise InputError(f"{key} needs a value.")
    options = re.findall("'(.*?)'", error["msg"]) if error["type"] == "literal_error" else []
    # A key that takes several kinds of value has a complaint for each.
    reasons = [e["msg"].split(", unable")[0] for e in found if _dotted(e["loc"], tree) == key]
    reason = ", or ".join(reasons).replace("or Input should be", "or").replace("Input", "It")
    reason = reason.replace("tuple", "list")
    raise InputError(f"{key}={value} is not valid. {reason}.{nearest(str(value), options)}")


def nearest(word: str, known: Iterable[str]) -> str:
    """A sentence to append to a message. `lr` finds `algo.lr`."""
    known = sorted(known)
    same_ending = [key for key in known if key.split(".")[-1] == word.split(".")[-1]]
    matches = difflib.get_close_matches(word, same_ending or known, 1, 0 if same_ending else 0.6)
    return f" Did you mean {matches[0]}?" if matches else ""


def _dotted(location: tuple[Any, ...], node: Any) -> str:
    """Pydantic's location, without the names of union members that it puts among the keys."""
    keys = []
    for depth, part in enumerate(location, 1):
        try:
            node = node[part]
        except (LookupError, TypeError):
            if not isinstance(node, dict) or depth < len(location):
                continue
        keys.append(str(part))
    return ".".join(keys)
