"""Schlichtkrull et al. (2018): h'_i = W_0 h_i + Σ_r W_r mean_{j ∈ N_r(i)} h_j, where W_r may be Σ_b a_rb V_b."""

import math
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor, nn
from torch_geometric.nn import RGCNConv

from gnnviz.models.design import Design
from gnnviz.models.layer import Context, Place, Step
from gnnviz.models.relations import senders
from gnnviz.models.sparse import Features, Pattern, SparseMatrix, by_rows, entries_of, parts_of, rows_of

# Up to this many, transforming every node for every relation is quicker than picking out those that send.
FEW_RELATIONS = 8


class RGCNLayer(RGCNConv):
    """On one-hot identities, row j of W_r is used only if node j sends along r, and most nodes have few relations.
    `weight` then holds just those rows, which are listed in `used`."""

    def __init__(self, place: Place) -> None:
        relations, bases = place.ground.relations, place.design.bases
        used = None if place.depth or bases else place.ground.senders
        super().__init__(place.inputs, place.units, relations if used is None else 1, bases)
        self.num_relations, self.used = relations, used
        if used is not None:
            bound = math.sqrt(6 / (place.inputs + place.units))
            self.weight = nn.Parameter(torch.empty(len(used), place.units).uniform_(-bound, bound))
            self.register_state_dict_post_hook(_as_stock)

    @staticmethod
    def operator(adjacency: sp.csr_array, design: Design) -> sp.csr_array:
        return adjacency

    def matrices(self) -> Tensor:
        """The stock layer's `weight`."""
        if self.used is None:
            return self.weight
        full = self.weight.new_zeros(self.num_relations * self.in_channels, self.out_channels)
        full = full.index_copy(0, torch.tensor(self.used, device=full.device), self.weight)
        return full.view(self.num_relations, self.in_channels, -1)

    def step(self, x: Features, context: Context) -> Step:
        state, start = x @ self.root + self.bias, 0
        for part in parts_of(x):
            columns = slice(start, start := start + (part.pattern if isinstance(part, SparseMatrix) else part).shape[1])
            state = state.add_(self._gather(part, columns, context.graph))
        return Step(state)

    def _gather(self, x: Tensor | SparseMatrix, columns: slice, graph: SparseMatrix) -> Tensor:
        """`x` holds these `columns` of the input."""
        if isinstance(x, SparseMatrix) and not self.num_bases:
            gather, pattern, entries = graph.derived(self._by_sender, x.pattern)
            table = self.weight[:, columns].flatten(0, 1) if self.used is None else self.weight
            return gather @ (SparseMatrix(pattern, x.values.index_select(0, entries)) @ table)
        matrices = self.matrices()[:, columns]
        if self.num_bases:
            means, kinds = graph.derived(_by_basis, self.num_bases)
            gather = SparseMatrix(means.pattern, means.values * self.comp.index_select(0, kinds).flatten())
        elif self.num_relations > FEW_RELATIONS:
            gather, sources, sizes = graph.derived(_in_groups, self.num_relations)
            groups = zip(x.index_select(0, sources).split(sizes), matrices.unbind(), strict=True)  # type: ignore[union-attr]
            return gather @ torch.cat([rows @ matrix for rows, matrix in groups])
        else:
            gather = graph.derived(_by_relation, self.num_relations)
        return gather @ (x @ matrices.transpose(0, 1).flatten(1)).view(-1, self.out_channels)

    def _by_sender(self, graph: SparseMatrix, features: Pattern) -> tuple[SparseMatrix, Pattern, Tensor]:
        """Each sender's features move to the rows of `weight` for its relation, so one product transforms them all."""
        gather, kinds, sources = _senders(graph)
        counts, entries = entries_of(features.matrix, sources)
        rows = features.matrix.indices[entries] + np.repeat(kinds, counts) * features.shape[1]
        if self.used is not None:  # a sender that training never saw has no row, and sends nothing
            known = np.isin(rows, self.used)
            counts = np.bincount(np.repeat(np.arange(len(counts)), counts)[known], minlength=len(counts))
            rows, entries = np.searchsorted(self.used, rows[known]), entries[known]
        moved = by_rows(counts, rows, self.num_relations * features.shape[1] if self.used is None else len(self.used))
        return gather, graph.like(moved).pattern, graph.indices(entries)


def _as_stock(layer: RGCNLayer, state: dict[str, Any], prefix: str, _: object) -> None:
    state[f"{prefix}weight"] = layer.matrices().detach()


def _means(graph: SparseMatrix, columns: np.ndarray, width: int) -> SparseMatrix:
    """The operator with these `columns` for each entry, weighted for a mean over each node's sources by relation."""
    typed = graph.pattern.matrix
    groups = rows_of(typed) * (int(typed.data.max(initial=0)) + 1) + typed.data
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    each = columns.shape[1]
    return graph.like(by_rows(np.diff(typed.indptr) * each, columns.ravel(), width, np.repeat(1 / sizes[group], each)))


def _senders(graph: SparseMatrix) -> tuple[SparseMatrix, np.ndarray, np.ndarray]:
    distinct, sender = senders(graph.pattern.matrix)
    kinds, sources = np.divmod(distinct, graph.pattern.shape[1])
    return _means(graph, sender[:, None], len(distinct)), kinds, sources


def _in_groups(graph: SparseMatrix, relations: int) -> tuple[SparseMatrix, Tensor, list[int]]:
    gather, kinds, sources = _senders(graph)
    return gather, graph.indices(sources), np.bincount(kinds, minlength=relations).tolist()


def _by_relation(graph: SparseMatrix, relations: int) -> SparseMatrix:
    typed = graph.pattern.matrix
    return _means(graph, (typed.indices * relations + typed.data - 1)[:, None], typed.shape[1] * relations)


def _by_basis(graph: SparseMatrix, bases: int) -> tuple[SparseMatrix, Tensor]:
    typed = graph.pattern.matrix
    columns = typed.indices[:, None] * bases + np.arange(bases)
    return _means(graph, columns, typed.shape[1] * bases), graph.indices(typed.data - 1)
