import pytest

from minrisk.files.formats import text
from minrisk.files.options import ReadOptions
from minrisk.files.reader import read_table


@pytest.fixture
def save(tmp_path):
    def save_file(contents, name="table.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    return save_file


@pytest.fixture
def read(save):
    """The columns, as lists, of a file with these contents."""

    def read_contents(contents, types=None, only=None, **options):
        return read_table(save(contents), ReadOptions(**options), types=types, only=only).to_dict(
            as_series=False
        )

    return read_contents


@pytest.fixture
def column(read):
    """The values of a column with these cells."""

    def read_cells(cells, delimiter=",", kind=None, **options):
        rows = [f'{row}{delimiter}"{cell}"\n' for row, cell in enumerate(cells)]
        return read(f"row{delimiter}x\n" + "".join(rows), types=kind and {"x": kind}, **options)["x"]

    return read_cells


@pytest.fixture
def small_chunks(monkeypatch):
    """Make a file of a few kilobytes span many batches."""
    monkeypatch.setattr(text, "CHUNK_BYTES", 512)
    monkeypatch.setattr(text, "CHUNK_BYTES_PER_COLUMN", 1)
