"""The two views' layers (equations 1 and 2 of CDVGL-PDA). `benchmarks/stock.py` has the same from stock PyG."""

import math
from collections.abc import Sequence
from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch_geometric.nn.inits import glorot
from torch_geometric.utils import softmax

from ml.association.context import RELATIONS, Context

States = dict[str, Tensor]


def _parameter(*shape: int) -> nn.Parameter:
    parameter = nn.Parameter(torch.empty(shape))
    glorot(parameter)
    return parameter


class _RelationAttention(nn.Module):
    def __init__(self, width: int, heads: int, size: int) -> None:
        super().__init__()
        self.source, self.target = _parameter(heads * size, width), _parameter(heads * size, width)
        self.source_attention, self.target_attention = _parameter(heads, size), _parameter(heads, size)
        self.bias = nn.Parameter(torch.zeros(heads * size))


def _attention_terms(x: Tensor, weight: Tensor, attention: Tensor) -> Tensor:
    """[nodes, heads]. Folding the attention vector into the weight spares projecting the nodes."""
    return x @ torch.einsum("hd,hdw->wh", attention, weight.unflatten(0, attention.shape))


class Layer(nn.Module):
    def __init__(self, hidden: int, heads: int, targets: Sequence[str]) -> None:
        super().__init__()
        self.hidden, self.heads, self.targets = hidden, heads, targets
        self.attention: States = {}  # Of the last pass, for each entry of each target's inbox.

    def forward(self, x: States, context: Context) -> States:
        return {label: self._update(label, x, context) for label in self.targets}

    def _update(self, label: str, x: States, context: Context) -> Tensor:
        raise NotImplementedError


class RGCNLayer(Layer):
    """The baseline: a mean over each relation, summed, plus the node itself."""

    def __init__(self, width: int, hidden: int, heads: int, targets: Sequence[str]) -> None:
        super().__init__(hidden, 1, targets)
        names = [*targets, *(name for _, name, end in RELATIONS if end in targets)]
        self.linear = nn.ModuleDict({name: nn.Linear(width, hidden, bias=name in targets) for name in names})

    def _update(self, label: str, x: States, context: Context) -> Tensor:
        inbox = context.inbox(label, 1)
        values = [
            self.linear[name](x[source].index_select(0, rows)) for (source, name, _), rows in inbox.senders.items()
        ]
        weights = inbox.group.bincount()[inbox.group].reciprocal().to(values[0].dtype)
        return inbox.gather(weights, torch.cat(values)) + self.linear[label](x[label])


class RGATLayer(Layer):
    """One GAT for each relation into `targets`, averaged."""

    def __init__(self, width: int, hidden: int, heads: int, targets: Sequence[str]) -> None:
        super().__init__(hidden, heads, targets)
        self.relations = nn.ModuleDict(
            {name: _RelationAttention(width, heads, hidden // heads) for _, name, end in RELATIONS if end in targets}
        )

    def _update(self, label: str, x: States, context: Context) -> Tensor:
        inbox = context.inbox(label, self.heads)
        values, from_source, from_target, biases = [], [], [], []
        for (source, name, _), rows in inbox.senders.items():
            gat, senders = cast(_RelationAttention, self.relations[name]), x[source].index_select(0, rows)
            values.append(F.linear(senders, gat.source))
            from_source.append(_attention_terms(senders, gat.source, gat.source_attention))
            from_target.append(_attention_terms(x[label], gat.target, gat.target_attention))
            biases.append(gat.bias)
        by_group = torch.stack(from_target, dim=1).flatten()
        logits = torch.cat(from_source).flatten().index_select(0, inbox.column) + by_group.index_select(0, inbox.group)
        weights = softmax(F.leaky_relu(logits, 0.2), inbox.group, num_nodes=len(by_group)) / len(values)
        self.attention[label] = weights.detach()
        messages = inbox.gather(weights, torch.cat(values).view(-1, self.hidden // self.heads))
        return messages.view(-1, self.hidden) + sum(biases) / len(biases)


class _RelationTransform(nn.Module):
    def __init__(self, heads: int, size: int) -> None:
        super().__init__()
        self.key, self.value = _parameter(heads, size, size), _parameter(heads, size, size)
        self.prior = nn.Parameter(torch.ones(heads))


def _project(x: Tensor, linear: Any, matrices: Tensor) -> Tensor:
    """`linear`, then one matrix [heads, d, d] for each head, at the cost of the first alone."""
    heads = matrices.shape[:2]
    weight = torch.einsum("hdw,hde->hew", linear.weight.unflatten(0, heads), matrices)
    bias = torch.einsum("hd,hde->he", linear.bias.view(heads), matrices)
    return F.linear(x, weight.flatten(0, 1), bias.flatten())


class HGTLayer(Layer):
    """Attention over all relations into `targets` at once, then a gated skip connection and a norm."""

    def __init__(self, width: int, hidden: int, heads: int, targets: Sequence[str]) -> None:
        super().__init__(hidden, heads, targets)
        relations = [relation for relation in RELATIONS if relation[2] in targets]
        sources = sorted({source for source, _, _ in relations})
        self.key = nn.ModuleDict({label: nn.Linear(width, hidden) for label in sources})
        self.value = nn.ModuleDict({label: nn.Linear(width, hidden) for label in sources})
        self.query = nn.ModuleDict({label: nn.Linear(width, hidden) for label in targets})
        self.out = nn.ModuleDict({label: nn.Linear(hidden, hidden) for label in targets})
        self.relations = nn.ModuleDict({name: _RelationTransform(heads, hidden // heads) for _, name, _ in relations})
        self.gate = nn.ParameterDict({label: torch.ones(1) for label in targets})
        self.skip = nn.ModuleDict(
            {label: nn.Linear(width, hidden) if width != hidden else nn.Identity() for label in targets}
        )
        self.norm = nn.ModuleDict({label: nn.LayerNorm(hidden) for label in targets})

    def _update(self, label: str, x: States, context: Context) -> Tensor:
        inbox, size = context.inbox(label, self.heads), self.hidden // self.heads
        keys, values = [], []
        for (source, name, _), rows in inbox.senders.items():
            relation, senders = cast(_RelationTransform, self.relations[name]), x[source].index_select(0, rows)
            scale = relation.prior[:, None, None] / math.sqrt(size)
            keys.append(_project(senders, self.key[source], relation.key * scale))
            values.append(_project(senders, self.value[source], relation.value))
        logits = inbox.scores(self.query[label](x[label]).view(-1, size), torch.cat(keys).view(-1, size))
        weights = softmax(logits, inbox.row, num_nodes=inbox.shape[0])
        self.attention[label] = weights.detach()
        messages = inbox.gather(weights, torch.cat(values).view(-1, size)).view(-1, self.hidden)
        update = self.out[label](F.gelu(messages))
        return self.norm[label](torch.lerp(self.skip[label](x[label]), update, self.gate[label].sigmoid()))
