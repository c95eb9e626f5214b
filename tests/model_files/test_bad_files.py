import json
import pickle
import zlib
from hashlib import sha256
from math import prod
from pathlib import Path

import numpy as np
import pytest

import minrisk as mr

FOLDER = Path(__file__).parent / "format1"
WHOLE = (FOLDER / "naive.mr").read_bytes()


def opened(name):
    """A model's JSON and arrays, read as docs/reference/formats.md describes."""
    text, _, data = zlib.decompress((FOLDER / f"{name}.mr").read_bytes().partition(b"\n")[2]).partition(b"\n")
    index, arrays, offset = json.loads(text), [], 0
    for dtype, shape in index["arrays"]:
        arrays.append(np.frombuffer(data, dtype, prod(shape), offset).reshape(shape).copy())
        offset += arrays[-1].nbytes
    return index["model"], arrays


def sealed(model, arrays):
    """A file with a correct checksum."""
    index = json.dumps({"model": model, "arrays": [(a.dtype.str, a.shape) for a in arrays]})
    content = index.encode() + b"\n" + b"".join(a.tobytes() for a in arrays)
    packed = zlib.compress(content, 1)
    sizes, checksum = f"{len(content)} bytes in {len(packed)}", sha256(packed).hexdigest()
    return f"minrisk model, format 1, {sizes}, sha256 {checksum}\n".encode() + packed


def fields_of(plain, kind):
    """The fields of each entry of this type."""
    if isinstance(plain, dict) and str(plain.get("type")).endswith(f".{kind}"):
        yield plain["fields"]
    if isinstance(plain, dict | list):
        for item in plain.values() if isinstance(plain, dict) else plain:
            yield from fields_of(item, kind)


@pytest.fixture
def load(tmp_path):
    def load_bytes(content):
        (tmp_path / "model.mr").write_bytes(content)
        return mr.load(tmp_path / "model.mr")

    return load_bytes


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a minrisk model"),
        (b"a,b\n1,2\n", "not a minrisk model"),
        (pickle.dumps([1]), "not a minrisk model"),
        (WHOLE[:40], "truncated"),
        (WHOLE[:-1], "truncated"),
        (WHOLE + b"\n", "altered"),
        (WHOLE[:500] + bytes([WHOLE[500] ^ 1]) + WHOLE[501:], "altered"),
        (WHOLE.replace(b"format 1", b"format 99"), "newer.*Upgrade"),
        (WHOLE.replace(b"format 1, ", b"format 1, 9999999"), "too large"),
        (WHOLE.replace(b"format 1, ", b"format 1, 9"), "size differs"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_file_is_refused_with_its_cause(load, content, cause):
    with pytest.raises(mr.MinriskError, match=cause):
        load(content)


@pytest.mark.parametrize("name", ["os.system", "models.classifier.replace", "export.model_file.Path"])
def test_a_file_can_name_only_the_librarys_own_records(load, name):
    with pytest.raises(mr.MinriskError, match="unknown type"):
        load(sealed({"type": name, "fields": {}}, []))


@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("*.mr")))
def test_every_array_has_its_shape_and_type_checked(load, name):
    model, arrays = opened(name)
    assert load(sealed(model, arrays)).classes_.tolist() == ["high", "low"]
    for i, array in enumerate(arrays):
        wrong = np.full_like(array, np.nan) if array.dtype == float else array.astype(np.int16)
        with pytest.raises(mr.MinriskError, match="valid model"):
            load(sealed(model, [*arrays[:i], [wrong, array[None]][i % 2], *arrays[i + 1 :]]))


@pytest.mark.parametrize(
    ("name", "kind", "field", "change"),
    [
        ("naive", "CategoryCounts", "counts", np.negative),
        ("naive", "Moments", "count", lambda a: a[:1]),
        ("naive", "Moments", "count", lambda a: a + 1e308),
        ("naive", "Moments", "mean", lambda a: a + 1e308),
        ("gaussian_full", "Scatter", "count", lambda a: a * 1e-320),
        ("default_table", "ComponentScatter", "mean", lambda a: a + 1e18),
        ("default_table", "Weights", "values", lambda a: a + 1e300),
        ("naive", "Vocabulary", "hashes", np.flip),
        ("naive", "Spellings", "bounds", lambda a: a + 1),
        ("tan", "PairCounts", "counts", lambda a: a[1:, 1:]),
        ("default_table", "Trees", "children", lambda a: a + 1),
        ("default_table", "Trees", "children", np.zeros_like),
        ("default_table", "Trees", "columns", lambda a: a + 5),
        ("default_table", "GroupsTerm", "coarse", lambda a: a + 1),
        ("default_table", "Embedding", "sources", lambda a: a - 1),
        ("default_table", "ComponentScatter", "products", np.negative),
        ("default_table", "Weights", "values", lambda a: a[1:]),
        ("default_text", "Vocabulary", "hashes", lambda a: a + 2),
    ],
)
def test_arrays_that_disagree_are_refused_despite_a_right_checksum(load, name, kind, field, change):
    model, arrays = opened(name)
    number = next(fields_of(model, kind))[field]["array"]
    arrays[number] = change(arrays[number])
    with pytest.raises(mr.MinriskError, match="valid model"):
        load(sealed(model, arrays))


@pytest.mark.parametrize(
    ("kind", "field", "value"),
    [
        ("Classifier", "classes", ["high", "low", "other"]),
        ("Classifier", "terms", ["text"]),
        ("GaussianTerm", "columns", ["x", "absent"]),
        ("GaussianTerm", "statistic", None),
        ("CategoricalTerm", "alpha", {"float": "nan"}),
    ],
)
def test_settings_that_disagree_are_refused(load, kind, field, value):
    model, arrays = opened("naive")
    next(fields_of(model, kind))[field] = value
    with pytest.raises(mr.MinriskError, match="valid model"):
        load(sealed(model, arrays))


@pytest.mark.parametrize("missing", ["word", [1], ["\ud800"], None])
def test_the_spellings_of_missing_are_a_list_of_strings(load, missing):
    model, arrays = opened("naive")
    model["fields"]["missing"] = missing
    with pytest.raises(mr.MinriskError, match="valid model"):
        load(sealed(model, arrays))


@pytest.mark.parametrize("model", [mr.NaiveBayes, mr.GaussianBayes])
@pytest.mark.parametrize("scale", [1e-150, 1e150])
def test_extreme_units_pass_the_checks(tmp_path, model, scale):
    y = np.arange(6) // 3
    X = np.c_[np.arange(6) * scale, y * 1e150]
    model().fit(X, y).save(tmp_path / "model.mr")
    assert mr.load(tmp_path / "model.mr").predict(X).tolist() == y.tolist()


def test_a_model_that_could_not_be_opened_does_not_replace_a_good_one(load, tmp_path):
    model = load(WHOLE)
    model.classifier_.totals[0] = np.inf
    with pytest.raises(mr.MinriskError, match="not saved"):
        model.save(tmp_path / "model.mr")
    assert (tmp_path / "model.mr").read_bytes() == WHOLE
