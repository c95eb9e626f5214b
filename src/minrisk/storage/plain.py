"""A classifier as plain data: JSON that refers to arrays by number."""

import math
from collections.abc import Mapping
from dataclasses import fields
from types import UnionType
from typing import Any, TypeVar, Union, get_args, get_origin

import numpy as np

from minrisk.compute.jit import Array
from minrisk.decision.loss import Loss
from minrisk.errors import InputError
from minrisk.storage.tags import tag_of, type_of


def to_plain(value: Any) -> tuple[Any, list[Array]]:
    """JSON for `value`, and the arrays that it refers to. An array that terms share is stored once."""
    arrays: dict[int, tuple[int, Array]] = {}
    return _plain(value, arrays), [array for _, array in arrays.values()]


def _plain(value: Any, arrays: dict[int, tuple[int, Array]]) -> Any:
    """A list stands for a tuple. `arrays` gathers each array's number and itself, by its identity."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if isinstance(value, float):
        return {"float": repr(value)}
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return {"array": arrays.setdefault(id(value), (len(arrays), value))[0]}
    if isinstance(value, tuple | list | np.ndarray):
        return [item if type(item) is str else _plain(item, arrays) for item in value]
    if isinstance(value, Loss):
        return {"loss": value.to_json()}
    if isinstance(value, Mapping) or hasattr(value, "items"):
        return {"dict": [[_plain(key, arrays), _plain(item, arrays)] for key, item in value.items()]}
    if tag := tag_of(type(value)):
        return {
            "type": tag,
            "fields": {f.name: _plain(getattr(value, f.name), arrays) for f in fields(value)},
        }
    raise InputError(f"A model file cannot hold {value!r}. Use numbers or strings for labels and settings.")


def from_plain(plain: Any, arrays: list[Array]) -> Any:
    """The inverse of `to_plain`."""
    match plain:
        case list():
            return tuple(from_plain(item, arrays) if type(item) in (list, dict) else item for item in plain)
        case {"float": text}:
            return float(text)
        case {"array": number}:
            return arrays[number]
        case {"loss": loss}:
            return Loss.from_json(loss)
        case {"dict": pairs}:
            return {from_plain(key, arrays): from_plain(item, arrays) for key, item in pairs}
        case {"type": name, "fields": values}:
            return _built(type_of(name), {key: from_plain(item, arrays) for key, item in values.items()})
        case dict():
            raise ValueError("an unknown kind of entry")
    return plain


def _built(kind: Any, values: dict[str, Any]) -> Any:
    """Every field must be stored: a default would let today's code change an older model."""
    for field in fields(kind):
        if field.name not in values or not _conforms(values[field.name], field.type):
            raise ValueError(f"a wrong kind of value for {kind.__name__}.{field.name}")
    return kind(**{field.name: values[field.name] for field in fields(kind)})


def _conforms(value: Any, annotation: Any) -> bool:
    """Whether a value is what its field's annotation says. A float is finite, and may be a whole number."""
    if annotation is Any or isinstance(annotation, TypeVar):  # a term checks its own statistic
        return True
    if annotation is float:
        return isinstance(value, int | float) and math.isfinite(value)
    if annotation is Array:
        return isinstance(value, np.ndarray)
    origin, inner = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        return any(_conforms(value, choice) for choice in inner)
    if not isinstance(value, origin or annotation):
        return False
    if origin is tuple and inner[0] is str and inner[-1] is ...:  # there may be millions of column names
        return set(map(type, value)) <= {str}
    if origin is tuple and inner[-1] is ...:
        return inner[0] is Any or all(_conforms(item, inner[0]) for item in value)
    if origin is tuple:
        return len(value) == len(inner) and all(map(_conforms, value, inner, strict=True))
    return origin is None or all(_conforms(k, inner[0]) and _conforms(v, inner[1]) for k, v in value.items())
