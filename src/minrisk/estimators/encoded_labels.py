"""Labels that scikit-learn has replaced by 0, 1, 2, while the loss and the priors still name them."""

import sys
import traceback
from collections.abc import Iterable
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.errors import InputError, listed
from minrisk.tables.values.equality import Matcher, folded, in_order


def names_of_codes(y: Any, named: Iterable[Any]) -> Array | None:
    """The class that each code stands for, or None where `y` has the classes themselves.

    scikit-learn numbers the classes in sorted order. A user's own 0 and 1 may run either way, so those are
    never taken for names.
    """
    names = in_order(named)
    if not (
        names and isinstance(y, np.ndarray) and y.dtype.kind == "i" and y.size and _is_called_by_encoder()
    ):
        return None
    codes = np.unique(y).tolist()
    if codes[0] < 0 or min(map(Matcher(names), codes)) >= 0:
        return None
    if codes[-1] + 1 != len(names) or sorted(names, key=_as_compared) != names:
        raise InputError(
            f"scikit-learn encoded the labels as {listed(codes)}, and the loss or the priors name "
            f"{listed(names)}, so which is which cannot be told. Leave the loss out of the model and pass it "
            "to minrisk.decide, and give the priors as a list in the sorted order of the labels."
        )
    return np.array(names, object)


def _is_called_by_encoder() -> bool:
    """Ensembles and cross_val_predict encode y, and leave no other sign of it."""
    return any(
        (module := frame.f_globals.get("__name__", "")).startswith("sklearn.ensemble.")
        or (module.startswith("sklearn.") and frame.f_code.co_name == "_fit_and_predict")
        for frame, _ in traceback.walk_stack(sys._getframe())
    )


def _as_compared(name: Any) -> tuple[int, float | str]:
    """A loss file's 10 may be the label 10, and its Good the label good. Those sort differently."""
    try:
        return 0, float(name)
    except TypeError, ValueError:
        return 1, folded(name)
