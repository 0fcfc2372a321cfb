"""From eigenvectors, through filters, to the GCN layer and the filters that a model learns."""

import streamlit as st

from gnnviz.spectral.spectra import LAPLACIANS, LARGEST_FULL
from gnnviz.ui.boxes import group
from gnnviz.ui.choosing import choose_node, choose_run, why_no_run
from gnnviz.ui.frame import heading, sidebar
from gnnviz.ui.inputs import Inputs
from gnnviz.ui.spectral.chebyshev import show_chebyshev
from gnnviz.ui.spectral.common import EXACT_AT_ONCE
from gnnviz.ui.spectral.cut import show_cut
from gnnviz.ui.spectral.derivation import show_derivation
from gnnviz.ui.spectral.eigenvectors import show_eigenvectors
from gnnviz.ui.spectral.filtering import show_filter
from gnnviz.ui.spectral.fourier import show_fourier
from gnnviz.ui.spectral.learning import show_learning
from gnnviz.ui.spectral.responses import choose_filter
from gnnviz.ui.spectral.signals import choose_signal
from gnnviz.ui.state import visit
from gnnviz.ui.text import aside, formula
from gnnviz.ui.views.overview import show_overview
from gnnviz.ui.widgets import pills, switch

VIEWS = ["Eigenvectors", "Cut", "Fourier", "Filter", "Chebyshev", "Derivation", "Learn"]

state = visit()
with heading("Spectrum", "A graph has frequencies, and a GNN layer filters them."):
    transport = group()
    view = switch("View", VIEWS, "view")
graph = state.shown.undirected
# The spectral CNN has to wait for eigenvectors.
learners = ["spectral", "cheb"] if state.graph.num_nodes <= EXACT_AT_ONCE else ["cheb", "spectral"]

if view in ("Eigenvectors", "Cut"):
    with sidebar():
        kind = pills("laplacian", "Laplacian", LAPLACIANS, "L_sym")
        partial = view == "Eigenvectors" and graph.num_nodes > LARGEST_FULL
        highest = partial and pills("spectrum:end", "Eigenvalues", ["Lowest", "Highest"], "Lowest") == "Highest"
        formula(r"L\,u = \lambda\,u")
        if view == "Cut":
            aside("Conductance is the weight that crosses the cut, over the total degree of the lighter side.")
            aside("Edits here are an experiment: the other views keep the graph as it was.")
            if graph.signed:
                aside("The cut counts negative weights by their size.")
        else:
            aside("u and −u are the same eigenvector, so its largest entry is always drawn positive.")
    show_cut(graph, kind) if view == "Cut" else show_eigenvectors(graph, kind, highest)
elif view == "Fourier":
    with sidebar():
        signal = choose_signal(graph, inputs := Inputs(graph))
        formula(r"\hat x = U^\top x \qquad x_k = \sum_{i \le k} \hat x_i u_i")
    show_fourier(graph, signal, inputs)
elif view == "Filter":
    with sidebar():
        choice = choose_filter(inputs := Inputs(graph), "filter", "Filter", "low")
        signal = choose_signal(graph, inputs)
        formula("y = P^k x" if choice.renormalised else r"y = U g(\Lambda) U^\top x")
    show_filter(graph, signal, choice, inputs)
elif view == "Chebyshev":
    with sidebar():
        choice = choose_filter(inputs := Inputs(graph), "chebyshev:target", "Target", "cutoff", ("chebyshev", "gcn"))
        focus = choose_node()
        formula(r"y = \sum_{k=0}^{K} \theta_k T_k(L_{sym} - I)\,x")
    show_chebyshev(graph, choice, inputs, focus)
elif view == "Derivation":
    with sidebar():
        focus = choose_node()
        aside(
            "A signal x is a number on each node. Here L is L_sym: its eigenvectors U are the graph's waves, and its "
            "eigenvalues λ their frequencies."
        )
        aside("Each step gives up some freedom for a cheaper, more local layer, and the last one is GCN's:")
        formula(r"H' = \sigma(\tilde D^{-1/2} \tilde A \tilde D^{-1/2} H W)")
    show_derivation(graph, focus)
elif chosen := choose_run("spectrum", state.graph, learners, transport, crowded=True):
    st.html("<style>.heading span { display: none }</style>")  # the buttons need the sentence's room
    with chosen.controls:
        aside("A gain far from 0 at low λ blends neighbours. At high λ, it sets them against each other.")
    show_learning(state.graph, state.member, chosen.live, chosen.status)
else:
    show_overview(state.graph, state.member, why_no_run("spectrum", state.graph))

with sidebar():
    if state.shown.directed:
        aside("Spectra ignore direction: each pair keeps its stronger edge.")
    if graph.signed:
        aside("Some weights are negative, so degrees add up their magnitudes.")
