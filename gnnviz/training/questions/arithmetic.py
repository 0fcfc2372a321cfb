"""One node's arithmetic in one layer, beside what the layer itself computed."""

from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np
import scipy.sparse as sp

from gnnviz.analysis.arithmetic import WORKINGS, Given
from gnnviz.analysis.excerpt import Excerpt, excerpt
from gnnviz.models.dropout import Dropout
from gnnviz.training.inspection import Inspection


def calculate(inspection: Inspection, node: int, layer: int, head: int, unit: int | None) -> Excerpt:
    network, model = inspection.network, inspection.model
    inputs, outputs, states = _passage(inspection, layer)
    weights = {name: tensor.numpy() for name, tensor in model.layers[layer].state_dict().items()}
    given = Given(network.spec, network.seen.adjacency, inputs, weights, node, head)
    is_last = layer == len(model.layers) - 1 and model.classifier is None
    return excerpt(given, WORKINGS[network.spec.model](given), unit, outputs[node], None if is_last else states[node])


@lru_cache(1)  # another node, head or unit needs no new forward pass
def _passage(inspection: Inspection, layer: int) -> tuple[sp.csr_array, np.ndarray, np.ndarray]:
    """For every node: what the layer receives, what it gives, and the state that the stack makes of that."""
    network, module, outputs = inspection.network, inspection.model.layers[layer], []

    def noting(*arguments: Any) -> Any:
        step = type(module).step(module, *arguments)
        outputs.append(step.state.numpy().copy())  # before the activation overwrites it
        return step

    module.step, before, after = noting, None, None
    try:
        for step in islice(inspection.model.trace(inspection.batch, Dropout()), layer + 1):
            before, after = after, step.state.numpy()
    finally:
        del module.step
    assert after is not None
    inputs = network.features if before is None else sp.csr_array(before)
    if layer and network.spec.skip == "input":
        inputs = sp.hstack([inputs, network.features], format="csr")
    return inputs.astype(np.float64), outputs[0], after
