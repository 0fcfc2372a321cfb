"""The graphs that need no file and no network, with their adjustable settings."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

from gnnviz.errors import InputError, require_number, require_whole
from gnnviz.graphs import classics, generators, puzzles, shapes
from gnnviz.graphs.campus import campus
from gnnviz.graphs.graph import Graph


class Knob(NamedTuple):
    """A setting of a generator. It takes whole numbers when its default is one."""

    label: str
    low: float
    default: float
    high: float


@dataclass(frozen=True)
class BuiltIn:
    title: str
    about: str
    build: Callable[..., Graph]
    knobs: dict[str, Knob] = field(default_factory=dict)


SEED = Knob("Seed", 0, 0, 99)
BUILT_IN = {
    "karate": BuiltIn(
        "Karate club", "Friendships in a club that later split into two factions (Zachary, 1977).", classics.karate
    ),
    "les-miserables": BuiltIn(
        "Les Misérables",
        "Characters of Hugo's novel, joined by how often they appear together (Knuth, 1993).",
        classics.les_miserables,
    ),
    "digits": BuiltIn(
        "Digits",
        "Handwritten digits (Alpaydin and Kaynak, 1998), each joined to the images most like it.",
        classics.digits,
        {"neighbours": Knob("Nearest neighbours", 1, 5, 20)},
    ),
    "block-model": BuiltIn(
        "Block model",
        "Random blocks with noisy features. Homophily is the share of edges that stay inside a block.",
        generators.block_model,
        {
            "homophily": Knob("Homophily", 0.0, 0.9, 1.0),
            "degree": Knob("Density (mean degree)", 1, 8, 40),
            "blocks": Knob("Blocks", 2, 4, 8),
            "size": Knob("Nodes per block", 5, 75, 250),
            "seed": SEED,
        },
    ),
    "large": BuiltIn(
        "Large network",
        "Circles, hubs and eight classes with noisy features, up to 200,000 nodes and 2 million edges.",
        generators.large_network,
        {
            "thousands": Knob("Thousands of nodes", 1, 20, 200),
            "degree": Knob("Density (mean degree)", 2, 20, 20),
            "seed": SEED,
        },
    ),
    "motifs": BuiltIn(
        "Motifs",
        "A set of graphs to classify: random trees grown from a house, a ring or a clique.",
        generators.motif_set,
        {"graphs": Knob("Graphs", 30, 240, 900), "seed": SEED},
    ),
    "alkanes": BuiltIn(
        "Alkanes",
        "A set of graphs with a number to predict: carbon skeletons, and the mean distance between their atoms.",
        generators.alkanes,
        {"graphs": Knob("Graphs", 30, 300, 900), "seed": SEED},
    ),
    "trade": BuiltIn(
        "Trade",
        "Four kinds of edge. Who deals with whom says nothing about a firm, but the kind of each deal does.",
        generators.trade,
        {"firms": Knob("Firms", 20, 200, 1000), "seed": SEED},
    ),
    "campus": BuiltIn(
        "Campus",
        "Messages with times, over a term. Students keep arriving, and mostly meet the friends of their friends.",
        campus,
        {"students": Knob("Students", 30, 150, 600), "seed": SEED},
    ),
    "houses": BuiltIn(
        "Houses",
        "Houses of five nodes planted on a scale-free graph. A good explanation finds the house (Ying et al., 2019).",
        puzzles.planted_houses,
        {"houses": Knob("Houses", 3, 20, 80), "seed": SEED},
    ),
    "dictionary": BuiltIn(
        "Dictionary look-up",
        "Each query must fetch the value of the key with its word: GATv2 can, GAT cannot (Brody et al., 2022).",
        puzzles.dictionary_lookup,
        {"dictionaries": Knob("Dictionaries", 5, 80, 300), "seed": SEED},
    ),
    "path": BuiltIn(
        "Path",
        "Nodes in a row. Its eigenvectors are the cosine waves of signal processing.",
        shapes.path,
        {"nodes": Knob("Nodes", 2, 12, 200)},
    ),
    "cycle": BuiltIn(
        "Cycle",
        "A ring. Its eigenvectors are the sines and cosines of the ordinary Fourier transform.",
        shapes.cycle,
        {"nodes": Knob("Nodes", 3, 12, 200)},
    ),
    "grid": BuiltIn(
        "Grid",
        "The graph of an image: each pixel is joined to the pixels beside it.",
        shapes.grid,
        {"side": Knob("Side", 2, 10, 40)},
    ),
    "star": BuiltIn(
        "Star", "One hub, through which every message must pass.", shapes.star, {"leaves": Knob("Leaves", 2, 8, 200)}
    ),
    "barbell": BuiltIn(
        "Barbell",
        "Two cliques and a thin bridge: information mixes fast inside a bell and slowly between them.",
        shapes.barbell,
        {"bell": Knob("Nodes per bell", 3, 6, 40), "bridge": Knob("Nodes on the bridge", 0, 2, 20)},
    ),
    "tree": BuiltIn(
        "Tree",
        "No cycles: the number of nodes within reach multiplies with every hop.",
        shapes.tree,
        {"branches": Knob("Branches", 2, 2, 4), "depth": Knob("Depth", 1, 4, 5)},
    ),
}


@lru_cache(maxsize=32, typed=True)
def built_in(name: str, **settings: float) -> Graph:
    entry = BUILT_IN[name]
    if unknown := settings.keys() - entry.knobs.keys():
        raise InputError(f"{name} has no setting {min(unknown)!r}. It takes: {', '.join(entry.knobs) or 'none'}.")
    chosen = {key: settings.get(key, knob.default) for key, knob in entry.knobs.items()}
    for key, knob in entry.knobs.items():
        if isinstance(knob.default, int):
            require_whole(key, chosen[key], int(knob.low), int(knob.high))
        else:
            require_number(key, chosen[key], knob.low, knob.high)
    return replace(entry.build(**chosen), title=entry.title)
