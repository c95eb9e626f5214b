"""Finding gaps where training had none, from what the terms have read already, so a complete row is free."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from minrisk.compute.jit import Array
from minrisk.models.unknown.completions import CompletionsTerm
from minrisk.models.unknown.tables import missing_categories
from minrisk.tables.table import Names, Table
from minrisk.terms.binned.grid import Grid
from minrisk.terms.independent.categorical import CategoricalTerm
from minrisk.terms.term import Term


@dataclass(frozen=True, eq=False)
class GapWatch:
    """The terms' grids and lists of categorical columns, each with the positions of the watched `columns`."""

    columns: Names
    readers: tuple[tuple[Grid | Names, Array], ...]

    @classmethod
    def of(cls, terms: Sequence[Term], complete: Names) -> GapWatch:
        """Over those of the `complete` columns that the terms read so."""
        grids = [t.grid for t in terms if hasattr(t, "grid") and not isinstance(t, CompletionsTerm)]
        grids.sort(key=lambda grid: -len(grid.columns))
        waiting, readers = set(complete), []
        for reader in (*grids, *(term.columns for term in terms if isinstance(term, CategoricalTerm))):
            names = reader.columns if isinstance(reader, Grid) else reader
            # A later reading of a column may be a difference, which another column's gap empties too.
            if found := {name: j for j, name in reversed(list(enumerate(names))) if name in waiting}:
                readers.append((reader, np.array(list(found.values()))))
                waiting -= found.keys()
        return cls(tuple(name for name in complete if name not in waiting), tuple(readers))

    def incomplete(self, table: Table) -> Array | None:
        """For each row, whether it has such a gap. None if no row has."""
        found = None
        for reader, watched in () if table.is_sparse else self.readers:
            codes = reader.codes(table) if isinstance(reader, Grid) else ~missing_categories(table, reader)
            if np.count_nonzero(codes) < codes.size:
                own = ~codes[watched].all(axis=0)
                found = own if found is None else found | own
        return found
