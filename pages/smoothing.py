"""What depth does to features: watch it, compare two models, or sweep many."""

from gnnviz.ui.boxes import fold, group
from gnnviz.ui.controls import why_no_spec
from gnnviz.ui.frame import heading, sidebar
from gnnviz.ui.lab.subjects import subject_controls
from gnnviz.ui.lab.sweep import show_sweep, sweep_controls
from gnnviz.ui.lab.view import show_subjects
from gnnviz.ui.state import visit
from gnnviz.ui.text import aside, prose
from gnnviz.ui.views.overview import show_overview
from gnnviz.ui.widgets import switch

FORMULAS = r"""
**Dirichlet energy** $\mathrm{tr}\,X^\top \Delta X$, with the $\Delta$ that matches the layer: $I - P$ for GCN,
$D - A$ for means and attention, $L_{sym}$ for spectral layers. None matches GGNN, R-GCN, an LSTM aggregator or pooling.

**Rayleigh quotient** is that over $\|X\|^2$ so that mere shrinking does not lower it.

**Bound** on the distance from collapse: each layer multiplies it by at most $s \lambda$, where $s$ is the largest
singular value of its weights and $\lambda$ the graph's rate (Oono and Suzuki).

**Numerical rank** $\|X\|^2 / \sigma_1^2$

**Effective rank** $\exp(-\sum p \log p)$, with $p = \sigma / \sum \sigma$

**Probe** is a logistic regression on standardised columns, fitted to the training nodes. It magnifies what is
left, so it can stay high after the picture has shrunk to a dot.
"""

state = visit()
graph = state.graph
row = heading("Over-smoothing", "A few layers bring out the classes; too many can erase them.")
with row:
    buttons = group()
    view = switch("View", ["Watch", "Compare", "Sweep"], "lab")

if view == "Sweep":
    with sidebar():
        plan = sweep_controls(graph)
    if plan:
        show_sweep(plan, buttons)
    else:
        show_overview(graph, state.member, why_no_spec(graph, state.settings.values["sweep:model"]))
else:
    with sidebar():
        if view == "Watch":
            subjects = [subject_controls("a")]
        else:
            with fold("Side A"):
                subjects = [subject_controls("a")]
            with fold("Side B", expanded=True):
                subjects.append(subject_controls("b", skip="initial"))
        with fold("How it is measured"):
            prose(FORMULAS)
        if graph.directed:
            aside("Energies use each edge in both directions.")
    show_subjects(state.shown.undirected, subjects, state.focus)
