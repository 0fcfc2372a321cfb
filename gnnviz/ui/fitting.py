"""Telling a visitor that a run will not fit, and offering a sampler."""

import math

import streamlit as st

from gnnviz.errors import InputError
from gnnviz.graphs.graph import Graph
from gnnviz.training.fitting import Misfit, misfit, sampled_offer
from gnnviz.training.settings import SAMPLER_TITLES
from gnnviz.training.spec import Spec
from gnnviz.ui.orders import order_training
from gnnviz.ui.state import visit
from gnnviz.ui.text import notice


def problem_with(graph: Graph, spec: Spec) -> Misfit | None:
    """A run that a worker has taken up holds its memory already. If that worker found too little, it said so."""
    run = next((live.run for live in visit().runs.on(graph) if live.run.spec == spec), None)
    if run and run.lacked_memory:
        return Misfit("", sampled_offer(graph, spec, math.inf) if spec.sampler == "none" else None)
    try:
        return None if run else misfit(graph, spec)
    except InputError as error:
        return Misfit(str(error), None)


def show_problem(problem: Misfit) -> None:
    with st.container(key="misfit", horizontal=True, vertical_alignment="center"):
        if problem.reason:
            notice(problem.reason)
        if offer := problem.offer:
            label = f"Train with {SAMPLER_TITLES[offer.sampler].replace('Neighbour', 'neighbour')}"
            settings = vars(offer) | {"start": True}
            st.button(label, icon=":material/grain:", type="primary", on_click=order_training, kwargs=settings)
