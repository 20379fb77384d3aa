"""The part of the graph that `dual-view` passes messages over."""

from dataclasses import dataclass, field

import torch
from torch import Tensor
from torch_geometric.data import HeteroData
from torch_geometric.typing import EdgeType

from cypher import schema
from ml.association.inbox import Inbox

ENDS = ("Psite", "Disease")
RELATIONS: list[EdgeType] = [
    *(edge.triple for edge in schema.CONTEXT_EDGES),
    *((edge.target, f"rev_{edge.type}", edge.source) for edge in schema.CONTEXT_EDGES if edge.source != edge.target),
]


@dataclass
class Context:
    inputs: dict[str, Tensor]  # Residue tokens [sites, 71] for sites; text vectors [nodes, width] for the rest.
    edges: dict[EdgeType, Tensor]
    _inboxes: dict[tuple[str, int], Inbox] = field(default_factory=dict)

    def inbox(self, label: str, heads: int) -> Inbox:
        if (label, heads) not in self._inboxes:
            edges = {relation: index for relation, index in self.edges.items() if relation[2] == label}
            self._inboxes[label, heads] = Inbox(edges, len(self.inputs[label]), heads)
        return self._inboxes[label, heads]


def neighbourhood(data: HeteroData, sites: Tensor, diseases: Tensor) -> dict[str, Tensor]:
    """The given sites and diseases, in that order, with their neighbours of the other types."""
    kept = {label: torch.zeros(data[label].num_nodes, dtype=torch.bool) for label in data.node_types}
    kept["Psite"][sites] = kept["Disease"][diseases] = True
    for relation in RELATIONS:
        if relation[0] in ENDS and relation[2] not in ENDS:
            source, target = data[relation].edge_index
            kept[relation[2]][target[kept[relation[0]][source]]] = True
    return {label: mask.nonzero().flatten() for label, mask in kept.items()} | {"Psite": sites, "Disease": diseases}


def context_of(data: HeteroData, sites: Tensor, diseases: Tensor, device: torch.device, masked: set[str]) -> Context:
    nodes = neighbourhood(data, sites, diseases)
    renumber = {label: positions(rows, data[label].num_nodes) for label, rows in nodes.items()}
    edges = {}
    for relation in RELATIONS:
        source, target = data[relation].edge_index
        index = torch.stack([renumber[relation[0]][source], renumber[relation[2]][target]])
        edges[relation] = index[:, (index >= 0).all(dim=0) & (relation[1].removeprefix("rev_") not in masked)].to(
            device
        )
    inputs = {
        label: data[label]["window" if label == "Psite" else "x"][rows].to(device) for label, rows in nodes.items()
    }
    return Context(inputs, edges)


def positions(rows: Tensor, size: int) -> Tensor:
    """Where each of `size` nodes stands in `rows`; -1 if it is not there."""
    return torch.full((size,), -1).index_put((rows,), torch.arange(len(rows)))
