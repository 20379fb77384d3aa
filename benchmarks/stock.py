"""`dual-view` from stock PyG and torch layers: the reference for its tests and its benchmark."""

import copy

import torch
from torch import nn
from torch_geometric.nn import GATConv, HeteroConv, HGTConv

from cypher.schema import CONTEXT_EDGES
from ml.association.context import RELATIONS, Context
from ml.association.dual_view import LABELS


class StockRGAT(nn.Module):
    def __init__(self, fast, width):
        super().__init__()
        size = fast.hidden // fast.heads
        gats = {r: GATConv((width, width), size, fast.heads, add_self_loops=False) for r in RELATIONS}
        self.conv = HeteroConv(gats, aggr="mean")

    def forward(self, x, context):
        return self.conv(x, context.edges)

    def twins(self, fast):
        for relation in RELATIONS:
            if relation[1] in fast.relations:
                ours, gat = fast.relations[relation[1]], self.conv.convs[relation]
                yield ours.source, gat.lin_src.weight, ...
                yield ours.target, gat.lin_dst.weight, ...
                yield ours.source_attention, gat.att_src, 0
                yield ours.target_attention, gat.att_dst, 0
                yield ours.bias, gat.bias, ...


class StockHGT(nn.Module):
    def __init__(self, fast, width):
        super().__init__()
        self.conv = HGTConv(width, fast.hidden, (LABELS, RELATIONS), fast.heads)
        self.skip, self.norm = copy.deepcopy(fast.skip), copy.deepcopy(fast.norm)

    def forward(self, x, context):
        out = self.conv(x, context.edges)
        for label, skip in self.skip.items():
            if isinstance(skip, nn.Linear):  # HGTConv gates by itself only where the widths agree.
                gate = self.conv.skip[label].sigmoid()
                out[label] = gate * out[label] + (1 - gate) * skip(x[label])
        return {label: norm(out[label]) for label, norm in self.norm.items()}

    def twins(self, fast):
        conv, hidden = self.conv, fast.hidden
        for third, linears in enumerate([fast.key, fast.query, fast.value]):
            rows = slice(third * hidden, (third + 1) * hidden)
            for label, linear in linears.items():
                yield linear.weight, conv.kqv_lin.lins[label].weight, rows
                yield linear.bias, conv.kqv_lin.lins[label].bias, rows
        for label in fast.targets:
            yield fast.gate[label], conv.skip[label], ...
            yield from _whole(fast.out[label], conv.out_lin.lins[label])
        for number, relation in enumerate(RELATIONS):
            if relation[1] in fast.relations:
                ours, every_head = fast.relations[relation[1]], slice(number, None, len(RELATIONS))
                yield ours.key, conv.k_rel.weight, every_head
                yield ours.value, conv.v_rel.weight, every_head
                yield ours.prior, conv.p_rel["__".join(relation)], 0
        yield from _whole(fast.skip, self.skip)
        yield from _whole(fast.norm, self.norm)


def _whole(ours, theirs):
    return [(a, b, ...) for a, b in zip(ours.parameters(), theirs.parameters(), strict=True)]


def stock_copy(fast):
    """The stock model with `fast`'s weights, and for each of those (it, the stock parameter, its place in that)."""
    stock = copy.deepcopy(fast)
    encoder = stock.inputs["Psite"]
    encoder.summarise = lambda gru, steps: gru(encoder.project(steps))[0].mean(0)
    twins = [(fast.relation, stock.relation, ...)]
    for name in "inputs", "shared_space", "view_attention":
        twins += _whole(getattr(fast, name), getattr(stock, name))
    for depth in range(fast.settings.layers):
        width = fast.settings.hidden if depth else fast.settings.inputs
        for name, kind in ("rgat", StockRGAT), ("hgt", StockHGT):
            ours, theirs = fast.views[name], stock.views[name]
            theirs[depth] = kind(ours[depth], width).to(fast.relation)
            twins += theirs[depth].twins(ours[depth])
    with torch.no_grad():
        for ours, theirs, place in twins:
            theirs[place] = ours
    return stock, twins


def random_context(nodes, edges, text_width):
    """A graph with the given numbers of nodes by label and of edges by type, with hubs as real graphs have."""
    inputs = {label: nn.functional.normalize(torch.randn(count, text_width)) for label, count in nodes.items()}
    inputs["Psite"] = torch.randint(22, (nodes["Psite"], 71), dtype=torch.uint8)
    index = {}
    for edge in CONTEXT_EDGES:
        popularity = torch.outer(*(torch.randn(nodes[label]).exp() for label in (edge.source, edge.target)))
        chosen = (popularity / torch.empty_like(popularity).exponential_()).flatten().topk(edges[edge.type]).indices
        index[edge.triple] = torch.stack(torch.unravel_index(chosen.sort().values, popularity.shape))
        if edge.source != edge.target:
            index[edge.target, f"rev_{edge.type}", edge.source] = index[edge.triple].flip(0)
    return Context(inputs, {relation: index[relation] for relation in RELATIONS})
