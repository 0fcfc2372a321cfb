"""Sparse × dense products, the inner loop of every layer.

A row of a CSR matrix is a bag of weighted indices, so `embedding_bag` is the product: one kernel for every
device. The transpose is indexed once, where torch's own sparse tensors redo it every backward pass.
"""

import warnings
from collections.abc import Callable, Hashable
from copy import copy
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

# Features up to this wide multiply faster as a dense tensor, however many zeros they hold.
WIDEST_DENSE = 64


class Pattern:
    """Where the non-zeros of a CSR matrix are. A row may list its columns in any order, and one more than once."""

    def __init__(self, matrix: sp.csr_array, device: torch.device) -> None:
        self.matrix, self._device = matrix, device
        self._tilings: dict[int, Pattern] = {}
        self.shape: tuple[int, int] = matrix.shape
        self.columns, self.row_starts = self._indices(matrix.indices), self._indices(matrix.indptr)

    def _indices(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array.astype(np.int32)).to(self._device)

    def tiled(self, copies: int) -> Pattern:
        """Copies along the diagonal."""
        if copies not in self._tilings:
            matrix, shift = self.matrix, np.arange(copies)[:, None]
            columns = (matrix.indices + shift * self.shape[1]).ravel()
            starts = np.r_[0, (matrix.indptr[1:] + shift * matrix.nnz).ravel()]
            tiling = sp.csr_array((np.ones(len(columns), bool), columns, starts), np.multiply(self.shape, copies))
            self._tilings[copies] = Pattern(tiling, self._device)
        return self._tilings[copies]

    @cached_property
    def rows(self) -> Tensor:
        return torch.repeat_interleave(self.row_starts.diff().long())

    @cached_property
    def transposed(self) -> tuple[Tensor, Tensor, Tensor]:
        """The columns and row starts of the transpose, and the order in which it takes the values."""
        places = copy(self.matrix)
        places.data = np.arange(places.nnz)
        places = places.tocsc()
        return self._indices(places.indices), self._indices(places.indptr), self._indices(places.data)

    @cached_property
    def mask(self) -> Tensor:
        zeros = torch.zeros(len(self.columns), device=self._device)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # that CSR tensors are in beta
            return torch.sparse_csr_tensor(self.row_starts, self.columns, zeros, self.shape, check_invariants=False)


class SparseMatrix:
    """Supports `matrix @ dense`, with gradients for both the dense factor and the values."""

    def __init__(self, pattern: Pattern, values: Tensor) -> None:
        self.pattern, self.values = pattern, values
        self._derived: dict[Hashable, Any] = {}

    @classmethod
    def from_scipy(cls, matrix: sp.csr_array, device: torch.device, dtype: type = np.float32) -> SparseMatrix:
        return cls(Pattern(matrix, device), torch.from_numpy(matrix.data.astype(dtype)).to(device))

    def like(self, matrix: sp.csr_array) -> SparseMatrix:
        """Another matrix on the same device and in the same precision."""
        return SparseMatrix(Pattern(matrix, self.values.device), torch.tensor(matrix.data).to(self.values))

    def indices(self, array: np.ndarray) -> Tensor:
        return torch.tensor(array, dtype=torch.long, device=self.values.device)

    def derived[T](self, make: Callable[..., T], *details: Hashable) -> T:
        """`make(self, *details)`, kept for as long as this matrix is: what a layer needs that no weight changes."""
        if (key := (make, *details)) not in self._derived:
            self._derived[key] = make(self, *details)
        return self._derived[key]

    def by_entry(self) -> tuple[SparseMatrix, SparseMatrix, SparseMatrix]:
        """Matrices that pick for each entry the row of its column, and of its row; and one that sums entries by row."""
        matrix, (height, width) = self.pattern.matrix, self.pattern.shape
        ones, entries = np.ones(matrix.nnz, int), np.arange(matrix.nnz)
        total = by_rows(np.diff(matrix.indptr), entries, matrix.nnz, matrix.data)
        return (
            self.like(by_rows(ones, matrix.indices, width)),
            self.like(by_rows(ones, rows_of(matrix), height)),
            self.like(total),
        )

    def largest(self, dense: Tensor) -> Tensor:
        """The product with a maximum for its sum, and without the values. An empty row gives 0."""
        pattern = self.pattern
        return embedding_bag(
            pattern.columns, dense.contiguous(), pattern.row_starts, mode="max", include_last_offset=True
        )

    def to_dense(self) -> Tensor:
        places = self.pattern.rows, self.pattern.columns.long()
        return self.values.new_zeros(self.pattern.shape).index_put(places, self.values)

    @cached_property
    def transposed_values(self) -> Tensor:
        return self.values.detach().index_select(0, self.pattern.transposed[2])

    def __matmul__(self, dense: Tensor) -> Tensor:
        if torch.is_grad_enabled():
            return _Product.apply(self.values, dense, self)
        return _multiply(self.pattern.columns, self.pattern.row_starts, self.values, dense)


class Beside(NamedTuple):
    """A state with the input's columns after its own. They are never copied together, so a sparse input stays so."""

    state: Tensor
    input: Tensor | SparseMatrix

    def __matmul__(self, dense: Tensor) -> Tensor:
        width = self.state.shape[1]
        return self.state @ dense[:width] + self.input @ dense[width:]


class Then(NamedTuple):
    """Features whose product with a layer's weights passes through `change`."""

    features: Tensor | SparseMatrix | Beside
    change: Callable[[Tensor], Tensor]

    def __matmul__(self, dense: Tensor) -> Tensor:
        return self.change(self.features @ dense)


Features = Tensor | SparseMatrix | Beside | Then


def parts_of(x: Features) -> tuple[Any, ...]:
    """The blocks of columns, each a tensor or a sparse matrix."""
    return tuple(x) if isinstance(x, Beside) else (x,)


def by_rows(counts: np.ndarray, columns: np.ndarray, width: int, values: np.ndarray | None = None) -> sp.csr_array:
    """A CSR matrix from the number of entries in each row, and their columns."""
    values = np.ones(len(columns)) if values is None else values
    return sp.csr_array((values, columns, np.concatenate([[0], np.cumsum(counts)])), (len(counts), width))


def rows_of(matrix: sp.csr_array) -> np.ndarray:
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def entries_of(matrix: sp.csr_array, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How many entries each of these rows has, and where they all lie in the matrix's data."""
    counts = np.diff(matrix.indptr)[rows]
    return counts, np.arange(counts.sum()) + np.repeat(matrix.indptr[rows] - (np.cumsum(counts) - counts), counts)


def _multiply(columns: Tensor, row_starts: Tensor, values: Tensor, dense: Tensor) -> Tensor:
    # Detached and contiguous inputs select embedding_bag's fast, forward-only kernel.
    table, weights = dense.detach().contiguous(), values.detach()
    return torch.embedding_bag(table, columns, row_starts, False, 0, False, weights, True)[0]


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor, dense: Tensor, matrix: SparseMatrix) -> Tensor:
        ctx.matrix = matrix
        ctx.save_for_backward(dense if values.requires_grad else None)
        return _multiply(matrix.pattern.columns, matrix.pattern.row_starts, values, dense)

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor | None, Tensor | None, None]:
        (dense,), pattern, gradient = ctx.saved_tensors, ctx.matrix.pattern, outer[0].contiguous()
        for_values = for_dense = None
        if ctx.needs_input_grad[0]:
            for_values = torch.sparse.sampled_addmm(pattern.mask.to(dense.dtype), gradient, dense.T, beta=0).values()
        if ctx.needs_input_grad[1]:
            rows, column_starts, _ = pattern.transposed
            for_dense = _multiply(rows, column_starts, ctx.matrix.transposed_values, gradient)
        return for_values, for_dense, None
