"""The default classifier's terms for text and for wide tables of counts."""

from dataclasses import replace

import numpy as np

from minrisk.statistics.labels import Labels
from minrisk.statistics.vocabulary import Vocabulary
from minrisk.tables.table import Names, Table
from minrisk.tables.text.features import LENGTH
from minrisk.terms.term import Term
from minrisk.terms.text.counts import CountFeaturesTerm
from minrisk.terms.text.documents import TextFeaturesTerm
from minrisk.terms.text.features import FeaturesTerm

_STRONGEST = ("most for", "most against")
_TEXT = {
    "words": ("total", "scaled", "telling", "rare", "opening", "closing", "most for"),
    "word pairs": ("surprise", "telling", "rare", "opening", "closing", *_STRONGEST),
    "word triples": ("surprise", "rare", "opening", "closing", *_STRONGEST),
    "stems": ("telling", "rare", *_STRONGEST),
    "word pieces": ("telling", "rare", *_STRONGEST),
    "word shapes": ("telling", "closing", *_STRONGEST),
    LENGTH: ("total",),
}
_COUNTS = {"counts": ("total", "scaled", "telling", "rare", *_STRONGEST), LENGTH: ("total",)}
_MOST_COMMON = 1024
_SURVEYED_ENTRIES = 1 << 21


def plan_text(sample: Table, labels: Labels, name: str) -> list[Term]:
    """The unfitted terms for one text column."""
    return _planned(TextFeaturesTerm, (name,), _TEXT, sample)


def plan_counts(sample: Table, labels: Labels, names: Names) -> list[Term]:
    """The unfitted terms for columns that form one bag."""
    return _planned(CountFeaturesTerm, tuple(names), _COUNTS, sample)


def _planned(
    family: type[FeaturesTerm], columns: Names, poolings: dict[str, tuple[str, ...]], sample: Table
) -> list[Term]:
    """Choose the features in most rows. The labels play no part, so held-out scores owe them nothing."""
    pairs = tuple((kind, pooling) for kind, names in poolings.items() for pooling in names)
    term = family(columns=columns, poolings=pairs, common=Vocabulary(np.zeros(0, np.uint64)))
    shuffled = sample.rows(np.random.default_rng(0).permutation(sample.n_rows))
    candidates = next(term.blocks(shuffled, _SURVEYED_ENTRIES)).candidates
    seen = Vocabulary.of(candidates.hashes)
    # A pair mostly repeats its words, so it must be four times as common.
    votes = candidates.is_first / (candidates.ends - candidates.starts) ** 2
    ranking = np.argsort(-np.bincount(seen.positions(candidates.hashes), votes), kind="stable")
    return [replace(term, common=Vocabulary.of(seen.hashes[ranking[:_MOST_COMMON]]))]
