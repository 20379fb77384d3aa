"""Attention over edges without a feature vector for each edge.

Stock layers build [edges, hidden] tensors, which is nearly all of their time and memory. Here each head of a node is
a row of one sparse matrix, so scores are a sampled matrix product and messages a sparse one.
"""

import warnings
from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch_geometric.typing import EdgeType

warnings.filterwarnings("ignore", "Sparse (CSR tensor support|invariant checks)")


class Inbox:
    """Every edge into one node type, once for each head: the "entries", in the order of their rows.

    A row is `target * heads + head`. A column is `sender * heads + head`, where the senders are those of `senders`,
    one relation after another.
    """

    def __init__(self, edges: dict[EdgeType, Tensor], targets: int, heads: int) -> None:
        self.senders: dict[EdgeType, Tensor] = {}
        entries, offset = [], 0
        for number, (relation, (source, target)) in enumerate(edges.items()):
            self.senders[relation], sender = source.unique(return_inverse=True)
            entries.append(torch.stack([target, sender + offset, target * len(edges) + number]))
            offset += len(self.senders[relation])
        per_edge = torch.cat(entries, dim=1)
        per_head = (per_edge[..., None] * heads + torch.arange(heads, device=per_edge.device)).flatten(1)
        # `group` is (target, relation, head), within which RGAT normalises.
        order = (per_head[0] << 32 | per_head[1]).argsort()
        self.row, self.column, self.group = per_head[0, order], per_head[1, order].int(), per_head[2, order]
        self.shape = (targets * heads, offset * heads)
        self._starts = _starts(self.row, self.shape[0])

    def scores(self, queries: Tensor, keys: Tensor) -> Tensor:
        """[rows, d] and [columns, d] to the dot product of each entry."""
        return _Scores.apply(self, queries, keys)

    def gather(self, weights: Tensor, values: Tensor) -> Tensor:
        """[entries] and [columns, d] to each row's weighted sum, [rows, d]."""
        return _Gather.apply(self, weights, values)

    def dot(self, by_row: Tensor, by_column: Tensor) -> Tensor:
        pattern = torch.sparse_csr_tensor(self._starts, self.column, by_row.new_zeros(len(self.row)), self.shape)
        return torch.sparse.sampled_addmm(pattern, by_row, by_column.T, beta=0).values()

    def sum_to_rows(self, weights: Tensor, by_column: Tensor) -> Tensor:
        return _weighted_sums(self.column, self._starts, weights, by_column)

    def sum_to_columns(self, weights: Tensor, by_row: Tensor) -> Tensor:
        order, rows, starts = self._transposed
        return _weighted_sums(rows, starts, weights.index_select(0, order), by_row)

    @cached_property
    def _transposed(self) -> tuple[Tensor, Tensor, Tensor]:
        order = self.column.argsort(stable=True)
        return order.int(), self.row[order].int(), _starts(self.column, self.shape[1])


def _starts(index: Tensor, size: int) -> Tensor:
    return torch.nn.functional.pad(index.bincount(minlength=size).cumsum(0), (1, 0)).int()


def _weighted_sums(index: Tensor, starts: Tensor, weights: Tensor, table: Tensor) -> Tensor:
    return torch.nn.functional.embedding_bag(
        index,
        table.detach().contiguous(),
        starts,
        mode="sum",
        per_sample_weights=weights.detach(),
        include_last_offset=True,
    )


class _Scores(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inbox: Inbox, queries: Tensor, keys: Tensor) -> Tensor:
        ctx.inbox = inbox
        ctx.save_for_backward(queries, keys)
        return inbox.dot(queries, keys)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor, Tensor]:
        queries, keys = ctx.saved_tensors
        return None, ctx.inbox.sum_to_rows(grad, keys), ctx.inbox.sum_to_columns(grad, queries)


class _Gather(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inbox: Inbox, weights: Tensor, values: Tensor) -> Tensor:
        ctx.inbox = inbox
        ctx.save_for_backward(weights, values)
        return inbox.sum_to_rows(weights, values)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor | None, Tensor]:
        weights, values = ctx.saved_tensors
        by_weight = ctx.inbox.dot(grad, values) if ctx.needs_input_grad[1] else None
        return None, by_weight, ctx.inbox.sum_to_columns(weights, grad)
