"""The export as a PyG `HeteroData`, with features."""

from pathlib import Path

import numpy as np
import torch
from torch_geometric.data import HeteroData

from cypher import schema
from cypher.atomic import replacing
from ml.encoders import TextEncoder
from ml.graph import EDGES, ENDS, NODE_COLUMNS, Graph
from ml.residues import blosum62, tokens

FLANK = 5


def to_hetero_data(graph: Graph, encode: TextEncoder) -> HeteroData:
    data = HeteroData()
    for label, table in graph.nodes.items():
        store = data[label]
        store.ids, store.names = table.id.tolist(), table.name.tolist()
        for name in NODE_COLUMNS.get(label, []):
            store[name] = table[name].tolist()
        if label != "Psite":
            store.x = encode(store.names, f"{label} names")
    _add_site_features(data)
    _pack_structures(data)

    for name, table in graph.edges.items():
        edge, pairs = EDGES[name], torch.tensor(table[ENDS].to_numpy(np.int64).T).contiguous()
        if edge is schema.ASSOCIATION:
            # Labels, never edges: a model that passes messages over `edge_index_dict` cannot see them.
            data[edge.triple].edge_index, data[edge.triple].edge_label_index = pairs[:, :0].clone(), pairs
            data[edge.triple].pmids = [list(papers) for papers in table.pmids]
        elif edge is schema.ORTHOLOG:
            data.orthologs = pairs
        elif edge is schema.HIERARCHY:
            data.broader_terms = pairs
        else:
            data[edge.triple].edge_index = pairs
            if edge.source != edge.target:
                data[edge.target, f"rev_{name}", edge.source].edge_index = pairs.flip(0)
    data.fingerprint, data.synthetic, data.text_encoder = graph.fingerprint, graph.synthetic, encode.name
    data.validate()
    return data


def save_export(data: HeteroData, path: Path) -> None:
    with replacing(path) as pending, pending.open("wb") as stream:
        torch.save(data.to_dict(), stream)


def _add_site_features(data: HeteroData) -> None:
    sites, centre = data["Psite"], schema.WINDOW_RADIUS
    sites.window = tokens("".join(sites.window)).view(-1, 2 * centre + 1)
    sites.x = blosum62()[sites.window[:, centre - FLANK : centre + FLANK + 1].long()].flatten(1)


def _pack_structures(data: HeteroData) -> None:
    """Protein i has the rows `structure[structure_ptr[i]:structure_ptr[i + 1]]`: x, y, z and pLDDT."""
    proteins = data["Protein"]
    proteins.structure_ptr = torch.tensor([0, *(len(packed) // 16 for packed in proteins.structure)]).cumsum(0)
    proteins.structure = torch.tensor(np.frombuffer(b"".join(proteins.structure), "<f4")).view(-1, 4)
    del proteins.backbone
