"""A layer's attention at an epoch that the run has no snapshot of."""

from itertools import islice

import numpy as np

from gnnviz.models.dropout import Dropout
from gnnviz.training.inspection import Inspection


def attention(inspection: Inspection, layer: int) -> np.ndarray:
    weights = next(islice(inspection.model.trace(inspection.batch, Dropout()), layer, None)).attention
    assert weights is not None
    return weights.float().numpy()
