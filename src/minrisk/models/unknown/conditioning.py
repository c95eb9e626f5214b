"""The Gaussian of a row's unknown coordinates, given its known ones. These are the steps of `drawing`.

With U the unknown coordinates and L L' their block of the precision, L' z_U = centre + standard noise. So
the last column of U can be drawn alone, and each earlier one given those after it.
"""

import numpy as np

from minrisk.compute.jit import Array, kernel
from minrisk.models.unknown.dependence import FARTHEST, N_POWERS, Dependence

WANTED, PASSED_OVER = -1, -2  # in place of a cell: to be drawn, or neither known nor drawn


@kernel
def factor(model: Dependence, cells: Array, hidden: Array, factors: Array, whitened: Array) -> int:
    """For one pattern of unknown columns, list U in `hidden`, the wanted last, and return its length.

    Fills each precision's L in `factors`, and in `whitened` (matrices x width x cells) the places of the
    wanted columns' cells times their own block of L.
    """
    size = 0
    for state in (PASSED_OVER, WANTED):
        for j in range(len(cells)):
            for a in range(model.firsts[j], model.firsts[j + 1] if cells[j] == state else 0):
                hidden[size] = a
                size += 1
    for m in range(len(factors)):
        lower = factors[m]
        for a in range(size):
            for b in range(a + 1):
                rest = model.precisions[m, hidden[a], hidden[b]]
                for c in range(b):
                    rest -= lower[a, c] * lower[b, c]
                lower[a, b] = rest / lower[b, b] if b < a else np.sqrt(max(rest, 1e-12))
        first = size
        for j in range(len(cells) - 1, -1, -1):
            width = model.firsts[j + 1] - model.firsts[j] if cells[j] == WANTED else 0
            first -= width
            for a in range(width):
                for v in range(model.starts[j], model.starts[j + 1]):
                    total = 0.0
                    for b in range(a, width):
                        total += lower[first + b, first + a] * model.places[v, b]
                    whitened[m, a, v] = total
    return size


@kernel
def condition(
    model: Dependence, z: Array, hidden: Array, factors: Array, pushed: Array, centres: Array, logs: Array
) -> None:
    """Each class's centre, and log-density of the known coordinates. `z` is 0 at the others."""
    for k in range(len(logs)):
        m = min(k, len(factors) - 1)
        if m == k:
            pushed[:] = 0
            for a in range(len(z)):
                value = z[a]
                if value != 0:
                    for b in range(len(z)):
                        pushed[b] += value * model.precisions[m, a, b]
        log = model.constants[k]
        for a in range(len(z)):
            log += (model.pulls[k, a] - 0.5 * pushed[a]) * z[a]
        for a in range(len(hidden)):
            rest = model.pulls[k, hidden[a]] - pushed[hidden[a]]
            for b in range(a):
                rest -= factors[m, a, b] * centres[k, b]
            centres[k, a] = rest / factors[m, a, a]
            log += 0.5 * centres[k, a] ** 2 - np.log(factors[m, a, a])
        logs[k] = log


@kernel
def weigh_classes(model: Dependence, cells: Array, line: Array, evidence: Array, chances: Array) -> float:
    """In proportion to P(class | known), as `calibrated` says, from the Gaussian's logs in `evidence[0]`.

    Returns the sum of their square roots.
    """
    for k in range(len(chances)):
        apart, tied = 0.0, evidence[0, k]
        for j in range(len(cells)):
            if cells[j] >= 0:
                apart += model.log_shares[k, model.starts[j] + cells[j]]
                tied += model.tilts[k, model.starts[j] + cells[j]]
        evidence[1, k], evidence[2, k], chances[k] = apart, tied, line[N_POWERS + k]
    for p in range(N_POWERS):
        largest = evidence[p].max()
        for k in range(len(chances)):
            chances[k] += line[p] * max(evidence[p, k] - largest, -FARTHEST)
    largest, roots = chances.max(), 0.0
    for k in range(len(chances)):
        chances[k] = np.exp(chances[k] - largest)
        roots += np.sqrt(chances[k])
    return roots


@kernel
def cell_masses(tilts: Array, whitened: Array, start: int, centre: Array, masses: Array) -> float:
    """In proportion to the chances of one column's cells, which begin at `start`. Returns their sum."""
    for v in range(len(masses)):
        masses[v] = tilts[start + v]
    for a in range(len(centre)):
        own, middle = whitened[a, start:], centre[a]
        for v in range(len(masses)):
            masses[v] -= 0.5 * (own[v] - middle) ** 2
    largest, total = -np.inf, 0.0
    for v in range(len(masses)):
        largest = max(largest, masses[v])
    for v in range(len(masses)):
        # (1 + x / n)^n is near enough to exp(x) for drawing, and vectorises.
        mass = max(0.0, 1 + (masses[v] - largest) / 512)
        for _ in range(9):
            mass = mass * mass if mass > 1e-100 else 0.0
        masses[v] = mass
        total += mass
    return total
