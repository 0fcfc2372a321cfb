"""Seeded random graphs with something to learn."""

import networkx as nx
import numpy as np
import scipy.sparse as sp

from gnnviz.graphs.graph import Graph, Labels, Members, Records

BLOCK_FEATURES = 16
LARGE_CLASSES, CIRCLE = 8, 125
TRADES = {"Maker": "buys from", "Shop": "sells to", "Bank": "borrows from", "Carrier": "ships with"}
MOTIFS = {"House": nx.house_graph(), "Ring": nx.cycle_graph(6), "Clique": nx.complete_graph(4)}


def block_model(blocks: int, size: int, homophily: float, degree: float, seed: int) -> Graph:
    """Equal blocks in which a share `homophily` of the edges stay inside a block.

    Features are unit noise, with a mean of 1 in one column for each class.
    """
    rng = np.random.default_rng(seed)
    count = blocks * size
    block = np.arange(count) // size
    pairs = np.column_stack(np.triu_indices(count, 1))
    inside = block[pairs[:, 0]] == block[pairs[:, 1]]
    pools = (pairs[inside], homophily), (pairs[~inside], 1 - homophily)
    # When a pool runs out of pairs, density gives way and homophily holds.
    total = min(count * degree / 2, *(len(pool) / share for pool, share in pools if share))
    edges = np.vstack([rng.choice(pool, round(total * share), replace=False) for pool, share in pools])
    features = rng.normal(size=(count, BLOCK_FEATURES))
    features[np.arange(count), block] += 1
    labels = Labels(block, tuple(f"Block {index + 1}" for index in range(blocks)))
    return Graph.from_edges(count, edges, features=sp.csr_array(features), labels=labels)


def motif_set(graphs: int, seed: int) -> Graph:
    """Random trees, each joined to one motif. The motif is the graph's class."""
    rng = np.random.default_rng(seed)
    motifs = list(MOTIFS.values())
    classes = np.arange(graphs) % len(motifs)
    edges: list[np.ndarray] = []
    offsets = [0]
    for kind in classes:
        motif = motifs[kind]
        grown = np.arange(len(motif), rng.integers(12, 21))
        branches = np.column_stack([rng.integers(grown), grown])
        edges.append(np.vstack([list(motif.edges), branches]) + offsets[-1])
        offsets.append(offsets[-1] + len(motif) + len(grown))
    members = Members(np.array(offsets), Labels(classes, tuple(MOTIFS)))
    return Graph.from_edges(offsets[-1], np.vstack(edges), members=members)


def alkanes(graphs: int, seed: int) -> Graph:
    """Random carbon skeletons: trees in which no atom has over four bonds. The target is their mean distance."""
    rng = np.random.default_rng(seed)
    trees = []
    for atoms in rng.integers(8, 17, graphs):
        tree, straightness = nx.empty_graph(1), rng.random()
        for atom in range(1, atoms):
            free = [other for other, bonds in tree.degree if bonds < 4]
            tree.add_edge(atom - 1 if rng.random() < straightness else int(rng.choice(free)), atom)
        trees.append(tree)
    offsets = np.cumsum([0, *map(len, trees)])
    edges = np.vstack([np.array(tree.edges) + start for tree, start in zip(trees, offsets, strict=False)])
    targets = np.array([nx.average_shortest_path_length(tree) for tree in trees])
    return Graph.from_edges(int(offsets[-1]), edges, members=Members(offsets, Labels.unknown(graphs), targets))


def trade(firms: int, seed: int) -> Graph:
    """Firms of four kinds, joined at random. Nine times in ten, an edge's relation is the one that suits its target."""
    rng = np.random.default_rng(seed)
    kind = np.arange(firms) % len(TRADES)
    ends = np.unique(rng.integers(firms, size=(3 * firms, 2)), axis=0)
    ends = ends[ends[:, 0] != ends[:, 1]]
    relation = np.where(rng.random(len(ends)) < 0.9, kind[ends[:, 1]], rng.integers(len(TRADES), size=len(ends)))
    features = rng.normal(size=(firms, 8))
    features[np.arange(firms), kind] += 1.5
    labels, records = Labels(kind, tuple(TRADES)), Records(ends, None, Labels(relation, tuple(TRADES.values())))
    return Graph.from_edges(firms, ends, directed=True, features=sp.csr_array(features), labels=labels, records=records)


def large_network(thousands: int, degree: int, seed: int) -> Graph:
    """Eight classes, each made of small circles of nodes, with a few hubs in each circle and noisy features.

    Ends are drawn for each edge, so the cost follows the edges and not the pairs.
    """
    rng = np.random.default_rng(seed)
    count = 1000 * thousands
    wanted, pairs = count * degree // 2, np.empty(0, np.int64)
    sources = np.resize(np.arange(count), wanted)
    while len(sources):
        # An edge stays in its circle, stays in its class, or goes anywhere.
        span = rng.choice([CIRCLE, count // LARGE_CLASSES, count], len(sources), p=[0.55, 0.2, 0.25])
        circle = (sources // span * span + rng.integers(span)) // CIRCLE
        targets = circle * CIRCLE + (CIRCLE * rng.random(len(sources)) ** 3).astype(int)
        drawn = np.minimum(sources, targets) * count + np.maximum(sources, targets)
        pairs = np.sort(np.concatenate([pairs, drawn[sources != targets]]), kind="stable")
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]
        sources = rng.integers(count, size=wanted - len(pairs))
    upper = sp.csr_array((np.ones(wanted), tuple(np.array(np.divmod(pairs, count), np.int32))), shape=(count, count))
    kind = np.arange(count) // (count // LARGE_CLASSES)
    features = rng.standard_normal((count, BLOCK_FEATURES), np.float32)
    features[np.arange(count), kind] += 1
    labels = Labels(kind, tuple(f"Class {index + 1}" for index in range(LARGE_CLASSES)))
    return Graph(upper + upper.T, tuple(map(str, range(count))), features=sp.csr_array(features), labels=labels)
