"""The columns that a caller says are not known yet."""

from numbers import Integral
from typing import Any

import numpy as np

from minrisk.errors import InputError, listed
from minrisk.tables.table import Names
from minrisk.tables.values.equality import Matcher


def named_columns(keys: Any, names: Names) -> Names:
    """A column or several, by name or position, as `names` spell them. Commas may join names."""
    position_of, found = Matcher(names), []
    for key in [keys] if isinstance(keys, str) or not np.iterable(keys) else keys:
        if not isinstance(key, str | Integral):
            raise InputError(f"A column is given by its name or position, not by {key!r}.")
        is_list = isinstance(key, str) and position_of(key) < 0
        for piece in map(str.strip, str(key).replace("，", ",").split(",")) if is_list else [key]:
            position = position_of(piece)
            position = int(piece) if position < 0 and isinstance(piece, Integral) else position
            if not 0 <= position < len(names):
                raise InputError(
                    f"There is no column {piece!r} to be unknown or tested. "
                    f"The columns are: {listed(names, 30)}."
                )
            found.append(names[position])
    return tuple(dict.fromkeys(found))


def panels_of(tests: Any, names: Names) -> tuple[Names, ...]:
    """The columns of each test, which is a column or several."""
    tests = [tests] if isinstance(tests, str) or not np.iterable(tests) else tests
    panels = tuple(named_columns(test, names) for test in tests)
    if not all(panels):
        raise InputError(f"A test must reveal at least one of the columns: {listed(names, 30)}.")
    return panels
