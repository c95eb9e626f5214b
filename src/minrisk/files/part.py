"""One of the files that are read as a table."""

from collections.abc import Iterator

from minrisk.errors import InputError, listed
from minrisk.files.source import CellBlock, FileSource, refuse_long_cells
from minrisk.tables.values.conventions import Conventions
from minrisk.tables.values.equality import Matcher


class FilePart:
    """One file of a table, with its columns named and ordered as in the first."""

    def __init__(
        self, source: FileSource, names: list[str], first: str, has_decimal: bool, alone: bool
    ) -> None:
        own = list(source.schema)
        positions = list(map(Matcher(own), names))
        if not own:
            raise InputError(f"{source.label} has no columns. Save or export it again.")
        if sorted(positions) != list(range(len(own))):
            lacking = [name for name, position in zip(names, positions, strict=True) if position < 0]
            odd = lacking + [own[position] for position in sorted(set(range(len(own))) - set(positions))]
            raise InputError(
                f"{source.label} and {first} differ in the columns {listed(odd)}. "
                "Files that are read together need the same columns."
            )
        self._source, self._alone = source, alone
        self._own = [own[position] for position in positions]
        self._kept: list[CellBlock] | None = None
        self.schema = {name: source.schema[own] for name, own in zip(names, self._own, strict=True)}
        # A stated mark holds for every string, as in a text file.
        delimiter = source.delimiter or ("," if has_decimal else None)
        self.conventions = Conventions(lambda: (block.cells for block in self.blocks()), delimiter)

    def is_typed(self, name: str) -> bool:
        """Whether the file stores a column as numbers, to which no decimal mark applies."""
        return name in self.schema and self.schema[name].is_numeric()

    def blocks(self) -> Iterator[CellBlock]:
        """A lone file that fits in one block is parsed only once."""
        if self._kept is not None:
            yield from self._kept
            return
        count = 0
        for block in self._source.blocks():
            cells = block.cells.select(self._own) if self._own != block.cells.columns else block.cells.clone()
            cells.columns = list(self.schema)
            block, count = block._replace(cells=cells), count + 1
            refuse_long_cells(block)
            yield block
        if count == 1 and self._alone:
            self._kept = [block]
