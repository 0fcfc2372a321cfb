"""Where to draw each node. Points are complex numbers here, and an edge is about one unit long."""

from functools import lru_cache

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import minimum_spanning_tree, shortest_path

from gnnviz.graphs.cells import cells, membership
from gnnviz.graphs.graph import Graph
from gnnviz.graphs.statistics import components

SMALL = 130
PIVOTS = 30
STEPS = 350
# Pulls along an edge, over all steps. A graph that would need more is laid out as CELLS groups first.
MOST_PULLS, CELLS, CELL_LINKS = 35_000_000, 2000, 8
MOST_SHAPED = 1000  # components. The smaller ones after them are drawn as rings.


def layout(graph: Graph) -> np.ndarray:
    """An (n, 2) array: the graph's own positions, or a deterministic layout."""
    return _computed(graph) if graph.positions is None else graph.positions


@lru_cache(maxsize=256)
def _computed(graph: Graph) -> np.ndarray:
    groups = components(graph)
    order = np.concatenate(groups)
    links = (graph.undirected.adjacency != 0).astype(float)
    links = links if len(groups) == 1 else links[order][:, order]
    stops = np.cumsum([len(group) for group in groups])
    pieces = [
        _lay_out(links, stop - len(group), stop) for group, stop in zip(groups[:MOST_SHAPED], stops, strict=False)
    ]
    pieces += [_ring(len(group)) for group in groups[MOST_SHAPED:]]
    points = np.empty(graph.num_nodes, complex)
    points[order] = np.concatenate(_pack(pieces))
    return np.column_stack([points.real, points.imag])


@lru_cache(maxsize=64)
def _ring(count: int) -> np.ndarray:
    return np.sqrt(count - 1) / 2 * np.exp(2j * np.pi * np.arange(count) / count)


def _lay_out(links: sp.csr_array, start: int, stop: int) -> np.ndarray:
    """One component, centred, with its long axis horizontal."""
    if stop - start <= 2:
        return np.array([0j] if stop - start == 1 else [-0.5 + 0j, 0.5])
    links = links if stop - start == links.shape[0] else links[start:stop, start:stop]
    points = _stress(links, _pivot_mds(links)) if stop - start <= SMALL else _gathered(_by_forces(links))
    points = points - points.mean()
    return points * np.exp(-0.5j * np.angle((points**2).sum()))


def _pivot_mds(links: sp.csr_array) -> np.ndarray:
    """Classical scaling of hop distances to a few pivots (Brandes and Pich, 2006)."""
    rng = np.random.default_rng(0)
    count = links.shape[0]
    squared = shortest_path(links, unweighted=True, indices=rng.permutation(count)[:PIVOTS]).T ** 2
    squared -= squared.mean(axis=0)
    squared -= squared.mean(axis=1, keepdims=True)
    axes = np.linalg.svd(squared, full_matrices=False)[0]
    points = (axes[:, 0] + 1j * axes[:, 1]) * np.sqrt(count)
    # Jitter separates twins, which every pivot sees at the same distance.
    return points + 0.02 * (rng.normal(size=count) + 1j * rng.normal(size=count))


def _stress(links: sp.csr_array, points: np.ndarray) -> np.ndarray:
    """Match drawn distances to hop distances by stress majorisation (Gansner, Koren and North, 2004)."""
    hops = shortest_path(links, unweighted=True)
    np.fill_diagonal(hops, np.inf)
    solve = np.linalg.pinv(np.diag((hops**-2).sum(axis=1)) - hops**-2, rcond=1e-9, hermitian=True)
    for _ in range(300):
        apart = points[:, None] - points
        previous, points = points, solve @ (apart / (hops * (abs(apart) + 1e-9))).sum(axis=1)
        if abs(points - previous).max() < 2e-3:
            break
    return points


def _by_forces(links: sp.csr_array) -> np.ndarray:
    """When there is time for few steps, they start from a layout of the graph's cells."""
    count, steps = links.shape[0], max(20, MOST_PULLS // links.nnz)
    if steps >= STEPS or count < 4 * CELLS:
        return _forces(links, 2 * _pivot_mds(links), min(steps, STEPS))
    cell = cells(links, CELLS)
    if cell.max() < SMALL:  # a hub has gathered nearly all
        return _forces(links, 2 * _pivot_mds(links), steps)
    members, rng = membership(cell), np.random.default_rng(0)
    coarse = _main_links(sp.csr_array(members.T) @ (links @ members))
    start = _forces(coarse, 2 * _pivot_mds(coarse), STEPS)[cell]
    return _forces(links, start + 0.3 * (rng.normal(size=count) + 1j * rng.normal(size=count)), steps // 2)


def _main_links(between: sp.csr_array) -> sp.csr_array:
    """Each cell's strongest links for the size of their ends, and a spanning tree that keeps the whole connected."""
    size = between.sum(axis=1)
    weakness = np.divide(np.outer(size, size) ** 0.5, table := between.toarray(), out=0 * table, where=table > 0)
    np.fill_diagonal(weakness, 0)
    limit = np.partition(np.where(weakness > 0, weakness, np.inf), CELL_LINKS, axis=1)[:, [CELL_LINKS]]
    kept = sp.csr_array((weakness > 0) & (weakness < limit)) + minimum_spanning_tree(sp.csr_array(weakness))
    return sp.csr_array(kept + kept.T != 0).astype(float)


def _forces(links: sp.csr_array, points: np.ndarray, steps: int, samples: int = 6) -> np.ndarray:
    """Edges attract and sampled pairs repel, both through a Cauchy kernel, which draws communities apart.

    Each step costs one pass over the edges and `samples` over the nodes.
    """
    rng = np.random.default_rng(0)
    count = len(points)
    degree = np.diff(links.indptr)
    points = points.astype(np.complex64)
    for rate in np.linspace(1, 0, steps, endpoint=False).tolist():
        along = points[links.indices] - np.repeat(points, degree)
        pull = np.add.reduceat(along * (1 / (1 + 0.3 * abs(along) ** 2)), links.indptr[:-1]) / degree
        shuffled = points[rng.permutation(count)]
        away = points - np.stack([np.roll(shuffled, shift) for shift in range(samples)])
        squared = abs(away) ** 2
        push = (away * (1 / ((0.05 + squared) * (1 + 0.3 * squared)))).sum(axis=0)
        points += rate * (0.9 * pull + 0.5 * push)
    return points


def _gathered(points: np.ndarray) -> np.ndarray:
    """Draw far tendrils in, and let the area grow with the nodes, as that of the small components does."""
    points = (points - points.mean()) / (1.5 * points.std())
    return 1.2 * np.sqrt(len(points)) * np.tanh(abs(points)) * np.exp(1j * np.angle(points))


def _pack(pieces: list[np.ndarray]) -> list[np.ndarray]:
    """Put the first piece in the middle and the others on rings around it."""
    radii = [abs(piece).max() + 0.5 for piece in pieces]
    placed, inner = [pieces[0]], radii[0]
    while len(placed) < len(pieces):
        first = stop = len(placed)
        thickness = max(radii[first : first + 50])
        ring, used = inner + thickness, 0.0
        while stop < len(pieces) and (stop == first or used + radii[stop] <= 3 * ring):
            used += radii[stop]
            stop += 1
        spans = np.array(radii[first:stop])
        angles = 2 * np.pi * (np.cumsum(spans) - spans / 2 - spans[0] / 2) / used
        placed += [piece + ring * np.exp(1j * at) for piece, at in zip(pieces[first:stop], angles, strict=True)]
        inner = ring + spans.max()
    return placed
