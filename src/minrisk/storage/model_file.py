"""The model file: a header line with the format and a checksum, then a compressed NumPy archive."""

import json
import re
import zlib
from hashlib import sha256
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from minrisk.compute.jit import Array
from minrisk.errors import FileError, InputError, MinriskError
from minrisk.models.classifier import Classifier
from minrisk.models.quantities.model import QuantityModel
from minrisk.storage.migrations import STEPS, migrated, unpacked_format_1
from minrisk.storage.model_checks import check_model
from minrisk.storage.plain import from_plain, to_plain

FORMAT = len(STEPS) + 1
LARGEST_BYTES = 4 << 30
_HEADER = re.compile(
    rb"minrisk model, format (\d{1,9})(?:, (\d{1,18}) bytes in (\d{1,18}), sha256 ([0-9a-f]{64})\n)?"
)
_MALFORMED = (
    MinriskError,
    zlib.error,
    BadZipFile,
    EOFError,
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    ImportError,
    ArithmeticError,
    RecursionError,
)


def write_model(fitted: Classifier | QuantityModel, path: str | PathLike[str]) -> None:
    """Save atomically: at every moment the path holds the whole old file or the whole new one."""
    from minrisk.files.writing.atomic import replacing

    model, arrays = to_plain(fitted)
    try:
        _checked(model, arrays)
    except _MALFORMED as error:
        raise InputError(
            f"The model was not saved, since it could not be opened again ({error}). "
            "Rescale any extreme weights or values, and fit it again."
        ) from None
    archive = BytesIO()
    np.savez(archive, *arrays, model=np.frombuffer(json.dumps(model, allow_nan=False).encode(), np.uint8))
    content = archive.getbuffer()
    if len(content) > LARGEST_BYTES:
        raise InputError(
            f"The model takes {len(content):,} bytes; a model file holds at most {LARGEST_BYTES:,}."
        )
    packed = zlib.compress(content, 1)
    checksum = sha256(packed).hexdigest()
    header = f"minrisk model, format {FORMAT}, {len(content)} bytes in {len(packed)}, sha256 {checksum}\n"
    with replacing(path) as temporary:
        Path(temporary).write_bytes(header.encode() + packed)


def read_model(path: str | PathLike[str]) -> Classifier:
    """Open the model file of a classifier."""
    if not isinstance(model := read_any_model(path), Classifier):
        raise InputError(
            f"{path} is a model of a quantity. SQL export, score, explain and reasons are for models of "
            "classes. Use `minrisk decide`, which takes --reasons, and load its result where it is needed."
        )
    return model


def read_any_model(path: str | PathLike[str]) -> Classifier | QuantityModel:
    """Open a model file, or say what is wrong with it."""
    try:
        number, packed, size = _verified(Path(path))
    except OSError as error:
        raise FileError(f"Cannot open the model file {path}: {error.strerror}.") from None
    try:
        return _checked(*_unpacked(number, packed, size))
    except MemoryError:
        raise InputError(
            f"The model file {path} unpacks to {size:,} bytes, more than the free memory."
        ) from None
    except _MALFORMED as error:
        raise InputError(
            f"The model file {path} does not hold a valid model ({error}). Fit it again."
        ) from None


def _verified(path: Path) -> tuple[int, bytes, int]:
    with path.open("rb") as file:
        header = _HEADER.match(file.readline(200))
        if header is None:
            raise InputError(
                f"{path} is not a minrisk model file. Make one with: minrisk fit DATA --target COL -o MODEL"
            )
        if int(header[1]) > FORMAT:
            raise InputError(
                f"{path} has model format {int(header[1])}, newer than this minrisk's {FORMAT}. "
                "Upgrade minrisk."
            )
        size, stored = int(header[2] or 0), int(header[3] or 0)
        if max(size, stored) > LARGEST_BYTES:
            raise InputError(f"The model file {path} is too large: the limit is {LARGEST_BYTES:,} bytes.")
        packed = file.read(stored + 1)
    if not int(header[1]) or sha256(packed).hexdigest().encode() != header[4] or len(packed) != stored:
        damage = "truncated" if len(packed) < stored or not header[4] else "altered or damaged"
        raise InputError(f"The model file {path} is {damage}. Restore it from a copy, or fit it again.")
    return int(header[1]), packed, size


def _unpacked(number: int, packed: bytes, size: int) -> tuple[Any, list[Array]]:
    content = zlib.decompressobj().decompress(packed, size + 1)
    if len(content) != size:
        raise ValueError("its size differs from the header's")
    model, arrays = unpacked_format_1(content) if number == 1 else _archived(content)
    return migrated(model, number), arrays


def _archived(content: bytes) -> tuple[Any, list[Array]]:
    with np.load(BytesIO(content), allow_pickle=False) as archive:
        if sum(entry.file_size for entry in archive.zip.infolist()) > len(content):
            raise ValueError("its size differs from the header's")
        return json.loads(archive["model"].tobytes()), [archive[f"arr_{i}"] for i in range(len(archive) - 1)]


def _checked(plain: Any, arrays: list[Array]) -> Classifier | QuantityModel:
    model = from_plain(plain, arrays)
    if not isinstance(model, Classifier | QuantityModel):
        raise ValueError("no model")
    with np.errstate(all="ignore"):
        check_model(model)
    return model
