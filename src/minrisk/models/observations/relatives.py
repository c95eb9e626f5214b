"""Near copies, such as several rows of one customer: small sets of rows far nearer each other than any other.

Some rows are compared with all. If many have such relatives, those show in which columns relatives agree and
how closely. Sorting on those columns then brings all the other relatives together.
"""

import numpy as np

from minrisk.compute.jit import Array
from minrisk.models.observations.likeness import Likeness, mixed

_NEIGHBOURS, _MOST_RELATIVES = 160, 60
_FIRST_PROBES, _PROBES, _MOST_PROBES = 32, 160, 1500
_LEAST_GAP, _LEAST_SPACING = 3.0, 5.0  # in nats, and in multiples of the spacing beyond
_LEAST_SHARE, _LEAST_AGREEMENT = 0.2, 0.9
_NEAR = 0.1  # in rank, as a share of the rows
_SORTINGS = 16


def related(likeness: Likeness, codes: Array, rate: float) -> Array | None:
    """A number for each distinct row, shared by relatives, or None if few have any.

    `rate` is the share of the table that these rows are.
    """
    if len(codes) < 30 or len(likeness.places) < 2:
        return None
    random = np.random.default_rng(0)
    # Classes are probed equally, since a rare one may be the one that was multiplied.
    sizes = np.bincount(codes)[codes]
    order = np.argsort(random.exponential(size=len(codes)) * sizes)
    found: dict[int, Array] = {}
    for wanted, share in ((_FIRST_PROBES, _LEAST_SHARE / 3), (_PROBES, _LEAST_SHARE)):
        probes = order[: min(round(wanted / rate), _MOST_PROBES)].tolist()
        found |= {row: _relatives(likeness, row, sizes[row] // 6) for row in probes[len(found) :]}
        if sum(len(own) > 0 for own in found.values()) < max(3, share * rate * len(found)):
            return None
    pairs = np.array([(row, random.choice(own)) for row, own in found.items() if len(own)]).T
    if np.mean(codes[pairs[0]] == codes[pairs[1]]) < _LEAST_AGREEMENT:
        return None
    return _joined(len(codes), *_links(likeness, pairs, random), 3 * (1 + max(map(len, found.values()))))


def _relatives(likeness: Likeness, row: int, most: int) -> Array:
    """Up to `most` of the nearest rows, before a gap in surprise that the rows beyond it make unlikely.

    Among strangers, m times the gap after the m-th nearest is about exponential, with one mean for all m.
    """
    chances = likeness.chances_from(row)
    chances[row] = np.inf
    nearest = np.argpartition(chances, count := min(_NEIGHBOURS, len(chances) // 2))[:count]
    nearest = nearest[np.argsort(chances[nearest])]
    gaps = np.diff(np.log(chances[nearest] + 1e-300))
    spacings, most = gaps * np.arange(1, count), min(most, _MOST_RELATIVES, count // 3)
    beyond = (spacings.sum() - np.cumsum(spacings)[:most]) / (len(gaps) - 1 - np.arange(most))
    is_edge = (gaps[:most] > _LEAST_GAP) & (spacings[:most] > _LEAST_SPACING * beyond)
    if not is_edge.any():
        return nearest[:0]
    nearest = nearest[: np.argmax(gaps[:most] * is_edge) + 1]
    is_near = np.abs(likeness.places[:, nearest] - likeness.places[:, [row]]) < _NEAR
    return nearest[is_near.mean(axis=0) >= 0.5]


def _links(likeness: Likeness, pairs: Array, random: np.random.Generator) -> tuple[Array, Array]:
    """2 x links of rows that are more likely relatives than not, and the log Bayes factor of each."""
    places, n_rows = likeness.places, len(likeness.keys)
    distances = np.abs(places[:, pairs[0]] - places[:, pairs[1]])
    reach = np.quantile(distances, 0.7, axis=1, keepdims=True, method="lower")
    reach = np.where(reach < _NEAR, 1.5 * reach, 0).astype(np.float32)
    kin = ((distances <= reach).sum(axis=1, keepdims=True) + 0.5) / (pairs.shape[1] + 1)
    strangers = np.minimum(2 * reach + likeness.masses, 0.999)
    if_near, if_far = np.log(kin / strangers), np.log((1 - kin) / (1 - strangers)).clip(max=0)
    worth = if_near.mean(axis=1).clip(0)
    links, factors = [], []
    for _ in range(_SORTINGS):
        keys, columns = np.zeros(n_rows, np.uint64), np.argsort(random.random(len(kin)) * (1 - kin[:, 0]))
        for j in columns[: np.searchsorted(np.cumsum(worth[columns]), np.log(n_rows)) + 1]:
            cells = np.floor(places[j] / (4 * reach[j]) + random.random()) if reach[j] else places[j]
            keys = mixed(keys, cells.astype(float).view(np.uint64))
        order = np.lexsort((random.random(n_rows), keys))
        link = np.stack([order[:-1], order[1:]])[:, keys[order[:-1]] == keys[order[1:]]]
        is_near = np.abs(places[:, link[0]] - places[:, link[1]]) <= reach
        factor = np.where(is_near, if_near[:, link[0]], if_far[:, link[0]]).sum(axis=0)
        links.append(link[:, factor > np.log(n_rows)])
        factors.append(factor[factor > np.log(n_rows)])
    return np.hstack(links), np.concatenate(factors)


def _joined(n_rows: int, links: Array, factors: Array, most: int) -> Array:
    """Connected rows. Sets of over `most` were joined by chance, and lose their weakest links."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    while True:
        graph = coo_array((np.ones(len(factors)), tuple(links)), (n_rows, n_rows))
        families = connected_components(graph, directed=False)[1]
        is_suspect = np.bincount(families)[families[links[0]]] > most
        if not is_suspect.any():
            return families
        kept = ~is_suspect | (factors > np.quantile(factors[is_suspect], 0.2))
        links, factors = links[:, kept], factors[kept]
