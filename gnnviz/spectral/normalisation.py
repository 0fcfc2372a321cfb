"""The steps from A to GCN's operator P, as taken here and as taken by PyG."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from gnnviz.spectral.matrices import degrees, propagator, with_loops


class Steps(NamedTuple):
    adjacency: sp.csr_array
    looped: sp.csr_array
    degree: sp.csr_array
    scale: sp.csr_array
    operator: sp.csr_array


def our_steps(adjacency: sp.csr_array) -> Steps:
    looped = with_loops(adjacency)
    degree = degrees(looped.T)
    return Steps(adjacency, looped, _diagonal(degree), _diagonal(degree**-0.5), propagator(adjacency))


def pygs_steps(adjacency: sp.csr_array) -> Steps:
    """The last is `gcn_norm` itself, and those before it are the calls that it makes. This imports torch."""
    import torch
    from torch_geometric.nn.conv.gcn_conv import gcn_norm
    from torch_geometric.utils import add_remaining_self_loops, from_scipy_sparse_matrix, scatter

    def as_matrix(edges: torch.Tensor, weights: torch.Tensor) -> sp.csr_array:
        return sp.csr_array((weights.numpy(), tuple(edges.numpy())), shape=adjacency.shape)

    count = adjacency.shape[0]
    listed = from_scipy_sparse_matrix(adjacency.astype(float))
    edges, weights = add_remaining_self_loops(*listed, 1.0, count)
    degree = scatter(weights, edges[1], dim_size=count, reduce="sum")
    scale = degree.pow(-0.5).masked_fill(degree == 0, 0)
    diagonals = _diagonal(degree.numpy()), _diagonal(scale.numpy())
    return Steps(as_matrix(*listed), as_matrix(edges, weights), *diagonals, as_matrix(*gcn_norm(*listed, count)))


def largest_difference(ours: sp.csr_array, theirs: sp.csr_array) -> float:
    """Relative to our largest entry. NaN if theirs has an undefined one."""
    return float(abs((ours - theirs).data).max(initial=0) / (abs(ours.data).max(initial=0) or 1))


def _diagonal(values: np.ndarray) -> sp.csr_array:
    return sp.diags_array(values, format="csr")
