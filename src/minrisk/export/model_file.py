"""The model file: a header line with the format and a checksum, then compressed JSON and arrays."""

import json
import re
import zlib
from hashlib import sha256
from math import prod
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.errors import FileError, InputError, MinriskError
from minrisk.export.model_checks import check_classifier
from minrisk.export.state import from_plain, to_plain
from minrisk.models.classifier import Classifier

FORMAT = 1
LARGEST_BYTES = 4 << 30
_HEADER = re.compile(
    rb"minrisk model, format (\d{1,9})(?:, (\d{1,18}) bytes in (\d{1,18}), sha256 ([0-9a-f]{64})\n)?"
)
_MALFORMED = (
    MinriskError,
    zlib.error,
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    ImportError,
    ArithmeticError,
    RecursionError,
)


def write_model(classifier: Classifier, path: str | PathLike[str]) -> None:
    """Save atomically: at every moment the path holds the whole old file or the whole new one."""
    from minrisk.tables.files.atomic import replacing

    arrays: list[Array] = []
    model = to_plain(classifier, arrays)
    arrays = [array.astype(array.dtype.newbyteorder("<"), copy=False) for array in arrays]
    try:
        _classifier(model, arrays)
    except _MALFORMED as error:
        raise InputError(
            f"The model was not saved, since it could not be opened again ({error}). "
            "Rescale any extreme weights or values, and fit it again."
        ) from None
    shapes = [(array.dtype.str, array.shape) for array in arrays]
    index = json.dumps({"model": model, "arrays": shapes}, allow_nan=False)
    content = b"".join([index.encode(), b"\n", *(array.tobytes() for array in arrays)])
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
    """Open a model file, or say what is wrong with it."""
    try:
        packed, size = _verified(Path(path))
    except OSError as error:
        raise FileError(f"Cannot open the model file {path}: {error.strerror}.") from None
    try:
        return _classifier(*_unpacked(packed, size))
    except MemoryError:
        raise InputError(
            f"The model file {path} unpacks to {size:,} bytes, more than the free memory."
        ) from None
    except _MALFORMED as error:
        raise InputError(
            f"The model file {path} does not hold a valid model ({error}). Fit it again."
        ) from None


def _verified(path: Path) -> tuple[bytes, int]:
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
    if int(header[1]) != FORMAT or sha256(packed).hexdigest().encode() != header[4] or len(packed) != stored:
        damage = "truncated" if len(packed) < stored or not header[4] else "altered or damaged"
        raise InputError(f"The model file {path} is {damage}. Restore it from a copy, or fit it again.")
    return packed, size


def _unpacked(packed: bytes, size: int) -> tuple[Any, list[Array]]:
    content = zlib.decompressobj().decompress(packed, size + 1)
    if len(content) != size:
        raise ValueError("its size differs from the header's")
    offset = content.index(b"\n") + 1
    index, arrays = json.loads(content[:offset]), []
    for dtype, shape in index["arrays"]:
        if not re.fullmatch(r"[<|][biuf][1248]", dtype) or min(shape, default=0) < 0:
            raise ValueError(f"an array of {dtype}")
        arrays.append(np.frombuffer(content, dtype, prod(shape), offset).reshape(shape).copy())
        offset += arrays[-1].nbytes
    return index["model"], arrays


def _classifier(model: Any, arrays: list[Array]) -> Classifier:
    classifier = from_plain(model, arrays)
    if not isinstance(classifier, Classifier):
        raise ValueError("no classifier")
    with np.errstate(all="ignore"):
        check_classifier(classifier)
    return classifier
