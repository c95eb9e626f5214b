"""Searching for fine cells that say more than the coarser ones around them."""

from collections.abc import Iterator
from itertools import combinations, pairwise
from math import prod
from typing import NamedTuple

import numpy as np

from minrisk.compute.jit import Array
from minrisk.models.plans.default.calendar import cycles_of, is_lasting, trend_of
from minrisk.statistics.keyed_counts import MOST_COUNTS, numbered, totals_by_cell
from minrisk.statistics.labels import Labels
from minrisk.tables.table import Names, Table
from minrisk.tables.values.equality import in_order
from minrisk.terms.binned.clock import DAY, HOUR, SEASON, Clock
from minrisk.terms.binned.grid import even_edges
from minrisk.terms.nested.axes import Axis
from minrisk.terms.nested.cells import Layer, NestedTerm, fill_ratios, keys_of, shares_of

_DAYS = {"3 years": 1024, "8 months": 256, "2 months": 64, "16 days": 16, "4 days": 4, "day": 1}
_MINUTES = {"6 hours": 360, "2 hours": 120, "half hour": 30, "5 minutes": 5, "minute": 1}
_SPELLS = {name: DAY * n for name, n in _DAYS.items()} | {name: 60 * n for name, n in _MINUTES.items()}
_BY_HOUR, _TREND_BINS = Clock(HOUR.name, 3600, DAY), 6
_SQUARES, _ROWS_FOR_SQUARES, _MOST_PAIRS = (16, 64, 256), 10_000, 8
_LARGE, _COARSE_BINS, _MOST_PARTNERS = 24, 6, 12
_STRENGTHS = 2.0, 8.0, 32.0, 128.0, 512.0
_MOST_JUDGED, _MOST_CANDIDATES, _MOST_LAYERS = 60_000, 150, 30  # rows x classes; layers
_LEAST_GAIN, _LEAST_SHARE = 8.0, 5e-4  # nats, and a share of the classes' entropy


class _Kept(NamedTuple):
    members: tuple[int, ...]
    ancestors: list[int]
    strength: float
    gain: float


def nested_term(
    numeric: Names, times: Names, categorical: Names, table: Table, labels: Labels
) -> NestedTerm | None:
    """Layers are tried from coarse to fine. All the rows are counted, and some are left out one at a time."""
    search = _Search(table, labels)
    candidates = search.candidates(numeric, times, categorical)[:_MOST_CANDIDATES]
    singles = [(a,) for a in sorted({a for members in candidates for a in members})]
    for members in sorted(dict.fromkeys(singles + candidates), key=search.fineness):
        search.consider(members, is_wanted=members in candidates)
    return search.term()


class _Search:
    """`within[a]` has the axes whose codes follow from those of axis a, itself among them."""

    def __init__(self, table: Table, labels: Labels) -> None:
        self.table, self.labels, self.shares = table, labels, shares_of(labels.totals)
        self.judged = np.arange(0, len(labels), 1 + len(labels) * labels.n_classes // (_MOST_JUDGED * 2))
        self.axes: list[Axis] = []
        self.codes: list[Array] = []
        self.sizes: list[int] = []
        self.within: list[set[int]] = []
        self.kept: list[_Kept] = []
        self.ratios = np.empty((0, len(self.judged), labels.n_classes))

    def candidates(self, numeric: Names, times: Names, categorical: Names) -> list[tuple[int, ...]]:
        """Spells and large categories, alone and crossed with other columns, and squares of two numbers."""
        levels = {name: self.table.categories((name,)).levels[0] for name in categorical}
        squares = list(self._squares(numeric)) if len(self.labels) >= _ROWS_FOR_SQUARES else []
        if not (times or any(len(own) > _LARGE for own in levels.values())):
            return squares
        worded = self._categories(levels)
        large = [a for a in worded if self.sizes[a] > _LARGE]
        lasting, spells = self._times(times)
        binned = [self._binned(name, _COARSE_BINS) for name in numeric[:_MOST_PARTNERS]]
        partners = sorted(worded + lasting + binned, key=lambda a: -self._judged((a,), [])[1])[
            :_MOST_PARTNERS
        ]
        alone = [(a,) for a in lasting + spells + large]
        crossed = [
            (min(a, b), max(a, b))
            for b in partners
            for a in spells + large + [a for a in lasting if self.axes[a].edges is not None]
            if self.axes[a].column != self.axes[b].column
            and a not in self.within[b]
            and b not in self.within[a]
        ]
        # Cells must be able to have a few rows.
        crossed = [pair for pair in dict.fromkeys(crossed) if self.fineness(pair)[0] < 4 * len(self.labels)]
        return alone + squares + crossed

    def fineness(self, members: tuple[int, ...]) -> tuple[int, int]:
        """About how many cells, which puts a layer after its ancestors."""
        return prod(max(self.sizes[b] for b in self.within[a]) for a in members), sum(
            len(self.within[a]) for a in members
        )

    def consider(self, members: tuple[int, ...], is_wanted: bool) -> None:
        """Keep the layer if it gains. One that is not wanted for itself stays only as an ancestor."""
        implied = set[int]().union(*(self.within[a] for a in members))
        ancestors = [n for n, earlier in enumerate(self.kept) if implied.issuperset(earlier.members)]
        strength, gain, ratios = self._judged(members, ancestors)
        entropy = -self.labels.weights[self.judged] @ np.log(self.shares)[self.labels.codes[self.judged]]
        if gain > max(_LEAST_GAIN, _LEAST_SHARE * entropy):
            if len(self.kept) == len(self.ratios):
                self.ratios = np.concatenate([self.ratios, np.empty((16, *ratios.shape))])
            self.ratios[len(self.kept)] = ratios
            self.kept.append(_Kept(members, ancestors, strength, gain * is_wanted))

    def term(self) -> NestedTerm | None:
        """The layers of most gain, and their ancestors."""
        best = sorted((n for n, own in enumerate(self.kept) if own.gain), key=lambda n: -self.kept[n].gain)
        chosen = set(best[:_MOST_LAYERS])
        for n in reversed(range(len(self.kept))):
            chosen.update(self.kept[n].ancestors if n in chosen else ())
        order = sorted(chosen)
        used = sorted({a for n in order for a in self.kept[n].members})
        layers = tuple(
            Layer(tuple(map(used.index, own.members)), tuple(map(order.index, own.ancestors)), own.strength)
            for own in (self.kept[n] for n in order)
        )
        axes = tuple(self.axes[a] for a in used)
        columns = tuple(dict.fromkeys(axis.column for axis in axes))
        return NestedTerm(columns=columns, axes=axes, layers=layers) if layers else None

    def _judged(self, members: tuple[int, ...], ancestors: list[int]) -> tuple[float, float, Array]:
        """The best strength, the log-likelihood that it adds, and the judged rows' ratios."""
        keys, cells = numbered(keys_of(members, self.axes, self.codes))
        counts, own = totals_by_cell(cells, len(keys), self.labels), self.labels[self.judged]
        rows, ups = (cells[self.judged], own.codes, own.weights), np.array(ancestors, int)
        truths, best = np.arange(len(own)) * own.n_classes + own.codes, (0.0, -np.inf, counts)
        for strength in _STRENGTHS[::-1] if counts.size <= MOST_COUNTS else ():
            ratios = np.empty(self.ratios.shape[1:])
            fill_ratios(*rows, counts, self.shares, self.ratios, ups, strength, ratios)
            if (gain := float(own.weights @ np.log(ratios.take(truths)))) <= max(best[1], 0):
                break
            best = strength, gain, ratios
        return best

    def _added(self, axis: Axis, within: set[int]) -> int:
        self.axes.append(axis)
        self.codes.append(axis.codes(self.table))
        self.sizes.append(len(numbered(self.codes[-1])[0]))
        self.within.append(within | {len(self.within)})
        return len(self.axes) - 1

    def _binned(self, name: str, bins: int, within: set[int] | None = None) -> int:
        some = self.table.numbers((name,))[self.judged, 0].astype(float)
        return self._added(Axis(name, edges=even_edges(some, np.ones(len(some)), bins)), within or set())

    def _categories(self, levels: dict[str, list]) -> list[int]:
        """A large category's kind is a smaller one that nine in ten of its rows agree on."""
        worded: list[int] = []
        for name in sorted(levels, key=lambda name: len(levels[name])):
            a = self._added(Axis(name, (None, *in_order(set(levels[name]) - {None}))), set())
            for b in worded if self.sizes[a] > _LARGE else ():
                kinds = np.empty(self.axes[a].size, np.int64)
                kinds[self.codes[a]] = self.codes[b]
                strays = np.count_nonzero(kinds[self.codes[a]] != self.codes[b])
                chance = 1 - ((np.bincount(self.codes[b]) / len(self.labels)) ** 2).sum()
                self.within[a] |= {b} if strays < 0.1 * chance * (len(self.labels) - self.sizes[a]) else set()
            worded.append(a)
        return worded

    def _times(self, times: Names) -> tuple[list[int], list[int]]:
        """What lasts, which is the cycles and the trend, and spells down to those that have a few rows.

        Spells are shrunk toward what lasts, so that they take nothing from it that later dates would miss.
        """
        lasting, spells = list[int](), list[int]()
        for name in times:
            days = Axis(name).numbers(self.table)
            some, first = days[self.judged], np.fmin.reduce(days, initial=1e9)
            cycles = {
                self._added(Axis(name, clock=_BY_HOUR if c == HOUR else c), set()): c for c in cycles_of(some)
            }
            coarser, longest = (
                {a for a, cycle in cycles.items() if cycle == SEASON},
                np.fmax.reduce(days, initial=first) - first,
            )
            lasting += cycles
            if (trend := trend_of(days, self.labels.weights, _TREND_BINS)) and is_lasting(days, self.labels):
                lasting.append(self._added(Axis(name, edges=trend[1], clock=trend[0]), coarser))
                coarser, longest = self.within[-1], longest / _TREND_BINS
            n_cells = 1
            for spell, step in ((spell, step) for spell, step in _SPELLS.items() if step <= longest * DAY):
                cycled = {a for a, cycle in cycles.items() if 4 * step <= cycle.period}
                shift = (1 - int(first // 4096)) * 4096 * DAY if step >= DAY else (64 - int(first)) * DAY
                a = self._added(Axis(name, clock=Clock(spell, step, shift=shift)), coarser | cycled)
                if self.sizes[a] == n_cells > 1 or 2 * self.sizes[a] > len(days):
                    break
                coarser, n_cells = self.within[a], self.sizes[a]
                spells.append(a)
        return lasting, spells

    def _squares(self, numeric: Names) -> Iterator[tuple[int, ...]]:
        """Of neighbouring columns of many values, as latitude and longitude are."""
        some = self.table.rows(self.judged[:: 1 + len(self.judged) // 2000])
        fine = [
            name
            for name in self.table.names
            if name in numeric and len(np.unique(some.numbers((name,)))) > 200
        ]
        scales: dict[str, list[int]] = {name: [] for name in fine}
        for pair in list(combinations(fine, 2) if len(fine) <= 4 else pairwise(fine))[:_MOST_PAIRS]:
            for name in pair:
                for bins in _SQUARES[len(scales[name]) :]:
                    scales[name].append(self._binned(name, bins, set(scales[name])))
            yield from zip(*(scales[name] for name in pair), strict=True)
