"""What a classifier's terms remember of the training columns' values."""

from collections import defaultdict
from weakref import WeakKeyDictionary

import numpy as np

from minrisk.compute.jit import Array
from minrisk.models.fitted import Fitted
from minrisk.tables.table import Names

# A service decides one row at a time, and each call would gather these again.
_SCALES: WeakKeyDictionary[Fitted, tuple[Names, Array, Array]] = WeakKeyDictionary()


def known_words(classifier: Fitted) -> dict[str, set[str]]:
    """The strings among each categorical column's values."""
    words = defaultdict[str, set[str]](set)
    for column, levels in (found for term in classifier.terms for found in term.levels()):
        words[column].update(level for level in levels if isinstance(level, str))
    return words


def known_scales(classifier: Fitted) -> tuple[Names, Array, Array]:
    """The columns of numbers, with about the mean and the sd of each."""
    if classifier not in _SCALES:
        found = (found for term in classifier.terms for found in term.scales())
        scales = {name: scale for name, scale in found if classifier.kinds[name] != "time"}
        mean, sd = np.array(list(scales.values()), float).reshape(-1, 2).T
        _SCALES[classifier] = tuple(scales), mean, sd
    return _SCALES[classifier]
