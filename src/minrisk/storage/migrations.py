"""Bringing older model files up to the current format, a step for each format.

A step works on plain data, and names no class or constant of today's code.
"""

import json
import re
from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np

from minrisk.compute.jit import Array

Fields = dict[str, Any]


def migrated(model: Any, number: int) -> Any:
    """A model's plain data of format `number`, in the current format."""
    for step in STEPS[number - 1 :]:
        model = _each_record(model, step)
    return model


def unpacked_format_1(content: bytes) -> tuple[Any, list[Array]]:
    """Format 1 has a line of JSON, then the arrays' bytes end to end."""
    offset = content.index(b"\n") + 1
    index, arrays = json.loads(content[:offset]), []
    for dtype, shape in index["arrays"]:
        if not re.fullmatch(r"[<|][biuf][1248]", dtype) or min(shape, default=0) < 0:
            raise ValueError(f"an array of {dtype}")
        arrays.append(np.frombuffer(content, dtype, prod(shape), offset).reshape(shape).copy())
        offset += arrays[-1].nbytes
    return index["model"], arrays


def _each_record(plain: Any, step: Callable[[str, Fields], tuple[str, Fields]]) -> Any:
    """Apply a step to each record's type and fields, the innermost first."""
    if isinstance(plain, list):
        return [_each_record(item, step) if type(item) in (list, dict) else item for item in plain]
    if not isinstance(plain, dict):
        return plain
    if plain.keys() == {"type", "fields"}:
        fields = {name: _each_record(value, step) for name, value in plain["fields"].items()}
        return dict(zip(("type", "fields"), step(plain["type"], fields), strict=True))
    return {name: _each_record(value, step) for name, value in plain.items()}


def _from_format_1(path: str, fields: Fields) -> tuple[str, Fields]:
    """Format 1 named types by their modules, and left the constants of scoring to the code."""
    if path not in _TAGS_OF_FORMAT_1:
        raise ValueError(f"an unknown type, {path}")
    tag = _TAGS_OF_FORMAT_1[path]
    if tag == "kernel term" and (width := fields.pop("width")):
        fields["widths"] = [width]
    if tag == "classifier":
        unknown: Fields = dict.fromkeys(["type", "decimal", "date_order", "currency"]) | {
            "not_missing": [],
            "spellings": [],
        }
        reading = {"type": "reading", "fields": unknown | {"missing": fields.pop("missing", [])}}
        fields["schema"]["fields"] |= {"readings": {"dict": []}, "usual_reading": reading}
    return tag, _ABSENT_FROM_FORMAT_1.get(tag, {}) | fields


STEPS = (_from_format_1,)

_TOKENISER_OF_FORMAT_1 = {
    "type": "tokeniser",
    "fields": {
        "normal_form": "NFKC",
        "unspaced": "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u30ff\u31f0-\u31ff"
        "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff",
        "stem": 5,
        "piece": 4,
        "longest_number": 12,
    },
}
_POOLING_OF_FORMAT_1 = {"pooling_scale": 0.25, "discriminant_scale": 2.0, "few_rows": 5.0}
_ABSENT_FROM_FORMAT_1: dict[str, Fields] = {
    "classifier": {
        "history": {
            "type": "history",
            "fields": dict.fromkeys(["fitted_at", "updated_at", "version", "n_rows", "held_out"]),
        },
        "census": {
            "type": "census",
            "fields": {"observations": {"dict": []}, "copies": {"dict": []}, "batches": []},
        },
    },
    "count features term": _POOLING_OF_FORMAT_1,
    "density term": {"tail_dof": 10.0, "clipped_at": 12.0, "damped_from": 4.0, "least_share": 1e-250},
    "embedding": {"farthest": 5.0},
    "gaussian term": {"least_variance": 1e-12},
    "grid": {"views": {"dict": []}},
    "kernel term": {"widths": [0.4, 0.2, 0.1, 0.05, 0.02, 0.005], "charge": 3.0},
    "multivariate term": {"least_variance": 1e-12},
    "recipe": {"monotone": None, "interactions": True, "half_life": None},
    "text features term": _POOLING_OF_FORMAT_1 | {"tokeniser": _TOKENISER_OF_FORMAT_1},
    "weights": {"evidence": 0.0},
    "text term": {"tokeniser": _TOKENISER_OF_FORMAT_1},
}
_TAGS_OF_FORMAT_1 = {
    "models.classifier.Classifier": "classifier",
    "models.recipe.Recipe": "recipe",
    "models.weights.Weights": "weights",
    "probability.priors.Beta": "beta prior",
    "probability.priors.Dirichlet": "dirichlet prior",
    "probability.priors.Gamma": "gamma prior",
    "probability.priors.Normal": "normal prior",
    "statistics.bags.BagCounts": "bag counts",
    "statistics.components.ComponentScatter": "component scatter",
    "statistics.cooccurrence.Cooccurrence": "co-occurrence",
    "statistics.counts.CategoryCounts": "category counts",
    "statistics.counts.Counts": "counts",
    "statistics.feature_counts.FeatureCounts": "feature counts",
    "statistics.moments.Moments": "moments",
    "statistics.pairs.PairCounts": "pair counts",
    "statistics.scatter.Scatter": "scatter",
    "statistics.vocabulary.Vocabulary": "vocabulary",
    "statistics.vocabulary.WordCounts": "word counts",
    "tables.schema.Schema": "schema",
    "tables.tokens.Spellings": "spellings",
    "terms.augmented.AugmentedTerm": "augmented term",
    "terms.averaged.AveragedTerm": "averaged term",
    "terms.bernoulli.BernoulliTerm": "bernoulli term",
    "terms.categorical.CategoricalTerm": "categorical term",
    "terms.counted.ShrunkCategoricalTerm": "shrunk categories term",
    "terms.density.DensityTerm": "density term",
    "terms.embedding.Embedding": "embedding",
    "terms.gaussian.GaussianTerm": "gaussian term",
    "terms.grid.Grid": "grid",
    "terms.groups.GroupsTerm": "groups term",
    "terms.kernel.KernelTerm": "kernel term",
    "terms.multinomial.MultinomialTerm": "multinomial term",
    "terms.multivariate.MultivariateTerm": "multivariate term",
    "terms.partitions.PartitionsTerm": "partitions term",
    "terms.poisson.PoissonTerm": "poisson term",
    "terms.pooled.PooledCounts": "feature statistics",
    "terms.pooled_counts.PooledCountsTerm": "count features term",
    "terms.pooled_text.PooledTextTerm": "text features term",
    "terms.tied.TiedTerm": "tied term",
    "terms.trees.Trees": "trees",
    "terms.words.WordsTerm": "text term",
}
