"""A classifier as plain data: JSON that refers to arrays by number."""

import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from importlib import import_module
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.decision.loss import Loss
from minrisk.errors import InputError

# A file can name only dataclasses of these packages. Their names and fields are therefore part of the format.
_HOMES = ("terms.", "statistics.", "models.", "probability.priors.", "tables.schema.", "tables.tokens.")


def to_plain(value: Any, arrays: list[Array]) -> Any:
    """JSON for `value`, whose arrays are appended to `arrays`. A list stands for a tuple."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if isinstance(value, float):
        return {"float": repr(value)}
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if isinstance(value, tuple | list | np.ndarray):
        return [item if type(item) is str else to_plain(item, arrays) for item in value]
    if isinstance(value, Loss):
        return {"loss": value.to_json()}
    if isinstance(value, Mapping) or hasattr(value, "items"):
        return {"dict": [[to_plain(key, arrays), to_plain(item, arrays)] for key, item in value.items()]}
    name = f"{type(value).__module__.removeprefix('minrisk.')}.{type(value).__name__}"
    if is_dataclass(value) and name.startswith(_HOMES):
        return {
            "type": name,
            "fields": {f.name: to_plain(getattr(value, f.name), arrays) for f in fields(value)},
        }
    raise InputError(f"A model file cannot hold {value!r}. Use numbers or strings for labels and settings.")


def from_plain(plain: Any, arrays: list[Array]) -> Any:
    """The inverse of `to_plain`."""
    match plain:
        case list():
            return tuple(item if type(item) is str else from_plain(item, arrays) for item in plain)
        case {"float": text}:
            return float(text)
        case {"array": number}:
            return arrays[number]
        case {"loss": loss}:
            return Loss.from_json(loss)
        case {"dict": pairs}:
            return {from_plain(key, arrays): from_plain(item, arrays) for key, item in pairs}
        case {"type": name, "fields": values}:
            return _dataclass(name)(**{key: from_plain(item, arrays) for key, item in values.items()})
        case dict():
            raise ValueError("an unknown kind of entry")
    return plain


def _dataclass(name: str) -> Any:
    module, _, attribute = name.rpartition(".")
    found = getattr(import_module(f"minrisk.{module}"), attribute) if name.startswith(_HOMES) else None
    if not (isinstance(found, type) and is_dataclass(found) and found.__module__ == f"minrisk.{module}"):
        raise ValueError(f"an unknown type, {name}")
    return found
