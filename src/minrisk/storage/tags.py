"""The types that a model file may hold. A tag never changes, wherever its class moves."""

from functools import cache
from typing import Any

from minrisk.families import FAMILIES, class_at

TAGS = {
    "classifier": "models.classifier:Classifier",
    "regressor": "models.quantities.regressor:Regressor",
    "outcome scale": "models.quantities.scale:Scale",
    "spread": "models.quantities.spread:Spread",
    "location": "models.quantities.parts.location:Location",
    "adjustment": "models.quantities.parts.adjustment:Adjustment",
    "doubt": "models.quantities.parts.doubt:Doubt",
    "functions": "models.quantities.parts.basis:Functions",
    "additive part": "models.quantities.parts.additive:Additive",
    "items part": "models.quantities.parts.items:Items",
    "trees part": "models.quantities.parts.forests:TreeSum",
    "linear model": "models.regression.model:LinearModel",
    "line": "models.regression.linear:Regression",
    "curve": "models.regression.curve:Curve",
    "curve points": "models.regression.curve:Points",
    "curve basis": "models.regression.basis:Basis",
    "regression settings": "models.regression.inference:Settings",
    "triangle": "models.regression.triangle:Triangle",
    "recipe": "models.recipe:Recipe",
    "schema": "tables.schema:Schema",
    "reading": "tables.values.reading:Reading",
    "census": "models.observations.census:Census",
    "history": "models.history:History",
    "held out": "models.history:HeldOut",
    "weights": "models.weights:Weights",
    "normal prior": "probability.priors:Normal",
    "beta prior": "probability.priors:Beta",
    "gamma prior": "probability.priors:Gamma",
    "dirichlet prior": "probability.priors:Dirichlet",
    "grid": "terms.binned.grid:Grid",
    "trees": "terms.binned.trees:Trees",
    "clock": "terms.binned.clock:Clock",
    "contrast": "terms.binned.views:Contrast",
    "axis": "terms.nested.axes:Axis",
    "layer": "terms.nested.cells:Layer",
    "embedding": "terms.joint.embedding:Embedding",
    "vocabulary": "statistics.vocabulary:Vocabulary",
    "tokeniser": "tables.text.tokens:Tokeniser",
    "spellings": "tables.text.tokens:Spellings",
    "moments": "statistics.moments:Moments",
    "scatter": "statistics.scatter:Scatter",
    "component scatter": "statistics.components:ComponentScatter",
    "counts": "statistics.counts:Counts",
    "category counts": "statistics.counts:CategoryCounts",
    "classes": "statistics.labels:Classes",
    "keyed counts": "statistics.keyed_counts:KeyedCounts",
    "layer counts": "terms.nested.cells:LayerCounts",
    "cell scatter": "models.unknown.cell_scatter:CellScatter",
    "pair counts": "statistics.pairs:PairCounts",
    "bag counts": "statistics.bags:BagCounts",
    "word counts": "statistics.vocabulary:WordCounts",
    "feature counts": "statistics.feature_counts:FeatureCounts",
    "co-occurrence": "statistics.cooccurrence:Cooccurrence",
    "feature statistics": "terms.text.features:FeatureStatistics",
    "shrunk categories term": "terms.binned.categories:ShrunkCategoricalTerm",
    "groups term": "terms.binned.groups:GroupsTerm",
    "partitions term": "terms.binned.partitions:PartitionsTerm",
    "augmented term": "terms.dependence.augmented:AugmentedTerm",
    "averaged term": "terms.dependence.averaged:AveragedTerm",
    "multivariate term": "terms.joint.multivariate:MultivariateTerm",
    "density term": "terms.joint.density:DensityTerm",
    "text features term": "terms.text.documents:TextFeaturesTerm",
    "count features term": "terms.text.counts:CountFeaturesTerm",
    "boosted term": "terms.binned.boosted:BoostedTerm",
    "nested term": "terms.nested.cells:NestedTerm",
    "numbers term": "terms.independent.numbers:NumbersTerm",
    "completions term": "models.unknown.completions:CompletionsTerm",
    "monotone term": "terms.binned.monotone:MonotoneTerm",
    "points term": "terms.binned.points:PointsTerm",
    "tied term": "terms.tied:TiedTerm",
    **{f"{kind} term": home for kind, home in FAMILIES.items()},
}
_TAG_OF = {f"minrisk.{home}": tag for tag, home in TAGS.items()}


def tag_of(kind: type) -> str | None:
    """None for a type that a file may not hold."""
    return _TAG_OF.get(f"{kind.__module__}:{kind.__name__}")


@cache
def type_of(tag: str) -> Any:
    """The class that a tag stands for."""
    if tag not in TAGS:
        raise ValueError(f"an unknown type, {tag}")
    return class_at(TAGS[tag])
