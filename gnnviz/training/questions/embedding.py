"""What a network makes of each node, or of each graph of a set."""

from copy import copy
from itertools import islice

import numpy as np
import torch

from gnnviz.errors import InputError
from gnnviz.models.dropout import Dropout
from gnnviz.models.sparse import SparseMatrix
from gnnviz.training.inspection import Inspection
from gnnviz.training.tasks import Task


@torch.no_grad()
def rows_at(inspection: Inspection, layer: int | None, epoch: int) -> tuple[np.ndarray, np.ndarray | None]:
    """The states after `layer` layers, summed over each graph of a set, or for None the model's own embedding.

    With them come the predictions, where the task makes one for each row. How it does may depend on `epoch`.
    """
    network, model, batch = inspection.network, inspection.model, inspection.batch
    assert isinstance(network, Task)  # it has been trained
    task = copy(network)  # the inspection is shared
    task.epoch = epoch
    predictions, rows = task.read(task.evaluate())
    if layer is not None:
        state = next(islice(model.trace(batch, Dropout()), layer - 1, None)).state if layer else batch.x
        rows = state.to_dense() if isinstance(state, SparseMatrix) else state
        rows = batch.pool @ rows if batch.pool else rows
    if not rows.isfinite().all():
        raise InputError("The states of this layer have overflowed. Lower the learning rate, or use fewer layers.")
    return rows.numpy(), predictions.numpy() if network.spec.task in ("node", "graph") else None
