"""The guide, as a dialog: it measures the graph, recommends a model and sets it up."""

from functools import partial

import streamlit as st

from gnnviz.diagnosis.guide import Measures, possible_tasks, recommend
from gnnviz.errors import InputError
from gnnviz.graphs.graph import Graph
from gnnviz.models.catalogue import MODELS
from gnnviz.training.naming import task_title
from gnnviz.ui.orders import order_training
from gnnviz.ui.text import aside, notice


@st.dialog("Which model?", width="medium")
def show_guide(graph: Graph) -> None:
    tasks = possible_tasks(graph)
    task = None
    if tasks:
        task = st.segmented_control(
            "I want to", tasks, default=tasks[0], required=True, format_func=partial(task_title, graph)
        )
    try:
        advice = recommend(graph, task)
    except InputError as problem:
        notice(str(problem))
        return
    st.html(_facts(advice.measures, advice.task))
    for place, choice in enumerate(advice.choices):
        title = MODELS[choice.model].title
        with st.container(border=True, horizontal=True, wrap=False, vertical_alignment="center"):
            st.markdown(f"**{'Also try' if place else 'Start with'} {title}.** {choice.reason}", width="stretch")
            if st.button(f"Train {title}", type="secondary" if place else "primary", width=190):
                order_training(choice.model, start=True, **choice.settings)
                st.rerun()
    for caution in advice.cautions:
        aside(caution)


def _facts(found: Measures, task: str) -> str:
    facts = {"Graphs": f"{found.graphs:,}"} if found.graphs > 1 else {}
    facts |= {
        "Nodes": f"{found.nodes:,}",
        "Edges": f"{found.edges:,}",
        "Features": "Yes" if found.has_features else "No",
    }
    if task == "node":
        facts["Labels a class"] = f"{found.labels_per_class:.0f}"
        facts["Homophily"] = "Unknown" if found.homophily is None else f"{found.homophily:.2f}".replace("-", "−")
    facts |= {"Kinds of edge": f"{max(found.relations, 1):,}", "Times": "Yes" if found.has_times else "No"}
    tiles = "".join(f"<div><dt>{name}</dt><dd>{value}</dd></div>" for name, value in facts.items())
    measured = found.homophily is not None
    how = f"Homophily is 0 by chance and 1 at most. Measured on the {found.known_edges:,} edges between training nodes."
    return f'<dl class="measures">{tiles}</dl>' + f'<p class="aside">{how}</p>' * measured
