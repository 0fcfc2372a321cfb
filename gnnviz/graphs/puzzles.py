"""Seeded graphs whose right answer is known, to test attention and explanations against."""

from itertools import permutations

import networkx as nx
import numpy as np
import scipy.sparse as sp

from gnnviz.graphs.graph import UNLABELLED, Graph, Labels, Split

WORDS = "ABCDEF"
MOST_NAMED_DEGREE = 8
_ROLES = {"Base": [], "Floor": [0, 1], "Eave": [2, 3], "Roof": [4]}  # nodes of NetworkX's house


def dictionary_lookup(dictionaries: int, seed: int) -> Graph:
    """The task of Brody et al. (2022). A key holds a word and a value, and a query holds a word alone.

    In each dictionary every query is joined to every key, and its class is the value of the key with its word.
    No two dictionaries are alike, and each lies in one part of the split, so answers cannot be learnt by heart.
    Nodes come a dictionary at a time: its queries and then its keys, both in the order of `WORDS`.
    """
    size, places = len(WORDS), np.arange(len(WORDS))
    values = np.random.default_rng(seed).permutation(list(permutations(places)))[:dictionaries]
    queries = 2 * size * np.arange(dictionaries)[:, None] + places
    keys, count = queries + size, 2 * size * dictionaries
    edges = np.stack(np.broadcast_arrays(keys[:, :, None], queries[:, None, :]), axis=-1)
    features, classes = np.zeros((count, 2 * size)), np.full(count, UNLABELLED)
    features[queries, places] = features[keys, places] = features[keys, size + values] = 1
    classes[queries] = values
    is_key = np.arange(count) // size % 2
    row, column = np.divmod(np.arange(count) // (2 * size), int(np.ceil(np.sqrt(dictionaries))))
    parts = np.split(queries, [dictionaries * 3 // 5, dictionaries * 4 // 5])
    return Graph.from_edges(
        [f"{kind} {word}{index}" for index in range(dictionaries) for kind in ("query", "key") for word in WORDS],
        edges,
        features=sp.csr_array(features),
        feature_names=(*(f"word {word}" for word in WORDS), *(f"value {place + 1}" for place in places)),
        labels=Labels(classes, tuple(f"Value {place + 1}" for place in places)),
        node_types=Labels(is_key, ("Query", "Key")),
        split=Split(*(part.ravel() for part in parts)),
        positions=np.column_stack([(size + 2) * column + np.arange(count) % size, 3 * is_key - 6 * row]).astype(float),
    )


def planted_houses(houses: int, seed: int) -> Graph:
    """After BA-Shapes (Ying et al., 2019): houses of five nodes, each tied by its floor to a scale-free base.

    For every two houses, a stray edge also leads to the base.
    A node's class is its place in a house, and its features are its degree. The base comes first.
    """
    rng, base, house = np.random.default_rng(seed), 3 * houses, nx.house_graph()
    firsts = base + len(house) * np.arange(houses)
    walls = (firsts[:, None, None] + np.array(house.edges)).reshape(-1, 2)
    ties = np.column_stack([firsts, rng.integers(base, size=houses)])
    strays = rng.integers([base, 0], [firsts[-1] + len(house), base], (houses // 2, 2))
    edges = np.unique(np.vstack([nx.barabasi_albert_graph(base, 2, seed).edges, walls, ties, strays]), axis=0)
    roles = np.zeros(len(house), int)
    for role, nodes in enumerate(_ROLES.values()):
        roles[nodes] = role
    degree = np.clip(np.bincount(edges.ravel()), 2, MOST_NAMED_DEGREE)
    return Graph.from_edges(
        len(degree),
        edges,
        features=sp.csr_array(np.eye(MOST_NAMED_DEGREE - 1)[degree - 2]),
        feature_names=(*(f"degree {count}" for count in range(2, MOST_NAMED_DEGREE)), f"degree {MOST_NAMED_DEGREE}+"),
        labels=Labels(np.r_[np.zeros(base, int), np.tile(roles, houses)], tuple(_ROLES)),
    )
