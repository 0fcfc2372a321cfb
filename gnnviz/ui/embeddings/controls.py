"""The Embeddings page's own settings, and the replays that a visitor has lately looked at."""

from collections.abc import Callable, Hashable

import streamlit as st

from gnnviz.analysis.replay import Replay
from gnnviz.analysis.tsne import FEWEST_POINTS, PERPLEXITY, offered_perplexities
from gnnviz.ui.choosing import choose_layer
from gnnviz.ui.embeddings.choice import Choice
from gnnviz.ui.embeddings.following import Follower, Stops
from gnnviz.ui.embeddings.items import Items
from gnnviz.ui.text import aside
from gnnviz.ui.widgets import number, select, steps

KEPT_REPLAYS = 3
FINAL, TSNE, PAIR, PCA = "Embedding", "t-SNE", "Two t-SNEs", "PCA"
SCORES = """
**Silhouette**, from −1 to 1, is how much closer a point lies to its own class than to the nearest other.

**Neighbour accuracy** is how often a point's 5 nearest (fewer, when classes are small) vote for its class. Both are
measured in the layer itself, not in the picture, and leave out the test set.

**Trustworthiness** is 1 when each point's 5 nearest in the picture are its nearest in the layer too, and about 0.5
for a random picture.
"""


def view_control(count: int) -> str:
    if count < FEWEST_POINTS:
        aside(f"t-SNE needs {FEWEST_POINTS} points, so this is PCA.")
        return PCA
    return select("embeddings:view", "View", [TSNE, *[PAIR] * (len(offered_perplexities(count)) > 1), PCA])


def layer_control(layers: int) -> int | None:
    """None is the model's own embedding, which its predictions are made from."""
    layer = choose_layer("embeddings", [*range(layers + 1), FINAL], FINAL, lambda layer: str(layer or "Input"))
    return layer if isinstance(layer, int) else None


def colour_control(items: Items) -> str:
    offered = items.colourings
    return select("embeddings:colour" + ":unlabelled" * ("Class" not in offered), "Colour by", offered, items.title)


def projection_controls(view: str, count: int) -> tuple[tuple[int | None, ...], int]:
    """A perplexity for each picture, None for PCA, and the seed."""
    if view == PCA:
        return (None,), 0
    offered = offered_perplexities(count)
    usual = min(PERPLEXITY, offered[-1])
    small = f":{usual}" * (usual < PERPLEXITY)  # so that a small graph's values do not carry over to a large one
    chosen = [steps(f"embeddings:perplexity{small}", "Perplexity", offered, usual) if len(offered) > 1 else usual]
    if view == PAIR:
        other = 5 if usual > 10 else offered[0]
        chosen.append(steps(f"embeddings:second{small}", "Perplexity on the right", offered, other))
    seed = number("embeddings:seed", "Seed of the picture", 0, 2**32 - 1, 0)
    aside("Perplexity is about how many neighbours each point keeps close.")
    return tuple(chosen), seed


def follower_for(
    subject: Hashable, items: Items, stops: Callable[[], Stops], perplexities: tuple[int | None, ...], seed: int
) -> Follower:
    """`subject` names the run and its layer."""
    kept, key = st.session_state.setdefault("replays", {}), (subject, perplexities, seed)
    kept[key] = follower = kept.pop(key, None) or Follower(Replay(items.scored_classes, perplexities, seed), stops)
    if len(kept) > KEPT_REPLAYS:
        del kept[next(iter(kept))]
    return follower


def choice_for(items: Items) -> Choice:
    if st.session_state.get("lit", Choice("")).key != items.graph.key:
        st.session_state.lit = Choice(items.graph.key)
    return st.session_state.lit
