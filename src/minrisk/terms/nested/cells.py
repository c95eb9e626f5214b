"""Hierarchical priors: a rare category borrows from its kind, an hour from its day, a point from its area."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import prod

import numpy as np

from minrisk.compute.jit import Array, kernel
from minrisk.statistics import checks
from minrisk.statistics.checks import require
from minrisk.statistics.keyed_counts import KeyedCounts
from minrisk.statistics.labels import Labels, among_classes
from minrisk.tables.table import Table
from minrisk.terms.formula.language import Formula, call, choice, kept, looked_up, place_among, product, total
from minrisk.terms.formula.row import Row
from minrisk.terms.nested.axes import Axis
from minrisk.terms.term import Part, Role, Term


@dataclass(frozen=True)
class Layer:
    """A cell for each combination of some axes' codes, shrunk by `strength` rows toward what its
    `ancestors`, which are earlier layers, expect together."""

    axes: tuple[int, ...]
    ancestors: tuple[int, ...]
    strength: float


@dataclass(frozen=True)
class LayerCounts:
    """The counts of each layer, the weight of each class, and for each axis the latest time that it met."""

    by_layer: tuple[KeyedCounts, ...]
    totals: Array
    latest: Array

    additive = ("totals",)

    def merged(self, other: LayerCounts) -> LayerCounts:
        """The counts of both sets of rows."""
        by_layer = tuple(map(KeyedCounts.merged, self.by_layer, other.by_layer, strict=True))
        return LayerCounts(by_layer, self.totals + other.totals, np.maximum(self.latest, other.latest))

    def among_classes(self, positions: Array, n_classes: int) -> LayerCounts:
        """The same counts in a longer or reordered list of classes."""
        by_layer = tuple(counts.among_classes(positions, n_classes) for counts in self.by_layer)
        return LayerCounts(by_layer, among_classes(self.totals, positions, n_classes), self.latest)


@dataclass(frozen=True, eq=False, kw_only=True)
class NestedTerm(Term[LayerCounts]):
    """A layer expects the class shares e, in proportion to the overall shares times its ancestors' ratios.

    Its cell of n rows, n_k of class k, has the ratio (n_k / e_k + strength) / (n + strength), and its part is
    the log of that. So a cell that no row reached says nothing, and nor does any spell after the latest time.
    """

    axes: tuple[Axis, ...]
    layers: tuple[Layer, ...]

    role = Role(tie=15.0, usual_weight=0.3, is_searched=True)

    def summarise(self, table: Table, labels: Labels) -> LayerCounts:
        codes = [axis.codes(table) for axis in self.axes]
        by_layer = tuple(
            KeyedCounts.of(keys_of(layer.axes, self.axes, codes), labels) for layer in self.layers
        )
        latest = [np.fmax.reduce(a.numbers(table), initial=-1e9) if a.is_spell else 0.0 for a in self.axes]
        return LayerCounts(by_layer, labels.totals, np.array(latest))

    @property
    def parts(self) -> list[Part]:
        def part(axes: list[Axis]) -> Part:
            names = [
                axis.clock.name if axis.clock else "categories" if axis.levels else "bins" for axis in axes
            ]
            return Part("nested " + " by ".join(names), tuple(dict.fromkeys(axis.column for axis in axes)))

        return [part([self.axes[a] for a in layer.axes]) for layer in self.layers]

    def add_scores(self, table: Table, weights: Array, scores: Array) -> None:
        scores += np.tensordot(weights, self.part_scores(table, scores.shape[1]), 1)

    def part_scores(self, table: Table, n_classes: int) -> Array:
        return self._logs(table, Labels(np.zeros(table.n_rows, np.int32), np.zeros(table.n_rows), n_classes))

    def left_out_scores(self, sample: Table, labels: Labels) -> Array:
        return self._logs(sample, labels)

    def contributions(self, table: Table, weights: Array, n_classes: int) -> Iterator[tuple[str, Array]]:
        """A layer says only what its ancestors did not, so its columns share that evenly."""
        for part, weight, scores in zip(self.parts, weights, self.part_scores(table, n_classes), strict=True):
            yield from ((column, weight / len(part.columns) * scores) for column in part.columns)

    def formulas(self, weights: Array, row: Row) -> Iterator[list[Formula]]:
        codes, ratios = [axis.formula(row) for axis in self.axes], list[list[Formula]]()
        for a, (axis, latest) in enumerate(zip(self.axes, self.statistic.latest.tolist(), strict=True)):
            if axis.is_spell:
                codes[a] = kept(choice((row.number(axis.column) > latest + _SLACK, None), otherwise=codes[a]))
        for layer, counted, weight in zip(
            self.layers, self.statistic.by_layer, weights.tolist(), strict=True
        ):
            key, order = codes[layer.axes[0]], np.argsort(counted.keys)
            for a in layer.axes[1:]:
                key = key * float(self.axes[a].size) + codes[a]
            cell = place_among(key, counted.keys[order].astype(float))
            counts = [kept(looked_up(cell, np.append(own, 0))) for own in counted.counts[order].T]
            shares = enumerate(shares_of(self.statistic.totals).tolist())
            expected = [
                kept(product([share, *(ratios[up][k] for up in layer.ancestors)])) for k, share in shares
            ]
            scale, size = kept(total(expected)), kept(total(counts) + layer.strength)
            ratios.append(
                [kept((n * scale / e + layer.strength) / size) for n, e in zip(counts, expected, strict=True)]
            )
            if weight:
                yield [call("ln", ratio) * weight for ratio in ratios[-1]]

    def check(self, n_classes: int) -> None:
        super().check(n_classes)
        for axis in self.axes:
            axis.check()
        require({axis.column for axis in self.axes} <= set(self.columns), "columns")
        checks.counts(self.statistic.totals, n_classes)
        checks.floats(self.statistic.latest, len(self.axes))
        for number, (layer, counted) in enumerate(zip(self.layers, self.statistic.by_layer, strict=True)):
            require(layer.axes and set(layer.axes) <= set(range(len(self.axes))), "layers")
            require(prod(self.axes[a].size for a in layer.axes) <= 1 << 53, "layers")
            require(set(layer.ancestors) <= set(range(number)) and layer.strength > 0, "layers")
            counted.check(n_classes)

    def _logs(self, table: Table, left_out: Labels) -> Array:
        codes = [axis.codes(table) for axis in self.axes]
        for axis, own, latest in zip(self.axes, codes, self.statistic.latest, strict=True):
            if axis.is_spell:
                own[axis.numbers(table) > latest + _SLACK] = -1
        ratios = np.empty((len(self.layers), table.n_rows, left_out.n_classes))
        shares = shares_of(self.statistic.totals)
        for layer, counted, own in zip(self.layers, self.statistic.by_layer, ratios, strict=True):
            cells = counted.cells(keys_of(layer.axes, self.axes, codes))
            rows = cells, left_out.codes, left_out.weights
            fill_ratios(
                *rows, counted.counts, shares, ratios, np.array(layer.ancestors, int), layer.strength, own
            )
        return np.log(ratios, out=ratios)


_SLACK = 1e-6  # days, so that rounding cannot put the latest time after itself


def shares_of(totals: Array) -> Array:
    """Of the classes, with half a row each so that none is 0."""
    return (totals + 0.5) / (totals + 0.5).sum()


def keys_of(members: Sequence[int], axes: Sequence[Axis], codes: Sequence[Array]) -> Array:
    """Each row's cell as one number, with a digit for each member axis. Negative for no cell."""
    keys = codes[members[0]]
    for a in members[1:]:
        keys = np.where(codes[a] < 0, -1, keys * axes[a].size + codes[a])
    return keys


@kernel
def fill_ratios(
    cells: Array,
    codes: Array,
    weights: Array,
    counts: Array,
    shares: Array,
    earlier: Array,
    ancestors: Array,
    strength: float,
    ratios: Array,
) -> None:
    """One layer's rows x classes, from layers x rows x classes. A row's weight is taken out of its cell."""
    for i in range(len(cells)):
        scale, size = 0.0, strength - weights[i]
        for k in range(len(shares) if cells[i] >= 0 else 0):
            ratios[i, k] = shares[k]
            for up in ancestors:
                ratios[i, k] *= earlier[up, i, k]
            scale, size = scale + ratios[i, k], size + counts[cells[i], k]
        for k in range(len(shares)):
            if cells[i] < 0:
                ratios[i, k] = 1.0
            else:
                count = max(counts[cells[i], k] - (weights[i] if k == codes[i] else 0.0), 0.0)
                ratios[i, k] = (count * scale / ratios[i, k] + strength) / max(size, strength)
