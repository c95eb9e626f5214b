"""A few weighted completions of each row, which stand for all that its unknown values may be.

The classes get draws by the square roots of their chances, so that a rare one is not missed, and the weights
undo that. Nothing depends on the other rows.
"""

from functools import lru_cache

import numpy as np

from minrisk.compute.jit import Array, kernel
from minrisk.models.unknown.completions import CompletionsTerm
from minrisk.models.unknown.conditioning import WANTED, cell_masses, condition, factor, weigh_classes
from minrisk.models.unknown.dependence import N_POWERS, Dependence, coordinates_of


def drawn(
    term: CompletionsTerm, lines: Array, cells: Array, n_draws: int, shifts: Array
) -> tuple[Array, Array]:
    """(Columns x rows x draws of cells, rows x draws of weights), from columns x rows of int32 `cells`.

    WANTED cells are drawn. A row's weights add up to 1, and some may be 0. `lines` are `term.lines_for` the
    model. `shifts` has a number in [0, 1) for each row, which moves its draws within their strata.
    """
    model, is_lacking = term.dependence, cells < 0
    coordinates = coordinates_of(cells, model.starts, model.places, model.firsts)
    own_lines = lines[np.vstack([is_lacking[term.keys], np.ones(cells.shape[1], bool)]).argmax(axis=0)]
    # Rows with one pattern of gaps share a factorisation if they are neighbours.
    order = np.lexsort(np.packbits(is_lacking, axis=0))
    draws = cells.clip(0).astype(np.uint8)[:, :, None].repeat(n_draws, axis=2)
    weights, strata = np.zeros((cells.shape[1], n_draws)), _strata(len(cells), n_draws)
    _draw(model, np.ascontiguousarray(cells.T), coordinates, order, own_lines, strata, shifts, draws, weights)
    return draws, weights


@lru_cache(maxsize=16)
def _strata(n_columns: int, n_draws: int) -> Array:
    """[n - 1, j, :n] is a Latin hypercube of n draws: an order of 0 to n - 1 for column j, plus fractions."""
    strata = np.zeros((n_draws, n_columns, n_draws))
    for n in range(1, n_draws + 1):
        keys = np.random.RandomState(n).random_sample((n_columns, n + 1))  # whose stream never changes
        strata[n - 1, :, :n] = keys[:, 1:].argsort(axis=1) + keys[:, :1]
    return strata


@kernel
def _draw(
    model: Dependence,
    cells: Array,
    coordinates: Array,
    order: Array,
    lines: Array,
    strata: Array,
    shifts: Array,
    draws: Array,
    weights: Array,
) -> None:
    n_classes, n_coordinates = model.pulls.shape
    factors, hidden = np.zeros(model.precisions.shape), np.zeros(n_coordinates, np.int64)
    whitened = np.zeros((len(factors), model.places.shape[1], model.starts[-1]))
    centres, chances = np.zeros((n_classes, n_coordinates)), np.zeros(n_classes)
    scratch, masses, evidence = np.zeros(n_coordinates), np.zeros((3, 256)), np.zeros((N_POWERS, n_classes))
    pattern, size = np.ones(cells.shape[1], np.int32), 0
    for i in order:
        is_new, n_wanted, last = False, 0, 0
        for j in range(len(pattern)):
            is_new |= pattern[j] != min(cells[i, j], 0)
            pattern[j] = min(cells[i, j], 0)
            if pattern[j] == WANTED:
                n_wanted, last = n_wanted + 1, j
        if not n_wanted:
            weights[i, 0], pattern[0] = 1, 1  # which no row has, since this one was not factored
            continue
        if is_new:
            size = factor(model, pattern, hidden, factors, whitened)
        condition(model, coordinates[i], hidden[:size], factors, scratch, centres, evidence[0])
        roots = weigh_classes(model, cells[i], lines[i], evidence, chances)
        if n_wanted == 1:
            _stratify(model, last, whitened, centres, size, chances, masses, draws[last, i], weights[i])
        else:
            reached, done = 0.0, 0
            for k in range(n_classes):
                reached += np.sqrt(chances[k]) / roots
                n = min(int(reached * weights.shape[1] + 0.5), weights.shape[1]) - done
                m = min(k, len(factors) - 1)
                for s in range(n):
                    for a in range(size):
                        scratch[a] = centres[k, a]
                    gaussian = model.tilts[k], factors[m], whitened[m], scratch[:size]
                    levels = strata[n - 1, :, s], shifts[i], n
                    _complete(model, pattern, gaussian, levels, masses[0], draws[:, i, done + s])
                    weights[i, done + s] = chances[k] / n
                done += n
        total = weights[i].sum()
        for s in range(weights.shape[1]):
            weights[i, s] /= total


@kernel
def _complete(
    model: Dependence,
    pattern: Array,
    gaussian: tuple[Array, Array, Array, Array],
    levels: tuple[Array, float, int],
    masses: Array,
    draw: Array,
) -> None:
    """One draw of the wanted columns within one class, each given those after it."""
    (tilts, lower, whitened, centre), (strata, shift, n_strata) = gaussian, levels
    first = len(centre)
    for j in range(len(pattern) - 1, -1, -1):
        if pattern[j] == WANTED:
            start, width = model.starts[j], model.firsts[j + 1] - model.firsts[j]
            first -= width
            own = masses[: model.starts[j + 1] - start]
            total = cell_masses(tilts, whitened, start, centre[first : first + width], own)
            moved = strata[j] + shift
            level = total * (int(strata[j]) + moved - int(moved)) / n_strata
            cell, reached = 0, own[0]
            while reached <= level and cell < len(own) - 1:
                cell += 1
                reached += own[cell]
            draw[j] = cell
            for a in range(width):
                place = model.places[start + cell, a]
                if place != 0:
                    for b in range(first):
                        centre[b] -= lower[first + a, b] * place


@kernel
def _stratify(
    model: Dependence,
    j: int,
    whitened: Array,
    centres: Array,
    size: int,
    chances: Array,
    masses: Array,
    draws: Array,
    weights: Array,
) -> None:
    """A lone column needs no chance. Each cell is a completion, or else each run of cells has its median.

    Runs end where the evidence jumps, as at a clinical threshold, since no median could stand for both sides.
    """
    start, width = model.starts[j], model.firsts[j + 1] - model.firsts[j]
    n_cells = model.starts[j + 1] - start
    own, mixed, evened = masses[0, :n_cells], masses[1, :n_cells], masses[2, :n_cells]
    mixed[:], evened[:] = 0, 0
    for k in range(len(chances)):
        if chances[k] > 1e-9:
            white = whitened[min(k, len(whitened) - 1)]
            total = cell_masses(model.tilts[k], white, start, centres[k, size - width : size], own)
            for v in range(n_cells):
                mixed[v] += own[v] * (chances[k] / total)
                evened[v] += own[v] * (np.sqrt(chances[k]) / total)
    hurdles = own
    hurdles[:2] = 0
    for v in range(2, n_cells):
        hurdles[v] = model.jumps[start + v] ** 2 * np.sqrt(min(evened[v - 1], evened[v]))
    scale = evened.sum() / (hurdles.sum() + 1e-300)
    for v in range(n_cells):
        hurdles[v] *= scale
    v, left = 0, evened.sum() + hurdles.sum()
    for s in range(len(weights)):
        while v < n_cells and mixed[v] == 0:
            v += 1
        if v == n_cells:
            break
        left -= hurdles[v]
        first, taken, fair, to_come = v, evened[v], left / (len(weights) - s), len(weights) - s - 1
        weights[s] = mixed[v]
        v += 1
        # A gap is no neighbour of the lowest value, so it stays alone.
        while first and n_cells - v > to_come and (taken + hurdles[v] + evened[v] / 2 < fair or not to_come):
            taken, weights[s] = taken + hurdles[v] + evened[v], weights[s] + mixed[v]
            v += 1
        left, below = left - taken, mixed[first]
        while below < weights[s] / 2 and first < v - 1:
            first += 1
            below += mixed[first]
        draws[s] = first
