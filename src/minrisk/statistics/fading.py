"""Forgetting: a statistic as it would be if each of its rows had weighed less."""

from dataclasses import fields, is_dataclass, replace
from typing import Any

_NEGLIGIBLE = 1e-280  # a sum goes to 0 before its reciprocal could overflow


def faded(statistic: Any, factor: float) -> Any:
    """Multiply the fields that a statistic names as `additive`, and those of the statistics within it."""
    if isinstance(statistic, tuple) and statistic and is_dataclass(statistic[0]):
        return tuple(faded(each, factor) for each in statistic)
    if not is_dataclass(statistic) or isinstance(statistic, type):
        return statistic
    additive, changed = getattr(statistic, "additive", ()), {}
    for field in fields(statistic):
        old = getattr(statistic, field.name)
        if field.name in additive:
            changed[field.name] = old * factor * (abs(old * factor) > _NEGLIGIBLE)
        elif (new := faded(old, factor)) is not old:
            changed[field.name] = new
    return replace(statistic, **changed) if changed else statistic
